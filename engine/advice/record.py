"""Who thought what of which item, in codes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..ragged import gathered, owners, starts_of
from ..tables.ids import codes_in
from ..tables.ratings import scale_of
from ..tables.scale import rating_scale
from .arrays import Array, matrix

UNKNOWN, DISLIKE, NEUTRAL, LIKE = range(-2, 2)  # UNKNOWN is "doesn't know it"


class Marks(NamedTuple):
    """What ratings mean, and which ratings stand for a plain like and a plain dislike."""

    like: float  # and above
    dislike: float  # and below
    high: float
    low: float

    @classmethod
    def of(cls, ratings: pl.DataFrame) -> "Marks":
        scale = scale_of(ratings) or rating_scale(ratings)
        if scale.like is not None and scale.dislike is not None:
            return cls(scale.like, scale.dislike, max(scale.high, scale.like), min(scale.low, scale.dislike))
        like = min(scale.low, 1) if scale.like is None else scale.like
        dislike = 0 if like > 0 else like - 1
        return cls(like, dislike, max(like, 1), dislike)

    @classmethod
    def guessed(cls, ratings: Iterable[float | None]) -> "Marks":
        """With no table to tell the scale: thumbs up to 1, then five stars, then ten points."""
        highest = max((rating for rating in ratings if rating is not None), default=0)
        return cls(0.5, 0, 1, -1) if highest <= 1 else cls(4, 2, 5, 1) if highest <= 5 else cls(8, 3, 10, 1)

    def opinions(self, ratings: Array) -> Array:
        opinions = (ratings >= self.like).astype(np.int8) - (ratings <= self.dislike)
        return np.where(np.isnan(ratings), np.int8(UNKNOWN), opinions)


class Histories(NamedTuple):
    """Some people's opinions, as compressed rows."""

    starts: Array
    items: Array
    opinions: Array

    @classmethod
    def of(cls, people: Iterable[Mapping[int, int]]) -> "Histories":
        """From each person's {item: opinion}."""
        rows = [sorted(history.items()) for history in people]
        pairs = np.fromiter(chain.from_iterable(chain.from_iterable(rows)), np.int32).reshape(-1, 2)
        return cls(
            starts_of(np.array([len(row) for row in rows], int)), pairs[:, 0], pairs[:, 1].astype(np.int8)
        )

    @property
    def lengths(self) -> Array:
        return self.starts[1:] - self.starts[:-1]

    def row(self, person: int) -> tuple[Array, Array]:
        span = slice(self.starts[person], self.starts[person + 1])
        return self.items[span], self.opinions[span]

    def how_many(self, entries: Array) -> Array:
        """For each person, how many of their entries are true."""
        ends: Array = entries.nonzero()[0].searchsorted(self.starts)
        return ends[1:] - ends[:-1]

    def where(self, kept: Array) -> "Histories":
        places = kept.nonzero()[0]
        return Histories(places.searchsorted(self.starts), self.items[places], self.opinions[places])

    def take(self, people: Array) -> "Histories":
        """Person −1 has no history."""
        lengths = np.where(people < 0, 0, self.starts[people + 1] - self.starts[people])
        starts, places = gathered(self.starts[people], lengths)
        return Histories(starts, self.items[places], self.opinions[places])

    def followed_by(self, others: "Histories") -> "Histories":
        starts = np.concatenate([self.starts, others.starts[1:] + self.starts[-1]])
        return Histories(
            starts, np.append(self.items, others.items), np.append(self.opinions, others.opinions)
        )

    def owners(self) -> Array:
        return owners(self.starts)

    def matrix(self, width: int, values: Array | None = None) -> Any:
        """A row for each person, with 1 or the value for each entry."""
        values = np.ones(len(self.items), np.float32) if values is None else values.astype(np.float32)
        return matrix(self.starts, self.items, values, width)


@dataclass(frozen=True)
class Record:
    """The ratings table. Ids are sorted, so that nothing depends on the order of its rows."""

    users: pl.Series
    items: pl.Series
    histories: Histories
    marks: Marks

    @classmethod
    def of(cls, ratings: pl.DataFrame) -> "Record":
        users, items = (ratings[name].unique().sort() for name in ("user", "item"))
        marks = Marks.of(ratings)
        opinions = marks.opinions(ratings["rating"].to_numpy()) if "rating" in ratings.columns else LIKE
        # One sort of packed numbers is several times as fast as sorting by a key.
        keys = (
            codes_in(users, ratings["user"]) << 34
            | codes_in(items, ratings["item"]) << 2
            | opinions - UNKNOWN
        )
        keys.sort()
        starts = keys.searchsorted(np.arange(len(users) + 1) << 34)
        histories = Histories(starts, (keys >> 2).astype(np.int32), (keys & 3).astype(np.int8) + UNKNOWN)
        return cls(users, items, histories, marks)

    @cached_property
    def user_codes(self) -> dict[str, int]:
        return {user: code for code, user in enumerate(self.users)}
