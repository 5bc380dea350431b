"""How the conclusions about one person differ between two versions."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ...api.knowledge_base import KnowledgeBase
from ...frames.declarations import RESERVED
from ...inference.model import Model
from ..logic.representatives import accepts

TOLERANCE = 1e-9  # smaller differences are rounding


class ChangeKey(NamedTuple):
    kind: str  # active, inactive, probability, belief, banned or allowed
    name: str  # a stereotype, or facet.value


@dataclass(frozen=True)
class BehaviourChange:
    subject: ChangeKey
    old: float | bool
    new: float | bool
    example: Mapping[str, object]
    unread: tuple[str, ...]  # the answers that one version cannot read, and takes as unknown

    def __str__(self) -> str:
        kind, name = self.subject
        figures = f"{self.old:.6g} → {self.new:.6g}"
        return {
            "active": f"{name} becomes active",
            "inactive": f"{name} is no longer active",
            "probability": f"the probability of {name} goes {figures}",
            "belief": f"the belief in {name} goes {figures}",
            "banned": f"{name} becomes banned",
            "allowed": f"{name} is no longer banned",
        }[kind]

    def to_dict(self) -> dict[str, object]:
        told = {"old": self.old, "new": self.new, "message": str(self)}
        return self.subject._asdict() | told | {"example": self.example, "unread": list(self.unread)}


class Versions:
    """An old and a new knowledge base. `renames` leads from old names of stereotypes to new ones."""

    def __init__(self, old: KnowledgeBase, new: KnowledgeBase, renames: Mapping[str, str]) -> None:
        self.old, self.new, self.renames = old, new, renames

    def changes(self, profile: Mapping[str, object]) -> dict[ChangeKey, BehaviourChange]:
        """Infers the person with both versions, and compares the conclusions."""
        read = [_readable(kb, profile) for kb in (self.old, self.new)]
        unread = tuple(key for key in profile if any(each.get(key) != profile[key] for each in read))
        before, after = self.old.infer(read[0]), self.new.infer(read[1])
        chances = {self.renames.get(name, name): chance for name, chance in before.stereotypes.items()}
        found: dict[ChangeKey, tuple[float, float]] = {}
        for name, was, now in _moved(chances, after.stereotypes):
            found[ChangeKey("probability" if was and now else "active" if now else "inactive", name)] = (
                was,
                now,
            )
        for name, was, now in _moved(_bans(before), _bans(after)):
            found[ChangeKey("banned" if now else "allowed", name)] = bool(was), bool(now)
        for name, was, now in _moved(_beliefs(before), _beliefs(after)):
            found[ChangeKey("belief", name)] = was, now
        return {
            subject: BehaviourChange(subject, was, now, profile, unread)
            for subject, (was, now) in found.items()
        }


def _readable(kb: KnowledgeBase, profile: Mapping[str, object]) -> dict[str, object]:
    """The part of a profile that a version can read."""
    read = {}
    for key, answer in profile.items():
        if key in RESERVED:
            read[key] = answer
        elif (attribute := kb.knowledge.attributes.get(key)) and isinstance(answer, list):
            read[key] = [member for member in answer if accepts(attribute, member)]
        elif attribute and accepts(attribute, answer):
            read[key] = answer
    return read


def _beliefs(model: Model) -> dict[str, float]:
    return {
        f"{facet}.{value}": belief for facet, held in model.beliefs.items() for value, belief in held.items()
    }


def _bans(model: Model) -> dict[str, float]:
    return {f"{facet}.{value}": 1.0 for facet, values in model.forbidden.items() for value in values}


def _moved(old: Mapping[str, float], new: Mapping[str, float]) -> list[tuple[str, float, float]]:
    pairs = ((name, old.get(name, 0.0), new.get(name, 0.0)) for name in {**old, **new})
    return [(name, was, now) for name, was, now in pairs if abs(was - now) > TOLERANCE]
