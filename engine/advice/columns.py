"""Reading a catalogue's columns cell by cell: a cell that cannot be read becomes a fault of its item."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..frames.scalars import is_placeholder
from ..tables import Table
from ..tables.cells import is_list
from ..text import UNKNOWN, fold, quote, without_zeros

Rows = NDArray[np.int64]
Mask = NDArray[np.bool_]
#: From a file's column to a frame of `index` (the row there), `value` and `cause`, with a row per value.
Parser = Callable[[Table, str], pl.DataFrame]
#: From a word in a cell to the value that it stands for. Raises ValueError with the cause.
WordReader = Callable[[str], str | None]

BLANK = "the cell is blank"
_MEANS_UNKNOWN = "stands for unknown"
_DASHES = ("-", "–", "—")
_DOUBTED = re.compile(r".*\bn/a\b.*|(.*\s)?\?+(\s.*)?|[\w-]+\?+")
_LOOSE_SEPARATOR = re.compile(r"\s*[/+&()]\s*| and ")  # these part no values, but may hide a placeholder
# UTF-8 that was once read as Windows-1252, or a letter that was lost on the way.
_GARBLED = re.compile(r"[ÂÃ][\x80-\xbf–—‘-„…‰œŸ]|â[€‚]|\ufffd|^[^\W\d]+\?+[^\W\d]+$")
_EMPTY_LIST = r"^(\[\s*\]|\{\s*\})$"
_LIST_WITH_GAP = r"""^\[(.*,)?\s*(null|None|""|'')\s*[,\]]"""
_DAYS_TO_1970 = 719_163  # date.toordinal() of the day from which Polars counts


@dataclass(frozen=True, eq=False)
class Cells:
    """What a column says of the items, in long form: a row of `entries` for each value and each fault.

    Its columns are `row` (the item), `value`, `cause` (null unless it is a fault), `about` (the one value
    that a fault leaves in doubt; null for all), and the place: `file`, `line` and `column`.
    """

    entries: pl.DataFrame
    count: int  # of items

    @classmethod
    def all_faulty(cls, count: int, cause: str) -> "Cells":
        nothing = dict.fromkeys(("value", "about", "file", "line", "column"), pl.lit(None, pl.String))
        return cls(
            pl.DataFrame({"row": np.arange(count)}).with_columns(cause=pl.lit(cause), **nothing), count
        )

    @cached_property
    def values(self) -> pl.DataFrame:
        return self.entries.filter(pl.col("value").is_not_null())

    @cached_property
    def faults(self) -> pl.DataFrame:
        return self.entries.filter(pl.col("cause").is_not_null()).sort("row", maintain_order=True)

    @cached_property
    def misread(self) -> pl.DataFrame:
        """The faults where something is written, other than a mark for unknown."""
        cause = pl.col("cause")
        return self.faults.filter(cause.str.starts_with('"') & ~cause.str.ends_with(_MEANS_UNKNOWN))

    @cached_property
    def unknown(self) -> Mask:
        """The items that have a fault."""
        return np.bincount(self.faults["row"].to_numpy(), minlength=self.count) > 0

    @cached_property
    def faulty_rows(self) -> Rows:
        return np.unique(self.faults["row"].to_numpy())

    def rows_with(self, value: str) -> Rows:
        return np.unique(self.values.filter(pl.col("value") == value)["row"].to_numpy())

    def faults_about(self, value: str) -> pl.DataFrame:
        return self.faults.filter(pl.col("about").is_null() | (pl.col("about") == value))

    def lookalikes(self, alike: Sequence[str], value: str) -> pl.DataFrame:
        """The entries that have one of the words `alike`, as faults."""
        found = self.values.filter(pl.col("value").is_in(alike))
        return found.with_columns(cause=blamed(pl.col("value"), f"looks like {quote(value)}"))

    def cause(self, row: int) -> str:
        """Of an item's first fault."""
        return str(self._first_causes[int(self.faulty_rows.searchsorted(row))])

    @cached_property
    def _first_causes(self) -> pl.Series:
        return self.faults.filter(pl.col("row").is_first_distinct())["cause"]


class CellReader:
    """Reads columns of a joined table into Cells. An item may have several rows, in several files."""

    def __init__(self, table: Table, items: Rows | None = None, unsure: Mask | None = None) -> None:
        """`items` gives each table row's item or −1, and `unsure` marks the rows where that is a guess."""
        self.table = table
        #: Each table row's item, and a last −1.
        self.items = np.append(np.arange(len(table)) if items is None else items, -1)
        self._unsure = np.append(np.zeros(len(table), bool) if unsure is None else unsure, False)
        self.count = int(self.items.max()) + 1

    def read(self, column: str, parse: Parser) -> Cells:
        frames, covered, parts = [], np.zeros(self.count + 1, bool), self.table.parts(column)
        for part in parts:
            items, unsure = self.items[part.rows], part.unsure | self._unsure[part.rows]
            covered[items[~unsure]] = True
            found = parse(part.table, part.column)
            index = found["index"].to_numpy()
            guessed = pl.lit(pl.Series(unsure[index]))
            placed = found.select(
                row=pl.Series(items[index]),
                value=pl.when(~guessed).then("value"),
                cause=pl.when(guessed).then(pl.lit(part.doubt)).otherwise("cause"),
                about=pl.lit(None, pl.String),
                file=pl.lit(part.table.name),
                line=pl.Series(np.asarray(part.table.rows, np.int64)[index]),
                column=pl.lit(part.table.written.get(part.column, part.column)),
            )
            says_nothing = self._unsure[part.rows[index]] & found["cause"].eq_missing(BLANK).to_numpy()
            frames.append(placed.filter((items[index] >= 0) & ~says_nothing))
        absent = pl.DataFrame({"row": np.flatnonzero(~covered[:-1])}).with_columns(
            cause=pl.lit(f"{PurePath(parts[-1].table.name).name} has no row for it"),
            file=pl.lit(parts[-1].table.name),
            column=pl.lit(column),
        )
        return Cells(pl.concat([*frames, absent], how="diagonal_relaxed"), self.count)

    def read_several(self, column: str, further: Iterable[str], parse: Parser) -> Cells:
        """A set that goes on in `further` columns, where a blank says nothing."""
        more = (self.read(each, parse).entries.filter(pl.col("cause").ne_missing(BLANK)) for each in further)
        return Cells(pl.concat([self.read(column, parse).entries, *more], how="diagonal_relaxed"), self.count)


def as_written(table: Table, column: str) -> pl.Series:
    """Each cell as text, with a list's members parted by `|`; null only where the cell is empty."""
    if is_list(table.frame[column]):
        return table.sets(column, UNKNOWN).list.join("|")
    return table.texts(column, UNKNOWN, strict=False)


def blamed(text: pl.Series | pl.Expr, cause: str) -> pl.Expr:
    """For each cell, the cause with the cell quoted before it; or that the cell is blank."""
    cells = pl.lit(text) if isinstance(text, pl.Series) else text
    why = (
        pl.when(cells.str.to_lowercase().is_in(UNKNOWN)).then(pl.lit(_MEANS_UNKNOWN)).otherwise(pl.lit(cause))
    )
    return ('"' + cells.str.slice(0, 60) + '" ' + why).fill_null(BLANK)


def read_word_in_cell(word: str, dash_is_empty: bool = False) -> str | None:
    """An undeclared word as it is, or None for the empty set. Raises ValueError if it stands for unknown."""
    key = fold(word)
    if key == "none" or (dash_is_empty and word in _DASHES):
        return None
    pieces = {key, *_LOOSE_SEPARATOR.split(key)}
    if key in UNKNOWN or any(is_placeholder(each) or _DOUBTED.fullmatch(each) for each in pieces):
        raise ValueError(f"{quote(word)} {_MEANS_UNKNOWN}")
    if _GARBLED.search(word):
        raise ValueError(f"{quote(word)} has letters garbled by a wrong encoding")
    return word


def parse_sets(table: Table, column: str, keep: Iterable[str], read: WordReader) -> pl.DataFrame:
    """A Parser for cells with any number of values. Those in `keep` stay whole even if they hold a comma."""
    raw, lists = table.frame[column], table.sets(column, [*keep, *UNKNOWN])
    lengths = lists.list.len()
    if is_list(raw):
        gaps = raw.cast(pl.List(pl.String)).list.len() != lengths
    else:
        text = as_written(table, column)
        gaps = ((lengths == 0) & ~text.str.contains(_EMPTY_LIST)) | text.str.contains(_LIST_WITH_GAP)
    words = pl.DataFrame({"word": lists, "several": lengths > 1}).with_row_index()
    words = words.explode("word", empty_as_null=False, keep_nulls=False)
    meanings: list[tuple[str, str | None, str | None]] = []
    for word in words["word"].unique():
        try:
            meanings.append((word, read(word), None))
        except ValueError as error:
            meanings.append((word, None, str(error)))
    schema = dict.fromkeys(("word", "value", "cause"), pl.String)
    words = words.join(pl.DataFrame(meanings, schema, orient="row"), "word", "left", maintain_order="left")
    contradicts = pl.col("several") & pl.col("value").is_null() & pl.col("cause").is_null()
    cause = pl.when(contradicts).then(pl.format('"{}" stands beside other values', "word")).otherwise("cause")
    blanks = (
        pl.DataFrame({"index": rows.arg_true()}).with_columns(cause=pl.lit(why))
        for rows, why in ((lists.is_null(), BLANK), (gaps, "a value in the cell is blank"))
    )
    return pl.concat([words.select("index", "value", cause=cause), *blanks], how="diagonal_relaxed")


def parse_scalars(table: Table, column: str, sort: str) -> pl.DataFrame:
    """A Parser for the sorts number, boolean (0 or 1) and date (the day's ordinal), all as Float64."""
    cells = table.frame.select(cell=table.frame[column]).with_row_index()
    if cells["cell"].dtype == pl.String:
        cells = cells.with_columns(pl.col("cell").str.replace_all(";", "|").str.split("|"))
    if is_list(cells["cell"]):
        cells = cells.explode("cell", empty_as_null=True)
    flat = table.with_cells(cells["cell"].alias(column))
    if sort == "date":
        values, cause = flat.dates(column, strict=False).to_physical() + _DAYS_TO_1970, "is not a date"
    elif sort == "boolean":
        values, cause = flat.booleans(column, strict=False), "is neither yes nor no"
    else:
        values, cause = flat.numbers(column, strict=False), "is not a number"
    fault = pl.when(pl.col("value").is_null()).then(blamed(as_written(flat, column), cause))
    return cells.select("index", value=values.cast(pl.Float64)).with_columns(cause=fault)


@dataclass(frozen=True, eq=False)
class ItemColumn:
    """A column as requirements test it: numbers for the sorts number, boolean and date, and else sets."""

    cells: Cells
    numbers: NDArray[np.float64] = field(default_factory=lambda: np.zeros(0))  # NaN unless there is just one
    several: Mapping[int, tuple[float, ...]] = field(default_factory=dict)  # by row
    which: Rows = field(default_factory=lambda: np.zeros(0, np.int64))  # each row's place in the next two
    members: Sequence[frozenset[str]] = ()  # the values that could be read, folded
    texts: Sequence[str] = ()  # the whole cell, folded

    @property
    def unknown(self) -> Mask:
        return self.cells.unknown

    def cause(self, row: int) -> str:
        return self.cells.cause(row)

    @classmethod
    def of_numbers(cls, cells: Cells, may_be_several: bool) -> "ItemColumn":
        values = cells.values.unique(["row", "value"], keep="first", maintain_order=True)
        repeated = values.filter(pl.col("row").is_duplicated())
        if not may_be_several:
            clashes = repeated.with_columns(cause=pl.lit("it has several values, where one is needed"))
            cells = replace(cells, entries=pl.concat([cells.entries, clashes]))
        several = defaultdict(list)
        for row, value in repeated.select("row", "value").iter_rows():
            several[row].append(value)
        numbers = np.full(cells.count, np.nan)
        numbers[values["row"].to_numpy()] = values["value"].to_numpy()
        numbers[cells.unknown] = numbers[list(several)] = np.nan
        return cls(
            cells, numbers, {row: tuple(each) for row, each in several.items() if not cells.unknown[row]}
        )

    @classmethod
    def of_sets(cls, cells: Cells, texts: Cells) -> "ItemColumn":
        """`texts` has the whole cells as its values."""
        items = pl.DataFrame({"row": np.arange(cells.count), "unknown": cells.unknown})
        for name, each in (("members", cells), ("text", texts)):
            by_row = each.values.group_by("row").agg(pl.col("value").unique(maintain_order=True).alias(name))
            items = items.join(by_row, "row", "left")
        groups = items.group_by("members", "text", "unknown").agg("row")
        which = np.zeros(cells.count, np.int64)
        rows = groups.select("row").with_row_index().explode("row", empty_as_null=False)
        which[rows["row"].to_numpy()] = rows["index"].to_numpy()
        members = [frozenset(map(comparable, each or ())) for each in groups["members"].to_list()]
        whole = [comparable("|".join(each or ())) for each in groups["text"].to_list()]
        return cls(cells, which=which, members=members, texts=whole)


def comparable(text: str) -> str:
    """The form in which requirements compare text."""
    return without_zeros(fold(text))
