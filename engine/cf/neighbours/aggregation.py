"""The weighted mean over the k nearest neighbours, for `user-knn` and `item-knn` alike."""

import numpy as np

from ...numeric.arrays import Array, Floats
from ...numeric.csr import CSR
from ...threads import CORES, in_parallel
from ..kernels import f32, helper, i64, kernel, scatter, select_top, span, u32, u64


def aggregate(
    similar: CSR,
    ratings: CSR,
    weights: Floats | None,
    pairs: CSR | None,
    width: int,
    k: int,
    damping: float | None,
) -> Floats:
    """For each of the `pairs` (a row of `similar`, a row of `ratings`), or for all, the neighbours' mean.

    That is Σ w · rating / (Σ w + damping), or Σ w if there is no damping, over the k columns with the
    highest w = similarity × weight; NaN without any. Both matrices have `width` columns: users in
    `user-knn`, and items in `item-knn`.
    """
    every = pairs is None
    if pairs is None:
        starts = np.arange(similar.height + 1) * ratings.height
        pairs = CSR(starts, np.arange(ratings.height, dtype=np.uint32), ratings.values)
    aggregates, longest = np.empty(pairs.starts[-1], np.float32), ratings.lengths.max(initial=0)
    settings = every, k, -1.0 if damping is None else float(damping)
    fading = np.empty(0, np.float32) if weights is None else weights

    def work(start: int, stop: int) -> None:
        buffers = np.zeros(width, np.float32), np.empty(longest, np.uint32), np.empty(longest, np.float32)
        _aggregate(similar, ratings, fading, pairs, *settings, start, stop, aggregates, *buffers)

    step = similar.height if every or len(aggregates) < 2**15 else similar.height // (8 * CORES) + 1
    in_parallel(work, similar.height, step)
    return aggregates


@kernel
def _aggregate(
    similar: CSR, ratings: CSR, weights: Array, pairs: CSR, every: bool, k: int, damping: float,
    start: int, stop: int, aggregates: Array, dense_row: Array, positions: Array, similarities: Array,
) -> None:  # fmt: skip
    for row in range(start, stop):
        if pairs.starts[row] == pairs.starts[row + 1]:
            continue
        scatter(dense_row, similar, row, 1.0)
        for pair in range(pairs.starts[row], pairs.starts[row + 1]):
            size = u32(0)
            for place in span(ratings, pairs.columns[pair - pairs.starts[row] if every else pair]):
                similarity = dense_row[ratings.columns[place]] * (weights[place] if len(weights) else f32(1))
                positions[size], similarities[size] = place, similarity
                size = u32(size + (similarity > 0))
            aggregates[pair] = _weighted_mean(positions, similarities, i64(size), ratings.values, k, damping)
        scatter(dense_row, similar, row, 0.0)


def aggregate_all(influence: CSR, ratings: CSR, weights: Floats, k: int, damping: float | None) -> Floats:
    """`aggregate` of all items for each user's ratings. `influence` is the similarities, transposed.

    Its cost follows the neighbours of the rated items, and not all the similarities.
    """
    aggregates = np.empty((ratings.height, influence.height), np.float32)
    longest = int(ratings.row_sums(influence.lengths[ratings.columns]).max(initial=0))
    buffers = (
        np.empty(influence.height, np.int64),
        np.empty(longest, np.uint32),
        np.empty(longest, np.float32),
    )
    _aggregate_all(
        influence, ratings, weights, k, -1.0 if damping is None else float(damping), aggregates, *buffers
    )
    return aggregates


@kernel
def _aggregate_all(
    influence: CSR, ratings: CSR, weights: Array, k: int, damping: float,
    aggregates: Array, ends: Array, positions: Array, similarities: Array,
) -> None:  # fmt: skip
    """For each user, a counting sort of the (neighbour, rated item) pairs by neighbour, then their means."""
    for row in range(len(aggregates)):
        ends[:] = 0
        for place in span(ratings, row):
            for at in span(influence, ratings.columns[place]):
                ends[influence.columns[at]] += 1
        start = 0
        for item in range(len(ends)):
            ends[item], start = start, start + ends[item]
        for place in span(ratings, row):
            for at in span(influence, ratings.columns[place]):
                end = u64(ends[influence.columns[at]])
                positions[end], similarities[end] = place, influence.values[at] * weights[place]
                ends[influence.columns[at]] += 1
        start = 0
        for item in range(len(ends)):
            size, aggregates[row, item] = ends[item] - start, np.nan
            if size:
                aggregates[row, item] = _weighted_mean(
                    positions[start:], similarities[start:], size, ratings.values, k, damping
                )
            start += size


@helper
def _weighted_mean(
    positions: Array, similarities: Array, size: int, values: Array, k: int, damping: float
) -> float:
    total = weighted = f32(0)
    for at in range(select_top(positions, similarities, size, k) if size > k else size):
        total += similarities[at]
        weighted += similarities[at] * values[positions[at]]
    return np.nan if not total else total if damping < 0 else weighted / (total + damping)
