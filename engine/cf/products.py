"""Products with sparse matrices, which most methods spend their time in."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from ..threads import CORES, in_parallel
from .sparse import Array, Rows, f32, helper, i64, lean_kernel, span, u32, u64

_TILE = 256  # so many columns of a dense factor stay in the cache


def times_dense(rows: Rows, dense: Array) -> Array:
    """rows @ dense."""
    product = np.zeros((rows.height, dense.shape[1]), np.float32)
    dense = np.ascontiguousarray(dense, np.float32)
    in_parallel(lambda start, stop: _times_dense(rows, dense, product, start, stop), rows.height, _step(rows))
    return product


def times_sparse(rows: Rows, other: Rows, width: int) -> Array:
    """rows @ other, as a dense array."""
    product = np.zeros((rows.height, width), np.float32)
    in_parallel(
        lambda start, stop: _times_sparse(rows, other, product, start, stop), rows.height, _step(rows)
    )
    return product


def dots(rows: Rows, left: Array, right: Array) -> Array:
    """left @ right.T, only at the entries of `rows`."""
    found = np.empty(len(rows.columns), np.float32)
    left, right = np.ascontiguousarray(left, np.float32), np.ascontiguousarray(right, np.float32)
    in_parallel(lambda start, stop: _dots(rows, left, right, found, start, stop), rows.height, _step(rows))
    return found


def _step(rows: Rows) -> int:
    """Threads are worth starting only for many entries."""
    return rows.height if len(rows.columns) < 2**17 else -(-rows.height // (2 * CORES))


@lean_kernel
def _times_dense(rows: Rows, dense: Array, product: Array, start: int, stop: int) -> None:
    columns, values = rows.columns, rows.values
    for left in range(0, dense.shape[1], _TILE):
        tile = range(u64(left), u64(min(left + _TILE, dense.shape[1])))
        for row in range(start, stop):
            sums, first, last = product[row], rows.starts[row], rows.starts[row + 1]
            rest = last - (last - first) % 4
            for place in range(first, rest, 4):  # four at a time spares loads and stores of the sums
                a, b = dense[columns[place]], dense[columns[place + 1]]
                c, d = dense[columns[place + 2]], dense[columns[place + 3]]
                p, q, r, s = values[place], values[place + 1], values[place + 2], values[place + 3]
                for at in tile:
                    sums[at] += p * a[at] + q * b[at] + r * c[at] + s * d[at]
            for place in range(rest, last):
                a, p = dense[columns[place]], values[place]
                for at in tile:
                    sums[at] += p * a[at]


@lean_kernel
def _times_sparse(rows: Rows, other: Rows, product: Array, start: int, stop: int) -> None:
    for row in range(start, stop):
        for place in span(rows, row):
            add_row(product[row], other, rows.columns[place], rows.values[place])


@lean_kernel
def _dots(rows: Rows, left: Array, right: Array, found: Array, start: int, stop: int) -> None:
    for row in range(start, stop):
        for place in span(rows, row):
            a, b, total = left[row], right[rows.columns[place]], f32(0)
            for at in range(len(a)):
                total += a[at] * b[at]
            found[place] = total


@helper
def add_row(sums: Array, rows: Rows, row: int, factor: float) -> None:
    for place in span(rows, row):
        sums[rows.columns[place]] += factor * rows.values[place]


@helper
def reached(links: Array, index: Rows, marks: Array, codes: Array) -> int:
    """List in `codes`, ascending, the columns in the rows `links` of `index`. Returns how many.

    Where those rows are long, listing every column is cheaper, and that is done. `marks` has a
    cleared bit for each column.
    """
    work = 0
    for link in links:
        work += index.starts[link + 1] - index.starts[link]
    if 2 * work > len(codes):
        for code in range(len(codes)):
            codes[code] = code
        return len(codes)
    for link in links:
        for place in span(index, link):
            column = index.columns[place]
            marks[column >> u32(6)] |= u64(1) << u64(column & 63)
    size = 0
    for at in range(len(marks)):
        word, marks[at] = marks[at], 0
        while word:
            codes[size] = 64 * at + i64(trailing_zeros(word))  # type: ignore[call-arg]
            word &= word - u64(1)
            size += 1
    return size


def room_to_reach(width: int) -> tuple[Array, Array, Array]:
    """`marks` and `codes` for `reached`, and a weight for each code."""
    return np.zeros(width // 64 + 1, np.uint64), np.empty(width, np.uint32), np.empty(width, np.float32)
