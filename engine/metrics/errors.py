"""How near predicted ratings come. A prediction of NaN is an abstention, and only lowers the coverage."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def mean(values: NDArray[Any]) -> float:
    """NaN where there is nothing to average."""
    return float(np.mean(values, dtype=np.float64)) if np.size(values) else float("nan")


def coverage(predicted: NDArray[Any]) -> float:
    return mean(~np.isnan(predicted))


def rmse(predicted: NDArray[Any], actual: NDArray[Any]) -> float:
    return float(np.sqrt(mean(np.square(_errors(predicted, actual)))))


def mae(predicted: NDArray[Any], actual: NDArray[Any]) -> float:
    return mean(np.abs(_errors(predicted, actual)))


def _errors(predicted: NDArray[Any], actual: NDArray[Any]) -> NDArray[Any]:
    errors = np.subtract(predicted, actual, dtype=np.float64)
    return np.asarray(errors[~np.isnan(errors)])
