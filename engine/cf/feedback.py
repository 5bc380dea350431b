"""Ratings in the form that methods learn from and are asked with."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..errors import InputError
from ..tables.ratings import like_threshold, read_ratings
from ..threads import in_parallel
from .ids import Ids
from .sparse import Array, Rows, group, starts_of


class Histories(NamedTuple):
    """What some people rated, as compressed rows. Within a person, item codes ascend."""

    starts: Array  # int64
    items: Array  # uint32
    ratings: Array  # float32
    weights: Array  # float32: 1, or less for a rating that has faded with age

    @classmethod
    def of(cls, starts: Array, items: Array, ratings: Array) -> "Histories":
        """From the indptr, indices and data of a CSR matrix with sorted indices."""
        weights = np.ones(len(items), np.float32)
        return cls(starts.astype(np.int64), items.astype(np.uint32), ratings.astype(np.float32), weights)

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def rated(self) -> Rows:
        return Rows(self.starts, self.items, self.ratings)

    def liked(self, like: float) -> Rows:
        """The items rated `like` or higher, with their weights."""
        return Rows(self.starts, self.items, self.weights).where(self.ratings >= like)

    def between(self, start: int, stop: int) -> "Histories":
        span = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - span.start
        return Histories(starts, self.items[span], self.ratings[span], self.weights[span])

    def take(self, people: Array) -> "Histories":
        if np.array_equal(people, np.arange(self.height)):
            return self
        lengths = np.diff(self.starts)[people]
        starts = starts_of(lengths)
        places = np.repeat(self.starts[people] - starts[:-1], lengths) + np.arange(starts[-1])
        return Histories(starts, self.items[places], self.ratings[places], self.weights[places])


@dataclass(frozen=True)
class Feedback:
    """A table of ratings, encoded. Several methods can be fitted on one, and then share its codes."""

    users: Ids
    items: Ids
    histories: Histories
    like: float  # the lowest rating that is a like
    rated: bool  # false where the table only lists likes, which then count as ratings of 1
    days: Array | None = None  # when each rating was given

    @classmethod
    def read(cls, source: Any) -> "Feedback":
        if isinstance(source, Feedback):
            return source
        table = read_ratings(source)
        if table.is_empty():
            raise InputError("there are no ratings to learn from")
        kinds = ["user", "item"]
        (users, people), (items, codes) = in_parallel(
            lambda i, _: Ids.encode(kinds[i], table[kinds[i]]), 2, 1
        )
        by_item = group(codes, len(items))[1]
        starts, by_user = group(people.take(by_item), len(users))
        order = by_item.take(by_user)
        ones = np.ones(len(order), np.float32)
        rated = "rating" in table.columns
        ratings = table["rating"].cast(pl.Float32).to_numpy().take(order) if rated else ones
        like = like_threshold(table) if rated else None
        days = _days(table["time"]).take(order) if "time" in table.columns else None
        histories = Histories(starts, codes.take(order), ratings, ones)
        return cls(users, items, histories, float(ratings.min() if like is None else like), rated, days)

    def faded(self, half_life: float) -> Histories:
        """Each rating weighs half as much for every `half_life` days between it and its user's latest."""
        if self.days is None:
            raise InputError("a half-life needs ratings with a time column", "half_life")
        starts = self.histories.starts
        ages = np.repeat(np.fmax.reduceat(self.days, starts[:-1]), np.diff(starts)) - self.days
        weights = np.exp2(-np.minimum(np.nan_to_num(ages) / half_life, 40))  # old, but never nothing
        return self.histories._replace(weights=weights.astype(np.float32))


def _days(times: pl.Series) -> Array:
    seconds = times.dt.epoch("s") if times.dtype.is_temporal() else times
    return (seconds / 86_400).to_numpy()
