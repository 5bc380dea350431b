"""The users' attributes, cut into the bins that triggers can tell apart."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from ...errors import InputError
from ...frames.dates import today
from ...frames.declarations import RESERVED
from ...frames.scalars import MOST_LETTERS
from ...numeric.arrays import Ints, Mask
from ...tables import Table
from ...text import counted, fold_name, listing, quote
from . import columns
from .columns import UnusableColumn
from .settings import SETTINGS

TYPES = ("number", "choice", "set", "boolean")

_BIRTH = {"birth", "birthdate", "birthday", "born", "dob"}
_SENSITIVE = {"gender", "sex", "race", "ethnicity", "religion", "orientation", "disability", "nationality"}


@dataclass(frozen=True, eq=False)
class BinnedAttribute:
    """One thing that a trigger can ask: about a number, a choice, a yes or no, or one member of a set."""

    attribute: str
    kind: Literal["number", "choice", "boolean", "member"]
    bins: Ints  # each row's; `size` stands for unknown
    size: int
    cuts: tuple[float, ...] = ()  # of a number: where each bin after the first begins
    values: tuple[str, ...] = ()  # of a choice: its bins, but for a last one of all other values

    @property
    def whole(self) -> int:
        """All its bins, a bit each."""
        return (1 << self.size) - 1


Declaration = dict[str, object]


@dataclass(frozen=True)
class AttributeColumns:
    declared: dict[str, Declaration] = field(default_factory=dict)
    features: list[BinnedAttribute] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # a column, and why
    cleaned: dict[str, pl.Series] = field(default_factory=dict)  # columns, less their unreadable cells
    notes: list[str] = field(default_factory=list)

    def of(self, rows: Mask | Ints) -> "AttributeColumns":
        return replace(self, features=[replace(each, bins=each.bins[rows]) for each in self.features])

    def joined(self, other: "AttributeColumns") -> "AttributeColumns":
        """Both sets of attributes, of the same rows."""
        return replace(self, declared=self.declared | other.declared, features=self.features + other.features)


def read_attributes(
    table: Table, wanted: Collection[str], types: Mapping[str, str], context: bool = False
) -> AttributeColumns:
    """`types` overrules what a column looks like. With `context`, the columns tell a situation."""
    found, codes = AttributeColumns(), []
    for column in wanted:
        try:
            _refuse_name(table, column)
            cells = _cells(table, column, types.get(column), context)
            name, more = column, Declaration()
            if cells.dtype == pl.Date:
                name, more = "age", {"years_since": column}
            declaration, features = _BINNINGS.get(cells.dtype.base_type(), _choice)(name, cells)
        except UnusableColumn as unusable:
            found.left_out[column] = str(unusable)
            continue
        flags = {"sensitive": columns.is_called(column, _SENSITIVE), "context": context}
        found.declared[name] = declaration | more | {key: True for key, flag in flags.items() if flag}
        found.features.extend(features)
        if cells.dtype != pl.List and (unread := table.texts(column).is_not_null() & cells.is_null()).any():
            found.cleaned[column] = cells.alias(column)
            found.notes.append(_unreadable(table, column, unread.arg_true()))
        if column not in types and cells.dtype == pl.String and all(map(str.isdecimal, features[0].values)):
            codes.append(column)
    if codes:
        found.notes.append(
            f"{table.name}: read as codes, not as quantities: {listing(map(quote, codes), most=20)}; "
            f"--type {quote(f'{codes[0]}=number')} changes that"
        )
    return found


def _unreadable(table: Table, column: str, rows: pl.Series) -> str:
    written = table.texts(column)
    examples = listing((f"{quote(written[at])} (row {table.rows[at]})" for at in rows), most=4)
    return (
        f"{table.name}: {counted(len(rows), 'unreadable cell')} "
        f"under {quote(column)}, taken as unknown: {examples}"
    )


def _refuse_name(table: Table, column: str) -> None:
    table.find(column)  # refuses two columns of one name
    if fold_name(column) in map(fold_name, RESERVED) or "`" in column:
        raise UnusableColumn("an attribute cannot have this name")


def _cells(table: Table, column: str, kind: str | None, context: bool) -> pl.Series:
    """The column as sets, truths, numbers, dates of birth or text. An unreadable cell is null."""
    if kind not in (None, *TYPES):
        raise InputError(f"{column}: the type cannot be {quote(kind)}; choose from {listing(TYPES, 'or')}")
    if table.frame[column].dtype.base_type() in (pl.Struct, pl.Object):
        raise UnusableColumn("it holds nested data")
    if kind is None:
        columns.refuse_identifiers(column)
    if kind == "set" or (kind is None and columns.holds_sets(table, column)):
        return table.sets(column)
    if kind in ("number", "boolean"):
        read = table.numbers if kind == "number" else table.booleans
        cells = read(column, strict=not columns.is_readable(table, column, read(column, strict=False)))
    elif kind is None and columns.holds_truths(table, column):
        cells = table.booleans(column, strict=False)
    elif kind is None and columns.holds_dates(table, column):
        dates = table.dates(column, strict=False)
        if (
            context
            or not columns.is_called(column, _BIRTH)
            or table.find("age")
            or not columns.is_readable(table, column, dates)
        ):
            raise UnusableColumn("it holds dates")
        return dates
    elif kind is None and (numbers := columns.quantities(table, column, context)) is not None:
        cells = numbers
    else:
        cells = table.texts(column, columns.kept_marks(table, column))
        cells = cells.set(columns.is_junk(cells), None)
    if cells.drop_nulls().n_unique() < 2:
        raise UnusableColumn("it has one value at most")
    if kind is None and cells.dtype != pl.Boolean:
        columns.refuse_near_unique(column, cells)
    return cells


def _boolean(column: str, truths: pl.Series) -> tuple[Declaration, list[BinnedAttribute]]:
    return {"type": "boolean"}, [
        BinnedAttribute(column, "boolean", truths.cast(pl.Int16).fill_null(2).to_numpy(), 2)
    ]


def _age(name: str, born: pl.Series) -> tuple[Declaration, list[BinnedAttribute]]:
    now = int(today().replace("-", ""))
    return _number(name, ((now - born.dt.strftime("%Y%m%d").cast(pl.Int64)) // 10_000).cast(pl.Float64))


def _number(column: str, numbers: pl.Series) -> tuple[Declaration, list[BinnedAttribute]]:
    known = numbers.drop_nulls().sort().to_numpy()
    distinct = starts = np.unique(known)
    if len(distinct) > SETTINGS.max_bins:
        starts = np.union1d(
            known[np.arange(SETTINGS.max_bins - 1) * len(known) // (SETTINGS.max_bins - 1)], distinct[1]
        )
    # Where the data hold a few steps, such as age groups, a threshold is the step itself.
    floors = distinct[np.searchsorted(distinct, starts[1:]) - 1] if len(starts) > 20 else starts[1:]
    if len(distinct) > SETTINGS.max_bins:
        floors = (starts[:-1] + starts[1:]) / 2
    cuts = tuple(map(columns.roundest, floors.tolist(), starts[1:].tolist()))
    cells = numbers.to_numpy()
    bins = np.where(np.isnan(cells), len(starts), np.searchsorted(cuts, cells, "right")).astype(np.int16)
    return {"type": "number"}, [BinnedAttribute(column, "number", bins, len(starts), cuts=cuts)]


def _common(cells: pl.Series, most: int) -> tuple[dict[str, int], list[str], int]:
    """The bin of each spelling of the values that enough people have, those values, and how many exist."""
    spelt = columns.spellings(cells)
    counts = dict(cells.alias("cell").value_counts().iter_rows())
    held = (
        value for value, each in spelt.items() if sum(map(counts.__getitem__, each)) >= SETTINGS.min_holders
    )
    values = columns.in_reading_order([value for value in held if _is_quotable(value)][:most])
    if not values:
        raise UnusableColumn(f"no value is held by {SETTINGS.min_holders} people")
    return {each: at for at, value in enumerate(values) for each in spelt[value]}, values, len(spelt)


def _choice(column: str, cells: pl.Series) -> tuple[Declaration, list[BinnedAttribute]]:
    numbered, values, distinct = _common(cells, SETTINGS.max_bins - 1)
    # Where some values are rare, the next person may well bring a new one.
    size = len(values) + (distinct > len(values))
    bins = cells.replace_strict(numbered, default=size - 1, return_dtype=pl.Int16).set(cells.is_null(), size)
    declaration: Declaration = {
        "type": "choice",
        "values": columns.in_reading_order(columns.spellings(cells)),
    }
    if size > len(values) and "none" not in values:  # text would read that as unknown
        declaration = {"type": "text", "ask": f"{column}, such as {listing(values[:8], 'or')}?"}
    return declaration, [BinnedAttribute(column, "choice", bins.to_numpy(), size, values=tuple(values))]


def _set(column: str, lists: pl.Series) -> tuple[Declaration, list[BinnedAttribute]]:
    members = lists.explode(empty_as_null=False, keep_nulls=False)
    numbered, values, distinct = _common(members, SETTINGS.max_members)
    users = np.repeat(np.arange(len(lists)), lists.list.len().fill_null(0).to_numpy())
    held = np.zeros((len(values) + 1, len(lists)), np.int16)
    held[members.replace_strict(numbered, default=len(values), return_dtype=pl.Int64).to_numpy(), users] = 1
    held[:, lists.is_null().to_numpy()] = 2
    features = [
        BinnedAttribute(column, "member", held[at], 2, values=(value,)) for at, value in enumerate(values)
    ]
    return {"type": "set", **({"values": values} if distinct == len(values) else {})}, features


def _is_quotable(value: str) -> bool:
    return not ('"' in value and "'" in value) and value.isprintable() and len(value) <= MOST_LETTERS


_BINNINGS = {pl.List: _set, pl.Boolean: _boolean, pl.Float64: _number, pl.Date: _age}
