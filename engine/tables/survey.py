"""Ratings laid out as a survey: a row for each user and a column for each item."""

from dataclasses import replace
from statistics import median_low

import polars as pl

from ..errors import InputError
from ..text import listing, quote
from .scale import DeclaredScale
from .table import Table


def as_numbers(text: pl.Series) -> pl.Series | None:
    """The numbers of a column that mostly holds numbers."""
    values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).drop_nulls()
    return values if 2 * len(values) > text.count() else None


def rated_columns(table: Table, key: str | None, by_user: bool, scale: DeclaredScale) -> list[str]:
    """The columns on the scale that most share, so not Age or Height. Empty if this is no survey.

    `by_user` is whether `key` plainly names users, as opposed to rows.
    """
    names = [cells.name for cells in table.frame if cells.name != key and not cells.dtype.is_nested()]
    # A few columns are more likely user, item and rating under strange names, unless each user has one row.
    repeats = len(table) - table.frame[key].n_unique() if key else 0
    if repeats > 0.1 * len(table) or (len(names) < 5 and (key is None or repeats)):
        return []
    numbers = {name: found.sort() for name in names if (found := as_numbers(table.texts(name))) is not None}
    usual_high = median_low([values[-1] for values in numbers.values()] or [0])
    top = next((end for end in (5, 10, 100) if usual_high <= end), float("-inf"))
    top = scale[-1] if isinstance(scale, list | tuple) and scale else top
    # Judged without its highest few, so that a slip is reported, and does not hide the item.
    lows = {
        name: values[0] for name, values in numbers.items() if values[-1 - (len(values) + 40) // 50] <= top
    }
    # Among many columns that start at 1, the odd one that holds a 0 counts something, such as siblings.
    from_one = [name for name, low in lows.items() if low >= 1]
    items = from_one if len(from_one) >= max(20, 0.95 * len(lows)) else list(lows)
    if len(items) < 2:
        return []
    # In a joined log the small numbers are a minority, or are flags and codes that share no range.
    alike = sum(numbers[name][-1] == usual_high > 1 for name in items)
    if not by_user and (
        2 * len(items) <= len(names) or usual_high <= 1 or (len(table) >= 30 and 3 * alike < 2 * len(items))
    ):
        raise InputError(
            f'{table.name}: there are no columns "user" and "item". If each row is one answer in a joined '
            "log, rename its columns to user, item and rating. If it is a survey that rates "
            f'{listing(map(quote, items), most=4)}, give it a column "user"',
            "user",
        )
    return items


def one_column_each(table: Table, key: str | None, items: list[str]) -> tuple[pl.DataFrame, Table]:
    """The ratings user by user, and for each the rest of its row. Without a `key`, users are numbered."""
    users = table.ids(key) if key else table.row_ids()
    ratings = pl.concat([table.numbers(item) for item in items], rechunk=True)
    given = ratings.is_not_null().arg_true()
    given = pl.select(pl.lit(given).sort_by(given % len(table), maintain_order=True)).to_series()
    rows, names = given % len(table), pl.Series([item.strip() for item in items])
    frame = pl.DataFrame({"user": users[rows], "item": names[given // len(table)], "rating": ratings[given]})
    return frame, replace(table, frame=table.frame.with_columns(users.alias(key or "user")).drop(items)).take(
        rows
    )
