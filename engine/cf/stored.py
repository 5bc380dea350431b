"""A model's state as named arrays. Kernels check no bounds, so everything read back is checked here."""

import numpy as np
import polars as pl

from .archive import Arrays
from .archive import packed as packed
from .archive import require as require
from .ids import Ids
from .sparse import Array, Rows

Parts = dict[str, Array | Rows | Ids]
Range = tuple[float, float]

# What a fit can produce, with room to spare. Past these, products overflow or vanish.
SCALED: Range = -1e7, 1e7
RATINGS: Range = -1e13, 1e13
COUNTS: Range = 0, 1e10
SHARES: Range = 1e-20, 2


def flattened(parts: Parts) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, part in parts.items():
        if isinstance(part, Rows):
            arrays |= {f"{name}.{field}": array for field, array in part._asdict().items()}
        else:
            arrays[name] = packed(part.names) if isinstance(part, Ids) else part
    return arrays


class Stored(Arrays):
    def numbers(
        self, name: str, *shape: int | None, within: Range = SCALED, dtype: type = np.float32
    ) -> Array:
        array, (low, high) = self.array(name, *shape, dtype=dtype), within
        require(not array.size or low <= array.min() <= array.max() <= high, name)
        return array

    def rows(self, name: str, height: int, width: int, within: Range) -> Rows:
        starts = self.starts(name, height)
        columns = self.array(f"{name}.columns", starts[-1], dtype=np.uint32)
        require((columns < width).all(), name)
        rows = Rows(starts, columns, self.numbers(f"{name}.values", len(columns), within=within))
        require(rows.ascending(), name)
        return rows

    def ids(self, name: str, kind: str) -> Ids:
        return Ids(kind, pl.Series(self.names(name), dtype=pl.String))
