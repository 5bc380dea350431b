"""One version of the knowledge, tried on the answers. All that it knows comes from the kernel."""

from collections.abc import Iterator, Mapping
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ...frames.knowledge import Knowledge
from ...frames.profile import ProfileReader
from ...inference.batch import wiring
from ...inference.compiled import NOTHING_STATED, Compiled
from ...inference.compiler import Compilation, Tables
from ...inference.kernel import BLOCK, apply
from .answers import Answers, Floats, Indices
from .numbers import Key, RatingKey, TriggerKey, numbers_of, with_numbers

CELLS_PER_PART = 1_000_000  # how much of the kernel's output is in memory at once
NUDGE = 1e-4


class Credit(NamedTuple):
    """Rating `ratings[k]` counted in cell `cells[k]`, where its stereotype had `probabilities[k]`."""

    ratings: Indices
    cells: Indices
    probabilities: Floats


class Outcome(NamedTuple):
    beliefs: Floats  # by cell
    credit: Credit  # sorted by rating


class Trial:
    def __init__(self, knowledge: Knowledge, answers: Answers) -> None:
        self.knowledge, self.answers, self.numbers = knowledge, answers, numbers_of(knowledge)
        self.compilation = compilation = Compilation(knowledge)
        self.compiled = Compiled(ProfileReader(knowledge), compilation)
        self.tables = self.compiled.tables
        self.ratings = [RatingKey(name, *rating[:2]) for own in compilation.rated for name, rating in own]
        self.rating_index: dict[Key, int] = {key: at for at, key in enumerate(self.ratings)}
        triggers = (TriggerKey(name, at) for name in compilation.order for at in compilation.triggers[name])
        self.entries = {key: at for at, key in enumerate(triggers, len(compilation.order))}
        self._inputs, self._stated = wiring(self.compiled, answers.people)(0, len(answers.people))

    def with_numbers(self, numbers: Mapping[Key, float | None]) -> "Trial":
        """A rating that is not there is added, and None drops one."""
        changes = {key: number for key, number in numbers.items() if number != self.numbers.get(key)}
        kept = {key: number for key, number in changes.items() if number and self.numbers.get(key)}
        if len(kept) < len(changes):
            return Trial(with_numbers(self.knowledge, changes), self.answers)
        return self.roughly(kept).exactly()

    def roughly(self, numbers: Mapping[Key, float]) -> "Trial":
        """With other numbers in the tables, but as before in what overrides and conflicts with what."""
        if not numbers:
            return self
        other = copy(self)
        vars(other).pop("outcome", None)
        other.knowledge, other.numbers = with_numbers(self.knowledge, numbers), {**self.numbers, **numbers}
        chances, ratings, signed = self.tables.chances.copy(), self.tables.ratings.copy(), other.signed()
        chances[list(self.entries.values())] = [other.numbers[key] for key in self.entries]
        ratings[:, 1] = ratings[:, 1] // 2 * 2 + (signed < 0)
        other.tables = self.tables._replace(chances=chances, ratings=ratings, strengths=np.abs(signed))
        return other

    def exactly(self) -> "Trial":
        """The rules derive those relations again if a sign or a favourite value has changed."""
        exclusive = {key[:2] for key in self.ratings if self.knowledge.facets[key.facet].exclusive}
        now, then = self.knowledge.stereotypes, self.compilation.knowledge.stereotypes
        if np.array_equal(self.tables.ratings, self.compiled.tables.ratings) and all(
            now[name].favourites(facet) == then[name].favourites(facet) for name, facet in exclusive
        ):
            return self
        return Trial(self.knowledge, self.answers)

    def signed(self) -> Floats:
        return np.array([self.numbers[key] for key in self.ratings])

    @property
    def beliefs(self) -> Floats:
        return self.outcome.beliefs

    @cached_property
    def outcome(self) -> Outcome:
        answers, values = self.answers, self.compiled.values
        first_credit = values + len(self.compiled.bans) + len(self.compiled.stereotypes)
        value_of = self.tables.ratings[:, 1] // 2
        beliefs, credits = np.empty(len(answers)), []
        for out, cells, own in self._parts(self.tables, first_credit + len(self.ratings), self._stated):
            beliefs[cells] = out[own]
            cell_at = np.full((values, out.shape[1]), -1, np.int32)
            cell_at[own] = np.where(self.inferred[cells], np.arange(cells.start, cells.stop), -1)
            credited, chances = cell_at[value_of], out[first_credit:]
            spots = np.flatnonzero((credited >= 0) & (chances > 0))
            credits.append((spots // max(out.shape[1], 1), credited.take(spots), chances.take(spots)))
        credit = Credit(*map(np.concatenate, zip(*credits, strict=True)))
        if len(credits) > 1:
            order = np.argsort(credit.ratings, kind="stable")
            credit = Credit._make(each[order] for each in credit)
        return Outcome(beliefs, credit)

    def active(self) -> Any:
        """Sparse [stereotype, cohort]: probabilities."""
        first = self.compiled.values + len(self.compiled.bans)
        parts = self._parts(self.tables, first + len(self.compiled.stereotypes), self._stated)
        return sparse.hstack([sparse.csr_array(out[first:]) for out, _, _ in parts], format="csr")

    @cached_property
    def inferred(self) -> NDArray[np.bool_]:
        """The cells whose beliefs come from ratings, and not from what the people said they prefer."""
        if not len(self._stated):
            return np.ones(len(self.answers), bool)
        told = ~np.isnan(self._stated[self.answers.cohorts, self.answers.values])
        displaced = self._beliefs(self.tables, self._stated) != self._beliefs(self.tables, NOTHING_STATED)
        return np.asarray(~(told | displaced))

    def slope(self, key: TriggerKey) -> Floats:
        """How fast each belief grows with a trigger's probability."""
        chances = self.tables.chances.copy()
        step = min(NUDGE, self.numbers[key] / 2)
        chances[self.entries[key]] -= step
        return (self.beliefs - self._beliefs(self.tables._replace(chances=chances), self._stated)) / step

    def flipped(self, key: TriggerKey) -> Floats:
        """The beliefs if a trigger fired for just those for whom it now does not."""
        entries = self.tables.entries.copy()
        entries[self.entries[key], 0] ^= 1
        return self._beliefs(self.tables._replace(entries=entries), self._stated)

    def _beliefs(self, tables: Tables, stated: Floats) -> Floats:
        return np.concatenate([out[own] for out, _, own in self._parts(tables, self.compiled.values, stated)])

    def _parts(self, tables: Tables, rows: int, stated: Floats) -> Iterator[tuple[Floats, slice, Any]]:
        """The kernel's output for some cohorts, their cells, and where these lie in the output."""
        answers, step = self.answers, BLOCK * max(1, CELLS_PER_PART // (BLOCK * max(rows, 1)))
        for start in range(0, max(len(answers.people), 1), step):
            stop = min(start + step, len(answers.people))
            out, inputs = np.zeros((rows, stop - start)), self._inputs[start // BLOCK :]
            apply(tables, inputs, stated[start:stop], self.compiled.values, out, 0, stop - start)
            cells = slice(*np.searchsorted(answers.cohorts, [start, stop]))
            yield out, cells, (answers.values[cells], answers.cohorts[cells] - start)
