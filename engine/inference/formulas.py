"""The steps of docs/semantics.md that say yes or no (1 to 6, and 8), as Boolean formulas.

A Boolean is an integer, and 0 is false. Here it is a set of people, a bit each, so that the formulas are
worked out at once for one person or a whole table. `compiler.GateFormulas` makes it a literal of a circuit
instead, which gives the kernel's wires and the SAT encoding.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from functools import reduce
from itertools import groupby
from operator import or_
from typing import NamedTuple, TypeVar

from ..frames.knowledge import Knowledge
from ..threads import lazy
from .derived import Stated, static_relations

K = TypeVar("K")


class Booleans(dict[K, int]):
    """What is missing is false, so the work grows only with the stereotypes that are in play."""

    def __missing__(self, key: K) -> int:
        return 0


class Inheritance(NamedTuple):
    """The result of steps 3 and 4, by stereotype."""

    kept: Booleans[str]
    active: Booleans[str]
    as_claimed: Booleans[str]  # it is active through a claim, and so ranks above all priorities


class Resolution(NamedTuple):
    """The result of steps 5 and 6: three Booleans by rating, and the conflicts by side and then by rank."""

    stands: Booleans[Stated]  # its stereotype is active, and it is not overridden
    outranked: Booleans[Stated]
    counts: Booleans[Stated]
    takers: dict[Hashable, dict[float, list[Stated]]]
    held: dict[Hashable, dict[float, int]]  # one of those takers counts


class Formulas:
    """It is given, by stereotype: some trigger is true; the person claims it; the person rejects it."""

    def __init__(
        self,
        knowledge: Knowledge,
        triggered: Mapping[str, int],
        claims: Mapping[str, int],
        rejects: Mapping[str, int],
    ) -> None:
        self.knowledge, self.derived = knowledge, static_relations(knowledge)
        self.triggered, self.claims, self.rejects = Booleans(triggered), Booleans(claims), Booleans(rejects)
        self.claimed = Booleans({name: self.unless(who, self.removed(name)) for name, who in claims.items()})

    def any(self, booleans: Iterable[int]) -> int:
        return reduce(or_, booleans, 0)

    def both(self, one: int, other: int) -> int:
        return one & other

    def unless(self, one: int, other: int) -> int:
        return one & ~other

    def _any_of(self, booleans: Mapping[K, int], keys: Iterable[K]) -> int:
        return self.any([booleans[key] for key in keys if key in booleans])

    def removed(self, name: str) -> int:
        """Step 1: the person rejects the stereotype or an ancestor."""
        return self._any_of(self.rejects, reversed(self.derived.lineage[name]))

    def by_rank(self, booleans: Mapping[str, int]) -> Iterator[tuple[float, dict[str, int]]]:
        """Step 2: those that are not false, split by their stereotypes' rank, the highest first."""
        rank = self.knowledge.rank
        names = sorted(sorted(name for name, each in booleans.items() if each), key=rank, reverse=True)
        return ((at, {name: booleans[name] for name in level}) for at, level in groupby(names, rank))

    @lazy
    def inheritance(self) -> Inheritance:
        """Steps 3 and 4, going down the ranks."""
        kept, active = Booleans[str](), Booleans[str]()

        def keep(candidates: Mapping[str, int]) -> None:
            upheld = defaultdict(list)
            for name, who in candidates.items():
                if who:
                    kept[name] = self.any([kept[name], who])
                    for ancestor in self.derived.lineage[name]:
                        upheld[ancestor].append(who)
            for ancestor, through in upheld.items():
                active[ancestor] = self.any([active[ancestor], self.any(through)])

        def ruled_out(name: str) -> int:  # so far, `active` speaks of the higher ranks only
            return self.any([self.removed(name), self._any_of(active, self.derived.opposes[name])])

        keep(self.claimed)
        as_claimed = Booleans(active)
        for _, level in self.by_rank(self.triggered):
            keep({name: self.unless(who, ruled_out(name)) for name, who in level.items()})
        return Inheritance(kept, active, as_claimed)

    def stated(self, name: str) -> list[Stated]:
        """A stereotype's ratings, but for those of 0."""
        return [(name, rating) for rating in self.knowledge.stereotypes[name].ratings if rating.rating]

    def _overridden(self) -> Booleans[Stated]:
        """Step 5. What is claimed is overridden only by another claim."""
        claimed, through = self.claimed, defaultdict(list)
        for heir, who in self.inheritance.active.items():
            for stated in self.derived.overrides[heir]:
                through[stated].append(self.unless(who, self.unless(claimed[stated[0]], claimed[heir])))
        return Booleans({stated: self.any(each) for stated, each in through.items()})

    @lazy
    def resolution(self) -> Resolution:
        """Step 6, going down the ranks."""
        (_, active, as_claimed), overridden = self.inheritance, self._overridden()
        sides, against = self.derived.sides, self.derived.against
        stands, outranked, counts = Booleans[Stated](), Booleans[Stated](), Booleans[Stated]()
        result = Resolution(stands, outranked, counts, defaultdict(dict), {side: {} for side in against})
        higher = Booleans[Hashable]()  # by side: a rating of a higher rank counts
        others = {name: self.unless(who, as_claimed[name]) for name, who in active.items()}
        for rank, level in [(math.inf, as_claimed), *self.by_rank(others)]:
            takers, counting = defaultdict(list), {}
            ratings = [stated for name in level for stated in self.stated(name)]
            for stated in ratings:
                for side in sides[stated]:
                    takers[side].append(stated)
            beaten = {side: self._any_of(higher, against[side]) for side in takers}
            for stated in ratings:
                stands[stated] = self.unless(active[stated[0]], overridden[stated])
                outranked[stated] = self._any_of(beaten, sides[stated])
                here = self.both(level[stated[0]], stands[stated]) if as_claimed else stands[stated]
                counting[stated] = self.unless(here, outranked[stated])
                counts[stated] = self.any([counts[stated], counting[stated]])
            for side, own in takers.items():
                if against[side]:
                    result.takers[side][rank], result.held[side][rank] = own, self._any_of(counting, own)
                    higher[side] = self.any([higher[side], result.held[side][rank]])
        return result

    def forbidding(self, possible: Mapping[str, int]) -> Iterator[tuple[str, str, int, int]]:
        """Step 8. `possible` says that some trigger of a stereotype is not false.

        For a stereotype and each of its lineage that forbids something, it gives their names, whether the
        ban is certain, and whether it holds because the stereotype is undecided.
        """
        for name in {**possible, **self.claims}:
            for ancestor in self.derived.forbidding[name]:
                undecided = self.unless(possible.get(name, 0), self.removed(name))
                if self.knowledge.stereotypes[ancestor].triggers:
                    undecided = self.both(undecided, possible.get(ancestor, 0))
                yield name, ancestor, self.any([self.claims[name], self.triggered[name]]), undecided
