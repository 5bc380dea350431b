"""A store as the data of `learn`, `tune`, `audit` and `evaluate`."""

import json
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from ..api.knowledge_base import KnowledgeBase
from ..api.live.items import ItemEditor
from ..errors import InputError
from ..frames.declarations import RESERVED
from ..store import Change, Store
from ..store.impressions import SHOWN, impression_log
from ..text import listing, quote

_OF_EVENTS = ("user", "item", "event", "rating", "time")
_OF_ANSWERS = ("position", "answer")


@dataclass(frozen=True)
class StoredLog:
    """What was shown and what followed, as `impression_log` describes it."""

    rows: pl.DataFrame
    weights: dict[str, float]  # of the kinds of event
    item_changes: list[Change]

    @classmethod
    def read(cls, store: Store) -> Self:
        rows = impression_log(store)
        if not (rows["event"] != SHOWN).any():
            raise InputError(
                f"{store.database.name}: no event has been recorded yet, so there is nothing to learn from"
            )
        changes: list[Change] = []
        while page := store.items.after(changes[-1].seq if changes else 0):
            changes += page
        return cls(rows, {SHOWN: 0.0} | store.weights(), changes)

    @property
    def joined(self) -> pl.DataFrame:
        """For those who have no knowledge base: the events with the attributes."""
        unused = {*_OF_ANSWERS, *RESERVED} - {"user"}
        return self.rows.drop(unused, strict=False)

    @property
    def users(self) -> pl.DataFrame:
        """Each one's latest attributes."""
        return self.joined.drop(_OF_EVENTS[1:], strict=False).unique("user", keep="last", maintain_order=True)

    def knowledge(self, kb: KnowledgeBase) -> KnowledgeBase:
        """With the stored changes to its catalogue, and a weight for every kind of event."""
        data = kb.data.replacing(feedback=self.weights | dict(kb.data.meaning()["feedback"] or {}))
        if kb.catalogue and self.item_changes:
            data = replace(data, read={"items": ItemEditor(kb.catalogue).applied(self.item_changes)})
        return KnowledgeBase(data)

    def feedback(self, kb: KnowledgeBase) -> tuple[pl.DataFrame, list[str]]:
        """The rows and notes. A logged answer that the knowledge no longer accepts becomes unknown."""
        rows, notes = self.rows, []
        for column in rows.drop("user"):
            if not kb.reader.keys.find(column.name) or not column.count():
                continue
            distinct = column.drop_nulls().unique(maintain_order=True)
            refused = distinct.filter([not _accepts(kb, column.name, each) for each in distinct.to_list()])
            if len(refused):
                cell = pl.col(column.name)
                rows = rows.with_columns(pl.when(~cell.is_in(refused.implode())).then(cell))
                examples = listing(map(quote, refused.to_list()), "or", most=4)
                notes.append(f"{column.name} can no longer be {examples}, so there it counts as unknown")
        return rows, notes


def _accepts(kb: KnowledgeBase, key: str, value: object) -> bool:
    try:
        kb.reader.read({key: json.loads(str(value)) if key == "prefers" else value})
    except InputError:
        return False
    return True
