"""The sparse user × item matrix of ratings, with its ids: what every numeric method learns from."""

from dataclasses import asdict, dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..errors import InputError
from ..numeric.archive import RATINGS, State, StateReader, require
from ..numeric.arrays import Array, Floats, Ints, Mask
from ..numeric.csr import CSR
from ..ragged import starts_of
from ..threads import in_parallel, refuse_tables_after_fork
from .cells import BadCell
from .frame import scale_of
from .ids import id_cells
from .index import IdIndex
from .ratings import read_ratings
from .reading import TableSource
from .scale import DeclaredScale, Scale, rating_scale

MAX_RATING = 1e12  # so that sums of squares fit in single precision
MIN_WEIGHT = 2.0**-40  # an old rating fades, but never to nothing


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
    scale: Scale
    rated: bool  # false where the table only lists likes, which then count as ratings of 1
    days: Floats | None = None  # when each rating was given

    @classmethod
    def read(
        cls, source: "TableSource | Interactions", scale: DeclaredScale = None, like: float | None = None
    ) -> "Interactions":
        """From anything that `read_ratings` takes. Unless they are given, `scale` and `like` are inferred."""
        refuse_tables_after_fork()
        if isinstance(source, Interactions):
            if not source.rated or (scale is None and like is None):
                return source
            ratings = pl.DataFrame({"rating": source.histories.ratings})
            return replace(source, scale=rating_scale(ratings, scale or source.scale, like))
        # Cleaning a frame row by row takes longer than fitting, so first see whether it is clean already.
        if (table := _typed(source)) is None or not (found := cls._encode(table))._is_clean():
            if (table := read_ratings(source, scale=scale)).is_empty():
                raise InputError("there are no ratings to learn from")
            found = cls._encode(table)
        return replace(found, scale=rating_scale(table, scale or scale_of(table), like))

    @property
    def like(self) -> float:
        """The lowest rating that is a like, rounded as the ratings are."""
        return float(np.float32(self.scale.like))

    @classmethod
    def _encode(cls, table: pl.DataFrame) -> "Interactions":
        def encode(start: int, stop: int) -> list[tuple[IdIndex, Ints]]:
            return [IdIndex.encode(kind, table[kind]) for kind in ("user", "item")[start:stop]]

        (users, rows), (items, columns) = chain(*in_parallel(encode, 2, 1 if len(table) > 2**17 else 2))
        order = np.argsort(rows * len(items) + columns)
        rated = "rating" in table.columns
        if rated and not table["rating"].is_between(-MAX_RATING, MAX_RATING).all():
            raise InputError(f"some ratings pass the limit of ±{MAX_RATING:g}")
        ratings = table["rating"].cast(pl.Float32).to_numpy().take(order) if rated else None
        histories = Histories.of(starts_of(np.bincount(rows)), columns.take(order), ratings)
        days = table["time"].to_numpy().take(order) / 86_400 if "time" in table.columns else None
        return cls(users, items, histories, Scale(), rated, days)

    def header(self) -> dict[str, object]:
        """What the ratings mean, for the header of a saved file."""
        meaning = asdict(self.scale)
        del meaning["known"]
        return meaning | {"rated": self.rated, "graded": self.scale.graded}

    def get_state(self) -> State:
        ids: State = {"users": self.users.names, "items": self.items.names}
        return ids | {"known": self.histories.rated(), "weights": self.histories.weights}

    @classmethod
    def from_state(cls, header: dict[str, Any], state: StateReader) -> "Interactions":
        """The inverse of `header` and `get_state`. Times are not kept."""
        users, items = IdIndex("user", state.names("users")), IdIndex("item", state.names("items"))
        rated = state.csr("known", len(users), len(items), RATINGS)
        histories = Histories(*rated, state.numbers("weights", len(rated.columns), within=(MIN_WEIGHT, 1)))
        require(isinstance(header.get("rated"), bool) and len(rated.values), "header")
        restored = cls(users, items, histories, _saved_scale(header, rated.values), header["rated"])
        require(len(restored.opinions(histories).items), "known")
        return restored

    def _is_clean(self) -> bool:
        """Whether `read_ratings` would leave the table as it is: no repeated pair, and no id to tidy."""
        ids = pl.concat([self.users.series.alias(""), self.items.series.alias("")])
        try:
            return self.histories.rated().is_canonical() and id_cells(ids).equals(ids)
        except BadCell:
            return False

    def opinions(self, histories: Histories) -> Histories:
        """Without the entries that only say "had it"."""
        unrated = self.scale.unrated
        return histories if unrated is None else histories.where(histories.ratings != unrated)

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


def _saved_scale(header: dict[str, Any], ratings: Floats) -> Scale:
    """The first saved models record only `like`, `graded` and `unrated`. Their ratings tell the rest."""

    def number(field: str, default: float | None = None, optional: bool = False) -> Any:
        value = header.get(field, default)
        require(
            optional if value is None else type(value) in (int, float) and abs(value) <= MAX_RATING, "header"
        )
        return value

    graded, like, unrated = header.get("graded"), number("like"), number("unrated", optional=True)
    lowest, highest = float(ratings.min()), float(ratings.max())
    low, high = number("low", min(lowest, 1) if graded else lowest), number("high", highest)
    usual = Scale.between(low, high).dislike if graded and unrated is None else None
    dislike = number("dislike", usual if usual is not None and usual < like else None, optional=True)
    counts = header.get("counts", not graded and low < high)
    require(isinstance(graded, bool) and isinstance(counts, bool) and low <= high, "header")
    return Scale(low, high, like, dislike, counts, unrated)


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
