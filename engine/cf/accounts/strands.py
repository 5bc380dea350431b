"""Splitting an account's likes into strands: small groups of likes that belong together.

Strands are the communities of the graph in which each like points to the other likes it has a bond with.
They are found by the Louvain method: each node joins the group to which it gives most weight beyond
what chance would give; then the groups become the nodes, until none moves.
Many accounts are split at once, as one graph with no edge between them.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR, group_by
from ..kernels import helper, i64, kernel, span, u64
from ..neighbours.cooccurrence import cosine_neighbours
from .subsets import reach

BONDS = 30  # for each item, at most


def bonds_of(likes: CSR, width: int) -> CSR:
    """Each item's nearest by cosine, leaving one common fan out, as shares of the item's whole.

    A shared account is itself a common fan of all its likes, which would tie its members together.
    """
    nearest = cosine_neighbours(likes, width, BONDS)
    roots = np.sqrt(np.bincount(likes.columns, minlength=width))
    common = np.rint(nearest.values * nearest.per_entry(roots) * roots[nearest.columns])
    shares = nearest.values / nearest.per_entry(nearest.row_sums(nearest.values))
    return nearest.with_values(shares * (common - 1) / common).where(common > 1)


class Graph(NamedTuple):
    edges: CSR
    accounts: Array  # of each node, ascending


class Split(NamedTuple):
    """Strands are numbered on through the accounts."""

    strands: CSR  # a row of likes for each
    accounts: Array  # of each strand


def split(bonds: CSR, likes: CSR) -> Split:
    strand_of, accounts = _communities(graph_of(bonds, likes))
    starts, order = group_by(strand_of, len(accounts))
    return Split(CSR(starts, likes.columns[order], likes.values[order]), accounts)


def graph_of(bonds: CSR, likes: CSR) -> Graph:
    edges = CSR.allocate(len(likes.columns), int(reach(bonds, likes).sum()) + 1)
    _connect(bonds, likes, np.zeros(bonds.height, np.uint32), edges)
    return Graph(edges, likes.row_indices())


def _communities(graph: Graph) -> tuple[Array, Array]:
    """Each node's community, and each community's account."""
    labels = np.arange(len(graph.accounts), dtype=np.uint32)
    while True:
        size = len(graph.accounts)
        groups, (met, numbers) = np.arange(size, dtype=np.uint32), np.zeros((2, size + 2), np.uint32)
        totals, room = np.zeros(graph.accounts.max(initial=0) + 1), np.zeros((4, size + 1))
        count = _regroup(graph, totals, room, met, groups, numbers)
        if count == size:
            return labels, graph.accounts
        starts, order = group_by(groups, count)
        edges = CSR.allocate(count, graph.edges.starts[-1] + 1)
        _contract(graph.edges, groups, starts, order, np.zeros(count), edges)
        labels, graph = groups[labels], Graph(edges, graph.accounts[order[starts[:-1]]])


@kernel
def _connect(bonds: CSR, likes: CSR, nodes: Array, edges: CSR) -> None:
    size = u64(0)
    for account in range(len(likes.starts) - 1):
        for node in span(likes, account):
            nodes[likes.columns[node]] = node + u64(1)
        for node in span(likes, account):
            for place in span(bonds, likes.columns[node]):
                other = nodes[bonds.columns[place]]
                edges.columns[size], edges.values[size] = other - 1, bonds.values[place]
                size += u64(other > 0)
            edges.starts[node + u64(1)] = size
        for node in span(likes, account):
            nodes[likes.columns[node]] = 0


@helper
def _tally(edges: CSR, node: int, groups: Array, given: Array, met: Array, size: int) -> int:
    """Add a node's weight towards each group to `given`, and list the groups new to it in `met`."""
    end = u64(size)
    for edge in span(edges, node):
        met[end] = other = groups[edges.columns[edge]]
        weight = given[other]
        given[other] = weight + edges.values[edge]
        end += u64(weight == 0)
    return i64(end)


@kernel
def _regroup(graph: Graph, totals: Array, room: Array, met: Array, groups: Array, numbers: Array) -> int:
    """Move each node once. Returns how many groups are left, numbered in order of appearance."""
    edges, size = graph.edges, len(groups)
    sent, received, held, given = room[0], room[1], room[2], room[3]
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
        choices = met[: _tally(edges, node, groups, given, met, i64(0))]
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
    for label in range(len(given)):
        size = merged.starts[label]
        for place in range(starts[label], starts[label + 1]):
            size = _tally(edges, i64(order[place]), groups, given, merged.columns, size)
        merged.starts[label + 1] = size
        for edge in span(merged, label):
            merged.values[edge], given[merged.columns[edge]] = given[merged.columns[edge]], 0
