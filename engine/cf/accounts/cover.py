"""COVER: a list in which each item is explained by a like that the items before it left out."""

import numpy as np

from ...numeric.arrays import Array, Mask
from ...numeric.csr import CSR
from ..kernels import helper, i64, kernel, scatter, span, u64
from .candidates import CandidateHeap, UpperBound, fill_heap, pop_best
from .subsets import ExplainedLists, Similarities, SubsetBuffers, leave_empty


def ranked_lists(
    similarities: Similarities,
    bound: UpperBound,
    likes: CSR,
    seen: CSR,
    allowed: Mask,
    n: int,
    p: float,
    cover: bool,
) -> ExplainedLists:
    """The top `n` by DAMIB's score for each row of likes, with or without COVER."""
    lists, marks = ExplainedLists.allocate(similarities, likes, n), np.zeros((2, len(allowed)), np.int64)
    buffers, queue = SubsetBuffers.of(likes, len(allowed), p), CandidateHeap.of(similarities, likes)
    _ranked_lists(similarities, bound, likes, seen, allowed, cover, buffers, queue, marks[0], marks[1], lists)
    return lists


@helper
def _useful(neighbours: CSR, likes: CSR, seen: CSR, account: int, allowed: Array, is_seen: Array) -> int:
    """How many likes have a candidate as a neighbour. Once C holds so many, no candidate qualifies."""
    for place in span(seen, account):
        is_seen[seen.columns[place]] = 1
    count = 0
    for place in span(likes, account):
        for near in span(neighbours, likes.columns[place]):
            if allowed[neighbours.columns[near]] and not is_seen[neighbours.columns[near]]:
                count += 1
                break
    scatter(is_seen, seen, account, 0.0)
    return count


@helper
def _cover(subsets: CSR, row: int, covered: Array, sweep: int) -> int:
    """Add a subset to C, and return how many of its likes were outside."""
    fresh = 0
    for place in span(subsets, row):
        fresh += covered[subsets.columns[place]] != sweep
        covered[subsets.columns[place]] = sweep
    return fresh


@helper
def _take(queue: CandidateHeap, item: int, lists: ExplainedLists, account: int, rank: int) -> None:
    lists.codes[account, rank], lists.scores[account, rank] = item, queue.scores[item]
    row, found, kept = account * lists.codes.shape[1] + rank, queue.subsets, lists.subsets
    end = u64(kept.starts[row])
    for place in span(found, queue.rows[item]):
        kept.columns[end], kept.values[end] = found.columns[place], found.values[place]
        end += u64(1)
    kept.starts[row + 1] = end


@kernel
def _ranked_lists(
    similarities: Similarities, bound: UpperBound, likes: CSR, seen: CSR, allowed: Array, cover: bool,
    buffers: SubsetBuffers, queue: CandidateHeap, ranked: Array, covered: Array, lists: ExplainedLists,
) -> None:  # fmt: skip
    """Go down the ranking in sweeps. C is what `covered` marks with this sweep, so a new sweep empties it."""
    n, sweep = lists.codes.shape[1], i64(0)
    for account in range(len(lists.codes)):
        scatter(buffers.weights, likes, account, 1.0)
        candidates, known, taken = fill_heap(bound, likes, seen, account, allowed, queue), 0, i64(0)
        useful = _useful(similarities.neighbours, likes, seen, account, allowed, queue.sums)
        while taken < min(n, candidates):
            sweep, outside = sweep + 1, useful
            for rank in range(candidates):
                if rank == known:
                    ranked[rank] = pop_best(similarities, bound, likes, account, buffers, queue)
                    known += 1
                if ranked[rank] < 0:
                    continue
                fresh = _cover(queue.subsets, queue.rows[ranked[rank]], covered, sweep)
                if fresh or not cover:
                    _take(queue, ranked[rank], lists, account, taken)
                    ranked[rank] = -1
                    taken += 1
                    outside -= fresh
                    if taken == n or (cover and outside == 0):
                        break
        leave_empty(lists.subsets, account * n + taken, (account + 1) * n)
        scatter(buffers.weights, likes, account, 0.0)
