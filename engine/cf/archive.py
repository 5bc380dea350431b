"""Named arrays in a file: NumPy's .npz, uncompressed and without pickle."""

import os
from collections.abc import Mapping
from pathlib import Path
from tokenize import TokenError
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import numpy as np

from ..errors import InputError
from ..files import replacing
from .sparse import Array

_DAMAGE = BadZipFile, ValueError, EOFError, MemoryError, OverflowError, RuntimeError, SyntaxError, TokenError


def write_arrays(path: str | os.PathLike[str], arrays: Mapping[str, Array]) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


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
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    except _DAMAGE:
        raise InputError(f"{path}: this is not a saved model, or it is damaged or cut short") from None
