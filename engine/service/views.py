"""What the page draws."""

import math
import os
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import islice
from typing import Any

import numpy as np

from ..advice import record
from ..advice.offers import Offers
from ..api.knowledge_base import KnowledgeBase, load
from ..api.revision import revision_of
from ..api.watching import TableOptions
from ..authoring.check import check
from ..authoring.testing import run_tests
from ..errors import GrundyError
from ..frames.conditions import TRUE, UNKNOWN
from ..frames.expectations import read_tests
from ..frames.knowledge import Knowledge, Stereotype
from ..frames.profile import Profile
from ..frames.vocabulary import Attribute
from ..inference.model import Model
from ..recommendation import unchecked_in_all
from .schemas import RawProfile

ITEMS_SHOWN = 8
MOST_ITEMS_LISTED = 2_000
_OPINIONS = {
    record.LIKE: "likes",
    record.NEUTRAL: "does not mind",
    record.DISLIKE: "dislikes",
    record.UNKNOWN: "does not know",
}


def outline(kb: KnowledgeBase) -> dict[str, Any]:
    knowledge = kb.knowledge
    return {
        "name": knowledge.name,
        "description": knowledge.description,
        "attributes": [_attribute(each) for each in knowledge.attributes.values()],
        "facets": [{"name": each.name, "values": each.values} for each in knowledge.facets.values()],
        "stereotypes": [_stereotype(knowledge, each) for each in knowledge.stereotypes.values()],
        "items": list(islice(kb.counsel.stock.names(), MOST_ITEMS_LISTED)) if kb.has_items else None,
        "has_users": kb.users.everyone is not None,
        "examples": [{"name": test.name, "profile": test.profile} for test in read_tests(knowledge)],
    }


def _attribute(attribute: Attribute) -> dict[str, Any]:
    keys = ("name", "type", "ask", "description", "values", "open", "sensitive")
    limits = {key: limit for key in ("min", "max") if math.isfinite(limit := getattr(attribute, key))}
    return {key: getattr(attribute, key) for key in keys} | limits


def _stereotype(knowledge: Knowledge, stereotype: Stereotype) -> dict[str, Any]:
    place = knowledge.source.place(stereotype.path, key=True)
    return {
        "name": stereotype.name,
        "description": stereotype.description,
        "is_a": stereotype.parents,
        "contradicts": sorted(knowledge.opponents.get(stereotype.name, ())),
        "priority": stereotype.priority,
        "file": place.file,
        "line": place.line,
    }


def view(kb: KnowledgeBase, raw: RawProfile) -> dict[str, Any]:
    """All from the compiled path, so that it keeps up with typing."""
    profile = kb.profile(raw)
    model = kb.infer(profile)
    seen: dict[str, Any] = {"profile": profile.to_dict(), "statuses": statuses(kb.knowledge, profile, model)}
    if kb.has_items:
        seen |= _items(kb.advisor.offers(raw))
        seen |= {"history": list(_history(kb, profile))}
    return model.to_dict() | seen


def _items(offers: Offers) -> dict[str, Any]:
    unchecked = unchecked_in_all(top := offers.top(ITEMS_SHOWN))
    entries = [offers.entry(offer, unchecked) for offer in top]
    return offers.report(0) | {"recommendations": entries, "unchecked": [each.name for each in unchecked]}


def _history(kb: KnowledgeBase, profile: Profile) -> Iterator[dict[str, str]]:
    titles, told = kb.counsel.stock.titles, profile.history
    marks = kb.counsel.marks(told if isinstance(told, Mapping) else {})
    ratings = list(told.values()) if isinstance(told, Mapping) else [marks.high] * len(told)
    for key, opinion in zip(told, marks.opinions(np.array(ratings, float)).tolist(), strict=True):
        name = f"{key} (no such item)" if (item := titles.find(key)) is None else titles[item]
        yield {"key": key, "name": name, "opinion": _OPINIONS[opinion]}


def statuses(knowledge: Knowledge, profile: Profile, model: Model) -> dict[str, str]:
    """The `status` that `why` gives each stereotype, read off the result instead of a live run."""
    case = knowledge.case(profile.attributes)

    @cache
    def rejected(name: str) -> bool:
        return name in profile.rejects or any(map(rejected, knowledge.stereotypes[name].parents))

    def status(name: str) -> str:
        if name in model.stereotypes:
            return "active"
        truths = {case.truth(trigger.when) for trigger in knowledge.stereotypes[name].triggers}
        could_apply = name in profile.claims or truths & {TRUE, UNKNOWN}
        if name in profile.rejects or (could_apply and rejected(name)):
            return "rejected"
        if TRUE in truths:
            return "excluded"
        return "undecided" if UNKNOWN in truths else "inactive"

    return {name: status(name) for name in knowledge.stereotypes}


def review(source: os.PathLike[str], tables: TableOptions, revision: str) -> dict[str, object] | None:
    """What `check --json` and `test --json` print. None if the files are no longer those of `revision`."""
    keywords: dict[str, Any] = dict(tables)
    try:
        kb = load(source, **keywords)
        findings = [finding.to_dict() for finding in check(source, **keywords).findings]
        result: dict[str, object] = {"findings": findings, "tests": run_tests(kb).to_dict()}
        return result if revision_of(kb.data) == revision else None
    except (GrundyError, OSError):
        return None
