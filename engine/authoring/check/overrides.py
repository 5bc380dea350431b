"""Overrides that were meant to strengthen a liking, and weaken it."""

from collections import defaultdict
from collections.abc import Iterator

from ...errors import Problem
from ...inference.circuit import NEVER
from ...inference.derived import Stated
from ...inference.explanations import figure
from ..logic.encoding import SemanticsEncoding
from ..logic.probabilities import TooManyLevels
from ..logic.simulation import Example
from .analysis import Analysis
from .codes import finding


def weaker_overrides(analysis: Analysis) -> Iterator[Problem]:
    """Finds people for whom a descendant's higher rating replaces an ancestor's, yet gives a lower belief."""
    logic, questions = analysis.logic, {}
    for generic, specifics in _raised(logic).items():
        usable = analysis.space.both(_overridden_twice(logic, generic) ^ 1, logic.outranked[generic] ^ 1)
        for specific in specifics:
            try:
                weaker = analysis.space.all(
                    [usable, logic.counts[specific], _weighs_less(analysis, specific, generic)]
                )
                questions[specific, generic] = (weaker, specific[1].path)
            except TooManyLevels:
                analysis.give_up("weaker-override", specific[1].path)
    for pair, example in analysis.examples("weaker-override", questions).items():
        yield _weaker(analysis, *pair, example)


def _raised(logic: SemanticsEncoding) -> dict[Stated, list[Stated]]:
    """For each liking, the higher ratings of the same value by the descendants that override it first."""
    raised = defaultdict(list)
    for generic, overriders in logic.overriders.items():
        overriding = set(overriders)
        for heir in overriders if generic[1].rating > 0 else ():
            for _, rating in logic.stated(heir):
                higher = rating[:2] == generic[1][:2] and rating.rating > generic[1].rating
                if higher and overriding.isdisjoint(logic.derived.lineage[heir][1:]):
                    raised[generic].append((heir, rating))
    return raised


def _overridden_twice(logic: SemanticsEncoding, stated: Stated) -> int:
    """The literal of "two active descendants override it"."""
    once = twice = NEVER
    for active in map(logic.active.__getitem__, logic.overriders[stated]):
        once, twice = logic.any([once, active]), logic.any([twice, logic.space.both(once, active)])
    return twice


def _weighs_less(analysis: Analysis, specific: Stated, generic: Stated) -> int:
    own, parents = analysis.chances.ladder(specific[0]), analysis.chances.ladder(generic[0])
    ratio = specific[1].rating / generic[1].rating
    return analysis.logic.any(
        analysis.space.both(own.above(level) ^ 1, parents.above(level * ratio)) for level in own.levels
    )


def _weaker(analysis: Analysis, specific: Stated, generic: Stated, example: Example) -> Problem:
    def weight(name: str, rating: float) -> str:
        chance = analysis.chances.ladder(name).level(example)
        return f"{figure(chance)} × {figure(rating)} = {figure(chance * rating)}"

    (heir, rating), (parent, lower) = specific, generic
    message = (
        f"{heir} rates {rating.facet}.{rating.value} higher than {parent} does, yet lowers the belief, "
        f"since it is less probable: {weight(heir, rating.rating)} replaces {weight(parent, lower.rating)}"
    )
    hint = f"raise the rating, or the probability of {heir}'s triggers"
    return finding(
        analysis.knowledge, "weaker-override", rating.path, message, hint, [heir, parent], example.profile
    )
