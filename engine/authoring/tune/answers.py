"""Verdicts, tallied over people whom the knowledge cannot tell apart."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ...frames.knowledge import Knowledge
from ...inference.people import People
from ..cohorts import deciding_keys
from ..feedback import Feedback

HELD_OUT = 5  # one person in so many has no say in what is proposed
SAMPLED_PAIRS, LEAST_SAMPLE = 10_000_000, 5_000  # a trial takes time in proportion to stereotypes × cohorts

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.integer[Any]]
EVERY = slice(None)


def summed(table: Floats, rows: Indices) -> Floats:
    sums: Floats = np.einsum("rc->c", table.take(rows, axis=0))  # several times as fast as sum(axis=0)
    return sums


class Tally(NamedTuple):
    """For each cell: how many verdicts it has, their sum, and the sum of their squares."""

    answers: Floats
    total: Floats
    squares: Floats

    @classmethod
    def of(cls, counts: NDArray[Any]) -> "Tally":
        dislikes, neutral, likes = counts.astype(float)
        return cls(dislikes + neutral + likes, likes - dislikes, likes + dislikes)

    def residuals(self, beliefs: Floats) -> Floats:
        return self.total - self.answers * beliefs

    def losses(self, beliefs: Floats, cells: Any = EVERY) -> Floats:
        """Summed squared errors."""
        held = beliefs[cells]
        losses: Floats = self.squares[cells] + held * (self.answers[cells] * held - 2 * self.total[cells])
        return losses

    def error(self, beliefs: Floats, cells: Any = EVERY) -> float | None:
        answers = self.answers[cells].sum()
        return max(0.0, float(self.losses(beliefs, cells).sum() / answers)) if answers else None

    def mean(self, beliefs: Floats, cells: Any = EVERY) -> float:
        return float(self.answers[cells] @ beliefs[cells] / max(self.answers[cells].sum(), 1))

    def verdicts(self, cells: Any = EVERY) -> tuple[int, int, int]:
        return verdicts_in(*(each[cells].sum() for each in self))


def verdicts_in(answers: float, total: float, squares: float) -> tuple[int, int, int]:
    """How many like, are neutral, and dislike."""
    return int(squares + total) // 2, int(answers - squares), int(squares - total) // 2


@dataclass(frozen=True)
class Answers:
    """Cell k holds the verdicts of cohort `cohorts[k]` on value `values[k]`; cells are sorted by cohort."""

    people: People  # one of each cohort
    sizes: Indices  # by cohort
    cohorts: Indices
    values: Indices
    counts: NDArray[np.int64]  # [1 if held out, verdict + 1, cell]

    def __len__(self) -> int:
        return len(self.values)

    def sample(self, stereotypes: int) -> "Answers":
        """As many cohorts as a search can afford. They are in the order of a hash, so the first will do."""
        cohorts = max(SAMPLED_PAIRS // max(stereotypes, 1), LEAST_SAMPLE)
        if cohorts >= len(self.people):
            return self
        cells = slice(np.searchsorted(self.cohorts, cohorts))
        people, sizes = self.people.slice(0, cohorts), self.sizes[:cohorts]
        return Answers(people, sizes, self.cohorts[cells], self.values[cells], self.counts[..., cells])

    def by_cohort(self, cells: Floats, width: int) -> Any:
        """Sparse [cohort, value]."""
        starts = np.searchsorted(self.cohorts, np.arange(len(self.people) + 1))
        return sparse.csr_array((cells, self.values, starts), (len(self.people), width))

    @cached_property
    def training(self) -> Tally:
        return Tally.of(self.counts[0])

    @cached_property
    def held_out(self) -> Tally:
        return Tally.of(self.counts[1])

    @cached_property
    def everybody(self) -> Tally:
        return Tally.of(self.counts.sum(axis=0))


def tally(knowledge: Knowledge, feedback: Feedback, apart: Iterable[str] = ()) -> Answers:
    """People who differ in an attribute in `apart` are never one cohort."""
    verdicts = feedback.verdicts()
    users, values, said = verdicts[:3]
    if verdicts.silence_is_neutral:
        table = verdicts.dense()
        table[:, np.bincount(feedback.items.values, minlength=feedback.items.count) == 0] = np.nan
        users, values = np.nonzero(~np.isnan(table))
        said = table[users, values].astype(np.int8)
    speakers = np.flatnonzero(np.bincount(users, minlength=len(feedback.people)))
    cohort_of = np.zeros(len(feedback.people), np.int64)
    people, cohort_of[speakers], sizes = cohorts(knowledge, feedback.people.take(speakers), apart)
    width = max(len(knowledge.values), 1)
    cells, cell = np.unique(cohort_of[users] * width + values, return_inverse=True)
    held = (feedback.person_hashes % HELD_OUT == 0)[users]
    counts = np.bincount((3 * held + said + 1) * len(cells) + cell, minlength=6 * len(cells))
    return Answers(people, sizes, *np.divmod(cells, width), counts.reshape(2, 3, -1))


def cohorts(knowledge: Knowledge, people: People, apart: Iterable[str]) -> tuple[People, Indices, Indices]:
    """One person of each cohort, each person's cohort, and each cohort's size."""
    used = {*deciding_keys(knowledge), *apart}
    own = np.zeros(len(people), np.int64)
    own[list(people.prefers)] = np.array(list(people.prefers), np.int64) + 1
    columns = [cells.to_physical() for name, cells in people.columns.items() if name in used]
    marks = pl.DataFrame({str(at): cells for at, cells in enumerate([own, *columns])}).hash_rows().to_numpy()
    _, firsts, cohort, sizes = np.unique(marks, return_index=True, return_inverse=True, return_counts=True)
    return people.take(firsts), cohort, sizes
