"""Steps that the Numba kernels of several methods share. Only kernels can call the helpers."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .. import jit
from ..jit import trailing_zeros
from ..numeric.arrays import Array
from ..numeric.csr import CSR

F = TypeVar("F", bound=Callable[..., Any])

# Casts inside kernels. To the type checker their results pass for int and float, as they do to Numba.
i32: Any = np.int32
i64: Callable[[Any], int] = np.int64  # type: ignore[assignment]
u32: Any = np.uint32
u64: Any = np.uint64
f32: Any = np.float32

_FASTMATH = {"reassoc", "contract"}  # sums may be reordered, but NaN keeps its meaning


def kernel(function: F) -> F:
    return jit.kernel(function, fastmath=_FASTMATH)


def helper(function: F) -> F:
    """For kernels to call. Inlining spares the counting of references to each array that is passed."""
    return jit.kernel(function, fastmath=_FASTMATH, forceinline=True)


@helper
def span(matrix: CSR, row: int) -> range:
    """The positions of a row's entries, unsigned."""
    return range(u64(matrix.starts[row]), u64(matrix.starts[row + 1]))


@helper
def entry(matrix: CSR, row: int, column: int) -> float:
    """matrix[row, column], by binary search; 0 if there is no such entry."""
    low, left = u64(matrix.starts[row]), u64(matrix.starts[row + 1] - matrix.starts[row])
    while left > 1:
        half = left >> u64(1)
        low += half * u64(matrix.columns[low + half] <= column)
        left -= half
    return matrix.values[low] if left and matrix.columns[low] == column else f32(0)  # type: ignore[no-any-return]


@helper
def add_row(sums: Array, matrix: CSR, row: int, factor: float) -> None:
    """sums += factor × a row of the matrix."""
    for at in span(matrix, row):
        sums[matrix.columns[at]] += factor * matrix.values[at]


@helper
def scatter(dense: Array, matrix: CSR, row: int, factor: float) -> None:
    """Write factor × a row of the matrix over a dense vector. A factor of 0 clears it again."""
    for at in span(matrix, row):
        dense[matrix.columns[at]] = matrix.values[at] * factor


def column_buffers(width: int) -> tuple[Array, Array, Array]:
    """The `bitmap` and `columns` that `touched_columns` needs, and a float32 for each column."""
    return np.zeros(width // 64 + 1, np.uint64), np.empty(width, np.uint32), np.empty(width, np.float32)


@helper
def touched_columns(matrix: CSR, rows: Array, bitmap: Array, columns: Array) -> int:
    """List in `columns`, ascending, those that some rows of the matrix have. Returns how many.

    Where the rows are long, listing every column is cheaper, and that is done. `bitmap` is left all zeros.
    """
    entries = 0
    for row in rows:
        entries += matrix.starts[row + 1] - matrix.starts[row]
    if 2 * entries > len(columns):
        for column in range(len(columns)):
            columns[column] = column
        return len(columns)
    for row in rows:
        for at in span(matrix, row):
            bitmap[matrix.columns[at] >> u32(6)] |= u64(1) << u64(matrix.columns[at] & 63)
    size = 0
    for at in range(len(bitmap)):
        word, bitmap[at] = bitmap[at], 0
        while word:
            columns[size] = 64 * at + i64(trailing_zeros(word))
            word &= word - u64(1)
            size += 1
    return size


@helper
def _threshold(bits: Array, size: int, k: int) -> tuple[int, int]:
    """A value that the `k` highest of `bits[:size]` reach, and how many reach it: more than k only if tied.

    `bits` are floats seen as int32, which keeps the order of the positive ones; only those count.
    Bisection by counting has no branch to mispredict and runs on vectors, unlike a heap or quickselect.
    """
    low, high, reach = i32(1), i32(0), i32(0)
    for at in range(size):
        high = max(high, bits[at])
        reach = i32(reach + (bits[at] > 0))
    while reach > k and low < high:
        middle = i32(high - min((high - low) >> 1, 1 << 23))  # at most a halving of the float
        count, least, most = i32(0), high, i32(0)
        for at in range(size):
            value = bits[at]
            count = i32(count + (value >= middle))
            least = min(least, value if value >= middle else high)
            most = max(most, value if value < middle else low)
        if count >= k:
            low, reach = least, count
        else:
            high = most
    return low, reach


@helper
def select_top(keys: Array, values: Array, size: int, k: int) -> int:
    """Move the `k` highest positive of the float32 `values[:size]`, with their keys, to the front.

    They keep their order, and of equals the earlier win. Returns how many there are.
    """
    bits = values.view(np.int32)
    threshold, reach = _threshold(bits, size, k)
    kept = u32(0)
    for at in range(size):
        value = bits[at]
        keys[kept], bits[kept] = keys[at], value
        kept = u32(kept + (value >= threshold))
    if reach <= k:
        return int(kept)
    ties = k - reach  # becomes the number of values at the threshold that may stay
    for at in range(reach):
        ties += bits[at] == threshold
    kept = u32(0)
    for at in range(reach):
        value = bits[at]
        keys[kept], bits[kept] = keys[at], value
        ties -= value == threshold
        kept = u32(kept + ((value > threshold) | (ties >= 0)))
    return int(kept)


@helper
def sort_descending(keys: Array, values: Array, size: int) -> None:
    """Shellsort `values[:size]`, highest first, with their keys. Of equals the lower key comes first."""
    gap = 1
    while 9 * gap < size:
        gap = 3 * gap + 1
    while gap:
        for at in range(gap, size):
            key, value = keys[at], values[at]
            while at >= gap and (
                values[at - gap] < value or (values[at - gap] == value and keys[at - gap] > key)
            ):
                keys[at], values[at] = keys[at - gap], values[at - gap]
                at -= gap
            keys[at], values[at] = key, value
        gap //= 3
