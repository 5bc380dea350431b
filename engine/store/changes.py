"""Changes to items or users, which hold over the files. The store keeps their net effect for each id."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from ..text import fold
from .database import Database, reserve
from .keys import checked_key

Cells = Mapping[str, object]


@dataclass(frozen=True, slots=True)
class Change:
    """`put` replaces the file's row, `patch` replaces some of its cells, `delete` hides it, and
    `reset` undoes all changes.
    """

    id: str
    kind: Literal["put", "patch", "delete", "reset"]
    cells: Cells = field(default_factory=dict)
    #: What the file said when each cell was changed, which shows whether the file has changed since.
    file_cells: Cells = field(default_factory=dict)
    seq: int = 0  # given by the store

    def applied_to(self, row: Cells | None) -> Cells | None:
        """The row as it now is, given the file's. None stands for no row."""
        if self.kind == "patch":
            return None if row is None and not self.cells else _merged(row or {}, self.cells)
        return self.cells if self.kind == "put" else row if self.kind == "reset" else None

    def then(self, later: "Change") -> "Change":
        """The net effect of this change and a later one."""
        if later.kind != "patch":
            return later
        kind: Literal["put", "patch"] = "patch" if self.kind in ("patch", "reset") else "put"
        return Change(
            self.id, kind, _merged(self.cells, later.cells), {**self.file_cells, **later.file_cells}
        )


class Changes:
    def __init__(self, database: Database, table: sa.Table) -> None:
        self._database, self._table = database, table
        self._alike = table.select().where(table.c.folded_id.in_(sa.bindparam("folded", expanding=True)))

    def apply(self, change: Change) -> Change:
        """Store a change durably, and return the net effect of all changes to its id."""
        table = self._table
        checked_key(change.id, "id")
        with self._database.transaction() as connection:
            (seq,) = reserve(connection, table, 1)
            replaced = connection.execute(table.delete().where(table.c.id == change.id).returning(table))
            if earlier := replaced.mappings().first():
                change = _change(earlier).then(change)
            row = {
                "seq": seq,
                "id": change.id,
                "folded_id": fold(change.id),
                "time": time.time(),
                "kind": change.kind,
                "cells": to_json(change.cells).decode(),
                "file_cells": to_json(change.file_cells).decode(),
            }
            return _change(connection.execute(table.insert().returning(table), row).mappings().one())

    def alike(self, *ids: str) -> dict[str, Change]:
        """By id: the changes to these, and to any that differs from one only by case or spacing."""
        rows = self._database.rows(self._alike, folded=[fold(checked_key(id, "id")) for id in ids])
        return {row["id"]: _change(row) for row in rows}

    def after(self, seq: int) -> list[Change]:
        """The next page of ids that changed after number `seq`, in order; empty at the end."""
        return [_change(row) for row in self._database.page_after(self._table, seq)]


def _change(row: sa.RowMapping) -> Change:
    return Change(row["id"], row["kind"], from_json(row["cells"]), from_json(row["file_cells"]), row["seq"])


def _merged(cells: Cells, patch: Cells) -> Cells:
    """Mappings such as `prefers` are merged key by key. None stays, and makes its cell blank."""
    merged = dict(cells)
    for name, new in patch.items():
        old = merged.get(name)
        merged[name] = _merged(old, new) if isinstance(old, Mapping) and isinstance(new, Mapping) else new
    return merged
