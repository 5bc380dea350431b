"""Ways to hide some ratings. A split is two masks over them: those learned from, and those tested on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..numeric.arrays import Mask
from ..tables.index import IdIndex
from ..tables.interactions import Histories, Interactions
from ..text import counted


class Split(NamedTuple):
    train: Mask
    test: Mask


def is_like(interactions: Interactions) -> Mask:
    return interactions.histories.ratings >= interactions.like


def restricted(interactions: Interactions, kept: Mask) -> Interactions:
    """As if the file held only some ratings, though with the whole file's scale."""
    left = interactions.histories.where(kept)
    users, items = np.diff(left.starts) > 0, np.bincount(left.items, minlength=len(interactions.items)) > 0
    codes = (np.cumsum(items) - 1).astype(np.uint32)[left.items]
    return replace(
        interactions,
        users=IdIndex("user", interactions.users.series.filter(users)),
        items=IdIndex("item", interactions.items.series.filter(items)),
        histories=Histories(np.unique(left.starts), codes, left.ratings, left.weights),
        days=None if interactions.days is None else interactions.days[kept],
    )


def folds(interactions: Interactions, runs: int, seed: int) -> Iterator[Split]:
    """The ratings dealt at random into equal folds, each tested once."""
    size = len(interactions.histories.items)
    if not 2 <= runs <= size:
        raise InputError(f"{counted(size, 'rating')} cannot be split into {counted(runs, 'fold')}", "runs")
    dealt = np.random.default_rng(seed).permutation(size) % runs
    for fold in range(runs):
        yield Split(dealt != fold, dealt == fold)


def leave_one_out(interactions: Interactions, runs: int, seed: int) -> Iterator[Split]:
    """One like, drawn at random, of each user who has another."""
    likes = np.flatnonzero(is_like(interactions))
    starts = np.searchsorted(likes, interactions.histories.starts)
    several = np.diff(starts) > 1
    if not several.any():
        raise InputError("no user has two likes, so none can be left out")
    for run in range(runs):
        drawn = np.random.default_rng(seed + run).integers(starts[:-1][several], starts[1:][several])
        test = np.zeros(len(interactions.histories.items), bool)
        test[likes[drawn]] = True
        yield Split(~test, test)


def by_time(interactions: Interactions, runs: int, seed: int) -> Iterator[Split]:
    """The later half of the ratings in equal periods, each tested on what was known before it."""
    days = interactions.days
    if days is None:
        raise InputError("a split by time needs ratings with a time column", "split")
    if undated := int(np.isnan(days).sum()):
        raise InputError(
            f"a split by time needs every time, but it is missing for {counted(undated, 'rating')}"
        )
    cuts = np.append(np.sort(days)[len(days) * np.arange(runs, 2 * runs) // (2 * runs)], np.inf)
    if len(np.unique([days.min(), *cuts])) < runs + 2:
        raise InputError(f"too many ratings have the same time to split them into {counted(runs, 'period')}")
    for start, stop in pairwise(cuts):
        yield Split(days < start, (start <= days) & (days < stop))


SPLITS = {"folds": folds, "leave-one-out": leave_one_out, "time": by_time}
