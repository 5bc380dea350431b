"""Facets from the columns of the item table, or else the items themselves."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from ...frames.scalars import MOST_LETTERS, show_number
from ...tables import Table
from ...text import TRUTHS, UNKNOWN, fold, fold_name
from . import columns
from .columns import Unfit
from .sources import UNNAMED

MOST_VALUES = 200  # of one facet: the commonest
MOST_LEVELS = 60  # of a column with one value an item, unless it is asked for
BANDS = 4

_PLACES = {"latitude", "longitude", "lat", "lon", "lng", "address"}
_KINDS = {"genre", "genres", "category", "categories", "type", "kind"}  # facets even in a tiny catalogue
_GENRES = {"action", "comedy", "drama", "thriller", "romance", "horror", "rock", "pop", "jazz"}


@dataclass(frozen=True)
class Facets:
    declared: dict[str, dict[str, Any]]
    left_out: dict[str, str]  # a column, and why


def read_facets(table: Table, wanted: Collection[str], chosen: bool) -> Facets:
    """Columns that were `chosen` are taken whatever they are called and however many values they have."""
    flagged = _flag_facets(table, [column for column in wanted if _holds_flags(table, column)])
    taken = {column for values in flagged.values() for column in values.values()}
    found = Facets({name: {"values": list(values)} for name, values in flagged.items()}, {})
    for column in (column for column in wanted if column not in taken):
        try:
            found.declared[column] = _facet(table, column, chosen)
        except Unfit as unfit:
            found.left_out[column] = str(unfit)
    return found


def items_as_values(items: pl.Series) -> list[str]:
    """The most rated items."""
    return columns.in_reading_order(
        [item for item in columns.spellings(items) if _is_sayable(item)][:MOST_VALUES]
    )


def _is_sayable(value: str) -> bool:
    return bool(value.strip()) and len(value) <= MOST_LETTERS


def _holds_flags(table: Table, column: str) -> bool:
    if table.frame[column].dtype.is_nested():
        return False
    cells = set(map(fold, table.texts(column).drop_nulls().unique().head(20)))
    return bool(cells) and cells <= TRUTHS.keys()


def _flag_facets(table: Table, flags: list[str]) -> dict[str, dict[str, str]]:
    """For each facet that has a 0/1 column per value, its values with their columns."""
    prefixed: dict[str, dict[str, str]] = defaultdict(dict)
    for column in flags:
        if (parts := re.fullmatch(r"(.+?)\s*[.:=_]\s*(.+)", column)) and not table.find(parts[1]):
            prefixed[parts[1]][parts[2]] = column
    facets = {name: values for name, values in prefixed.items() if len(values) > 1}
    taken = {column for values in facets.values() for column in values.values()}
    bare = {column: column for column in flags if column not in taken and fold(column) not in UNKNOWN}
    if len(bare) > 2 or (bare and len(flags) == table.frame.width - 1):
        names = ["genre"] * (len(_GENRES.intersection(map(fold, bare))) > 1) + ["feature", "flag"]
        if free := [name for name in names if not table.find(name) and name not in map(fold_name, facets)]:
            facets[free[0]] = bare
    return facets


def _facet(table: Table, column: str, chosen: bool) -> dict[str, Any]:
    table.find(column)  # refuses twins
    if table.frame[column].dtype.base_type() in (pl.Struct, pl.Object):
        raise Unfit("it holds nested data")
    if not chosen:
        columns.refuse_identifiers(column)
        if columns.is_called(column, _PLACES):
            raise Unfit("it holds places")
    several = columns.holds_sets(table, column)
    numbers = None if several else columns.quantities(table, column)
    if numbers is not None and numbers.drop_nulls().n_unique() > 2 * BANDS:
        if not chosen and not column.startswith(UNNAMED):
            columns.refuse_near_unique(column, numbers)
        return {"bands": _bands(numbers)}
    cells = table.sets(column, columns.kept_marks(table, column)).explode(
        empty_as_null=False, keep_nulls=False
    )
    values = list(filter(_is_sayable, columns.spellings(cells)))
    if len(values) < 2:
        raise Unfit("it has one value at most")
    near_unique = len(values) > max(0.5 * len(cells), min(12, len(cells) - 1))
    if near_unique and not chosen and fold_name(column) not in _KINDS:
        raise Unfit("nearly every row has its own value")
    if not chosen and not several and len(values) > MOST_LEVELS:
        raise Unfit(f"it has {len(values):,} values")
    return {"values": columns.in_reading_order(values[:MOST_VALUES])}


def _bands(numbers: pl.Series) -> dict[str, list[float | None]]:
    """About as many items in each."""
    known = numbers.drop_nulls().sort().to_numpy()
    distinct = np.unique(known)
    starts = np.unique(np.searchsorted(distinct, known[np.arange(1, BANDS) * len(known) // BANDS]).clip(1))
    cuts = [columns.roundest(distinct[at - 1], distinct[at]) for at in starts]
    shown = list(map(show_number, cuts))
    middle = (f"{low} to {high}" for low, high in pairwise(shown))
    names = [f"under {shown[0]}", *middle, f"from {shown[-1]}"]
    return {name: [low, high] for name, low, high in zip(names, [None, *cuts], [*cuts, None], strict=True)}
