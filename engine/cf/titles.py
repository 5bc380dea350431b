"""What people call the items."""

from collections.abc import Container
from typing import Any

from ..errors import InputError
from ..text import fold, listing, quote, suggest
from .attributes import item_table
from .ids import as_id

_COLUMNS = "title", "name", "book title", "movie title", "item name", "product name", "label"


class Titles:
    """From a table of items: its column of titles or names or, without a header, its second."""

    def __init__(self, source: Any = None) -> None:
        self._titles: dict[str, str] = {}
        if source is not None:
            table, key = item_table(source)
            column = table.find(*_COLUMNS) if table.named else next(iter(table.frame.columns[1:]), None)
            if column is not None:
                pairs = zip(table.ids(key), table.texts(column), strict=True)
                self._titles = {item: title for item, title in pairs if title}

    def __bool__(self) -> bool:
        return bool(self._titles)

    def __getitem__(self, item: str) -> str:
        return self._titles.get(item, item)

    def item(self, typed: str, known: Container[str]) -> str:
        """The id that somebody means by an id, a title, or a piece that only one title has."""
        item = as_id(typed)
        if (
            item in known
            or item in self._titles
            or not self
            or (item.isdigit() and fold(item) not in map(fold, self._titles.values()))
        ):
            return item
        wanted, folded = fold(typed), {item: fold(title) for item, title in self._titles.items()}
        found = [item for item, title in folded.items() if title == wanted]
        found = found or [item for item, title in folded.items() if title.rsplit(" (", 1)[0] == wanted]
        found = found or [item for item, title in folded.items() if wanted in title]
        if not found:
            raise InputError(
                f"no item is called {quote(typed)}; {suggest(typed, self._titles.values())}", "item"
            )
        if len(found) > 1:
            choices = listing((f"{quote(self[item])} (id {item})" for item in found), "or", most=6)
            raise InputError(f"{quote(typed)} could be {choices}", "item")
        return found[0]
