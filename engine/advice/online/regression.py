"""Bayesian logistic regression on counts, with independent normal priors."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit

from ...numeric.arrays import Floats


class TrialGroups(NamedTuple):
    """A row for each group of like trials."""

    size: Floats
    successes: Floats
    offset: Floats  # the log-odds under the prior mean

    def information(self, shift: Floats | float = 0.0) -> Floats:
        """Each row's Fisher information about its log-odds."""
        chance = expit(self.offset + shift)
        return np.asarray(self.size * chance * (1 - chance))


def posterior_mode(
    features: sparse.csr_array, trials: TrialGroups, prior_sd: Floats, start: Floats
) -> Floats:
    """The most probable coefficients, by L-BFGS."""
    if not len(start):
        return start
    transposed, precision = features.T, prior_sd**-2
    # In units of the expected posterior deviation, the problem is well conditioned.
    unit = (transposed.power(2) @ trials.information(features @ start) + precision) ** -0.5

    def loss(scaled: Floats) -> tuple[float, Floats]:
        weights = scaled * unit
        odds, pull = trials.offset + features @ weights, weights * precision
        value = trials.size @ np.logaddexp(0, odds) - trials.successes @ odds + weights @ pull / 2
        return value, unit * (transposed @ (trials.size * expit(odds) - trials.successes) + pull)

    options = {"maxiter": 100, "gtol": 0.01, "ftol": 0}  # a hundredth of a deviation is close enough
    return np.asarray(unit * minimize(loss, start / unit, jac=True, method="L-BFGS-B", options=options).x)
