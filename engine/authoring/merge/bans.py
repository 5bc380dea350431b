"""Bans are not put to the vote: whatever any expert bans for a person, the merged knowledge bans too."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count

from ...frames.conditions import fitted_in
from ...inference.model import by_facet
from ...text import fold_name, listing
from .conditions import Conditions, shown_triggers
from .hierarchy import MergedHierarchy
from .values import FacetValue, MergedValues
from .voting import STAKES, Expert, Panel


@dataclass
class BanMerger:
    panel: Panel
    hierarchy: MergedHierarchy
    authors: Mapping[str, list[Expert]]  # for each stereotype that stays, those whose triggers it has
    values: MergedValues
    conditions: Conditions

    def __post_init__(self) -> None:
        self.versions = self.hierarchy.versions
        self.taken = {fold_name(name) for name in self.authors}

    def merged(self) -> dict[str, dict[str, object]]:
        """The bans of the stereotypes that stay, and further stereotypes for those whose triggers lost."""
        specs: dict[str, dict[str, object]] = {}
        for name, versions in self.versions.items():
            if name in self.authors:
                specs[name] = {"forbids": _by_facet(self._own(name))}
            losers = [
                each for each in versions if versions[each].triggers and not self._triggers_hold(each, name)
            ]
            specs |= self._guards(name, [each for each in losers if self._reaching(each, name)])
        return specs

    def _stated(self, expert: Expert, name: str) -> list[FacetValue]:
        found = (self.values.find(ban.facet, ban.value) for ban in self.versions[name][expert].forbids)
        return [value for value in found if value]

    def _reaching(self, expert: Expert, name: str) -> list[FacetValue]:
        """Its own bans and those that it inherits, by this expert."""
        lineage = [name, *sorted(self.hierarchy.lineage_by(expert, name))]
        return list(dict.fromkeys(value for each in lineage for value in self._stated(expert, each)))

    def _triggers_hold(self, expert: Expert, name: str) -> bool:
        """Whether the merged triggers are this expert's, and so are those that they rely on."""
        if expert not in self.authors.get(name, ()):
            return False
        own = self.versions[name][expert].triggers
        fitted = {each for trigger in own for each in fitted_in(trigger.when)}
        return all(self._triggers_hold(expert, self.hierarchy.merged_name[expert, each]) for each in fitted)

    def _own(self, name: str) -> list[FacetValue]:
        """What anybody states for it, and what it no longer inherits as they meant it to."""
        stating: dict[FacetValue, list[Expert]] = defaultdict(list)
        lineage, versions = self.hierarchy.lineage(name), self.versions[name]
        for expert in versions:
            cut_off = [
                each
                for each in sorted(self.hierarchy.lineage_by(expert, name) - {name})
                if each not in lineage or not self._triggers_hold(expert, each)
            ]
            for value in dict.fromkeys(
                value for each in (name, *cut_off) for value in self._stated(expert, each)
            ):
                stating[value].append(expert)
        for value, experts in stating.items():
            views = {
                each: "bans it" if value in self._reaching(each, name) else "no ban" for each in versions
            }
            if len(experts) < len(versions) and "no ban" in views.values():
                subject = f"{name} forbids {'.'.join(value)}"
                self.panel.note(
                    STAKES["ban"],
                    "ban",
                    ("stereotypes", name),
                    views,
                    "kept: bans are not voted away",
                    subject,
                )
        return list(stating)

    def _guards(self, name: str, experts: list[Expert]) -> dict[str, dict[str, object]]:
        """Stereotypes that only ban, one for each distinct set of triggers."""
        sides = defaultdict(list)
        for expert in experts:
            triggers = self.versions[name][expert].triggers
            sides[
                tuple(self.conditions.carried(expert, each.when, exactly=True) for each in triggers)
            ].append(expert)
        guards: dict[str, dict[str, object]] = {}
        for conditions, side in sides.items():
            banned = list(dict.fromkeys(value for expert in side for value in self._reaching(expert, name)))
            guard, authors = self._unused_name(name, side[0]), listing(each.name for each in side)
            guards[guard] = {
                "description": f"Keeps the bans of {name} as {authors} meant them.",
                "triggers": [{"when": condition} for condition in conditions],
                "forbids": _by_facet(banned),
            }
            views = {
                each: shown_triggers(each, self.versions[name][each])
                if each in self.versions[name]
                else "no such stereotype"
                for each in self.panel.experts
            }
            subject = f"{name} forbids {listing('.'.join(value) for value in banned)}"
            self.panel.note(
                STAKES["ban"],
                "ban",
                ("stereotypes", guard),
                views,
                f"kept in {guard}, which only bans",
                subject,
            )
        return guards

    def _unused_name(self, name: str, expert: Expert) -> str:
        options = (
            f"{name}_by_{expert.name}_{number}".removesuffix("_1") if number else name for number in count()
        )
        found = next(option for option in options if fold_name(option) not in self.taken)
        self.taken.add(fold_name(found))
        return found


def _by_facet(values: Iterable[FacetValue]) -> dict[str, list[str]]:
    return by_facet(dict.fromkeys(values))
