"""Rows of unequal length, held one after the other: row r has the entries `starts[r]:starts[r + 1]`."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Ints = NDArray[np.integer[Any]]


def starts_of(lengths: Ints) -> Ints:
    """The offsets of rows of these lengths: one more than there are rows."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    lengths.cumsum(out=starts[1:])
    return starts


def row_indices(starts: Ints, dtype: DTypeLike = np.int64) -> Ints:
    """The row of each entry."""
    return np.arange(len(starts) - 1, dtype=dtype).repeat(starts[1:] - starts[:-1])


def concatenated_ranges(firsts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Lay these ranges end to end. Gives the offset of each, and all the numbers in them."""
    starts = starts_of(lengths)
    return starts, np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths)
