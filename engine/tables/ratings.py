"""Who rated what, from a table in any usual layout: a list of ratings, a log of events, or a survey."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Unpack

import polars as pl

from ..errors import InputError, InputWarning
from ..text import counted, listing, quote
from .cells import BadCell
from .events import MOMENT, check_feedback, event_column, event_weights, not_all_likes, refuse_hidden_verdicts
from .frame import RatingsFrame, scale_of
from .names import COUNTS, ID_NAMES, OPINIONS, ROLE_NAMES, is_among, is_id
from .reading import ReadOptions, TableSource, read_table
from .scale import DeclaredScale, Scale, rating_scale, unrated_mark
from .survey import one_column_each, rated_columns
from .table import Table

HEADERS = [name for names in ROLE_NAMES.values() for name in names]


@dataclass(frozen=True, eq=False)
class Ratings:
    """Every row that holds a rating, repeats included."""

    rows: pl.DataFrame  # user and item, and where the table has them rating and time (seconds since 1970)
    table: Table  # the table's own rows, one for each of `rows`
    scale: Scale
    columns: Mapping[str, str]  # the table's column for each of user, item, rating, time and event
    others: tuple[str, ...] = ()  # its remaining columns
    declared: bool = False  # whether the scale was given, and not judged from the values

    def latest(self, warn: bool = False) -> pl.DataFrame:
        """One row for each user and item: the latest by time, or else the last.

        Of events, those of weight 0 are left out, and the heaviest stands unless the latest is negative.
        """
        rows, pair = self.rows, ("user", "item")
        if "event" in self.columns:
            rating = pl.col("rating")
            rows = _in_time_order(rows.filter(rating != 0))
            weight = pl.when(rating.last() < 0).then(rating.last()).otherwise(rating.max())
            rows = rows.group_by(pair, maintain_order=True).agg(weight, pl.exclude("rating").last())
        elif (repeats := self._repeats()).height:
            losers = repeats.filter(~pl.struct(pair).is_last_distinct())["index"]
            rows = rows.filter(pl.repeat(True, rows.height, eager=True).scatter(losers.sort(), False))
            if warn and (note := self.collapsed()):
                warnings.warn(note, InputWarning, stacklevel=3)
        return RatingsFrame.of(rows, self.scale, self.declared)

    def collapsed(self, besides: Iterable[str] = ()) -> str:
        """What `latest` loses where a user's rows for one item differ in other columns; "" if nothing."""
        others = [name for name in self.others if name not in besides and not is_id(name)]
        if not others or "event" in self.columns:
            return ""
        repeats = self._repeats()
        pairs, cells = repeats.select("user", "item"), self.table.frame[repeats["index"]]
        count = pairs.n_unique()
        differing = [name for name in others if pairs.with_columns(cell=cells[name]).n_unique() > count]
        return (
            f"{self.table.name}: {counted(len(pairs) - count, 'row')} left out: only the latest "
            f"of a user and item counts, though they differ in {listing(map(quote, differing), most=5)}"
        ) * bool(differing)

    def _repeats(self) -> pl.DataFrame:
        """The rows that may repeat a pair, by time. Hashes single them out in far less memory than ids."""
        hashes = self.rows.select("user", "item").hash_rows()
        ordered = hashes.sort()
        repeated = ordered[1:].filter(ordered[1:] == ordered[:-1])
        return _in_time_order(self.rows.with_row_index().filter(hashes.is_in(repeated.implode())))


def _in_time_order(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.sort("time", maintain_order=True) if "time" in rows.columns else rows


class RatingOptions(ReadOptions, total=False):
    scale: DeclaredScale  # the lowest and highest rating, "counts" or "likes"
    like: float | None  # the lowest rating that is a like
    feedback: Mapping[str, float] | None  # the weight of each kind of event in a log


def read_ratings(source: TableSource, **options: Unpack[RatingOptions]) -> pl.DataFrame:
    """Columns user and item (text), and rating and time (seconds since 1970) where the source has them.

    Of several rows for one user and item the latest wins. A row whose rating is unknown is left out.
    The frame keeps a declared scale for `fit` and `load`, also when rows are taken from it.
    """
    if (
        isinstance(source, RatingsFrame)
        and source.is_unchanged()
        and all(each is None for each in options.values())
    ):
        return source
    return load_ratings(source, **options).latest(warn=True)


def load_ratings(source: TableSource, **options: Unpack[RatingOptions]) -> Ratings:
    """`expect` names columns that are known to describe users, items or situations."""
    scale, like = options.pop("scale", None), options.pop("like", None)
    feedback = options.pop("feedback", None)
    known = list(options.pop("expect", ()))
    table = read_table(source, **options, expect=[*HEADERS, *known], name="the ratings")  # type: ignore[misc]
    return ratings_in(table, scale=scale or scale_of(source), like=like, feedback=feedback, known=known)


def ratings_in(
    table: Table,
    *,
    item: str | None = None,
    rating: str | None = None,
    users: pl.Series | None = None,
    scale: DeclaredScale = None,
    like: float | None = None,
    feedback: Mapping[str, float] | None = None,
    known: Iterable[str] = (),
) -> Ratings:
    """The ratings of a table that is read already.

    For a joined log, `item` and `rating` name its columns, and `users` may give each row's user.
    """
    check_feedback(feedback or {})
    columns = _by_name(table) if table.named else _by_position(table)
    columns |= {role: table.need(name) for role, name in (("item", item), ("rating", rating)) if name}
    if table.named and not item and not table.find("rating", *ID_NAMES["item"]):
        # A survey may well ask about "Film" or "Weight", so only the plainest names rule one out.
        key = columns.get("user") or table.find("id", "column 1", "Unnamed: 0") or table.id_column("user")
        items = rated_columns(table, key, by_user="user" in columns, scale=scale)
        if items and ("item" not in columns or (columns["item"] in items and len(items) > 2)):
            rows, table = one_column_each(table, key, items)
            others = tuple(name for name in table.frame.columns if name != (key or "user"))
            return _scaled(Ratings(rows, table, Scale(), {"user": key} if key else {}, others), scale, like)
    if users is None:
        columns["user"] = columns.get("user") or table.log_column("user")
    columns["item"] = columns.get("item") or table.log_column("item")
    values = _values(table, columns, feedback, scale)
    if values is not None and values.has_nulls():
        rated = values.is_not_null().arg_true()
        table, values, users = table.take(rated), values[rated], None if users is None else users[rated]
    cells = {
        "user": table.ids(columns["user"]) if users is None else users,
        "item": table.ids(columns["item"]),
    }
    cells |= {} if values is None else {"rating": values}
    rows = pl.DataFrame(cells | ({"time": table.times(columns["time"])} if "time" in columns else {}))
    others = tuple(name for name in table.frame.columns if name not in columns.values())
    if values is None and isinstance(scale, list | tuple):
        raise InputError(
            f'{table.name}: a scale is declared, but there is no column "rating"; use "rename", '
            "or scale: likes (--scale likes) if every row is a like",
            "rating",
        )
    is_opinion = is_among(columns.get("rating", ""), (*OPINIONS, "liked", "like")) or (
        rating and values is not None
    )
    if scale is None and "event" not in columns and (not is_opinion or (rows["rating"] == 1).all()):
        refuse_hidden_verdicts(table, rows, others, known)
    if "event" in columns and feedback:
        scale = Scale.of_feedback(feedback)
    elif scale is None and values is not None:
        scale = "counts" if is_among(columns["rating"], COUNTS + ("weight",) * (values > 100).any()) else None
    return _scaled(Ratings(rows, table, Scale(), columns, others), scale, like)


def _scaled(ratings: Ratings, scale: DeclaredScale, like: float | None) -> Ratings:
    if "rating" in ratings.rows.columns:
        ratings = _without_unrated(ratings, scale)
    try:
        found = rating_scale(ratings.rows, scale, like)
        return replace(ratings, scale=found, declared=scale is not None or like is not None)
    except BadCell as bad:  # in a survey, the column is the item's
        column = ratings.columns.get("rating") or ratings.rows["item"][bad.index or 0]
        raise ratings.table.error(column, bad.index, bad.cause) from None


def _without_unrated(ratings: Ratings, scale: DeclaredScale) -> Ratings:
    """A declared scale settles that a code beyond it, such as −1, means "not rated"."""
    ends = [end for end in scale if isinstance(end, int | float)] if isinstance(scale, list | tuple) else []
    if len(ends) != 2 or (mark := unrated_mark(ratings.rows["rating"])) is None or ends[0] <= mark <= ends[1]:
        return ratings
    kept = (ratings.rows["rating"] != mark).arg_true()
    left_out = counted(len(ratings.rows) - len(kept), "rating")
    note = f'{ratings.table.name}: {left_out} of {mark:g} left out, as that stands for "not rated"'
    warnings.warn(note, InputWarning, stacklevel=2)
    return replace(ratings, rows=ratings.rows[kept], table=ratings.table.take(kept))


def _by_name(table: Table) -> dict[str, str]:
    def is_time(column: str) -> bool:
        """Words such as "evening" and "2PM" tell the situation, not when the rating was given."""
        text = table.frame[column].drop_nulls().head(1000)
        if text.dtype.is_numeric() or text.dtype.is_temporal() or text.dtype.is_nested():
            return bool(len(text)) and (text.dtype.is_numeric() or text.dtype in (pl.Date, pl.Datetime))
        text = text.cast(pl.String)
        text = text.filter(~text.str.contains(r"(?i)^\s*(\?|null|n/?a|)\s*$"))
        return 2 * text.str.contains(r"\d{4}|\d[-/. ]\w+[-/., ]+\d|^\s*[\d.,]+\s*$").sum() > len(text)

    found = {role: role if role in table.written else table.find(*ROLE_NAMES[role]) for role in ROLE_NAMES}
    times = ["time"] if "time" in table.written else filter(None, map(table.find, ROLE_NAMES["time"]))
    found["time"] = next(filter(is_time, times), None)
    return {role: column for role, column in found.items() if column}


def _by_position(table: Table) -> dict[str, str]:
    filled = [column.name for column in table.frame if column.count()]
    if not 2 <= len(filled) <= 4:
        raise InputError(f'{table.name}: there is no header, so name the columns with "columns"')
    timed = len(filled) == 3 and table.frame[filled[2]].head(100).cast(pl.String).str.contains(MOMENT).all()
    return dict(zip(("user", "item", "time") if timed else ROLE_NAMES, filled, strict=False))


def _values(
    table: Table, columns: dict[str, str], feedback: Mapping[str, float] | None, scale: DeclaredScale
) -> pl.Series | None:
    """Each row's rating, or the weight of its event. What goes unused is taken out of `columns`."""
    event, rating = columns.pop("event", None), columns.pop("rating", None)
    rating = rating if rating and (table.frame[rating].count() or not len(table)) else None
    stars = rating if rating and is_among(rating, OPINIONS) else None
    spare = [name for name in table.frame.columns if name not in (*columns.values(), stars)]
    if feedback and (event := event or event_column(table, spare, feedback)):
        columns["event"], opinions = event, None
        if stars:  # a rating says more than its event
            marks = _ratings(table, columns.setdefault("rating", stars)).alias("rating")
            with table.blaming(stars):
                opinions = pl.Series(rating_scale(marks.to_frame(), scale).opinions(marks.to_numpy()))
            opinions = opinions.cast(pl.Float64).set(marks.is_null(), None)
        return event_weights(table, event, feedback, opinions)
    if event and not stars and scale != "likes" and table.texts(event).n_unique() > 1:
        raise not_all_likes(table, event)
    return _ratings(table, columns.setdefault("rating", rating)) if rating else None


def _ratings(table: Table, column: str) -> pl.Series:
    """Numbers, or else yes and no, or like and dislike."""
    if is_among(column, ("weight", *COUNTS)):  # 13.883 plays may well be thousands
        table = replace(table, decimal=table.decimal or "?")
    try:
        return table.numbers(column)
    except InputError:
        words = table.texts(column).str.to_lowercase().replace({"like": "yes", "dislike": "no"})
        worded = replace(table, frame=words.to_frame())
        if not worded.booleans(column, strict=False).count() or table.numbers(column, strict=False).count():
            raise
        return worded.booleans(column).cast(pl.Float64)
