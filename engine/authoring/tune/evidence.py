"""What the answers say of each rating and probability, and of the values that a stereotype leaves out."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .answers import Flags, Floats, Indices, Tally
from .fitting import EXPERT, Priors, Slopes, noise
from .limits import Limits
from .numbers import Key, RatingKey, TriggerKey
from .rules import LEAST_GAP, SOLID_ANSWERS
from .trial import Trial


class Finding(NamedTuple):
    """`facts` are for the rules. The answers behind them are in `cells`."""

    key: Key
    cells: Indices
    facts: dict[str, Any]
    detail: Any = None


def inherited(trial: Trial, numbers: Mapping[Key, float], key: RatingKey) -> float | None:
    """The rating that holds for a stereotype's people if it has none of its own."""
    lineage = trial.compilation.derived.lineage
    found = [name for name in lineage[key.stereotype][1:] if key._replace(stereotype=name) in numbers]
    nearest = max(found, key=lambda name: (len(lineage[name]), name), default=None)
    return None if nearest is None else numbers[key._replace(stereotype=nearest)]


def rating_findings(slopes: Slopes, written: Mapping[Key, float], free: set[Key]) -> Iterator[Finding]:
    """`slopes` are those of the best fit. A rating that was not free in it is judged by its next step."""
    trial = slopes.trial
    variances = noise(trial, slopes.tally)
    for row, key in enumerate(trial.ratings):
        if not len(cells := slopes.cells(row)):
            continue
        answers, certainty = slopes.answers[row], slopes.information[row] + slopes.restraint[row]
        fitted = slopes.numbers[row] + (0 if key in free else slopes.gradient[row] / certainty)
        fitted = float(np.clip(fitted, -1, 1))
        above = inherited(trial, trial.numbers, key)
        change = abs(fitted - written.get(key, above or 0.0)) if answers else 0.0
        facts = {
            "answers": int(answers + slopes.earlier[row]),
            "fitted": fitted,
            "shift": change * math.sqrt(slopes.information[row] / max(answers, 1)),
            "z": change * math.sqrt(certainty / variances[cells[0]]),
            "overrides": above is not None,
        }
        yield Finding(key, cells, facts)


def outweighs_earlier(slopes: Slopes) -> dict[str, bool]:
    """For each stereotype: whether the answers at hand are far more than those that only the record has."""
    balance = dict.fromkeys(slopes.trial.knowledge.stereotypes, 0.0)
    for row, key in enumerate(slopes.trial.ratings):
        balance[key.stereotype] += slopes.answers[row] - 4 * slopes.earlier[row]
    return {name: bool(surplus >= 0) for name, surplus in balance.items()}


def probability_findings(
    trial: Trial, tally: Tally, priors: Priors, free: set[Key], triggers: list[TriggerKey]
) -> Iterator[Finding]:
    """What freeing each probability would gain, beyond what the free numbers can do without it."""
    freed_before = sorted(key for key in free if isinstance(key, TriggerKey))
    slopes = Slopes(trial, tally, priors, [*triggers, *freed_before])
    variances, outweighs, loose = noise(trial, tally), outweighs_earlier(slopes), slopes.loose(free)
    heard = defaultdict(list)
    for rating, answers in zip(trial.ratings, slopes.answers.tolist(), strict=False):
        heard[rating.stereotype].append(int(answers))
    freed = zip(triggers, _freed(slopes.unrestrained(), loose), _freed(slopes, loose), strict=False)
    for row, (key, (needed, gain), (step, saving)) in enumerate(freed, len(trial.ratings)):
        if not (answers := slopes.answers[row]):
            continue
        variance, slope = (
            tally.mean(variances, slopes.cells(row)),
            math.sqrt(slopes.information[row] / answers),
        )
        facts = {
            "answers": int(answers),
            "z": math.sqrt(gain / variance),
            "shift": abs(needed) * slope,
            "overstates": math.sqrt(saving / variance) if step * slope <= -LEAST_GAP else 0.0,
            "heard": tuple(heard[key.stereotype]),
            "outweighs": outweighs[key.stereotype],
        }
        yield Finding(key, slopes.cells(row), facts | {"rivals": key.stereotype, "rank": saving + gain})


def _freed(slopes: Slopes, loose: Flags) -> Iterator[tuple[float, float]]:
    """For each trigger: the best step of its probability while the loose numbers follow, and its gain."""
    links = slopes.curvature.border
    drift, *following = slopes.curvature.solve(loose, np.vstack([slopes.gradient, links]).T).T
    for row, (link, follows) in enumerate(zip(links, following, strict=True), len(slopes.trial.ratings)):
        curvature = max(slopes.information[row] + slopes.restraint[row] - link @ follows, 1e-9)
        gradient, now = slopes.gradient[row] - link @ drift, slopes.numbers[row]
        step = float(min(max(gradient / curvature, slopes.lowest[row] - now), 1 - now))
        yield step, float(max(step * (2 * gradient - step * curvature), 0))


def unlocked_cells(trial: Trial) -> NDArray[np.bool_]:
    """Errors elsewhere come from a lock or a stated preference, and are not to be worked around."""
    stereotypes, credit = trial.knowledge.stereotypes, trial.outcome.credit
    locked = np.array([stereotypes[key.stereotype].locks(*key[1:]) for key in trial.ratings], bool)
    cells = trial.inferred.copy()
    cells[credit.cells(np.flatnonzero(locked[credit.ratings]))] = False
    return cells


class Gaps:
    """Finds, for each value, the stereotype whose people lean most clearly away from the present belief."""

    def __init__(self, trial: Trial, tally: Tally, limits: Limits) -> None:
        self.trial, self.limits, usable = trial, limits, unlocked_cells(trial)
        self.answers, self.residuals = tally.answers * usable, tally.residuals(trial.beliefs) * usable
        self.variances = np.ones(len(trial.knowledge.values))
        self.variances[trial.answers.values] = noise(trial, tally)
        self.active = trial.active()
        self.counts = self._summed(self.active.sign(), self.answers)
        self.information = self._summed(self.active.power(2), self.answers)
        self.open = self.counts >= SOLID_ANSWERS
        for key in trial.ratings:
            self.open[self._place(key)] = False

    def _place(self, key: RatingKey) -> tuple[int, int]:
        return self.trial.order[key.stereotype], self.trial.knowledge.value_index[key[1:]]

    def _summed(self, weights: Any, cells: Floats) -> Floats:
        """[stereotype, value], with `weights` by [stereotype, cohort]."""
        table = self.trial.answers.by_cohort(cells, len(self.variances))
        dense = 8 * table.nnz > math.prod(table.shape)
        return np.asarray(weights @ table.toarray() if dense else (weights @ table).toarray())

    def findings(self) -> Iterator[Finding]:
        """The detail of each is the step from the present rating."""
        pulls = self._summed(self.active, self.residuals)
        typical = self.information / np.maximum(self.counts, 1)
        steps = pulls / (self.information + EXPERT * typical + 1e-12)
        shifts, gains = np.abs(steps) * np.sqrt(typical), steps * pulls
        worthy, names = self.open & (shifts >= LEAST_GAP), self.trial.compilation.order
        lineage = self.trial.compilation.derived.lineage
        # Of equals the most specific wins, as the answers say nothing of its ancestors' other people.
        gains *= 1 + 1e-6 * np.array([len(lineage[name]) for name in names])[:, None]
        for value in np.flatnonzero(worthy.any(axis=0)):
            for at in sorted(np.flatnonzero(worthy[:, value]), key=lambda at: -gains[at, value]):
                key = RatingKey(names[at], *self.trial.knowledge.values[value])
                if not self.limits.of_addition(key):
                    facts = {"answers": int(self.counts[at, value]), "shift": float(shifts[at, value])}
                    facts["z"] = math.sqrt(gains[at, value] / self.variances[value])
                    yield Finding(key, np.zeros(0, np.int64), facts, float(steps[at, value]))
                    break

    def fill(self, findings: list[Finding]) -> None:
        """Take what these additions would explain out of the residuals."""
        steps = np.zeros(self.open.shape)
        for key, _, _, step in findings:
            assert isinstance(key, RatingKey)
            steps[self._place(key)], self.open[self._place(key)] = step, False
        explained = (self.active.T @ sparse.csr_array(steps)).sorted_indices()
        self.residuals -= self.answers * explained[self.trial.answers.cohorts, self.trial.answers.values]
