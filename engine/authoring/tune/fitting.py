"""The numbers under which the beliefs best match the verdicts, each held back by what the expert wrote.

Gauss-Newton steps minimise  Σ (verdict − belief)²  +  Σ weight × (number − prior)².
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from .answers import Floats, Indices, Tally
from .numbers import Key, TriggerKey
from .trial import Trial

EXPERT = 25  # the expert's number weighs as much as so many answers
FAINT = 1e-3  # a rating of exactly 0 would leave the kernel's tables
LEAST_PROBABILITY = 0.05
MOST_DESCENTS, MOST_STEPS = 4, 12
CLOSE_ENOUGH = 0.004
STALLED = 0.005  # of the squared errors


class Prior(NamedTuple):
    """The expert's number, and the gist of earlier feedback whose rows are not at hand."""

    stated: float
    answers: int = 0
    weight: float = 0
    pull: float = 0  # the weight times the number that this feedback alone would give


Priors = Callable[[Key], Prior]


class Slopes:
    """The fit near the present numbers, on one tally. Rows are the `keys`: ratings, then triggers."""

    def __init__(
        self, trial: Trial, tally: Tally, priors: Priors, triggers: Sequence[TriggerKey] = ()
    ) -> None:
        self.trial, self.tally = trial, tally
        self.keys: list[Key] = [*trial.ratings, *triggers]
        self.numbers = np.array([trial.numbers[key] for key in self.keys])
        self.matrix = _rating_slopes(trial)
        if triggers:
            rows = [_sparse_row(trial.slope(key)) for key in triggers]
            self.matrix = sparse.vstack([self.matrix, *rows], format="csr")
        self.weighted = self._like(self.matrix.data * tally.answers[self.matrix.indices])
        #: How many answers each number has a part in, how much they tell about it, and where they pull it.
        self.answers = self._like(np.ones(self.matrix.nnz)) @ tally.answers
        self.information = self._like(self.matrix.data**2) @ tally.answers
        self.pull = self.matrix @ tally.residuals(trial.beliefs)
        stated, self.earlier, weight, pull = np.array(list(map(priors, self.keys))).reshape(-1, 4).T
        expert = EXPERT * np.concatenate([_typical_squares(trial), np.ones(len(triggers))])
        self.restraint = expert + weight
        self.gradient = self.pull + expert * stated + pull - self.restraint * self.numbers
        self.lowest = np.array([-1.0] * len(trial.ratings) + [LEAST_PROBABILITY] * len(triggers))
        self.lowest = np.minimum(self.lowest, self.numbers)

    def unrestrained(self) -> "Slopes":
        """The same, as if the ratings could move at no cost."""
        other, ratings = copy(self), np.arange(len(self.keys)) < len(self.trial.ratings)
        other.restraint = np.where(ratings, 1e-3, self.restraint)
        other.gradient = np.where(ratings, self.pull, self.gradient)
        other.curvature = self.curvature + sparse.diags_array(other.restraint - self.restraint)
        return other

    def _like(self, data: Floats) -> Any:
        return sparse.csr_array((data, self.matrix.indices, self.matrix.indptr), shape=self.matrix.shape)

    def cells(self, row: int) -> Indices:
        cells: Indices = self.matrix.indices[self.matrix.indptr[row] : self.matrix.indptr[row + 1]]
        return cells

    @cached_property
    def curvature(self) -> Any:
        return (self.weighted @ self.matrix.T + sparse.diags_array(self.restraint)).tocsr()

    def loose(self, wanted: set[Key]) -> Indices:
        """The rows of those of the wanted numbers that have answers, and are not pressed against a bound."""
        pressed = np.where(self.gradient > 0, self.numbers >= 1, self.numbers <= self.lowest)
        return np.flatnonzero(
            np.array([key in wanted for key in self.keys], bool) & (self.answers > 0) & ~pressed
        )

    def solver(self, rows: Indices) -> Callable[[Floats], Floats]:
        return splu(self.curvature[rows][:, rows].tocsc()).solve if len(rows) else np.asarray

    def step(self, rows: Indices) -> Floats:
        """The best change of these numbers, within their bounds."""
        step, inner = np.zeros(len(self.keys)), rows
        while len(inner):
            step[inner] = 0
            step[inner] = self.solver(inner)((self.gradient - self.curvature @ step)[inner])
            bounded = np.clip(step, self.lowest - self.numbers, 1 - self.numbers)
            within, step = (bounded == step)[inner], bounded
            inner = inner[within] if not within.all() else inner[:0]
        return step


def _sparse_row(slope: Floats) -> Any:
    cells = np.flatnonzero(np.abs(slope) > 1e-6).astype(np.int32)
    return sparse.csr_array((slope[cells], cells, np.array([0, len(cells)], np.int32)), (1, len(slope)))


def _rating_slopes(trial: Trial) -> Any:
    """[rating, cell]. In a union, a weight adds its share of what the others on its side leave."""
    ratings, cells, probabilities = trial.outcome.credit
    signed = trial.signed()[ratings]
    # With no floor, two certain ratings would each hide the other's fault.
    left = np.log(np.maximum(1 - probabilities * np.abs(signed), 0.01))
    sides = 2 * cells + (signed < 0)
    slopes = probabilities * np.exp(np.bincount(sides, left)[sides] - left)
    starts = np.searchsorted(ratings, np.arange(len(trial.ratings) + 1)).astype(np.int32)
    return sparse.csr_array((slopes, cells, starts), shape=(len(trial.ratings), len(trial.answers)))


def _typical_squares(trial: Trial) -> Floats:
    """The mean square of each rating's probability, so that the expert's weight is in answers at any."""
    ratings, _, probabilities = trial.outcome.credit
    squares, count = (np.bincount(ratings, each, len(trial.ratings)) for each in (probabilities**2, None))
    return np.where(count > 0, squares / np.maximum(count, 1), 1.0)


def fit(trial: Trial, tally: Tally, priors: Priors, free: set[Key]) -> Trial:
    """The trial with the `free` numbers at their best.

    Deriving the relations between ratings takes far longer than a step, so it is done between descents.
    """
    for _ in range(MOST_DESCENTS):
        before, rough = tally.losses(trial.beliefs).sum(), _descend(trial, tally, priors, free)
        trial = rough.exactly()
        # Rivals on an exclusive facet can take turns for ever, gaining next to nothing.
        stalled = abs(tally.losses(trial.beliefs).sum() - before) < STALLED * before
        if stalled or np.allclose(trial.beliefs, rough.beliefs):
            break
    return trial


def _descend(trial: Trial, tally: Tally, priors: Priors, free: set[Key]) -> Trial:
    triggers = sorted(key for key in free if isinstance(key, TriggerKey))
    last = np.zeros(len(trial.ratings) + len(triggers))
    reach = np.full_like(last, 0.7)
    for _ in range(MOST_STEPS):
        slopes = Slopes(trial, tally, priors, triggers)
        step = slopes.step(slopes.loose(free))
        # The slopes change as a rating crosses 0, so it could jump back and forth for ever.
        reach = np.where(step * last < 0, np.minimum(reach / 2, np.maximum(np.abs(last), 0.05)), reach)
        last = np.clip(step, -reach, reach)
        if np.abs(last).max(initial=0) < CLOSE_ENOUGH:
            break
        numbers = (slopes.numbers + last).tolist()
        trial = trial.roughly({slopes.keys[row]: off_zero(numbers[row]) for row in np.flatnonzero(last)})
    return trial


def off_zero(number: float) -> float:
    return min(max(number, -1.0), 1.0) if abs(number) >= FAINT else FAINT


def noise(trial: Trial, tally: Tally) -> Floats:
    """For each cell, the variance of verdicts around the beliefs about its value."""
    values = trial.answers.values
    losses, answers = (np.bincount(values, each) for each in (tally.losses(trial.beliefs), tally.answers))
    variances: Floats = (losses + 0.6 * EXPERT) / (answers + EXPERT)  # a few answers may agree by chance
    return variances[values]
