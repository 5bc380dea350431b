"""Inserting many rows with few statements, which is several times faster than `executemany`."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import chain

import sqlalchemy as sa
from pydantic_core import to_json

_ROWS_A_STATEMENT = 250  # for SQLite, which limits the number of parameters


def insert_new(connection: sa.Connection, table: sa.Table, rows: Sequence[Sequence[object]]) -> int:
    """Insert the rows whose id is not stored yet, and count them. Each has the table's columns in order."""
    if connection.dialect.name == "postgresql":
        return connection.exec_driver_sql(_from_json(table), (to_json(rows).decode(),)).rowcount
    parts = (rows[start : start + _ROWS_A_STATEMENT] for start in range(0, len(rows), _ROWS_A_STATEMENT))
    return sum(
        connection.exec_driver_sql(_from_values(table, len(part)), tuple(chain.from_iterable(part))).rowcount
        for part in parts
    )


@lru_cache
def _from_values(table: sa.Table, count: int) -> str:
    row = f"({', '.join('?' * len(table.c))})"
    return _insert(table, f"VALUES {', '.join([row] * count)}")


@lru_cache
def _from_json(table: sa.Table) -> str:
    types = {int: "bigint", float: "float8", str: "text"}
    cells = (f"(cells ->> {at})::{types[each.type.python_type]}" for at, each in enumerate(table.c))
    return _insert(table, f"SELECT {', '.join(cells)} FROM jsonb_array_elements(%s::jsonb) AS cells")


def _insert(table: sa.Table, rows: str) -> str:
    return f"INSERT INTO {table.name} ({', '.join(table.c.keys())}) {rows} ON CONFLICT (id) DO NOTHING"
