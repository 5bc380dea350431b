"""Sharing a list among the strands of an account.

Each place goes to the strand with the highest (size × best score)^¼ / (turns had + 2), which takes
its favourite item. The root lets a strand of 3 likes be heard beside one of 100.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ..kernels import f32, helper, i64, kernel, scatter, span, u64
from .strands import Split
from .subsets import Links, Picks, Scan, best_subset, keep_subset, leave_empty, widest_reach

OPENING = 5  # over so many places, the say of the account's other likes fades from full to none
FAIR = 0.5  # even then, a strand takes no item that it scores below this share of its best
HUSH = 0.75  # the share of its weight that a like loses when it has led an item's explanation


class Table(NamedTuple):
    """One thread's room for the turns of one account after another."""

    wishes: CSR  # a row for each strand of the account: what its likes reach, with their scores
    totals: Array  # per item: `ib`'s score, or 0 if it cannot be offered
    voices: Array  # per item: what is left of a like's weight
    spare: Array  # per item: 0 between uses
    claims: Array  # per strand: its size, then its claim, and 0 once it has nothing left
    turns: Array  # per strand: how many it has had


def shared_lists(
    links: Links, parts: Split, likes: CSR, seen: CSR, allowed: Array, n: int, p: float
) -> tuple[Picks, Array]:
    """The lists, and the strand that chose each place."""
    strands, width = parts.strands, len(allowed)
    wishes = CSR.allocate(strands.height, widest_reach(links.neighbours, likes) + 1)
    claims = strands.row_sums(strands.values)
    totals, voices, spare = np.zeros((3, width), np.float32)
    table = Table(wishes, totals, voices, spare, claims, np.zeros_like(claims))
    picks, choosers = Picks.with_room(links, likes, n), np.full((likes.height, n), -1)
    firsts = np.searchsorted(parts.accounts, np.arange(likes.height + 1))
    _shared_lists(links, strands, firsts, seen, allowed, Scan.of(likes, width, p), table, picks, choosers)
    return picks, choosers


@helper
def _wish(neighbours: CSR, strands: CSR, strand: int, allowed: Array, table: Table) -> None:
    """Fill the strand's row of wishes with `ib`'s scores from its likes alone."""
    wishes, spare = table.wishes, table.spare
    end = u64(wishes.starts[strand])
    for place in span(strands, strand):
        table.voices[strands.columns[place]] = weight = strands.values[place]
        for near in span(neighbours, strands.columns[place]):
            wishes.columns[end] = item = neighbours.columns[near]
            score = spare[item]
            spare[item] = score + weight * neighbours.values[near]
            end += u64(score == 0)
    wishes.starts[strand + 1] = end
    for place in span(wishes, strand):
        item = wishes.columns[place]
        wishes.values[place] = spare[item]
        table.totals[item] += spare[item] * allowed[item]
        spare[item] = 0


@helper
def _keenest(table: Table, strand: int) -> float:
    """The strand's highest score for an item that can be offered."""
    wishes, best = table.wishes, f32(0)
    for place in span(wishes, strand):
        if wishes.values[place] > best and table.totals[wishes.columns[place]] > 0:
            best = wishes.values[place]
    return best  # type: ignore[no-any-return]


@helper
def _next_turn(table: Table, first: int, stop: int) -> int:
    """The strand whose turn it is, or -1."""
    best, bar = -1, 0.0
    for strand in range(first, stop):
        claim = table.claims[strand] / (table.turns[strand] + 2)
        if claim > bar:
            best, bar = strand, claim
    return best


@helper
def _favourite(table: Table, strand: int, others: float) -> int:
    """The strand's best item, or -1. The account's other likes count `others` times as much as its own."""
    wishes, best, bar = table.wishes, -1, -1.0
    least = FAIR * _keenest(table, strand) if others else -1.0
    for place in span(wishes, strand):
        item, own = wishes.columns[place], wishes.values[place]
        score = own + others * (table.totals[item] - own)
        if score >= bar and own >= least and table.totals[item] > 0 and (score > bar or item < best):
            best, bar = i64(item), score
    return best


@helper
def _hush(neighbours: CSR, table: Table, strand: int, like: int) -> None:
    """Without this, one like with few neighbours would make all of its strand's choices."""
    wishes, loss = table.wishes, HUSH * table.voices[like]
    table.voices[like] -= loss
    scatter(table.spare, neighbours, like, loss)
    for place in span(wishes, strand):
        wishes.values[place] -= table.spare[wishes.columns[place]]
    scatter(table.spare, neighbours, like, 0.0)


@kernel
def _shared_lists(
    links: Links, strands: CSR, firsts: Array, seen: CSR, allowed: Array,
    scan: Scan, table: Table, picks: Picks, choosers: Array,
) -> None:  # fmt: skip
    n, wishes = picks.codes.shape[1], table.wishes
    for account in range(len(picks.codes)):
        first, stop, taken = firsts[account], firsts[account + 1], 0
        wishes.starts[first] = 0
        for strand in range(first, stop):
            _wish(links.neighbours, strands, strand, allowed, table)
        scatter(table.totals, seen, account, 0.0)
        for strand in range(first, stop):
            table.claims[strand] = (table.claims[strand] * _keenest(table, strand)) ** 0.25
        while taken < n:
            strand = _next_turn(table, first, stop)
            if strand < 0:
                break
            item = _favourite(table, strand, max(0.0, 1 - taken / OPENING))
            if item < 0:
                table.claims[strand] = 0
                continue
            scatter(scan.weights, strands, strand, 1.0)
            keep_subset(
                picks.subsets, account * n + taken, scan, best_subset(links, strands, strand, item, scan)[0]
            )
            scatter(scan.weights, strands, strand, 0.0)
            _hush(links.neighbours, table, strand, scan.causes[0])
            picks.codes[account, taken], picks.scores[account, taken] = item, table.totals[item]
            choosers[account, taken], table.totals[item] = strand, 0
            table.turns[strand] += 1
            taken += 1
        leave_empty(picks.subsets, account * n + taken, (account + 1) * n)
        for item in wishes.columns[: wishes.starts[stop]]:
            table.totals[item] = 0
