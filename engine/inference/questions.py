"""What is worth asking next, and why."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..frames.vocabulary import Attribute
from ..text import listing
from .run import BaseRun, OpenTie

# Added to the strength of a stereotype's ratings, so that one without any is asked about too.
BARE_WORTH = 0.1


@dataclass(frozen=True)
class Question:
    """About an attribute, an item or a tie. `options` maps a tie's answers to what they add to a profile."""

    key: str  # the attribute's name, or a label for the tie
    text: str
    reason: str
    attribute: Attribute | None = None
    options: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    item: str | None = None
    bans: tuple[tuple[str, str], ...] = ()  # the facet values that are withheld until the attribute is known
    required: bool = False  # a requirement goes unchecked until then
    facet: str | None = None  # of a tie between ratings
    value: str | None = None  # of such a tie, if it is about one value

    def to_dict(self) -> dict[str, Any]:
        told: dict[str, Any] = {"key": self.key, "text": self.text, "reason": self.reason}
        if each := self.attribute:
            return told | {
                "attribute": each.name,
                "type": each.type,
                "values": list(each.values),
                "sensitive": each.sensitive,
                **{key: limit for key in ("min", "max") if math.isfinite(limit := getattr(each, key))},
            }
        return told | {"options": dict(self.options)}


def attribute_questions(run: BaseRun, required: Mapping[str, str]) -> Iterator[Question]:
    """First those that decide a ban, then those that a requirement needs, then the most informative.

    An undecided trigger is worth its probability times the strength of the ratings it would bring
    in, shared among the attributes that it waits for. `required` maps an attribute to a requirement.
    """
    worth: dict[str, float] = defaultdict(float, dict.fromkeys(required, 0.0))
    decides: dict[str, dict[str, None]] = defaultdict(dict)
    lifts: dict[str, dict[tuple[str, str], None]] = defaultdict(dict)
    stereotypes = run.knowledge.stereotypes
    for name, lineage, triggers, bans in run.open_stereotypes():
        strength = sum([abs(rating.rating) for each in lineage for rating in stereotypes[each].ratings])
        for probability, wanted in triggers:
            for attribute in wanted:
                worth[attribute] += probability * (strength + BARE_WORTH) / len(wanted)
                decides[attribute][name] = None
                lifts[attribute].update(dict.fromkeys(bans))
    askable = (name for name in worth if not run.knowledge.attributes[name].context)
    for name in sorted(
        askable, key=lambda name: (not lifts[name], name not in required, -round(worth[name], 9), name)
    ):
        banned = listing(map(": ".join, lifts[name]), most=5)
        reasons = [
            lifts[name] and f"Until this is known, {banned} must be withheld.",
            name in required and f"An offer must meet: {required[name]}.",
            decides[name] and f"It helps to decide {listing(decides[name], most=6)}.",
        ]
        declared = run.knowledge.attributes[name]
        text = str(declared.ask) or f"{name.replace('_', ' ').capitalize()}?"
        reason = " ".join(str(reason) for reason in reasons if reason)
        yield Question(name, text, reason, declared, bans=tuple(lifts[name]), required=name in required)


def tie_questions(run: BaseRun) -> Iterator[Question]:
    """The ties that the person has not settled: between stereotypes first, then between ratings, by name."""
    conflicts: dict[tuple[str, str | None], list[OpenTie]] = defaultdict(list)
    for tie in sorted(set(run.ties()), key=lambda tie: (tie.stereotypes, tie.facet or "", tie.value or "")):
        if tie.facet:
            conflicts[tie.facet, tie.value].append(tie)
        else:
            yield _of_stereotypes(run, *tie.stereotypes)
    for (facet, value), ties in conflicts.items():
        if question := _of_ratings(run, facet, value, ties):
            yield question


def _of_stereotypes(run: BaseRun, one: str, other: str) -> Question:
    both_claimed = one in run.profile.claims
    options = {
        name: {"is_not": [rival]} if both_claimed else {"is": [name]}
        for name, rival in ((one, other), (other, one))
    }
    reason = f"Both {one} and {other} fit, but they contradict each other and neither ranks higher."
    return Question(f"{one} or {other}", "Which describes you better?", reason, options=options)


def _of_ratings(run: BaseRun, facet: str, value: str | None, ties: list[OpenTie]) -> Question | None:
    both = listing(ties[0].stereotypes)
    reason = f"{both} both fit and neither ranks higher, but they disagree about {facet}."
    if value is not None:
        options = {
            word: {"prefers": {facet: {value: rating}}} for word, rating in (("like", 1), ("dislike", -1))
        }
        text = f"How do you feel about {facet}: {value}?"
        question = Question(f"{facet}.{value}", text, reason, options=options, facet=facet, value=value)
        return None if (facet, value) in run.stated else question
    if any(rating > 0 for (about, _), rating in run.stated.items() if about == facet):
        return None
    names = {name for tie in ties for name in tie.stereotypes}
    tied = sorted({value for name in names for value in run.knowledge.stereotypes[name].favourites(facet)})
    options = {value: {"prefers": {facet: {value: 1}}} for value in tied}
    return Question(f"{facet}.*", f"Which {facet} do you prefer?", reason, options=options, facet=facet)
