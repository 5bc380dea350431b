"""Which of an account's likes explain an item."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR, group_by
from ..kernels import entry, helper, i64, kernel, scatter, sort_descending, span, u64

LOOKUP = 24  # one binary search costs as much as reading so many sources in a row


class Links(NamedTuple):
    """The similarities from both ends."""

    neighbours: CSR  # row j: the items i in KNN(j), in code order
    sources: CSR  # row i: the items j that have i in KNN(j), most similar first

    @classmethod
    def of(cls, neighbours: CSR) -> "Links":
        rows, columns, values = neighbours.row_indices(), neighbours.columns, neighbours.values
        strongest = np.argsort(-values, kind="stable")
        starts, order = group_by(columns[strongest], neighbours.height)
        return cls(neighbours, CSR(starts, rows[strongest[order]], values[strongest[order]]))


def reach(rows: CSR, likes: CSR) -> Array:
    """For each like, the length of its row."""
    return rows.starts[1:][likes.columns] - rows.starts[likes.columns]


def widest_reach(rows: CSR, likes: CSR) -> int:
    """The most entries that the rows of one account's likes hold."""
    return int(likes.row_sums(reach(rows, likes)).max(initial=0))


class Picks(NamedTuple):
    """The lists of some accounts. Row `account * n + rank` of `subsets` explains that place."""

    codes: Array  # -1 where a list ends
    scores: Array
    subsets: CSR  # likes and their similarity to the item, most similar first

    @classmethod
    def with_room(cls, links: Links, likes: CSR, n: int) -> "Picks":
        """For a kernel to fill. A like explains no more items than it has neighbours."""
        room = int(np.minimum(reach(links.neighbours, likes), n).sum())
        codes, scores = np.full((likes.height, n), -1), np.full((likes.height, n), -np.inf, np.float32)
        return cls(codes, scores, CSR.allocate(likes.height * n, room))


class Scan(NamedTuple):
    """One thread's room for `best_subset`, which leaves the subset at the front of `causes` and `shares`."""

    weights: Array  # per item: the weight of the like, or 0
    discounts: Array  # at size - 1: size ** -p
    causes: Array
    shares: Array

    @classmethod
    def of(cls, likes: CSR, width: int, p: float) -> "Scan":
        room = int(likes.lengths.max(initial=0)) + 1
        discounts = np.arange(1.0, room + 1) ** -p
        return cls(
            np.zeros(width, np.float32), discounts, np.empty(room, np.int64), np.empty(room, np.float32)
        )


@helper
def _read_sources(sources: CSR, item: int, scan: Scan) -> int:
    size = u64(0)
    for place in span(sources, item):
        like = sources.columns[place]
        weight = scan.weights[like]
        scan.causes[size], scan.shares[size] = like, weight * sources.values[place]
        size += u64(weight > 0)
    return i64(size)


@helper
def _look_up(neighbours: CSR, likes: CSR, row: int, item: int, scan: Scan) -> int:
    size = 0
    for place in span(likes, row):
        like = likes.columns[place]
        scan.causes[size], scan.shares[size] = like, likes.values[place] * entry(neighbours, like, item)
        size += scan.shares[size] > 0
    return size


@helper
def best_subset(links: Links, likes: CSR, row: int, item: int, scan: Scan) -> tuple[int, float]:
    """The size and score of the subset S of a row of likes, once marked, with the highest s(S, item) / |S|^p.

    It is a prefix of the likes by similarity. Scores dip and recover, so every prefix is tried.
    """
    if LOOKUP * len(span(likes, row)) < len(span(links.sources, item)):
        found = _look_up(links.neighbours, likes, row, item, scan)
    else:
        found = _read_sources(links.sources, item, scan)
    sort_descending(scan.causes, scan.shares, found)
    size, best, total = 0, 0.0, 0.0
    for place in range(found):
        total += scan.shares[place]
        score = total * scan.discounts[place]
        if score > best * (1 + 1e-13):  # rounding must not lengthen a tie
            size, best = place + 1, score
    return size, best


@helper
def keep_subset(subsets: CSR, row: int, scan: Scan, size: int) -> None:
    """Write what `best_subset` found as the next row."""
    start = subsets.starts[row]
    columns, values = subsets.columns[start:], subsets.values[start:]
    for place in range(size):
        columns[place], values[place] = scan.causes[place], scan.shares[place]
    subsets.starts[row + 1] = start + size


@helper
def leave_empty(subsets: CSR, first: int, stop: int) -> None:
    for row in range(first, stop):
        subsets.starts[row + 1] = subsets.starts[row]


def explain(links: Links, likes: CSR, codes: Array, p: float) -> Picks:
    """The scores and subsets of a list of distinct items for each row of likes. A list ends at -1."""
    picks = Picks.with_room(links, likes, codes.shape[1])
    picks.codes[:] = codes
    _explain(links, likes, Scan.of(likes, links.sources.height, p), picks)
    return picks._replace(subsets=picks.subsets.trimmed())


@kernel
def _explain(links: Links, likes: CSR, scan: Scan, picks: Picks) -> None:
    n = picks.codes.shape[1]
    for account in range(len(picks.codes)):
        scatter(scan.weights, likes, account, 1.0)
        for rank in range(n):
            size, item = i64(0), picks.codes[account, rank]
            if item >= 0:
                size, picks.scores[account, rank] = best_subset(links, likes, account, item, scan)
            keep_subset(picks.subsets, account * n + rank, scan, size)
        scatter(scan.weights, likes, account, 0.0)
