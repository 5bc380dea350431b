"""The operators of conditions. The parser and every evaluator read this one table."""

import operator
from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from ..text import fold

Sort = Literal["number", "date", "boolean", "text", "set"]  # the kind of value that an operator sees
Value = float | str | bool | frozenset[str]
Members = frozenset[Any]  # folded text, numbers or booleans


class Operator(NamedTuple):
    """An operator compares two scalars by their order or, if it has `sorts`, two sets of members.

    In the second case a single value is a set of one, and `holds` must be monotone in each side.
    """

    holds: Callable[[Any, Any], Any]  # of scalars, it also takes arrays
    mirrored: str | None = None  # the operator that says the same with the sides swapped
    sorts: tuple[Sort, Sort] | None = None  # of its left and right sides
    any_member: bool = True  # it holds if it does for some member on the left; only then may triggers use it


def overlaps(left: Members, right: Members) -> bool:
    return not left.isdisjoint(right)


def contains(texts: Members, parts: Members) -> bool:
    return any(part in text for text in texts for part in parts)


OPERATORS = {
    "==": Operator(operator.eq, "=="),
    "!=": Operator(operator.ne, "!="),
    "<": Operator(operator.lt, ">"),
    "<=": Operator(operator.le, ">="),
    ">": Operator(operator.gt, "<"),
    ">=": Operator(operator.ge, "<="),
    "in": Operator(overlaps, "overlaps", ("text", "set")),
    "overlaps": Operator(overlaps, "overlaps", ("set", "set")),
    "within": Operator(frozenset.issubset, sorts=("set", "set"), any_member=False),
    "contains": Operator(contains, sorts=("text", "text")),
}


def members(value: Value) -> Members:
    """A value as the set that operators on members see."""
    if isinstance(value, frozenset):
        return frozenset(map(fold, value))
    return frozenset([fold(value) if isinstance(value, str) else value])
