"""Evaluates `require` for one person and every item at once."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..frames.conditions import (
    Atom,
    Case,
    Condition,
    Fits,
    IsKnown,
    Logic,
    Relation,
    RelationTerm,
    attributes_in,
    resolved,
    terms_in,
)
from ..frames.dates import Today, date_of, day_number
from ..frames.operators import OPERATORS, Members, Operator, Value, contains
from ..frames.vocabulary import show_value
from ..text import fold_name, listing
from .catalogue import Catalogue
from .columns import ItemColumn, comparable
from .variety import Quotas

EARTH_KM = 6371.0088
Mask = NDArray[np.bool_]
Numbers = NDArray[np.float64] | float  # by item, or one for all; NaN is unknown
Columns = Mapping[RelationTerm, ItemColumn]


class Compliance(IntEnum):
    """How an item stands to a requirement, for one person. The first two withhold it."""

    FAILED = 0
    UNREADABLE = 1  # it would fail if each test of a cell that cannot be read went against it
    UNANSWERED = 2  # it is unknown only because the person has not answered
    MET = 3


class DistinctSets(NamedTuple):
    """One side of a relation on members. An answer or a constant is the case of one set."""

    members: Sequence[Members]  # those that are known
    open: Mask  # whether there may be others
    which: NDArray[np.int64] | int = 0  # each item's place in the two

    @classmethod
    def of(cls, column: ItemColumn, whole: bool) -> "DistinctSets":
        """With `whole`, a cell's text is a member too, since "Paris, France" may be one value or two."""
        is_open = np.bincount(column.which[column.unknown], minlength=len(column.members)) > 0
        members = [
            each | {text} if whole and text and not unknown and text not in each else each
            for each, text, unknown in zip(column.members, column.texts, is_open.tolist(), strict=True)
        ]
        return cls(members, is_open, column.which)


def km(latitude: Numbers, longitude: Numbers, other_latitude: Numbers, other_longitude: Numbers) -> Numbers:
    """The great-circle distance, by the haversine formula."""
    north, east, other_north, other_east = map(
        np.radians, (latitude, longitude, other_latitude, other_longitude)
    )
    half = (
        np.sin((other_north - north) / 2) ** 2
        + np.cos(north) * np.cos(other_north) * np.sin((other_east - east) / 2) ** 2
    )
    distance: Numbers = 2 * EARTH_KM * np.arcsin(np.sqrt(np.clip(half, 0, 1)))
    return distance


class Requirements:
    """The requirements and the rules for lists, with the catalogue's columns that they test."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, self.knowledge = catalogue, catalogue.knowledge
        self.conditions = [requirement.condition for requirement in self.knowledge.requirements]
        self.columns: dict[RelationTerm, ItemColumn] = {}
        relations = [
            (part, each) for each in self.knowledge.item_conditions for part in _relations(each.condition)
        ]
        needs = {part.terms[0] for part, _ in relations if part.op == "within"}  # where "-" means none
        # known(…) comes last, and speaks of the column as the other tests read it.
        for relation, (condition, path) in sorted(relations, key=lambda each: each[0].op == "known"):
            for term in (term for term in terms_in(relation) if term.origin == "item"):
                same = (each for other, each in self.columns.items() if _same_column(other, term))
                need = "requires" if path[0] == "require" else "boosts where"
                with catalogue.needed_at(path, f"{need} {condition.text}"):
                    found = self.columns.get(term) or (next(same, None) if relation.op == "known" else None)
                    self.columns[term] = found or catalogue.column(term.value, term.sort, term in needs)
        self.quotas = Quotas(catalogue) if self.knowledge.offers.variety else None
        self._distinct = {
            term: DistinctSets.of(column, term.sort == "text")
            for term, column in self.columns.items()
            if column.members
        }
        #: By relation, the attributes that it reads. A batch needs them for each person.
        self.answers_read = {relation: frozenset(attributes_in(relation)) for relation, _ in relations}
        self._impersonal: dict[Relation, tuple[str, tuple[Mask, Mask]]] = {}  # each with its date

    def outcomes(self, case: Case, condition: Condition, columns: Columns | None = None) -> NDArray[np.int8]:
        """A Compliance for each row of the catalogue. `columns` stand in for some of its own."""
        logic = _ItemLogic(self, case, columns or {})
        nowhere = np.zeros(len(self.catalogue), bool)  # gives a plain Boolean the shape of the rest
        met, failed = logic.surely(condition), nowhere | logic.surely(condition, False)
        logic.cautious = True
        doubted = logic.surely(condition, False)
        # Each step up the scale of Compliance adds 1.
        kept = ~(failed | doubted)
        found: NDArray[np.int8] = (~failed).astype(np.int8) + kept + (kept & met)
        return found

    def truths(self, case: Case, replaced: Columns, relation: Relation) -> tuple[Mask, Mask]:
        """Where it is surely true, and where surely false. If nobody's answer bears on it, that is cached."""
        impersonal = not replaced and not self.answers_read[relation]
        if impersonal and (cached := self._impersonal.get(relation)) and cached[0] == case.today:
            return cached[1]
        compare = self._compare_sets if relation.terms[0].sort in ("text", "set") else self._compare_numbers
        truths = compare(case, relation, {**self.columns, **replaced} if replaced else self.columns)
        if impersonal:
            self._impersonal[relation] = (case.today, truths)
        return truths

    def _compare_numbers(self, case: Case, relation: Relation, columns: Columns) -> tuple[Mask, Mask]:
        """Of a cell with several numbers, any may be the equal one, but all must agree about an order."""
        left, right = relation.terms
        terms = [left] if relation.op == "in" else [left, right]
        sides = [np.zeros(len(self.catalogue)) + _numbers(case, term, columns) for term in terms]
        holds: Callable[..., Mask] = OPERATORS[relation.op].holds
        if relation.op == "in":
            holds = partial(np.isin, test_elements=[_number(each, case) for each in right.value])
        known = ~np.isnan(sum(sides))
        true = holds(*sides) & known
        false = known & ~true
        several = [columns[term].several if term.origin == "item" else {} for term in terms]
        for row in {row for each in several for row in each}:
            ways = np.array(
                [*product(*(own.get(row, [side[row]]) for own, side in zip(several, sides, strict=True)))]
            )
            if not np.isnan(ways).any():
                results = holds(*ways.T)
                true[row] = results.any() if relation.op in ("==", "in") else results.all()
                false[row] = not (results.all() if relation.op == "!=" else results.any())
        return true, false

    def _compare_sets(self, case: Case, relation: Relation, columns: Columns) -> tuple[Mask, Mask]:
        """Items share their cells, so the test is made once for each distinct one."""
        left, right = (self._sets(case, relation, term, columns) for term in relation.terms)
        shape = len(left.members), len(right.members)
        if min(shape) > 1:
            codes, which = np.unique(left.which * shape[1] + right.which, return_inverse=True)
        else:
            codes, which = np.arange(shape[0] * shape[1]), np.asarray(left.which + right.which)
        ones, others = np.divmod(codes, max(shape[1], 1))
        sides = (map(side.members.__getitem__, at.tolist()) for side, at in ((left, ones), (right, others)))
        operator = OPERATORS[relation.op]
        true = np.fromiter(map(operator.holds, *sides), bool, len(codes))
        false = ~true
        for at in np.flatnonzero(left.open[ones] | right.open[others]).tolist():
            true[at], false[at] = _decide(operator, (left, ones[at]), (right, others[at]))
        return true.take(which), false.take(which)

    def _sets(self, case: Case, relation: Relation, term: RelationTerm, columns: Columns) -> DistinctSets:
        if term.origin != "item":
            found = self._members(case, relation, term)
            return DistinctSets([found or frozenset()], np.array([found is None]))
        if columns[term] is self.columns[term] and term in self._distinct:
            return self._distinct[term]
        return DistinctSets.of(columns[term], term.sort == "text")

    def _members(self, case: Case, relation: Relation, term: RelationTerm) -> Members | None:
        """A constant or an answer, spelt as the facet with which it is compared spells it."""
        value = term.value if term.origin == "constant" else case.attributes.get(term.value)
        if value is None:
            return None
        words = list(value) if isinstance(value, frozenset) else [str(value)]
        for other in relation.terms if OPERATORS[relation.op].holds is not contains else ():
            if other.origin == "item" and (name := self.knowledge.facet_names.find(other.value)):
                words = [self.knowledge.facets[name].find(word) or word for word in words]
        return frozenset(map(comparable, words))

    def comparisons(self, case: Case, condition: Condition) -> Iterator[tuple[RelationTerm, Members]]:
        """Each column of text or sets, with the known constants or answers that its values must match."""
        for relation in _relations(condition):
            if relation.op != "known" and OPERATORS[relation.op].holds is not contains:
                for column, other in (relation.terms, relation.terms[::-1]):
                    is_words = column.origin == "item" != other.origin and column.sort in ("text", "set")
                    if is_words and (found := self._members(case, relation, other)):
                        yield column, found

    def wanted(self, case: Case) -> dict[str, str]:
        """The unknown attributes that leave a requirement undecided for some item, each with its text."""
        return {
            name: each.text
            for each in self.conditions
            if (lacking := _lacking(case, each))
            and (self.outcomes(case, each) == Compliance.UNANSWERED).any()
            for name in lacking
        }

    def evidence(self, case: Case, condition: Condition, row: int) -> str:
        """The values on which the condition is judged for one item."""
        told = {}
        for term in terms_in(condition):
            if term.origin in ("item", "km"):
                label = "the distance in km" if term.origin == "km" else f"its {term.value}"
                told[label] = self._shown(case, term, row)
            elif term.sort == "date" and resolved(term.value, case.today) != term.value:
                told["today"] = case.today
        for name in [*attributes_in(condition), *_lacking(case, condition)]:
            told[name] = show_value(case.attributes[name]) if name in case.attributes else "unknown"
        if told.get("the distance in km", "unknown") != "unknown":
            within = (part for term in terms_in(condition) if term.origin == "km" for part in term.value)
            for part in within:
                told.pop(f"its {part.value}" if part.origin == "item" else part.value, None)
        return listing(f"{label} is {value}" for label, value in told.items())

    def _shown(self, case: Case, term: RelationTerm, row: int) -> str:
        if term.origin == "km":
            distance = np.broadcast_to(_numbers(case, term, self.columns), len(self.catalogue))[row]
            return "unknown" if np.isnan(distance) else show_value(round(float(distance), 1))
        column = self.columns[term]
        if column.unknown[row]:
            return f"unknown ({column.cause(row)})"
        if column.members:
            return listing(sorted(column.members[column.which[row]])) or "none"
        numbers = column.several.get(row, [float(column.numbers[row])])
        sorts = {each.sort for each, own in self.columns.items() if own is column}
        if "date" in sorts:
            return listing(map(date_of, numbers))
        return listing(show_value(bool(each) if "boolean" in sorts else each) for each in numbers)


class _ItemLogic(Logic[Mask | bool]):
    """A condition's Booleans are arrays by item. If `cautious`, an unreadable cell counts against it."""

    def __init__(self, requirements: Requirements, case: Case, replaced: Columns) -> None:
        self.requirements, self.case, self.fits, self.replaced = requirements, case, case.fits, replaced
        self.cautious = False
        self._truths: dict[int, tuple[Mask, Mask]] = {}  # by id, since hashing a relation is slow

    def test(self, test: Atom | IsKnown, truth: bool) -> bool:
        return self.case.test(test, truth)

    def relation(self, relation: Relation, truth: bool) -> Mask:
        if relation.op == "known":
            column = self.requirements.columns[relation.terms[0]]
            if truth and not self.cautious and column.members and column.unknown.any():
                # What can be read of `nuts|?` must fail `not known(item.x) or …`, as it would on its own.
                partly: Mask = np.fromiter(map(bool, column.members), bool)[column.which]
                return ~column.unknown | partly
            return ~column.unknown if truth else column.unknown
        if id(relation) not in self._truths:
            self._truths[id(relation)] = self.requirements.truths(self.case, self.replaced, relation)
        true, false = self._truths[id(relation)]
        if self.cautious and self.requirements.answers_read[relation] <= self.case.attributes.keys():
            return ~false if truth else ~true
        return true if truth else false


def _decide(operator: Operator, *sides: tuple[DistinctSets, int]) -> tuple[bool, bool]:
    """Surely true and surely false, of two sets that may be incomplete.

    Operators are monotone, so it is enough to try the least and the greatest that each may be.
    """
    known = [(side.members[at], side.open[at]) for side, at in sides]
    everything = known[0][0] | known[1][0] | {"\0"}
    extremes = [(members, everything) if is_open else (members,) for members, is_open in known]
    results = [operator.holds(*pair) for pair in product(*extremes)]
    return all(results), not any(results)


def _number(value: Value | Today | None, case: Case) -> float:
    """A number, a boolean or a date as the catalogue's columns hold it."""
    plain = resolved(value, case.today)
    return np.nan if plain is None else day_number(plain) if isinstance(plain, str) else float(plain)


def _numbers(case: Case, term: RelationTerm, columns: Columns) -> Numbers:
    if term.origin == "item":
        return columns[term].numbers
    if term.origin == "km":
        return km(*(_numbers(case, part, columns) for part in term.value))
    return _number(term.value if term.origin == "constant" else case.attributes.get(term.value), case)


def _relations(condition: Condition) -> Iterator[Relation]:
    return (part for part in condition.walk() if isinstance(part, Relation))


def _same_column(one: RelationTerm, other: RelationTerm) -> bool:
    return fold_name(one.value) == fold_name(other.value)


def _lacking(case: Case, condition: Condition) -> list[str]:
    """The attributes that it reads, itself or through fits(…), and that are unknown."""
    fitted = [name for part in condition.walk() if isinstance(part, Fits) for name in case.wants(part)]
    return [
        name for name in dict.fromkeys([*attributes_in(condition), *fitted]) if name not in case.attributes
    ]
