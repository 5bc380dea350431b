"""Rows of unequal length, held one after the other: row r has the entries `starts[r]:starts[r + 1]`."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Array = NDArray[Any]


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def owners(starts: Array, dtype: DTypeLike = np.int64) -> Array:
    """The row of each entry."""
    return np.arange(len(starts) - 1, dtype=dtype).repeat(starts[1:] - starts[:-1])


def gathered(firsts: Array, lengths: Array) -> tuple[Array, Array]:
    """For some runs of entries: the starts that they would have on their own, and their places here."""
    starts = starts_of(lengths)
    return starts, np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths)
