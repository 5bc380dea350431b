"""Which of an account's likes explain an item."""

from typing import NamedTuple

import numpy as np

from ..ranking import empty_lists, offer, settle
from ..sparse import Array, Rows, group, helper, i64, lean_kernel, span, u64

LOOKUP = 24  # one binary search costs as much as reading so many sources in a row


class Links(NamedTuple):
    """The similarities from both ends."""

    neighbours: Rows  # row j: the items i in KNN(j), in code order
    sources: Rows  # row i: the items j that have i in KNN(j), most similar first

    @classmethod
    def of(cls, neighbours: Rows) -> "Links":
        # Positive floats sort as their bits do, and sorting plain integers is far quicker than an argsort.
        keys = (~neighbours.values.view(np.uint32)).astype(np.uint64) << np.uint64(32)
        strongest = np.sort(keys | np.arange(len(keys), dtype=np.uint64)).astype(np.uint32)
        starts, order = group(neighbours.columns[strongest], neighbours.height)
        order = strongest[order]
        return cls(neighbours, Rows(starts, neighbours.owners()[order], neighbours.values[order]))


def reach(rows: Rows, likes: Rows) -> Array:
    """For each like, the length of its row."""
    return rows.starts[1:][likes.columns] - rows.starts[likes.columns]


def widest_reach(rows: Rows, likes: Rows) -> int:
    """The most entries that the rows of one account's likes hold."""
    return int(likes.totals(reach(rows, likes)).max(initial=0))


class Picks(NamedTuple):
    """The lists of some accounts. Row `account * n + rank` of `subsets` explains that place."""

    codes: Array  # -1 where a list ends
    scores: Array
    subsets: Rows  # likes and their similarity to the item, most similar first

    @classmethod
    def with_room(cls, links: Links, likes: Rows, n: int) -> "Picks":
        """For a kernel to fill. A like explains no more items than it has neighbours."""
        room = int(np.minimum(reach(links.neighbours, likes), n).sum())
        return cls(*empty_lists(likes.height, n), Rows.with_room(likes.height * n, room))


class Scan(NamedTuple):
    """One thread's room for `best_subset`, which leaves the subset at the front of `causes` and `shares`."""

    weights: Array  # per item: the weight of the like, or 0
    discounts: Array  # at size - 1: size ** -p
    causes: Array
    shares: Array
    spare_causes: Array
    spare_shares: Array

    @classmethod
    def of(cls, likes: Rows, width: int, p: float) -> "Scan":
        room = int(likes.lengths.max(initial=0)) + 1
        discounts = np.arange(1.0, room + 1) ** -p
        return cls(np.zeros(width, np.float32), discounts, *empty_lists(room), *empty_lists(room))


@helper
def mark(weights: Array, rows: Rows, row: int, factor: float) -> None:
    """Spread a sparse row over a dense one, or with a factor of 0 take it out again."""
    for place in span(rows, row):
        weights[rows.columns[place]] = rows.values[place] * factor


@helper
def _read_sources(sources: Rows, item: int, scan: Scan) -> int:
    size = u64(0)
    for place in span(sources, item):
        like = sources.columns[place]
        weight = scan.weights[like]
        scan.causes[size], scan.shares[size] = like, weight * sources.values[place]
        size += u64(weight > 0)
    return i64(size)


@helper
def _look_up(neighbours: Rows, likes: Rows, row: int, item: int, scan: Scan) -> int:
    size = 0
    for place in span(likes, row):
        like = likes.columns[place]
        low, left = neighbours.starts[like], neighbours.starts[like + 1] - neighbours.starts[like]
        while left > 1:
            half = left >> 1
            low += half * (neighbours.columns[low + half] <= item)
            left -= half
        if left and neighbours.columns[low] == item:
            scan.causes[size], scan.shares[size] = like, likes.values[place] * neighbours.values[low]
            size += 1
    return size


@helper
def _sort(scan: Scan, size: int) -> None:
    disordered = 0
    for place in range(size - 1):
        disordered += scan.shares[place] < scan.shares[place + 1]
    if disordered:
        causes, shares = scan.spare_causes[:size], scan.spare_shares[:size]
        for place in range(size):
            shares[place] = -np.inf
        for place in range(size):
            offer(causes, shares, scan.causes[place], scan.shares[place])
        settle(causes, shares)
        for place in range(size):
            scan.causes[place], scan.shares[place] = causes[place], shares[place]


@helper
def best_subset(links: Links, likes: Rows, row: int, item: int, scan: Scan) -> tuple[int, float]:
    """The size and score of the subset S of a row of likes, once marked, with the highest s(S, item) / |S|^p.

    It is a prefix of the likes by similarity. Scores dip and recover, so every prefix is tried.
    """
    if LOOKUP * len(span(likes, row)) < len(span(links.sources, item)):
        found = _look_up(links.neighbours, likes, row, item, scan)
    else:
        found = _read_sources(links.sources, item, scan)
    _sort(scan, found)
    size, best, total = 0, 0.0, 0.0
    for place in range(found):
        total += scan.shares[place]
        score = total * scan.discounts[place]
        if score > best * (1 + 1e-13):  # rounding must not lengthen a tie
            size, best = place + 1, score
    return size, best


@helper
def keep_subset(subsets: Rows, row: int, scan: Scan, size: int) -> None:
    """Write what `best_subset` found as the next row."""
    start = subsets.starts[row]
    columns, values = subsets.columns[start:], subsets.values[start:]
    for place in range(size):
        columns[place], values[place] = scan.causes[place], scan.shares[place]
    subsets.starts[row + 1] = start + size


@helper
def leave_empty(subsets: Rows, first: int, stop: int) -> None:
    for row in range(first, stop):
        subsets.starts[row + 1] = subsets.starts[row]


def explain(links: Links, likes: Rows, codes: Array, p: float) -> Picks:
    """The scores and subsets of a list of distinct items for each row of likes. A list ends at -1."""
    picks = Picks.with_room(links, likes, codes.shape[1])
    picks.codes[:] = codes
    _explain(links, likes, Scan.of(likes, links.sources.height, p), picks)
    return picks._replace(subsets=picks.subsets.trimmed())


@lean_kernel
def _explain(links: Links, likes: Rows, scan: Scan, picks: Picks) -> None:
    n = picks.codes.shape[1]
    for account in range(len(picks.codes)):
        mark(scan.weights, likes, account, 1.0)
        for rank in range(n):
            size, item = i64(0), picks.codes[account, rank]
            if item >= 0:
                size, picks.scores[account, rank] = best_subset(links, likes, account, item, scan)
            keep_subset(picks.subsets, account * n + rank, scan, size)
        mark(scan.weights, likes, account, 0.0)
