"""Gathering the findings, less those that the YAML accepts."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from ...api.knowledge_base import KnowledgeBase, load
from ...errors import InputError, KnowledgeError, Problem
from ...frames.knowledge import Knowledge
from ...frames.loading import load_knowledge
from ...frames.nodes import Path
from .codes import CODES
from .inquiry import Inquiry, finding
from .items import catalogue_findings, unreadable
from .leftovers import band_gaps, empty_tests, idle_zeros, unused
from .overrides import weaker_overrides
from .people import data_findings
from .reach import bans_until_known, nobody_fits, unreachable
from .rivalry import inherited_losses, tied_ratings, ties

CHECKS = (
    unreachable,
    nobody_fits,
    bans_until_known,
    ties,
    tied_ratings,
    inherited_losses,
    weaker_overrides,
    unused,
    idle_zeros,
    band_gaps,
    empty_tests,
)
_ABOUT_ITEMS = ("idle-ban", "unmatched", "data", "not-in-catalogue", "catalogue")


@dataclass(frozen=True)
class Report:
    findings: list[Problem]
    accepted: list[Problem] = field(default_factory=list)

    def fails(self, strict: bool = False) -> bool:
        failing = ("error", "warning") if strict else ("error",)
        return any(each.severity in failing for each in self.findings)


def findings(kb: KnowledgeBase) -> list[Problem]:
    """Errors, then warnings, then notes; those of one code together, in file order."""
    return _whole_report(kb).findings


def check(source: str | os.PathLike[str], **tables: Any) -> Report:
    """Like `findings`, but knowledge that does not load gives its errors. `tables` are keywords of `load`."""
    try:
        kb = load(source, **tables)
    except KnowledgeError as error:
        return Report(list(error.problems))
    except InputError as error:
        knowledge = load_knowledge(source)
        return _report(knowledge, [unreadable(knowledge, error)])
    return _whole_report(kb)


def _whole_report(kb: KnowledgeBase) -> Report:
    return _report(kb.knowledge, [*catalogue_findings(kb), *data_findings(kb)])


def _report(knowledge: Knowledge, about_items: Iterable[Problem]) -> Report:
    inquiry = Inquiry(knowledge)
    found = [*about_items, *(problem for each in CHECKS for problem in each(inquiry)), *inquiry.given_up]
    reasons = _acceptances(knowledge)
    report, used = Report([]), set[Path]()
    for problem in found:
        own = [path for path in _may_accept(problem) if path in reasons]
        (report.accepted if own else report.findings).append(problem)
        used.update(own)
    for path in reasons - used:
        # Whether those about items are needed depends on which catalogue is at hand.
        if path[-1] not in _ABOUT_ITEMS and "unused" not in knowledge.document.get("accept", ()):
            message = f'there is no finding "{path[-1]}" to accept here'
            report.findings.append(finding(knowledge, "unused", path, message, "remove this line"))
    report.findings.sort(key=_order)
    return report


def _acceptances(knowledge: Knowledge) -> set[Path]:
    return {
        *(("accept", code) for code in knowledge.document.get("accept", ())),
        *((*each.path, "accept", code) for each in knowledge.stereotypes.values() for code in each.accept),
    }


def _may_accept(problem: Problem) -> Iterator[Path]:
    if problem.severity != "error":
        yield ("accept", problem.code)
        for name in problem.stereotypes[: CODES[problem.code].owners]:
            yield ("stereotypes", name, "accept", problem.code)


def _order(problem: Problem) -> tuple[Any, ...]:
    return problem.severity != "error", list(CODES).index(problem.code), problem.place, problem.message
