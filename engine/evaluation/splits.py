"""Ways to hide some ratings. A split is two masks over them: those learned from, and those tested on."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..cf.feedback import Feedback, Histories
from ..cf.ids import Ids
from ..cf.sparse import Array
from ..errors import InputError
from ..text import counted


class Split(NamedTuple):
    train: Array
    test: Array


def is_like(feedback: Feedback) -> Array:
    return feedback.histories.ratings >= np.float32(feedback.like)


def restricted(feedback: Feedback, kept: Array) -> Feedback:
    """As if the file held only some ratings, though with the whole file's scale."""
    left = feedback.histories.where(kept)
    users, items = np.diff(left.starts) > 0, np.bincount(left.items, minlength=len(feedback.items)) > 0
    codes = (np.cumsum(items) - 1).astype(np.uint32)[left.items]
    return replace(
        feedback,
        users=Ids("user", feedback.users.series.filter(users)),
        items=Ids("item", feedback.items.series.filter(items)),
        histories=Histories(np.unique(left.starts), codes, left.ratings, left.weights),
        days=None if feedback.days is None else feedback.days[kept],
    )


def folds(feedback: Feedback, runs: int, seed: int) -> Iterator[Split]:
    """The ratings dealt at random into equal folds, each tested once."""
    size = len(feedback.histories.items)
    if not 2 <= runs <= size:
        raise InputError(f"{counted(size, 'rating')} cannot be split into {counted(runs, 'fold')}", "runs")
    dealt = np.random.default_rng(seed).permutation(size) % runs
    for fold in range(runs):
        yield Split(dealt != fold, dealt == fold)


def leave_one_out(feedback: Feedback, runs: int, seed: int) -> Iterator[Split]:
    """One like, drawn at random, of each user who has another."""
    likes = np.flatnonzero(is_like(feedback))
    starts = np.searchsorted(likes, feedback.histories.starts)
    several = np.diff(starts) > 1
    if not several.any():
        raise InputError("no user has two likes, so none can be left out")
    for run in range(runs):
        drawn = np.random.default_rng(seed + run).integers(starts[:-1][several], starts[1:][several])
        test = np.zeros(len(feedback.histories.items), bool)
        test[likes[drawn]] = True
        yield Split(~test, test)


def by_time(feedback: Feedback, runs: int, seed: int) -> Iterator[Split]:
    """The later half of the ratings in equal periods, each tested on what was known before it."""
    days = feedback.days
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
