"""Each item's nearest neighbours by the cosine of their likes: the top k of each row of XᵀX, scaled."""

import numpy as np

from ...numeric.arrays import Array, Ints
from ...numeric.csr import CSR
from ...threads import in_parallel
from ..kernels import column_buffers, f32, kernel, select_top, span, touched_columns

DENSE_FROM = 24  # a user who likes one item in so many is added faster as a row of bytes than like by like
MAX_DENSE_WIDTH = 2**15  # past so many items, those rows no longer stay in the cache


def cosine_neighbours(likes: CSR, width: int, k: int) -> CSR:
    """For each item, the k others with the highest cosine between their sets of fans, in code order."""
    fans, k = likes.transposed(width), min(k, width)
    scales = (1 / np.sqrt(np.maximum(fans.lengths, 1))).astype(np.float32)
    candidates, representatives = _without_duplicate_items(likes, fans.lengths, k)
    fans = fans.where(np.repeat(representatives == np.arange(width), fans.lengths))
    heavy = np.flatnonzero(candidates.lengths * DENSE_FROM > (width if width <= MAX_DENSE_WIDTH else np.inf))
    dense, slots = np.zeros((len(heavy), width), np.uint8), np.full(likes.height, -1)
    slots[heavy] = np.arange(len(heavy))
    heavy_likes = candidates.take(heavy)
    dense[heavy_likes.row_indices(), heavy_likes.columns] = 1

    def work(start: int, stop: int) -> CSR:
        found = CSR.allocate(stop - start, (stop - start) * k)
        counts, byte_counts = np.zeros(width, np.int32), np.zeros(width, np.uint8)
        _nearest(
            candidates,
            fans,
            slots,
            dense,
            scales,
            start,
            k,
            found,
            counts,
            byte_counts,
            *column_buffers(width),
        )
        return found.trimmed()

    found = CSR.stack(in_parallel(work, width, max(128, min(width // 32, 2**22 // k))))
    return found if candidates is likes else found.take(representatives)


def _without_duplicate_items(likes: CSR, fans: Ints, k: int) -> tuple[CSR, Ints]:
    """The likes that can make a neighbour, and for each item one with the same neighbours.

    The items that only one and the same user likes are all alike. Just the first k + 1 can be among
    anybody's nearest, and one list serves the rest.
    """
    representatives = np.arange(len(fans))
    if (fans == 1).sum() <= k + 1:
        return likes, representatives
    lone = (fans == 1)[likes.columns]
    before = np.concatenate([[0], lone.cumsum()])
    ranks = before[:-1] - np.repeat(before[likes.starts[:-1]], likes.lengths)
    surplus = lone & (ranks > k)
    duplicates = likes.columns[surplus]
    representatives[duplicates] = duplicates[np.arange(len(duplicates)) - (ranks[surplus] - k - 1)]
    return likes.where(~surplus), representatives


@kernel
def _nearest(
    likes: CSR, fans: CSR, slots: Array, dense: Array, scales: Array, first: int, k: int,
    found: CSR, counts: Array, byte_counts: Array, bitmap: Array, codes: Array, cosines: Array,
) -> None:  # fmt: skip
    """For each item from `first` on, count the fans it shares with every other, and keep the k top cosines.

    A user with a slot is added from `dense` to `byte_counts`, which is emptied before it can overflow.
    """
    for row in range(len(found.starts) - 1):
        item, added = first + row, 0
        own = fans.columns[fans.starts[item] : fans.starts[item + 1]]
        for at in range(len(own)):
            if slots[own[at]] < 0:
                for place in span(likes, own[at]):
                    counts[likes.columns[place]] += 1
            else:
                liked, added = dense[slots[own[at]]], added + 1
                for other in range(len(byte_counts)):
                    byte_counts[other] += liked[other]
            if added == 255 or (added and at == len(own) - 1):
                added = 0
                for other in range(len(byte_counts)):
                    counts[other] += byte_counts[other]
                    byte_counts[other] = 0
        counts[item] = 0
        size = touched_columns(likes, own, bitmap, codes)
        for at in range(size):
            cosines[at], counts[codes[at]] = f32(counts[codes[at]]) * scales[codes[at]], 0
        kept, start = select_top(codes, cosines, size, k), found.starts[row]
        for at in range(kept):
            found.columns[start + at], found.values[start + at] = codes[at], cosines[at] * scales[item]
        found.starts[row + 1] = start + kept
