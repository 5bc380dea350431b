"""Ties, and rivalries that end otherwise than the priorities suggest."""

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
from ..logic.conclusions import Conclusions
from ..logic.simulation import Example
from .inquiry import Inquiry, finding


def rating_words(stated: Stated) -> str:
    return f"{stated[0]}'s rating of {stated[1].facet}.{stated[1].value}"


def winners(
    logic: Conclusions, stated: Stated, example: Example, below: float = math.inf
) -> Iterator[Stated]:
    """The ratings that outrank one in an example, of those that rank below a bound."""
    own = logic.knowledge.rank(stated[0])
    for side in logic.rivals(stated):
        for rank, held in logic.held[side].items():
            if own < rank < below and example[held]:
                yield from _holders(logic, side, rank, example)


def _holders(logic: Conclusions, side: Hashable, rank: float, example: Example) -> Iterator[Stated]:
    return (stated for stated in logic.takers[side][rank] if example[logic.counts[stated]])


def ties(inquiry: Inquiry) -> Iterator[Problem]:
    """Two that contradict are both active only through kept candidates of one rank."""
    knowledge, logic = inquiry.knowledge, inquiry.logic
    if knowledge.policy != "priority":
        return
    questions = {
        (one, other): (
            inquiry.space.both(logic.active[one], logic.active[other]),
            ("stereotypes", one, "contradicts"),
        )
        for one, other in contradictions(knowledge)
    }
    for pair, example in inquiry.shown("tie", questions).items():
        kept = [next(heir for heir in logic.heirs[name] if example[logic.kept[heir]]) for name in pair]
        one, other = (
            name if heir == name else f"{name} (through {heir})"
            for name, heir in zip(pair, kept, strict=True)
        )
        message = (
            f"{one} and {other} contradict, but can be active together, "
            f"and tie at priority {knowledge.rank(kept[0]):g}"
        )
        mend = "give one a higher priority, or part their triggers"
        yield finding(knowledge, "tie", questions[pair][1], message, mend, [*pair, *kept], example.profile)


def tied_ratings(inquiry: Inquiry) -> Iterator[Problem]:
    """One finding for each facet and rank, since the pairs of stereotypes can be countless."""
    knowledge, logic = inquiry.knowledge, inquiry.logic
    if knowledge.policy != "priority":
        return
    contests = defaultdict(list)
    for side, own in list(logic.held.items()):
        for rank, held in own.items():
            rivals = logic.any(logic.held[other].get(rank, NEVER) for other in logic.derived.against[side])
            contests[logic.takers[side][rank][0][1].facet, rank].append(
                (side, inquiry.space.both(held, rivals))
            )
    questions = {
        key: (logic.any(literal for _, literal in own), ("facets", key[0])) for key, own in contests.items()
    }
    for (facet, rank), example in inquiry.shown("tied-ratings", questions).items():
        side = next(side for side, literal in contests[facet, rank] if example[literal])
        rival = next(
            each for each in logic.derived.against[side] if example[logic.held[each].get(rank, NEVER)]
        )
        one, other = (next(_holders(logic, each, rank, example)) for each in (side, rival))
        message = f"{rating_words(one)} and {rating_words(other)} conflict, and tie at priority {rank:g}"
        mend = "both count, and a consultation asks; a priority would settle it"
        yield finding(
            knowledge, "tied-ratings", one[1].path, message, mend, [one[0], other[0]], example.profile
        )


class _Stretches:
    """The literal of "a rating on this side counts, with a rank between these two"."""

    def __init__(self, logic: Conclusions) -> None:
        self.logic = logic
        self.ranks = {side: sorted(logic.held[side]) for side in logic.derived.against}
        self.block = cache(self._block)
        self.against = cache(self._against)

    def _against(self, side: Hashable, low: float, high: float) -> int:
        return self.logic.any(
            block for other in self.logic.derived.against[side] for block in self._blocks(other, low, high)
        )

    def _blocks(self, side: Hashable, low: float, high: float) -> Iterator[int]:
        """Aligned blocks of ranks, so that many stretches share few gates."""
        start, stop = bisect_right(self.ranks[side], low), bisect_left(self.ranks[side], high)
        while start < stop:
            size = min(start & -start or stop, 1 << (stop - start).bit_length() - 1)
            yield self.block(side, start, size)
            start += size

    def _block(self, side: Hashable, start: int, size: int) -> int:
        if size == 1:
            return self.logic.held[side][self.ranks[side][start]]
        return self.logic.any(self.block(side, each, size // 2) for each in (start, start + size // 2))


def inherited_losses(inquiry: Inquiry) -> Iterator[Problem]:
    """A rating has the rank of the stereotype that states it, not that of the heir."""
    knowledge, logic, both = inquiry.knowledge, inquiry.logic, inquiry.space.both
    stretches = _Stretches(logic)
    questions: dict[tuple[Stated, bool], tuple[int, Path]] = {}
    cases: dict[tuple[Stated, bool], list[tuple[list[str], int]]] = defaultdict(list)
    for name in logic.order:
        low = knowledge.rank(name)
        for (high, accepted), heirs in _stronger_heirs(logic, name).items():
            present = logic.any(logic.active[heir] for heir in heirs)
            for stated in logic.stated(name):
                beaten = logic.any(stretches.against(side, low, high) for side in logic.derived.sides[stated])
                cases[stated, accepted].append((heirs, both(present, beaten)))
    for (stated, accepted), own in cases.items():
        lost = both(logic.stands[stated], logic.any(literal for _, literal in own))
        questions[stated, accepted] = (lost, stated[1].path)
    for key, example in inquiry.shown("inherited-loses", questions).items():
        heirs = next(heirs for heirs, literal in cases[key] if example[literal])
        yield _inherited_loss(
            inquiry, key[0], next(each for each in heirs if example[logic.active[each]]), example
        )


def _stronger_heirs(logic: Conclusions, name: str) -> dict[tuple[float, bool], list[str]]:
    """By rank. Those that accept the finding are kept apart, so that they hide no other."""
    knowledge, stronger = logic.knowledge, defaultdict(list)
    for heir in sorted(logic.heirs[name], key=lambda heir: len(logic.derived.lineage[heir])):
        if knowledge.rank(heir) > knowledge.rank(name):
            stronger[knowledge.rank(heir), "inherited-loses" in knowledge.stereotypes[heir].accept].append(
                heir
            )
    return stronger


def _inherited_loss(inquiry: Inquiry, stated: Stated, heir: str, example: Example) -> Problem:
    rank, name = inquiry.knowledge.rank, stated[0]
    winner = next(winners(inquiry.logic, stated, example, below=rank(heir)))[0]
    message = (
        f"{heir} (priority {rank(heir):g}) outranks {winner} ({rank(winner):g}), yet what it inherits, "
        f"{rating_words(stated)}, loses to {winner}, since it has {name}'s priority ({rank(name):g})"
    )
    mend = f"repeat the rating in {heir}, or raise the priority of {name}"
    named = [name, heir, winner]
    return finding(
        inquiry.knowledge, "inherited-loses", stated[1].path, message, mend, named, example.profile
    )
