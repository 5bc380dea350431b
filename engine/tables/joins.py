"""Joining a side table to a main table by id, so that no row and no column is lost."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import InputError
from ..text import fold, quote
from . import cells
from .ids import codes_in, match_ids, near_ids

if TYPE_CHECKING:
    from .table import Table

SHORTEST_MISSPELT = 5  # letters; among shorter ids, most are one edit from another


class ColumnPart(NamedTuple):
    """The cells that one file gives to a column of a joined table."""

    table: "Table"
    column: str
    rows: NDArray[np.int64]  # for each row of `table`, the main table's row; −1 if it has none
    unsure: NDArray[np.bool_]  # true where the id is only a near miss of that row's
    doubt: str = "a row without its exact id may be about it"  # what is said of the unsure ones

    @classmethod
    def whole(cls, table: "Table", column: str) -> "ColumnPart":
        return cls(table, column, np.arange(len(table)), np.zeros(len(table), bool))


def join(main: "Table", key: str, side: "Table", side_key: str, strict: bool = True) -> "Table":
    """The main table with the side table's other columns: a list for each id, or null if it has no row.

    Ids match regardless of case and spacing, and a column that both tables have is merged. A looser near
    miss is an error; with `strict=False` it is marked as unsure, and so is a likely typing error.
    """
    ids = main.ids(key, strict=False)
    known = ids.drop_nulls().unique(maintain_order=True)
    match = match_ids(side.ids(side_key), known, side.name)
    near = near_ids(match.unmatched, known)
    if strict and near:
        written, meant = next(iter(near.items()))
        cause = f"{quote(written)} is nearly {quote(meant)} of {main.name}; spell it the same in both"
        raise side.error(side_key, (match.ids == written).arg_true()[0], cause)
    if not strict:
        near = _misspelt(match.unmatched, known) | near
    unsure = match.ids.is_in(list(near)).to_numpy()
    firsts = np.append((ids.is_first_distinct() & ids.is_not_null()).arg_true().to_numpy().astype(int), -1)
    rows = firsts[codes_in(known, match.ids.replace(near) if near else match.ids)]
    # Rows of the main table that repeat an id share the side rows of the first.
    own_rows = firsts[codes_in(known, ids)]
    frame, joined = main.frame, dict(main.joined)
    for column in side.frame.columns:
        if column == side_key or main.find(column) == key:
            continue
        name, parts = main.find(column), [ColumnPart(side, column, rows, unsure)]
        if name:
            parts = [*(_filled(each, rows[~unsure]) for each in main.parts(name)), *parts]
        lists = [_as_lists(each.table.frame[each.column], as_text=bool(name)) for each in parts]
        joined[name or column] = JoinedColumn(tuple(parts), own_rows)
        frame = frame.with_columns(joined[name or column].union(lists).alias(name or column))
    return replace(main, frame=frame, joined=joined)


def _filled(part: ColumnPart, given: NDArray[np.int64]) -> ColumnPart:
    """The part without its empty cells in the rows for which another table has a cell."""
    column = part.table.frame[part.column]
    empty = column.is_null() | (column.str.strip_chars() == "" if column.dtype == pl.String else False)
    return part._replace(rows=np.where(empty.to_numpy() & np.isin(part.rows, given), -1, part.rows))


def _as_lists(column: pl.Series, as_text: bool) -> pl.Series:
    """`as_text` gives the columns of two tables one type."""
    if cells.is_list(column):
        return cells.sets(column) if as_text else column
    return (cells.written(column) if as_text else column).reshape((-1, 1)).arr.to_list()


def _misspelt(unknown: pl.Series, known: pl.Series) -> dict[str, str]:
    """For each unknown id, a known one with the same digits and about one edit between their letters.

    Two words are that close if deleting a letter from one or both makes them equal, so no pair is compared.
    """

    def variants(ids: Iterable[str]) -> Iterator[tuple[str, str]]:
        for id_ in ids:
            word = fold(id_)
            yield word, id_
            yield from ((word[:at] + word[at + 1 :], id_) for at, each in enumerate(word) if each.isalpha())

    def digits(ids: pl.Series) -> pl.Series:
        return ids.str.replace_all(r"\D", "")

    wordy = rf"(?:\p{{L}}.*){{{SHORTEST_MISSPELT}}}"
    unknown = unknown.filter(unknown.str.contains(wordy))
    if unknown.is_empty():
        return {}
    meant = dict(variants(known.filter(digits(known).is_in(digits(unknown).implode()))))
    return {id_: meant[variant] for variant, id_ in variants(unknown if meant else ()) if variant in meant}


class JoinedColumn(NamedTuple):
    parts: tuple[ColumnPart, ...]
    firsts: NDArray[np.int64]  # for each row of the main table, the first with its id; −1 without an id

    def union(self, lists: Sequence[pl.Series]) -> pl.Series:
        """From a column of lists for each part, the distinct members for each row of the main table."""
        found = pl.concat(
            pl.DataFrame({"row": part.rows, "cell": column}).filter(~part.unsure)
            for part, column in zip(self.parts, lists, strict=True)
        ).filter(pl.col("cell").is_not_null() & (pl.col("row") >= 0))
        members = pl.col("cell").explode(empty_as_null=False).drop_nulls().unique(maintain_order=True)
        by_row = found.group_by("row").agg(members)
        return pl.DataFrame({"row": self.firsts}).join(by_row, "row", "left", maintain_order="left")["cell"]

    def error(self, index: int, cause: str) -> InputError:
        """Blames the id's row whose value the cause quotes, or else its first."""
        own = [
            (part, int(at)) for part in self.parts for at in np.flatnonzero(part.rows == self.firsts[index])
        ]
        if not own:
            return InputError(
                f"{self.parts[-1].table.name}: a row is missing: {cause}", self.parts[-1].column
            )

        def is_quoted(part: ColumnPart, at: int) -> bool:
            values = cells.sets(part.table.frame[part.column][at : at + 1]).to_list()[0] or ()
            return any(fold(quote(value)) in fold(cause) for value in values)

        part, at = next((each for each in own if is_quoted(*each)), own[0])
        return part.table.error(part.column, at, cause)
