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
from ..api.knowledge_base import load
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
from . import answers, shapes
from .editions import Edition

ITEMS_SHOWN = 8
MOST_ITEMS_LISTED = 2_000
_OPINIONS = {
    record.LIKE: "likes",
    record.NEUTRAL: "does not mind",
    record.DISLIKE: "dislikes",
    record.UNKNOWN: "does not know",
}


def outline(edition: Edition) -> dict[str, Any]:
    kb, knowledge = edition.kb, edition.kb.knowledge
    return {
        "name": knowledge.name,
        "description": knowledge.description,
        "revision": edition.revision,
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


def view(edition: Edition, asked: shapes.AboutPerson) -> dict[str, Any]:
    """All from the compiled path, so that it keeps up with typing."""
    kb, profile = edition.kb, edition.kb.profile(asked.profile)
    model = kb.infer(profile)
    seen: dict[str, Any] = {"profile": profile.to_dict(), "statuses": statuses(kb.knowledge, profile, model)}
    if kb.has_items:
        seen |= _items(kb.advisor.offers(asked.profile))
        seen |= {"history": list(_history(edition, profile))}
    return model.to_dict() | seen


def _items(offers: Offers) -> dict[str, Any]:
    unchecked = unchecked_in_all(top := offers.top(ITEMS_SHOWN))
    entries = [offers.entry(offer, unchecked) for offer in top]
    return offers.report(0) | {"recommendations": entries, "unchecked": [each.name for each in unchecked]}


def _history(edition: Edition, profile: Profile) -> Iterator[dict[str, str]]:
    titles, marks, told = edition.kb.counsel.stock.titles, answers.marks_of(edition, profile), profile.history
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


def review(source: os.PathLike[str], tables: Mapping[str, Any]) -> dict[str, Any]:
    """What `check --json` and `test --json` print of the files as they are now."""
    findings = [finding.to_dict() for finding in check(source, **tables).findings]
    try:
        return {"findings": findings, "tests": run_tests(load(source, **tables)).to_dict()}
    except GrundyError:
        return {"findings": findings, "tests": None}
