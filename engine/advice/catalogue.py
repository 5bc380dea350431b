"""The items on offer, and their scores under a person's beliefs."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import InputError
from ..frames.knowledge import Knowledge
from ..frames.vocabulary import Facet
from ..recommendation import Reason
from ..tables import Table
from ..text import listing, quote, suggest
from .columns import Cells, read_cells


def distinct_ids(table: Table, column: str) -> pl.Series:
    ids = table.ids(column)
    if (again := ~ids.is_first_distinct()).any():
        row = again.arg_true()[0]
        raise table.error(
            column, row, f"{quote(ids[row])} is the id of an earlier row too; give each one row"
        )
    return ids


def found_values(table: Table, knowledge: Knowledge) -> dict[str, set[str]]:
    """What a catalogue adds to the `from_data` facets."""
    return {
        name: {written for written in cells.written.unique() if not facet.find(written)}
        for name, facet in knowledge.facets.items()
        if facet.open and (cells := read_cells(table, facet, knowledge))
    }


class Catalogue:
    """An item's score is the weighted mean, over the facets, of the mean belief about its values.

    That is linear in the beliefs: item `rows[k]` gains `shares[k]` times the belief about value `values[k]`.
    """

    def __init__(self, table: Table, knowledge: Knowledge) -> None:
        self.table, self.knowledge = table, knowledge
        named = table.name_column()
        key = table.id_column("item", besides=knowledge.facets) or named or table.need("item")
        self.ids: list[str] = distinct_ids(table, key).to_list()
        self.index = {item: row for row, item in enumerate(self.ids)}
        names = table.texts(named, keep=("none", "na", "nan")) if named else self.ids
        self.names: list[str] = [name or item for name, item in zip(names, self.ids, strict=True)]
        #: What is worth telling the user, though no error: facets without a column, and undeclared values.
        self.notes: list[str] = []
        #: For each facet that has columns, the items whose values are unknown.
        self.unknown: dict[str, NDArray[np.bool_]] = {}
        self._bannable = {ban[:2] for each in knowledge.stereotypes.values() for ban in each.forbids}
        parts = [part for facet in knowledge.facets.values() if (part := self._read(facet))]
        nothing = (np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0))
        rows, values, shares = (np.concatenate(each) for each in zip(nothing, *parts, strict=True))
        order = np.argsort(rows, kind="stable")
        total = sum(knowledge.facets[name].weight for name in self.unknown) or 1.0
        self.rows, self.values, self.shares = rows[order], values[order], shares[order] / total
        self.starts = np.searchsorted(self.rows, np.arange(len(self) + 1))

    def __len__(self) -> int:
        return len(self.ids)

    def __bool__(self) -> bool:
        """One without items is still a catalogue: nothing is on offer."""
        return True

    def _read(self, facet: Facet) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]] | None:
        banned = sorted(value for name, value in self._bannable if name == facet.name)
        cells = read_cells(self.table, facet, self.knowledge)
        if unchecked := [value for value in banned if cells is None or value in cells.lacking]:
            raise InputError(
                f"{self.table.name}: there is no column {quote(facet.name)}, so the ban on "
                f"{listing(unchecked)} cannot be checked; add it, or a 0/1 column for each value",
                facet.name,
            )
        if cells is None:
            self.notes.append(
                f"{self.table.name} has no column {quote(facet.name)}, so that facet ranks nothing"
            )
            return None
        self.unknown[facet.name] = cells.unknown
        size = len(self.knowledge.values) + 1
        rows, values = np.divmod(np.unique(cells.rows * size + self._numbered(cells, facet, banned)), size)
        declared = values < size - 1
        shares = facet.weight / np.bincount(rows, minlength=len(self))[rows]
        return rows[declared], values[declared], shares[declared]

    def _numbered(self, cells: Cells, facet: Facet, banned: list[str]) -> NDArray[np.int64]:
        """Each value's number; undeclared ones get the number after the last."""
        index, numbers, strays = self.knowledge.value_index, {}, []
        for written in cells.written.unique(maintain_order=True):
            if (value := facet.find(written)) is None and banned:
                row = cells.rows[(cells.written == written).arg_true()[0]]
                cause = (
                    f"{quote(written)} is not a value of {facet.name}, so the ban on {listing(banned)} "
                    f"cannot be checked; add it to the facet's aliases, or {suggest(written, facet.values)}"
                )
                raise self.table.error(cells.column, row, cause)
            strays += [] if value else [quote(written)]
            numbers[written] = index[facet.name, value] if value else len(index)
        if strays:
            found = listing(strays, most=5)
            self.notes.append(
                f"{self.table.name} has {found} under {facet.name}, which does not declare that"
            )
        return (
            cells.written.replace_strict(numbers, return_dtype=pl.Int64).to_numpy() if numbers else cells.rows
        )

    def values_of(self, row: int) -> list[tuple[str, str]]:
        return [
            self.knowledge.values[value] for value in self.values[self.starts[row] : self.starts[row + 1]]
        ]

    def having(self, values: Iterable[tuple[str, str]]) -> NDArray[np.bool_]:
        """The items that have any of these (facet, value)."""
        wanted, found = np.zeros(len(self.knowledge.values), bool), np.zeros(len(self), bool)
        wanted[[self.knowledge.value_index[value] for value in values]] = True
        found[self.rows[wanted[self.values]]] = True
        return found

    @cached_property
    def _labels(self) -> list[str]:
        return [f"{facet}: {value}" for facet, value in self.knowledge.values]

    def terms(self, row: int) -> list[tuple[str, int, float]]:
        """The label, the number and the share of each of an item's values."""
        own = slice(self.starts[row], self.starts[row + 1])
        pairs = zip(self.values[own].tolist(), self.shares[own].tolist(), strict=True)
        return [(self._labels[value], value, share) for value, share in pairs]

    def reasons(self, kind: str, row: int, beliefs: Sequence[float], bar: float) -> list[Reason]:
        """The terms of an item's score that are larger than `bar`, the most favourable first."""
        terms = sorted((-round(share * beliefs[value], 12), label) for label, value, share in self.terms(row))
        return [Reason(kind, label, -weight) for weight, label in terms if abs(weight) > bar]
