"""The syntax tree of conditions, and its one lowering from Kleene's three-valued logic to Boolean logic."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, Generic, Literal, NamedTuple, TypeVar

from .dates import Today, date_of, day_number, today
from .operators import OPERATORS, Sort, Value, members

FALSE, UNKNOWN, TRUE = 0, 1, 2
TRUTH_WORDS = {FALSE: "false", UNKNOWN: "unknown", TRUE: "true"}
B = TypeVar("B")


class Reference(NamedTuple):
    """Where a condition's source names a list, or has a whole fits(…)."""

    kind: Literal["list", "fits"]
    name: str
    start: int
    stop: int


@dataclass(frozen=True)
class Condition:
    text: str = field(default="", compare=False, kw_only=True)  # as the expert wrote it, on one line
    # Only the root has these two.
    source: str = field(default="", compare=False, repr=False, kw_only=True)
    references: tuple[Reference, ...] = field(default=(), compare=False, repr=False, kw_only=True)

    @property
    def parts(self) -> tuple["Condition", ...]:
        return ()

    def walk(self) -> Iterator["Condition"]:
        yield self
        for part in self.parts:
            yield from part.walk()


@dataclass(frozen=True)
class Always(Condition):
    pass


@dataclass(frozen=True)
class Fits(Condition):
    stereotype: str


@dataclass(frozen=True)
class IsKnown(Condition):
    attribute: str


@dataclass(frozen=True)
class Atom(Condition):
    """`attribute op constant`, which is unknown while the attribute is."""

    attribute: str
    op: str  # a key of OPERATORS
    constant: Any  # a number, a date or Today; a frozenset for an operator on members

    def holds(self, value: Any, date: str | None = None) -> Any:
        """Whether it is true of a known value, or of each in an array of numbers. `date` is today's."""
        op = OPERATORS[self.op]
        return op.holds(members(value) if op.sorts else value, resolved(self.constant, date))


@dataclass(frozen=True)
class RelationTerm:
    """One side of a relation: an item's column, an attribute, a constant, or km(…) of four terms."""

    origin: Literal["item", "person", "constant", "km"]
    value: Any
    sort: Sort

    def walk(self) -> Iterator["RelationTerm"]:
        yield self
        if self.origin == "km":
            yield from self.value


@dataclass(frozen=True)
class Relation(Condition):
    """A test that only `require` may make: an operator between two terms, or "known" of one."""

    op: str
    terms: tuple[RelationTerm, ...]


@dataclass(frozen=True)
class Not(Condition):
    operand: Condition

    @property
    def parts(self) -> tuple[Condition, ...]:
        return (self.operand,)


@dataclass(frozen=True)
class Junction(Condition):
    operands: tuple[Condition, ...]

    @property
    def parts(self) -> tuple[Condition, ...]:
        return self.operands


class And(Junction):
    pass


class Or(Junction):
    pass


def resolved(constant: Any, date: str | None = None) -> Any:
    """A constant as it is, or the date that `today + days` is on the given date."""
    return date_of(day_number(date or today()) + constant.days) if isinstance(constant, Today) else constant


class Logic(ABC, Generic[B]):
    """Dual-rail lowering: a condition becomes two Booleans, "surely true" and "surely false".

    With neither, it is unknown. A subclass chooses what a Boolean is (a bool, an array of them or a
    circuit's literal), and gives those of the single tests.
    """

    def __init__(self, fitted: Mapping[str, Condition]) -> None:
        """`fitted` holds what each fits(…) stands for, with those it relies on before it."""
        fits: dict[tuple[str, bool], B] = {}
        self.fits: Mapping[tuple[str, bool], B] = fits
        for name, condition in fitted.items():
            fits |= {(name, truth): self.surely(condition, truth) for truth in (True, False)}

    def surely(self, condition: Condition, truth: bool = True) -> B:
        """Whether the condition surely has this truth."""
        match condition:
            case Atom() | IsKnown():
                return self.test(condition, truth)
            case And(operands) | Or(operands):
                join = self.all if isinstance(condition, And) == truth else self.any
                return join([self.surely(operand, truth) for operand in operands])
            case Not(operand):
                return self.surely(operand, not truth)
            case Fits(stereotype):
                return self.fits[stereotype, truth]
            case Always():
                return self.all([]) if truth else self.any([])
            case Relation():
                return self.relation(condition, truth)
        raise TypeError(f"{type(condition).__name__} is not a known kind of condition")

    @abstractmethod
    def test(self, test: Atom | IsKnown, truth: bool) -> B: ...

    def relation(self, relation: Relation, truth: bool) -> B:
        """Unknown, unless a subclass has items at hand."""
        return self.any([])

    def all(self, booleans: Iterable[B], /) -> B:
        return reduce(operator.and_, booleans, True)  # type: ignore[return-value]

    def any(self, booleans: Iterable[B], /) -> B:
        return reduce(operator.or_, booleans, False)  # type: ignore[return-value]


class Case(Logic[bool]):
    """Evaluates conditions on one person's attributes."""

    def __init__(self, attributes: Mapping[str, Value], fitted: Mapping[str, Condition]) -> None:
        self.attributes, self.fitted = attributes, fitted
        super().__init__(fitted)

    @cached_property
    def today(self) -> str:
        """Read once, so that an explanation after midnight agrees with its conclusion."""
        return today()

    def test(self, test: Atom | IsKnown, truth: bool) -> bool:
        value = self.attributes.get(test.attribute)
        if isinstance(test, IsKnown):
            return (value is not None) == truth
        date = self.today if isinstance(test.constant, Today) else None
        return value is not None and bool(test.holds(value, date)) == truth

    def truth(self, condition: Condition) -> int:
        """FALSE, UNKNOWN or TRUE."""
        return TRUE if self.surely(condition) else FALSE if self.surely(condition, False) else UNKNOWN

    def grounds(self, condition: Condition) -> list[tuple[Condition, int]]:
        """The simplest tests that give the condition its truth, each with its own truth."""
        found, seen, pending = [], set(), [condition]
        while pending:
            part = pending.pop()
            truth = self.truth(part)
            if isinstance(part, Fits) and self.fitted[part.stereotype].parts:
                if part.stereotype not in seen:
                    seen.add(part.stereotype)
                    pending.append(self.fitted[part.stereotype])
            elif isinstance(part, Junction):
                pending.extend(each for each in reversed(part.parts) if self.truth(each) == truth)
            elif isinstance(part, Not) and not isinstance(part.operand, Atom):
                pending.append(part.operand)
            else:
                found.append((part, truth))
        return found

    def wants(self, condition: Condition) -> list[str]:
        """The unknown attributes that keep the condition undecided."""
        if self.truth(condition) != UNKNOWN:
            return []
        named = (name for ground, _ in self.grounds(condition) for name in attributes_in(ground))
        return [name for name in dict.fromkeys(named) if name not in self.attributes]


def attributes_in(condition: Condition) -> Iterator[str]:
    for part in condition.walk():
        if isinstance(part, Atom | IsKnown):
            yield part.attribute
    yield from (term.value for term in terms_in(condition) if term.origin == "person")


def atoms_in(condition: Condition) -> Iterator[Atom]:
    return (part for part in condition.walk() if isinstance(part, Atom))


def fitted_in(condition: Condition) -> set[str]:
    """The stereotypes that it names in fits(…)."""
    return {part.stereotype for part in condition.walk() if isinstance(part, Fits)}


def terms_in(condition: Condition) -> Iterator[RelationTerm]:
    for part in condition.walk():
        if isinstance(part, Relation):
            for term in part.terms:
                yield from term.walk()
