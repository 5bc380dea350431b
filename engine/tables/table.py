"""A user's table: its columns found by name, read by type, and its faults placed."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, Literal, TypeVar

import polars as pl

from ..errors import InputError
from ..text import fold, fold_name, listing, near_miss, quote
from . import cells, numbers, times
from .ids import id_cells, id_cells_or_null
from .joins import ColumnPart, JoinedColumn
from .names import ID_ENDING, ID_NAMES, LOG_NAMES, NOUNS, OTHER_NOUNS

Read = TypeVar("Read")


@dataclass(frozen=True, eq=False)
class Table:
    """Typed reads return a Series, row for row, with null for unknown; a bad cell raises InputError.

    With `strict=False` a bad cell is null too.
    """

    name: str
    frame: pl.DataFrame
    rows: range | pl.Series  # each row's number, as the user sees it
    start: int = 0  # how many rows earlier parts of a scan held
    progress: float = 1  # the share of the source that is read, with this part
    decimal: str = ""  # the file's decimal mark, where known
    named: bool = True  # false if neither the file nor the caller named the columns
    written: Mapping[str, str] = field(default_factory=dict)  # the file's name for each renamed column
    joined: Mapping[str, JoinedColumn] = field(default_factory=dict)
    unheaded: Sequence[str] = ()  # the columns whose cell in the header is blank
    long_rows: tuple[int, ...] = ()  # the numbers of those that had too many cells, and are read as unknown

    def __len__(self) -> int:
        return self.frame.height

    @cached_property
    def _by_folded_name(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for column in self.frame.columns:
            columns.setdefault(fold_name(column), []).append(column)
        return columns

    def find(self, *names: str) -> str | None:
        """The column for the first of the names that has one, regardless of case and spacing."""
        for name in names:
            match self._by_folded_name.get(fold_name(name)):
                case [column]:
                    return column
                case [*twins]:
                    shown = listing(quote(twin.strip()) for twin in twins)
                    raise InputError(
                        f"{self.name}: the columns {shown} cannot be told apart; rename one", name
                    )
        return None

    def need(self, *names: str) -> str:
        if (column := self.find(*names)) is not None:
            return column
        lack = f"{self.name}: there is no column {quote(names[0])}"
        if not self.named:
            raise InputError(
                f'{lack}; the file has no header, so name its columns with "columns" (or use "header")',
                names[0],
            )
        hint = near_miss(names[0], self.frame.columns)
        hint = hint or 'use "rename", or "header" and "separator" if those are not its columns'
        found = f"the columns are {listing(map(quote, self.frame.columns), most=30) or 'none'}"
        raise InputError(f"{lack}; {found}; {hint}", names[0])

    def continuations(self, column: str) -> list[str]:
        """Columns that may hold more of a set: `allergens 2`, `allergen`, and those unheaded next to it."""
        names = self.frame.columns
        alike = re.compile(rf"{re.escape(fold_name(column).removesuffix('s'))}s?(\W?\d+)?")
        overflow = takewhile(self.unheaded.__contains__, names[names.index(column) + 1 :])
        return [*(name for name in names if name != column and alike.fullmatch(fold_name(name))), *overflow]

    def id_column(self, kind: Literal["user", "item"], besides: Iterable[str] = ()) -> str | None:
        """The column of users' or items' ids. One renamed to `kind` comes first, and a bare `id` late.

        Last comes a first column that is headed like an id and holds ids, unless it is among `besides`.
        """
        names = [name for name in ID_NAMES[kind] if name != "artist id"]  # a song's artist is not its id
        if found := kind if kind in self.written else self.find(*names, "id", *ID_NAMES[kind]):
            return found
        if (first := self.leading_key(besides)) is None:
            return None
        nouns = {*NOUNS[kind], *OTHER_NOUNS[kind]} - {"artist"}
        return first if ID_ENDING.search(first) or fold(first) in nouns else None

    def leading_key(self, besides: Iterable[str] = ()) -> str | None:
        """The first column, if it tells nearly all rows apart."""
        if not self.frame.width or fold_name(self.frame.columns[0]) in map(fold_name, besides):
            return None
        first = self.frame.to_series()[:1000]
        plain = not first.dtype.is_nested() and first.dtype != pl.Object
        return first.name if plain and first.drop_nulls().n_unique() >= 0.9 * len(first) else None

    def log_column(self, kind: Literal["user", "item"]) -> str:
        """The column of ids in a table that has many rows for each."""
        named = self.id_column(kind, besides=self.frame.columns[:1])
        return named or self.need(kind, *LOG_NAMES[kind])

    def name_column(self) -> str | None:
        """What items are called: `name`, `title`, or the like of `Course name`."""
        nouns = [noun for noun in (*NOUNS["item"], *OTHER_NOUNS["item"]) if noun != "artist"]
        return self.find("name", "title", *(f"{noun} {word}" for noun in nouns for word in ("name", "title")))

    def row_ids(self) -> pl.Series:
        """Ids for a table that has none: its rows, numbered from 1."""
        return (
            pl.int_range(self.start + 1, self.start + len(self) + 1, eager=True).cast(pl.String).alias("id")
        )

    def take(self, indexes: pl.Series) -> "Table":
        """Some rows, which keep their numbers."""
        rows = indexes + self.rows.start if isinstance(self.rows, range) else self.rows[indexes]
        return replace(self, frame=self.frame[indexes], rows=rows)

    def error(self, column: str, index: int | None, cause: str) -> InputError:
        """The fault of one cell, whose `index` counts this table's rows from 0, or of a whole column."""
        if column in self.joined and index is not None:
            return self.joined[column].error(index, cause)
        if index is not None and self.rows[int(index)] in self.long_rows:
            cause = "the row has too many cells; put double quotes around a cell with several values"
        row = "" if index is None else f" row {self.rows[int(index)]},"
        return InputError(
            f"{self.name},{row} column {quote(self.written.get(column, column))}: {cause}", column
        )

    @contextmanager
    def blaming(self, column: str) -> Iterator[None]:
        """Gives a BadCell its place."""
        try:
            yield
        except cells.BadCell as bad:
            raise self.error(column, bad.index, bad.cause) from None

    def ids(self, column: str, strict: bool = True) -> pl.Series:
        return self._read(column, id_cells if strict else id_cells_or_null)

    def texts(self, column: str, keep: Iterable[str] = (), strict: bool = True) -> pl.Series:
        """`keep` holds declared values, which stay even if they look like marks for unknown."""
        return self._read(column, cells.texts, keep, strict=strict)

    def numbers(self, column: str, strict: bool = True) -> pl.Series:
        return self._read(column, numbers.numbers, self._decimal(column), strict=strict)

    def booleans(self, column: str, strict: bool = True) -> pl.Series:
        return self._read(column, cells.booleans, strict=strict)

    def times(self, column: str, strict: bool = True) -> pl.Series:
        """Seconds since 1970, as Float64."""
        return self._read(column, times.times, self._decimal(column), strict=strict)

    def dates(self, column: str, strict: bool = True) -> pl.Series:
        """The calendar day as written, as Date."""
        return self._read(column, times.dates, self._decimal(column), strict=strict)

    def sets(self, column: str, keep: Iterable[str] = ()) -> pl.Series:
        """Lists of text. A declared value in `keep` stays whole even if it holds a separator."""
        if join := self.joined.get(column):
            return join.union([part.table.sets(part.column, keep) for part in join.parts]).alias(column)
        return self._read(column, cells.sets, keep)

    def mappings(self, column: str) -> list[Any]:
        """Nested cells as Python values, whether they are stored as structs, lists or JSON text."""
        return self._read(column, cells.mappings)

    def parts(self, column: str) -> tuple[ColumnPart, ...]:
        """Where a column's cells are: in this table, or in each of those that were joined."""
        return self.joined[column].parts if column in self.joined else (ColumnPart.whole(self, column),)

    def with_cells(self, column: pl.Series) -> "Table":
        """A table of just this column, which is read with the conventions of this table's file."""
        return replace(self, frame=column.to_frame(), rows=range(len(column)), joined={})

    def _decimal(self, column: str) -> str:
        return self.joined[column].parts[-1].table.decimal if column in self.joined else self.decimal

    def _read(self, column: str, read: Callable[..., Read], *options: object, strict: bool = True) -> Read:
        if column not in self._by_folded_name.get(fold_name(column), ()):
            column = self.need(column)
        try:
            return read(self.frame.get_column(column), *options)
        except cells.BadCell as bad:
            if not strict and bad.alike is not None:
                rest = self.frame.with_columns(
                    pl.when(~bad.alike.fill_null(False)).then(self.frame[column]).alias(column)
                )
                return replace(self, frame=rest)._read(column, read, *options, strict=False)
            raise self.error(column, bad.index, bad.cause) from None
        except pl.exceptions.PolarsError:
            cause = f"values of type {self.frame[column].dtype} cannot be read as {read.__name__}"
            raise self.error(column, None, cause) from None
