"""Conditions, judged for many people at once, without the compiled kernel."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..frames.conditions import COMPARISONS, FALSE, TRUE, UNKNOWN, Atom, Case, Compare, Condition, Known
from ..frames.knowledge import Knowledge
from .people import People

Distinct = tuple[Any, NDArray[np.int64]]


def answers_in(column: pl.Series) -> list[Any]:
    """A column of People as the values of profiles."""
    cells = column.to_list()
    return [None if cell is None else frozenset(cell) for cell in cells] if column.dtype == pl.List else cells


def _distinct(cells: pl.Series) -> Distinct:
    known, places = cells.drop_nulls(), np.full(len(cells), -1)
    numeric = cells.dtype == pl.Float64
    marks = known if numeric else known.to_physical().to_frame().hash_rows()
    ordered, firsts, among = np.unique(marks.to_numpy(), return_index=True, return_inverse=True)
    places[cells.is_not_null().to_numpy()] = among
    return ordered if numeric else answers_in(known.gather(firsts)), places


class Crowd(Case):
    """Each test is made once for each distinct answer."""

    def __init__(self, knowledge: Knowledge, people: People) -> None:
        self.people, self._distinct, self._holds = people, dict[str, Distinct](), dict[Atom, Any]()
        self.supposed: dict[str, int] = {}
        self.events = {name for name, each in knowledge.attributes.items() if each.type == "event"}
        super().__init__({}, knowledge.fitted)

    def distinct(self, column: str) -> Distinct:
        """The values that occur (numbers as a sorted array), and each person's place there; −1 if unknown."""
        if column not in self._distinct:
            if (cells := self.people.columns.get(column)) is None:
                cells = pl.repeat(None, len(self.people), eager=True, dtype=pl.Float64)
            self._distinct[column] = _distinct(cells.fill_null(0.0) if column in self.events else cells)
        return self._distinct[column]

    def holds(self, atom: Atom) -> Any:
        """For each of its attribute's distinct values."""
        values, _ = self.distinct(atom.attribute)
        if isinstance(atom, Compare):
            return COMPARISONS[atom.op](values, atom.number)
        if atom not in self._holds:
            self._holds[atom] = np.fromiter(map(atom.holds, values), bool, len(values))
        return self._holds[atom]

    def truth(self, condition: Condition, relate: Callable[[Any], Any] | None = None) -> Any:
        if isinstance(condition, Known):
            return np.where(self.distinct(condition.attribute)[1] < 0, FALSE, TRUE)
        if not isinstance(condition, Atom):
            return super().truth(condition, relate)
        if condition.text in self.supposed:
            return self.supposed[condition.text]
        truths = np.append(self.holds(condition) * np.uint8(TRUE), np.uint8(UNKNOWN))
        return truths.take(self.distinct(condition.attribute)[1])

    def fires(self, when: Condition, **supposed: int) -> NDArray[np.bool_]:
        """`supposed` gives some tests, by their text, one truth for everybody."""
        self.supposed = supposed
        return np.broadcast_to(self.truth(when) == TRUE, len(self.people))

    def naming(self, column: str, stereotype: str) -> Any:
        """Who names a stereotype in `is` or `is_not`."""
        if column not in self.people.columns:
            return False
        values, places = self.distinct(column)
        return np.array([*(stereotype in names for names in values), False])[places]
