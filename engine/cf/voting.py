"""The vote of the k nearest neighbours, for users and for items alike."""

import numpy as np

from ..threads import CORES, in_parallel
from .ranking import keep_strongest
from .sparse import Array, Rows, f32, i64, lean_kernel, span, u32


def vote(
    similar: Rows,
    ballots: Rows,
    weights: Array | None,
    pairs: Rows | None,
    width: int,
    k: int,
    damping: float | None,
) -> Array:
    """For each pair of a row of `similar` and a row of `ballots`, or for all pairs, the ballot's verdict.

    That is Σ w · vote / (Σ w + damping), or Σ w if there is no damping, over the k voters with the highest
    w = similarity × weight; NaN without any. Both matrices have `width` voters as their columns.
    """
    every = pairs is None
    if pairs is None:
        starts = np.arange(similar.height + 1) * ballots.height
        pairs = Rows(starts, np.arange(ballots.height, dtype=np.uint32), ballots.values)
    verdicts, longest = np.empty(pairs.starts[-1], np.float32), ballots.lengths.max(initial=0)
    settings = every, k, -1.0 if damping is None else float(damping)
    fading = np.empty(0, np.float32) if weights is None else weights

    def work(start: int, stop: int) -> None:
        room = np.zeros(width, np.float32), np.empty(longest, np.uint32), np.empty(longest, np.float32)
        _vote(similar, ballots, fading, pairs, *settings, start, stop, verdicts, *room)

    step = similar.height if every or len(verdicts) < 2**15 else similar.height // (8 * CORES) + 1
    in_parallel(work, similar.height, step)
    return verdicts


@lean_kernel
def _vote(
    similar: Rows, ballots: Rows, weights: Array, pairs: Rows, every: bool, k: int, damping: float,
    start: int, stop: int, verdicts: Array, closeness: Array, places: Array, strengths: Array,
) -> None:  # fmt: skip
    for row in range(start, stop):
        if pairs.starts[row] == pairs.starts[row + 1]:
            continue
        for at in span(similar, row):
            closeness[similar.columns[at]] = similar.values[at]
        for pair in range(pairs.starts[row], pairs.starts[row + 1]):
            size = u32(0)
            for place in span(ballots, pairs.columns[pair - pairs.starts[row] if every else pair]):
                strength = closeness[ballots.columns[place]] * (weights[place] if len(weights) else f32(1))
                places[size], strengths[size] = place, strength
                size = u32(size + (strength > 0))
            total = weighted = f32(0)
            for at in range(keep_strongest(places, strengths, i64(size), k) if size > k else size):
                total += strengths[at]
                weighted += strengths[at] * ballots.values[places[at]]
            verdicts[pair] = np.nan if not size else total if damping < 0 else weighted / (total + damping)
        for at in span(similar, row):
            closeness[similar.columns[at]] = 0
