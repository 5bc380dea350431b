"""Tables out: streamed, and whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, TypeVar

import polars as pl

from ..errors import InputError
from ..files import replacing
from .header import distinct

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)
MIN_ROW_GROUP = 1000  # of Parquet; above that a group is as long as a frame, which bounds the memory


def write_table(frames: Iterable[pl.DataFrame] | pl.DataFrame, path: str | os.PathLike[str]) -> None:
    """Write frames with the same columns as one table, in the format that the path's ending names."""
    write = _WRITERS.get(Path(path).suffix.lower())
    if write is None:
        raise InputError(
            f"{path}: the name must end in .csv, .parquet or .jsonl, to say which format to write"
        )
    with replacing(path, private=True) as draft, draft.open("wb") as file:
        try:
            write(iter([frames] if isinstance(frames, pl.DataFrame) else frames), file)
        except pl.exceptions.ComputeError as error:  # how Polars' Parquet writer reports a full disk
            if "os error" not in str(error):
                raise
            raise OSError(str(error).rpartition(": ")[2].partition(" (os error")[0]) from None


def as_text(frame: Frame) -> Frame:
    """With lists of text in place of lists of an Enum."""
    return frame.cast({pl.selectors.list(pl.selectors.enum()): pl.List(pl.String)})


def _write_csv(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for number, frame in enumerate(frames):
        flat = pl.DataFrame([_csv_cells(column) for column in frame])
        flat.columns = distinct(_disarmed(pl.Series(frame.columns, dtype=pl.String)))
        # Some spreadsheets also split unquoted text at a semicolon or a tab.
        texts = [
            pl.Series(flat.columns, dtype=pl.String),
            *(cells for cells in flat if cells.dtype == pl.String),
        ]
        split = any(text.str.contains(r"[;\t]\s*[-=+@]").any() for text in texts)
        flat.write_csv(file, include_header=number == 0, quote_style="non_numeric" if split else "necessary")


def _csv_cells(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.List | pl.Array):
        column = column.cast(pl.List(pl.String)).list.join("|")
    elif isinstance(column.dtype, pl.Struct):
        column = column.struct.json_encode()
    return (
        _disarmed(column.cast(pl.String)) if column.dtype in (pl.String, pl.Categorical, pl.Enum) else column
    )


def _disarmed(text: pl.Series) -> pl.Series:
    """An apostrophe before text that a spreadsheet would run. A plain negative number is harmless."""
    formula = text.str.contains(r"^(?:\s*[-=+@]|[\t\r])")
    if not formula.any():
        return text
    return ("'" + text).zip_with(formula & ~text.str.contains(r"^-\d+(\.\d+)?$"), text).alias(text.name)


def _write_json_lines(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for frame in frames:
        frame.write_ndjson(file)


def _write_parquet(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    """Polars cannot append to Parquet, so several frames wait on disk, and are streamed into one file."""
    first = next(frames, pl.DataFrame())
    if (second := next(frames, None)) is None:
        as_text(first).write_parquet(file, compression="snappy")
        return
    with TemporaryDirectory(prefix=".", dir=Path(file.name).parent) as folder:
        for number, frame in enumerate(chain([first, second], frames)):
            frame.cast(first.schema).write_ipc(Path(folder, f"{number:09}"), compression="lz4")
        parts = pl.scan_ipc(sorted(Path(folder).iterdir()), glob=False, hive_partitioning=False)
        as_text(parts).sink_parquet(file, compression="snappy", row_group_size=max(len(first), MIN_ROW_GROUP))


_WRITERS = {
    ".csv": _write_csv,
    ".parquet": _write_parquet,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
}
