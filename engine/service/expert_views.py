"""What the expert's page draws, as plain data."""

import os
from functools import cache
from itertools import count, islice

from ..advice.offers import Offers
from ..api.knowledge_base import KnowledgeBase, LoadOptions, load
from ..api.revision import revision_of
from ..authoring.check import check
from ..authoring.saved_tests import as_test
from ..authoring.testing import run_tests
from ..authoring.writing import yaml_text
from ..errors import GrundyError, InputError
from ..frames.conditions import TRUE, UNKNOWN
from ..frames.expectations import read_tests
from ..frames.knowledge import Knowledge, Stereotype
from ..frames.profile import Profile
from ..inference.model import Model
from ..recommendation import unchecked_in_all
from .expert_form import Completion, FormReading, field_for
from .schemas import RawProfile

ITEMS_SHOWN = 8
MOST_ITEMS_LISTED = 2_000
MOST_RATINGS_LISTED = 500
TEST_NAME = "Say what this person shows"
_OPINIONS = {1: "likes", 0: "does not mind", -1: "dislikes", None: "does not know"}


def outline(kb: KnowledgeBase, has_store: bool = False) -> dict[str, object]:
    knowledge = kb.knowledge
    return {
        "name": knowledge.name,
        "description": str(knowledge.description),
        "attributes": [field_for(knowledge, each) for each in knowledge.attributes.values()],
        "facets": [{"name": each.name, "values": each.values} for each in knowledge.facets.values()],
        "stereotypes": [_stereotype(knowledge, each) for each in knowledge.stereotypes.values()],
        "items": list(islice(kb.advice.items.names(), MOST_ITEMS_LISTED)) if kb.has_items else None,
        "has_users": has_store or kb.users.everyone is not None,
        "examples": [{"name": test.name, "profile": test.profile} for test in read_tests(knowledge)],
    }


def _stereotype(knowledge: Knowledge, stereotype: Stereotype) -> dict[str, object]:
    place = knowledge.source.place(stereotype.path, key=True)
    return {
        "name": stereotype.name,
        "description": str(stereotype.description),
        "is_a": stereotype.parents,
        "contradicts": sorted(knowledge.opponents.get(stereotype.name, ())),
        "priority": stereotype.priority,
        "file": place.file,
        "line": place.line,
    }


def view(kb: KnowledgeBase, raw: RawProfile, complete: Completion = dict) -> dict[str, object]:
    """How the form was read and, if it has no fault, the results. All is compiled, to keep up with typing."""
    reading, results, history = FormReading.of(kb, raw, complete), None, dict[str, str]()
    try:
        if not reading.faults:
            profile = kb.profile(whole := complete(reading.profile))
            offers = kb.advisor.offers(whole) if kb.has_items else None
            results, history = _results(kb, profile, offers), _history(offers, profile) if offers else {}
    except InputError as error:
        reading.add_fault(error)
    told = {key: getattr(reading, key) for key in ("profile", "faults", "hints", "notes")}
    return told | {"statements": list(reading.statements(history)), "results": results}


def _results(kb: KnowledgeBase, profile: Profile, offers: Offers | None) -> dict[str, object]:
    model = kb.infer(profile)
    results: dict[str, object] = model.to_dict() | {"statuses": statuses(kb.knowledge, profile, model)}
    if offers is None:
        return results
    unchecked = unchecked_in_all(top := offers.top(ITEMS_SHOWN))
    return results | {
        **offers.report(0),
        "recommendations": [offers.entry(offer, unchecked) for offer in top],
        "withheld": top.withheld.to_dict(),
        "unchecked": [each.name for each in unchecked],
        "rated": _rated(offers, profile),
    }


def _opinions(offers: Offers) -> dict[str, str]:
    """For each item in the person's history or the ratings, what they think of it, as in "likes Alien"."""
    ids, titles = offers.items.ids, offers.items.titles
    return {ids[at]: f"{_OPINIONS[each]} {titles[ids[at]]}" for at, each in offers.opinions().items()}


def _history(offers: Offers, profile: Profile) -> dict[str, str]:
    """The words for each entry of the profile's own history."""
    words, found = _opinions(offers), {key: offers.items.find(key) for key in profile.history}
    return {
        key: f"{key} (no such item)" if at is None else words[offers.items.ids[at]]
        for key, at in found.items()
    }


def _rated(offers: Offers, profile: Profile) -> list[dict[str, str]]:
    """What the ratings say of a user of the data."""
    told = {offers.items.ids[at] for key in profile.history if (at := offers.items.find(key)) is not None}
    rows = ({"item": item, "text": text} for item, text in _opinions(offers).items() if item not in told)
    return list(islice(rows, MOST_RATINGS_LISTED))


def copied_test(kb: KnowledgeBase, raw: RawProfile) -> str:
    """YAML to paste under `tests:`. It holds the answers and not the user, so that it needs no table."""
    taken = {test.name for test in read_tests(kb.knowledge)}
    names = (TEST_NAME + f" ({number})" * (number > 1) for number in count(1))
    profile = kb.profile(raw).to_dict() | {"user": None}
    test = as_test(kb.session(profile), next(name for name in names if name not in taken), top=0)
    return yaml_text({"tests": [test]}, {}).removeprefix("tests:\n")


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


def review(source: os.PathLike[str], tables: LoadOptions) -> tuple[dict[str, object], str | None]:
    """What `check --json` and `test --json` print of the files as they are now, and their revision."""
    try:
        kb = load(source, **tables)
        revision = revision_of(kb.data)
        findings = [finding.to_dict() for finding in check(source, **tables).findings]
        return {"findings": findings, "tests": run_tests(kb).to_dict()}, revision
    except (GrundyError, OSError):
        return {}, None
