"""One version of the knowledge, tried on the answers. What counts for whom comes from the kernel."""

from collections.abc import Callable, Mapping
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from ...frames.knowledge import Knowledge
from ...frames.profile import ProfileReader
from ...inference.batch import wiring
from ...inference.batch_conditions import BatchEvaluator
from ...inference.compiled import NOTHING_STATED, Compiled
from ...inference.compiler import Compilation, Tables
from ...inference.kernel import BLOCK, apply
from ...threads import in_parallel
from .answers import Answers, Flags, Floats
from .credit import Credit, gathered, recombine
from .curvature import Blocks
from .numbers import Key, RatingKey, TriggerKey, numbers_of, with_numbers

CELLS_PER_PART = 1_000_000  # how much of the kernel's output a thread has in memory at once

T = TypeVar("T")


class Outcome(NamedTuple):
    beliefs: Floats  # by cell
    credit: Credit


class Trial:
    compilation: Compilation

    def __init__(self, knowledge: Knowledge, answers: Answers, like: "Trial | None" = None) -> None:
        """`like` has the same hierarchy."""
        self.numbers = numbers_of(knowledge)
        self._changes: dict[Key, float] = {}  # since it was compiled
        self.compilation = compilation = Compilation(knowledge, like.compilation.derived if like else None)
        self.compiled = Compiled(ProfileReader(knowledge), compilation)
        self.tables = self.compiled.tables
        self.ratings = [RatingKey(name, *rating[:2]) for own in compilation.rated for name, rating in own]
        self.rating_index: dict[Key, int] = {key: at for at, key in enumerate(self.ratings)}
        self.blocks = Blocks(self.tables.ratings[:, 1] // 2)
        self.order = {name: at for at, name in enumerate(compilation.order)}
        triggers = (TriggerKey(name, at) for name in compilation.order for at in compilation.triggers[name])
        self.entries = {key: at for at, key in enumerate(triggers, len(compilation.order))}
        self._hear(answers)

    def _hear(self, answers: Answers) -> None:
        self.answers, self.crowd = answers, BatchEvaluator(self.compilation.knowledge, answers.people)
        self._fires: dict[TriggerKey, Flags] = {}
        self._inputs, self._stated = wiring(self.compiled, answers.people)(0, len(answers.people))

    def _without(self, *derived: str) -> "Trial":
        other = copy(self)
        for name in derived:
            vars(other).pop(name, None)
        return other

    def on(self, answers: Answers) -> "Trial":
        """The same knowledge, tried on other answers."""
        if answers is self.answers:
            return self
        other = self._without("outcome", "inferred", "_exact")
        other._hear(answers)
        return other

    @cached_property
    def knowledge(self) -> Knowledge:
        return with_numbers(self.compilation.knowledge, self._changes)

    def with_numbers(self, numbers: Mapping[Key, float | None]) -> "Trial":
        """A rating that is not there is added, and None drops one."""
        changes = {key: number for key, number in numbers.items() if number != self.numbers.get(key)}
        kept = {key: number for key, number in changes.items() if number and self.numbers.get(key)}
        if len(kept) < len(changes):
            return Trial(with_numbers(self.knowledge, changes), self.answers, self)
        return self.roughly(kept).exactly()

    def roughly(self, numbers: Mapping[Key, float]) -> "Trial":
        """With other numbers, but as before in what counts for whom, and from whose triggers."""
        if not numbers:
            return self
        other = self._without("knowledge", "_exact")
        other.numbers, other._changes = {**self.numbers, **numbers}, {**self._changes, **numbers}
        chances, ratings, signed = self.tables.chances.copy(), self.tables.ratings.copy(), other.signed()
        triggers = [key for key in numbers if isinstance(key, TriggerKey)]
        chances[[self.entries[key] for key in triggers]] = [numbers[key] for key in triggers]
        ratings[:, 1] = ratings[:, 1] // 2 * 2 + (signed < 0)
        other.tables = self.tables._replace(chances=chances, ratings=ratings, strengths=np.abs(signed))
        beliefs, credit = self.beliefs.copy(), self.outcome.credit
        if triggers:
            credit = other._reweighed(credit, sorted({key.stereotype for key in triggers}))
        recombine(credit, signed, beliefs)
        other.outcome = Outcome(beliefs, credit)
        return other

    def _reweighed(self, credit: Credit, names: list[str]) -> Credit:
        entries, rows = self.sourced(credit, names)
        own, probabilities = 1 - np.array(list(map(self.doubt, names))), credit.probabilities.copy()
        probabilities[entries] = own[rows, self.answers.cohorts[credit.cells(entries)]]
        return credit._replace(probabilities=probabilities)

    def exactly(self) -> "Trial":
        """The rules derive the relations between ratings again if a sign or a favourite value has changed."""
        now, then = self.knowledge, self.compilation.knowledge
        exclusive = {
            key[:2] for key in self._changes if isinstance(key, RatingKey) and now.facets[key.facet].exclusive
        }
        if not np.array_equal(self.tables.ratings, self.compiled.tables.ratings) or any(
            now.stereotypes[name].favourites(facet) != then.stereotypes[name].favourites(facet)
            for name, facet in exclusive
        ):
            return Trial(now, self.answers, self)
        reweighed = not np.array_equal(self.tables.chances, self.compiled.tables.chances)
        return self._without("outcome") if reweighed or len(self._stated) else self

    def signed(self) -> Floats:
        return np.fromiter(map(self.numbers.__getitem__, self.ratings), float, len(self.ratings))

    def fires(self, key: TriggerKey) -> Flags:
        """By cohort."""
        if key not in self._fires:
            triggers = self.compilation.knowledge.stereotypes[key.stereotype].triggers
            self._fires[key] = self.crowd.fires(triggers[key.trigger].when)
        return self._fires[key]

    def doubt(self, stereotype: str, but: TriggerKey | None = None) -> Floats:
        """By cohort: 1 less the probability that a stereotype has from its triggers, or from all but one."""
        doubt = np.ones(len(self.answers.people))
        for key in (TriggerKey(stereotype, at) for at in self.compilation.triggers[stereotype]):
            if key != but:
                doubt *= 1 - self.numbers[key] * self.fires(key)
        return doubt

    def sourced(self, credit: Credit, names: list[str]) -> tuple[Any, Any]:
        """The entries whose probability comes from the triggers of one of these stereotypes, and of which."""
        rows = np.full(len(self.order) + 1, -1, np.int32)
        rows[[self.order[name] + 1 for name in names]] = np.arange(len(names))
        entries = np.flatnonzero((rows >= 0).take(credit.sources))
        return entries, rows[credit.sources[entries]]

    @property
    def beliefs(self) -> Floats:
        return self.outcome.beliefs

    @cached_property
    def outcome(self) -> Outcome:
        first, inferred = self.compiled.values + len(self.compiled.bans), self.inferred
        listed = first + len(self.order)

        def read(out: Floats, cells: slice, own: Any) -> tuple[Any, ...]:
            rows = out[listed:], out[first:listed], self.tables.ratings
            bounds = np.searchsorted(own[1], np.arange(out.shape[1] + 1))
            return out[own], *gathered(*rows, bounds, own[0], inferred[cells], self.compiled.values)

        parts = self._parts(read, self.tables, listed + 2 * len(self.ratings) + 1, self._stated)
        beliefs, counts, *entries = map(np.concatenate, zip(*parts, strict=True))
        return Outcome(beliefs, Credit(np.append(0, np.cumsum(counts)), *entries))

    def active(self) -> Any:
        """Sparse [stereotype, cohort]: probabilities."""
        first = self.compiled.values + len(self.compiled.bans)

        def read(out: Floats, *_: Any) -> Any:
            holding = sparse.csc_array(out[first:] > 0)
            return holding.multiply(out[first:]).tocsc()

        return sparse.hstack(self._parts(read, self.tables, first + len(self.order), self._stated), "csc")

    @cached_property
    def inferred(self) -> Flags:
        """The cells whose beliefs come from ratings, and not from what the people said they prefer."""
        if not len(self._stated):
            return np.ones(len(self.answers), bool)
        told = ~np.isnan(self._stated[self.answers.cohorts, self.answers.values])
        return np.asarray(~(told | (self._exact != self._beliefs(self.tables, NOTHING_STATED))))

    def flipped(self, key: TriggerKey) -> Floats:
        """How the beliefs would change if a trigger fired for just those for whom it now does not."""
        entries = self.tables.entries.copy()
        entries[self.entries[key], 0] ^= 1
        return self._beliefs(self.tables._replace(entries=entries), self._stated) - self._exact

    @cached_property
    def _exact(self) -> Floats:
        """The beliefs, without the rounding of the credit's probabilities."""
        return self._beliefs(self.tables, self._stated)

    def _beliefs(self, tables: Tables, stated: Floats) -> Floats:
        return np.concatenate(self._parts(lambda out, _, own: out[own], tables, self.compiled.values, stated))

    def _parts(
        self, read: Callable[[Floats, slice, Any], T], tables: Tables, rows: int, stated: Floats
    ) -> list[T]:
        """`read` gets the kernel's output for some cohorts, their cells, and where these lie in it."""
        answers = self.answers

        def work(start: int, stop: int) -> T:
            out, inputs = np.zeros((rows, stop - start)), self._inputs[start // BLOCK :]
            apply(tables, inputs, stated[start:stop], self.compiled.values, out, 0, stop - start)
            cells = slice(*np.searchsorted(answers.cohorts, [start, stop]))
            return read(out, cells, (answers.values[cells], answers.cohorts[cells] - start))

        blocks = min(max(CELLS_PER_PART // (BLOCK * max(rows, 1)), 1), 40)
        return in_parallel(work, len(answers.people), BLOCK * blocks)
