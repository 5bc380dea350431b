"""The vote of the k nearest neighbours, for users and for items alike."""

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...threads import CORES, in_parallel
from ..kernels import f32, helper, i64, kernel, select_top, span, u32, u64


def vote(
    similar: CSR,
    ballots: CSR,
    weights: Array | None,
    pairs: CSR | None,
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
        pairs = CSR(starts, np.arange(ballots.height, dtype=np.uint32), ballots.values)
    verdicts, longest = np.empty(pairs.starts[-1], np.float32), ballots.lengths.max(initial=0)
    settings = every, k, -1.0 if damping is None else float(damping)
    fading = np.empty(0, np.float32) if weights is None else weights

    def work(start: int, stop: int) -> None:
        room = np.zeros(width, np.float32), np.empty(longest, np.uint32), np.empty(longest, np.float32)
        _vote(similar, ballots, fading, pairs, *settings, start, stop, verdicts, *room)

    step = similar.height if every or len(verdicts) < 2**15 else similar.height // (8 * CORES) + 1
    in_parallel(work, similar.height, step)
    return verdicts


@kernel
def _vote(
    similar: CSR, ballots: CSR, weights: Array, pairs: CSR, every: bool, k: int, damping: float,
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
            verdicts[pair] = _verdict(places, strengths, i64(size), ballots.values, k, damping)
        for at in span(similar, row):
            closeness[similar.columns[at]] = 0


def vote_on_all(says: CSR, ballots: CSR, weights: Array, k: int, damping: float | None) -> Array:
    """Each ballot's verdict on every subject. A voter's row of `says` holds its similarity to the subjects.

    The same as `vote`, at a cost that follows the ballot's voters and not all the similarities.
    """
    verdicts = np.empty((ballots.height, says.height), np.float32)
    room = int(ballots.row_sums(says.lengths[ballots.columns]).max(initial=0))
    spare = np.empty(says.height, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
    _vote_on_all(says, ballots, weights, k, -1.0 if damping is None else float(damping), verdicts, *spare)
    return verdicts


@kernel
def _vote_on_all(
    says: CSR, ballots: CSR, weights: Array, k: int, damping: float,
    verdicts: Array, ends: Array, places: Array, strengths: Array,
) -> None:  # fmt: skip
    for row in range(len(verdicts)):
        ends[:] = 0
        for place in span(ballots, row):
            for at in span(says, ballots.columns[place]):
                ends[says.columns[at]] += 1
        start = 0
        for subject in range(len(ends)):
            ends[subject], start = start, start + ends[subject]
        for place in span(ballots, row):
            for at in span(says, ballots.columns[place]):
                end = u64(ends[says.columns[at]])
                places[end], strengths[end] = place, says.values[at] * weights[place]
                ends[says.columns[at]] += 1
        start = 0
        for subject in range(len(ends)):
            size, verdicts[row, subject] = ends[subject] - start, np.nan
            if size:
                verdicts[row, subject] = _verdict(
                    places[start:], strengths[start:], size, ballots.values, k, damping
                )
            start += size


@helper
def _verdict(places: Array, strengths: Array, size: int, votes: Array, k: int, damping: float) -> float:
    total = weighted = f32(0)
    for at in range(select_top(places, strengths, size, k) if size > k else size):
        total += strengths[at]
        weighted += strengths[at] * votes[places[at]]
    return np.nan if not total else total if damping < 0 else weighted / (total + damping)
