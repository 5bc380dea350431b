"""What the observations say of each rating and probability, and of the values that stereotypes leave out.

Each function gives the facts on which the rules decide, by the key of the number that they are about.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping

import numpy as np
from scipy import sparse

from ...inference.batch import infer_all
from ...numeric.arrays import Floats
from ..cohorts import in_parts
from ..observations import Observations, summed
from ..picks import Picks
from .fitting import KnowledgeFit, Priors
from .limits import TuningLimits
from .numbers import Key, RatingKey
from .rules import Facts
from .settings import SETTINGS


def rating_facts(
    fit: KnowledgeFit, observations: Observations, priors: Priors, written: Mapping[Key, float]
) -> dict[Key, Facts]:
    """`fit` is the best one. A rating that is not `written` is compared with the one that it overrides."""
    fitted, above = fit.vector(fit.ratings), list(map(fit.inherited, fit.ratings))
    sums = fit.model.sums(observations, fitted)
    was = [written.get(key, other or 0.0) for key, other in zip(fit.ratings, above, strict=True)]
    z, shift = sums.change(fitted - was, fit.prior(priors)[1])
    answers = sums.answers + priors.earlier_of(fit.ratings)[0]
    return {
        key: {"answers": answers[at], "fitted": fitted[at], "z": z[at], "shift": shift[at]}
        | {"overrides": above[at] is not None}
        for at, key in enumerate(fit.ratings)
        if sums.answers[at]
    }


def probability_facts(
    fit: KnowledgeFit, observations: Observations, priors: Priors, free: Collection[Key]
) -> dict[Key, Facts]:
    """A score test of each probability, with the `free` ratings following it: a Schur complement.

    `z` is for what they cannot do in its place, and `overstates` for what they do only against the expert.
    """
    keys, count, model = fit.triggers, len(fit.ratings), fit.model
    numbers, triggers = fit.vector([*fit.ratings, *keys]), fit.trigger_slopes(keys)
    beliefs, slopes, entries = triggers.parts(numbers)
    sums, weights = model.sums(observations, numbers[:count]), observations.weights(beliefs)
    own, (centres, restraints) = triggers.by_cell(entries), fit.prior(priors, keys)
    weighted = slopes.data[triggers.entries] * weights.repeat(np.diff(triggers.starts))
    rated = weighted, slopes.indices[triggers.entries], np.arange(len(weighted) + 1)
    links = sparse.csr_array(rated, (len(weighted), count)).T @ entries  # [rating, trigger]
    answers, information = summed(observations.counts[0], own, 0), summed(weights, own, 2)
    pull = summed(observations.residuals(beliefs)[1], own) + (restraints * (centres - numbers))[count:]
    loose = np.array([key in free for key in fit.ratings], bool) & (np.abs(numbers[:count]) < 1 - 1e-6)
    variances = observations.variances(beliefs, len(fit.knowledge.values))[fit.cells.values]
    variance = (summed(weights * variances, own, 2) + 1e-9) / (information + 1e-9)
    slope = np.sqrt(information / np.maximum(summed(weights, own, 0), 1e-9))

    def freed(restraint: Floats | float, drift: Floats) -> tuple[Floats, Floats]:
        """By how much the best step moves a belief, and its z."""
        ease = loose / (sums.information + restraint)
        curvature = np.maximum(information - ease @ links.power(2), 0) + restraints[count:]
        gradient, now = pull - (ease * drift) @ links, numbers[count:]
        step = np.clip(gradient / curvature, SETTINGS.min_probability - now, 1 - now)
        return step * slope, np.sqrt(np.maximum(step * (2 * gradient - step * curvature), 0) / variance)

    (needed, z), (saved, saving) = freed(1e-3, sums.pull), freed(restraints[:count], np.zeros(count))
    heard = defaultdict(list)
    for rating, size in zip(fit.ratings, sums.answers.tolist(), strict=True):
        heard[rating.stereotype].append(size)
    return {
        key: {"answers": answers[at], "z": z[at], "shift": abs(needed[at]), "rank": z[at] + saving[at]}
        | {"overstates": saving[at] * (saved[at] <= -SETTINGS.min_gap), "heard": tuple(heard[key.stereotype])}
        for at, key in enumerate(keys)
        if min(answers[at], max(z[at], saving[at])) > 1
    }


class GapFinder:
    """Forward selection, by score tests, of ratings that the stereotypes lack."""

    def __init__(self, fit: KnowledgeFit, observations: Observations, limits: TuningLimits) -> None:
        self.fit, self.observations, self.limits, self.usable = fit, observations, limits, fit.unlocked()
        self.beliefs, self.taken, width = fit.beliefs, set(fit.ratings), len(fit.knowledge.values)
        parts = (part for _, part in in_parts(fit.cells.people, width + len(fit.compiled.stereotypes)))
        chances = [sparse.csc_array(infer_all(fit.compiled, part, True).probabilities) for part in parts]
        self.active = sparse.hstack(chances, "csr")  # [stereotype, cohort]
        heard = np.bincount(fit.cells.values, observations.counts[0], width)
        self.values = np.flatnonzero(heard >= SETTINGS.solid_answers)
        weights = observations.weights(self.beliefs)
        self.answers, self.information = self._sums(observations.counts[0], 0), self._sums(weights, 2)
        self.typical = self.information / np.maximum(self._sums(weights, 0), 1e-9)
        self.variances = observations.variances(self.beliefs, width)[self.values]

    def _sums(self, figures: Floats, power: int) -> Floats:
        """[stereotype, value]: the figures of its people, times their probability to a power."""
        table = self.fit.cells.table(figures * self.usable, len(self.fit.knowledge.values))[:, self.values]
        active = self.active.power(power) if power else self.active.sign()
        return np.asarray(
            active @ table.toarray() if 8 * table.nnz > np.prod(table.shape) else (active @ table).toarray()
        )

    def facts(self) -> dict[RatingKey, Facts]:
        """For each value, of the stereotype whose people lean most clearly away from the present belief."""
        fit, pulls = self.fit, self._sums(self.observations.residuals(self.beliefs)[1], 1)
        steps = pulls / (self.information + SETTINGS.expert_answers * self.typical + 1e-9)
        z, shifts = np.sqrt(steps * pulls / self.variances), np.abs(steps) * np.sqrt(self.typical)
        # Of equals the most specific wins, as the answers say nothing of its ancestors' other people.
        z *= 1 + 1e-6 * np.array([len(fit.lineage[name]) for name in fit.compiled.stereotypes])[:, None]
        z *= (self.answers >= SETTINGS.solid_answers) & (shifts >= SETTINGS.min_gap) & (z >= SETTINGS.min_z)
        found: dict[RatingKey, Facts] = {}
        for column, value in enumerate(self.values.tolist()):
            for row in np.argsort(-z[:, column], kind="stable")[: np.count_nonzero(z[:, column])].tolist():
                key, at = (
                    RatingKey(fit.compiled.stereotypes[row], *fit.knowledge.values[value]),
                    (row, column),
                )
                if key not in self.taken and not self.limits.of_addition(key):
                    # One pick is evidence on all of an item's values, so they compete to explain it.
                    rivals = key.stereotype if isinstance(self.observations, Picks) else key
                    found[key] = {"answers": self.answers[at], "z": z[at], "rank": z[at], "shift": shifts[at]}
                    found[key] |= {
                        "rivals": rivals,
                        "outweighs": True,
                        "step": steps[at],
                        "place": (row, value),
                    }
                    break
        return found

    def fill(self, key: RatingKey, facts: Facts) -> None:
        """Move the beliefs as this addition would."""
        (row, value), cells = facts["place"], self.fit.cells
        self.beliefs = self.beliefs + facts["step"] * self.active[[row]].toarray()[0, cells.cohorts] * (
            cells.values == value
        )
        self.taken.add(key)
