"""A model's state as named arrays. Kernels check no bounds, so everything read back is checked here."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from ..errors import InputError
from .ids import Ids
from .sparse import Array, Rows

Parts = dict[str, Array | Rows | Ids]


def packed(value: object) -> Array:
    """Anything that JSON can hold, as bytes."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def flattened(parts: Parts) -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, part in parts.items():
        if isinstance(part, Rows):
            arrays |= {f"{name}.{field}": array for field, array in part._asdict().items()}
        else:
            arrays[name] = packed(part.names) if isinstance(part, Ids) else part
    return arrays


def require(holds: object, name: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: its part {name} is missing or does not fit the rest")


class Stored:
    """Hands out the parts of a state, each only if it has the type and shape asked for."""

    def __init__(self, arrays: Mapping[str, Array], prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def within(self, prefix: str) -> "Stored":
        return Stored(self._arrays, f"{self._prefix}{prefix}.")

    def has(self, name: str) -> bool:
        return self._prefix + name in self._arrays

    def array(self, name: str, *shape: int | None, dtype: type = np.float32) -> Array:
        """A finite array; None in the shape stands for any length."""
        require(self._prefix + name in self._arrays, name)
        array = self._arrays[self._prefix + name]
        require(array.dtype == dtype and array.ndim == len(shape), name)
        require(all(wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)), name)
        require(array.dtype.kind != "f" or np.isfinite(array).all(), name)
        return np.require(array, requirements=["C", "A", "W"])

    def rows(self, name: str, height: int, width: int) -> Rows:
        starts = self.array(f"{name}.starts", height + 1, dtype=np.int64)
        columns = self.array(f"{name}.columns", None, dtype=np.uint32)
        require(starts[0] == 0 and starts[-1] == len(columns) and (starts[:-1] <= starts[1:]).all(), name)
        require((columns < width).all(), name)
        rows = Rows(starts, columns, self.array(f"{name}.values", len(columns)))
        require(rows.ascending(), name)
        return rows

    def unpacked(self, name: str, kind: type) -> Any:
        try:
            value = json.loads(self.array(name, None, dtype=np.uint8).tobytes())
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # no NaN, no lone surrogate
        except (ValueError, RecursionError):
            value = None
        require(isinstance(value, kind), name)
        return value

    def ids(self, name: str, kind: str) -> Ids:
        names = self.unpacked(name, list)
        require(all(isinstance(each, str) for each in names) and len(set(names)) == len(names), name)
        return Ids(kind, pl.Series(names, dtype=pl.String))
