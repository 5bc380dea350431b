"""The store's tables as Polars frames."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial, reduce

import polars as pl
import sqlalchemy as sa
from pydantic_core import to_json

from ..threads import CORES
from .database import Database

_SEPARATOR = "\x1f"  # keys hold no control character, and JSON escapes them
_SAMPLE = 500  # of the latest rows, which tell how large rows are
_TYPES: dict[type, pl.DataType] = {int: pl.Int64(), float: pl.Float64(), str: pl.String()}


def scan(database: Database, table: sa.Table, *names: str, after: int = 0) -> Iterator[pl.DataFrame]:
    """The rows that a table has now, in one part or more: `seq` and the named columns, or else all.

    Rows up to number `after` are passed over.

    The database joins each part into one text, which is several times faster than a Python object per cell.
    """
    columns = [table.c.seq, *(table.c[name] for name in names or table.c.keys()[1:])]
    schema = pl.Schema({each.name: _TYPES[each.type.python_type] for each in columns})
    cells = [sa.func.coalesce(sa.cast(each, sa.Text), "") for each in columns]
    line = reduce(lambda left, right: left.concat(_SEPARATOR).concat(right), cells[1:], cells[0].concat(""))
    query = sa.select(sa.func.aggregate_strings(line, "\n").label("text")).where(
        table.c.seq.between(sa.bindparam("first"), sa.bindparam("last"))
    )
    ends = (sa.select(end(table.c.seq)).scalar_subquery() for end in (sa.func.min, sa.func.max))
    first, last = (end or 0 for end in database.rows(sa.select(*ends))[0].values())
    step = database.settings.scan_page
    if last - max(first, after) > _SAMPLE:  # an answer's size goes by its number of stereotypes
        sample = database.rows(query, first=last - _SAMPLE + 1, last=last)[0]["text"]
        step = min(step, 1 + database.settings.scan_bytes * _SAMPLE // len(sample or " "))

    def read(start: int) -> pl.DataFrame:
        text = database.rows(query, first=max(start, after + 1), last=min(start + step - 1, last))[0]["text"]
        parse = partial(pl.read_csv, has_header=False, separator=_SEPARATOR, quote_char=None, schema=schema)
        return parse(text.encode()).sort("seq") if text else schema.to_frame()

    starts, threads = (
        range(min(max(first, after + 1), last), last + 1, step),
        min(CORES, database.settings.scan_threads),
    )
    if len(starts) == 1:  # as for a follower, whose process could not end if a pool's thread hung
        yield read(starts[0])
        return
    with ThreadPoolExecutor(threads) as pool:
        for at in range(0, len(starts), 4 * threads):  # so that a slow consumer bounds the memory
            yield from pool.map(read, starts[at : at + 4 * threads])


def as_moment(seconds: str) -> pl.Expr:
    """A column of seconds since 1970 as times in UTC."""
    return (pl.col(seconds) * 1000).round().cast(pl.Int64).cast(pl.Datetime("ms", "UTC"))


def cell_columns(rows: Sequence[Mapping[str, object]]) -> list[pl.Series]:
    """A column for each key of some JSON objects."""
    names = dict.fromkeys(name for row in rows for name in row)
    return [_column(name, [row.get(name) for row in rows]) for name in names]


def _column(name: str, cells: list[object]) -> pl.Series:
    kinds = {type(cell) for cell in cells if cell is not None}
    if list in kinds:
        lists = (cell if isinstance(cell, list | None) else [cell] for cell in cells)
        return pl.Series(name, [each and list(map(_text, each)) for each in lists], pl.List(pl.String))
    if kinds in ({bool}, {int}, {float}, {int, float}):
        return pl.Series(name, cells, strict=False)
    return pl.Series(name, list(map(_text, cells)), pl.String)


def _text(cell: object) -> str | None:
    return cell if isinstance(cell, str | None) else to_json(cell).decode()
