"""The tables to learn from, and the `data:` section that leads back to them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...advice.data import Data, Role
from ...tables import Table, TableSource, read_table

UNNAMED = "column "  # how the table reader begins the name of a column that has none


@dataclass(frozen=True, eq=False)
class Source:
    role: Role
    source: TableSource
    columns: Sequence[str] = ()
    join: Sequence[str | os.PathLike[str]] = ()
    encoding: str | None = None

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, str | os.PathLike)

    def read(self) -> Table:
        name = f"the {self.role}"
        table = read_table(self.source, columns=self.columns or None, encoding=self.encoding, name=name)
        sides = [read_table(side, encoding=self.encoding) for side in self.join]
        return Data.joined(self.role, table, sides)

    def with_header(self) -> "Source":
        """Without a header the first column holds the ids, and an item's name may follow."""
        if self.columns or (table := replace(self, join=()).read()).named:
            return self
        names = [self.role.removesuffix("s"), *(f"{UNNAMED}{at + 1}" for at in range(1, table.frame.width))]
        if self.role == "items" and len(names) > 1 and _holds_names(table, table.frame.columns[1]):
            names[1] = "name"
        return replace(self, columns=names)

    def layout(self, folder: Path) -> str | dict[str, Any]:
        """Its entry under `data:`, for a knowledge base in `folder`."""
        assert isinstance(self.source, str | os.PathLike)
        coded = {"encoding": self.encoding} if self.encoding else {}
        details = {
            "columns": list(self.columns),
            "join": [{"file": _way_to(side, folder), **coded} for side in self.join],
            **coded,
        }
        file, given = _way_to(self.source, folder), {key: value for key, value in details.items() if value}
        return {"file": file, **given} if given else file


def _holds_names(table: Table, column: str) -> bool:
    cells = table.texts(column).drop_nulls()
    return cells.n_unique() > 0.9 * len(table) and cells.str.contains(r"\p{L}").sum() > len(cells) / 2


def _way_to(file: str | os.PathLike[str], folder: Path) -> str:
    """Relative where the two lie in one project, so that they can move together."""
    path, folder = Path(file).expanduser().absolute(), folder.resolve()
    path = path.parent.resolve() / path.name
    near = any(path.is_relative_to(home) for home in (folder, *folder.parents[:-1][:2]))
    return Path(os.path.relpath(path, folder) if near else path).as_posix()
