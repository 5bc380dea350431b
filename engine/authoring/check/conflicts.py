"""Conflicts that priorities leave tied, or settle otherwise than the expert would expect."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache

from ...errors import Problem
from ...frames.nodes import Path
from ...inference.circuit import NEVER
from ...inference.derived import Stated
from ..graph import contradictions
from ..logic.encoding import SemanticsEncoding
from ..logic.simulation import Example
from .analysis import Analysis
from .codes import finding


def rating_words(stated: Stated) -> str:
    return f"{stated[0]}'s rating of {stated[1].facet}.{stated[1].value}"


def winners(
    logic: SemanticsEncoding, stated: Stated, example: Example, below: float = math.inf
) -> Iterator[Stated]:
    """The ratings that outrank `stated` for the example person, and whose rank is under `below`."""
    own = logic.knowledge.rank(stated[0])
    for side in logic.rivals(stated):
        for rank, held in logic.held[side].items():
            if own < rank < below and example[held]:
                yield from _holders(logic, side, rank, example)


def _holders(logic: SemanticsEncoding, side: Hashable, rank: float, example: Example) -> Iterator[Stated]:
    return (stated for stated in logic.takers[side][rank] if example[logic.counts[stated]])


def ties(analysis: Analysis) -> Iterator[Problem]:
    """Stereotypes that contradict and can be active together, because their candidates have equal rank."""
    knowledge, logic = analysis.knowledge, analysis.logic
    if knowledge.policy != "priority":
        return
    questions = {
        (one, other): (
            analysis.space.both(logic.active[one], logic.active[other]),
            ("stereotypes", one, "contradicts"),
        )
        for one, other in contradictions(knowledge)
    }
    for pair, example in analysis.examples("tie", questions).items():
        kept = [next(heir for heir in logic.heirs[name] if example[logic.kept[heir]]) for name in pair]
        one, other = (
            name if heir == name else f"{name} (through {heir})"
            for name, heir in zip(pair, kept, strict=True)
        )
        message = (
            f"{one} and {other} contradict, but can be active together, "
            f"and tie at priority {knowledge.rank(kept[0]):g}"
        )
        hint = "give one a higher priority, or separate their triggers"
        yield finding(knowledge, "tie", questions[pair][1], message, hint, [*pair, *kept], example.profile)


def tied_ratings(analysis: Analysis) -> Iterator[Problem]:
    """Conflicting ratings of equal rank. One finding per facet and rank, as the pairs can be countless."""
    knowledge, logic = analysis.knowledge, analysis.logic
    if knowledge.policy != "priority":
        return
    contests = defaultdict(list)
    for side, own in list(logic.held.items()):
        for rank, held in own.items():
            rivals = logic.any(logic.held[other].get(rank, NEVER) for other in logic.derived.against[side])
            contests[logic.takers[side][rank][0][1].facet, rank].append(
                (side, analysis.space.both(held, rivals))
            )
    questions = {
        key: (logic.any(literal for _, literal in own), ("facets", key[0])) for key, own in contests.items()
    }
    for (facet, rank), example in analysis.examples("tied-ratings", questions).items():
        side = next(side for side, literal in contests[facet, rank] if example[literal])
        rival = next(
            each for each in logic.derived.against[side] if example[logic.held[each].get(rank, NEVER)]
        )
        one, other = (next(_holders(logic, each, rank, example)) for each in (side, rival))
        message = f"{rating_words(one)} and {rating_words(other)} conflict, and tie at priority {rank:g}"
        hint = "both count, and a consultation asks; a priority would settle it"
        yield finding(
            knowledge, "tied-ratings", one[1].path, message, hint, [one[0], other[0]], example.profile
        )


class _RankRanges:
    """Segment trees over ranks, which let many range queries share few gates.

    `against(side, low, high)` is the literal of "a rating that conflicts with this side counts, and its
    rank lies strictly between `low` and `high`".
    """

    def __init__(self, logic: SemanticsEncoding) -> None:
        self.logic = logic
        self.ranks = {side: sorted(logic.held[side]) for side in logic.derived.against}
        self.block = cache(self._block)
        self.against = cache(self._against)

    def _against(self, side: Hashable, low: float, high: float) -> int:
        return self.logic.any(
            block for other in self.logic.derived.against[side] for block in self._blocks(other, low, high)
        )

    def _blocks(self, side: Hashable, low: float, high: float) -> Iterator[int]:
        """The nodes of the side's tree that cover the range."""
        start, stop = bisect_right(self.ranks[side], low), bisect_left(self.ranks[side], high)
        while start < stop:
            size = min(start & -start or stop, 1 << (stop - start).bit_length() - 1)
            yield self.block(side, start, size)
            start += size

    def _block(self, side: Hashable, start: int, size: int) -> int:
        if size == 1:
            return self.logic.held[side][self.ranks[side][start]]
        return self.logic.any(self.block(side, each, size // 2) for each in (start, start + size // 2))


def inherited_losses(analysis: Analysis) -> Iterator[Problem]:
    """Inherited ratings that lose to a stereotype which the inheriting one outranks.

    That happens because a rating has the rank of the stereotype that states it.
    """
    knowledge, logic, both = analysis.knowledge, analysis.logic, analysis.space.both
    ranges = _RankRanges(logic)
    questions: dict[tuple[Stated, bool], tuple[int, Path]] = {}
    cases: dict[tuple[Stated, bool], list[tuple[list[str], int]]] = defaultdict(list)
    for name in logic.order:
        low = knowledge.rank(name)
        for (high, accepted), heirs in _stronger_heirs(logic, name).items():
            present = logic.any(logic.active[heir] for heir in heirs)
            for stated in logic.stated(name):
                beaten = logic.any(ranges.against(side, low, high) for side in logic.derived.sides[stated])
                cases[stated, accepted].append((heirs, both(present, beaten)))
    for (stated, accepted), own in cases.items():
        lost = both(logic.stands[stated], logic.any(literal for _, literal in own))
        questions[stated, accepted] = (lost, stated[1].path)
    for key, example in analysis.examples("inherited-loses", questions).items():
        heirs = next(heirs for heirs, literal in cases[key] if example[literal])
        yield _inherited_loss(
            analysis, key[0], next(each for each in heirs if example[logic.active[each]]), example
        )


def _stronger_heirs(logic: SemanticsEncoding, name: str) -> dict[tuple[float, bool], list[str]]:
    """Descendants of higher rank, by rank and by whether they accept the finding."""
    knowledge, stronger = logic.knowledge, defaultdict(list)
    for heir in sorted(logic.heirs[name], key=lambda heir: len(logic.derived.lineage[heir])):
        if knowledge.rank(heir) > knowledge.rank(name):
            stronger[knowledge.rank(heir), "inherited-loses" in knowledge.stereotypes[heir].accept].append(
                heir
            )
    return stronger


def _inherited_loss(analysis: Analysis, stated: Stated, heir: str, example: Example) -> Problem:
    rank, name = analysis.knowledge.rank, stated[0]
    winner = next(winners(analysis.logic, stated, example, below=rank(heir)))[0]
    message = (
        f"{heir} (priority {rank(heir):g}) outranks {winner} ({rank(winner):g}), yet what it inherits, "
        f"{rating_words(stated)}, loses to {winner}, since it has {name}'s priority ({rank(name):g})"
    )
    hint = f"repeat the rating in {heir}, or raise the priority of {name}"
    named = [name, heir, winner]
    return finding(
        analysis.knowledge, "inherited-loses", stated[1].path, message, hint, named, example.profile
    )
