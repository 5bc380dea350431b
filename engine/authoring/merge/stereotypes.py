"""The stereotypes of the merged knowledge."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cache, partial

from ...frames.knowledge import Stereotype
from ...frames.nodes import Path
from ...frames.scalars import show_number
from ...inference.model import union_of
from ...text import fold, fold_name
from .bans import BanMerger
from .conditions import Conditions, meaning, shown_triggers
from .hierarchy import MergedHierarchy
from .values import FacetValue, MergedValues, nested
from .voting import STAKES, Expert, Panel, plurality, share, split

ByExpert = Mapping[Expert, Stereotype]
Ratings = dict[FacetValue, float]


class StereotypeMerger:
    def __init__(self, panel: Panel, values: MergedValues, conditions: Conditions) -> None:
        self.panel, self.values, self.conditions = panel, values, conditions
        self.versions = panel.gathered(lambda knowledge: knowledge.stereotypes)
        kept = [
            name
            for name, own in self.versions.items()
            if panel.vote("stereotype", ("stereotypes", name), own, panel.experts)
        ]
        self.hierarchy = MergedHierarchy(panel, self.versions, kept)
        #: For each that stays, the experts whose triggers it gets.
        self.authors = {name: plurality(self._meanings(name)) for name in kept}
        self.ratings: dict[str, Ratings] = {}
        self._stated_by = cache(self._own_ratings)
        for name in sorted(kept, key=lambda name: len(self.hierarchy.lineage(name))):  # ancestors first
            self.ratings[name] = self._merged_ratings(name)
        conditions.stereotypes.update(map(fold_name, kept))

    def merged(self) -> dict[str, dict[str, object]]:
        specs = {name: self._stereotype(name, self.versions[name]) for name in self.authors}
        bans = BanMerger(self.panel, self.hierarchy, self.authors, self.values, self.conditions)
        for name, spec in bans.merged().items():
            specs[name] = specs.get(name, {}) | spec
        return {
            name: {key: part for key, part in spec.items() if part or part == 0}
            for name, spec in specs.items()
        }

    def _meanings(self, name: str) -> dict[Expert, Hashable]:
        return {expert: frozenset(_probabilities(own)) for expert, own in self.versions[name].items()}

    def _stereotype(self, name: str, versions: ByExpert) -> dict[str, object]:
        path = ("stereotypes", name)
        return {
            **{key: self._wording(path, key, versions) for key in ("label", "description")},
            "is_a": self.hierarchy.parents[name],
            "priority": self._priority(path, versions),
            "contradicts": self.hierarchy.contradicts[name],
            "triggers": self._triggers(name, versions),
            "ratings": nested(self.ratings[name]),
            "forbids": None,
            "locked": self._locks(versions),
            "accept": {
                code: why for own in reversed(list(versions.values())) for code, why in own.accept.items()
            },
        }

    def _wording(self, path: Path, key: str, versions: ByExpert) -> str | dict[str, str] | None:
        texts = {expert: text.written for expert, own in versions.items() if (text := getattr(own, key))}
        return self.panel.choose("wording", (*path, key), texts) if texts else None

    def _priority(self, path: Path, versions: ByExpert) -> float | None:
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

    def _triggers(self, name: str, versions: ByExpert) -> list[dict[str, object]]:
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
        probabilities = {expert: _probabilities(own) for expert, own in versions.items()}
        triggers = {meaning(each.when): each.when for each in versions[authors[0]].triggers}
        merged: list[dict[str, object]] = []
        for key, condition in triggers.items():
            views_of = {expert: own[key] for expert, own in probabilities.items() if key in own}
            probability = self.panel.number("probability", (*path[:2], f"when {condition.text}"), views_of, 1)
            when = self.conditions.carried(authors[0], condition)
            merged.append({"when": when, **({} if probability == 1 else {"probability": probability})})
        return merged

    def _own_ratings(self, expert: Expert, name: str) -> Ratings:
        ratings = self.versions[name][expert].ratings
        return {value: each.rating for each in ratings if (value := self.values.find(each.facet, each.value))}

    def _merged_ratings(self, name: str) -> Ratings:
        """Each rating is voted on by those who have the stereotype and the value.

        An expert whose stereotype inherits a rating holds that view as much as one who repeats it.
        """
        versions, merged = self.versions[name], Ratings()
        own = {expert: self._stated_by(expert, name) for expert in versions}
        for value in dict.fromkeys(value for ratings in own.values() for value in ratings):
            voters = [expert for expert in versions if self.values.is_known_to(expert, value)]
            stating = [expert for expert in voters if value in own[expert]]
            held = {expert: self._view(expert, name, value) for expert in voters}
            views = {expert: view for expert, view in held.items() if view is not None}
            result = self.panel.average_of(views) if self.panel.carries(views, voters) else None
            if len(set(held.values())) == 1:
                result = views[stating[0]]
            else:
                shown = dict.fromkeys(voters, "not rated") | {
                    expert: show_number(view) + " (inherited)" * (expert not in stating)
                    for expert, view in views.items()
                }
                numbers = [view or 0 for view in held.values()]
                outcome = "dropped" if result is None else show_number(result)
                size = (max(numbers) - min(numbers)) / 2
                self.panel.note(size, "rating", ("stereotypes", name, *value), shown, outcome)
            if result is not None and (
                self.panel.carries(stating, voters)
                or result != self._inherited(name, value, self.hierarchy.lineage, self._merged_so_far)
            ):
                merged[value] = result
        return merged

    def _merged_so_far(self, name: str) -> Ratings:
        return self.ratings.get(name, {})

    def _view(self, expert: Expert, name: str, value: FacetValue) -> float | None:
        ratings = partial(self._stated_by, expert)
        if value in ratings(name):
            return ratings(name)[value]
        return self._inherited(name, value, partial(self.hierarchy.lineage_by, expert), ratings)

    def _inherited(
        self,
        name: str,
        value: FacetValue,
        lineage: Callable[[str], set[str]],
        ratings: Callable[[str], Ratings],
    ) -> float | None:
        """The ancestors' ratings of a value that nothing in the lineage overrides, combined."""

        def overrides(heir: str, rating: float) -> bool:
            rival = rating > 0 and value[0] in self.values.exclusive
            return value in ratings(heir) or (
                rival and any(facet == value[0] and own > 0 for (facet, _), own in ratings(heir).items())
            )

        family = lineage(name)
        standing = [
            rating
            for ancestor in family - {name}
            if (rating := ratings(ancestor).get(value)) is not None
            and not any(overrides(heir, rating) for heir in family - {ancestor} if ancestor in lineage(heir))
        ]
        if len(standing) < 2:
            return next(iter(standing), None)
        likes, dislikes = (union_of(max(sign * each, 0) for each in standing) for sign in (1, -1))
        return round(likes - dislikes, 6)

    def _locks(self, versions: ByExpert) -> bool | list[str]:
        """What anybody locked stays locked."""
        locks: set[str] = set()
        for own in versions.values():
            if own.locked is True:
                return True
            for lock in own.locked:
                found = self.values.facets.find(lock) if isinstance(lock, str) else self.values.find(*lock)
                locks.update([found if isinstance(found, str) else ".".join(found)] if found else [])
        return sorted(locks, key=fold)


def _probabilities(stereotype: Stereotype) -> dict[Hashable, float]:
    """The probability of each distinct condition; one that is written twice counts twice."""
    probabilities: dict[Hashable, float] = defaultdict(float)
    for trigger in stereotype.triggers:
        key = meaning(trigger.when)
        probabilities[key] += trigger.probability * (1 - probabilities[key])
    return probabilities
