"""Where the table begins in a file or sheet, and what its columns are called."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median_high

import polars as pl

from ..errors import InputError
from ..text import UNKNOWN, counted, fold_name
from .names import ID_NAMES
from .table import Table

Row = list[str]
SAMPLE = 100  # the rows in which the header is sought
_KINDS: dict[str, tuple[type, str]] = {
    "columns": (Iterable, '["user", "item"]'),
    "rename": (Mapping, '{"Note": "rating"}'),
    "encoding": (str, '"cp1252"'),
    "separator": (str, '";"'),
}
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


@dataclass
class Layout:
    """The ReadOptions of one table, checked."""

    columns: Sequence[str] | None = None
    rename: Mapping[str, str] | None = None
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    expect: Iterable[str] = ()
    bear_long_rows: bool = False
    doubt_padding: bool = False

    def __post_init__(self) -> None:
        for key, (kind, example) in _KINDS.items():
            given = getattr(self, key)
            if given is not None and (
                not isinstance(given, kind) or (key == "columns" and given == str(given))
            ):
                raise InputError(f'"{key}" is written like {example}, not {given!r}', key)
        self.separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(self.separator or "", self.separator)
        if self.separator and (len(self.separator) > 3 or re.search(r'[\w"\r\n]', self.separator)):
            raise InputError('"separator" is a sign such as ";", or the word tab or space', "separator")
        if self.header is not None and not (isinstance(self.header, int) and 0 <= self.header <= 1000):
            raise InputError('"header" is the number of its row, up to 1000, or 0 if there is none', "header")

    @cached_property
    def _names(self) -> set[str]:
        usual = ("id", "name", *ID_NAMES["user"], *ID_NAMES["item"])
        return set(map(fold_name, (*usual, *self.expect, *(self.rename or ()), *(self.columns or ()))))

    def hits(self, row: Row) -> int:
        return len(self._names.intersection(fold_name(cell) for cell in row if len(cell) < 100))


@dataclass(frozen=True)
class Header:
    """`skip` rows come before the data. `cells` is the header as written, and empty if there is none."""

    skip: int
    names: list[str]
    cells: Row
    named: bool = True

    def table(
        self, frame: pl.DataFrame, name: str, first: int, progress: float = 1, decimal: str = ""
    ) -> Table:
        """The rows from number `first` on, less empty ones and the header where joined files repeat it."""
        frame.columns = self.names
        rows = range(first, first + frame.height)
        table = Table(name, frame, rows, progress=progress, decimal=decimal, named=self.named)
        table = replace(
            table, unheaded=[n for n, top in zip(self.names, self.cells, strict=False) if not top]
        )
        cells = [pl.nth(at).str.strip_chars().fill_null("") for at in range(frame.width)]
        if not frame.select(cells[0].is_in(["", *self.cells]).any()).item():
            return table
        idle = pl.all_horizontal(cell == "" for cell in cells)
        if self.cells:
            idle |= pl.all_horizontal(cell == top for cell, top in zip(cells, self.cells, strict=False))
            reordered = pl.all_horizontal(cell.is_in(self.cells) for cell in cells) & ~idle
            for at in frame.select(reordered).to_series().arg_true().head(SAMPLE):
                if sorted((cell or "").strip() for cell in frame.row(at)) == sorted(self.cells):
                    raise InputError(f"{name}, row {first + at}: the header again, but in another order")
        return table.take(frame.select(~idle).to_series().arg_true())


def find_header(rows: list[Row], layout: Layout, name: str) -> Header:
    """Judge by the first rows, whose cells are stripped."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{name}: the file is empty")
    if layout.header and layout.header - 1 not in filled:
        raise InputError(f'{name}: row {layout.header} is empty, so it cannot be the "header"', "header")
    top = _below_titles(rows, filled, layout) if layout.header is None else layout.header - 1
    given, below = list(layout.columns or ()), [rows[index] for index in filled if index > top]
    if layout.header or (layout.header is None and _is_header(rows[top], below, layout)):
        strange = len(given) == len(rows[top]) and not _is_mostly_known(rows[top], layout)
        return Header(top + 1, distinct(given if strange else rows[top]), rows[top])
    width = median_high(len(rows[index]) for index in filled if index >= top)
    if len(given) > width:
        found = counted(width, "column")
        raise InputError(f'{name}: "columns" gives {len(given)} names, but the file has {found}', "columns")
    # With no header to mark the start, only lines that cannot be data are passed over.
    top = next(index for index in filled if index >= top or _may_be_data(rows[index], width))
    return Header(top, distinct(given + [""] * (width - len(given))), [], named=bool(given))


def _below_titles(rows: list[Row], filled: list[int], layout: Layout) -> int:
    reach = median_high(_reach(rows[index]) for index in filled)
    top = next((index for index in filled if not _is_title(rows[index], reach, layout)), filled[0])
    # Group names, or notes as wide as the table, may lie above a row that is plainly the header.
    known = max([index for index in filled if index >= top][:5], key=lambda index: layout.hits(rows[index]))
    return known if layout.hits(rows[known]) > 1 and _is_mostly_known(rows[known], layout) else top


def _is_mostly_known(row: Row, layout: Layout) -> bool:
    return 2 * layout.hits(row) > min(sum(map(bool, row)), len(layout.columns or row))


def _may_be_data(row: Row, width: int) -> bool:
    is_title = _is_prose(row) and (len(row) < width or not any(row[1:]))
    return not is_title


def distinct(names: Iterable[str]) -> list[str]:
    """Names that a frame can hold. A repeated one gains spaces, so that it still matches its twin."""
    seen: dict[str, int] = {}
    result = []
    for number, written in enumerate(names, 1):
        name = " ".join(written.split()) or f"column {number}"
        seen[name] = seen.get(name, -1) + 1
        result.append(name + " " * seen[name])
    return result


def _reach(row: Row) -> int:
    return max(number for number, cell in enumerate(row, 1) if cell)


def _is_prose(row: Row) -> bool:
    return " " in row[0] or row[0].startswith("#") or (len(row) == 1 and not _NUMBER.fullmatch(row[0]))


def _is_title(row: Row, reach: int, layout: Layout) -> bool:
    """Whether the row is too short for a table whose usual row reaches so far."""
    cells = sum(map(bool, row))
    if cells == 1:
        return reach > 1 or (len(row) > 1 and not layout.hits(row))
    if layout.hits(row):
        return False
    return _reach(row) < reach and (cells == 2 or _is_prose(row))


def _is_header(row: Row, below: list[Row], layout: Layout) -> bool:
    if layout.columns:
        return _is_mostly_known(row, layout) or layout.hits(row[:1]) > 0
    if not below:
        return not any(map(_NUMBER.fullmatch, row)) or layout.hits(row) > 0
    columns = [[cells[at] for cells in below[:20] if at < len(cells) and cells[at]] for at in range(len(row))]
    pairs = [(top, cells) for top, cells in zip(row, columns, strict=True) if cells]
    if layout.hits(row[:1]) or _numbers_the_columns(row):
        return True
    data = sum(_is_one_of(top, cells) for top, cells in pairs)
    words = sum(_heads_numbers(top, cells) for top, cells in pairs)
    return not data or words >= data or (words > 0 and layout.hits(row) > 0)


def _numbers_the_columns(row: Row) -> bool:
    """A corner cell, and then 1, 2, 3."""
    counted_up = any(row[1:] == [str(at + first) for at in range(len(row) - 1)] for first in (0, 1))
    return len(row) > 3 and counted_up and not any(map(str.isdigit, row[0]))


def _heads_numbers(top: str, cells: list[str]) -> bool:
    is_word = any(map(str.isalpha, top)) and fold_name(top) not in UNKNOWN and not top[0].isdigit()
    return is_word and all(map(_NUMBER.fullmatch, cells))


def _is_one_of(top: str, cells: list[str]) -> bool:
    """Whether the top cell is a number, date or code of the same build as one beneath it."""
    shape = re.sub(r"\d+", "0", top)
    if _NUMBER.fullmatch(top):
        digits = len(re.split("[.,]", top)[0])  # item 101 may head ratings of one digit
        return any(_NUMBER.fullmatch(cell) and len(cell) >= digits - 1 for cell in cells)
    return "0" in shape and any(re.sub(r"\d+", "0", cell) == shape for cell in cells)
