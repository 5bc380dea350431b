"""Parquet: one file or a folder of parts, in stretches of rows that another process can read for itself."""

import json
import re
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from ..errors import InputError


def is_parquet(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and path.suffix.lower() in (".parquet", ".parq", ".pq"))


def stretches(path: Path, rows: int | None) -> list[pl.LazyFrame]:
    """At least one, all with the same columns, and all but the last of `rows` rows. Only footers are read."""
    scans = [_scan(file, path) for file in (parquet_parts(path) if path.is_dir() else [path])]
    if not scans:
        raise InputError(f"{path}: this is a folder, and it holds no .parquet files")
    columns = pl.LazyFrame(schema=pl.concat(scans, how="diagonal_relaxed").collect_schema())
    sizes = [counted.item() for counted in pl.collect_all([scan.select(pl.len()) for scan in scans])]
    rows = rows or sum(sizes) or 1
    slices = [[columns] for _ in range(0, sum(sizes) or 1, rows)]
    before = 0
    for scan, size in zip(scans, sizes, strict=True):
        at = 0
        while at < size:
            number, filled = divmod(before + at, rows)
            slices[number].append(scan.slice(at, rows - filled))
            at += rows - filled
        before += size
    return [pl.concat(each, how="diagonal_relaxed") for each in slices]


def parquet_parts(folder: Path) -> list[Path]:
    """part.2 comes before part.10. Writers keep unfinished work under names such as _temporary."""
    names = (file.relative_to(folder).as_posix() for file in folder.rglob("*.parquet") if file.is_file())
    finished = [name for name in names if not re.search(r"(^|/)[._][^/=]*(/|$)", name)]
    return [
        folder / name
        for name in sorted(
            finished, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
        )
    ]


def _scan(file: Path, root: Path) -> pl.LazyFrame:
    """With a named pandas index as the first columns, and key=value folders below `root` as text."""
    scan = pl.scan_parquet(file.absolute(), glob=False, hive_partitioning=False)
    stored = scan.collect_schema()
    with file.open("rb") as opened:
        indexes = json.loads(pl.read_parquet_metadata(opened).get("pandas", "{}")).get("index_columns", [])
    for index in reversed(indexes):
        if isinstance(index, str) and index in stored and not index.startswith("__index"):
            scan = scan.select(index, pl.exclude(index))
        elif isinstance(index, dict) and index["name"] and (name := str(index["name"])) not in stored:
            numbers = pl.col(name).cast(pl.Int64) * index["step"] + index["start"]  # a range is not stored
            scan = scan.with_row_index(name).with_columns(numbers)
    for key, value in re.findall(r"([^/=]+)=([^/]*)/", file.relative_to(root).as_posix()):
        if unquote(key) not in stored:
            cell = None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
            scan = scan.with_columns(pl.lit(cell, pl.String).alias(unquote(key)))
    return scan
