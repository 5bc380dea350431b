"""The sparse user × item matrix of ratings, with its ids: what every numeric method learns from."""

from dataclasses import dataclass, replace
from itertools import chain
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..errors import InputError
from ..numeric.archive import RATINGS, State, StateReader, require
from ..numeric.arrays import Array, Floats, Ints, Mask
from ..numeric.csr import CSR
from ..ragged import starts_of
from ..threads import in_parallel
from . import cells
from .index import IdIndex
from .ratings import rating_scale, read_ratings
from .reading import TableSource

MAX_RATING = 1e12  # so that sums of squares fit in single precision
MIN_WEIGHT = 2.0**-40  # an old rating fades, but never to nothing

_HEADER: dict[str, type | tuple[type, ...]] = {
    "like": (int, float),
    "rated": bool,
    "graded": bool,
    "unrated": (int, float, NoneType),
}


class Histories(NamedTuple):
    """Some users' ratings: a CSR matrix with two values for each entry. Item codes ascend within a row."""

    starts: Ints  # int64
    items: Ints  # uint32
    ratings: Floats  # float32
    weights: Floats  # float32: 1, or less for a rating that has faded with age

    @classmethod
    def of(cls, starts: Array, items: Array, ratings: Array | None = None) -> "Histories":
        """From the three arrays of a CSR matrix with sorted columns. The ratings default to 1."""
        return cls(*CSR.of(starts, items, ratings), np.ones(len(items), np.float32))

    @classmethod
    def single(cls, codes: Ints, ratings: Floats) -> "Histories":
        """One user's, from item codes in any order. A code of −1 is left out; of repeats the last wins."""
        order = codes.argsort(kind="stable")
        items = codes[order]
        kept = items >= 0
        kept[:-1] &= items[:-1] != items[1:]
        items = items[kept]
        return cls.of(np.array([0, len(items)]), items, ratings[order[kept]])

    @property
    def height(self) -> int:
        return len(self.starts) - 1

    def rated(self) -> CSR:
        """The matrix of ratings."""
        return CSR(self.starts, self.items, self.ratings)

    def liked(self, like: float) -> CSR:
        """The items rated `like` or higher, with their weights."""
        return CSR(self.starts, self.items, self.weights).where(self.ratings >= like)

    def where(self, kept: Mask) -> "Histories":
        return self if kept.all() else Histories(*self.rated().where(kept), self.weights[kept])

    def only_likes(self, like: float) -> "Histories":
        """The likes, each as a rating of 1."""
        likes = self.where(self.ratings >= like)
        return likes._replace(ratings=np.ones_like(likes.ratings))

    def between(self, start: int, stop: int) -> "Histories":
        span = slice(self.starts[start], self.starts[stop])
        starts = self.starts[start : stop + 1] - span.start
        return Histories(starts, self.items[span], self.ratings[span], self.weights[span])

    def take(self, users: Ints) -> "Histories":
        if len(users) == self.height and np.array_equal(users, np.arange(self.height)):
            return self
        starts, positions = self.rated().positions(users)
        return Histories(starts, self.items[positions], self.ratings[positions], self.weights[positions])


@dataclass(frozen=True)
class Interactions:
    """A table of ratings in codes, with a history for each user. Methods fitted on one share its codes."""

    users: IdIndex
    items: IdIndex
    histories: Histories
    like: float  # the lowest rating that is a like
    rated: bool  # false where the table only lists likes, which then count as ratings of 1
    graded: bool  # whether the ratings are opinions on a scale, unlike play counts or mere likes
    unrated: float | None  # the rating that means "had it, but gave no opinion"
    days: Floats | None = None  # when each rating was given

    @classmethod
    def read(cls, source: "TableSource | Interactions") -> "Interactions":
        """From anything that `read_ratings` takes."""
        if isinstance(source, Interactions):
            return source
        # Cleaning a frame row by row takes longer than fitting, so first see whether it is clean already.
        if (table := _typed(source)) is not None and (encoded := cls._encode(table))._is_clean():
            return encoded
        if (table := read_ratings(source)).is_empty():
            raise InputError("there are no ratings to learn from")
        return cls._encode(table)

    @classmethod
    def _encode(cls, table: pl.DataFrame) -> "Interactions":
        def encode(start: int, stop: int) -> list[tuple[IdIndex, Ints]]:
            return [IdIndex.encode(kind, table[kind]) for kind in ("user", "item")[start:stop]]

        (users, rows), (items, columns) = chain(*in_parallel(encode, 2, 1 if len(table) > 2**17 else 2))
        order = np.argsort(rows * len(items) + columns)
        rated, scale = "rating" in table.columns, rating_scale(table)
        if not -MAX_RATING <= scale.low <= scale.high <= MAX_RATING:
            raise InputError(
                f"ratings from {scale.low:g} to {scale.high:g} pass the limit of ±{MAX_RATING:g}"
            )
        ratings = table["rating"].cast(pl.Float32).to_numpy().take(order) if rated else None
        histories = Histories.of(starts_of(np.bincount(rows)), columns.take(order), ratings)
        days = table["time"].to_numpy().take(order) / 86_400 if "time" in table.columns else None
        like = scale.like if scale.like is not None else min(scale.low, 1) if scale.counts else scale.low
        graded = scale.low < scale.high and not scale.counts
        return cls(users, items, histories, like, rated, graded, scale.unrated, days)

    def header(self) -> dict[str, object]:
        """What the ratings mean, for the header of a saved file."""
        return {field: getattr(self, field) for field in _HEADER}

    def get_state(self) -> State:
        ids: State = {"users": self.users.names, "items": self.items.names}
        return ids | {"known": self.histories.rated(), "weights": self.histories.weights}

    @classmethod
    def from_state(cls, header: dict[str, Any], state: StateReader) -> "Interactions":
        """The inverse of `header` and `get_state`. Times are not kept."""
        require(all(isinstance(header.get(field, ...), kind) for field, kind in _HEADER.items()), "header")
        require(all(abs(header[field] or 0) <= MAX_RATING for field in ("like", "unrated")), "header")
        users, items = IdIndex("user", state.names("users")), IdIndex("item", state.names("items"))
        rated = state.csr("known", len(users), len(items), RATINGS)
        histories = Histories(*rated, state.numbers("weights", len(rated.columns), within=(MIN_WEIGHT, 1)))
        restored = cls(users, items, histories, **{field: header[field] for field in _HEADER})
        require(len(restored.opinions(histories).items), "known")
        return restored

    def _is_clean(self) -> bool:
        """Whether `read_ratings` would leave the table as it is: no repeated pair, and no id to tidy."""
        ids = pl.concat([self.users.series.alias(""), self.items.series.alias("")])
        try:
            return self.histories.rated().is_canonical() and cells.ids(ids).equals(ids)
        except cells.BadCell:
            return False

    def with_like(self, like: float) -> "Interactions":
        """With another threshold for a like."""
        if np.float32(like) > (highest := self.histories.ratings.max()):
            raise InputError(f"nothing is a like from {like:g} up: the highest rating is {highest:g}", "like")
        return replace(self, like=like)

    def opinions(self, histories: Histories) -> Histories:
        """Without the entries that only say "had it"."""
        return histories if self.unrated is None else histories.where(histories.ratings != self.unrated)

    def faded(self, half_life: float) -> Histories:
        """Each rating weighs half as much for every `half_life` days between it and its user's latest."""
        if self.days is None:
            raise InputError(
                "a half-life needs ratings with a time column (a saved model keeps no times)", "half_life"
            )
        starts, days = self.histories.starts, self.days
        ages = np.repeat(np.fmax.reduceat(days, starts[:-1]), np.diff(starts)) - days
        weights = np.maximum(np.exp2(-np.nan_to_num(ages) / half_life), MIN_WEIGHT)
        return self.histories._replace(weights=weights.astype(np.float32))


def _typed(source: object) -> pl.DataFrame | None:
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
