"""The Boolean formulas on a table of people: what the advisor learns from, without loading Numba."""

from collections.abc import Iterable
from functools import cached_property, reduce
from operator import and_, or_
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..frames.conditions import Atom, IsKnown, Logic
from ..frames.knowledge import Knowledge
from .batch_conditions import BatchEvaluator
from .formulas import Formulas
from .people import People


def _bitset(mask: NDArray[np.bool_]) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").tobytes(), "little")


class _BitsetLogic(Logic[int]):
    """A condition's Booleans are sets of people, a bit each. A test that triggers share is made once."""

    def __init__(self, knowledge: Knowledge, people: People) -> None:
        self.batch, self._everybody = BatchEvaluator(knowledge, people), (1 << len(people)) - 1
        self._tests: dict[tuple[Atom | IsKnown, bool], int] = {}
        super().__init__(knowledge.fitted)

    def test(self, test: Atom | IsKnown, truth: bool) -> int:
        if (found := self._tests.get((test, truth))) is None:
            found = self._tests[test, truth] = _bitset(self.batch.test(test, truth))
        return found

    def all(self, booleans: Iterable[int], /) -> int:
        return reduce(and_, booleans, self._everybody)

    def any(self, booleans: Iterable[int], /) -> int:
        return reduce(or_, booleans, 0)


class PopulationRun:
    """The active stereotypes of many people, and the beliefs that these give before any `prefers`."""

    def __init__(self, knowledge: Knowledge, people: People) -> None:
        self.knowledge, self._count, logic = knowledge, len(people), _BitsetLogic(knowledge, people)
        #: The rows of `probabilities`.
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
            name: [logic.surely(trigger.when) for trigger in stereotype.triggers]
            for name, stereotype in knowledge.stereotypes.items()
        }
        triggered = {name: logic.any(fired) for name, fired in self._fired.items()}
        claims, rejects = (
            {name: _bitset(logic.batch.naming(key, name)) for name in self.stereotypes}
            if key in people.columns
            else {}
            for key in ("is", "is_not")
        )
        self._formulas = Formulas(knowledge, triggered, claims, rejects)

    def _mask(self, bitset: int) -> NDArray[np.bool_]:
        packed = np.frombuffer(bitset.to_bytes(-(-self._count // 8), "little"), np.uint8)
        return np.unpackbits(packed, count=self._count, bitorder="little").view(bool)

    def members(self, stereotype: str) -> NDArray[np.bool_]:
        """For whom it is active."""
        return self._mask(self._formulas.inheritance.active[stereotype])

    def size(self, stereotype: str) -> int:
        return self._formulas.inheritance.active[stereotype].bit_count()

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
            if who:
                weights = probabilities[name] * self._mask(who) * np.float32(abs(rating.rating))
                (unliked if rating.rating > 0 else undisliked)[rows[rating.facet, rating.value]] *= (
                    1 - weights
                )
        return undisliked - unliked

    def beliefs_of(self, people: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
        """[person, knowledge.values], for some of the people."""
        beliefs = np.zeros((len(people), len(self.knowledge.values)), np.float32)
        beliefs[:, self.values] = self.beliefs[:, people].T
        return beliefs
