"""Choosing the best few of many. Among equals the lower code always wins."""

import numpy as np

from .sparse import Array, f32, helper, i32, i64, lean_kernel, u32, u64


def empty_lists(*shape: int) -> tuple[Array, Array]:
    """Codes and scores for `offer` to fill. A place that stays empty has the code -1."""
    codes, scores = np.empty(shape, np.int64), np.empty(shape, np.float32)
    codes.fill(-1)
    scores.fill(-np.inf)
    return codes, scores


@helper
def clear(codes: Array, scores: Array) -> None:
    """Make a list an empty one."""
    for place in range(len(codes)):
        codes[place], scores[place] = -1, -np.inf


@helper
def _sink(codes: Array, scores: Array, size: int, code: int, score: float) -> None:
    """Put a newcomer in place of the root of a heap whose root is its worst."""
    place, child = 0, 1
    while child < size:
        if child + 1 < size and (
            scores[child + 1] < scores[child]
            or (scores[child + 1] == scores[child] and codes[child + 1] > codes[child])
        ):
            child += 1
        if score < scores[child] or (score == scores[child] and code > codes[child]):
            break
        codes[place], scores[place] = codes[child], scores[child]
        place, child = child, 2 * child + 1
    codes[place], scores[place] = code, score


@helper
def offer(codes: Array, scores: Array, code: int, score: float) -> float:
    """Let a candidate into a list of the best so far. Returns the score that the next one must reach."""
    if score > scores[0] or (score == scores[0] and code < codes[0]):
        _sink(codes, scores, len(codes), code, score)
    return scores[0]  # type: ignore[no-any-return]


@helper
def offer_all(codes: Array, scores: Array, row: Array, allowed: Array, floor: float) -> None:
    """Offer each allowed column of a row whose score is above `floor`."""
    bar = floor
    for start in range(0, len(row), 64):
        stretch, above = range(u64(start), u64(min(start + 64, len(row)))), i32(0)
        for code in stretch:  # runs on vectors, and rules out most stretches
            above = i32(above + (row[code] > bar))
        if above:
            for code in stretch:
                if row[code] > bar and allowed[code]:
                    bar = max(floor, offer(codes, scores, i64(code), row[code]))


@helper
def settle(codes: Array, scores: Array) -> None:
    """After the last `offer`, put the best first."""
    for last in range(len(codes) - 1, 0, -1):
        code, score = codes[last], scores[last]
        codes[last], scores[last] = codes[0], scores[0]
        _sink(codes, scores, last, code, score)


def best(rows: Array, n: int, allowed: Array) -> tuple[Array, Array]:
    """The `n` highest of each row of float32 scores, among the allowed columns that are not NaN."""
    codes, scores = empty_lists(len(rows), n)
    _best(np.ascontiguousarray(rows), allowed, codes, scores)
    return codes, scores


@lean_kernel
def _best(rows: Array, allowed: Array, codes: Array, scores: Array) -> None:
    for person in range(len(rows)):
        offer_all(codes[person], scores[person], rows[person], allowed, f32(-np.inf))
        settle(codes[person], scores[person])


@helper
def cutoff(bits: Array, size: int, k: int) -> tuple[int, int]:
    """A bar that the `k` highest of `bits[:size]` reach, and how many reach it: more than k only if tied.

    `bits` are floats seen as int32, which keeps the order of the positive ones; only those count.
    Bisection by counting has no branch to mispredict and runs on vectors, unlike a heap or quickselect.
    """
    low, high, reach = i32(1), i32(0), i32(0)
    for place in range(size):
        high = max(high, bits[place])
        reach = i32(reach + (bits[place] > 0))
    while reach > k and low < high:
        bar = i32(high - min((high - low) >> 1, 1 << 23))
        count, least, most = i32(0), high, i32(0)
        for place in range(size):
            value = bits[place]
            count = i32(count + (value >= bar))
            least = min(least, value if value >= bar else high)
            most = max(most, value if value < bar else low)
        if count >= k:
            low, reach = least, count
        else:
            high = most
    return low, reach


@helper
def keep_strongest(codes: Array, weights: Array, size: int, k: int) -> int:
    """Move the `k` highest positive weights, with their ascending codes, to the front. Returns how many."""
    bits = weights.view(np.int32)
    bar, reach = cutoff(bits, size, k)
    kept, surplus = u32(0), reach - k
    for place in range(size):
        value = bits[place]
        codes[kept], bits[kept] = codes[place], value
        kept = u32(kept + (value >= bar))
    if surplus <= 0:
        return int(kept)
    ties = -surplus
    for place in range(kept):
        ties += bits[place] == bar
    tied, kept = kept, u32(0)
    for place in range(tied):
        value = bits[place]
        codes[kept], bits[kept] = codes[place], value
        ties -= value == bar
        kept = u32(kept + ((value > bar) | (ties >= 0)))
    return int(kept)
