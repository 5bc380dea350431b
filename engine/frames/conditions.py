"""Conditions, and their truth in Kleene's three-valued logic."""

import operator
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from typing import Any, Literal

from ..text import fold

# Two bits, "surely" and "possibly", so that `and` is & and `or` is |, on numbers and on arrays alike.
FALSE, UNKNOWN, TRUE = 0b00, 0b01, 0b11
TRUTH_WORDS = {FALSE: "false", UNKNOWN: "unknown", TRUE: "true"}

Value = float | str | bool | frozenset[str]
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Condition:
    text: str = field(default="", compare=False, kw_only=True)  # as the expert wrote it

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
class Known(Condition):
    attribute: str


@dataclass(frozen=True)
class Atom(Condition):
    """A test of one attribute, unknown while the attribute is."""

    attribute: str

    def holds(self, value: Any) -> bool:
        raise NotImplementedError


@dataclass(frozen=True)
class Compare(Atom):
    op: str
    number: float

    def holds(self, value: float) -> bool:
        return bool(COMPARISONS[self.op](value, self.number))


@dataclass(frozen=True)
class OneOf(Atom):
    values: frozenset[Any]  # folded text, numbers or booleans

    def holds(self, value: Any) -> bool:
        return (fold(value) if isinstance(value, str) else value) in self.values


@dataclass(frozen=True)
class Has(Atom):
    member: str  # folded

    def holds(self, value: frozenset[str]) -> bool:
        return any(fold(member) == self.member for member in value)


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


Sort = Literal["number", "boolean", "text", "set"]


@dataclass(frozen=True)
class Term:
    """One side of a requirement: an item's column, an attribute, a constant, or km(…) of four terms."""

    origin: Literal["item", "person", "constant", "km"]
    value: Any
    sort: Sort

    def walk(self) -> Iterator["Term"]:
        yield self
        if self.origin == "km":
            yield from self.value


@dataclass(frozen=True)
class Relation(Condition):
    """A comparison that only `require` may make. `op` is a comparison, "in", "within" or "known"."""

    op: str
    terms: tuple[Term, ...]


class Case:
    """One person's attributes, against which conditions are judged."""

    def __init__(self, attributes: Mapping[str, Value], fitted: Mapping[str, Condition]) -> None:
        """`fitted` holds what each fits(…) stands for, with those it relies on before it."""
        self.attributes, self.fitted = attributes, fitted
        self.fits: dict[str, int] = {}
        for stereotype, condition in fitted.items():
            self.fits[stereotype] = self.truth(condition)

    def truth(self, condition: Condition, relate: Callable[[Relation], Any] | None = None) -> Any:
        """FALSE, UNKNOWN or TRUE; an array of them where `relate` judges relations for many items."""
        match condition:
            case Atom(attribute):
                if (value := self.attributes.get(attribute)) is None:
                    return UNKNOWN
                return TRUE if condition.holds(value) else FALSE
            case And(operands):
                return reduce(operator.and_, (self.truth(part, relate) for part in operands), TRUE)
            case Or(operands):
                return reduce(operator.or_, (self.truth(part, relate) for part in operands), FALSE)
            case Not(operand):
                opposite = self.truth(operand, relate) ^ TRUE
                return (opposite & 1) << 1 | opposite >> 1
            case Known(attribute):
                return TRUE if attribute in self.attributes else FALSE
            case Fits(stereotype):
                return self.fits[stereotype]
            case Relation():
                return relate(condition) if relate else UNKNOWN
        return TRUE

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
        if isinstance(part, Atom | Known):
            yield part.attribute
    yield from (term.value for term in terms_in(condition) if term.origin == "person")


def fitted_in(condition: Condition) -> set[str]:
    """The stereotypes that it names in fits(…)."""
    return {part.stereotype for part in condition.walk() if isinstance(part, Fits)}


def terms_in(condition: Condition) -> Iterator[Term]:
    for part in condition.walk():
        if isinstance(part, Relation):
            for term in part.terms:
                yield from term.walk()
