"""COVER: a list in which each item is explained by a like that the items before it left out."""

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ..kernels import helper, i64, kernel, scatter, span, u64
from .candidates import Bound, Candidates, line_up, next_best
from .subsets import Links, Picks, Scan, leave_empty


def ranked_lists(
    links: Links, bound: Bound, likes: CSR, seen: CSR, allowed: Array, n: int, p: float, cover: bool
) -> Picks:
    """The top `n` by DAMIB's score for each row of likes, with or without COVER."""
    picks, room = Picks.with_room(links, likes, n), np.zeros((2, len(allowed)), np.int64)
    scan, waiting = Scan.of(likes, len(allowed), p), Candidates.of(links, likes)
    _ranked_lists(links, bound, likes, seen, allowed, cover, scan, waiting, room[0], room[1], picks)
    return picks


@helper
def _useful(neighbours: CSR, likes: CSR, seen: CSR, account: int, allowed: Array, spare: Array) -> int:
    """How many likes have a candidate as a neighbour. Once C holds so many, no candidate qualifies."""
    for place in span(seen, account):
        spare[seen.columns[place]] = 1
    count = 0
    for place in span(likes, account):
        for near in span(neighbours, likes.columns[place]):
            if allowed[neighbours.columns[near]] and not spare[neighbours.columns[near]]:
                count += 1
                break
    scatter(spare, seen, account, 0.0)
    return count


@helper
def _cover(subsets: CSR, row: int, covered: Array, lap: int) -> int:
    """Add a subset to C, and return how many of its likes were outside."""
    fresh = 0
    for place in span(subsets, row):
        fresh += covered[subsets.columns[place]] != lap
        covered[subsets.columns[place]] = lap
    return fresh


@helper
def _take(waiting: Candidates, item: int, picks: Picks, account: int, rank: int) -> None:
    picks.codes[account, rank], picks.scores[account, rank] = item, waiting.scores[item]
    row, found, kept = account * picks.codes.shape[1] + rank, waiting.subsets, picks.subsets
    end = u64(kept.starts[row])
    for place in span(found, waiting.rows[item]):
        kept.columns[end], kept.values[end] = found.columns[place], found.values[place]
        end += u64(1)
    kept.starts[row + 1] = end


@kernel
def _ranked_lists(
    links: Links, bound: Bound, likes: CSR, seen: CSR, allowed: Array, cover: bool,
    scan: Scan, waiting: Candidates, ranked: Array, covered: Array, picks: Picks,
) -> None:  # fmt: skip
    """Go down the ranking in laps. C is what `covered` marks with this lap, so a new lap empties it."""
    n, lap = picks.codes.shape[1], i64(0)
    for account in range(len(picks.codes)):
        scatter(scan.weights, likes, account, 1.0)
        candidates, known, taken = line_up(bound, likes, seen, account, allowed, waiting), 0, i64(0)
        useful = _useful(links.neighbours, likes, seen, account, allowed, waiting.sums)
        while taken < min(n, candidates):
            lap, outside = lap + 1, useful
            for rank in range(candidates):
                if rank == known:
                    ranked[rank] = next_best(links, bound, likes, account, scan, waiting)
                    known += 1
                if ranked[rank] < 0:
                    continue
                fresh = _cover(waiting.subsets, waiting.rows[ranked[rank]], covered, lap)
                if fresh or not cover:
                    _take(waiting, ranked[rank], picks, account, taken)
                    ranked[rank] = -1
                    taken += 1
                    outside -= fresh
                    if taken == n or (cover and outside == 0):
                        break
        leave_empty(picks.subsets, account * n + taken, (account + 1) * n)
        scatter(scan.weights, likes, account, 0.0)
