"""The SAT encoding of a knowledge base: its Boolean formulas, as gates over all possible profiles."""

from collections import defaultdict
from collections.abc import Hashable, Iterable

from ...frames.knowledge import Knowledge
from ...inference.compiler import GateFormulas
from ...inference.derived import Stated
from .space import ProfileSpace, TriggerEncoding


class SemanticsEncoding(GateFormulas):
    """Each literal is on for the people of whom its name holds; see `Inheritance` and `Resolution`."""

    circuit: TriggerEncoding

    def __init__(self, space: ProfileSpace, knowledge: Knowledge) -> None:
        self.space = space
        super().__init__(knowledge, TriggerEncoding(space, knowledge))
        self.kept, self.active, _ = self.inheritance
        self.stands, self.outranked, self.counts, self.takers, self.held = self.resolution
        #: Each stereotype and its descendants, the highest rank first.
        self.heirs: dict[str, list[str]] = defaultdict(list)
        #: The descendants that override a rating while they are active.
        self.overriders: dict[Stated, list[str]] = defaultdict(list)
        for name in self.order:
            for ancestor in self.derived.lineage[name]:
                self.heirs[ancestor].append(name)
            for stated in self.derived.overrides[name]:
                self.overriders[stated].append(name)

    def any(self, booleans: Iterable[int]) -> int:
        """Sorted, so that two versions share gates whatever their names and order."""
        return self.space.any(sorted(set(booleans)))

    def rivals(self, stated: Stated) -> list[Hashable]:
        """The sides with which a rating conflicts."""
        return [other for side in self.derived.sides[stated] for other in self.derived.against[side]]
