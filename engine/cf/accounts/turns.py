"""`household`'s list: the communities of an account's likes take turns, by a highest-averages rule.

Each place goes to the community with the highest (size × best score)^¼ / (turns had + 2), which takes
its best item by `ib`'s score. The root lets a community of 3 likes be heard beside one of 100.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array, Ints, Mask
from ...numeric.csr import CSR
from ..kernels import f32, helper, i64, kernel, scatter, span, u64
from .communities import LikesPartition
from .subsets import (
    ExplainedLists,
    Similarities,
    SubsetBuffers,
    best_subset,
    keep_subset,
    leave_empty,
    most_neighbours,
)


class TurnSettings(NamedTuple):
    opening: int = 5  # places in which all the likes have a say, so that one person's top stays good
    least_share: float = 0.5  # even then, a community takes no item under this share of its best score
    decay: float = 0.75  # of a like's weight once it has explained an item, or it would make all the choices


TURNS = TurnSettings()


class TurnState(NamedTuple):
    """The scores and the turns of one account's communities. It is reused for the next account."""

    own_scores: CSR  # a row for each community of the account: `ib`'s scores from its likes alone
    totals: Array  # per item: `ib`'s score, or 0 if it cannot be offered
    weights: Array  # per item: what is left of a like's weight
    scratch: Array  # per item: 0 between uses
    priorities: Array  # per community: its size, then its priority, and 0 once it has nothing left
    turns: Array  # per community: how many it has had


def shared_lists(
    similarities: Similarities, partition: LikesPartition, likes: CSR, seen: CSR,
    allowed: Mask, n: int, p: float,
) -> tuple[ExplainedLists, Ints]:  # fmt: skip
    """The lists, and the community that chose each place."""
    communities, width = partition.communities, len(allowed)
    own_scores = CSR.allocate(communities.height, most_neighbours(similarities.neighbours, likes) + 1)
    priorities = communities.row_sums(communities.values)
    totals, weights, scratch = np.zeros((3, width), np.float32)
    state = TurnState(own_scores, totals, weights, scratch, priorities, np.zeros_like(priorities))
    lists, choosers = ExplainedLists.allocate(similarities, likes, n), np.full((likes.height, n), -1)
    firsts = np.searchsorted(partition.accounts, np.arange(likes.height + 1))
    buffers = SubsetBuffers.of(likes, width, p)
    _shared_lists(similarities, communities, firsts, seen, allowed, buffers, state, lists, choosers)
    return lists, choosers


@helper
def _score_community(
    neighbours: CSR, communities: CSR, community: int, allowed: Array, state: TurnState
) -> None:
    """Fill the community's row of `own_scores` with `ib`'s scores from its likes alone."""
    own_scores, scratch = state.own_scores, state.scratch
    end = u64(own_scores.starts[community])
    for place in span(communities, community):
        state.weights[communities.columns[place]] = weight = communities.values[place]
        for near in span(neighbours, communities.columns[place]):
            own_scores.columns[end] = item = neighbours.columns[near]
            score = scratch[item]
            scratch[item] = score + weight * neighbours.values[near]
            end += u64(score == 0)
    own_scores.starts[community + 1] = end
    for place in span(own_scores, community):
        item = own_scores.columns[place]
        own_scores.values[place] = scratch[item]
        state.totals[item] += scratch[item] * allowed[item]
        scratch[item] = 0


@helper
def _best_score(state: TurnState, community: int) -> float:
    """The community's highest score for an item that can be offered."""
    own_scores, best = state.own_scores, f32(0)
    for place in span(own_scores, community):
        if own_scores.values[place] > best and state.totals[own_scores.columns[place]] > 0:
            best = own_scores.values[place]
    return best  # type: ignore[no-any-return]


@helper
def _next_turn(state: TurnState, first: int, stop: int) -> int:
    """The community whose turn it is, or -1."""
    best, bar = -1, 0.0
    for community in range(first, stop):
        priority = state.priorities[community] / (state.turns[community] + 2)
        if priority > bar:
            best, bar = community, priority
    return best


@helper
def _best_item(state: TurnState, community: int, others: float) -> int:
    """The community's best item, or -1. The account's other likes count `others` times as much as its own."""
    own_scores, best, bar = state.own_scores, -1, -1.0
    least = TURNS.least_share * _best_score(state, community) if others else -1.0
    for place in span(own_scores, community):
        item, own = own_scores.columns[place], own_scores.values[place]
        score = own + others * (state.totals[item] - own)
        if score >= bar and own >= least and state.totals[item] > 0 and (score > bar or item < best):
            best, bar = i64(item), score
    return best


@helper
def _decay(neighbours: CSR, state: TurnState, community: int, like: int) -> None:
    """Lower a like's weight, and with it the scores of its community."""
    own_scores, loss = state.own_scores, TURNS.decay * state.weights[like]
    state.weights[like] -= loss
    scatter(state.scratch, neighbours, like, loss)
    for place in span(own_scores, community):
        own_scores.values[place] -= state.scratch[own_scores.columns[place]]
    scatter(state.scratch, neighbours, like, 0.0)


@kernel
def _shared_lists(
    similarities: Similarities, communities: CSR, firsts: Array, seen: CSR, allowed: Array,
    buffers: SubsetBuffers, state: TurnState, lists: ExplainedLists, choosers: Array,
) -> None:  # fmt: skip
    """Fill `lists` and `choosers`. Account a has the communities from `firsts[a]` to `firsts[a + 1]`."""
    n, own_scores = lists.codes.shape[1], state.own_scores
    for account in range(len(lists.codes)):
        first, stop, taken = firsts[account], firsts[account + 1], 0
        own_scores.starts[first] = 0
        for community in range(first, stop):
            _score_community(similarities.neighbours, communities, community, allowed, state)
        scatter(state.totals, seen, account, 0.0)
        for community in range(first, stop):
            weight = state.priorities[community]
            state.priorities[community] = (weight * _best_score(state, community)) ** 0.25
        while taken < n:
            community = _next_turn(state, first, stop)
            if community < 0:
                break
            item = _best_item(state, community, max(0.0, 1 - taken / TURNS.opening))
            if item < 0:
                state.priorities[community] = 0
                continue
            scatter(buffers.weights, communities, community, 1.0)
            size, _ = best_subset(similarities, communities, community, item, buffers)
            keep_subset(lists.subsets, account * n + taken, buffers, size)
            scatter(buffers.weights, communities, community, 0.0)
            _decay(similarities.neighbours, state, community, buffers.causes[0])
            lists.codes[account, taken], lists.scores[account, taken] = item, state.totals[item]
            choosers[account, taken], state.totals[item] = community, 0
            state.turns[community] += 1
            taken += 1
        leave_empty(lists.subsets, account * n + taken, (account + 1) * n)
        for item in own_scores.columns[: own_scores.starts[stop]]:
            state.totals[item] = 0
