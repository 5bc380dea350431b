"""Reading users' text, and writing files whole or not at all."""

import codecs
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError
from .text import quote


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a user's file."""
    try:
        return data.decode(encoding or encoding_of(data)).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{name}: this is not text in {encoding or 'UTF-8'}; save it as UTF-8") from None


def encoding_of(data: bytes) -> str:
    """What a byte order mark says; else UTF-8 if the bytes are valid as that; else Windows-1252."""
    from bs4 import UnicodeDammit

    # Latin-1 takes any bytes, so that no statistical guess is ever reached.
    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"]).original_encoding or "utf-8"


def encoded_like(text: str, path: Path) -> bytes:
    """In the file's own encoding, with its byte order mark."""
    data = path.read_bytes()
    marks = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    mark = next(filter(data.startswith, marks), b"")
    try:
        return mark + text.encode(encoding_of(data))
    except UnicodeEncodeError as error:
        letter = quote(text[error.start : error.end])
        raise InputError(f"{path}: its encoding has no {letter}; save it as UTF-8, and try again") from None


def read_text(path: Path, most_bytes: int, encoding: str | None = None) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    if len(data) > most_bytes:
        raise InputError(f"{path}: the file is larger than the limit of {most_bytes / 2**20:g} MB")
    return decode(data, str(path), encoding)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only if the block ends well."""
    target = Path(path).resolve()
    draft = target.with_name(f".{target.stem}.{secrets.token_hex(4)}{target.suffix}")
    if os.path.exists(target) and not os.path.isfile(target):  # noqa: PTH110, PTH113 (these never raise)
        raise InputError(f"{path}: cannot be written: it is a folder or a device, not a file")
    try:
        draft.touch()
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a draft folder to fill by `replacing`. It becomes `path` only if the block ends well."""
    if path.exists():
        raise InputError(f"{path} already exists, and a folder is never overwritten; choose another name")
    draft = path.absolute().with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.mkdir()
        yield draft
        for abandoned in draft.glob(".*"):  # by a process that died while writing
            abandoned.unlink()
        draft.rename(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
