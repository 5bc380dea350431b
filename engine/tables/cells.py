"""Columns of cells to text, truth values and sets."""

import json
import re
from collections.abc import Iterable
from itertools import product
from typing import Any

import polars as pl

from ..errors import InputError
from ..text import TRUTHS, UNKNOWN, fold, quote, without_zeros

# Every way to capitalise each mark: looking these up is far quicker than folding each cell.
_MARKS = {
    "".join(letters): mark for mark in UNKNOWN for letters in product(*zip(mark, mark.upper(), strict=True))
}
_UNTIDY = r"^\s|\s$|[\p{M}\xa0]"
_LIST_ENTRY = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,;|]+))""")


class BadCell(InputError):
    """A fault in a column, which the table gives its place. `index` is None if no one cell is to blame."""

    def __init__(self, index: int | None, cause: str, alike: pl.Series | None = None) -> None:
        super().__init__(cause)
        self.index, self.cause = index, cause
        self.alike = alike  # true for every cell with the same fault


def refuse(bad: pl.Series, cells: pl.Series, cause: str) -> None:
    """Report the first bad cell; `{}` in the cause stands for its value."""
    if bad.any():
        index = bad.arg_true()[0]
        value = cells[index : index + 1].to_list()[0]
        raise BadCell(
            index,
            cause.replace("{}", quote(without_zeros(str(value)) if isinstance(value, float) else value)),
            bad,
        )


def is_list(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.List | pl.Array)


def single(cells: pl.Series) -> pl.Series:
    """One value a cell: a list of one counts as that value."""
    if is_list(cells):
        lists = _lists(cells).list.drop_nulls().list.unique(maintain_order=True)
        refuse(lists.list.len() > 1, lists, "{} holds several values, where one is needed")
        return single(lists.list.first())
    if cells.dtype.is_nested() or cells.dtype == pl.Object:
        refuse(cells.is_not_null(), cells, "{} is not a single value")
        return pl.repeat(None, len(cells), dtype=pl.String, eager=True).alias(cells.name)
    return cells


def _lists(cells: pl.Series) -> pl.Series:
    return cells.arr.to_list() if isinstance(cells.dtype, pl.Array) else cells


def written(cells: pl.Series) -> pl.Series:
    """Each cell as stripped text, with accents composed. The number 7.0 is written 7."""
    cells = single(cells)
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    text = cells.cast(pl.String)
    if cells.dtype.is_integer() or not text.str.contains(_UNTIDY).any():
        return text
    text = text.str.strip_chars()
    if not text.str.contains(_UNTIDY).any():
        return text
    return text.str.normalize("NFC").str.replace_all("\xa0", " ", literal=True)


def texts(cells: pl.Series, keep: Iterable[str] = ()) -> pl.Series:
    text = written(cells)
    declared = {fold(value) for value in keep if len(value) < 10} - {""}
    unknown = text.is_in([spelling for spelling, mark in _MARKS.items() if mark not in declared])
    return text.set(unknown, None) if unknown.any() else text


def booleans(cells: pl.Series) -> pl.Series:
    cells = single(cells)
    if cells.dtype == pl.Boolean:
        return cells
    text = texts(cells)
    spellings = text.drop_nulls().unique()
    meanings = pl.Series([TRUTHS.get(fold(word).replace(",", ".")) for word in spellings], dtype=pl.Boolean)
    truths = text.replace_strict(spellings, meanings, default=None, return_dtype=pl.Boolean)
    refuse(truths.is_null() & text.is_not_null(), text, "{} is neither yes nor no (true or false, 1 or 0)")
    return truths


def sets(cells: pl.Series, keep: Iterable[str] = ()) -> pl.Series:
    keep = list(keep)
    if is_list(cells):
        return _tidied(_lists(cells), keep)
    text = texts(cells, keep)
    spellings = text.drop_nulls().unique()
    if len(spellings) > len(text) // 4:
        return _tidied(_split(text, keep), keep)
    places = text.cast(pl.Enum(spellings)).to_physical()
    return _tidied(_split(spellings, keep), keep).gather(places)


def _tidied(lists: pl.Series, keep: list[str]) -> pl.Series:
    """The lists with their values stripped, and without unknowns."""
    values = lists.explode(empty_as_null=False, keep_nulls=False)
    if values.dtype.is_nested():
        refuse(lists.list.len() > 0, lists, "{} is not a list of plain values")
    values = values.unique()
    tidy = texts(values, keep)
    if values.dtype == pl.String and not tidy.has_nulls() and tidy.equals(values):
        return lists
    if values.dtype == pl.Null or values.is_empty():
        return lists.cast(pl.List(pl.String)).list.drop_nulls()
    known = pl.element().replace_strict(values, tidy, return_dtype=pl.String)
    return lists.list.eval(known).list.drop_nulls()


def _split(text: pl.Series, keep: list[str]) -> pl.Series:
    whole = sorted((value for value in keep if re.search(r"[|;,\[{]", value)), key=len, reverse=True)
    if whole:
        declared = "|".join(written(pl.Series(whole)).str.escape_regex())
        pieces = text.str.extract_all(rf"(?i)\s*(?:{declared})\s*(?:[|;,\n]|$)|[^|;,\n]+")
        lists = pieces.list.eval(pl.element().str.strip_chars_end("|;,"))
    else:
        lists = text.str.replace_many([";", ",", "\n"], ["|"] * 3).str.split("|")
    bracketed = text.str.contains(r"(?s)^(\[[^\[\]]*\]|\[\s*[\"'].*\]|\{[^:]*\})$").fill_null(False)
    if whole:
        bracketed &= ~text.is_in(whole).fill_null(False)
    if not bracketed.any():
        return lists
    spellings = text.filter(bracketed).unique()
    entries = pl.Series([_entries(spelling) for spelling in spellings], dtype=pl.List(pl.String))
    places = text.cast(pl.Enum(spellings), strict=False).to_physical()
    return entries.gather(places).zip_with(bracketed, lists).alias(text.name)


def _entries(text: str) -> list[str]:
    """The values of a list as JSON or Python writes it."""
    try:
        return [str(value) for value in json.loads(text) if value is not None]
    except (ValueError, RecursionError):
        return ["".join(groups) for groups in _LIST_ENTRY.findall(text[1:-1])]


def mappings(cells: pl.Series) -> list[Any]:
    """Python values: objects and lists from JSON text, structs or lists, and other text as it is."""
    if cells.dtype.is_nested():
        return [_without_padding(value) for value in cells.to_list()]
    values = []
    for index, text in enumerate(texts(cells)):
        try:
            values.append(json.loads(text) if text and text[0] in "{[" else text)
        except (ValueError, RecursionError):
            raise BadCell(index, f"{quote(text)} is not JSON") from None
    return values


def _without_padding(value: Any) -> Any:
    """A struct gives each row the keys of every other row, as nulls."""
    if not isinstance(value, dict):
        return value
    return {key: _without_padding(inner) for key, inner in value.items() if inner is not None}
