"""How near predicted ratings come. A prediction of NaN is an abstention, and only lowers the coverage."""

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask


def mean(values: Floats | Ints | Mask) -> float:
    """NaN where there is nothing to average."""
    return float(np.mean(values, dtype=np.float64)) if np.size(values) else float("nan")


def coverage(predicted: Floats) -> float:
    return mean(~np.isnan(predicted))


def rmse(predicted: Floats, actual: Floats) -> float:
    return float(np.sqrt(mean(np.square(_errors(predicted, actual)))))


def mae(predicted: Floats, actual: Floats) -> float:
    return mean(np.abs(_errors(predicted, actual)))


def _errors(predicted: Floats, actual: Floats) -> Floats:
    errors = np.subtract(predicted, actual, dtype=np.float64)
    return np.asarray(errors[~np.isnan(errors)])
