"""An account's candidates in the order of DAMIB's score, worked out only as far as they are asked for.

By Hölder's inequality no subset scores more than the q-norm of all the similarities, for any q up
to 1 / (1 - p), and that norm costs what `ib` costs. Candidates wait in a heap under this bound, and
their subset is looked for only when they reach its top.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ..kernels import add_row, f32, helper, i64, scatter, span
from .subsets import Links, Scan, best_subset, keep_subset, widest_reach

TINY = f32(1e-18)  # a factor of the bound may rise to this, so that no product underflows


class Bound(NamedTuple):
    q: float
    powers: CSR  # the neighbours, with sim ** q
    exact: bool  # at p = 0 the bound is the score, to the last bit of `ib`'s

    @classmethod
    def of(cls, neighbours: CSR, p: float) -> "Bound":
        q = 1 / (1 - min(p, 0.75))
        return cls(q, neighbours.with_values(np.maximum(neighbours.values**q, TINY)), p == 0)


class Candidates(NamedTuple):
    """One thread's room for them."""

    heap: Array
    keys: Array  # beside the heap: bound or score, to the power q
    sums: Array  # per item: 0 between accounts
    scores: Array  # per item, once it is scored
    rows: Array  # per item: its row in `subsets`, or -1 until it is scored
    subsets: CSR
    counts: Array  # of the heap, and of the rows of `subsets`

    @classmethod
    def of(cls, links: Links, likes: CSR) -> "Candidates":
        width = links.sources.height
        subsets = CSR.allocate(width, widest_reach(links.neighbours, likes))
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
def _enter(waiting: Candidates, size: int, item: int, rounding: float, allowed: Array) -> int:
    """Move an item's bound to the end of the heap, which grows only if the item is a candidate."""
    bound, waiting.sums[item] = waiting.sums[item], 0
    waiting.heap[size], waiting.keys[size], waiting.rows[item] = item, bound * rounding, -1
    return size + ((bound > 0) & allowed[item])  # type: ignore[no-any-return]


@helper
def line_up(bound: Bound, likes: CSR, seen: CSR, account: int, allowed: Array, waiting: Candidates) -> int:
    """Put an account's candidates in the heap, and return how many there are."""
    work = 0
    for place in span(likes, account):
        weight = max(f32(likes.values[place] ** bound.q), TINY)
        add_row(waiting.sums, bound.powers, likes.columns[place], weight)
        work += len(span(bound.powers, likes.columns[place]))
    scatter(waiting.sums, seen, account, 0.0)
    size, rounding = i64(0), 1.0 if bound.exact else 1 + 1e-5 + 1e-7 * len(span(likes, account))
    if work > len(allowed):
        for item in range(len(allowed)):
            size = _enter(waiting, size, item, rounding, allowed)
    else:  # in a wide catalogue, visit only what was touched
        for place in span(likes, account):
            for near in span(bound.powers, likes.columns[place]):
                size = _enter(waiting, size, i64(bound.powers.columns[near]), rounding, allowed)
    for place in range(size // 2 - 1, -1, -1):
        _sink(waiting.heap, waiting.keys, size, place)
    waiting.counts[0], waiting.counts[1] = size, 0
    return size


@helper
def next_best(links: Links, bound: Bound, likes: CSR, account: int, scan: Scan, waiting: Candidates) -> int:
    """Take the best candidate from the heap. Its score and its subset are known from then on."""
    heap, keys, counts = waiting.heap, waiting.keys, waiting.counts
    while True:
        item = heap[0]
        scored = waiting.rows[item] >= 0
        if scored:
            counts[0] -= 1
            heap[0], keys[0] = heap[counts[0]], keys[counts[0]]
        else:
            size, score = best_subset(links, likes, account, item, scan)
            keep_subset(waiting.subsets, counts[1], scan, size)
            waiting.rows[item] = counts[1]
            counts[1] += 1
            waiting.scores[item] = keys[0] if bound.exact else score
            keys[0] = np.float64(waiting.scores[item]) ** bound.q
        _sink(heap, keys, counts[0], i64(0))
        if scored:
            return item  # type: ignore[no-any-return]
