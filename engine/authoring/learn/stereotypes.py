"""From groups and their beliefs to stereotypes: parents, probabilities and ratings."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from ...numeric.arrays import Ints
from .settings import SETTINGS
from .subgroups import Subgroup


@dataclass(frozen=True, eq=False)
class LearnedStereotype:
    group: Subgroup
    parents: list["LearnedStereotype"]
    typical: float  # the share of its members in the clusters that it favours
    probability: float
    beliefs: dict[int, float]
    shifts: dict[int, float]  # how far each belief lies from the one it overrides

    def rating(self, value: int) -> float:
        return round(self.beliefs[value] / self.probability, 2)


def draft_stereotypes(groups: Sequence[Subgroup], clusters: Ints) -> list[LearnedStereotype]:
    """From generic to specific."""
    beliefs = {group: _counting(group, groups) for group in groups}
    groups = [group for group in groups if beliefs[group] or not _is_covered(group, groups)]
    above = {one: [other for other in groups if _lies_in(one, other)] for one in groups}
    drafts: dict[Subgroup, LearnedStereotype] = {}
    for group in sorted(groups, key=lambda group: len(above[group])):
        ancestors = [drafts[each] for each in drafts if each in above[group]]
        parents = [one for one in ancestors if not any(one.group in above[each] for each in above[group])]
        overridden = {value: each for each in ancestors for value in each.beliefs if value in beliefs[group]}
        strongest = (
            abs(belief)
            for each in groups
            if each.region.within(group.region)
            for belief in beliefs[each].values()
        )
        typical, shrunk = _typical(group, clusters)
        least = max(
            [
                shrunk,
                *strongest,
                *(_in_order(beliefs[group][value], each, value) for value, each in overridden.items()),
            ]
        )
        # A child that is more probable than its parent would raise all the beliefs that it inherits.
        probability = min([ceil(100 * least - 1e-9) / 100, 1.0, *(each.probability for each in parents)])
        shifts = {
            value: belief - (overridden[value].beliefs[value] if value in overridden else 0)
            for value, belief in beliefs[group].items()
        }
        drafts[group] = LearnedStereotype(group, parents, typical, probability, beliefs[group], shifts)
    return list(_under_parents(list(drafts.values())))


def _lies_in(one: Subgroup, other: Subgroup) -> bool:
    return one is not other and one.region.within(other.region)


def _is_covered(group: Subgroup, others: Sequence[Subgroup]) -> bool:
    return group.region.covered_by([other.region for other in others if _lies_in(other, group)])


def _counting(group: Subgroup, groups: Sequence[Subgroup]) -> dict[int, float]:
    """Its beliefs, but for those that its descendants override for everybody."""
    below = [other for other in groups if _lies_in(other, group)]
    return {
        value: belief
        for value, belief in sorted(group.beliefs.items())
        if (group.region.bins or abs(belief) >= 0.005)
        and not group.region.covered_by([other.region for other in below if value in other.beliefs])
    }


def _typical(group: Subgroup, clusters: Ints) -> tuple[float, float]:
    """The share of its members in the clusters that are no rarer in it than overall; also shrunk."""
    everybody = np.bincount(clusters)
    own = np.bincount(clusters[group.members], minlength=len(everybody))
    favoured = own * len(clusters) >= everybody * own.sum()
    typical, chance = own[favoured].sum(), everybody[favoured].sum() / len(clusters)
    return typical / own.sum(), (typical + SETTINGS.prior_people * chance) / (
        own.sum() + SETTINGS.prior_people
    )


def _in_order(belief: float, ancestor: LearnedStereotype, value: int) -> float:
    """The least probability at which a weaker belief than the ancestor's is also a weaker rating."""
    rating = ancestor.rating(value)
    return belief / rating if rating and 0 < belief / ancestor.beliefs[value] < 1 else 0.0


def _under_parents(drafts: list[LearnedStereotype]) -> list[LearnedStereotype]:
    """Each after the last of its parents, as in an outline."""
    ordered: list[LearnedStereotype] = []

    def add(draft: LearnedStereotype) -> None:
        ordered.append(draft)
        for child in drafts:
            if (
                draft in child.parents
                and child not in ordered
                and all(each in ordered for each in child.parents)
            ):
                add(child)

    add(drafts[0])
    return ordered
