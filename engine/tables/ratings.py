"""Who rated what: one row per user and item, from a table in any usual layout."""

import weakref
from collections.abc import Mapping, Sequence
from statistics import median_low

import polars as pl

from ..errors import InputError
from ..text import listing, quote
from .header import ID_NAMES
from .reading import TableSource, read_table
from .scale import Scale, like_threshold, rating_scale
from .table import Table

__all__ = ["Scale", "like_threshold", "rating_scale", "read_ratings"]

_OPINIONS = ("rating", "ratings", "book rating", "user rating", "score", "stars", "overall", "grade", "vote")
_COUNTS = ("weight", "plays", "play count", "count", "listen count", "clicks", "views", "quantity")
_NAMES = {
    "user": ID_NAMES["user"],
    "item": (*ID_NAMES["item"], "title"),
    "rating": (*_OPINIONS, *_COUNTS, "liked", "like", "preference", "value", "label"),
    "time": ("time", "timestamp", "date", "datetime", "rated at", "created at", "unix review time", "ts"),
}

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
    expect = [name for names in _NAMES.values() for name in names]
    table = read_table(
        source, columns=columns, rename=rename, expect=expect, encoding=encoding, name="the ratings"
    )
    found = _columns(table)
    ratings = _latest(_one_row_each(table, found) if "item" in found else _one_column_each(table))
    _returned[id(ratings)] = ratings.clone()
    weakref.finalize(ratings, _returned.pop, id(ratings), None)
    return ratings


def _is_unchanged(frame: pl.DataFrame) -> bool:
    copy = _returned.get(id(frame))
    return copy is not None and copy.schema == frame.schema and copy.equals(frame)


def _columns(table: Table) -> dict[str, str]:
    """The column for each role. Without one for the item, the table has a column per item."""
    names = table.frame.columns
    if not table.named or names == [str(at) for at in range(len(names))]:
        filled = [name for name in names if table.frame[name].count()]
        if not 2 <= len(filled) <= 4:
            raise InputError(f'{table.name}: the file has no header, so name its columns with "columns"')
        return dict(zip(_NAMES, filled, strict=False))
    found = {role: column for role in _NAMES if (column := _find(table, role))}
    if "user" not in found and "item" in found and len(names) > 10:  # a survey's question about "Film"
        return {}
    if "item" in found:
        found["user"] = found.get("user") or table.need("user")
    return found


def _find(table: Table, role: str) -> str | None:
    ids_first = sorted(_NAMES[role], key=lambda name: not name.endswith("id"))
    return table.find(role, *ids_first)


def _one_row_each(table: Table, found: dict[str, str]) -> pl.DataFrame:
    reads = {"user": Table.ids, "item": Table.ids, "rating": _ratings, "time": Table.times}
    frame = pl.DataFrame({role: read(table, found[role]) for role, read in reads.items() if role in found})
    if "rating" not in found:
        _refuse_unnamed_ratings(table, found)
        return frame
    if len(table) and not frame["rating"].count():
        return frame.drop("rating")
    return frame.drop_nulls("rating")


def _ratings(table: Table, column: str) -> pl.Series:
    try:
        return table.numbers(column)
    except InputError as not_numbers:
        try:
            return table.booleans(column).cast(pl.Float64)
        except InputError:
            raise not_numbers from None


def _refuse_unnamed_ratings(table: Table, found: dict[str, str]) -> None:
    """Passing over ratings under an unknown name would turn every dislike into a like."""
    others = [name for name in table.frame.columns if name not in found.values()]
    scales = {
        name: cells for name, cells in _numeric(table, others).items() if not name.startswith("column ")
    }
    if suspects := [name for name, cells in scales.items() if cells.abs().le(10).all()]:
        raise InputError(
            f'{table.name}: there is no column "rating", but {listing(map(quote, suspects), "or")} may hold '
            'ratings; rename it to "rating", or remove it if every row is a like',
            "rating",
        )


def _numeric(table: Table, names: list[str]) -> dict[str, pl.Series]:
    """The columns that mostly hold numbers. A stray word in one of them reads as null here."""
    columns = {}
    for name in names:
        if not table.frame[name].dtype.is_nested():
            text = table.texts(name)
            values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            if 2 * values.count() > text.count():
                columns[name] = values.drop_nulls()
    return columns


def _one_column_each(table: Table) -> pl.DataFrame:
    key = table.id_column("user") or table.find(*ID_NAMES["user"]) or table.find("column 1")
    items = _on_common_scale(_numeric(table, [name for name in table.frame.columns if name != key]))
    if len(items) < 2 or (table.find("rating") and table.frame.width < 10):
        table.need("item" if key else "user")
    users = table.ids(key) if key else table.row_ids()
    wide = pl.DataFrame({str(at): table.numbers(item) for at, item in enumerate(items)})
    ratings = wide.select(
        rating=pl.concat_list(pl.all()), user=users, item=pl.lit([i.strip() for i in items])
    )
    return ratings.explode("item", "rating").select("user", "item", "rating").drop_nulls("rating")


def _on_common_scale(columns: dict[str, pl.Series]) -> list[str]:
    """The columns within the ends that most columns share; Age and Height lie outside them."""
    spans = {name: (cells.sort()[0], cells.sort()[-1]) for name, cells in columns.items()}
    if not spans:
        return []
    usual_high = median_low(high for _, high in spans.values())
    top = next((end for end in (5, 10, 100) if usual_high <= end), float("inf"))
    lows = {name: low for name, (low, high) in spans.items() if high <= top}
    # Among many columns that start at 1, the odd one that holds a 0 counts something, such as siblings.
    from_one = [name for name, low in lows.items() if low >= 1]
    return from_one if len(from_one) >= max(20, 0.95 * len(lows)) else list(lows)


def _latest(ratings: pl.DataFrame) -> pl.DataFrame:
    pairs = ratings.select("user", "item").hash_rows()
    if pairs.n_unique() == ratings.height:
        return ratings
    ordered = ratings.with_row_index()
    if "time" in ratings.columns:
        ordered = ordered.sort("time", maintain_order=True)
    return ordered.unique(["user", "item"], keep="last").sort("index").drop("index")
