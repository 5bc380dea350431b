"""Which items are liked together."""

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...threads import in_parallel
from ..kernels import column_buffers, f32, kernel, select_top, span, touched_columns

_HEAVY = 24  # who likes one item in so many is added faster as a row of bytes than like by like


def cosine_neighbours(likes: CSR, width: int, k: int) -> CSR:
    """For each item, the k others with the highest cosine between their sets of fans, in code order."""
    fans, k = likes.transposed(width), min(k, width)
    scales = (1 / np.sqrt(np.maximum(fans.lengths, 1))).astype(np.float32)
    candidates, proxies = _without_surplus_twins(likes, fans.lengths, k)
    fans = fans.where(np.repeat(proxies == np.arange(width), fans.lengths))
    heavy = np.flatnonzero(candidates.lengths * _HEAVY > width) if width <= 2**15 else np.zeros(0, np.int64)
    dense, slots = np.zeros((len(heavy), width), np.uint8), np.full(likes.height, -1)
    slots[heavy] = np.arange(len(heavy))
    _fill(candidates, heavy, dense)

    def work(start: int, stop: int) -> CSR:
        found = CSR.allocate(stop - start, (stop - start) * k)
        counts, tally = np.zeros(width, np.int32), np.zeros(width, np.uint8)
        _nearest(
            candidates, fans, slots, dense, scales, start, k, found, counts, tally, *column_buffers(width)
        )
        return found.trimmed()

    found = CSR.stack(in_parallel(work, width, max(128, min(width // 32, 2**22 // k))))
    return found if candidates is likes else found.take(proxies)


def _without_surplus_twins(likes: CSR, fans: Array, k: int) -> tuple[CSR, Array]:
    """The likes that can make a neighbour, and for each item one with the same neighbours.

    The items that only one and the same user likes are all alike. Just the first k + 1 can be among
    anybody's nearest, and one list serves the rest.
    """
    proxies = np.arange(len(fans))
    if (fans == 1).sum() <= k + 1:
        return likes, proxies
    lone = (fans == 1)[likes.columns]
    before = np.concatenate([[0], lone.cumsum()])
    ranks = before[:-1] - np.repeat(before[likes.starts[:-1]], likes.lengths)
    surplus = lone & (ranks > k)
    twins = likes.columns[surplus]
    proxies[twins] = twins[np.arange(len(twins)) - (ranks[surplus] - k - 1)]
    return likes.where(~surplus), proxies


@kernel
def _fill(likes: CSR, heavy: Array, dense: Array) -> None:
    for slot in range(len(heavy)):
        for place in span(likes, heavy[slot]):
            dense[slot, likes.columns[place]] = 1


@kernel
def _nearest(
    likes: CSR, fans: CSR, slots: Array, dense: Array, scales: Array, first: int, k: int,
    found: CSR, counts: Array, tally: Array, marks: Array, codes: Array, cosines: Array,
) -> None:  # fmt: skip
    for row in range(len(found.starts) - 1):
        item, tallied = first + row, 0
        own = fans.columns[fans.starts[item] : fans.starts[item + 1]]
        for at in range(len(own)):
            if slots[own[at]] < 0:
                for place in span(likes, own[at]):
                    counts[likes.columns[place]] += 1
            else:
                liked, tallied = dense[slots[own[at]]], tallied + 1
                for other in range(len(tally)):
                    tally[other] += liked[other]
            if tallied == 255 or (tallied and at == len(own) - 1):
                tallied = 0
                for other in range(len(tally)):
                    counts[other] += tally[other]
                    tally[other] = 0
        counts[item] = 0
        size = touched_columns(likes, own, marks, codes)
        for at in range(size):
            cosines[at], counts[codes[at]] = f32(counts[codes[at]]) * scales[codes[at]], 0
        kept, start = select_top(codes, cosines, size, k), found.starts[row]
        for at in range(kept):
            found.columns[start + at], found.values[start + at] = codes[at], cosines[at] * scales[item]
        found.starts[row + 1] = start + kept
