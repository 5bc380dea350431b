"""Changes to items or users, which hold over the files. The store keeps their net effect for each id."""

import hashlib
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Literal

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from ..errors import InputError
from ..tables.ids import loose_ids
from ..text import quote
from . import schema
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

    def apply(self, change: Change) -> Change:
        """Store a change durably, and return the net effect of all changes to its id."""
        checked_key(change.id, "id")
        with self._database.transaction() as connection:
            return self._apply(connection, change)

    def _apply(self, connection: sa.Connection, change: Change) -> Change:
        table = self._table
        (seq,) = reserve(connection, table, 1)
        replaced = connection.execute(table.delete().where(table.c.id == change.id).returning(table))
        if earlier := replaced.mappings().first():
            change = _change(earlier).then(change)
        row = {
            "seq": seq,
            "id": change.id,
            "loose_id": loose_ids([change.id])[0],
            "time": time.time(),
            "kind": change.kind,
            "cells": to_json(change.cells).decode(),
            "file_cells": to_json(change.file_cells).decode(),
        }
        return _change(connection.execute(table.insert().returning(table), row).mappings().one())

    def after(self, seq: int) -> list[Change]:
        """The next page of ids that changed after number `seq`, in order; empty at the end."""
        return [_change(row) for row in self._database.page_after(self._table, seq)]


class UserChanges(Changes):
    """A deleted user leaves a tombstone: a row under a hash of the id, which only a `put` removes."""

    _ALIKE = schema.users.select().where(schema.users.c.loose_id.in_(sa.bindparam("keys", expanding=True)))

    def __init__(self, database: Database) -> None:
        super().__init__(database, schema.users)

    def _apply(self, connection: sa.Connection, change: Change) -> Change:
        table = self._table
        reserve(connection, table, 0)
        was_erased = connection.execute(table.delete().where(table.c.id == _tombstone(change.id))).rowcount
        if was_erased and change.kind != "put":
            raise InputError(f"there is no user {quote(change.id)}", "id")
        return super()._apply(connection, change)

    def erase(self, connection: sa.Connection, user: str) -> bool:
        """Put a tombstone in the place of the user's profile, and tell whether there was one."""
        super()._apply(connection, Change(_tombstone(user), "delete"))
        return connection.execute(self._table.delete().where(self._table.c.id == user)).rowcount > 0

    def alike(self, users: Collection[str]) -> dict[str, Change]:
        """By id: the changes to these users, with a `delete` for an erased one, and to their near misses."""
        hashed = {_tombstone(checked_key(user, "user")): user for user in users}
        pages = self._database.pages([*loose_ids(list(users)), *hashed])
        rows = (row for keys in pages for row in self._database.rows(self._ALIKE, keys=keys))
        return {hashed.get(row["id"], row["id"]): _change(row) for row in rows}


def erased_among(changes: Mapping[str, Change]) -> set[str]:
    return {user for user, change in changes.items() if change.kind == "delete"}


def _tombstone(user: str) -> str:
    """Without zeros, so that it is its own loose id."""
    digest = hashlib.blake2b(user.encode(), digest_size=16, person=b"grundy erased")
    return digest.hexdigest().replace("0", "z")


def _change(row: sa.RowMapping) -> Change:
    return Change(row["id"], row["kind"], from_json(row["cells"]), from_json(row["file_cells"]), row["seq"])


def _merged(cells: Cells, patch: Cells) -> Cells:
    """Mappings such as `prefers` are merged key by key. None stays, and makes its cell blank."""
    merged = dict(cells)
    for name, new in patch.items():
        old = merged.get(name)
        merged[name] = _merged(old, new) if isinstance(old, Mapping) and isinstance(new, Mapping) else new
    return merged
