"""The users' attributes, cut into the bins that triggers can tell apart."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...errors import InputError
from ...frames.declarations import RESERVED
from ...frames.scalars import MOST_LETTERS
from ...tables import Table
from ...text import fold_name, listing, quote
from . import columns
from .columns import Unfit

MOST_BINS = 100
MOST_MEMBERS = 40  # of a set: the commonest
FEWEST_HOLDERS = 5  # of a value that a trigger may name
TYPES = ("number", "choice", "set", "boolean")

_SENSITIVE = {"gender", "sex", "race", "ethnicity", "religion", "orientation", "disability", "nationality"}


@dataclass(frozen=True, eq=False)
class Trait:
    """One thing that a trigger can ask: about a number, a choice, a yes or no, or one member of a set."""

    attribute: str
    kind: Literal["number", "choice", "boolean", "member"]
    bins: NDArray[np.int16]  # each user's; `size` stands for unknown
    size: int
    cuts: tuple[float, ...] = ()  # of a number: where each bin after the first begins
    values: tuple[str, ...] = ()  # of a choice: its bins, but for a last one of all other values

    @property
    def whole(self) -> int:
        """All its bins, a bit each."""
        return (1 << self.size) - 1


@dataclass(frozen=True)
class Attributes:
    declared: dict[str, dict[str, Any]]
    traits: list[Trait]
    left_out: dict[str, str]  # a column, and why

    def of(self, users: NDArray[np.bool_]) -> "Attributes":
        return replace(self, traits=[replace(trait, bins=trait.bins[users]) for trait in self.traits])


def read_attributes(table: Table, wanted: Collection[str], types: Mapping[str, str]) -> Attributes:
    """`types` overrules what a column looks like."""
    found = Attributes({}, [], {})
    for column in wanted:
        try:
            _refuse_name(table, column)
            declaration, traits = _attribute(table, column, types.get(column))
        except Unfit as unfit:
            found.left_out[column] = str(unfit)
            continue
        sensitive = {"sensitive": True} if columns.is_called(column, _SENSITIVE) else {}
        found.declared[column] = declaration | sensitive
        found.traits.extend(traits)
    return found


def _refuse_name(table: Table, column: str) -> None:
    table.find(column)  # refuses twins
    if fold_name(column) in map(fold_name, RESERVED) or "`" in column:
        raise Unfit("an attribute cannot have this name")


def _attribute(table: Table, column: str, kind: str | None) -> tuple[dict[str, Any], list[Trait]]:
    if kind not in (None, *TYPES):
        raise InputError(f"{column}: the type cannot be {quote(kind)}; choose from {listing(TYPES, 'or')}")
    if table.frame[column].dtype.base_type() in (pl.Struct, pl.Object):
        raise Unfit("it holds nested data")
    if kind is None:
        columns.refuse_identifiers(column)
    if kind == "set" or (kind is None and columns.holds_sets(table, column)):
        return _set(column, table.sets(column))
    if kind == "boolean" or (kind is None and columns.holds_truths(table, column)):
        bins = table.booleans(column).cast(pl.Int16).fill_null(2).to_numpy()
        return {"type": "boolean"}, [Trait(column, "boolean", bins, 2)]
    numbers = (
        table.numbers(column) if kind == "number" else None if kind else columns.quantities(table, column)
    )
    cells = table.texts(column, columns.kept_marks(table, column)) if numbers is None else numbers
    if cells.drop_nulls().n_unique() < 2:
        raise Unfit("it has one value at most")
    if kind is None:
        columns.refuse_near_unique(column, cells)
    return _choice(column, cells) if numbers is None else _number(column, numbers)


def _number(column: str, numbers: pl.Series) -> tuple[dict[str, Any], list[Trait]]:
    known = numbers.drop_nulls().sort().to_numpy()
    distinct = starts = np.unique(known)
    if len(distinct) > MOST_BINS:
        starts = np.union1d(known[np.arange(MOST_BINS - 1) * len(known) // (MOST_BINS - 1)], distinct[1])
    # Where the data hold a few steps, such as age groups, a threshold is the step itself.
    floors = distinct[np.searchsorted(distinct, starts[1:]) - 1] if len(starts) > 20 else starts[1:]
    if len(distinct) > MOST_BINS:
        floors = (starts[:-1] + starts[1:]) / 2
    cuts = tuple(map(columns.roundest, floors.tolist(), starts[1:].tolist()))
    cells = numbers.to_numpy()
    bins = np.where(np.isnan(cells), len(starts), np.searchsorted(cuts, cells, "right")).astype(np.int16)
    return {"type": "number"}, [Trait(column, "number", bins, len(starts), cuts=cuts)]


def _common(cells: pl.Series, most: int) -> tuple[dict[str, int], list[str], int]:
    """The bin of each spelling of the values that enough people have, those values, and how many exist."""
    spelt = columns.spellings(cells)
    counts = dict(cells.alias("cell").value_counts().iter_rows())
    held = (value for value, each in spelt.items() if sum(map(counts.__getitem__, each)) >= FEWEST_HOLDERS)
    values = columns.in_reading_order([value for value in held if _is_quotable(value)][:most])
    if not values:
        raise Unfit(f"no value is held by {FEWEST_HOLDERS} people")
    return {each: at for at, value in enumerate(values) for each in spelt[value]}, values, len(spelt)


def _choice(column: str, cells: pl.Series) -> tuple[dict[str, Any], list[Trait]]:
    numbered, values, distinct = _common(cells, MOST_BINS - 1)
    # Where some values are rare, the next person may well bring a new one.
    size = len(values) + (distinct > len(values))
    bins = cells.replace_strict(numbered, default=size - 1, return_dtype=pl.Int16).set(cells.is_null(), size)
    declaration: dict[str, Any] = {
        "type": "choice",
        "values": columns.in_reading_order(columns.spellings(cells)),
    }
    if size > len(values) and "none" not in values:  # text would read that as unknown
        declaration = {"type": "text", "ask": f"{column}, such as {listing(values[:8], 'or')}?"}
    return declaration, [Trait(column, "choice", bins.to_numpy(), size, values=tuple(values))]


def _set(column: str, lists: pl.Series) -> tuple[dict[str, Any], list[Trait]]:
    members = lists.explode(empty_as_null=False, keep_nulls=False)
    numbered, values, distinct = _common(members, MOST_MEMBERS)
    users = np.repeat(np.arange(len(lists)), lists.list.len().fill_null(0).to_numpy())
    held = np.zeros((len(values) + 1, len(lists)), np.int16)
    held[members.replace_strict(numbered, default=len(values), return_dtype=pl.Int64).to_numpy(), users] = 1
    held[:, lists.is_null().to_numpy()] = 2
    traits = [Trait(column, "member", held[at], 2, values=(value,)) for at, value in enumerate(values)]
    return {"type": "set"} | ({"values": values} if distinct == len(values) else {}), traits


def _is_quotable(value: str) -> bool:
    return not ('"' in value and "'" in value) and value.isprintable() and len(value) <= MOST_LETTERS
