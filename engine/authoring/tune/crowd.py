"""Conditions, judged for many people at once."""

from typing import Any

import numpy as np
import polars as pl

from ...frames.conditions import FALSE, TRUE, UNKNOWN, Atom, Case, Condition, Known
from ...frames.knowledge import Knowledge
from ...inference.people import People
from .answers import Flags, Indices


class Crowd(Case):
    def __init__(self, knowledge: Knowledge, people: People) -> None:
        self.people, self._distinct = people, dict[str, tuple[list[Any], Indices]]()
        self.truths: dict[Condition, Any] = {}
        self.supposed: dict[str, int] = {}
        self.events = {name for name, each in knowledge.attributes.items() if each.type == "event"}
        super().__init__({}, knowledge.fitted)

    def distinct(self, attribute: str) -> tuple[list[Any], Indices]:
        """The values that occur, and each person's place among them; −1 if unknown."""
        if attribute not in self._distinct:
            cells = self.people.columns.get(
                attribute, pl.repeat(None, len(self.people), eager=True, dtype=pl.Float64)
            )
            cells = cells.fill_null(0.0) if attribute in self.events else cells
            marks = cells.to_physical().to_frame().hash_rows().to_numpy()
            _, firsts, places = np.unique(marks, return_index=True, return_inverse=True)
            values = cells.gather(firsts).to_list()
            self._distinct[attribute] = values, np.where(cells.is_null().to_numpy(), -1, places)
        return self._distinct[attribute]

    def truth(self, condition: Condition, relate: Any = None) -> Any:
        if isinstance(condition, Known):
            return np.where(self.distinct(condition.attribute)[1] < 0, FALSE, TRUE)
        if not isinstance(condition, Atom):
            return super().truth(condition)
        if condition.text in self.supposed:
            return self.supposed[condition.text]
        if condition not in self.truths:
            values, places = self.distinct(condition.attribute)
            holds = [TRUE if value is not None and condition.holds(value) else FALSE for value in values]
            self.truths[condition] = np.array([*holds, UNKNOWN], np.uint8)[places]
        return self.truths[condition]

    def fires(self, when: Condition, **supposed: int) -> Flags:
        """`supposed` gives some tests, by their text, one truth for everybody."""
        self.supposed = supposed
        return np.broadcast_to(self.truth(when) == TRUE, len(self.people))
