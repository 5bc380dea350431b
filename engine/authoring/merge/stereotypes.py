"""The stereotypes of the merged knowledge."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

from ...frames.knowledge import Stereotype
from ...frames.nodes import Path
from ...frames.scalars import show_number
from ...text import fold, fold_name
from .bans import Bans
from .conditions import Conditions, meaning, shown_triggers
from .hierarchy import Hierarchy
from .panel import STAKES, Expert, Panel, plurality, share, split
from .values import Value, Values, nested

Versions = Mapping[Expert, Stereotype]


class Stereotypes:
    def __init__(self, panel: Panel, values: Values, conditions: Conditions) -> None:
        self.panel, self.values, self.conditions = panel, values, conditions
        self.versions = panel.gathered(lambda knowledge: knowledge.stereotypes)
        kept = [
            name
            for name, own in self.versions.items()
            if panel.vote("stereotype", ("stereotypes", name), own, panel.experts)
        ]
        self.hierarchy = Hierarchy(panel, self.versions, kept)
        #: For each that stays, the experts whose triggers it gets.
        self.authors = {name: plurality(self._meanings(name)) for name in kept}
        conditions.stereotypes.update(map(fold_name, kept))

    def merged(self) -> dict[str, dict[str, Any]]:
        specs = {name: self._stereotype(name, self.versions[name]) for name in self.authors}
        bans = Bans(self.panel, self.hierarchy, self.authors, self.values, self.conditions)
        for name, spec in bans.upheld().items():
            specs[name] = specs.get(name, {}) | spec
        return {
            name: {key: part for key, part in spec.items() if part or part == 0}
            for name, spec in specs.items()
        }

    def _meanings(self, name: str) -> dict[Expert, Hashable]:
        return {expert: frozenset(_chances(own)) for expert, own in self.versions[name].items()}

    def _stereotype(self, name: str, versions: Versions) -> dict[str, Any]:
        path, ratings = ("stereotypes", name), self._ratings(("stereotypes", name), versions)
        described = {expert: own.description for expert, own in versions.items() if own.description}
        return {
            "description": described and self.panel.choose("wording", (*path, "description"), described),
            "is_a": self.hierarchy.parents[name],
            "priority": self._priority(path, versions),
            "contradicts": self.hierarchy.contradicts[name],
            "triggers": self._triggers(name, versions),
            "ratings": nested(ratings),
            "forbids": None,
            "locked": self._locks(versions),
            "accept": {
                code: why for own in reversed(list(versions.values())) for code, why in own.accept.items()
            },
        }

    def _priority(self, path: Path, versions: Versions) -> float | None:
        """Ranks are not averaged: a mean would rank it where no expert did."""
        written = (
            expert.knowledge.document["stereotypes"][own.name] or {} for expert, own in versions.items()
        )
        if all(spec.get("priority") is None for spec in written):
            return None
        views = {expert: own.priority for expert, own in versions.items()}
        ranks = (
            [each.priority for expert in versions for each in expert.knowledge.stereotypes.values()]
            if len(set(views.values())) > 1
            else [0]
        )
        return self.panel.number(
            "priority", (*path, "priority"), views, 2 * (max(ranks) - min(ranks)), "median"
        )

    def _triggers(self, name: str, versions: Versions) -> list[dict[str, Any]]:
        """One side's conditions, whole: several triggers side by side would add up to what nobody said."""
        path, authors = ("stereotypes", name, "triggers"), self.authors[name]
        if len(authors) < len(versions):
            views = {expert: shown_triggers(expert, own) for expert, own in versions.items()}
            others = plurality(
                {each: view for each, view in self._meanings(name).items() if each not in authors}
            )
            tied = share(others, [*others, *authors]) > 0.499999
            outcome = f"as {authors[0].name}" + ", who was named first; the vote was tied" * tied
            self.panel.note(
                STAKES["triggers"] * split(min(0.5, 1 - share(authors, versions))),
                "triggers",
                path,
                views,
                outcome,
            )
        chances = {expert: _chances(own) for expert, own in versions.items()}
        triggers = {meaning(each.when): each.when for each in versions[authors[0]].triggers}
        merged = []
        for key, condition in triggers.items():
            views_of = {expert: own[key] for expert, own in chances.items() if key in own}
            probability = self.panel.number("probability", (*path[:2], f"when {condition.text}"), views_of, 1)
            when = self.conditions.carried(authors[0], condition)
            merged.append({"when": when} | ({} if probability == 1 else {"probability": probability}))
        return merged

    def _ratings(self, path: Path, versions: Versions) -> dict[Value, float]:
        """Whether a rating stays is voted on by those who have the stereotype and the value."""
        stated: dict[Value, dict[Expert, float]] = defaultdict(dict)
        for expert, own in versions.items():
            for rating in own.ratings:
                if value := self.values.find(rating.facet, rating.value):
                    stated[value][expert] = rating.rating
        merged = {}
        for value, views in stated.items():
            voters = [expert for expert in versions if self.values.is_known_to(expert, value)]
            if len(views) == len(voters):
                merged[value] = self.panel.number("rating", (*path, *value), views, 2)
                continue
            if carried := self.panel.carries(views, voters):
                merged[value] = self.panel.average_of(views)
            shown = {
                expert: show_number(views[expert]) if expert in views else "not rated" for expert in voters
            }
            size = (max(0, *views.values()) - min(0, *views.values())) / 2
            self.panel.note(
                size, "rating", (*path, *value), shown, show_number(merged[value]) if carried else "dropped"
            )
        return merged

    def _locks(self, versions: Versions) -> Any:
        """What anybody locked stays locked."""
        locks: set[str] = set()
        for own in versions.values():
            if own.locked is True:
                return True
            for lock in own.locked:
                found = self.values.facets.find(lock) if isinstance(lock, str) else self.values.find(*lock)
                locks.update([found if isinstance(found, str) else ".".join(found)] if found else [])
        return sorted(locks, key=fold)


def _chances(stereotype: Stereotype) -> dict[Hashable, float]:
    """The probability of each distinct condition; one that is written twice counts twice."""
    chances: dict[Hashable, float] = defaultdict(float)
    for trigger in stereotype.triggers:
        key = meaning(trigger.when)
        chances[key] += trigger.probability * (1 - chances[key])
    return chances
