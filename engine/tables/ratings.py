"""Who rated what: one row per user and item, from a table in any usual layout."""

import re
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import replace

import polars as pl

from ..errors import InputError
from ..text import fold_name, listing, quote
from .header import ID_NAMES, NOUNS
from .reading import TableSource, read_table
from .scale import Scale, rating_scale
from .survey import number_spans, one_column_each, rated_columns
from .table import Table

__all__ = ["Scale", "rating_scale", "read_ratings"]

_OPINIONS = ("rating", "ratings", "book rating", "user rating", "score", "stars", "overall", "grade", "vote")
_COUNTS = ("weight", "plays", "play count", "count", "listen count", "clicks", "views", "quantity")
_NAMES = {
    "user": (*ID_NAMES["user"], *NOUNS["user"], "username"),
    "item": (*ID_NAMES["item"], *NOUNS["item"], "title"),
    "rating": (*_OPINIONS, *_COUNTS, "liked", "like", "preference", "value", "label"),
    "time": ("time", "timestamp", "date", "datetime", "rated at", "created at", "unix review time", "ts"),
}
HEADERS = [name for names in _NAMES.values() for name in names]

_MOMENT = r"^\s*(\d{9}|\d+[-/]\d+[-/]\d)"

# Frames that read_ratings returned, by identity, each with a copy to show that it is unchanged.
_returned: dict[int, pl.DataFrame] = {}


def read_ratings(
    source: TableSource,
    *,
    encoding: str | None = None,
    columns: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
) -> pl.DataFrame:
    """Columns user and item (text), and rating and time (seconds since 1970) where the source has them.

    Of several rows for one user and item the latest wins: by time, or else the last.
    A row whose rating is unknown is no rating, and is left out.
    """
    if isinstance(source, pl.DataFrame) and not rename and _is_unchanged(source):
        return source
    table = read_table(
        source, columns=columns, rename=rename, expect=HEADERS, encoding=encoding, name="the ratings"
    )
    ratings = _in_any_layout(table)
    del table  # as text, it is larger than the ratings
    ratings = _latest(ratings)
    _returned[id(ratings)] = ratings.clone()
    weakref.finalize(ratings, _returned.pop, id(ratings), None)
    return ratings


def ratings_in(table: Table) -> pl.DataFrame:
    """The same, from a table that is read already."""
    return table.frame if _is_unchanged(table.frame) else _latest(_in_any_layout(table))


def _is_unchanged(frame: pl.DataFrame) -> bool:
    copy = _returned.get(id(frame))
    return copy is not None and copy.schema == frame.schema and copy.equals(frame)


def _in_any_layout(table: Table) -> pl.DataFrame:
    if not table.named:
        return _one_row_each(table, _by_position(table))
    found = {role: column for role in _NAMES if (column := _find(table, role))}
    key = found.get("user") or table.find("id", "column 1", "Unnamed: 0") or table.id_column("user")
    # A survey may well ask about "Film" or "Weight", so only the plainest names rule one out.
    if not table.find("rating", *ID_NAMES["item"]):
        items = rated_columns(table, key)
        if items and ("item" not in found or (found["item"] in items and len(items) > 2)):
            return one_column_each(table, key, items)
    user, item = found.get("user") or table.log_column("user"), found.get("item") or table.log_column("item")
    found = {"user": user, "item": item} | found
    if "rating" not in found:
        _refuse_unnamed_ratings(table, [name for name in table.frame.columns if name not in found.values()])
    return _one_row_each(table, found)


def _find(table: Table, role: str) -> str | None:
    return role if role in table.written else table.find(*_NAMES[role])


def _by_position(table: Table) -> dict[str, str]:
    filled = [column.name for column in table.frame if column.count()]
    if not 2 <= len(filled) <= 4:
        raise InputError(f'{table.name}: there is no header, so name the columns with "columns"')
    timed = len(filled) == 3 and table.frame[filled[2]].head(100).cast(pl.String).str.contains(_MOMENT).all()
    return dict(zip(("user", "item", "time") if timed else _NAMES, filled, strict=False))


def _one_row_each(table: Table, found: dict[str, str]) -> pl.DataFrame:
    reads = {"user": Table.ids, "item": Table.ids, "rating": _ratings, "time": Table.times}
    columns = {role: read(table, found[role]) for role, read in reads.items() if role in found}
    frame = pl.DataFrame({role: cells for role, cells in columns.items() if cells.count() or not len(table)})
    return frame.drop_nulls("rating") if "rating" in frame.columns else frame


def _ratings(table: Table, column: str) -> pl.Series:
    if fold_name(column) in map(fold_name, _COUNTS):  # 13.883 plays may well be thousands
        table = replace(table, decimal=table.decimal or "?")
    try:
        return table.numbers(column)
    except InputError as not_numbers:
        try:
            return table.booleans(column).cast(pl.Float64)
        except InputError:
            raise not_numbers from None


def _refuse_unnamed_ratings(table: Table, others: list[str]) -> None:
    """Passing over ratings under an unknown name would turn every dislike into a like."""
    named = [name for name in others if not re.search(r"(?i)id$|^column |^unnamed|^index$", name)]
    spans = number_spans(table, named)
    if suspects := [name for name, (low, high) in spans.items() if -10 <= low < high <= 10]:
        raise InputError(
            f'{table.name}: there is no column "rating", but {listing(map(quote, suspects), "or")} may hold '
            'ratings; rename it to "rating", or remove it if every row is a like',
            "rating",
        )


def _latest(ratings: pl.DataFrame) -> pl.DataFrame:
    """Hashes single out the few rows that may repeat; comparing every pair of ids takes gigabytes."""
    pairs = ratings.select("user", "item").hash_rows()
    ordered = pairs.sort()
    repeated = ordered[1:].filter(ordered[1:] == ordered[:-1])
    if repeated.is_empty():
        return ratings
    rivals = ratings.with_row_index().filter(pairs.is_in(repeated.implode()))
    if "time" in ratings.columns:
        rivals = rivals.sort("time", maintain_order=True)
    losers = rivals.filter(~pl.struct("user", "item").is_last_distinct())["index"]
    return ratings.filter(pl.repeat(True, ratings.height, eager=True).scatter(losers.sort(), False))
