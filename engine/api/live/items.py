"""Stored changes to items, laid over the catalogue's files cell by cell.

The store's cell holds, unless the file has changed that cell since and the cell can withhold the item. Nobody
can then tell which is right, so the item must pass with both numbers; any other such cell counts as unknown.
"""

import datetime
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
import polars as pl

from ...advice.catalogue import Catalogue
from ...advice.columns import CellReader, Cells, as_written, comparable, parse_scalars
from ...advice.facet_columns import facet_headers, flag_columns, read_facet_cells
from ...errors import InputError
from ...frames.conditions import Relation, terms_in
from ...store import Change
from ...tables import Table
from ...tables.joins import ColumnPart, JoinedColumn
from ...text import TRUTHS, as_id, listing, quote, suggest

STORE = "the store"  # as the name of a table
DISPUTED = "the file and the store disagree; put or patch it again"
LONGEST_CELL = 10_000  # characters; far above a description, and small enough to keep every change in memory
Row = dict[str, object]


class ItemEditor:
    """Checks changes against the catalogue of the files, and applies them to its table. Immutable."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.table, knowledge = catalogue, catalogue.table, catalogue.knowledge
        facets = knowledge.facets.values()
        #: By column, the facet that it holds values of.
        self._facets = {name: each for each in facets for name in facet_headers(self.table, each, knowledge)}
        self._flags = {name for each in facets for name in flag_columns(self.table, each, knowledge)}
        #: By column, the sort and the operator of each test that a requirement or a boost makes of it.
        self._tests: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for part in (part for each in knowledge.item_conditions for part in each.condition.walk()):
            if isinstance(part, Relation):
                for term in (term for term in terms_in(part) if term.origin == "item"):
                    self._tests[self.table.find(term.value) or ""].add((term.sort, part.op))
        self._binding = {
            self.table.find(term.value)
            for each in knowledge.requirements
            for term in terms_in(each.condition)
            if term.origin == "item"
        }

    def checked(self, id: str, cells: object) -> Row:
        """The cells as the store keeps them, by the file's headers. A bad one is refused by its column."""
        if not isinstance(cells, Mapping):
            raise InputError(
                f'an item is made of column: value pairs, such as {{"stock": 3}}, not {quote(cells)}'
            )
        row: Row = {}
        for written, cell in cells.items():
            name, columns = str(written), self.table.frame.columns
            column = self.table.find(name) or (self.catalogue.key if name in ("id", "item") else None)
            if column is None:
                raise InputError(f"{name}: the catalogue has no such column; {suggest(name, columns)}", name)
            if column in row:
                raise InputError(f"{name}: it is given twice", name)
            if column != self.catalogue.key:
                row[column] = _plain(name, cell)
                if causes := self._misread(column, row[column]):
                    raise InputError(f"{name}: {listing(causes)}", name)
            elif as_id(cell) != id:
                raise InputError(f"{name}: {quote(cell)} is not this item's id, {quote(id)}", "item")
        return row

    def _misread(self, column: str, cell: object) -> list[str]:
        reader, found = CellReader(_table_of(column, [cell])), list[Cells | None]()
        sorts = {sort for sort, op in self._tests.get(column, ()) if op != "known"} - {"text", "set"}
        if column in self._flags:
            sorts.add("boolean")
        elif facet := self._facets.get(column):
            own = CellReader(_table_of(facet.name, [cell]))
            found.append(read_facet_cells(own, facet, self.catalogue.knowledge))
        found += [reader.read(column, partial(parse_scalars, sort=sort)) for sort in sorts]
        return [cause for each in found if each for cause in each.misread["cause"]]

    def file_row(self, id: str) -> Row | None:
        """As text. Where the item has several rows, their cells are joined by `|`."""
        if (item := self.catalogue.index.get(id)) is None:
            return None
        order, starts = self._rows_by_item
        rows = order[starts[item] : starts[item + 1]].tolist()
        texts = ((name, [cells[row] for row in rows]) for name, cells in self._written.items())
        return {name: "|".join(filter(None, own)) or None for name, own in texts}

    @cached_property
    def _rows_by_item(self) -> tuple[np.ndarray, np.ndarray]:
        items = self.catalogue.table_items
        order = np.argsort(items, kind="stable")
        return order, np.searchsorted(items[order], np.arange(len(self.catalogue) + 1))

    @cached_property
    def _written(self) -> dict[str, pl.Series]:
        """Each column that can be read as text, but for the ids."""
        written = {}
        for column in self.table.frame.drop(self.catalogue.key):
            try:
                written[column.name] = as_written(self.table.with_cells(column), column.name)
            except InputError:
                continue
        return written

    def row(self, id: str, change: Change | None) -> Row | None:
        """The item as it now is, or None if there is none."""
        row = self.file_row(id)
        if change is None or change.kind == "reset" or (change.kind == "patch" and row is None):
            return row
        return None if change.kind == "delete" else (row or {}) | self._cells(change)

    def _cells(self, change: Change) -> Row:
        """Those that it sets, of the columns that the file has now."""
        found = ((self.table.find(name), cell) for name, cell in change.cells.items())
        cells = {column: cell for column, cell in found if column and column != self.catalogue.key}
        return dict.fromkeys(self._written) | cells if change.kind == "put" else cells

    def disputed(self, change: Change) -> list[str]:
        """The columns that can withhold the item, and in which the file now says a third thing."""
        if (now := self.file_row(change.id)) is None:
            return []
        then = {self.table.find(name): cell for name, cell in change.file_cells.items()}
        return [
            column
            for column, cell in self._cells(change).items()
            if (column in self._facets or column in self._binding)
            and _words(now.get(column)) not in (_words(then.get(column)), _words(cell))
        ]

    def only_filters(self, before: Change | None, after: Change) -> bool:
        """Whether an item stays, with its name and its facets, so that no score changes."""
        old, new = self.row(after.id, before), self.row(after.id, after)
        if old is None or new is None:
            return old is new
        shaping = {*self._facets, self.catalogue.name_column or ""}
        disputes = [shaping.intersection(self.disputed(each) if each else ()) for each in (before, after)]
        return disputes[0] == disputes[1] and all(old.get(name) == new.get(name) for name in shaping)

    def applied(self, changes: Iterable[Change]) -> Table:
        """The catalogue's table with these changes. New items come last, in order of id."""
        table, catalogue, items = self.table, self.catalogue, self.catalogue.table_items
        # A patch lapses when the file drops its item.
        due = sorted((each for each in changes if each.kind == "put" or each.id in catalogue.index), key=_id)
        added = [each.id for each in due if each.id not in catalogue.index]
        kept = ~np.isin(items, [catalogue.index[each.id] for each in due if each.kind == "delete"])
        count, (order, starts) = int(kept.sum()), self._rows_by_item
        places = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)  # of the file's rows among the new
        new_places = {id: count + at for at, id in enumerate(added)}
        edits: dict[str, list[tuple[int, int, object, bool]]] = defaultdict(list)
        for change in (each for each in due if each.kind != "delete"):
            item, disputed = catalogue.index.get(change.id, -1), self.disputed(change)
            place = new_places[change.id] if item < 0 else int(places[order[starts[item]]])
            for column, cell in self._cells(change).items():
                edits[column].append((item, place, cell, column in disputed))
        frame = table.frame.filter(kept)
        if added:
            ids = pl.DataFrame({catalogue.key: added})
            frame = frame.with_columns(
                table.ids(catalogue.key, strict=False).filter(kept).alias(catalogue.key)
            )
            frame = pl.concat([frame, ids], how="diagonal")
        joined = {}
        for column in {*table.joined, *edits}:
            parts = self._parts(column, edits.get(column, []), places)
            joined[column] = JoinedColumn(parts, np.arange(len(frame)))
            if column in edits:
                texts = self._written[column].filter(kept).extend_constant(None, len(added))
                _, rows, cells, _ = zip(*sorted(edits[column], key=lambda edit: edit[1]), strict=True)
                frame = frame.with_columns(texts.scatter(rows, list(map(_text, cells))).alias(column))
        if (name := catalogue.name_column or "") in edits:
            frame = frame.with_columns(pl.concat_list(name))  # as a joined name is held
        lines = pl.Series(np.append(np.asarray(table.rows, np.int64)[kept], np.zeros(len(added), np.int64)))
        return replace(table, frame=frame, rows=lines, joined=joined)

    def _parts(
        self, column: str, edits: list[tuple[int, int, object, bool]], places: np.ndarray
    ) -> tuple[ColumnPart, ...]:
        """Each edit is an item of the file or −1, its row in the new table, a cell, and if it is disputed."""
        ordered = {("number", op) for op in ("<", "<=", ">", ">=")}
        both_count = column not in self._facets and self._tests.get(column, set()) <= ordered
        own: dict[tuple[bool, bool], dict[int, object]] = defaultdict(dict)
        for _, place, cell, disputed in edits:
            unsure = disputed and not both_count
            own[unsure, isinstance(cell, list) and not unsure][place] = None if unsure else cell
        parts = [
            ColumnPart(
                _table_of(column, list(cells.values())),
                column,
                np.array(list(cells)),
                np.full(len(cells), unsure),
                DISPUTED,
            )
            for (unsure, _), cells in own.items()
        ]
        hidden = [item for item, _, _, disputed in edits if item >= 0 and not disputed]
        places = np.where(np.append(np.isin(self.catalogue.table_items, hidden), True), -1, places)
        return (*parts, *(part._replace(rows=places[part.rows]) for part in self.table.parts(column)))


def _id(change: Change) -> str:
    return change.id


def _table_of(column: str, cells: list[object]) -> Table:
    """The cells are all lists, or none is."""
    if isinstance(cells[0], list):
        texts = pl.Series(column, [list(map(_text, each)) for each in cells], pl.List(pl.String))  # type: ignore[call-overload]
    else:
        texts = pl.Series(column, list(map(_text, cells)), pl.String)
    return Table(STORE, texts.to_frame(), range(1, len(cells) + 1), decimal=".")


def _text(cell: object) -> str | None:
    if isinstance(cell, list):
        return "|".join(_text(each) or "?" for each in cell) or "none"
    return None if cell is None else str(cell).lower() if isinstance(cell, bool) else str(cell)


def _words(cell: object) -> frozenset[object]:
    """A cell's meaning, as far as it takes to see that two are the same."""
    words = map(comparable, (_text(cell) or "").replace(",", "|").replace(";", "|").split("|"))
    return frozenset(TRUTHS.get(word, word) for word in words)


def _plain(column: str, cell: object, nested: bool = False) -> object:
    """A cell as JSON can hold it."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, list | tuple | set | frozenset) and not nested:
        members = sorted(cell, key=str) if isinstance(cell, set | frozenset) else cell
        cell = [_plain(column, each, nested=True) for each in members]
    elif isinstance(cell, datetime.date):
        cell = cell.isoformat()
    elif isinstance(cell, float) and not math.isfinite(cell):
        cell = None
    elif not isinstance(cell, str | int | float | None):
        raise InputError(f"{column}: a cell is text, a number, true or false, or a list of those", column)
    if len(text := _text(cell) or "") > LONGEST_CELL:
        raise InputError(f"{column}: a cell has at most {LONGEST_CELL:,} characters", column)
    if text != text.encode(errors="replace").decode():
        raise InputError(f"{column}: this is not valid Unicode", column)
    return cell
