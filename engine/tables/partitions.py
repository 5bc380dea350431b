"""Parquet in stretches of rows, each of which another process can read for itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from .reading import faults_of, parquet_scans, read_table
from .table import Table


@dataclass(frozen=True)
class Partition:
    name: str
    plan: pl.LazyFrame
    rename: Mapping[str, str]
    start: int  # how many rows come before it
    progress: float  # the share of all rows, with these

    def read(self) -> Table:
        table = read_table(self.plan, rename=self.rename, name=self.name)
        return replace(table, rows=range(self.start + 1, self.start + len(table) + 1), start=self.start)


def is_parquet(path: Path) -> bool:
    return path.is_dir() or (path.is_file() and path.suffix.lower() in (".parquet", ".parq", ".pq"))


def partitions(path: Path, rows: int, rename: Mapping[str, str]) -> Iterator[Partition]:
    """At least one, all with the same columns. Only the files' footers are read here."""
    with faults_of(str(path)):
        scans = parquet_scans(path, str(path))
        columns = pl.LazyFrame(schema=pl.concat(scans, how="diagonal_relaxed").collect_schema())
        sizes = [counted.item() for counted in pl.collect_all([scan.select(pl.len()) for scan in scans])]
    stretches: list[list[pl.LazyFrame]] = [[] for _ in range(0, sum(sizes) or 1, rows)]
    before = 0
    for scan, size in zip(scans, sizes, strict=True):
        at = 0
        while at < size:
            number, filled = divmod(before + at, rows)
            stretches[number].append(scan.slice(at, rows - filled))
            at += rows - filled
        before += size
    for number, slices in enumerate(stretches):
        plan = pl.concat([columns, *slices], how="diagonal_relaxed")
        yield Partition(str(path), plan, rename, number * rows, (number + 1) / len(stretches))
