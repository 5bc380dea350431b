"""Runs every check, and sets aside the findings that the YAML accepts."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Unpack

from ...api.knowledge_base import KnowledgeBase, LoadOptions
from ...errors import InputError, KnowledgeError, Place, Problem
from ...frames.knowledge import Knowledge
from ...frames.loading import load_knowledge
from ...frames.nodes import Path
from ..sources import KnowledgeSource, as_knowledge_base
from .analysis import Analysis
from .codes import CODES, finding
from .conflicts import inherited_losses, tied_ratings, ties
from .items import catalogue_findings, unreadable
from .overrides import weaker_overrides
from .people import data_findings
from .reachability import bans_until_known, nobody_fits, unreachable
from .tables import TableSummary, read_tables
from .unused import band_gaps, empty_tests, needless_zeros, unused
from .withheld import unheeded_answers

CHECKS = (
    unreachable,
    nobody_fits,
    bans_until_known,
    unheeded_answers,
    ties,
    tied_ratings,
    inherited_losses,
    weaker_overrides,
    unused,
    needless_zeros,
    band_gaps,
    empty_tests,
)
_ABOUT_ITEMS = ("withheld", "idle-ban", "unmatched", "data", "not-in-catalogue", "catalogue")


@dataclass(frozen=True)
class CheckReport:
    findings: list[Problem]  # errors, then warnings, then notes; those of one code together, in file order
    accepted: list[Problem] = field(default_factory=list)  # those that the YAML accepts
    tables: list[TableSummary] = field(default_factory=list)  # how each was read

    def fails(self, strict: bool = False) -> bool:
        failing = ("error", "warning") if strict else ("error",)
        return any(each.severity in failing for each in self.findings)


def check(kb: KnowledgeSource, **tables: Unpack[LoadOptions]) -> CheckReport:
    """Finds the mistakes in a knowledge base. One that does not load gives its errors as findings."""
    try:
        loaded = as_knowledge_base(kb, **tables)
    except KnowledgeError as error:
        return CheckReport(list(error.problems))
    except InputError as error:
        knowledge = kb.data.knowledge if isinstance(kb, KnowledgeBase) else load_knowledge(kb)
        return _report(knowledge, [unreadable(knowledge, error)])
    summaries, faults = read_tables(loaded)
    report = _report(loaded.knowledge, [*catalogue_findings(loaded), *data_findings(loaded), *faults])
    return replace(report, tables=summaries)


def logic_warnings(knowledge: Knowledge) -> list[Problem]:
    """The warnings that a change of ratings, or of triggers on which no ban rests, can bring about."""
    report = _report(knowledge, [], (unreachable, ties, inherited_losses))
    return [each for each in report.findings if each.severity == "warning"]


def _report(
    knowledge: Knowledge,
    about_items: Iterable[Problem],
    checks: Iterable[Callable[[Analysis], Iterable[Problem]]] = CHECKS,
) -> CheckReport:
    analysis = Analysis(knowledge)
    found = [*about_items, *(problem for each in checks for problem in each(analysis)), *analysis.undecided]
    reasons = _acceptances(knowledge)
    report, used = CheckReport([]), set[Path]()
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


def _order(problem: Problem) -> tuple[bool, int, Place, str]:
    return problem.severity != "error", list(CODES).index(problem.code), problem.place, problem.message
