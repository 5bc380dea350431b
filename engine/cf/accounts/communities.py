"""Splitting an account's likes into communities: small groups of likes that belong together.

In the graph, each like points to those of its nearest items that the account likes too. Communities are
found by the Louvain method (Blondel and others, 2008): each node joins the group to which it gives most
weight beyond what chance would give; then the groups become the nodes, until none moves.
Many accounts are split at once, as one graph with no edge between them.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array, Ints
from ...numeric.csr import CSR, group_by
from ..kernels import helper, i64, kernel, span, u64
from ..neighbours.cooccurrence import cosine_neighbours
from .subsets import neighbour_counts

DEGREE = 30  # edges from each item, at most; more would link everything to the famous items


def item_graph_of(likes: CSR, width: int) -> CSR:
    """Each item's nearest by cosine, leaving one common fan out, as shares of the item's whole.

    A shared account is itself a common fan of all its likes, which would tie its members together.
    """
    nearest = cosine_neighbours(likes, width, DEGREE)
    roots = np.sqrt(np.bincount(likes.columns, minlength=width))
    common = np.rint(nearest.values * nearest.per_entry(roots) * roots[nearest.columns])
    shares = nearest.values / nearest.per_entry(nearest.row_sums(nearest.values))
    return nearest.with_values(shares * (common - 1) / common).where(common > 1)


class LikesGraph(NamedTuple):
    edges: CSR
    accounts: Ints  # of each node, ascending


class LikesPartition(NamedTuple):
    """Communities are numbered on through the accounts."""

    communities: CSR  # a row of likes for each
    accounts: Ints  # of each community


def split(item_graph: CSR, likes: CSR) -> LikesPartition:
    community_of, accounts = _communities(graph_of(item_graph, likes))
    starts, order = group_by(community_of, len(accounts))
    return LikesPartition(CSR(starts, likes.columns[order], likes.values[order]), accounts)


def graph_of(item_graph: CSR, likes: CSR) -> LikesGraph:
    edges = CSR.allocate(len(likes.columns), int(neighbour_counts(item_graph, likes).sum()) + 1)
    _connect(item_graph, likes, np.zeros(item_graph.height, np.uint32), edges)
    return LikesGraph(edges, likes.row_indices())


def _communities(graph: LikesGraph) -> tuple[Ints, Ints]:
    """Each node's community, and each community's account."""
    labels = np.arange(len(graph.accounts), dtype=np.uint32)
    while True:
        size = len(graph.accounts)
        groups, (adjacent, numbers) = np.arange(size, dtype=np.uint32), np.zeros((2, size + 2), np.uint32)
        totals, sums = np.zeros(graph.accounts.max(initial=0) + 1), np.zeros((4, size + 1))
        count = _regroup(graph, totals, sums, adjacent, groups, numbers)
        if count == size:
            return labels, graph.accounts
        starts, order = group_by(groups, count)
        edges = CSR.allocate(count, graph.edges.starts[-1] + 1)
        _contract(graph.edges, groups, starts, order, np.zeros(count), edges)
        labels, graph = groups[labels], LikesGraph(edges, graph.accounts[order[starts[:-1]]])


@kernel
def _connect(item_graph: CSR, likes: CSR, nodes: Array, edges: CSR) -> None:
    """Fill `edges` with those of the item graph that join two likes of one account."""
    size = u64(0)
    for account in range(len(likes.starts) - 1):
        for node in span(likes, account):
            nodes[likes.columns[node]] = node + u64(1)
        for node in span(likes, account):
            for place in span(item_graph, likes.columns[node]):
                other = nodes[item_graph.columns[place]]
                edges.columns[size], edges.values[size] = other - 1, item_graph.values[place]
                size += u64(other > 0)
            edges.starts[node + u64(1)] = size
        for node in span(likes, account):
            nodes[likes.columns[node]] = 0


@helper
def _tally(edges: CSR, node: int, groups: Array, given: Array, adjacent: Array, size: int) -> int:
    """Add a node's weight towards each group to `given`, and list the groups new to it in `adjacent`."""
    end = u64(size)
    for edge in span(edges, node):
        adjacent[end] = other = groups[edges.columns[edge]]
        weight = given[other]
        given[other] = weight + edges.values[edge]
        end += u64(weight == 0)
    return int(end)


@kernel
def _regroup(
    graph: LikesGraph, totals: Array, sums: Array, adjacent: Array, groups: Array, numbers: Array
) -> int:
    """Move each node once. Returns how many groups are left, numbered in order of appearance."""
    edges, size = graph.edges, len(groups)
    sent, received, held, given = sums[0], sums[1], sums[2], sums[3]
    for node in range(size):
        weight = 0.0
        for edge in span(edges, node):
            weight += edges.values[edge]
            received[edges.columns[edge]] += edges.values[edge]
        sent[node] = weight
        totals[graph.accounts[node]] += weight
    for node in range(size):
        held[node] = received[node]
    for node in range(size):
        best = groups[node]
        held[best] -= received[node]
        groups[node] = size  # in no group, so that its weight to itself counts for none
        choices = adjacent[: _tally(edges, node, groups, given, adjacent, i64(0))]
        chance = sent[node] / totals[graph.accounts[node]]
        gain = given[best] - chance * held[best]
        for other in choices:
            if other < size and given[other] - chance * held[other] > gain:
                best, gain = other, given[other] - chance * held[other]
            given[other] = 0
        groups[node] = best
        held[best] += received[node]
    count = 0
    for node in range(size):
        if numbers[groups[node]] == 0:
            count += 1
            numbers[groups[node]] = count
        groups[node] = numbers[groups[node]] - 1
    return count


@kernel
def _contract(edges: CSR, groups: Array, starts: Array, order: Array, given: Array, merged: CSR) -> None:
    """Fill `merged` with the graph whose nodes are the groups."""
    for label in range(len(given)):
        size = merged.starts[label]
        for place in range(starts[label], starts[label + 1]):
            size = _tally(edges, i64(order[place]), groups, given, merged.columns, size)
        merged.starts[label + 1] = size
        for edge in span(merged, label):
            merged.values[edge], given[merged.columns[edge]] = given[merged.columns[edge]], 0
