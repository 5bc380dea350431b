"""Feedback as a loss on beliefs. A cell is one cohort's belief in one facet value; arrays are by cell."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import optimize, sparse

from ..frames.knowledge import Knowledge
from ..inference.batch import infer_all
from ..inference.compiled import Compiled
from ..inference.people import People
from ..numeric.arrays import Floats, Ints, Mask
from .cohorts import find_cohorts, in_parts
from .feedback import Feedback

ENTRIES_PER_BLOCK = 2**21  # of a sparse matrix, so that a copy of them takes little memory
USUAL_VARIANCE = 0.6  # of a verdict of 1, 0 or −1 around the belief
# A fit ends when a step gains less for each free number: it then moves them by some 4% of a standard error.
NEGLIGIBLE_GAIN = 1e-3
# From numbers to beliefs, and to their Jacobian in one or more blocks of columns.
Predictor = Callable[[Floats], tuple[Floats, *tuple[sparse.csr_array, ...]]]


@dataclass(frozen=True)
class BeliefCells:
    """Sorted by cohort. The cohorts are in random order, so the first of them are a sample."""

    people: People  # one of each cohort
    sizes: Ints  # by cohort
    cohort_of: Ints  # by person of the feedback; −1 for those who gave none
    cohorts: Ints
    values: Ints

    @classmethod
    def of(cls, knowledge: Knowledge, people: People, users: Ints, values: Ints) -> tuple[Self, Ints]:
        """The cells of these pairs of a person and a value, and each pair's cell."""
        speakers = np.flatnonzero(np.bincount(users, minlength=len(people)))
        speakers = np.random.default_rng(0).permutation(speakers)
        cohorts, cohort_of = find_cohorts(knowledge, people.take(speakers)), np.full(len(people), -1)
        cohort_of[speakers], width = cohorts.of_person, max(len(knowledge.values), 1)
        keys, cell = np.unique(cohort_of[users] * width + values, return_inverse=True)
        return cls(
            cohorts.people,
            cohorts.sizes,
            cohort_of,
            *(each.astype(np.int32) for each in np.divmod(keys, width)),
        ), cell

    def __len__(self) -> int:
        return len(self.values)

    def between(self, start: int, stop: int) -> slice:
        """The cells of a range of cohorts."""
        return slice(*np.searchsorted(self.cohorts, np.array([start, stop], self.cohorts.dtype)))

    def head(self, count: int) -> Self:
        people = self.people.slice(0, count := min(count, len(self.people)))
        own = self.between(0, count)
        return type(self)(people, self.sizes[:count], self.cohort_of, self.cohorts[own], self.values[own])

    def table(self, figures: Floats, width: int) -> sparse.csr_array:
        """[cohort, value]"""
        starts = np.searchsorted(self.cohorts, np.arange(len(self.people) + 1))
        return sparse.csr_array((figures, self.values, starts), (len(self.people), width))

    def beliefs(self, compiled: Compiled) -> Floats:
        found = np.zeros(len(self))
        for rows, part in in_parts(self.people, compiled.values):
            own = self.between(rows.start, rows.stop)
            found[own] = infer_all(compiled, part).beliefs[self.values[own], self.cohorts[own] - rows.start]
        return found


@dataclass(frozen=True)
class Observations(ABC):
    """Rows of evidence, and how far some beliefs are from them, in the units of a squared error."""

    cells: BeliefCells
    users: Ints  # by row: the person of the feedback

    def only(self, people: Mask, cohorts: int | None = None) -> Self:
        """The rows of these people, in the same cells or in those of the first so many `cohorts`."""
        cells = self.cells if cohorts is None else self.cells.head(cohorts)
        return self._with_rows(cells, (people & (cells.cohort_of < len(cells.people)))[self.users])

    @abstractmethod
    def _with_rows(self, cells: BeliefCells, kept: Mask) -> Self: ...

    @property
    def answers(self) -> Floats:
        """By row: for how many it counts in a mean."""
        return np.ones(len(self.users))

    @property
    @abstractmethod
    def counts(self) -> Floats:
        """[answers, like, neutral, dislike, likes expected by chance; cell]"""

    @abstractmethod
    def residuals(self, beliefs: Floats) -> tuple[float, Floats]:
        """The loss but for a constant, and −½ of its gradient."""

    @abstractmethod
    def weights(self, beliefs: Floats) -> Floats:
        """½ of the diagonal of the loss's Hessian."""

    @abstractmethod
    def errors(self, beliefs: Floats) -> tuple[Floats, Floats]:
        """The loss by row, and by cell."""

    def variances(self, beliefs: Floats, width: int) -> Floats:
        """By value: the loss that chance alone gives to one answer."""
        return np.full(width, USUAL_VARIANCE)

    def fit(
        self,
        predict: Predictor,
        start: Floats,
        prior: tuple[Floats, Floats],
        bounds: tuple[Floats, Floats],
        steps: int,
    ) -> Floats:
        """The numbers that minimise  loss + Σ weight × (number − centre)²  by L-BFGS-B.

        `prior` holds the centres and the weights. A number whose bounds are equal stays.
        """
        (centres, weights), free = prior, np.flatnonzero(bounds[0] < bounds[1])
        if not len(free):
            return start
        numbers, unit, least = start.copy(), self._units(*predict(start), weights=weights)[free], np.inf

        def loss(scaled: Floats) -> tuple[float, Floats]:
            numbers[free] = scaled * unit
            beliefs, *slopes = predict(numbers)
            (error, residuals), moved = self.residuals(beliefs), numbers - centres
            gradient = weights * moved - np.concatenate([summed(residuals, each) for each in slopes])
            return float(error + weights[free] @ moved[free] ** 2), 2 * gradient[free] * unit

        def stop_when_settled(intermediate_result: optimize.OptimizeResult) -> None:
            nonlocal least
            if least - (least := intermediate_result.fun) < NEGLIGIBLE_GAIN * len(free):
                raise StopIteration

        best = optimize.minimize(
            loss,
            start[free] / unit,
            method="L-BFGS-B",
            jac=True,
            bounds=optimize.Bounds(bounds[0][free] / unit, bounds[1][free] / unit),
            callback=stop_when_settled,
            options={"maxfun": steps, "ftol": 0, "gtol": 0.004},
        )
        numbers[free] = best.x * unit
        return numbers

    def _units(self, beliefs: Floats, *slopes: sparse.csr_array, weights: Floats) -> Floats:
        """In units of each number's curvature, the optimiser needs far fewer steps."""
        return (np.concatenate([summed(self.weights(beliefs), each, 2) for each in slopes]) + weights) ** -0.5


def summed(figures: Floats, matrix: sparse.csr_array, power: int = 1) -> Floats:
    """`figures` times the matrix whose stored entries are raised to a power, a block of rows at a time."""
    sums, (height, width) = np.zeros((*figures.shape[:-1], matrix.shape[1])), matrix.shape
    step = max(height * ENTRIES_PER_BLOCK // max(matrix.nnz, 1), 1)
    for first in range(0, height, step):
        starts = matrix.indptr[first : first + step + 1]
        data, columns = matrix.data[starts[0] : starts[-1]], matrix.indices[starts[0] : starts[-1]]
        raised = data**power if power > 1 else data if power else np.ones_like(data)
        block = sparse.csr_array((raised, columns, starts - starts[0]), (len(starts) - 1, width))
        sums += figures[..., first : first + step].astype(data.dtype) @ block
    return sums


@dataclass(frozen=True)
class Opinions(Observations):
    """A row is a verdict of 1, 0 or −1, and its loss the squared difference from the belief."""

    cell: Ints
    verdicts: Ints

    @classmethod
    def of(cls, knowledge: Knowledge, feedback: Feedback) -> Self:
        said = feedback.verdicts().on_values(tastes(knowledge))
        cells, cell = BeliefCells.of(knowledge, feedback.people, said.users, said.values)
        return cls(cells, said.users.astype(np.int32), cell.astype(np.int32), said.verdicts)

    def _with_rows(self, cells: BeliefCells, kept: Mask) -> Self:
        return replace(
            self, cells=cells, users=self.users[kept], cell=self.cell[kept], verdicts=self.verdicts[kept]
        )

    @cached_property
    def counts(self) -> Floats:
        size = len(self.cells)
        said = np.bincount((1 - self.verdicts.astype(np.int64)) * size + self.cell, minlength=3 * size)
        return np.vstack([(said := said.reshape(3, -1)).sum(0), said, np.zeros(size)], dtype=np.float32)

    def residuals(self, beliefs: Floats) -> tuple[float, Floats]:
        totals = self.counts[1] - self.counts[3]
        residuals = totals - self.counts[0] * beliefs
        return -float(beliefs @ (residuals + totals)), residuals

    def weights(self, beliefs: Floats) -> Floats:
        return np.asarray(self.counts[0], float)

    def errors(self, beliefs: Floats) -> tuple[Floats, Floats]:
        errors = (self.verdicts - beliefs[self.cell]) ** 2
        return errors, np.bincount(self.cell, errors, len(self.cells)).astype(float)

    def variances(self, beliefs: Floats, width: int) -> Floats:
        """A few answers may agree by chance, so 25 of the usual variance are added to them."""
        errors, answers = (
            np.bincount(self.cells.values, each, width) for each in (self.errors(beliefs)[1], self.counts[0])
        )
        return (errors + 25 * USUAL_VARIANCE) / (answers + 25)


def tastes(knowledge: Knowledge) -> Mask:
    """By value: false for the facets that are for bans only."""
    return np.array([knowledge.facets[facet].taste for facet, _ in knowledge.values], bool)
