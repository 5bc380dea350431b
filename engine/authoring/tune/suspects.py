"""Which triggers to examine, where there are too many to try each on everybody.

Both scores read the present errors along a stereotype's ratings. They only rank, and decide nothing.
"""

from collections import defaultdict
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from ...frames.conditions import FALSE, TRUE, Atom
from .answers import Floats
from .evidence import unlocked_cells
from .fitting import EXPERT, Priors
from .numbers import RatingKey, TriggerKey
from .sorting import movable_tests
from .trial import Trial

Score = Callable[[TriggerKey], float]


def likeliest(keys: list[TriggerKey], score: Score, most: int) -> list[TriggerKey]:
    """In their own order."""
    scores = np.array(list(map(score, keys)))
    return [keys[at] for at in np.sort(np.argsort(-scores, kind="stable")[:most])]


class Suspects:
    """A score is about the fall in squared errors that a change could bring."""

    def __init__(self, trial: Trial, priors: Priors) -> None:
        self.trial, self.priors, self.rated = trial, priors, defaultdict[str, list[RatingKey]](list)
        for key in trial.ratings:
            self.rated[key.stereotype].append(key)
        answers, usable = trial.answers, unlocked_cells(trial)
        counts, residuals = answers.training.answers * usable, answers.training.residuals(trial.beliefs)
        width = len(trial.knowledge.values)
        self.counts = answers.by_cohort(counts, width).T.tocsr()
        self.residuals = answers.by_cohort(residuals * usable, width).T.tocsr()
        self._along = lru_cache(1)(self._errors_along)

    def _ratings(self, stereotype: str) -> list[RatingKey]:
        """Its own or, without any, those that it inherits."""
        lineage = self.trial.compilation.derived.lineage[stereotype]
        return self.rated[stereotype] or [key for name in lineage for key in self.rated[name]]

    def _errors_along(self, stereotype: str) -> tuple[Floats, Floats]:
        """By cohort: how hard the answers pull towards more of a stereotype, and how much they tell."""
        keys = self._ratings(stereotype)
        rows = [self.trial.compilation.knowledge.value_index[key[1:]] for key in keys]
        ratings = np.array([self.trial.numbers[key] for key in keys])
        return ratings @ self.residuals[rows], ratings**2 @ self.counts[rows]

    def misweighed(self, key: TriggerKey) -> float:
        """Errors are left where it fires, or its stereotype's ratings have all had to weaken."""
        pull, information = (each[self.trial.fires(key)].sum() for each in self._along(key.stereotype))
        keys = self._ratings(key.stereotype)
        fitted = np.array([self.trial.numbers[each] for each in keys])
        excess = (np.array([self.priors(each).stated for each in keys]) - fitted) @ fitted
        weakened = EXPERT * max(excess, 0) ** 2 / max(fitted @ fitted, 1e-9)
        return float(pull**2 / (information + 1) + weakened)

    def misplaced(self, key: TriggerKey) -> float:
        """Those just inside a test want less of the stereotype, or those just outside want more."""
        tests = movable_tests(self.trial.compilation.knowledge, key)
        return max((self._misplaced(key, atom) for atom in tests), default=0.0)

    def _misplaced(self, key: TriggerKey, atom: Atom) -> float:
        crowd, (pulls, information) = self.trial.crowd, self._along(key.stereotype)
        when = self.trial.compilation.knowledge.stereotypes[key.stereotype].triggers[key.trigger].when
        off, on = (crowd.fires(when, **{atom.text: truth}) for truth in (FALSE, TRUE))
        values, places = crowd.distinct(atom.attribute)
        pivotal = np.flatnonzero((off != on) & (places >= 0))
        weights = np.where(self.trial.fires(key)[pivotal], -1, 1) * pulls[pivotal], information[pivotal]
        sums = np.array([np.bincount(places[pivotal], each, len(values)) for each in weights], float)
        if isinstance(atom.constant, float):
            edge = np.searchsorted(values, atom.constant, "left" if atom.op in (">=", "<") else "right")
            sums = np.hstack([sums[:, edge:].cumsum(axis=1), sums[:, :edge][:, ::-1].cumsum(axis=1)])
        return float((np.maximum(sums[0], 0) ** 2 / (sums[1] + 1)).max(initial=0))
