"""Ratings in the form that methods learn from and are asked with."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..errors import InputError
from ..tables import cells
from ..tables.ratings import rating_scale, read_ratings
from ..threads import in_parallel
from .ids import Ids
from .sparse import Array, Rows, lean_kernel

MOST_RATING = 1e12  # so that sums of squares fit in single precision
FAINTEST = 2.0**-40  # the weight of a rating that is old, but never nothing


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

    @classmethod
    def single(cls, codes: Array, ratings: Array) -> "Histories":
        """One person's, from int64 codes in any order. A code of -1 is left out; of repeats the last wins."""
        starts, items, values = (
            np.zeros(2, np.int64),
            np.empty(len(codes), np.uint32),
            np.empty((2, len(codes)), np.float32),
        )
        size = starts[1] = _distinct(codes.argsort(kind="stable"), codes, ratings, items, values)
        return cls(starts, items[:size], values[0, :size], values[1, :size])

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def rated(self) -> Rows:
        return Rows(self.starts, self.items, self.ratings)

    def liked(self, like: float) -> Rows:
        """The items rated `like` or higher, with their weights."""
        return Rows(self.starts, self.items, self.weights).where(self.ratings >= like)

    def where(self, kept: Array) -> "Histories":
        return self if kept.all() else Histories(*self.rated().where(kept), self.weights[kept])

    def only_likes(self, like: float) -> "Histories":
        """The likes, each as a rating of 1."""
        likes = self.where(self.ratings >= like)
        return likes._replace(ratings=np.ones_like(likes.ratings))

    def between(self, start: int, stop: int) -> "Histories":
        span = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - span.start
        return Histories(starts, self.items[span], self.ratings[span], self.weights[span])

    def take(self, people: Array) -> "Histories":
        if np.array_equal(people, np.arange(self.height)):
            return self
        starts, places = self.rated().places(people)
        return Histories(starts, self.items[places], self.ratings[places], self.weights[places])


@dataclass(frozen=True)
class Feedback:
    """A table of ratings, encoded. Several methods can be fitted on one, and then share its codes."""

    users: Ids
    items: Ids
    histories: Histories
    like: float  # the lowest rating that is a like
    rated: bool  # false where the table only lists likes, which then count as ratings of 1
    graded: bool  # whether the ratings are opinions on a scale, unlike play counts or mere likes
    unrated: float | None  # the rating that means "had it, but gave no opinion"
    days: Array | None = None  # when each rating was given

    @classmethod
    def read(cls, source: Any) -> "Feedback":
        if isinstance(source, Feedback):
            return source
        # Cleaning a frame row by row takes longer than fitting, so first see whether it is clean already.
        if (table := _typed(source)) is not None and (feedback := cls._encode(table))._is_clean():
            return feedback
        if (table := read_ratings(source)).is_empty():
            raise InputError("there are no ratings to learn from")
        return cls._encode(table)

    @classmethod
    def _encode(cls, table: pl.DataFrame) -> "Feedback":
        def encode(start: int, stop: int) -> list[tuple[Ids, Array]]:
            return [Ids.encode(kind, table[kind]) for kind in ("user", "item")[start:stop]]

        (users, people), (items, codes) = chain(*in_parallel(encode, 2, 1 if len(table) > 2**17 else 2))

        # Sorted by item and then by user. The rows' numbers ride along in place of values.
        numbers = np.arange(len(table), dtype=np.uint32).view(np.float32)
        starts, codes, numbers = Rows.of_entries(codes, people, numbers, len(items)).transposed(len(users))
        order, ones = numbers.view(np.uint32), np.ones(len(table), np.float32)
        rated, scale = "rating" in table.columns, rating_scale(table)
        if not -MOST_RATING <= scale.low <= scale.high <= MOST_RATING:
            raise InputError(
                f"ratings from {scale.low:g} to {scale.high:g} pass the limit of ±{MOST_RATING:g}"
            )
        ratings = table["rating"].cast(pl.Float32).to_numpy().take(order) if rated else ones
        days = table["time"].to_numpy().take(order) / 86_400 if "time" in table.columns else None
        like = scale.like if scale.like is not None else min(scale.low, 1) if scale.counts else scale.low
        graded = scale.low < scale.high and not scale.counts
        return cls(
            users, items, Histories(starts, codes, ratings, ones), like, rated, graded, scale.unrated, days
        )

    def _is_clean(self) -> bool:
        """Whether `read_ratings` would leave the table as it is: no repeated pair, and no id to tidy."""
        ids = pl.concat([self.users.series.alias(""), self.items.series.alias("")])
        try:
            return self.histories.rated().ascending() and cells.ids(ids).equals(ids)
        except cells.BadCell:
            return False

    def liking(self, like: float) -> "Feedback":
        if np.float32(like) > (highest := self.histories.ratings.max()):
            raise InputError(f"nothing is a like from {like:g} up: the highest rating is {highest:g}", "like")
        return replace(self, like=like)

    def opinions(self, histories: Histories) -> Histories:
        return histories if self.unrated is None else histories.where(histories.ratings != self.unrated)

    def faded(self, half_life: float) -> Histories:
        """Each rating weighs half as much for every `half_life` days between it and its user's latest."""
        if self.days is None:
            raise InputError(
                "a half-life needs ratings with a time column (a saved model keeps no times)", "half_life"
            )
        starts, days = self.histories.starts, self.days
        ages = np.repeat(np.fmax.reduceat(days, starts[:-1]), np.diff(starts)) - days
        weights = np.maximum(np.exp2(-np.nan_to_num(ages) / half_life), FAINTEST)
        return self.histories._replace(weights=weights.astype(np.float32))


def _typed(source: Any) -> pl.DataFrame | None:
    """A frame that has just the right columns, of the right types and without gaps."""
    if not isinstance(source, pl.DataFrame) or source.is_empty():
        return None
    if not {"user", "item"} <= set(source.columns) <= {"user", "item", "rating", "time"}:
        return None
    return source if all(not column.has_nulls() and _is_plain(column) for column in source) else None


def _is_plain(column: pl.Series) -> bool:
    if column.name in ("user", "item"):
        return column.dtype == pl.String or column.dtype.is_integer()
    if not (column.dtype.is_integer() or column.dtype.is_float()):
        return False
    values = column.to_numpy()
    low, high = values.min(), values.max()
    if column.name == "rating":
        return bool(np.isfinite([low, high]).all())
    return bool(1e8 < low <= high < 1e10 or low == high == 0)  # other numbers may be dates or milliseconds


@lean_kernel
def _distinct(order: Array, codes: Array, ratings: Array, items: Array, values: Array) -> int:
    size, previous = 0, -1
    for place in order:
        if codes[place] >= 0:
            size += codes[place] != previous
            previous = items[size - 1] = codes[place]
            values[0, size - 1], values[1, size - 1] = ratings[place], 1
    return size
