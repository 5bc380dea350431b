"""All that a store holds, as CSV files."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl
import sqlalchemy as sa
from pydantic_core import from_json

from ..files import new_folder
from ..tables import write_table
from . import schema
from .frames import as_moment, cell_columns, scan
from .impressions import impression_log
from .store import Store

_TIME = as_moment("time").dt.to_string("%Y-%m-%dT%H:%M:%S%.3fZ")


def export(store: Store, folder: Path, with_log: bool = False) -> dict[str, int]:
    """Make a folder for its owner only, whole or not at all. Returns the number of rows in each file.

    `with_log` adds the `impression_log`, which unlike the others is put together in memory.
    """
    counts: dict[str, int] = {}

    def counting(name: str, parts: Iterator[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for part in parts:
            counts[name] = counts.get(name, 0) + len(part)
            yield part

    # Events come first, so that the answer of each is there too while servers go on writing.
    tables = {
        "events.csv": _log(store, schema.events),
        "answers.csv": _log(store, schema.answers),
        "users.csv": _changes(store, schema.users, "delete"),
        "items.csv": _changes(store, schema.items, "reset"),
    }
    if with_log:
        tables["log.csv"] = map(impression_log, [store])
    with new_folder(folder) as draft:
        for name, parts in tables.items():
            write_table(counting(name, parts), draft / name)
    return counts


def _log(store: Store, table: sa.Table) -> Iterator[pl.DataFrame]:
    for part in scan(store.database, table):
        yield part.drop("seq").with_columns(_TIME).rename({"user_id": "user"})


def _changes(store: Store, table: sa.Table, left_out: str) -> Iterator[pl.DataFrame]:
    rows = pl.concat(scan(store.database, table, "id", "time", "kind", "cells")).filter(
        pl.col("kind") != left_out
    )
    own = rows.select("id", _change="kind", _changed=_TIME)
    cells = cell_columns([from_json(each) for each in rows["cells"]])
    yield own.hstack([column for column in cells if column.name not in own.columns])
