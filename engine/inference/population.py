"""The Boolean formulas on a table of people: what the advisor learns from, without loading Numba."""

from functools import cached_property, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from ..frames.knowledge import Knowledge
from .batch_conditions import BatchEvaluator
from .formulas import Formulas
from .people import People


class PopulationRun:
    """The active stereotypes of many people, and the beliefs that these give before any `prefers`."""

    def __init__(self, knowledge: Knowledge, people: People) -> None:
        self.knowledge, self._count, batch = knowledge, len(people), BatchEvaluator(knowledge, people)
        #: The rows of `active` and `probabilities`.
        self.stereotypes = list(knowledge.stereotypes)
        #: The rows of `beliefs`: the indices in `knowledge.values` of those that some stereotype rates.
        self.values = sorted(
            {
                knowledge.value_index[each[:2]]
                for own in knowledge.stereotypes.values()
                for each in own.ratings
            }
        )
        self._fired = {
            name: [self._bitset(batch.fires(trigger.when)) for trigger in stereotype.triggers]
            for name, stereotype in knowledge.stereotypes.items()
        }
        triggered = {name: reduce(or_, fired, 0) for name, fired in self._fired.items()}
        claims, rejects = (
            {name: self._bitset(batch.naming(key, name)) for name in self.stereotypes}
            if key in people.columns
            else {}
            for key in ("is", "is_not")
        )
        self._formulas = Formulas(knowledge, triggered, claims, rejects)

    def _bitset(self, mask: NDArray[np.bool_]) -> int:
        return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")

    def _mask(self, bitset: int) -> NDArray[np.bool_]:
        packed = np.frombuffer(bitset.to_bytes(-(-self._count // 8), "little"), np.uint8)
        return np.unpackbits(packed, count=self._count, bitorder="little").view(bool)

    @cached_property
    def active(self) -> NDArray[np.bool_]:
        """[stereotype, person]"""
        rows = [self._mask(self._formulas.inheritance.active[name]) for name in self.stereotypes]
        return np.array(rows, bool).reshape(len(rows), self._count)

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """[stereotype, person]; 0 where it is not active."""
        probabilities = np.zeros((len(self.stereotypes), self._count), np.float32)
        rows = dict(zip(self.stereotypes, probabilities, strict=True))
        for name, kept in self._formulas.inheritance.kept.items():
            own = self._mask(self._formulas.claimed[name]).astype(np.float32)
            for trigger, fired in zip(
                self.knowledge.stereotypes[name].triggers, self._fired[name], strict=True
            ):
                own += (1 - own) * np.float32(trigger.probability) * self._mask(fired & kept)
            for ancestor in self._formulas.derived.lineage[name]:
                np.maximum(rows[ancestor], own, out=rows[ancestor])
        return probabilities

    @cached_property
    def beliefs(self) -> NDArray[np.float32]:
        """[values, person]"""
        probabilities = dict(zip(self.stereotypes, self.probabilities, strict=True))
        rows = {self.knowledge.values[value]: row for row, value in enumerate(self.values)}
        # One less the union of the weights is the product of one less each.
        unliked, undisliked = np.ones((2, len(rows), self._count), np.float32)
        for (name, rating), who in self._formulas.resolution.counts.items():
            weights = probabilities[name] * self._mask(who) * np.float32(abs(rating.rating))
            (unliked if rating.rating > 0 else undisliked)[rows[rating.facet, rating.value]] *= 1 - weights
        return undisliked - unliked
