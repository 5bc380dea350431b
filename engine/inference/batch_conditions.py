"""Conditions, evaluated on a batch of people with NumPy, without the compiled kernel."""

from collections.abc import Iterable
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..frames.conditions import TRUE, Atom, Condition, IsKnown, Logic
from ..frames.knowledge import Knowledge
from ..frames.operators import OPERATORS, Value
from .people import People

Distinct = tuple[Any, NDArray[np.int64]]


def answers_in(column: pl.Series) -> list[Value | None]:
    """A column of People as the values of profiles."""
    cells = column.to_list()
    return [None if cell is None else frozenset(cell) for cell in cells] if column.dtype == pl.List else cells


def _distinct(cells: pl.Series) -> Distinct:
    known, places = cells.drop_nulls(), np.full(len(cells), -1)
    numeric = cells.dtype == pl.Float64
    keys = known.to_physical()
    if not keys.dtype.is_numeric():
        keys = keys.to_frame("cell").with_row_index().select(pl.col("index").first().over("cell")).to_series()
    ordered, firsts, among = np.unique(keys.to_numpy(), return_index=True, return_inverse=True)
    places[cells.is_not_null().to_numpy()] = among
    return ordered if numeric else answers_in(known.gather(firsts)), places


class BatchEvaluator(Logic[NDArray[np.bool_]]):
    """A condition's Booleans are arrays by person. A test of words is made once for each distinct answer."""

    def __init__(self, knowledge: Knowledge, people: People) -> None:
        self.people, self.attributes = people, knowledge.attributes
        self._distinct: dict[str, Distinct] = {}
        self._numeric: dict[str, NDArray[np.float64]] = {}
        self._holds: dict[Atom, NDArray[np.bool_]] = {}
        self.supposed: dict[str, int] = {}
        super().__init__(knowledge.fitted)

    def distinct(self, column: str) -> Distinct:
        """The values that occur (numbers as a sorted array), and each person's place there; −1 if unknown."""
        if column not in self._distinct:
            self._distinct[column] = _distinct(self._cells(column))
        return self._distinct[column]

    def _cells(self, column: str) -> pl.Series:
        if (cells := self.people.columns.get(column)) is None:
            cells = pl.repeat(None, len(self.people), eager=True, dtype=pl.Float64)
        default = self.attributes[column].default if column in self.attributes else None
        return cells if default is None else cells.fill_null(default)

    def _numbers(self, column: str) -> NDArray[np.float64]:
        """NaN where it is unknown."""
        if column not in self._numeric:
            self._numeric[column] = self._cells(column).to_numpy()
        return self._numeric[column]

    def test(self, test: Atom | IsKnown, truth: bool) -> NDArray[np.bool_]:
        if isinstance(test, IsKnown):
            places = self.distinct(test.attribute)[1]
            return places >= 0 if truth else places < 0
        if test.text in self.supposed:
            return np.full(len(self.people), (self.supposed[test.text] == TRUE) == truth)
        if self.attributes[test.attribute].numeric and OPERATORS[test.op].sorts is None:
            numbers = self._numbers(test.attribute)  # comparing them all is quicker than a look-up for each
            met: NDArray[np.bool_] = test.holds(numbers)
            return (met if truth else ~met) & ~np.isnan(numbers)
        values, places = self.distinct(test.attribute)
        if (holds := self._holds.get(test)) is None:
            holds = self._holds[test] = np.fromiter(map(test.holds, values), bool, len(values))
        return np.append(holds == truth, False).take(places)

    # NumPy joins an array with a plain bool many times more slowly than with another array.
    def all(self, booleans: Iterable[NDArray[np.bool_]], /) -> NDArray[np.bool_]:
        return reduce(and_, list(booleans) or [np.ones(len(self.people), bool)])

    def any(self, booleans: Iterable[NDArray[np.bool_]], /) -> NDArray[np.bool_]:
        return reduce(or_, list(booleans) or [np.zeros(len(self.people), bool)])

    def fires(self, when: Condition, **supposed: int) -> NDArray[np.bool_]:
        """For whom it is true. `supposed` makes some tests, by their text, TRUE or FALSE for everybody."""
        self.supposed = supposed
        return np.broadcast_to(self.surely(when), len(self.people))

    def naming(self, column: str, stereotype: str) -> NDArray[np.bool_]:
        """Who names a stereotype in `is` or `is_not`."""
        if column not in self.people.columns:
            return np.zeros(len(self.people), bool)
        values, places = self.distinct(column)
        return np.array([*(stereotype in names for names in values), False]).take(places)
