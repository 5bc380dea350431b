"""Who rated what, from a table in any usual layout: a list of ratings, a log of events, or a survey."""

import warnings
import weakref
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Unpack

import polars as pl

from ..errors import InputError, InputWarning
from ..text import counted, fold, fold_name, listing, quote
from .cells import BadCell, refuse
from .names import ID_ENDING, ID_NAMES, NOUNS
from .reading import ReadOptions, TableSource, read_table
from .scale import DeclaredScale, Scale, rating_scale
from .survey import as_numbers, one_column_each, rated_columns
from .table import Table

_OPINIONS = ("rating", "ratings", "book rating", "user rating", "score", "stars", "overall", "grade", "vote")
_COUNTS = ("plays", "play count", "count", "listen count", "clicks", "views", "quantity")
_NAMES = {
    "user": (*ID_NAMES["user"], *NOUNS["user"], "username"),
    "item": (*ID_NAMES["item"], *NOUNS["item"], "title"),
    "rating": (*_OPINIONS, "weight", *_COUNTS, "liked", "like", "preference", "value", "label"),
    "time": ("time", "timestamp", "date", "datetime", "rated at", "created at", "unix review time", "ts"),
    "event": ("event", "action", "event type", "interaction"),
}
HEADERS = [name for names in _NAMES.values() for name in names]
_MOMENT = r"^\s*(\d{9}|\d+[-/.]\d+[-/.]\d)"
_MOST_KINDS = 20  # a column with more different words than this does not say what happened

# Frames that `latest` returned, by identity, each with a copy to show that it is unchanged, and its scale.
_returned: dict[int, tuple[pl.DataFrame, Scale]] = {}


@dataclass(frozen=True, eq=False)
class Ratings:
    """Every row that holds a rating, repeats included."""

    rows: pl.DataFrame  # user and item, and where the table has them rating and time (seconds since 1970)
    table: Table  # the table's own rows, one for each of `rows`
    scale: Scale
    columns: Mapping[str, str]  # the table's column for each of user, item, rating, time and event
    others: tuple[str, ...] = ()  # its remaining columns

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
        rows = rows.clone()
        _returned[id(rows)] = rows.clone(), self.scale
        weakref.finalize(rows, _returned.pop, id(rows), None)
        return rows

    def collapsed(self, besides: Iterable[str] = ()) -> str:
        """What `latest` loses where a user's rows for one item differ in other columns; "" if nothing."""
        others = [name for name in self.others if name not in besides and not _is_id(name)]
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
    The frame keeps its scale for `fit` and `load` as long as it is unchanged.
    """
    if (
        isinstance(source, pl.DataFrame)
        and not any(options.values())
        and options.get("like") is None
        and scale_of(source)
    ):
        return source
    return load_ratings(source, **options).latest(warn=True)


def scale_of(source: object) -> Scale | None:
    """The scale of a frame that `read_ratings` returned, unless the frame has changed since."""
    copy, scale = _returned.get(id(source), (None, None))
    if copy is None or not isinstance(source, pl.DataFrame):
        return None
    return scale if copy.schema == source.schema and copy.equals(source) else None


def load_ratings(source: TableSource, **options: Unpack[RatingOptions]) -> Ratings:
    """`expect` names columns that are known to describe users, items or situations."""
    scale, like, feedback = (
        options.pop("scale", None),
        options.pop("like", None),
        options.pop("feedback", None),
    )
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
    if values is None and scale not in ("likes", "counts"):
        _refuse_hidden_verdicts(table, rows, others, known)
    if "event" in columns and feedback:
        scale = Scale.of_feedback(feedback)
    elif scale is None and _is_among(columns.get("rating", ""), _COUNTS):
        scale = "counts"
    return _scaled(Ratings(rows, table, Scale(), columns, others), scale, like)


def _scaled(ratings: Ratings, scale: DeclaredScale, like: float | None) -> Ratings:
    try:
        return replace(ratings, scale=rating_scale(ratings.rows, scale, like))
    except BadCell as bad:  # in a survey, the column is the item's
        column = ratings.columns.get("rating") or ratings.rows["item"][bad.index or 0]
        raise ratings.table.error(column, bad.index, bad.cause) from None


def _is_among(column: str, names: Iterable[str]) -> bool:
    return fold_name(column) in map(fold_name, names)


def _is_id(column: str) -> bool:
    return bool(ID_ENDING.search(column)) or fold(column).startswith(("column ", "unnamed", "index"))


def _by_name(table: Table) -> dict[str, str]:
    def is_time(column: str) -> bool:
        """Words such as "evening" and "2PM" tell the situation, not when the rating was given."""
        text = table.frame[column].drop_nulls().head(1000)
        if text.dtype != pl.String:
            return bool(len(text)) and text.dtype != pl.Time
        text = text.filter(~text.str.contains(r"(?i)^\s*(\?|null|n/?a|)\s*$"))
        return 2 * text.str.contains(r"\d{4}|\d[-/. ]\w+[-/., ]+\d|^\s*[\d.,]+\s*$").sum() > len(text)

    found = {role: role if role in table.written else table.find(*_NAMES[role]) for role in _NAMES}
    times = ["time"] if "time" in table.written else filter(None, map(table.find, _NAMES["time"]))
    found["time"] = next(filter(is_time, times), None)
    return {role: column for role, column in found.items() if column}


def _by_position(table: Table) -> dict[str, str]:
    filled = [column.name for column in table.frame if column.count()]
    if not 2 <= len(filled) <= 4:
        raise InputError(f'{table.name}: there is no header, so name the columns with "columns"')
    timed = len(filled) == 3 and table.frame[filled[2]].head(100).cast(pl.String).str.contains(_MOMENT).all()
    return dict(zip(("user", "item", "time") if timed else _NAMES, filled, strict=False))


def _values(
    table: Table, columns: dict[str, str], feedback: Mapping[str, float] | None, scale: DeclaredScale
) -> pl.Series | None:
    """Each row's rating, or the weight of its event. What goes unused is taken out of `columns`."""
    event, rating = columns.pop("event", None), columns.pop("rating", None)
    if rating and len(table) and not table.frame[rating].count():
        rating = None
    weights = {fold(kind): float(weight) for kind, weight in (feedback or {}).items()}
    if weights and not event:  # under whatever header the declared kinds stand
        spare = (
            cells.name
            for cells in table.frame
            if cells.name not in columns.values() and cells.dtype in (pl.String, pl.Boolean)
        )
        event = next(
            (
                name
                for name in spare
                if any(fold(kind or "") in weights for kind in table.texts(name).unique().head(_MOST_KINDS))
            ),
            None,
        )
    if weights and event:
        columns["event"] = event
        kinds = table.texts(event, weights)
        meanings = {kind: weights.get(fold(kind)) for kind in kinds.drop_nulls().unique()}
        values = kinds.replace_strict(meanings, default=None, return_dtype=pl.Float64)
        if rating and rating != event and _is_among(rating, _OPINIONS):  # a rating says more than its event
            marks = pl.DataFrame({"rating": table.numbers(rating)})
            with table.blaming(rating):
                opinions = pl.Series(
                    rating_scale(marks, scale).opinions(marks["rating"].to_numpy()), dtype=pl.Float64
                )
            values = opinions.zip_with(marks["rating"].is_not_null(), values)
        with table.blaming(event):
            refuse(
                values.is_null(),
                kinds.fill_null(""),
                f'{{}} has no weight under "feedback", which has {listing(weights)}',
            )
        return values
    if event and not (rating and _is_among(rating, _OPINIONS)) and table.texts(event).n_unique() > 1:
        raise _not_all_likes(table, event)
    if not rating:
        return None
    columns["rating"] = rating
    if _is_among(rating, ("weight", *_COUNTS)):  # 13.883 plays may well be thousands
        table = replace(table, decimal=table.decimal or "?")
    try:
        return table.numbers(rating)
    except InputError:
        words = table.texts(rating).str.to_lowercase().replace({"like": "yes", "dislike": "no"})
        worded = replace(table, frame=words.to_frame())
        if not worded.booleans(rating, strict=False).count() or table.numbers(rating, strict=False).count():
            raise
        return worded.booleans(rating).cast(pl.Float64)


def _refuse_hidden_verdicts(
    table: Table, rows: pl.DataFrame, others: Iterable[str], known: Iterable[str]
) -> None:
    """Without ratings every row is a like, so no other column may be one that tells likes from dislikes."""
    for name in others:
        if _is_id(name) or table.frame[name].dtype.is_nested():
            continue
        text = table.texts(name)
        numbers, kinds = as_numbers(text), text.n_unique()
        if (
            kinds < 2
            or text.str.contains(_MOMENT).all()
            or _is_among(name, [*known, *_NAMES["time"], *_NAMES["item"], *_NAMES["user"], "name"])
        ):
            continue
        if kinds > _MOST_KINDS and (numbers is None or (numbers.abs() > 100).any()):
            continue
        if numbers is not None and (numbers.abs() > 1000).any():
            continue
        # One value for each item, or for each user, describes them, if there are rows enough to show it.
        groups = (pl.DataFrame({"id": rows[role], "cell": text}) for role in ("user", "item"))
        if len(rows) < 30 or not any(
            len(rows) / 2 >= each.n_unique() == each["id"].n_unique() for each in groups
        ):
            raise _not_all_likes(table, name)


def _not_all_likes(table: Table, column: str) -> InputError:
    text = table.texts(column)
    kinds = text.drop_nulls().unique(maintain_order=True).head(_MOST_KINDS)
    mend = (
        f'{quote(column)} may hold ratings. If so, rename it to "rating" (--rename "{column}=rating")'
        if as_numbers(text) is not None
        else f"the column {quote(column)} has {listing(map(quote, kinds), most=5)}, "
        f"so not every row may be a like. "
        f'Weigh each kind with "feedback", as in --feedback "{kinds[0]}=1,{kinds[-1]}=0"'
    )
    rest = (
        ""
        if _is_among(column, _NAMES["event"])
        else "; if every row is a like, say scale: likes (--scale likes)"
    )
    return InputError(f'{table.name}: there is no column "rating", and {mend}{rest}', "rating")
