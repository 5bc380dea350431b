"""What was learned, as a knowledge base that the expert can still change."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from ...advice.data import Data
from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError
from ...frames.loading import load_knowledge
from ...frames.nodes import Path as Address
from ...text import counted, fold_name, listing, quote
from ..writing import yaml_text
from .evidence import Evidence
from .groups import Group, Limits, choose_groups
from .stereotypes import Draft, draft_stereotypes

_HEADING = """Learned by grundy learn from {users} and {ratings}.
A belief (probability × rating) is the share who like a value less the share who dislike it. Each \
stereotype rates only the values on which it differs from the wider ones, and overrides them there.
The names are provisional. The groups describe these data, not people at large."""


def propose(evidence: Evidence, limits: Limits) -> "Proposal":
    return Proposal(evidence, limits, choose_groups(evidence.attributes.traits, evidence.behaviour, limits))


@dataclass(frozen=True)
class Proposal:
    evidence: Evidence
    limits: Limits
    groups: Sequence[Group]
    given_names: Mapping[Group, str] = field(default_factory=dict)

    @cached_property
    def drafts(self) -> dict[str, Draft]:
        """The stereotypes by name, from generic to specific. The first is everyone."""
        named: dict[str, Draft] = {}
        taken = set(map(fold_name, self.given_names.values()))
        for draft in draft_stereotypes(self.groups, self.evidence.behaviour.clusters):
            stem = draft.group.region.name[:80].rstrip("_")
            options = (stem, *(f"{stem}_{number}" for number in range(2, len(self.groups) + 2)))
            name = self.given_names.get(draft.group) or next(
                each for each in options if fold_name(each) not in taken
            )
            named[name] = draft
            taken.add(fold_name(name))
        return named

    @property
    def has_signal(self) -> bool:
        return len(self.drafts) > 1

    def renamed(self, group: Group, name: str) -> "Proposal":
        if any(
            fold_name(name) == fold_name(other) and each.group is not group
            for other, each in self.drafts.items()
        ):
            raise InputError(f"{quote(name)} is the name of another stereotype")
        return replace(self, given_names={**self.given_names, group: name})

    def without(self, group: Group) -> "Proposal":
        """Its children stay, under their other ancestors."""
        return replace(self, groups=[each for each in self.groups if each is not group])

    def text(self, path: str | os.PathLike[str] = "learned.yaml") -> str:
        """The YAML, to be kept at `path`."""
        evidence, path = self.evidence, Path(path)
        used = {trait.attribute for draft in self.drafts.values() for trait in draft.group.region.bins}
        document = {
            "version": 1,
            "name": path.stem,
            "contradictions": "union",
            "data": {each.role: each.layout(path.parent) for each in evidence.sources if each.is_file},
            "attributes": {name: spec for name, spec in evidence.attributes.declared.items() if name in used},
            "facets": evidence.facets.declared,
            "stereotypes": {name: self._stereotype(draft) for name, draft in self.drafts.items()},
        }
        if not used:
            document["data"].pop("users", None)  # type: ignore[attr-defined]
        users, ratings = counted(evidence.user_count, "user"), counted(evidence.rating_count, "rating")
        comments: dict[Address, str] = {
            (): _HEADING.format(users=users, ratings=ratings),
            **{("stereotypes", name): self.support(draft) for name, draft in self.drafts.items()},
        }
        return yaml_text({key: section for key, section in document.items() if section}, comments)

    def load(self) -> KnowledgeBase:
        """With the tables that it was learned from. Nothing is written."""
        path = Path("learned.yaml")
        frames = {each.role: table for each, table in self.evidence.sources.items() if not each.is_file}
        return KnowledgeBase(Data(load_knowledge(path, {path: self.text(path)})).replacing(**frames))

    def _stereotype(self, draft: Draft) -> dict[str, Any]:
        ratings: dict[str, dict[str, float]] = {}
        for number in sorted(draft.beliefs, key=lambda number: -draft.beliefs[number]):
            facet, value = self.evidence.values[number]
            ratings.setdefault(facet, {})[value] = draft.rating(number)
        parts = {
            "description": self.description(draft),
            "is_a": [name for name, other in self.drafts.items() if other in draft.parents],
            "triggers": [{"when": draft.group.region.trigger, "probability": draft.probability}],
            "ratings": ratings,
        }
        return {key: part for key, part in parts.items() if part}

    def description(self, draft: Draft) -> str:
        if not draft.parents:
            return "What people think on average."
        order = sorted(draft.shifts, key=lambda number: -abs(draft.shifts[number]))
        more = [self._label(number) for number in order if draft.shifts[number] > 0][:3]
        less = [self._label(number) for number in order if draft.shifts[number] < 0][:3]
        leanings = [
            f"{word} keen on {listing(values)}" for word, values in (("more", more), ("less", less)) if values
        ]
        sentence = "; ".join(leanings) or "stands out only by which items it likes"
        return f"{sentence[0].upper()}{sentence[1:]}."

    def _label(self, number: int) -> str:
        facet, value = self.evidence.values[number]
        return value if len(self.evidence.facets.declared) == 1 else f"{facet} {value}"

    def support(self, draft: Draft) -> str:
        size, users = len(draft.group.members), self.evidence.user_count
        if not draft.parents:
            return f"Support: {counted(size, 'user')}."
        support = (
            f"Support: {counted(size, 'user')} ({size / users:.0%}), {draft.typical:.0%} of them typical."
        )
        favourites = self._favourites(draft.group)
        return support + (f"\nLiked more than usual: {'; '.join(favourites)}." if favourites else "")

    def _favourites(self, group: Group) -> list[str]:
        evidence = self.evidence
        inside = np.zeros(evidence.user_count, np.float32)
        inside[group.members] = 1
        own, everybodys = inside @ evidence.behaviour.likes, evidence.item_likes
        expected = everybodys * own.sum() / max(1, everybodys.sum())
        excess = (own - expected) / np.sqrt(expected + 2)
        return [
            evidence.item_names[item] for item in np.argsort(-excess, kind="stable")[:3] if excess[item] > 2
        ]

    def report(self) -> dict[str, Any]:
        evidence = self.evidence
        stereotypes = [
            {"name": name, "support": len(draft.group.members), **self._stereotype(draft)}
            for name, draft in self.drafts.items()
        ]
        return {
            "users": evidence.user_count,
            "ratings": evidence.rating_count,
            "signal": self.has_signal,
            "attributes": evidence.attributes.declared,
            "facets": list(evidence.facets.declared),
            "stereotypes": stereotypes,
            "notes": evidence.notes,
        }
