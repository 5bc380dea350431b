"""An account's candidates in the order of DAMIB's score, worked out only as far as they are asked for.

By Hölder's inequality no subset scores more than the q-norm of all the similarities, for any q up
to 1 / (1 - p), and that norm costs what `ib` costs. CandidateHeap wait in a heap under this bound, and
their subset is looked for only when they neighbour_counts its top.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ..kernels import add_row, f32, helper, i64, scatter, span
from .subsets import Similarities, SubsetBuffers, best_subset, keep_subset, most_neighbours

TINY = f32(1e-18)  # a factor of the bound may rise to this, so that no product underflows


class UpperBound(NamedTuple):
    """bound(i)^q = Σ over liked j of sim(j, i)^q."""

    q: float
    powers: CSR  # the neighbours, with sim ** q
    exact: bool  # at p = 0 the bound is the score, to the last bit of `ib`'s

    @classmethod
    def of(cls, neighbours: CSR, p: float) -> "UpperBound":
        q = 1 / (1 - min(p, 0.75))
        return cls(q, neighbours.with_values(np.maximum(neighbours.values**q, TINY)), p == 0)


class CandidateHeap(NamedTuple):
    """A max-heap of one account's candidates, with their subsets. It is reused for the next account."""

    heap: Array
    keys: Array  # beside the heap: bound or score, to the power q
    sums: Array  # per item: 0 between accounts
    scores: Array  # per item, once it is scored
    rows: Array  # per item: its row in `subsets`, or -1 until it is scored
    subsets: CSR
    counts: Array  # of the heap, and of the rows of `subsets`

    @classmethod
    def of(cls, similarities: Similarities, likes: CSR) -> "CandidateHeap":
        width = similarities.inverse.height
        subsets = CSR.allocate(width, most_neighbours(similarities.neighbours, likes))
        heap, rows = np.empty((2, width + 1), np.int64)
        sums, scores = np.zeros((2, width), np.float32)
        return cls(heap, np.empty(width + 1), sums, scores, rows, subsets, np.zeros(2, np.int64))


@helper
def _sink(heap: Array, keys: Array, size: int, place: int) -> None:
    """Restore a heap whose top is the highest key, and among equals the lowest code."""
    key, item, child = keys[place], heap[place], 2 * place + 1
    while child < size:
        if child + 1 < size:
            left, right = keys[child], keys[child + 1]
            child += (right > left) | ((right == left) & (heap[child + 1] < heap[child]))
        if key > keys[child] or (key == keys[child] and item < heap[child]):
            break
        keys[place], heap[place] = keys[child], heap[child]
        place, child = child, 2 * child + 1
    keys[place], heap[place] = key, item


@helper
def _enter(queue: CandidateHeap, size: int, item: int, rounding: float, allowed: Array) -> int:
    """Move an item's bound to the end of the heap, which grows only if the item is a candidate."""
    bound, queue.sums[item] = queue.sums[item], 0
    queue.heap[size], queue.keys[size], queue.rows[item] = item, bound * rounding, -1
    return size + ((bound > 0) & allowed[item])  # type: ignore[no-any-return]


@helper
def fill_heap(
    bound: UpperBound, likes: CSR, seen: CSR, account: int, allowed: Array, queue: CandidateHeap
) -> int:
    """Put an account's candidates in the heap, and return how many there are."""
    work = 0
    for place in span(likes, account):
        weight = max(f32(likes.values[place] ** bound.q), TINY)
        add_row(queue.sums, bound.powers, likes.columns[place], weight)
        work += len(span(bound.powers, likes.columns[place]))
    scatter(queue.sums, seen, account, 0.0)
    size, rounding = i64(0), 1.0 if bound.exact else 1 + 1e-5 + 1e-7 * len(span(likes, account))
    if work > len(allowed):
        for item in range(len(allowed)):
            size = _enter(queue, size, item, rounding, allowed)
    else:  # in a wide catalogue, visit only what was touched
        for place in span(likes, account):
            for near in span(bound.powers, likes.columns[place]):
                size = _enter(queue, size, i64(bound.powers.columns[near]), rounding, allowed)
    for place in range(size // 2 - 1, -1, -1):
        _sink(queue.heap, queue.keys, size, place)
    queue.counts[0], queue.counts[1] = size, 0
    return size


@helper
def pop_best(
    similarities: Similarities,
    bound: UpperBound,
    likes: CSR,
    account: int,
    buffers: SubsetBuffers,
    queue: CandidateHeap,
) -> int:
    """Take the best candidate from the heap. Its score and its subset are known from then on."""
    heap, keys, counts = queue.heap, queue.keys, queue.counts
    while True:
        item = heap[0]
        scored = queue.rows[item] >= 0
        if scored:
            counts[0] -= 1
            heap[0], keys[0] = heap[counts[0]], keys[counts[0]]
        else:
            size, score = best_subset(similarities, likes, account, item, buffers)
            keep_subset(queue.subsets, counts[1], buffers, size)
            queue.rows[item] = counts[1]
            counts[1] += 1
            queue.scores[item] = keys[0] if bound.exact else score
            keys[0] = np.float64(queue.scores[item]) ** bound.q
        _sink(heap, keys, counts[0], i64(0))
        if scored:
            return item  # type: ignore[no-any-return]
