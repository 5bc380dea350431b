"""The titles in a table of items."""

from ...tables.reading import TableSource
from ...tables.titles import Titles
from .features import item_table

_COLUMNS = "title", "name", "book title", "movie title", "item name", "product name", "label"


def read_titles(source: TableSource | None) -> Titles:
    """From its column of titles or names or, without a header, its second."""
    if source is None:
        return Titles({})
    table, key = item_table(source)
    column = table.find(*_COLUMNS) if table.named else next(iter(table.frame.columns[1:]), None)
    pairs = () if column is None else zip(table.ids(key), table.texts(column), strict=True)
    return Titles({item: title for item, title in pairs if title})
