"""The files that a knowledge base is read from, and a hash of their content."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from ..advice.data import Data

if TYPE_CHECKING:
    from ..tables import TableSource

REVISION_LENGTH = 16  # hexadecimal digits


def table_paths(data: Data) -> list[Path]:
    """Every path where a table or a fitted advisor is sought, whether or not it exists."""
    return [source for _, source in _tables(data) if isinstance(source, Path)]


def input_paths(data: Data) -> list[Path]:
    """The YAML files and the tables."""
    return [*data.knowledge.source.files, *table_paths(data)]


def files_in(table: Path) -> list[Path]:
    """The file itself, or the parts of a Parquet folder. None for a pipe, or a path that does not exist."""
    if not table.is_dir():
        return [table] if table.is_file() else []
    from ..tables.parquet import parquet_parts

    return parquet_parts(table)


def revision_of(data: Data) -> str:
    """A hash of the YAML files and the tables as they are now, and of the options on how to read them.

    Their paths and times do not count.
    """
    whole = hashlib.sha256(repr(sorted(data.declared.items())).encode() if data.declared else b"")
    for role, source in (*(("yaml", file) for file in data.knowledge.source.files), *_tables(data)):
        for digest in _digests(source):
            whole.update(role.encode() + digest)
    return whole.hexdigest()[:REVISION_LENGTH]


def _tables(data: Data) -> Iterator[tuple[str, "TableSource"]]:
    for role in sorted({*data.knowledge.data, *data.given}):
        layout, given = data.knowledge.data.get(role), data.given.get(role)
        if isinstance(given, str | os.PathLike):
            given = Path(given).expanduser()
        if given is not None:
            yield role, given
        elif layout and layout.file:
            yield role, Path(data.folder or layout.folder, layout.file)
        for side in layout.join if layout else ():
            if isinstance(given, Path):
                yield role, given.parent / side.file
            yield role, Path(data.folder or side.folder, side.file)


def _digests(source: "TableSource") -> Iterator[bytes]:
    if not isinstance(source, Path):
        from ..tables import read_table

        yield hashlib.sha256(read_table(source).frame.write_ndjson().encode()).digest()
        return
    for path in files_in(source):
        # The folders of a Parquet data set hold values, as in country=de.
        folders = str(path.relative_to(source).parent).encode(errors="surrogateescape")
        with path.open("rb") as file:
            yield folders + hashlib.file_digest(file, "sha256").digest()
