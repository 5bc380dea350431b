"""The titles in a table of items."""

import polars as pl

from ...tables.ids import match_ids
from ...tables.reading import TableSource
from ...tables.titles import Titles
from .features import item_table

_COLUMNS = "title", "name", "book title", "movie title", "item name", "product name", "label"


def read_titles(source: TableSource | None, rated: pl.Series | None = None) -> Titles:
    """From its column of titles or names or, without a header, its second. Ids are spelt as in `rated`."""
    if source is None:
        return Titles({})
    table, key = item_table(source)
    column = table.find(*_COLUMNS) if table.named else next(iter(table.frame.columns[1:]), None)
    ids = table.ids(key) if rated is None else match_ids(table.ids(key), rated, table.name).ids
    pairs = () if column is None else zip(ids, table.texts(column), strict=True)
    return Titles({item: title for item, title in pairs if title})
