"""Whom among many people each stereotype fits, without the compiled kernel."""

from collections.abc import Callable
from graphlib import TopologicalSorter
from typing import Any

import numpy as np
import polars as pl

from ..frames.conditions import FALSE, TRUE, UNKNOWN, Atom, Case, Condition, Known, Relation
from ..frames.knowledge import Knowledge
from ..inference.people import People
from .arrays import Array


class _Crowd(Case):
    """Judges a condition for everybody at once: each test is made once for each distinct answer."""

    def __init__(self, knowledge: Knowledge, people: People) -> None:
        self.answers = {name: _distinct(column) for name, column in people.columns.items()}
        for name, attribute in knowledge.attributes.items():
            values, which = self.answers.get(name, ([None], np.zeros(len(people), int)))
            self.answers[name] = (
                [each or 0.0 for each in values] if attribute.type == "event" else values,
                which,
            )
        super().__init__({}, knowledge.fitted)

    def judged(self, column: str, judge: Callable[[Any], int]) -> Any:
        if column not in self.answers:
            return FALSE
        values, which = self.answers[column]
        return np.array([judge(value) for value in values], np.int8)[which]

    def truth(self, condition: Condition, relate: Callable[[Relation], Any] | None = None) -> Any:
        if isinstance(condition, Atom | Known):
            name = condition.attribute
            return self.judged(
                name, lambda value: Case({} if value is None else {name: value}, {}).truth(condition)
            )
        return super().truth(condition, relate)

    def naming(self, column: str, stereotype: str) -> Any:
        return self.judged(column, lambda names: TRUE if names and stereotype in names else UNKNOWN) == TRUE


def _distinct(column: pl.Series) -> tuple[list[Any], Array]:
    numbers: dict[Any, int] = {}
    which = [numbers.setdefault(value, len(numbers)) for value in answers_in(column)]
    return list(numbers), np.array(which, int)


def answers_in(column: pl.Series) -> list[Any]:
    """A column of People as the values of profiles."""
    cells = column.to_list()
    return [None if cell is None else frozenset(cell) for cell in cells] if column.dtype == pl.List else cells


def members(knowledge: Knowledge, people: People) -> dict[str, Array]:
    """Those with a true trigger or a claim, of it or of a descendant, who do not reject it.

    Contradictions are not resolved: somebody whom two rivals fit tells something about both.
    """
    crowd, stereotypes = _Crowd(knowledge, people), knowledge.stereotypes
    order = list(TopologicalSorter({name: each.parents for name, each in stereotypes.items()}).static_order())
    found: dict[str, Array] = {}
    rejecting: dict[str, Any] = {}
    for name in order:
        found[name] = np.zeros(len(people), bool) | crowd.naming("is", name)
        for trigger in stereotypes[name].triggers:
            found[name] |= crowd.truth(trigger.when) == TRUE
        rejecting[name] = crowd.naming("is_not", name)
        for parent in stereotypes[name].parents:
            rejecting[name] = rejecting[name] | rejecting[parent]
        found[name] &= np.logical_not(rejecting[name])
    for name in reversed(order):
        for parent in stereotypes[name].parents:
            found[parent] |= found[name]
    return found
