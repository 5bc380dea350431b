"""What people call the items."""

from collections import defaultdict
from collections.abc import Container, Mapping
from functools import cached_property

from ..errors import InputError
from ..text import fold, fold_all, listing, quote, suggest


class Titles:
    def __init__(self, titles: Mapping[str, str]) -> None:
        """`titles` is by id."""
        self._titles = titles

    def __bool__(self) -> bool:
        return bool(self._titles)

    def __getitem__(self, item: str) -> str:
        return self._titles.get(item, item)

    @cached_property
    def _called(self) -> list[list[str]]:
        """Each item's id, title, and title less a year or the like in brackets, all folded."""
        titles = fold_all(list(self._titles.values()))
        return [fold_all(list(self._titles)), titles, [title.rsplit(" (", 1)[0] for title in titles]]

    @cached_property
    def _indexes(self) -> list[dict[str, list[str]]]:
        """The items by each of those."""
        indexes: list[dict[str, list[str]]] = [defaultdict(list) for _ in self._called]
        for index, words in zip(indexes, self._called, strict=True):
            for word, item in zip(words, self._titles, strict=True):
                index[word].append(item)
        return indexes

    @cached_property
    def _words(self) -> frozenset[str]:
        """Far quicker to build than the indexes, and all that a misspelling needs."""
        return frozenset[str]().union(*self._called)

    def find(self, typed: str) -> str | None:
        """The id that somebody means by an id or a whole title. It is an error if it could be several."""
        if typed in self._titles:
            return typed
        if (wanted := fold(typed)) not in self._words:
            return None
        return self._only(typed, next(index[wanted] for index in self._indexes if wanted in index))

    def item(self, typed: str, known: Container[str]) -> str:
        """The same, where a piece that only one title has serves too."""
        if typed in known or not self:
            return typed
        if (found := self.find(typed)) or typed.isdigit():
            return found or typed
        if found := self.having(typed):
            return found
        raise InputError(f"no item is called {quote(typed)}; {suggest(typed, self._titles.values())}", "item")

    def having(self, piece: str) -> str | None:
        """The one item whose title has this piece. A number is no piece."""
        wanted = fold(piece)
        pieces = [item for item, title in zip(self._titles, self._called[1], strict=True) if wanted in title]
        return None if wanted.isdigit() else self._only(piece, pieces)

    def _only(self, typed: str, found: list[str]) -> str | None:
        if len(found) > 1:
            choices = listing((f"{quote(self[item])} (id {item})" for item in found), "or", most=6)
            raise InputError(f"{quote(typed)} could be {choices}", "item")
        return next(iter(found), None)
