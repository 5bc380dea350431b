"""The one format of saved models and advisors: named arrays in an uncompressed .npz, without pickle.

The array `header` holds a JSON object with `format` and `method`. A list of names is JSON too, and a sparse
matrix is three arrays. Kernels check no bounds, so `StateReader` checks all that is read back.
"""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any, Self
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from ..errors import InputError
from ..files import replacing
from ..text import quote
from .arrays import Array, Floats, Ints
from .csr import CSR

State = dict[str, Array | CSR | list[str]]
Bounds = tuple[float, float]

# What a fit can produce, with room to spare. Past these, products overflow or vanish.
SCALED: Bounds = -1e7, 1e7
RATINGS: Bounds = -1e13, 1e13
COUNTS: Bounds = 0, 1e10
SHARES: Bounds = 1e-20, 2

_DAMAGE = BadZipFile, ValueError, EOFError, MemoryError, OverflowError, RuntimeError, SyntaxError, TokenError


def write_arrays(path: str | os.PathLike[str], arrays: Mapping[str, Array]) -> None:
    with replacing(path, private=True) as draft, draft.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type]


def is_archive(path: Path) -> bool:
    """Whether a file starts like a saved model, even one that was cut short. Workbooks are zips too."""
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        start = file.read(40)
    return start.startswith(b"PK") and start.endswith(b"header.npy")


def read_arrays(path: str | os.PathLike[str]) -> dict[str, Array]:
    try:
        with ZipFile(path) as archive:
            members = archive.infolist()
            packed = any(member.compress_type != ZIP_STORED for member in members)
            if packed or sum(member.file_size for member in members) > Path(path).stat().st_size:
                raise BadZipFile  # it could unfold to any size
            return {
                member.filename.removesuffix(".npy"): np.lib.format.read_array(archive.open(member))
                for member in members
            }
    except (OSError, *_DAMAGE) as error:
        if isinstance(error, OSError) and error.filename:  # without one, it was a seek to a false offset
            raise InputError(f"{path}: cannot be read: {error.strerror}") from None
        raise InputError(f"{path}: this is not a saved model, or it is damaged or cut short") from None


def packed(value: object) -> Array:
    """Anything that JSON can hold, as bytes."""
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


def to_arrays(header: Mapping[str, object], state: State) -> dict[str, Array]:
    """A header and a state as named arrays. The header comes first, which `is_archive` relies on."""
    arrays = {"header": packed(header)}
    for name, part in state.items():
        if isinstance(part, CSR):
            arrays |= {f"{name}.{field}": array for field, array in part._asdict().items()}
        else:
            arrays[name] = packed(part) if isinstance(part, list) else part
    return arrays


def nested(prefix: str, state: State) -> State:
    """A state as a part of a larger one. `StateReader.within` reads it back."""
    return {f"{prefix}.{name}": part for name, part in state.items()}


def require(holds: object, name: str) -> None:
    if not holds:
        raise InputError(f"the model is damaged: its part {name} is missing or does not fit the rest")


class StateReader:
    """Hands out the parts of a state, each only if it has the type and shape asked for."""

    def __init__(self, arrays: Mapping[str, Array], prefix: str = "") -> None:
        self._arrays, self._prefix = arrays, prefix

    def within(self, prefix: str) -> Self:
        return type(self)(self._arrays, f"{self._prefix}{prefix}.")

    def header(self, newest: int) -> dict[str, Any]:
        """The header, if its format is from 1 to `newest`."""
        header: dict[str, Any] = self.unpacked("header", dict)
        if header.get("format") not in range(1, newest + 1):
            found = quote(header.get("format"))
            raise InputError(f"it has format {found}, but this Grundy reads {newest}; fit it again")
        return header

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

    def numbers(
        self, name: str, *shape: int | None, within: Bounds = SCALED, dtype: type = np.float32
    ) -> Floats:
        """An array whose elements are within some bounds."""
        array, (low, high) = self.array(name, *shape, dtype=dtype), within
        require(not array.size or low <= array.min() <= array.max() <= high, name)
        return array

    def csr(self, name: str, height: int, width: int, within: Bounds = SCALED) -> CSR:
        """A canonical sparse matrix."""
        starts = self.starts(name, height)
        columns = self.array(f"{name}.columns", starts[-1], dtype=np.uint32)
        require((columns < width).all(), name)
        matrix = CSR(starts, columns, self.numbers(f"{name}.values", len(columns), within=within))
        require(matrix.is_canonical(), name)
        return matrix

    def unpacked(self, name: str, kind: type) -> Any:
        try:
            value = json.loads(self.array(name, None, dtype=np.uint8).tobytes())
            json.dumps(value, ensure_ascii=False, allow_nan=False).encode()  # no NaN, no lone surrogate
        except (ValueError, RecursionError):
            value = None
        require(isinstance(value, kind), name)
        return value

    def starts(self, name: str, height: int) -> Ints:
        """Where each of some compressed rows begins."""
        starts = self.array(f"{name}.starts", height + 1, dtype=np.int64)
        require(starts[0] == 0 and (starts[:-1] <= starts[1:]).all(), name)
        return starts

    def names(self, name: str) -> list[str]:
        names: list[str] = self.unpacked(name, list)
        require(all(isinstance(each, str) for each in names) and len(set(names)) == len(names), name)
        return names
