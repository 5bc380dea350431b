"""The numbers under which the beliefs best match the verdicts, each held back by what the expert wrote.

Gauss-Newton steps minimise  Σ (verdict − belief)²  +  Σ weight × (number − prior)².
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .answers import Flags, Floats, Indices, Tally
from .credit import accumulate
from .curvature import Curvature
from .numbers import Key, RatingKey, TriggerKey
from .trial import Trial

EXPERT = 25  # the expert's number weighs as much as so many answers
FAINT = 1e-3  # a rating of exactly 0 would leave the kernel's tables
LEAST_PROBABILITY = 0.05
MOST_DESCENTS, MOST_STEPS, POLISHING_STEPS = 4, 12, 4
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
        self.numbers = np.append(trial.signed(), [trial.numbers[key] for key in triggers])
        credit, residuals, count = trial.outcome.credit, tally.residuals(trial.beliefs), len(trial.ratings)
        sums, products = np.zeros((count, 4)), np.zeros(trial.blocks.size)
        slopes = np.empty(len(credit.ratings) if triggers else 0)
        accumulate(
            credit, self.numbers, tally.answers, residuals, trial.blocks.layout, sums, products, slopes
        )
        answers, pull, cells, squares = sums.T
        border = np.zeros((0, count))
        if triggers:
            self._triggers = own = _trigger_slopes(trial, triggers, slopes)
            weighted = own @ sparse.diags_array(tally.answers)
            ratings = sparse.csr_array((slopes, credit.ratings, credit.starts), (len(residuals), count))
            border = np.hstack([(weighted @ ratings).toarray(), (weighted @ own.T).toarray()])
            answers, pull = np.append(answers, (own != 0) @ tally.answers), np.append(pull, own @ residuals)
        stated, self.earlier, weight, earlier_pull = (
            np.fromiter(chain.from_iterable(map(priors, self.keys)), float).reshape(-1, 4).T
        )
        # By the mean square of its probability, so that the expert's weight is in answers at any.
        expert = EXPERT * np.append(
            np.where(cells, squares / np.maximum(cells, 1), 1), np.ones(len(triggers))
        )
        self.restraint = expert + weight
        self.curvature = Curvature(trial.blocks.filled(products), border, self.restraint)
        #: How many answers each number has a part in, how much they tell about it, and where they pull it.
        self.answers, self.information, self.pull = answers, self.curvature.information(), pull
        self.gradient = pull + expert * stated + earlier_pull - self.restraint * self.numbers
        self.lowest = np.minimum(np.repeat([-1.0, LEAST_PROBABILITY], [count, len(triggers)]), self.numbers)

    def unrestrained(self) -> "Slopes":
        """The same, as if the ratings could move at no cost."""
        other, ratings = copy(self), np.arange(len(self.keys)) < len(self.trial.ratings)
        other.restraint = np.where(ratings, 1e-3, self.restraint)
        other.gradient = np.where(ratings, self.pull, self.gradient)
        other.curvature = self.curvature._replace(restraint=other.restraint)
        return other

    @cached_property
    def _credited(self) -> Any:
        """Sparse [cell, rating]."""
        starts, ratings, _, _ = self.trial.outcome.credit
        shape = len(self.trial.answers), len(self.trial.ratings)
        starts = starts.astype(sparse.get_index_dtype(maxval=len(ratings)))
        return sparse.csr_array((np.ones(len(ratings), bool), ratings, starts), shape).tocsc()

    def cells(self, row: int) -> Indices:
        count = len(self.trial.ratings)
        matrix, at = (self._credited, row) if row < count else (self._triggers, row - count)
        cells: Indices = matrix.indices[matrix.indptr[at] : matrix.indptr[at + 1]]
        return cells

    def loose(self, wanted: set[Key]) -> Flags:
        """Those of the wanted numbers that have answers, and are not pressed against a bound."""
        pressed = np.where(self.gradient > 0, self.numbers >= 1, self.numbers <= self.lowest)
        free = np.fromiter(map(wanted.__contains__, self.keys), bool)
        return np.asarray(free & (self.answers > 0) & ~pressed)

    def step(self, loose: Flags) -> Floats:
        """The best change of these numbers, within their bounds."""
        step, goal = np.zeros(len(self.keys)), self.gradient
        while True:
            step = step + self.curvature.solve(loose, goal[:, None])[:, 0]
            bounded = np.clip(step, self.lowest - self.numbers, 1 - self.numbers)
            if (within := bounded == step).all():
                return step
            step, goal, loose = bounded, self.curvature.times(step - bounded), loose & within


def _trigger_slopes(trial: Trial, triggers: Sequence[TriggerKey], slopes: Floats) -> Any:
    """Sparse [trigger, cell]. `slopes` are the ratings', by entry of the credit."""
    names = {name: at for at, name in enumerate(dict.fromkeys(key.stereotype for key in triggers))}
    credit = trial.outcome.credit
    entries, rows = trial.sourced(credit, list(names))
    leverage = slopes[entries] * trial.signed()[credit.ratings[entries]] / credit.probabilities[entries]
    matrix = sparse.csr_array((leverage, (rows, credit.cells(entries))), (len(names), len(trial.answers)))
    matrix = matrix[[names[key.stereotype] for key in triggers]]
    for key, (start, stop) in zip(triggers, pairwise(matrix.indptr), strict=True):
        share = trial.fires(key) * trial.doubt(key.stereotype, but=key)
        matrix.data[start:stop] *= share[trial.answers.cohorts[matrix.indices[start:stop]]]
    matrix.data[np.abs(matrix.data) <= 1e-6] = 0
    matrix.eliminate_zeros()
    return matrix


def fit(trial: Trial, tally: Tally, priors: Priors, free: set[Key]) -> Trial:
    """The trial with the `free` numbers at their best.

    Deriving the relations between ratings takes far longer than a step, so it is done between descents.
    """
    for _ in range(MOST_DESCENTS):
        before, rough = tally.losses(trial.beliefs).sum(), _descend(trial, tally, priors, free)
        trial = rough.exactly()
        # Rivals on an exclusive facet can take turns for ever, gaining next to nothing.
        stalled = abs(tally.losses(trial.beliefs).sum() - before) < STALLED * before
        if stalled or np.allclose(trial.beliefs, rough.beliefs, atol=1e-5):
            break
    return trial


def polish(trial: Trial, tally: Tally, priors: Priors, free: set[Key]) -> Trial:
    """After a fit on a sample: a few steps of the ratings on all the answers. The trial is rough."""
    ratings: set[Key] = {key for key in free if isinstance(key, RatingKey)}
    return _descend(trial, tally, priors, ratings, POLISHING_STEPS)


def _descend(trial: Trial, tally: Tally, priors: Priors, free: set[Key], steps: int = MOST_STEPS) -> Trial:
    triggers = sorted(key for key in free if isinstance(key, TriggerKey))
    last = np.zeros(len(trial.ratings) + len(triggers))
    reach = np.full_like(last, 0.7)
    for _ in range(steps):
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
