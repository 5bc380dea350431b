"""From the sources' scores to each person's list."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ..frames.sources import SOURCES
from ..recommendation import Recommendation
from .arrays import Array, best
from .blend import BY_CATALOGUE, BY_RATINGS, Blend
from .policy import ACCOUNT_SOURCES

NOTICEABLE = 0.1  # of what popularity adds: a source that adds less gets no credit for the item


class Lists(NamedTuple):
    items: Array  # [person, place]; −1 where a list has ended
    scores: Array
    sources: Array  # places in SOURCES
    turns: dict[int, list[Recommendation]]  # for a shared account, the head of its list
    heard: list[str]  # the sources that add to some score


def best_lists(blend: Blend, n: int, among: Array | None = None, only: Collection[str] = SOURCES) -> Lists:
    """`among` is a mask of the stock. `only` leaves the other sources out, for experiments."""
    n, open_ = min(n, len(blend.stock)), blend.open if among is None else blend.open & among
    heard = [source for source in blend.speaking if source in only and source not in ACCOUNT_SOURCES]
    lists = None
    if blend.ceiling < np.inf:
        lists = _ranked(blend, [source for source in heard if source in BY_RATINGS], open_, n)
    # Beside many ratings the catalogue is seldom needed: only where an unrated item could make the list.
    if lists is None or (set(heard) & set(BY_CATALOGUE) and (lists.scores <= blend.ceiling).any()):
        lists = _ranked(blend, heard, open_, n)
    for person in blend.clients.shared.nonzero()[0].tolist():
        _take_turns(blend, lists, person, open_[person])
    return lists


def _ranked(blend: Blend, heard: list[str], open_: Array, n: int) -> Lists:
    kind = np.float32 if blend.stock.rated else np.float64
    scores, parts = np.where(open_, kind(0), kind(-np.inf)), {source: blend.part(source) for source in heard}
    for part in parts.values():
        scores[:, : part.shape[1]] += part
    if not blend.stock.rated:
        scores = scores.round(12)  # so that equal items tie, whatever the order of the sum
    items, rows = best(scores, n), np.arange(blend.count)[:, None]
    found = np.where(items < 0, -np.inf, scores[rows, items].astype(float))
    return Lists(items, found, _credit(blend, parts, rows, items, found), {}, heard)


def _credit(blend: Blend, parts: dict[str, Array], rows: Array, items: Array, scores: Array) -> Array:
    """The source that lifts each item most; popularity only where none does so noticeably."""
    lifts, is_rated = np.zeros((len(SOURCES), *items.shape)), items < blend.stock.rated
    rated = items * is_rated
    for source, part in parts.items():
        lift = part[rows, rated] * is_rated if source in BY_RATINGS else part[rows, items]
        lifts[SOURCES.index(source)] = lift * NOTICEABLE if source == "popular" else lift
    credited: Array = lifts.argmax(0)
    if min(scores[:, -1:].ravel().tolist(), default=1) > 0:  # so something lifts even the last
        return credited
    # Else it is the one that lowers it most. Where none has a say, the ratings tell that nobody liked it.
    unliked = is_rated & (blend.weights["popular"] > 0)
    idle = np.where(unliked, SOURCES.index("popular"), SOURCES.index("stereotypes"))
    return np.where(lifts.max(0) > 0, credited, np.where(lifts.any(0), lifts.argmin(0), idle))


def _take_turns(blend: Blend, lists: Lists, person: int, open_: Array) -> None:
    """The account's tastes fill the list as far as they can; the blend's items follow."""
    source = max(ACCOUNT_SOURCES, key=lambda each: blend.weights[each][person, 0])
    if not blend.weights[source][person, 0]:
        return
    n, likes = lists.items.shape[1], blend.likes.row(person)[0]
    head = lists.turns[person] = blend.counsel.accounts.recommend(source, likes, open_, n)
    taken = [blend.stock.codes[offer.item] for offer in head]
    rest = ~np.isin(lists.items[person], taken)
    firsts: tuple[Any, ...] = (taken, [offer.score for offer in head], [SOURCES.index(source)] * len(head))
    for column, first in zip(lists[:3], firsts, strict=True):
        column[person] = np.append(first, column[person, rest])[:n]
