"""The tables that go with a knowledge base: where they are, and how its `data:` section says to read them."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..errors import InputError
from ..frames.knowledge import DataFile, Knowledge
from ..text import near_miss

if TYPE_CHECKING:
    import polars as pl

    from ..tables import Table, TableSource

Role = Literal["items", "users", "ratings", "events"]
_IDS: dict[str, Literal["user", "item"]] = {"items": "item", "users": "user", "events": "user"}


@dataclass(frozen=True)
class Data:
    knowledge: Knowledge
    folder: Path | None = None  # stands in for the YAML's folder
    given: Mapping[str, "TableSource"] = field(default_factory=dict)  # by role, and "fitted"
    encoding: str | None = None

    def replacing(self, **tables: "TableSource | None") -> "Data":
        return replace(
            self, given={**self.given, **{role: each for role, each in tables.items() if each is not None}}
        )

    def layout(self, role: Role) -> DataFile:
        return self.knowledge.data.get(role) or DataFile("", Path())

    def source(self, role: Role) -> "TableSource | None":
        if role in self.given or role not in self.knowledge.data:
            return self.given.get(role)
        return self._path(role, self.layout(role), [])

    def _path(self, role: Role, layout: DataFile, beside: list[Path]) -> Path | None:
        paths = [folder / layout.file for folder in (*beside, self.folder or layout.folder)]
        if found := next(filter(os.path.exists, paths), None):
            return found
        # Somebody who names a folder expects at least the catalogue to be in it.
        if self.layout(role).optional and not (self.folder and role == "items"):
            return None
        named = self.knowledge.source.place(("data", role))
        near = near_miss(paths[-1].name, (each.name for each in paths[-1].parent.glob("*.*")))
        mend = f"; {near}" if near else ""
        raise InputError(f"{paths[-1]}: there is no such file; it is named at {named}{mend}")

    def table(self, role: Role) -> "Table | None":
        if (source := self.source(role)) is None:
            return None
        from ..tables import read_table

        table = read_table(source, **self._options(role, source))
        return self.joined(role, table, self.sides(role, source), role in self.given)

    def scan(self, role: Role, source: "TableSource", rows: int) -> Iterator["Table"]:
        from ..tables import scan_table

        sides = self.sides(role, source)
        for part in scan_table(source, rows=rows, **self._options(role, source)):
            yield self.joined(role, part, sides)

    def ratings(self) -> "pl.DataFrame | None":
        if (source := self.source("ratings")) is None:
            return None
        from ..tables.ratings import read_ratings

        return read_ratings(source, **self._reading(self.layout("ratings"), source))

    def _reading(self, layout: DataFile, source: "TableSource") -> dict[str, Any]:
        columns = layout.columns if isinstance(source, str | os.PathLike) else None
        return {"columns": columns, "rename": layout.rename, "encoding": self.encoding or layout.encoding}

    def _options(self, role: Role, source: "TableSource") -> dict[str, Any]:
        named = {"items": self.knowledge.facets, "users": self.knowledge.attributes}.get(role, ["event"])
        return self._reading(self.layout(role), source) | {
            "expect": [_IDS[role], *named],
            "name": None if isinstance(source, str | os.PathLike) else role,
        }

    def sides(self, role: Role, source: "TableSource") -> list["Table"]:
        """The joined tables. Where the main file is replaced, they are sought beside it first."""
        from ..tables import read_table

        beside = [Path(source).parent] if role in self.given and isinstance(source, str | os.PathLike) else []
        paths = ((side, self._path(role, side, beside)) for side in self.layout(role).join)
        return [read_table(path, **self._reading(side, path)) for side, path in paths if path]

    @staticmethod
    def joined(role: Role, table: "Table", sides: list["Table"], replaced: bool = True) -> "Table":
        """Profiles that have `replaced` the users table may bring a side table's columns, or have no ids."""
        from ..tables.joins import join

        kind = _IDS[role]
        for side in sides:
            side_key, key = side.log_column(kind), table.id_column(kind)
            own = all(table.find(column) for column in side.frame.columns if column != side_key)
            if role == "items":
                key = key or table.name_column()
            elif replaced and (own or key is None):
                continue
            # A doubt about an item's id withholds that item; about a person's, it has to be an error.
            table = join(table, key or table.need(kind), side, side_key, strict=role != "items")
        return table
