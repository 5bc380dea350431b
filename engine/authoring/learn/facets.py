"""Facets from the columns of the item table, or else the items themselves."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import polars as pl

from ...errors import InputError
from ...frames.attribute_types import NOTHING
from ...frames.scalars import MOST_LETTERS, is_placeholder, show_number
from ...tables import Table
from ...text import TRUTHS, UNKNOWN, fold, fold_name, quote, suggest
from . import columns
from .columns import UnusableColumn
from .inputs import UNNAMED
from .settings import SETTINGS

_PLACES = {"latitude", "longitude", "lat", "lon", "lng", "address"}
_KINDS = {"genre", "genres", "category", "categories", "type", "kind"}  # facets even in a tiny catalogue
_GENRES = {"action", "comedy", "drama", "thriller", "romance", "horror", "rock", "pop", "jazz"}
_BANNED = {"allergen", "allergens", "allergy", "allergies", "warning", "warnings", "contraindications"}
_OPEN = {"values": "from_data"}


@dataclass(frozen=True)
class FacetColumns:
    declared: dict[str, Mapping[str, object]] = field(default_factory=dict)  # as the YAML has them
    rated: dict[str, Mapping[str, object]] = field(default_factory=dict)  # the values that may be rated
    left_out: dict[str, str] = field(default_factory=dict)  # a column, and why
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, declaration: Mapping[str, object]) -> None:
        self.declared[name] = self.rated[name] = declaration


def read_facets(
    table: Table, wanted: Collection[str], chosen: bool, bans_only: Collection[str]
) -> FacetColumns:
    """Columns that were `chosen` are taken whatever they are called, and their commonest values are rated."""
    flagged = _flag_facets(table, [column for column in wanted if _holds_flags(table, column)])
    taken = {column for values in flagged.values() for column in values.values()}
    found, banned = FacetColumns(), set(map(fold_name, bans_only))
    for name, values in flagged.items():
        found.add(name, {"values": list(values)})
    for column in (column for column in wanted if column not in taken):
        try:
            _read_facet(found, table, column, chosen or fold_name(column) in banned)
        except UnusableColumn as unusable:
            found.left_out[column] = str(unusable)
    for name in bans_only:
        if fold_name(name) not in map(fold_name, [*found.declared, *found.left_out]):
            raise InputError(f"{quote(name)} is not a facet; {suggest(name, found.declared)}", "bans_only")
    for name in found.declared:
        if fold_name(name) in banned or (not chosen and columns.is_called(name, _BANNED)):
            found.declared[name] = {**found.declared[name], "taste": False}
            found.rated.pop(name, None)
            found.notes.append(
                f"{table.name}: {quote(name)} is declared for bans only, and is not learned as a taste"
            )
    return found


def items_as_values(items: pl.Series) -> list[str]:
    """The most rated items."""
    return columns.in_reading_order(
        [item for item in columns.spellings(items) if _is_sayable(item)][: SETTINGS.max_values]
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


def _read_facet(found: FacetColumns, table: Table, column: str, chosen: bool) -> None:
    table.find(column)  # refuses two columns of one name
    if table.frame[column].dtype.base_type() in (pl.Struct, pl.Object):
        raise UnusableColumn("it holds nested data")
    if not chosen:
        columns.refuse_identifiers(column)
        if columns.is_called(column, _PLACES):
            raise UnusableColumn("it holds places")
        if columns.holds_dates(table, column):
            raise UnusableColumn("it holds dates")
        if (written := table.frame[column]).dtype == pl.String and written.str.contains(
            "://"
        ).sum() > written.count() / 2:
            raise UnusableColumn("it holds links")
    several = columns.holds_sets(table, column)
    numbers = None if several else columns.quantities(table, column)
    distinct = 0 if numbers is None else numbers.drop_nulls().n_unique()
    # As a value, 4,5 would be two.
    if numbers is not None and distinct > (1 if (numbers % 1 != 0).any() else 2 * SETTINGS.bands):
        if not chosen and not column.startswith(UNNAMED) and distinct > 2 * SETTINGS.bands:
            columns.refuse_near_unique(column, numbers)
        found.add(column, {"bands": _bands(numbers)})
        return
    cells = table.sets(column, columns.kept_marks(table, column)).explode(
        empty_as_null=False, keep_nulls=False
    )
    values = list(filter(_is_sayable, columns.spellings(cells)))
    if len(values) < 2:
        raise UnusableColumn("it has one value at most")
    # Declared, `none` and `unknown` would be read as values, and rated as tastes.
    if not (values := [each for each in values if fold(each) not in NOTHING and not is_placeholder(each)]):
        raise UnusableColumn("it has no values")
    many = len(values) > (SETTINGS.max_values if chosen or several else SETTINGS.max_levels)
    # Content such as an author is of use as soon as some items share it; a value to be rated needs many.
    near_unique = len(values) > max((0.9 if many else 0.5) * len(cells), min(12, len(cells) - 1))
    if near_unique and not chosen and fold_name(column) not in _KINDS:
        raise UnusableColumn("nearly every row has its own value")
    if chosen or several or not many:
        found.add(column, {"values": columns.in_reading_order(values[: SETTINGS.max_values])})
    else:
        found.notes.append(
            f"{table.name}: {quote(column)} has {len(values):,} values, so it is declared for the "
            "advisor to match items by, and no stereotype rates it"
        )
    if many:
        found.declared[column] = _OPEN


def _bands(numbers: pl.Series) -> dict[str, list[float | None]]:
    """About as many items in each."""
    known = numbers.drop_nulls().sort().to_numpy()
    distinct = np.unique(known)
    starts = np.unique(
        np.searchsorted(distinct, known[np.arange(1, SETTINGS.bands) * len(known) // SETTINGS.bands]).clip(1)
    )
    cuts = [columns.roundest(distinct[at - 1], distinct[at]) for at in starts]
    shown = list(map(show_number, cuts))
    middle = (f"{low} to {high}" for low, high in pairwise(shown))
    names = [f"under {shown[0]}", *middle, f"from {shown[-1]}"]
    return {name: [low, high] for name, low, high in zip(names, [None, *cuts], [*cuts, None], strict=True)}
