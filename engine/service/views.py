"""What the page draws."""

import math
import os
from collections.abc import Mapping
from functools import cache
from typing import Any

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
from ..recommendation import in_words
from . import shapes
from .editions import Edition

ITEMS_SHOWN = 8
MOST_ITEMS_LISTED = 2_000


def outline(edition: Edition) -> dict[str, Any]:
    knowledge, catalogue = edition.kb.knowledge, edition.kb.catalogue
    return {
        "name": knowledge.name,
        "description": knowledge.description,
        "revision": edition.revision,
        "attributes": [_attribute(each) for each in knowledge.attributes.values()],
        "facets": [{"name": each.name, "values": each.values} for each in knowledge.facets.values()],
        "stereotypes": [_stereotype(knowledge, each) for each in knowledge.stereotypes.values()],
        "items": catalogue and catalogue.names[:MOST_ITEMS_LISTED],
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
    kb, advisor = edition.kb, edition.advisor
    profile = kb.profile(asked.profile)
    model = kb.infer(profile)
    offers = [
        advisor.entry(offer) | {"reason": in_words(offer.because[:3], advisor.title)}
        for offer in advisor.recommend(asked.profile, ITEMS_SHOWN)
    ]
    return model.to_dict() | {
        "profile": profile.to_dict(),
        "statuses": statuses(kb.knowledge, profile, model),
        "recommendations": offers,
    }


def statuses(knowledge: Knowledge, profile: Profile, model: Model) -> dict[str, str]:
    """The `status` that `why` gives each stereotype, read off the result instead of a live run."""
    case = knowledge.case(profile.attributes)

    @cache
    def rejected(name: str) -> bool:
        return name in profile.rejects or any(map(rejected, knowledge.stereotypes[name].parents))

    def status(name: str) -> str:
        if name in model.stereotypes:
            return "active"
        if profile.rejects and rejected(name):
            return "rejected"
        truths = {case.truth(trigger.when) for trigger in knowledge.stereotypes[name].triggers}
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
