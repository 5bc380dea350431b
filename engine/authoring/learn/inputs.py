"""A table to learn from, and its entry under `data:` in the learned knowledge base."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...advice.data import Data, Role
from ...tables import Table, TableSource, read_table
from ...tables.reading import ReadOptions
from ..writing import relative_path

UNNAMED = "column "  # how the table reader begins the name of a column that has none


@dataclass(frozen=True, eq=False)
class TableInput:
    role: Role
    source: TableSource
    options: ReadOptions = field(default_factory=lambda: ReadOptions())
    join: Sequence[str | os.PathLike[str]] = ()
    scale: Mapping[str, object] = field(default_factory=dict)  # of ratings: the keys scale and like
    derived: bool = False  # a frame that was made from the user's files, and is saved with the knowledge

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, str | os.PathLike)

    def read(self, expect: Iterable[str] = ()) -> Table:
        return read_table(self.source, name=f"the {self.role}", **(self.options | {"expect": expect}))

    def opened(self) -> tuple["TableInput", Table]:
        """Users or items with their joins. Without a header, ids come first, and a name may follow."""
        if (table := self.read()).named:
            sides = [read_table(side, encoding=self.options.get("encoding")) for side in self.join]
            return self, Data.joined(self.role, table, sides)
        names = [self.role.removesuffix("s"), *(f"{UNNAMED}{at + 1}" for at in range(1, table.frame.width))]
        if self.role == "items" and len(names) > 1 and _holds_names(table, table.frame.columns[1]):
            names[1] = "name"
        return replace(self, options=self.options | {"columns": names}).opened()

    def layout(self, folder: Path) -> str | dict[str, object]:
        """Its entry under `data:`, for a knowledge base in `folder`. A frame has no file there."""
        coded = {"encoding": encoding} if (encoding := self.options.get("encoding")) else {}
        joins = [{"file": relative_path(side, folder), **coded} for side in self.join]
        details = {**self.options, **self.scale, "join": joins or None}
        given = {
            key: list(each) if isinstance(each, tuple) else each
            for key, each in details.items()
            if each is not None
        }
        if not isinstance(self.source, str | os.PathLike):
            return {key: each for key, each in given.items() if key in ("rename", *self.scale)}
        file = relative_path(self.source, folder)
        return {"file": file, **given} if given else file


def _holds_names(table: Table, column: str) -> bool:
    cells = table.texts(column).drop_nulls()
    return cells.n_unique() > 0.9 * len(table) and cells.str.contains(r"\p{L}").sum() > len(cells) / 2
