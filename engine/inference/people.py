"""Many profiles at once, as checked columns."""

import datetime
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, TypeVar

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..errors import InputError
from ..frames.attribute_types import NumberAttribute
from ..frames.operators import Sort
from ..frames.profile import History, Preferences, Profile, ProfileReader, read_history, years_since
from ..frames.scalars import is_unknown
from ..frames.vocabulary import Attribute
from ..tables import Table, read_table
from ..text import UNKNOWN, listing, quote

UNRATED = ""  # stands for all of a wide facet's values that no stereotype rates

# By sort: the Python types that a column takes without conversion, and its Polars type.
_PLAIN: dict[Sort, tuple[set[type], type[pl.DataType]]] = {
    "number": ({int, float}, pl.Float64),
    "boolean": ({bool}, pl.Boolean),
    "text": ({str}, pl.String),
}
T = TypeVar("T")
_BETWEEN_MEMBERS = "\x1f"  # the unit separator, which nobody types


@dataclass(frozen=True)
class People:
    """`columns` holds the attributes that the table has, and `is`, `is_not` and `shared`; null is unknown.

    Numbers and events are Float64, choices, texts and dates Enum, and sets lists of Enum.
    """

    count: int
    columns: dict[str, pl.Series]
    ids: pl.Series | None = None  # under the name that the table gave them
    prefers: Mapping[int, Preferences] = field(default_factory=dict)  # by row
    histories: Mapping[int, History] = field(default_factory=dict)
    absent: Sequence[str] = ()  # the ids that were sought in the users table in vain

    def __len__(self) -> int:
        return self.count

    def profile(self, row: int) -> dict[str, Any]:
        """One row, as a plain profile."""
        cells = {name: column.slice(row, 1).to_list()[0] for name, column in self.columns.items()}
        user = None if self.ids is None else self.ids[row]
        rest = Profile(prefers=self.prefers.get(row, {}), history=self.histories.get(row, ()), user=user)
        return {name: cell for name, cell in cells.items() if cell is not None} | rest.to_dict()

    def slice(self, start: int, stop: int) -> "People":
        def within(by_row: Mapping[int, T]) -> dict[int, T]:
            return {row - start: by_row[row] for row in range(start, stop) if row in by_row} if by_row else {}

        return People(
            stop - start,
            {name: column[start:stop] for name, column in self.columns.items()},
            None if self.ids is None else self.ids[start:stop],
            within(self.prefers),
            within(self.histories),
        )

    def filled_from(self, stored: "People") -> "People":
        """With what `stored` says of the same people, row for row, merged as in `merge_profiles`."""
        columns = stored.columns | self.columns
        for name in self.columns.keys() & stored.columns.keys():
            own, other = (_as_text(each.columns[name]) for each in (self, stored))
            columns[name] = _as_enum(own.zip_with(own.is_not_null(), other))
        for name, opposite in (("is", "is_not"), ("is_not", "is")):
            if name in stored.columns and self.columns.keys() & {name, opposite}:
                old, new, denied = (
                    _as_text(people.columns.get(key, _lists(key, [()] * self.count))).fill_null([])
                    for people, key in ((stored, name), (self, name), (self, opposite))
                )
                columns[name] = _as_enum(old.list.set_difference(denied).list.set_union(new))
        prefers = {row: {**each, **self.prefers.get(row, {})} for row, each in stored.prefers.items()}
        histories = {**stored.histories, **self.histories}
        return People(self.count, columns, self.ids, {**self.prefers, **prefers}, histories)

    def take(self, rows: NDArray[np.integer]) -> "People":
        """`rows` is an array of row numbers. At −1 is somebody of whom nothing is known."""
        places = pl.Series(rows, dtype=pl.Int64).replace(-1, None)

        def among(by_row: Mapping[int, T]) -> dict[int, T]:
            return (
                {at: by_row[row] for at, row in enumerate(rows.tolist()) if row in by_row} if by_row else {}
            )

        return People(
            len(rows),
            {name: column.gather(places) for name, column in self.columns.items()},
            None if self.ids is None else self.ids.gather(places),
            among(self.prefers),
            among(self.histories),
        )


def read_people(reader: ProfileReader, table: Table) -> People:
    """The table's unused columns are ignored."""
    attributes = reader.knowledge.attributes
    columns = {}
    for name, attribute in attributes.items():
        found = [_attribute(table, column, attribute) for column in [table.find(name)] if column]
        if found and attribute.sort == "set" and attribute.guard:
            further = (each for each in table.continuations(table.need(name)) if not reader.keys.find(each))
            found = [reduce(_union, (_attribute(table, each, attribute) for each in further), found[0])]
        if attribute.years_since and (column := table.find(attribute.years_since)):
            found.append(_years(table, column, attribute))
        if found:
            columns[name] = (found[0].fill_null(found[1]) if len(found) > 1 else found[0]).alias(name)
    names = reader.knowledge.stereotype_names
    for key in ("is", "is_not"):
        if column := table.find(key):
            columns[key] = _members(table, column, table.sets(column, names.names), names.read)
    if column := table.find("shared"):
        columns["shared"] = table.booleans(column)
    user = table.id_column("user", besides=attributes)
    people = People(
        len(table),
        columns,
        None
        if user is None or user in map(table.find, attributes)
        else table.ids(user, strict=False).alias(user),
        _nested(table, "prefers", reader.preferences),
        _nested(table, "history", read_history),
    )
    if (
        attributes
        and table.frame.width > (user is not None)
        and not (columns or any(map(table.find, ("prefers", "history"))))
    ):
        found_instead = (
            f"it has {listing(map(quote, table.frame.columns))}" if table.named else "it has no header"
        )
        raise InputError(
            f"{table.name}: no column is named after an attribute ({listing(attributes, 'or')}); "
            f'{found_instead}. Correct the header, or use "rename" or "columns" under data:'
        )
    return people


def gather_people(reader: ProfileReader, profiles: Iterable[Any], read: Callable[[Any], Profile]) -> People:
    """From mappings. Those of plain attributes only are checked column by column, which is faster."""
    rows = list(profiles)
    attributes = reader.knowledge.attributes
    if all(type(row) is dict for row in rows) and (keys := set[str]().union(*rows)) <= attributes.keys():
        with suppress(InputError):  # read one by one below, to say which profile is at fault
            plain = [_plain_column(attributes[key], [row.get(key) for row in rows]) for key in keys]
            return _from_columns(reader, plain, len(rows))
    checked = []
    for number, row in enumerate(rows, 1):
        try:
            checked.append(read(row))
        except InputError as error:
            raise InputError(f"profile {number}: {error}", error.field) from None
    columns = [
        _column(each, [row.attributes.get(name) for row in checked]) for name, each in attributes.items()
    ]
    for key, named in (("is", [row.claims for row in checked]), ("is_not", [row.rejects for row in checked])):
        columns += [_lists(key, named)] if any(named) else []
    columns.append(pl.Series("shared", [row.shared for row in checked], pl.Boolean))
    users = [row.user for row in checked]
    return replace(
        _from_columns(reader, columns, len(rows)),
        ids=pl.Series("user", users, pl.String) if any(users) else None,
        prefers={at: row.prefers for at, row in enumerate(checked) if row.prefers},
        histories={at: row.history for at, row in enumerate(checked) if row.history},
    )


def _from_columns(reader: ProfileReader, columns: list[pl.Series], count: int) -> People:
    if not columns:
        return People(count, {})
    return read_people(reader, read_table(pl.DataFrame(columns), name="profiles"))


def _plain_column(attribute: Attribute, cells: list[object]) -> pl.Series:
    kinds, dtype = _PLAIN.get(attribute.sort, (set(), None))
    try:
        if dtype and set(map(type, cells)) - {type(None)} <= kinds:
            return pl.Series(attribute.name, cells, dtype)
        return _column(attribute, list(map(attribute.read, cells)))
    except (ValueError, TypeError, OverflowError) as error:
        raise InputError(str(error)) from None


def _column(attribute: Attribute, values: list[Any]) -> pl.Series:
    if attribute.sort == "set":
        return _lists(attribute.name, values)
    return pl.Series(attribute.name, values, _PLAIN.get(attribute.sort, _PLAIN["text"])[1])


def _lists(name: str, sets: list[Any]) -> pl.Series:
    # Polars builds lists slowly, so build each distinct one once.
    distinct = {members: at for at, members in enumerate(dict.fromkeys(sets))}
    lists = pl.Series(name, [None if each is None else sorted(each) for each in distinct], pl.List(pl.String))
    return lists.gather(pl.Series([distinct[each] for each in sets], dtype=pl.UInt32))


def _attribute(table: Table, column: str, attribute: Attribute) -> pl.Series:
    cells = table.frame[column]
    if attribute.sort == "set":
        return _members(table, column, _answered_sets(table, column, attribute), attribute.member)
    if isinstance(attribute, NumberAttribute):
        numbers = table.numbers(column)
        wrong = ~numbers.is_between(attribute.min, attribute.max)
        wrong = wrong | (numbers != numbers.floor()) if attribute.type == "event" else wrong
        if wrong.any():
            _read_each(table, column, numbers, numbers.filter(wrong)[:1], attribute.parse)
        return numbers
    if attribute.sort == "boolean" and not attribute.aliases:
        return table.booleans(column)
    if attribute.sort == "date":  # as a whole, since one cell may show whether the day comes first
        cells = table.dates(column).cast(pl.String)
    elif cells.dtype not in (pl.String, pl.Boolean):
        cells = table.texts(column, attribute.spellings)
    dtype = _PLAIN[attribute.sort][1] if attribute.sort in ("number", "boolean") else None
    return _recoded(table, column, cells, attribute.read, dtype)


def _answered_sets(table: Table, column: str, attribute: Attribute) -> pl.Series:
    """Lists of text. The few with `none`, a mark for unknown or a near miss are read as a profile's are."""
    lists = table.sets(column, [*attribute.spellings, *UNKNOWN])

    def is_plain(word: str) -> bool:
        with suppress(ValueError):
            return attribute.find(word) is not None or attribute.read([word]) == frozenset([word])
        return False

    odd = [word for word in lists.explode(empty_as_null=False).unique().drop_nulls() if not is_plain(word)]
    if not odd:
        return lists
    has_odd = lists.list.eval(pl.element().is_in(odd)).list.any().fill_null(False)
    cells = lists.list.join(_BETWEEN_MEMBERS).set(~has_odd, None)
    distinct = cells.unique().drop_nulls()
    sets = _read_each(
        table, column, cells, distinct, lambda cell: attribute.read(cell.split(_BETWEEN_MEMBERS))
    )
    return _lists(column, sets).gather(cells.cast(pl.Enum(distinct)).to_physical()).zip_with(has_odd, lists)


def _years(table: Table, column: str, attribute: Attribute) -> pl.Series:
    try:
        return _recoded(
            table, column, table.numbers(column), lambda year: years_since(year, attribute), pl.Float64
        )
    except InputError:
        if table.texts(column).drop_nulls().str.contains(r"^\d{1,4}(\.0)?$").any():
            raise
    epoch = datetime.datetime(1970, 1, 1)
    return _recoded(
        table,
        column,
        table.times(column),
        lambda seconds: years_since(epoch + datetime.timedelta(seconds=seconds), attribute),
        pl.Float64,
    )


def _read_each(
    table: Table, column: str, cells: pl.Series, distinct: pl.Series, read: Callable[[Any], Any]
) -> list[Any]:
    """What each distinct cell stands for. Of the bad ones, the first in the table is reported."""
    meanings, faults = [], {}
    for cell in distinct.to_list():
        try:
            meanings.append(read(cell))
        except ValueError as error:
            faults[cell] = str(error)
            if len(faults) > 20:
                break
    if faults:
        flat = cells.to_frame("cell").with_row_index("row")
        flat = flat.explode("cell", empty_as_null=True) if cells.dtype == pl.List else flat
        row, cell = flat.filter(pl.col("cell").is_in(list(faults))).row(0)
        raise table.error(column, row, faults[cell])
    return meanings


def _recoded(
    table: Table,
    column: str,
    cells: pl.Series,
    read: Callable[[Any], object],
    dtype: type[pl.DataType] | None,
) -> pl.Series:
    distinct = cells.unique().drop_nulls()
    meanings = _read_each(table, column, cells, distinct, read)
    if cells.dtype != pl.String:
        return cells.replace_strict(distinct, _typed(meanings, dtype), default=None)
    return _typed(meanings, dtype).gather(cells.cast(pl.Enum(distinct)).to_physical())


def _union(sets: pl.Series, others: pl.Series) -> pl.Series:
    """Row for row; unknown only where both are."""
    both = _as_text(sets).fill_null([]).list.set_union(_as_text(others).fill_null([]))
    return _as_enum(pl.select(pl.when(sets.is_not_null() | others.is_not_null()).then(both)).to_series())


def _as_text(column: pl.Series) -> pl.Series:
    """Without its Enum, since two tables have different ones."""
    if column.dtype == pl.List:
        return column.cast(pl.List(pl.String))
    return column.cast(pl.String) if column.dtype == pl.Enum else column


def _as_enum(column: pl.Series) -> pl.Series:
    if column.dtype == pl.List:
        return column.cast(pl.List(_typed(column.explode(empty_as_null=False).unique().to_list()).dtype))
    return column.cast(_typed(column.unique().to_list()).dtype) if column.dtype == pl.String else column


def _typed(meanings: list[Any], dtype: type[pl.DataType] | None = None) -> pl.Series:
    return pl.Series(meanings, dtype=dtype or pl.Enum(sorted(set(meanings) - {None})))


def _members(table: Table, column: str, lists: pl.Series, read: Callable[[object], str | None]) -> pl.Series:
    distinct = lists.explode(empty_as_null=False).unique().drop_nulls()
    meanings = _typed(_read_each(table, column, lists, distinct, read))
    if meanings.to_list() == distinct.to_list():
        return lists.cast(pl.List(meanings.dtype))
    return lists.list.eval(pl.element().replace_strict(distinct, meanings, default=None))


def _nested(table: Table, key: str, read: Callable[[object], T]) -> dict[int, T]:
    found = {}
    for row, cell in enumerate(table.mappings(column) if (column := table.find(key)) else ()):
        if not is_unknown(cell):
            try:
                found[row] = read(cell)
            except ValueError as error:
                raise table.error(str(column), row, str(error)) from None
    return found


def categories_of(column: pl.Series) -> list[Any]:
    dtype: Any = column.dtype
    if dtype == pl.Boolean:
        return [False, True]
    return [] if dtype == pl.Float64 else list(getattr(dtype, "inner", dtype).categories)


def coded_entries(column: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """(person, code) for each value in a column; the code of unknown is -1."""
    people = np.arange(len(column))
    if column.dtype == pl.List:
        people = np.repeat(people, column.list.len().fill_null(0).to_numpy())
        column = column.explode(empty_as_null=False, keep_nulls=False)
    return people, column.to_physical().cast(pl.Int64).fill_null(-1).to_numpy()


def stated_preferences(
    reader: ProfileReader, people: People, index: Mapping[tuple[str, str], int] | None = None
) -> NDArray[np.float64] | None:
    """[person, facet value]: what they say, or NaN. None if nobody can have said anything.

    `index` gives the column of each value, where that differs from the reader's knowledge.
    """
    liking = [
        (people.columns[each.name], facet) for each, facet in reader.liking if each.name in people.columns
    ]
    if not liking and not people.prefers:
        return None
    index = reader.knowledge.value_index if index is None else index

    def place(facet: str, value: str | None) -> int:
        return -1 if value is None else index[facet, value if (facet, value) in index else UNRATED]

    stated = np.full((len(people), len(index)), np.nan)
    for column, facet in liking:
        liked = [place(facet.name, facet.find(each)) for each in categories_of(column)]
        rows, codes = coded_entries(column)
        values = np.array([*liked, -1])[codes]
        stated[rows[values >= 0], values[values >= 0]] = 1.0
    for row, preferences in people.prefers.items():
        for value, rating in preferences.items():
            # Of several unrated values, it only matters whether one is liked.
            at = place(*value)
            stated[row, at] = rating if value in index else np.fmax(rating, stated[row, at])
    return stated
