"""Sparse matrices in the one form that every kernel takes, so that each compiles once."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiled on first use and cached on disk. Sums may be reordered, but NaN keeps its meaning."""
    return cast(F, njit(nogil=True, cache=True, error_model="numpy", fastmath={"reassoc"})(function))


def helper(function: F) -> F:
    """A kernel that only kernels call, which spares compiling its face to Python."""
    options = {"error_model": "numpy", "fastmath": {"reassoc"}, "no_cfunc_wrapper": True}
    return cast(F, njit(no_cpython_wrapper=True, **options)(function))


class Rows(NamedTuple):
    """Compressed rows: row r holds `columns[starts[r]:starts[r + 1]]`, with their `values`."""

    starts: Array  # int64
    columns: Array  # uint32, since a signed index costs a test for wrapping around
    values: Array  # float32

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def owners(self) -> Array:
        """The row of each entry."""
        return np.repeat(np.arange(self.height, dtype=np.uint32), np.diff(self.starts))

    def totals(self, values: Array) -> Array:
        """The sum, for each row, of one number per entry."""
        return np.bincount(self.owners(), values, self.height)

    def row(self, row: int) -> tuple[Array, Array]:
        span = slice(self.starts[row], self.starts[row + 1])
        return self.columns[span], self.values[span]

    def holding(self, values: Array) -> "Rows":
        return self._replace(values=values.astype(np.float32, copy=False))

    def where(self, kept: Array) -> "Rows":
        """The entries that a mask keeps."""
        if kept.all():
            return self
        places = np.flatnonzero(kept)
        return Rows(np.searchsorted(places, self.starts), self.columns[places], self.values[places])

    def transposed(self, width: int) -> "Rows":
        starts, order = group(self.columns, width)
        return Rows(starts, self.owners().take(order), self.values.take(order))

    def matrix(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        parts = self.values, self.columns.view(np.int32), self.starts.astype(np.int32)
        return csr_array(parts, shape=(self.height, width))


def starts_of(lengths: Array) -> Array:
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts


def stacked(blocks: Sequence[Rows]) -> Rows:
    lengths = np.concatenate([np.diff(block.starts) for block in blocks])
    columns = np.concatenate([block.columns for block in blocks])
    return Rows(starts_of(lengths), columns, np.concatenate([block.values for block in blocks]))


def group(keys: Array, count: int) -> tuple[Array, Array]:
    """A stable sort of uint32 keys below `count`: where each key starts, and the sorting order."""
    starts, order = np.zeros(count + 2, np.int64), np.empty(len(keys), np.int64)
    _counting_sort(keys, starts, order)
    return starts[:-1], order


@kernel
def _counting_sort(keys: Array, starts: Array, order: Array) -> None:
    for key in keys:
        starts[key + 2] += 1
    for key in range(2, len(starts)):
        starts[key] += starts[key - 1]
    for place in range(len(keys)):
        key = keys[place] + 1
        order[starts[key]] = place
        starts[key] += 1
