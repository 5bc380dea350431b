"""A sparse matrix in compressed sparse row (CSR) form, as three plain arrays.

Unlike SciPy's, it can be passed to a Numba kernel, and costs nothing to import or to make. Products and
transposition are left to SciPy, which is imported when one is first needed.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..ragged import concatenated_ranges, row_indices, starts_of
from ..threads import CORES, in_parallel
from .arrays import Array, Floats, Ints, Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_DENSE_CELLS = 2**19  # up to this size, a dense product costs less than importing SciPy
MIN_THREADED_WORK = 2**22  # multiplications; for fewer, starting threads costs more than it saves
BLOCK_CELLS = 2**21  # of a product, computed at a time
SPARSE_COST = 16  # of a multiplication in a product of two sparse matrices, against one with a dense matrix


class CSR(NamedTuple):
    """Row r has the columns `columns[starts[r]:starts[r + 1]]`, with their `values`. The width is not kept.

    Kernels compile once for each set of element types, so all matrices have those of `of`.
    """

    starts: Ints  # int64
    columns: Ints  # uint32, since Numba tests a signed index for wrapping around
    values: Floats  # float32

    @classmethod
    def of(cls, starts: Array, columns: Array, values: Array | None = None) -> "CSR":
        """From SciPy's `indptr`, `indices` and `data`, of any numeric types. The values default to 1."""
        return cls(
            np.asarray(starts, np.int64),
            np.asarray(columns, np.uint32),
            np.ones(len(columns), np.float32) if values is None else np.asarray(values, np.float32),
        )

    @classmethod
    def allocate(cls, height: int, entries: int) -> "CSR":
        """An empty matrix with space for so many entries, for a kernel to fill."""
        return cls.of(
            np.zeros(height + 1, np.int64), np.empty(entries, np.uint32), np.empty(entries, np.float32)
        )

    @classmethod
    def stack(cls, blocks: Sequence["CSR"]) -> "CSR":
        """The rows of all the blocks, in order."""
        lengths, columns, values = zip(*((each.lengths, *each[1:]) for each in blocks), strict=True)
        return cls(starts_of(np.concatenate(lengths)), np.concatenate(columns), np.concatenate(values))

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Ints:
        """The number of entries in each row."""
        return self.starts[1:] - self.starts[:-1]

    def row(self, row: int) -> tuple[Ints, Floats]:
        """One row's columns and values."""
        span = slice(self.starts[row], self.starts[row + 1])
        return self.columns[span], self.values[span]

    def row_indices(self) -> Ints:
        """The row of each entry."""
        return row_indices(self.starts, np.uint32)

    def row_sums(self, values: Array) -> Floats:
        """Given a number for each entry, their float64 sum in each row."""
        sums, filled = np.zeros(self.height), self.lengths > 0
        sums[filled] = np.add.reduceat(values, self.starts[:-1][filled], dtype=np.float64)
        return sums

    def per_entry(self, by_row: Array) -> Floats:
        """Given a number for each row, that number for each of its entries."""
        return by_row.astype(np.float32).repeat(self.lengths)

    def is_canonical(self) -> bool:
        """Whether the columns of each row ascend, with none repeated."""
        rises = np.ones(len(self.columns) + 1, bool)
        np.greater(self.columns[1:], self.columns[:-1], out=rises[1:-1])
        rises[self.starts] = True
        return bool(rises.all())

    def find(self, rows: Ints, columns: Ints) -> Ints:
        """The position of the entry at each (row, column), or −1. The matrix must be canonical."""
        keys = np.append(_keys(self.row_indices(), self.columns), np.iinfo(np.int64).max)
        wanted = _keys(rows, columns)
        positions = np.searchsorted(keys, wanted)
        return np.where(keys[positions] == wanted, positions, -1)

    def with_values(self, values: Array) -> "CSR":
        return CSR(self.starts, self.columns, values.astype(np.float32, copy=False))

    def binary(self) -> "CSR":
        """With 1 for every entry."""
        return CSR(self.starts, self.columns, np.ones(len(self.values), np.float32))

    def between(self, start: int, stop: int) -> "CSR":
        """The rows from `start` to `stop`, as views."""
        span = slice(self.starts[start], self.starts[stop])
        return CSR(self.starts[start : stop + 1] - span.start, self.columns[span], self.values[span])

    def positions(self, rows: Ints) -> tuple[Ints, Ints]:
        """The `starts` of a matrix of just these rows, and the positions of its entries in this one."""
        return concatenated_ranges(self.starts[rows], self.starts[rows + 1] - self.starts[rows])

    def take(self, rows: Ints) -> "CSR":
        starts, positions = self.positions(rows)
        return CSR(starts, self.columns.take(positions), self.values.take(positions))

    def where(self, kept: Mask) -> "CSR":
        """The entries for which the mask is true."""
        if np.count_nonzero(kept) == len(kept):
            return self
        positions = kept.nonzero()[0]
        return CSR(positions.searchsorted(self.starts), self.columns[positions], self.values[positions])

    def sorted(self) -> "CSR":
        """With the columns of each row ascending."""
        order = _keys(self.row_indices(), self.columns).argsort()
        return CSR(self.starts, self.columns[order], self.values[order])

    def trimmed(self) -> "CSR":
        """Without the allocated space that a kernel left unused."""
        size = self.starts[-1]
        return CSR(self.starts, self.columns[:size].copy(), self.values[:size].copy())

    def to_scipy(self, width: int) -> "csr_array":
        from scipy.sparse import csr_array

        arrays = self.values, self.columns.view(np.int32), self.starts.astype(np.int32)
        return csr_array(arrays, shape=(self.height, width))

    def operand(self, width: int) -> "Floats | csr_array":
        """Something to multiply with: a dense array if that is small, which spares importing SciPy."""
        return self.to_scipy(width) if self.height * width > MAX_DENSE_CELLS else self.dense(width)

    def dense(self, width: int) -> Floats:
        """Repeated entries are summed."""
        dense = np.zeros((self.height, width), self.values.dtype)
        np.add.at(dense.reshape(-1), self.row_indices() * np.int64(width) + self.columns, self.values)
        return dense

    def transposed(self, width: int) -> "CSR":
        by_column = self.to_scipy(width).tocsc()
        return CSR.of(by_column.indptr, by_column.indices.view(np.uint32), by_column.data)

    def times_dense(self, dense: Floats) -> Floats:
        """self @ dense, in float32."""
        if self.height == 1:
            return self.values[None] @ dense[self.columns].astype(np.float32, copy=False)
        right = np.ascontiguousarray(dense, np.float32)
        if self.height * len(right) <= MAX_DENSE_CELLS and right.shape[1] * len(right) <= MAX_DENSE_CELLS:
            return self.dense(len(right)) @ right
        return self._by_blocks(lambda rows: rows.to_scipy(len(right)) @ right, right.shape[1], right.shape[1])

    def times_sparse(self, other: "CSR", width: int) -> Floats:
        """self @ other, as a dense float32 array of that width."""
        if self.height == 1:
            rows = other.take(self.columns)
            sums = np.bincount(rows.columns, rows.values * rows.per_entry(self.values), width)
            return sums.astype(np.float32)[None]
        products, cells = other.lengths[self.columns].sum(), other.height * width
        if cells <= BLOCK_CELLS and len(self.columns) * width + cells < SPARSE_COST * products:
            return self.times_dense(other.dense(width))
        right, cost = other.to_scipy(width), len(other.columns) // max(1, other.height)
        return self._by_blocks(lambda rows: (rows.to_scipy(other.height) @ right).toarray(), width, cost)

    def cross_products(self, width: int, other: "CSR", other_width: int) -> Floats:
        """selfᵀ @ other, as a dense array. Both have the same rows."""
        is_small = self.height * other_width <= MAX_DENSE_CELLS
        if is_small or len(self.columns) * other_width < SPARSE_COST * (self.lengths @ other.lengths):
            return np.asarray(self.operand(width).T @ other.dense(other_width))
        return np.asarray((self.to_scipy(width).T @ other.to_scipy(other_width)).toarray())

    def _by_blocks(self, multiply: Callable[["CSR"], Floats], width: int, cost: int) -> Floats:
        """A product, in blocks of rows on all cores. `cost` is the multiplications for each entry."""
        product = np.empty((self.height, width), np.float32)

        def work(start: int, stop: int) -> None:
            product[start:stop] = multiply(self.between(start, stop))

        blocks = 2 * CORES if cost * len(self.columns) > MIN_THREADED_WORK else 1
        in_parallel(work, self.height, max(1, min(-(-self.height // blocks), BLOCK_CELLS // max(1, width))))
        return product


def group_by(keys: Ints, count: int) -> tuple[Ints, Ints]:
    """A stable sort of keys from 0 to `count` − 1: where each key starts, and the sorting order."""
    return starts_of(np.bincount(keys, minlength=count)), np.argsort(keys, kind="stable")


def _keys(rows: Ints, columns: Ints) -> Ints:
    return (rows.astype(np.int64) << 32) + columns
