"""Ratings laid out as a survey: a row for each user and a column for each item."""

from statistics import median_low

import polars as pl

from .table import Table


def rated_columns(table: Table, key: str | None) -> list[str]:
    """The columns on the scale that most share, so not Age or Height. None if this is no survey."""
    names = [name for name in table.frame.columns if name != key]
    # A few columns are more likely user, item and rating under strange names, unless each user has one row.
    if len(names) < 5 and (key is None or table.frame[key].n_unique() < len(table)):
        return []
    spans = number_spans(table, names)
    usual_high = median_low([high for _, high in spans.values()] or [0])
    top = next((end for end in (5, 10, 100) if usual_high <= end), float("-inf"))
    lows = {name: low for name, (low, high) in spans.items() if high <= top}
    # Among many columns that start at 1, the odd one that holds a 0 counts something, such as siblings.
    from_one = [name for name, low in lows.items() if low >= 1]
    items = from_one if len(from_one) >= max(20, 0.95 * len(lows)) else list(lows)
    return items if len(items) > 1 else []


def number_spans(table: Table, names: list[str]) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each column that mostly holds numbers."""
    spans = {}
    for name in names:
        if not table.frame[name].dtype.is_nested():
            text = table.texts(name)
            values = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            if 2 * values.count() > text.count():
                spans[name] = (values[values.arg_min() or 0], values[values.arg_max() or 0])
    return spans


def one_column_each(table: Table, key: str | None, items: list[str]) -> pl.DataFrame:
    """Without a `key`, users are numbered by row."""
    users = table.ids(key) if key else table.row_ids()
    ratings = pl.concat([table.numbers(item) for item in items], rechunk=True)
    given = ratings.is_not_null().arg_true()
    given = pl.select(
        pl.lit(given).sort_by(given % len(table), maintain_order=True)
    ).to_series()  # user by user
    names = pl.Series([item.strip() for item in items])
    return pl.DataFrame(
        {"user": users[given % len(table)], "item": names[given // len(table)], "rating": ratings[given]}
    )
