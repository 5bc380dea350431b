"""The one way in for every table, whatever holds it."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, TypeAlias

import polars as pl

from ..errors import InputError
from ..text import fold_name
from ..threads import refuse_tables_after_fork
from .delimited import read_delimited
from .header import Wanted, distinct
from .jsonlines import read_json_lines, read_json_list, series_of
from .table import Table
from .textfile import BLOCK, blocks, file_encoding
from .workbook import read_workbook

if TYPE_CHECKING:
    import pandas

TableSource: TypeAlias = "str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | pandas.DataFrame"
if not TYPE_CHECKING:  # so that `TableSource | None` also works at run time
    TableSource = str | os.PathLike | pl.DataFrame | pl.LazyFrame


def read_table(
    source: TableSource,
    *,
    columns: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    expect: Iterable[str] = (),
    encoding: str | None = None,
    name: str | None = None,
) -> Table:
    """Read a whole table.

    `columns` names the columns of a file without a header. `rename` maps old names to new, and ignores
    absent ones. `expect` holds names that help to find the header. `name` is what messages call a frame.
    """
    refuse_tables_after_fork()
    wanted = Wanted(columns, rename or {}, expect)
    first, *rest = parts = list(_parts(source, wanted, encoding, name, None))
    if rest:
        frame = pl.concat([part.frame for part in parts])
        first = replace(first, frame=frame, rows=_all_rows(parts), progress=1)
    return _renamed(first, wanted)


def scan_table(
    source: TableSource,
    *,
    rows: int = 100_000,
    columns: Sequence[str] | None = None,
    rename: Mapping[str, str] | None = None,
    expect: Iterable[str] = (),
    encoding: str | None = None,
    name: str | None = None,
) -> Iterator[Table]:
    """Read a table in bounded memory: one or more parts with the same columns and at most `rows` rows."""
    wanted = Wanted(columns, rename or {}, expect)
    start, done = 0, 0.0
    for part in _parts(source, wanted, encoding, name, rows):
        table = _renamed(part, wanted)
        for at in range(0, len(table), rows):
            share = min(1, (at + rows) / len(table))
            frame, numbers = table.frame[at : at + rows], table.rows[at : at + rows]
            progress = table.progress - (table.progress - done) * (1 - share)
            yield replace(table, frame=frame, rows=numbers, start=start + at, progress=progress)
        start, done = start + len(table), table.progress
    if not start:
        yield table


def _all_rows(parts: list[Table]) -> pl.Series:
    numbers = [part.rows for part in parts]
    series = [pl.int_range(n.start, n.stop, eager=True) if isinstance(n, range) else n for n in numbers]
    return pl.concat([rows.cast(pl.UInt32) for rows in series])


def _renamed(table: Table, wanted: Wanted) -> Table:
    """A column that already had one of the new names gives way."""
    if not wanted.rename:
        return table
    new = {found: name for old, name in wanted.rename.items() if (found := table.find(old))}
    taken = set(map(fold_name, new.values()))
    frame = table.frame[[old for old in table.frame.columns if old in new or fold_name(old) not in taken]]
    frame.columns = distinct(new.get(old, old) for old in frame.columns)
    return replace(table, frame=frame, written=dict(zip(new.values(), new, strict=True)))


def _parts(
    source: TableSource, wanted: Wanted, encoding: str | None, name: str | None, rows: int | None
) -> Iterator[Table]:
    """At least one part. With `rows`, none is much larger than that, or than a block of text."""
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else name or "the table"
    with faults_of(name):
        if isinstance(source, str | os.PathLike):
            yield from _file_parts(Path(source).expanduser(), name, wanted, encoding, rows)
        else:
            frame = _polars_frame(source, name)
            numbered = [label.removeprefix("column_") for label in frame.columns[:2]] == ["0", "1"]
            if wanted.columns and numbered:
                frame = frame.rename(dict(zip(frame.columns, distinct(wanted.columns), strict=False)))
            yield Table(name, frame, range(1, frame.height + 1), named=bool(wanted.columns) or not numbered)


@contextmanager
def faults_of(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{name}: cannot be read: {error.strerror or error}") from None
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{name}: cannot be read: {str(error).splitlines()[0]}") from None


def _file_parts(
    path: Path, name: str, wanted: Wanted, encoding: str | None, rows: int | None
) -> Iterator[Table]:
    if path.is_dir():
        yield from _parquet_parts(path, name, rows)
        return
    with path.open("rb") as file:
        if not file.seekable():  # a pipe can be read only once
            with TemporaryDirectory() as folder:
                with (copy := Path(folder, "piped")).open("wb") as kept:
                    shutil.copyfileobj(file, kept)
                yield from _file_parts(copy, name, wanted, encoding, rows)
            return
        magic = file.read(4)
    if magic == b"PAR1":
        yield from _parquet_parts(path, name, rows)
    elif magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        yield read_workbook(path, name, wanted)
    elif magic.startswith(b"\x1f\x8b"):
        raise InputError(f"{name}: the file is compressed; unpack it first")
    else:
        yield from _text_parts(path, name, wanted, encoding, rows)


def _text_parts(
    path: Path, name: str, wanted: Wanted, encoding: str | None, rows: int | None
) -> Iterator[Table]:
    encoding = encoding or file_encoding(path)
    opening, _ = next(blocks(path, name, encoding, 4096), ("", 1))
    if re.match(r"\s*\[\s*[{\]]", opening):
        yield read_json_list("".join(text for text, _ in blocks(path, name, encoding)), name)
    elif re.match(r'\s*\{\s*["}]', opening) or (opening and path.suffix.lower() in (".jsonl", ".ndjson")):
        size = BLOCK if rows else -1  # read whole, a column has one type throughout
        yield from read_json_lines(lambda: blocks(path, name, encoding, size), name)
    else:
        yield from read_delimited(blocks(path, name, encoding), name, wanted)


def parquet_scans(path: Path, name: str) -> list[pl.LazyFrame]:
    files = sorted(path.rglob("[!._]*.parquet"), key=_part_order) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{name}: this is a folder, and it holds no .parquet files")
    return [pl.scan_parquet(file.absolute(), glob=False, hive_partitioning=path.is_dir()) for file in files]


def _parquet_parts(path: Path, name: str, rows: int | None) -> Iterator[Table]:
    whole = pl.concat(parquet_scans(path, name), how="diagonal_relaxed")
    total = whole.select(pl.len()).collect().item()
    step = max(rows or total, 250_000)
    for at in range(0, total or 1, step):
        frame = whole.slice(at, step).collect()
        progress = (at + frame.height) / total if total else 1
        yield Table(name, frame, range(at + 1, at + frame.height + 1), progress=progress)


def _part_order(path: Path) -> str:
    """part.2 comes before part.10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))


def _polars_frame(source: Any, name: str) -> pl.DataFrame:
    if isinstance(source, pl.DataFrame):
        return source
    if isinstance(source, pl.LazyFrame):
        return source.collect()
    if "pandas" not in sys.modules or not isinstance(source, sys.modules["pandas"].DataFrame):
        raise InputError(f"{name} must be a path, or a Polars or pandas frame, not {type(source).__name__}")
    levels = [level for level in source.index.names if level is not None and level not in source.columns]
    columns = [
        *((level, source.index.get_level_values(level).to_series()) for level in levels),
        *source.items(),
    ]
    names = distinct(str(label) for label, _ in columns)
    return pl.DataFrame(
        {label: _from_pandas(cells) for label, (_, cells) in zip(names, columns, strict=True)}
    )


def _from_pandas(cells: Any) -> pl.Series:
    if cells.dtype != object:
        try:
            return pl.Series(pl.from_pandas(cells))
        except (TypeError, ValueError, pl.exceptions.PolarsError):
            pass  # a type that Polars lacks is read as text
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    return series_of([None if missing else _plain(value) for value, missing in pairs])


def _plain(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return sorted(value, key=str)
    if isinstance(value, tuple):
        return list(value)
    return value.tolist() if hasattr(value, "tolist") else value
