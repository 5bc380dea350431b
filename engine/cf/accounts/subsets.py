"""DAMIB's explanation: the subset of an account's likes that gives an item its highest score."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array, Floats, Ints
from ...numeric.csr import CSR, group_by
from ..kernels import entry, helper, i64, kernel, scatter, sort_descending, span, u64

LOOKUP = 24  # one binary search costs as much as reading so many entries in a row


class Similarities(NamedTuple):
    """`ib`'s matrix of similarities, and its transpose."""

    neighbours: CSR  # row j: the items i in KNN(j), in code order
    inverse: CSR  # row i: the items j that have i in KNN(j), most similar first

    @classmethod
    def of(cls, neighbours: CSR) -> "Similarities":
        rows, columns, values = neighbours.row_indices(), neighbours.columns, neighbours.values
        strongest = np.argsort(-values, kind="stable")
        starts, order = group_by(columns[strongest], neighbours.height)
        return cls(neighbours, CSR(starts, rows[strongest[order]], values[strongest[order]]))


def neighbour_counts(rows: CSR, likes: CSR) -> Ints:
    """For each like, the length of its row."""
    return rows.starts[1:][likes.columns] - rows.starts[likes.columns]


def most_neighbours(rows: CSR, likes: CSR) -> int:
    """The most entries that the rows of one account's likes hold."""
    return int(likes.row_sums(neighbour_counts(rows, likes)).max(initial=0))


class ExplainedLists(NamedTuple):
    """The lists of some accounts. Row `account * n + rank` of `subsets` explains that place."""

    codes: Ints  # -1 where a list ends
    scores: Floats
    subsets: CSR  # likes and their similarity to the item, most similar first

    @classmethod
    def allocate(cls, similarities: Similarities, likes: CSR, n: int) -> "ExplainedLists":
        """For a kernel to fill. A like explains no more items than it has neighbours."""
        capacity = int(np.minimum(neighbour_counts(similarities.neighbours, likes), n).sum())
        codes, scores = np.full((likes.height, n), -1), np.full((likes.height, n), -np.inf, np.float32)
        return cls(codes, scores, CSR.allocate(likes.height * n, capacity))


class SubsetBuffers(NamedTuple):
    """Work space of `best_subset`, which leaves the subset at the front of `causes` and `shares`."""

    weights: Array  # per item: the weight of the like, or 0
    discounts: Array  # at size - 1: size ** -p
    causes: Array
    shares: Array

    @classmethod
    def of(cls, likes: CSR, width: int, p: float) -> "SubsetBuffers":
        capacity = int(likes.lengths.max(initial=0)) + 1
        discounts = np.arange(1.0, capacity + 1) ** -p
        return cls(
            np.zeros(width, np.float32),
            discounts,
            np.empty(capacity, np.int64),
            np.empty(capacity, np.float32),
        )


@helper
def _scan_inverse(inverse: CSR, item: int, buffers: SubsetBuffers) -> int:
    """List the likes that have the item as a neighbour, by reading its row of the transpose."""
    size = u64(0)
    for place in span(inverse, item):
        like = inverse.columns[place]
        weight = buffers.weights[like]
        buffers.causes[size], buffers.shares[size] = like, weight * inverse.values[place]
        size += u64(weight > 0)
    return int(size)


@helper
def _look_up(neighbours: CSR, likes: CSR, row: int, item: int, buffers: SubsetBuffers) -> int:
    """The same, by a binary search for each like."""
    size = 0
    for place in span(likes, row):
        like = likes.columns[place]
        buffers.causes[size], buffers.shares[size] = like, likes.values[place] * entry(neighbours, like, item)
        size += buffers.shares[size] > 0
    return size


@helper
def best_subset(
    similarities: Similarities, likes: CSR, row: int, item: int, buffers: SubsetBuffers
) -> tuple[int, float]:
    """The size and score of the subset S of a scattered row of likes with the highest s(S, item) / |S|^p.

    It is a prefix of the likes by similarity. Scores dip and recover, so every prefix is tried.
    """
    if LOOKUP * len(span(likes, row)) < len(span(similarities.inverse, item)):
        found = _look_up(similarities.neighbours, likes, row, item, buffers)
    else:
        found = _scan_inverse(similarities.inverse, item, buffers)
    sort_descending(buffers.causes, buffers.shares, found)
    size, best, total = 0, 0.0, 0.0
    for place in range(found):
        total += buffers.shares[place]
        score = total * buffers.discounts[place]
        if score > best * (1 + 1e-13):  # rounding must not lengthen a tie
            size, best = place + 1, score
    return size, best


@helper
def keep_subset(subsets: CSR, row: int, buffers: SubsetBuffers, size: int) -> None:
    """Write what `best_subset` found as the next row."""
    start = subsets.starts[row]
    columns, values = subsets.columns[start:], subsets.values[start:]
    for place in range(size):
        columns[place], values[place] = buffers.causes[place], buffers.shares[place]
    subsets.starts[row + 1] = start + size


@helper
def leave_empty(subsets: CSR, first: int, stop: int) -> None:
    for row in range(first, stop):
        subsets.starts[row + 1] = subsets.starts[row]


def explain(similarities: Similarities, likes: CSR, codes: Ints, p: float) -> ExplainedLists:
    """The scores and subsets of a list of distinct items for each row of likes. A list ends at -1."""
    lists = ExplainedLists.allocate(similarities, likes, codes.shape[1])
    lists.codes[:] = codes
    _explain(similarities, likes, SubsetBuffers.of(likes, similarities.inverse.height, p), lists)
    return lists._replace(subsets=lists.subsets.trimmed())


@kernel
def _explain(similarities: Similarities, likes: CSR, buffers: SubsetBuffers, lists: ExplainedLists) -> None:
    n = lists.codes.shape[1]
    for account in range(len(lists.codes)):
        scatter(buffers.weights, likes, account, 1.0)
        for rank in range(n):
            size, item = i64(0), lists.codes[account, rank]
            if item >= 0:
                size, lists.scores[account, rank] = best_subset(similarities, likes, account, item, buffers)
            keep_subset(lists.subsets, account * n + rank, buffers, size)
        scatter(buffers.weights, likes, account, 0.0)
