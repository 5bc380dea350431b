"""The tables to learn from, and the `data:` section that leads back to them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ...advice.data import Data, Role
from ...tables import Table, TableSource, read_table
from ..writing import relative_path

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

    def opened(self) -> tuple["Source", Table]:
        """Without a header the first column holds the ids, and an item's name may follow."""
        name = f"the {self.role}"
        table = read_table(self.source, columns=self.columns or None, encoding=self.encoding, name=name)
        if table.named:
            sides = [read_table(side, encoding=self.encoding) for side in self.join]
            return self, Data.joined(self.role, table, sides)
        names = [self.role.removesuffix("s"), *(f"{UNNAMED}{at + 1}" for at in range(1, table.frame.width))]
        if self.role == "items" and len(names) > 1 and _holds_names(table, table.frame.columns[1]):
            names[1] = "name"
        return replace(self, columns=names).opened()

    def layout(self, folder: Path) -> str | dict[str, Any]:
        """Its entry under `data:`, for a knowledge base in `folder`."""
        assert isinstance(self.source, str | os.PathLike)
        coded = {"encoding": self.encoding} if self.encoding else {}
        details = {
            "columns": list(self.columns),
            "join": [{"file": relative_path(side, folder), **coded} for side in self.join],
            **coded,
        }
        file, given = (
            relative_path(self.source, folder),
            {key: value for key, value in details.items() if value},
        )
        return {"file": file, **given} if given else file


def _holds_names(table: Table, column: str) -> bool:
    cells = table.texts(column).drop_nulls()
    return cells.n_unique() > 0.9 * len(table) and cells.str.contains(r"\p{L}").sum() > len(cells) / 2
