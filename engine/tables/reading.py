"""The one way in for every table, whatever holds it."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeAlias, TypedDict, Unpack

import polars as pl

from ..errors import InputError
from ..text import fold_name
from ..threads import refuse_tables_after_fork
from .delimited import read_delimited
from .header import Layout, distinct
from .jsonlines import read_json_lines, read_json_list, series_of
from .parquet import stretches
from .table import Table
from .textfile import BLOCK, blocks, file_encoding

if TYPE_CHECKING:
    import pandas

TableSource: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pandas.DataFrame"
if not TYPE_CHECKING:  # so that `TableSource | None` also works at run time
    TableSource = str | os.PathLike | pl.DataFrame | pl.LazyFrame

_UUID = r"^(.{8})(.{4})(.{4})(.{4})(.{12})$"


class ReadOptions(TypedDict, total=False):
    """What the caller declares about a table. The rest is inferred, where only one reading is plausible."""

    columns: Sequence[str] | None  # the names, for a file without a header
    rename: Mapping[str, str] | None  # old names to new; absent ones are ignored
    encoding: str | None
    separator: str | None
    header: int | None  # its row, counted from 1; 0 if there is none
    expect: Iterable[str]  # names that help to find the header
    bear_long_rows: bool  # a few rows of the wrong length are no error: their doubtful cells are unknown
    doubt_padding: bool  # a row that is longer than most is wrong even if it ends blank; a short one may be


def read_table(source: TableSource, *, name: str | None = None, **options: Unpack[ReadOptions]) -> Table:
    """Read a whole table. `name` is what messages call a frame."""
    first, *rest = parts = list(_parts(source, Layout(**options), name, None))
    if not rest:
        return first
    numbers = (part.rows for part in parts)
    rows = [pl.int_range(n.start, n.stop, eager=True) if isinstance(n, range) else n for n in numbers]
    frame = pl.concat([part.frame for part in parts])
    whole = replace(first, frame=frame, rows=pl.concat([each.cast(pl.UInt32) for each in rows]), progress=1)
    return replace(whole, long_rows=tuple(row for part in parts for row in part.long_rows))


def scan_table(
    source: TableSource, *, rows: int = 100_000, name: str | None = None, **options: Unpack[ReadOptions]
) -> Iterator[Table]:
    """Read a table in bounded memory: one or more parts with the same columns and at most `rows` rows."""
    start, done = 0, 0.0
    for table in _parts(source, Layout(**options), name, rows):
        for at in range(0, len(table), rows):
            share = min(1, (at + rows) / len(table))
            frame, numbers = table.frame[at : at + rows], table.rows[at : at + rows]
            progress = table.progress - (table.progress - done) * (1 - share)
            yield replace(table, frame=frame, rows=numbers, start=start + at, progress=progress)
        start, done = start + len(table), table.progress
    if not start:
        yield table


@dataclass(frozen=True)
class Partition:
    """A stretch of a Parquet table, to be read by whichever process gets it."""

    name: str
    plan: pl.LazyFrame
    rename: Mapping[str, str]
    start: int  # how many rows come before it
    progress: float  # the share of all rows, with these

    def read(self) -> Table:
        table = read_table(self.plan, rename=self.rename, name=self.name)
        rows = range(self.start + 1, self.start + len(table) + 1)
        return replace(table, rows=rows, start=self.start, progress=self.progress)


def partitions(path: Path, rows: int | None, rename: Mapping[str, str]) -> list[Partition]:
    with _faults_of(str(path)):
        plans = stretches(path, rows)
    return [
        Partition(str(path), plan, rename, at * (rows or 0), (at + 1) / len(plans))
        for at, plan in enumerate(plans)
    ]


def _parts(source: TableSource, layout: Layout, name: str | None, rows: int | None) -> Iterator[Table]:
    """At least one part. With `rows`, none is much larger than that, or than a block of text."""
    refuse_tables_after_fork()
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else name or "the table"
    with _faults_of(name):
        if isinstance(source, str | os.PathLike):
            parts = _file_parts(Path(source).expanduser(), name, layout, rows)
        else:
            frame = _polars_frame(source, name)
            frame = frame.with_columns(_as_text(cells) for cells in frame if _holds_bytes(cells))
            numbered = [label.removeprefix("column_") for label in frame.columns[:2]] == ["0", "1"]
            if layout.columns and numbered:
                frame = frame.rename(dict(zip(frame.columns, distinct(layout.columns), strict=False)))
            named = bool(layout.columns) or not numbered
            parts = iter([Table(name, frame, range(1, frame.height + 1), named=named)])
        yield from (_renamed(part, layout.rename) if layout.rename else part for part in parts)


def _renamed(table: Table, rename: Mapping[str, str]) -> Table:
    """A column that already had one of the new names gives way."""
    new = {found: name for old, name in rename.items() if (found := table.find(old))}
    taken = set(map(fold_name, new.values()))
    frame = table.frame[[old for old in table.frame.columns if old in new or fold_name(old) not in taken]]
    frame.columns = distinct(new.get(old, old) for old in frame.columns)
    return replace(table, frame=frame, written=dict(zip(new.values(), new, strict=True)))


@contextmanager
def _faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{name}: cannot be read: {str(error).splitlines()[0]}") from None


def _file_parts(path: Path, name: str, layout: Layout, rows: int | None) -> Iterator[Table]:
    magic = b"PAR1"
    if not path.is_dir():
        with path.open("rb") as file:
            if not file.seekable():  # a pipe can be read only once
                with TemporaryDirectory() as folder:
                    with (copy := Path(folder, "piped")).open("wb") as kept:
                        shutil.copyfileobj(file, kept)
                    yield from _file_parts(copy, name, layout, rows)
                return
            magic = file.read(4)
    if magic == b"PAR1":
        yield from (
            replace(part, name=name).read() for part in partitions(path, rows and max(rows, 250_000), {})
        )
    elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from .workbook import read_workbook

        yield read_workbook(path, name, layout)
    elif magic.startswith(b"\x1f\x8b"):
        raise InputError(f"{name}: the file is compressed; unpack it first")
    else:
        encoding = layout.encoding or file_encoding(path)
        opening, _ = next(blocks(path, name, encoding, 4096), ("", 1))
        if re.match(r"\s*\[\s*[{\]]", opening):
            yield read_json_list("".join(text for text, _ in blocks(path, name, encoding)), name)
        elif re.match(r'\s*\{\s*["}]', opening) or (opening and path.suffix.lower() in (".jsonl", ".ndjson")):
            size = BLOCK if rows else -1  # read whole, a column has one type throughout
            yield from read_json_lines(lambda: blocks(path, name, encoding, size), name)
        else:
            yield from read_delimited(blocks(path, name, encoding), name, layout)


def _holds_bytes(cells: pl.Series) -> bool:
    return cells.dtype == pl.Binary or isinstance(cells.dtype, pl.BaseExtension)


def _as_text(cells: pl.Series) -> pl.Series:
    """Parquet keeps a UUID as 16 bytes."""
    cells = cells if cells.dtype == pl.Binary else cells.ext.storage()
    if cells.dtype != pl.Binary or not (cells.bin.size() == 16).all():
        return cells
    with suppress(pl.exceptions.PolarsError):
        if not cells.cast(pl.String).str.contains(r"\p{C}").any():
            return cells  # text that happens to be 16 bytes long
    return cells.bin.encode("hex").str.replace(_UUID, "$1-$2-$3-$4-$5")


def _polars_frame(source: "pl.DataFrame | pl.LazyFrame | pandas.DataFrame", name: str) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        return source if isinstance(source, pl.DataFrame) else source.collect()
    if "pandas" not in sys.modules or not isinstance(source, sys.modules["pandas"].DataFrame):
        raise InputError(f"{name} must be a path, or a Polars or pandas frame, not {type(source).__name__}")
    levels = [level for level in source.index.names if level is not None and level not in source.columns]
    columns = list((source.reset_index(levels) if levels else source).items())
    names = distinct(str(label) for label, _ in columns)
    return pl.DataFrame(
        [_from_pandas(cells).alias(name) for name, (_, cells) in zip(names, columns, strict=True)]
    )


def _from_pandas(cells: "pandas.Series") -> pl.Series:
    """Without PyArrow, Polars takes only NumPy's numbers. What it does not take goes value by value."""
    if cells.dtype != object and (str(cells.dtype).startswith(("int", "float")) or find_spec("pyarrow")):
        with suppress(TypeError, ValueError, pl.exceptions.PolarsError):
            return pl.Series(pl.from_pandas(cells))
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    return series_of([None if missing else _plain(value) for value, missing in pairs])


def _plain(value: object) -> object:
    if isinstance(value, set | frozenset | tuple):
        return list(value) if isinstance(value, tuple) else sorted(value, key=str)
    return value.tolist() if hasattr(value, "tolist") else value
