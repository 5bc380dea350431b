"""Which items are liked together."""

import numpy as np

from ..threads import in_parallel
from .ranking import keep_strongest
from .sparse import Array, Rows, kernel, stacked


def cosine_neighbours(likes: Rows, width: int, k: int) -> Rows:
    """For each item, the k others with the highest cosine between their sets of fans, in code order."""
    fans = likes.transposed(width)
    scales = (1 / np.sqrt(np.maximum(np.diff(fans.starts), 1))).astype(np.float32)
    k = min(k, width)

    def work(start: int, stop: int) -> Rows:
        room = (stop - start) * k
        found = Rows(
            np.zeros(stop - start + 1, np.int64), np.empty(room, np.uint32), np.empty(room, np.float32)
        )
        spare = np.zeros(width, np.int32), np.empty(width + 1, np.uint32), np.empty(width + 1, np.float32)
        _nearest(likes, fans, scales, start, k, found, *spare)
        return Rows(found.starts, found.columns[: found.starts[-1]], found.values[: found.starts[-1]])

    return stacked(in_parallel(work, width, 256))


@kernel
def _nearest(
    likes: Rows,
    fans: Rows,
    scales: Array,
    first: int,
    k: int,
    found: Rows,
    counts: Array,
    codes: Array,
    cosines: Array,
) -> None:
    for row in range(len(found.starts) - 1):
        item = first + row
        for fan in fans.columns[fans.starts[item] : fans.starts[item + 1]]:
            for other in likes.columns[likes.starts[fan] : likes.starts[fan + 1]]:
                counts[other] += 1
        counts[item] = 0
        for other in range(len(counts)):
            codes[other], cosines[other] = other, np.float32(counts[other]) * scales[other]
            counts[other] = 0
        kept, start = keep_strongest(codes, cosines, len(counts), k), found.starts[row]
        for place in range(kept):
            found.columns[start + place] = codes[place]
            found.values[start + place] = cosines[place] * scales[item]
        found.starts[row + 1] = start + kept
