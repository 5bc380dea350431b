"""Reading users' text, and writing files whole or not at all."""

import codecs
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import InputError
from .text import quote

_may_overwrite: dict[Path, bool] = {}  # see `overwriting`


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """The text of a user's file."""
    try:
        return data.decode(encoding or encoding_of(data)).removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{name}: this is not text in {encoding or 'UTF-8'}; save it as UTF-8") from None


def encoding_of(data: bytes) -> str:
    """What a byte order mark says; else UTF-8 if the bytes are valid as that; else Windows-1252."""
    from bs4 import UnicodeDammit

    # Latin-1 takes any bytes, so that no statistical guess is ever reached. No bytes at all would be logged.
    found = UnicodeDammit(data or b" ", user_encodings=["utf-8", "cp1252", "latin-1"])
    return found.detector.sniffed_encoding or found.original_encoding or "utf-8"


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


def refuse_input(path: str | os.PathLike[str], inputs: Iterable[str | os.PathLike[str]]) -> None:
    """Refuses an output that is one of the inputs under any name, or a part of one that is Parquet."""
    target = Path(path).resolve()
    for each in inputs:
        source = Path(each).expanduser().resolve()
        same = source == target or (
            target.suffix == ".parquet"
            and target.is_file()
            and source in target.parents
            and _is_data_set(source)
        )
        with suppress(OSError):
            same = same or source.samefile(target)
        if same:
            raise InputError(f"{path} is also an input here, and would be lost; choose another name")


def _is_data_set(folder: Path) -> bool:
    """As opposed to a folder of knowledge or of several tables, where an output may well lie."""
    return all(
        each.is_dir() or each.suffix == ".parquet" or each.name[0] in "._" for each in folder.iterdir()
    )


@contextmanager
def overwriting(path: Path, allowed: bool) -> Iterator[None]:
    """Says whether the next `replacing` of `path` within the block may overwrite a file.

    A command decides this before its work, during which another run may take the name.
    """
    target = path.resolve()
    _may_overwrite[target] = allowed
    try:
        yield
    finally:
        _may_overwrite.pop(target, None)


@contextmanager
def replacing(path: str | os.PathLike[str], private: bool = False) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only if the block ends well.

    A file that is replaced keeps its permissions; a new `private` one is for its owner only. A file that
    appears at `path` during the block is left alone, and that is an error.
    """
    target = Path(path).resolve()
    draft = target.with_name(f".{target.stem}.{secrets.token_hex(4)}{target.suffix}")
    if (exists := os.path.exists(target)) and not os.path.isfile(target):  # noqa: PTH110, PTH113 (these never raise)
        raise InputError(f"{path}: cannot be written: it is a folder or a device, not a file")
    may_overwrite = _may_overwrite.pop(target, exists)
    try:
        draft.touch(0o600 if private or exists else 0o666)
        if exists:
            shutil.copymode(target, draft)
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if not may_overwrite:
            target.touch(0o600, exist_ok=False)  # only one of several runs can do this
        draft.replace(target)
    except FileExistsError:
        raise InputError(f"{path} was created by something else meanwhile, and is left as it is") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: str | os.PathLike[str], text: str, private: bool = False) -> None:
    with replacing(path, private) as draft:
        draft.write_text(text, encoding="utf-8", newline="")


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """Yield a private draft folder to fill by `replacing`. It becomes `path` only if the block ends well."""
    if path.exists():
        raise InputError(f"{path} already exists, and a folder is never overwritten; choose another name")
    draft = path.absolute().with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        draft.mkdir(0o700)
        yield draft
        for abandoned in draft.glob(".*"):  # by a process that died while writing
            abandoned.unlink()
        draft.rename(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror or error}") from None
    finally:
        shutil.rmtree(draft, ignore_errors=True)
