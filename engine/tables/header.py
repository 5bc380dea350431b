"""Where the table begins in a file or sheet, and what its columns are called."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median_high

from ..errors import InputError
from ..text import UNKNOWN, counted, fold_name

Row = list[str]


# What tables call their users and items. With "id" after it a noun names an id column, as a code does.
NOUNS = {
    "user": ("user", "customer", "person", "member", "respondent", "reviewer"),
    "item": (
        *("item", "movie", "film", "product", "place", "restaurant", "book", "track", "song"),
        *("article", "business", "course", "game", "trip", "anime", "artist"),
    ),
}
_CODES = {"user": ("uid",), "item": ("iid", "isbn", "asin", "sku")}
ID_NAMES = {
    kind: (f"{kind} id", kind, *(f"{noun} id" for noun in nouns[1:]), *_CODES[kind])
    for kind, nouns in NOUNS.items()
}
# Words that may also name an attribute or a facet, so they count only where a column of ids is sought.
OTHER_NOUNS = {
    "user": (
        *("student", "pupil", "learner", "patient", "client", "employee", "reader", "listener", "viewer"),
        *("guest", "visitor", "player", "subscriber", "participant", "account"),
    ),
    "item": ("module", "class", "lesson", "recipe", "dish", "hotel", "album", "video"),
}
LOG_NAMES = {
    kind: (*NOUNS[kind], *(f"{noun} {end}" for end in ("id", "number", "code", "") for noun in others))
    for kind, others in OTHER_NOUNS.items()
}
ID_ENDING = re.compile(r"(?i:(^|[\s_.-])(id|code|number|no|nr|key|ref)\.?$)|[a-z]I[Dd]$|#$")
_NUMBER = re.compile(r"[-+]?\d[\d.,]*")


@dataclass(frozen=True)
class Wanted:
    """What the caller knows about the columns."""

    columns: Sequence[str] | None
    rename: Mapping[str, str]
    expect: Iterable[str]

    @cached_property
    def _names(self) -> set[str]:
        usual = ("id", "name", *ID_NAMES["user"], *ID_NAMES["item"])
        return set(map(fold_name, (*usual, *self.expect, *self.rename, *(self.columns or ()))))

    def hits(self, row: Row) -> int:
        return len(self._names.intersection(fold_name(cell) for cell in row if len(cell) < 100))


@dataclass(frozen=True)
class Header:
    """`skip` rows come before the data. `cells` is the header as written, and empty if there is none."""

    skip: int
    names: list[str]
    cells: Row
    named: bool = True


def find_header(rows: list[Row], wanted: Wanted, name: str) -> Header:
    """Judge by the first rows, whose cells are stripped."""
    filled = [index for index, row in enumerate(rows) if any(row)]
    if not filled:
        raise InputError(f"{name}: the file is empty")
    top = _below_titles(rows, filled, wanted)
    given = list(wanted.columns or ())
    if _is_header(rows[top], [rows[index] for index in filled if index > top], wanted):
        strange = len(given) == len(rows[top]) and not _is_mostly_known(rows[top], wanted)
        return Header(top + 1, distinct(given if strange else rows[top]), rows[top])
    width = median_high(len(rows[index]) for index in filled if index >= top)
    if len(given) > width:
        found = counted(width, "column")
        raise InputError(f'{name}: "columns" gives {len(given)} names, but the file has {found}', "columns")
    # With no header to mark the start, only lines that cannot be data are passed over.
    top = next(index for index in filled if index == top or _may_be_data(rows[index], width))
    return Header(top, distinct(given + [""] * (width - len(given))), [], named=bool(given))


def _below_titles(rows: list[Row], filled: list[int], wanted: Wanted) -> int:
    reach = median_high(_reach(rows[index]) for index in filled)
    top = next((index for index in filled if not _is_title(rows[index], reach, wanted)), filled[0])
    # Group names, or notes as wide as the table, may lie above a row that is plainly the header.
    known = max([index for index in filled if index >= top][:5], key=lambda index: wanted.hits(rows[index]))
    return known if wanted.hits(rows[known]) > 1 and _is_mostly_known(rows[known], wanted) else top


def _is_mostly_known(row: Row, wanted: Wanted) -> bool:
    return 2 * wanted.hits(row) > min(sum(map(bool, row)), len(wanted.columns or row))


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


def _is_title(row: Row, reach: int, wanted: Wanted) -> bool:
    """Whether the row is too short for a table whose usual row reaches so far."""
    cells = sum(map(bool, row))
    if cells == 1:
        return reach > 1 or (len(row) > 1 and not wanted.hits(row))
    if wanted.hits(row):
        return False
    return _reach(row) < reach and (cells == 2 or _is_prose(row))


def _is_header(row: Row, below: list[Row], wanted: Wanted) -> bool:
    if wanted.columns:
        return _is_mostly_known(row, wanted) or wanted.hits(row[:1]) > 0
    if not below:
        return not any(map(_NUMBER.fullmatch, row)) or wanted.hits(row) > 0
    columns = [[cells[at] for cells in below[:20] if at < len(cells) and cells[at]] for at in range(len(row))]
    pairs = [(top, cells) for top, cells in zip(row, columns, strict=True) if cells]
    if wanted.hits(row[:1]) or _numbers_the_columns(row):
        return True
    data = sum(_is_one_of(top, cells) for top, cells in pairs)
    words = sum(_heads_numbers(top, cells) for top, cells in pairs)
    return not data or words >= data or (words > 0 and wanted.hits(row) > 0)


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
