"""Judging `require` for one person and every item at once."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..errors import InputError
from ..frames.conditions import (
    FALSE,
    TRUE,
    UNKNOWN,
    Case,
    Condition,
    Fits,
    Logic,
    Relation,
    Term,
    attributes_in,
    terms_in,
)
from ..frames.operators import OPERATORS
from ..frames.vocabulary import show_value
from ..text import fold, listing, without_zeros
from .catalogue import Catalogue

EARTH_KM = 6371.0088
_DASHES = (["-"], ["–"], ["—"])  # how people write "none" in a list's cell
Truths = NDArray[np.int8]
Members = frozenset[Any] | None


class SetColumn(NamedTuple):
    """Items share their values, so a test is made once for each distinct set."""

    distinct: list[Members]
    which: NDArray[np.intp]


_SET_TESTS: dict[str, Callable[[frozenset[Any], frozenset[Any]], bool]] = {
    "==": lambda one, other: not one.isdisjoint(other),
    "in": lambda one, other: not one.isdisjoint(other),
    "!=": frozenset.isdisjoint,
    "within": frozenset.issubset,
}


def km(latitude: Any, longitude: Any, other_latitude: Any, other_longitude: Any) -> Any:
    """The great-circle distance, by the haversine formula."""
    north, east, other_north, other_east = map(
        np.radians, (latitude, longitude, other_latitude, other_longitude)
    )
    half = (
        np.sin((other_north - north) / 2) ** 2
        + np.cos(north) * np.cos(other_north) * np.sin((other_east - east) / 2) ** 2
    )
    return 2 * EARTH_KM * np.arcsin(np.sqrt(np.clip(half, 0, 1)))


class _ItemLogic(Logic[Any]):
    def __init__(self, case: Case, relate: Callable[[Relation], Any]) -> None:
        self.case, self.relate, self.fits = case, relate, case.fits

    def test(self, test: Any, truth: bool) -> bool:
        return self.case.test(test, truth)

    def relation(self, relation: Relation, truth: bool) -> Any:
        return self.relate(relation) == (TRUE if truth else FALSE)


class Requirements:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.knowledge = catalogue, catalogue.knowledge
        self.conditions = [requirement.condition for requirement in self.knowledge.requirements]
        self.columns: dict[Term, Any] = {}
        for condition, path in self.knowledge.requirements:
            for term in terms_in(condition):
                if term.origin == "item":
                    self.columns[term] = self._read(
                        term, f"{self.knowledge.source.place(path)} requires {condition.text}"
                    )

    def _read(self, term: Term, needed_by: str) -> Any:
        try:
            column = self.catalogue.column(term.value, term.sort, dash_is_empty=term.sort == "set")
        except InputError as error:
            raise InputError(f"{error}\n{needed_by}", error.field) from None
        if term.sort in ("number", "boolean"):
            return column.numbers
        return SetColumn([*column.members, None], np.where(column.unknown, len(column.members), column.which))

    def truths(self, case: Case, condition: Condition) -> Truths:
        logic = _ItemLogic(case, partial(self._relate, case))
        truth = np.where(
            logic.surely(condition), TRUE, np.where(logic.surely(condition, False), FALSE, UNKNOWN)
        )
        return np.broadcast_to(np.asarray(truth, np.int8), len(self.catalogue))

    def _relate(self, case: Case, relation: Relation) -> Any:
        sides = [self._value(case, term) for term in relation.terms]
        if relation.op == "known":
            return np.array([FALSE if each is None else TRUE for each in sides[0].distinct], np.int8)[
                sides[0].which
            ]
        left, right = sides
        if relation.terms[0].sort in ("number", "boolean"):
            listed = relation.op == "in"
            holds = np.isin(left, list(right)) if listed else OPERATORS[relation.op].holds(left, right)
            return np.where(
                np.isnan(left + (0.0 if listed else right)), UNKNOWN, np.where(holds, TRUE, FALSE)
            )
        judge = partial(_judge, relation.op)
        if isinstance(left, SetColumn) and isinstance(right, SetColumn):
            return np.array(
                [
                    judge(left.distinct[i], right.distinct[j])
                    for i, j in zip(left.which, right.which, strict=True)
                ]
            )
        if isinstance(left, SetColumn):
            return np.array([judge(each, right) for each in left.distinct], np.int8)[left.which]
        if isinstance(right, SetColumn):
            return np.array([judge(left, each) for each in right.distinct], np.int8)[right.which]
        return judge(left, right)

    def _value(self, case: Case, term: Term) -> Any:
        """A number or an array of them, NaN if unknown; or a set or a column of them, None if unknown."""
        if term.origin == "item":
            return self.columns[term]
        if term.origin == "km":
            return km(*(self._value(case, part) for part in term.value))
        value: Any = term.value if term.origin == "constant" else case.attributes.get(term.value)
        if term.sort in ("number", "boolean"):
            return np.nan if value is None else float(value)
        return None if value is None else matched([value] if isinstance(value, str) else value)

    def wanted(self, case: Case) -> dict[str, str]:
        """The unknown attributes that leave a requirement undecided for some item, each with its text."""
        undecided = (each for each in self.conditions if (self.truths(case, each) == UNKNOWN).any())
        return {name: each.text for each in undecided for name in self._lacking(case, each)}

    @staticmethod
    def _lacking(case: Case, condition: Condition) -> list[str]:
        fitted = [name for part in condition.walk() if isinstance(part, Fits) for name in case.wants(part)]
        return [
            name
            for name in dict.fromkeys([*attributes_in(condition), *fitted])
            if name not in case.attributes
        ]

    def evidence(self, case: Case, condition: Condition, row: int) -> str:
        """The values on which the condition is judged for one item."""
        told = {}
        for term in terms_in(condition):
            if term.origin in ("item", "km"):
                label = "the distance in km" if term.origin == "km" else f"its {term.value}"
                told[label] = _shown(term, self._value(case, term), row)
        for name in [*attributes_in(condition), *self._lacking(case, condition)]:
            told[name] = show_value(case.attributes[name]) if name in case.attributes else "unknown"
        if told.get("the distance in km", "unknown") != "unknown":
            within = (part for term in terms_in(condition) if term.origin == "km" for part in term.value)
            for part in within:
                told.pop(f"its {part.value}" if part.origin == "item" else part.value, None)
        return listing(f"{label} is {value}" for label, value in told.items())


def matched(values: Iterable[Any]) -> frozenset[Any]:
    """Values in the form in which they are compared."""
    return frozenset(without_zeros(fold(each)) if isinstance(each, str) else each for each in values)


def _shown(term: Term, values: Any, row: int) -> str:
    if isinstance(values, SetColumn):
        members = values.distinct[values.which[row]]
        return "unknown" if members is None else listing(sorted(members)) or "none"
    value = float(values[row] if np.ndim(values) else values)
    if np.isnan(value):
        return "unknown"
    return show_value(
        bool(value) if term.sort == "boolean" else round(value, 1) if term.origin == "km" else value
    )


def _judge(op: str, one: Members, other: Members) -> int:
    if op == "within" and one == frozenset():
        return TRUE
    if one is None or other is None:
        return UNKNOWN
    return TRUE if _SET_TESTS[op](one, other) else FALSE
