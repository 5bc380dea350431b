"""The catalogue: the items on offer, their facet values, and the cells that could not be read."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import InputError
from ..frames.conditions import terms_in
from ..frames.knowledge import Knowledge
from ..frames.lookalikes import LookalikeIndex, Thesaurus
from ..frames.nodes import Path
from ..frames.vocabulary import Facet
from ..tables import Table
from ..tables.ids import codes_in
from ..text import fold, listing, quote
from .columns import (
    BLANK,
    CellReader,
    Cells,
    ItemColumn,
    Rows,
    as_written,
    parse_scalars,
    parse_sets,
    read_word_in_cell,
)
from .facet_columns import banned_values, further_columns, read_facet_cells, values_without_column


def id_column(table: Table, knowledge: Knowledge) -> str:
    """Items without ids go by their names."""
    return table.id_column("item", besides=knowledge.facets) or table.name_column() or table.need("item")


def found_values(table: Table, knowledge: Knowledge) -> dict[str, set[str]]:
    """What a catalogue adds to the `from_data` facets."""
    return {
        name: {written for written in cells.values["value"].unique() if not facet.find(written)}
        for name, facet in knowledge.facets.items()
        if facet.open and (cells := read_facet_cells(CellReader(table), facet, knowledge))
    }


class Catalogue:
    """Built from a table in memory, and immutable. An item's number here is called its row.

    Table rows with the same id are one item. Its score is the weighted mean, over the facets that are tastes,
    of the mean belief in its values. That is linear in the beliefs: item `rows[k]` gains `shares[k]` times
    the belief in value `values[k]`, and the entries of item i run from `starts[i]` to `starts[i + 1]`.
    """

    def __init__(self, table: Table, knowledge: Knowledge) -> None:
        self.table, self.knowledge = table, knowledge
        #: What is worth telling the user, though no error.
        self.notes: list[str] = []
        self.key, self.name_column = id_column(table, knowledge), table.name_column()
        self.ids, self.names, self._reader = self._identify()
        self.thesaurus = Thesaurus([*knowledge.facets.values(), *knowledge.attributes.values()])
        self.index = {item: row for row, item in enumerate(self.ids)}
        #: The cells of each facet that has columns.
        self.facets: dict[str, Cells] = {}
        self._lacking: dict[str, set[str]] = {}
        for facet in knowledge.facets.values():
            self._read(facet)
        self.rows, self.values, self.shares = self._score_terms()
        self.starts = np.searchsorted(self.rows, np.arange(len(self) + 1))
        self._remember()

    def _remember(self) -> None:
        self.having = lru_cache(4096)(self._having)
        self.doubts = lru_cache(1024)(self._doubts)
        self._lookalikes = lru_cache(None)(self._lookalike_index)

    def __getstate__(self) -> dict[str, object]:
        return {name: part for name, part in vars(self).items() if not callable(part)}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._remember()

    def __len__(self) -> int:
        return len(self.ids)

    def __bool__(self) -> bool:
        """One without items is still a catalogue: nothing is on offer."""
        return True

    @property
    def table_items(self) -> Rows:
        """For each row of the table, the item that it belongs to, or −1."""
        return self._reader.items[:-1]

    def with_table(self, table: Table) -> "Catalogue":
        """On a table with the same rows, ids, names and facets. Only other columns, such as stock, differ."""
        other = copy.copy(self)
        other.table, other._reader = table, copy.copy(self._reader)
        other._reader.table = table
        other.having, other.doubts, other._lookalikes = self.having, self.doubts, self._lookalikes
        return other

    def _identify(self) -> tuple[list[str], list[str], CellReader]:
        """The ids, the names, and a reader that knows to which item each row of the table belongs."""
        table = self.table
        written, names = table.ids(self.key, strict=False), pl.Series([None] * len(table), dtype=pl.String)
        if self.name_column:
            lists = table.frame[self.name_column]
            own = table.with_cells(lists.list.first() if self.name_column in table.joined else lists)
            names = own.texts(self.name_column, keep=("none", "na", "nan"), strict=False)
        is_first = written.is_first_distinct() & written.is_not_null()
        if len(table) and not is_first.any():
            raise table.error(self.key, 0, "no row has an id")
        ids = written.filter(is_first)
        repeated = written.is_not_null() & ~is_first
        for lines, remark in (
            (
                table.long_rows,
                "too many cells, so they are unknown; put double quotes around a cell with several values",
            ),
            ([table.rows[at] for at in written.is_null().arg_true()], "no id, and cannot be offered"),
            (
                [table.rows[at] for at in repeated.arg_true()],
                "the id of an earlier row; the item has the values of both",
            ),
        ):
            if lines:
                subject = "row {} has" if len(lines) == 1 else "rows {} have"
                self.notes.append(f"{table.name}: {subject.format(listing(lines, most=5))} {remark}")
        # A row with neither id nor name may go on with the item above, as under a spreadsheet's merged cell.
        goes_on = written.is_null() & names.is_null()
        items = codes_in(ids, written.zip_with(~goes_on, written.forward_fill()))
        reader = CellReader(table, items, goes_on.to_numpy())
        return ids.to_list(), names.filter(is_first).fill_null(ids).to_list(), reader

    def _read(self, facet: Facet) -> None:
        name, file = facet.name, self.table.name
        self._lacking[name] = values_without_column(self.table, facet, self.knowledge)
        if unchecked := sorted(self._lacking[name].intersection(banned_values(self.knowledge, name))):
            raise InputError(
                f"{file}: there is no column {quote(name)}, so the ban on "
                f"{listing(unchecked)} cannot be checked; add it, or a 0/1 column for each value",
                name,
            )
        if (cells := read_facet_cells(self._reader, facet, self.knowledge)) is None:
            if facet.taste:
                self.notes.append(f"{file} has no column {quote(name)}, so that facet ranks nothing")
            return
        self.facets[name] = cells
        if facet.taste and (causes := cells.misread["cause"].unique(maintain_order=True).to_list()):
            self.notes.append(f"{file}: {listing(causes, most=3)}, so that adds nothing to a score")

    def _score_terms(self) -> tuple[Rows, Rows, NDArray[np.float64]]:
        """`rows`, `values` and `shares`. An undeclared value adds nothing, but takes its share."""
        tastes = [each for each in map(self.knowledge.facets.__getitem__, self.facets) if each.taste]
        total, size = sum(facet.weight for facet in tastes) or 1.0, len(self.knowledge.values)
        parts = [(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))]
        for facet in (each for each in tastes if each.values):
            cells, first = self.facets[facet.name], self.knowledge.value_index[facet.name, facet.values[0]]
            codes = codes_in(pl.Series(facet.values), cells.values["value"])
            pairs = cells.values["row"].to_numpy() * size + first + codes
            rows, values = np.divmod(np.unique(pairs[codes >= 0]), size)
            counts = np.bincount(rows, minlength=len(self))
            counts[cells.misread["row"].to_numpy()] += 1
            parts.append((rows, values, facet.weight / total / counts[rows]))
        rows, values, shares = map(np.concatenate, zip(*parts, strict=True))
        order = np.argsort(rows, kind="stable")
        return rows[order], values[order], shares[order]

    def stocked(self, facet: str) -> list[str]:
        """The values of a facet that some item has."""
        return sorted(self.facets[facet].values["value"].unique().to_list()) if facet in self.facets else []

    def _having(self, facet: str, value: str) -> Rows:
        """The items that surely have a value."""
        return self.facets[facet].rows_with(value) if facet in self.facets else np.zeros(0, np.int64)

    def _doubts(self, facet: str, value: str) -> Cells:
        """The faults that leave open whether an item has a value: cells not read, and look-alikes."""
        if facet not in self.facets or value in self._lacking[facet]:
            return Cells.all_faulty(len(self), f"there is no column for {facet}: {value}")
        cells = self.facets[facet]
        if self.is_identifier(facet):
            return Cells(cells.entries.clear(), len(self))
        alike = self._lookalikes(facet).find(value) if self.knowledge.facets[facet].open else []
        return Cells(pl.concat([cells.faults_about(value), cells.lookalikes(alike, value)]), len(self))

    def _lookalike_index(self, facet: str) -> LookalikeIndex:
        return LookalikeIndex(self.stocked(facet), self.thesaurus)

    def is_identifier(self, name: str) -> bool:
        """Whether a column holds the ids or the names, which mean one item and nothing like it."""
        column = self.table.find(name) or (self.key if fold(name) in ("id", "item") else None)
        return column is not None and column in (self.key, self.name_column)

    def column(self, name: str, sort: str, dash_is_empty: bool = False) -> ItemColumn:
        """A column or facet for a requirement. `sort` is number, boolean, date, text or set."""
        facet = self.knowledge.facets.get(self.knowledge.facet_names.find(name) or "")
        if sort in ("text", "set") and facet and facet.name in self.facets:
            cells = self.facets[facet.name]
            if dash_is_empty:
                cells = read_facet_cells(self._reader, facet, self.knowledge, dash_is_empty) or cells
            return ItemColumn.of_sets(cells, cells)
        column = self.table.need(name, *([self.key] if fold(name) == "id" else []))
        if sort not in ("text", "set"):
            cells = self._reader.read(column, partial(parse_scalars, sort=sort))
            return ItemColumn.of_numbers(cells, may_be_several=sort == "number")
        texts = self._reader.read(column, _parse_whole)
        if self.is_identifier(column):
            return ItemColumn.of_sets(texts, texts)
        spoken = self._spoken()

        def read(word: str) -> str | None:
            return word if fold(word) in spoken else read_word_in_cell(word, dash_is_empty)

        further = further_columns(self.table, column, self.knowledge) if sort == "set" else []
        members = self._reader.read_several(column, further, partial(parse_sets, keep=spoken, read=read))
        return ItemColumn.of_sets(members, texts)

    @contextmanager
    def needed_at(self, path: Path, need: str) -> Iterator[None]:
        """Adds to the error of a missing column which line of the knowledge needs it."""
        try:
            yield
        except InputError as error:
            raise InputError(f"{error}\n{self.knowledge.source.place(path)} {need}", error.field) from None

    def _spoken(self) -> set[str]:
        """The values that requirements speak of, folded; in a cell, these are no marks for unknown."""
        words: set[object] = set()
        for term in (term for each in self.knowledge.item_conditions for term in terms_in(each.condition)):
            if term.origin == "person":
                words |= self.knowledge.attributes[term.value].spellings.keys() - {
                    "none" * (term.sort == "set")
                }
            elif term.origin == "constant":
                words |= term.value if isinstance(term.value, frozenset) else {term.value}
        return {word for word in words if isinstance(word, str)}

    def values_of(self, row: int) -> list[tuple[str, str]]:
        """An item's values in the facets that are tastes."""
        own = self.values[self.starts[row] : self.starts[row + 1]]
        return [self.knowledge.values[value] for value in own]


def _parse_whole(table: Table, column: str) -> pl.DataFrame:
    """A Parser that takes each cell for one value."""
    cells = pl.DataFrame({"value": as_written(table, column)}).with_row_index()
    return cells.with_columns(cause=pl.when(pl.col("value").is_null()).then(pl.lit(BLANK)))
