"""Steps 3 to 7 of the semantics as gates, on the static relations that the Experta rules derive."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import groupby

from ...frames.knowledge import Knowledge
from ...inference.circuit import NEVER
from ...inference.compiler import Wiring
from ...inference.derived import Stated
from .space import ProfileSpace, TriggerEncoding


class SemanticsEncoding(Wiring):
    """Each literal is on for the people of whom its name holds."""

    circuit: TriggerEncoding

    def __init__(self, space: ProfileSpace, knowledge: Knowledge) -> None:
        super().__init__(knowledge, TriggerEncoding(space, knowledge))
        self.space = space
        #: Stereotypes by rank, the highest first.
        self.levels = {rank: list(names) for rank, names in groupby(self.order, knowledge.rank)}
        #: Each stereotype and its descendants, the highest rank first.
        self.heirs: dict[str, list[str]] = defaultdict(list)
        for name in self.order:
            for ancestor in self.derived.lineage[name]:
                self.heirs[ancestor].append(name)
        self.candidate = {name: self.any(fired) for name, fired in self.fired.items()}
        self.kept: dict[str, int] = {}
        self.active = dict.fromkeys(self.order, NEVER)
        self._exclude_and_inherit()
        #: The descendants that override a rating while they are active.
        self.overriders: dict[Stated, list[str]] = defaultdict(list)
        for name in self.order:
            for stated in self.derived.overrides[name]:
                self.overriders[stated].append(name)
        self.stands: dict[Stated, int] = {}  # its stereotype is active, and it is not overridden
        self.outranked: dict[Stated, int] = {}
        self.counts: dict[Stated, int] = {}
        #: By side, then by rank from the highest: the ratings on it, and the literal of "one of them counts".
        self.takers: dict[Hashable, dict[float, list[Stated]]] = defaultdict(dict)
        self.held: dict[Hashable, dict[float, int]] = defaultdict(dict)
        self._override_and_resolve()

    def any(self, literals: Iterable[int]) -> int:
        """Sorted, so that two versions share gates whatever their names and order."""
        return self.space.any(sorted(set(literals)))

    def stated(self, name: str) -> list[Stated]:
        """A stereotype's ratings, but for those of 0."""
        return [(name, rating) for rating in self.knowledge.stereotypes[name].ratings if rating.rating]

    def rivals(self, stated: Stated) -> list[Hashable]:
        """The sides with which a rating conflicts."""
        return [other for side in self.derived.sides[stated] for other in self.derived.against[side]]

    def _exclude_and_inherit(self) -> None:
        for names in self.levels.values():
            upheld = defaultdict(list)
            for name in names:  # so far, `active` speaks of the higher ranks only
                excluded = self.any(self.active[other] for other in self.derived.opposes[name])
                self.kept[name] = self.space.both(self.candidate[name], excluded ^ 1)
                for ancestor in self.derived.lineage[name]:
                    upheld[ancestor].append(self.kept[name])
            for ancestor, kept in upheld.items():
                self.active[ancestor] = self.any([self.active[ancestor], self.any(kept)])

    def _override_and_resolve(self) -> None:
        both, sides = self.space.both, self.derived.sides
        higher: dict[Hashable, int] = defaultdict(lambda: NEVER)
        for rank, names in self.levels.items():
            takers = defaultdict(list)
            for stated in (stated for name in names for stated in self.stated(name)):
                for side in sides[stated]:
                    takers[side].append(stated)
            beaten = {
                side: self.any(higher[other] for other in self.derived.against[side]) for side in takers
            }
            for stated in (stated for name in names for stated in self.stated(name)):
                overridden = self.any(self.active[heir] for heir in self.overriders.get(stated, ()))
                self.stands[stated] = both(self.active[stated[0]], overridden ^ 1)
                self.outranked[stated] = self.any(beaten[side] for side in sides[stated])
                self.counts[stated] = both(self.stands[stated], self.outranked[stated] ^ 1)
            for side, own in takers.items():
                if self.derived.against[side]:
                    self.takers[side][rank] = own
                    self.held[side][rank] = self.any(self.counts[stated] for stated in own)
                    higher[side] = self.any([higher[side], self.held[side][rank]])
