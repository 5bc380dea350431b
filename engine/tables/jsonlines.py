"""JSON Lines. Nested objects stay JSON text: as structs, every row would gain every other row's keys."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import polars as pl

from ..errors import InputError
from .table import Table

Blocks = Iterable[tuple[str, float]]


def read_json_lines(blocks: Callable[[], Blocks], name: str) -> Iterator[Table]:
    """A first pass finds the keys, so that every part has a column for one that appears late."""
    keys: dict[str, None] = {}
    schemas = []
    for text, first, _ in _numbered(blocks()):
        schemas.append(schema := _flat_schema(text))
        keys |= dict.fromkeys(schema or (key for row in _objects(text, name, first).values() for key in row))
    for (text, first, progress), schema in zip(_numbered(blocks()), schemas, strict=False):
        frame = _parse_quickly(text, schema) if schema else None
        rows: range | pl.Series
        if frame is None:
            objects = _objects(text, name, first)
            frame, rows = _frame(list(objects.values()), keys, name), pl.Series(list(objects), dtype=pl.Int64)
        else:
            rows = range(first, first + frame.height)
        absent = [pl.Series(key, [None]).new_from_index(0, len(rows)) for key in keys if key not in frame]
        yield Table(name, frame.hstack(absent)[list(keys)] if keys else frame, rows, progress=progress)


def read_json_list(text: str, name: str) -> Table:
    rows = _loads(text, name, 1)
    if not all(isinstance(row, dict) for row in rows):
        raise InputError(f'{name}: each entry of the list must be an object, such as {{"user": "ann"}}')
    keys = dict.fromkeys(key for row in rows for key in row)
    return Table(name, _frame(rows, keys, name), range(1, len(rows) + 1))


def _numbered(blocks: Blocks) -> Iterator[tuple[str, int, float]]:
    first = 1
    for text, progress in blocks:
        yield text, first, progress
        first += text.count("\n")


def _flat_schema(text: str) -> pl.Schema | None:
    """None unless each line is one object with none inside it."""
    if not text.count("{") == text.count("\n") == text.count("}\n") or "[[" in text:
        return None
    try:
        return pl.scan_ndjson(text.encode(), infer_schema_length=None).collect_schema()
    except pl.exceptions.PolarsError:
        return None


def _parse_quickly(text: str, schema: pl.Schema) -> pl.DataFrame | None:
    try:
        frame = pl.read_ndjson(text.encode(), schema=schema)
    except pl.exceptions.PolarsError:
        return None
    # Among text, Polars writes a list without its quotes; among fractions, it rounds a long id.
    garbled = any(column.str.starts_with("[").any() for column in frame if column.dtype == pl.String)
    rounded = any((column.abs() >= 2**53).any() for column in frame if column.dtype.is_float())
    return None if garbled or rounded else frame


def _loads(text: str, name: str, first: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{name}, row {first + error.lineno - 1}"
        raise InputError(f"{place}: this is not JSON: {error.msg} (character {error.colno})") from None
    except (RecursionError, ValueError):
        raise InputError(f"{name}, row {first}: a value is nested too deeply or too long") from None


def _objects(text: str, name: str, first: int) -> dict[int, dict[str, Any]]:
    lines = enumerate(text.split("\n"), first)
    rows = {number: _loads(line, name, number) for number, line in lines if line.strip()}
    for number, row in rows.items():
        if not isinstance(row, dict):
            raise InputError(f'{name}, row {number}: each line must be an object, such as {{"user": "ann"}}')
    return rows


def _frame(rows: list[dict[str, Any]], keys: Iterable[str], name: str) -> pl.DataFrame:
    try:
        columns = {key: series_of([row.get(key) for row in rows]) for key in keys}
        return pl.DataFrame(columns or None, height=len(rows))
    except UnicodeError:
        raise InputError(f"{name}: a \\u escape stands for half a character") from None


def series_of(values: list[Any]) -> pl.Series:
    """Python values of one plain type keep it. Any mixture becomes text, with nothing lost."""
    types = set(map(type, values)) - {type(None)}
    if types <= {str} or types in ({bool}, {float}):
        return pl.Series(values)
    if types <= {int, float} and all(abs(value) < 2**53 for value in values if value):
        return pl.Series(values, dtype=pl.Int64 if types == {int} else pl.Float64)
    if types == {list} and all(type(part) is str for value in values for part in value or ()):
        return pl.Series(values, dtype=pl.List(pl.String))
    return pl.Series([None if value is None else _text(value) for value in values], dtype=pl.String)


def _text(value: object) -> str:
    return (
        json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, dict | list) else str(value)
    )
