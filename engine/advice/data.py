"""The tables that go with a knowledge base: where they are, and how its `data:` section says to read them."""

import os
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from math import isclose
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ..errors import InputError, InputWarning
from ..frames.knowledge import DataFile, Knowledge
from ..text import near_miss

if TYPE_CHECKING:
    from ..tables import Table, TableSource
    from ..tables.ratings import Ratings
    from ..tables.scale import Scale

Role = Literal["items", "users", "ratings", "events"]
_IDS: dict[str, Literal["user", "item"]] = {"items": "item", "users": "user", "events": "user"}
_DECLARATIONS = ("encoding", "separator", "header", "scale", "like", "feedback")
_TOTAL = re.compile(r"(?i)\s*(grand )?(totals?|sum|summe|gesamt):?\s*")


@dataclass(frozen=True)
class Data:
    knowledge: Knowledge
    folder: Path | None = None  # stands in for the YAML's folder
    given: Mapping[str, "TableSource"] = field(default_factory=dict)  # by role, and "fitted"
    declared: Mapping[str, Any] = field(default_factory=dict)  # what overrides the YAML's keys of those names
    read: Mapping[str, "Table"] = field(
        default_factory=dict
    )  # by role, tables that need no reading or joining

    def replacing(self, **keywords: Any) -> "Data":
        """With the keywords of `load`. None leaves things as they are."""
        given = {key: each for key, each in keywords.items() if each is not None}
        declared = {key: given.pop(key) for key in _DECLARATIONS if key in given}
        folder = Path(given.pop("data")) if "data" in given else self.folder
        read = {role: table for role, table in self.read.items() if role not in given}
        return replace(
            self,
            folder=folder,
            given={**self.given, **given},
            declared={**self.declared, **declared},
            read=read,
        )

    def layout(self, role: Role) -> DataFile:
        return self.knowledge.data.get(role) or DataFile("", Path())

    def source(self, role: Role) -> "TableSource | None":
        if role in self.given or not self.layout(role).file:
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
        hint = f"; {near}" if near else ""
        raise InputError(f"{paths[-1]}: there is no such file; it is named at {named}{hint}")

    def table(self, role: Role) -> "Table | None":
        if role in self.read or (source := self.source(role)) is None:
            return self.read.get(role)
        from ..tables import read_table

        table = read_table(source, **self._options(role, source))
        table = _without_total(table) if role == "items" else table
        return self.joined(role, table, self.sides(role, source), role in self.given)

    def scan(self, role: Role, source: "TableSource", rows: int) -> Iterator["Table"]:
        from ..tables import scan_table

        sides = self.sides(role, source)
        for part in scan_table(source, rows=rows, **self._options(role, source)):
            yield self.joined(role, part, sides)

    def ratings(self) -> "Ratings | None":
        """With ids as they are written; `linked_ratings` matches them to those of the other tables."""
        if (source := self.source("ratings")) is None:
            return None
        from ..tables.ratings import load_ratings

        known = [
            *self.knowledge.facets,
            *(name for name, each in self.knowledge.attributes.items() if each.type != "event"),
        ]
        return load_ratings(source, expect=known, **self.reading("ratings", source), **self.meaning())

    def meaning(self) -> dict[str, Any]:
        """What is declared about the values of ratings: their `scale`, `like` and `feedback`."""
        layout = self.layout("ratings")
        like = None if "scale" in self.declared else layout.like  # it is a point on the YAML's scale
        own = {"scale": layout.scale, "like": like, "feedback": self.knowledge.feedback}
        return {key: self.declared.get(key, value) for key, value in own.items()}

    def scale(self) -> "Scale":
        """The scale of people's histories where there are no ratings: as declared, or else NO_SCALE."""
        from ..tables.scale import rating_scale

        meaning = self.meaning()
        return rating_scale(None, meaning["scale"], meaning["like"])

    def reading(self, role: Role, source: "TableSource") -> dict[str, Any]:
        """The ReadOptions of a table, or of one that stands in for it.

        The YAML's separator and header describe its own file only. Declared ones describe the files that
        were given, or all if none was.
        """
        layout = self.layout(role)
        options = self._reading(layout, source)
        replaced = role in self.given or str(source) != str(Path(self.folder or layout.folder, layout.file))
        for key in ("separator", "header") if replaced or not self.given.keys() - {"fitted"} else ():
            options[key] = self.declared.get(key, None if replaced else options[key])
        return options

    def _reading(self, layout: DataFile, source: "TableSource") -> dict[str, Any]:
        return {
            "columns": layout.columns if isinstance(source, str | os.PathLike) else None,
            "rename": layout.rename,
            "encoding": self.declared.get("encoding", layout.encoding),
            "separator": layout.separator,
            "header": layout.header,
        }

    def _options(self, role: Role, source: "TableSource") -> dict[str, Any]:
        named = {"items": self.knowledge.facets, "users": self.knowledge.attributes}.get(role, ["event"])
        return self.reading(role, source) | {
            "expect": [_IDS[role], *named],
            "bear_long_rows": role == "items",
            "doubt_padding": role != "events",
            "name": None if isinstance(source, str | os.PathLike) else role,
        }

    def sides(self, role: Role, source: "TableSource") -> list["Table"]:
        """The joined tables. Where the main file is replaced, they are sought beside it first."""
        from ..tables import read_table

        beside = [Path(source).parent] if role in self.given and isinstance(source, str | os.PathLike) else []
        paths = ((side, self._path(role, side, beside)) for side in self.layout(role).join)
        rows: dict[str, Any] = {"doubt_padding": True, "bear_long_rows": role == "items"}
        return [read_table(path, **self._reading(side, path), **rows) for side, path in paths if path]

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


def _without_total(table: "Table") -> "Table":
    """Without a last row that says it is a total and also adds up. Neither alone is proof."""
    if len(table) < 3 or not any(_TOTAL.fullmatch(str(cell)) for cell in table.frame.row(-1)):
        return table
    for column in (
        each.name for each in table.frame if each.dtype.is_numeric() or each.dtype.to_python() is str
    ):
        numbers = table.numbers(column, strict=False)
        if numbers[-1] and numbers.count() > 2 and isclose(numbers[-1], numbers[:-1].sum()):
            note = f"{table.name}: row {table.rows[-1]} is the total of the rows above, and no item"
            warnings.warn(note, InputWarning, stacklevel=2)
            return replace(table, frame=table.frame[:-1], rows=table.rows[:-1])
    return table
