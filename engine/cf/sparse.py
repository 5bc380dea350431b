"""Sparse matrices in the one form that every kernel takes, so that each compiles once."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, cast

import numpy as np
from numba import njit
from numpy.typing import NDArray

from ..ragged import gathered, owners, starts_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Array = NDArray[Any]
F = TypeVar("F", bound=Callable[..., Any])


# Casts inside kernels. To the type checker their results pass for int and float, as they do to Numba.
i32: Any = np.int32
i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
u32: Any = np.uint32
u64: Any = np.uint64
f32: Any = np.float32


def _compiled(function: F, **options: Any) -> F:
    """Sums may be reordered, but NaN keeps its meaning."""
    options |= {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}
    return cast(F, njit(**options)(function))


def kernel(function: F) -> F:
    """Compiled on first use, and cached on disk."""
    return _compiled(function, nogil=True, cache=True)


def lean_kernel(function: F) -> F:
    """A kernel that allocates nothing. It counts no references, which threads would fight over."""
    return _compiled(function, nogil=True, cache=True, _nrt=False)


def helper(function: F) -> F:
    """A lean kernel that only kernels call, which spares compiling its face to Python."""
    return _compiled(function, no_cpython_wrapper=True, _nrt=False)


class Rows(NamedTuple):
    """Compressed rows: row r holds `columns[starts[r]:starts[r + 1]]`, with their `values`."""

    starts: Array  # int64
    columns: Array  # uint32, since a signed index costs a test for wrapping around
    values: Array  # float32

    @classmethod
    def with_room(cls, height: int, entries: int) -> "Rows":
        """For a kernel to fill."""
        return cls(
            np.zeros(height + 1, np.int64), np.empty(entries, np.uint32), np.empty(entries, np.float32)
        )

    @classmethod
    def of_entries(cls, rows: Array, columns: Array, values: Array, height: int) -> "Rows":
        """From entries in any order, which they keep within a row. Rows and columns are uint32."""
        found = cls.with_room(height + 1, len(rows))
        _distribute(rows, columns, values, *found)
        return found._replace(starts=found.starts[:-1])

    def ascending(self) -> bool:
        """Whether each row's columns rise, with none repeated."""
        rises = np.ones(len(self.columns) + 1, bool)
        np.greater(self.columns[1:], self.columns[:-1], out=rises[1:-1])
        rises[self.starts] = True
        return bool(rises.all())

    def trimmed(self) -> "Rows":
        """Without the room that a kernel left unused."""
        return Rows(
            self.starts, self.columns[: self.starts[-1]].copy(), self.values[: self.starts[-1]].copy()
        )

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def owners(self) -> Array:
        """The row of each entry."""
        return owners(self.starts, np.uint32)

    def totals(self, values: Array) -> Array:
        """The sum, for each row, of one number per entry."""
        totals, filled = np.zeros(self.height), self.lengths > 0
        totals[filled] = np.add.reduceat(values, self.starts[:-1][filled], dtype=np.float64)
        return totals

    def spread(self, values: Array) -> Array:
        """For each entry, its row's number."""
        return np.repeat(values.astype(np.float32), self.lengths)

    def between(self, start: int, stop: int) -> "Rows":
        span = slice(self.starts[start], self.starts[stop])
        return Rows(self.starts[start : stop + 1] - span.start, self.columns[span], self.values[span])

    def places(self, rows: Array) -> tuple[Array, Array]:
        """The starts that some rows would have on their own, and where their entries are here."""
        return gathered(self.starts[rows], self.starts[rows + 1] - self.starts[rows])

    def take(self, rows: Array) -> "Rows":
        starts, places = self.places(rows)
        return Rows(starts, self.columns.take(places), self.values.take(places))

    def ones(self) -> "Rows":
        return self.holding(np.ones_like(self.values))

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
        return Rows.of_entries(self.columns, self.owners(), self.values, width)

    def matrix(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        parts = self.values, self.columns.view(np.int32), self.starts.astype(np.int32)
        return csr_array(parts, shape=(self.height, width))


@helper
def span(rows: Rows, row: int) -> range:
    """The places of a row's entries, unsigned."""
    return range(u64(rows.starts[row]), u64(rows.starts[row + 1]))


def stacked(blocks: Sequence[Rows]) -> Rows:
    lengths = np.concatenate([block.lengths for block in blocks])
    columns = np.concatenate([block.columns for block in blocks])
    return Rows(starts_of(lengths), columns, np.concatenate([block.values for block in blocks]))


def group(keys: Array, count: int) -> tuple[Array, Array]:
    """A stable sort of uint32 keys below `count`: where each key starts, and the sorting order."""
    return Rows.of_entries(keys, np.arange(len(keys), dtype=np.uint32), keys.view(np.float32), count)[:2]


@lean_kernel
def _distribute(
    rows: Array, columns: Array, values: Array, starts: Array, to: Array, to_values: Array
) -> None:
    for row in rows:
        starts[row + u32(2)] += 1
    for row in range(2, len(starts)):
        starts[row] += starts[row - 1]
    for at in range(len(rows)):
        place = u64(starts[rows[at] + u32(1)])
        to[place], to_values[place] = columns[at], values[at]
        starts[rows[at] + u32(1)] += 1
