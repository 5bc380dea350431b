"""A model's state as named arrays. Kernels check no bounds, so everything read back is checked here."""

import numpy as np
import polars as pl

from .archive import Arrays
from .archive import packed as packed
from .archive import require as require
from .ids import Ids
from .sparse import Array, Rows

Parts = dict[str, Array | Rows | Ids]


def flattened(parts: Parts) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, part in parts.items():
        if isinstance(part, Rows):
            arrays |= {f"{name}.{field}": array for field, array in part._asdict().items()}
        else:
            arrays[name] = packed(part.names) if isinstance(part, Ids) else part
    return arrays


class Stored(Arrays):
    def rows(self, name: str, height: int, width: int) -> Rows:
        starts = self.array(f"{name}.starts", height + 1, dtype=np.int64)
        columns = self.array(f"{name}.columns", None, dtype=np.uint32)
        require(starts[0] == 0 and starts[-1] == len(columns) and (starts[:-1] <= starts[1:]).all(), name)
        require((columns < width).all(), name)
        rows = Rows(starts, columns, self.array(f"{name}.values", len(columns)))
        require(rows.ascending(), name)
        return rows

    def ids(self, name: str, kind: str) -> Ids:
        names = self.unpacked(name, list)
        require(all(isinstance(each, str) for each in names) and len(set(names)) == len(names), name)
        return Ids(kind, pl.Series(names, dtype=pl.String))
