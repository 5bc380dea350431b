"""What a column of a user's table holds: quantities, codes, or nothing to generalise from."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from ...errors import InputError
from ...tables import Table
from ...text import fold

_IDS = {"id", "uuid", "guid", "email", "phone", "fax", "url", "unnamed", "username"}
_POSTCODES = {"zip", "zipcode", "postcode", "postal", "plz"}
_CODES = {"code", "occupation", "job", "profession", "type", "category", "region", "country", "state", "city"}
_CODES |= {"gender", "sex", "race", "ethnicity", "religion", "department", "segment", "genre", "language"}
_QUANTITIES = {"age", "year", "years", "income", "salary", "height", "weight", "budget", "price", "cost"}
_QUANTITIES |= {"count", "size", "length", "duration", "minutes", "days", "children", "siblings"}


class Unfit(Exception):
    """Why a column is left out."""


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def is_called(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def found_columns(table: Table, names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(table.need, names)))


def refuse_identifiers(column: str) -> None:
    last = words_of(column)[-1:]
    if _IDS.intersection(last) and not is_called(column, _CODES):
        raise Unfit("it holds ids")
    if is_called(column, _POSTCODES):
        raise Unfit("it holds postcodes")


def kept_marks(table: Table, column: str) -> list[str]:
    """A plain "none" is an answer, as to a question on religion; programs write "None" for unknown."""
    cells = table.frame[column]
    return ["none"] if cells.dtype == pl.String and (cells == "none").any() else []


def holds_sets(table: Table, column: str) -> bool:
    """Whether splitting its cells leaves few values, as with "Action|Comedy" but not with "Paris, Texas"."""
    cells = table.frame[column]
    if cells.dtype.is_nested():
        return True
    if (
        cells.dtype != pl.String
        or not cells.str.contains(r"[|;,]|^\[").any()
        or _numbers(table, column) is not None
    ):
        return False
    members = table.sets(column).explode(empty_as_null=False, keep_nulls=False)
    return members.n_unique() < table.texts(column).drop_nulls().n_unique() or cells.str.contains(r"\|").any()


def holds_truths(table: Table, column: str) -> bool:
    """Both a yes and a no must occur, since a column of "F" alone is no column of falsehoods."""
    try:
        return table.booleans(column).drop_nulls().n_unique() == 2
    except InputError:
        return False


def quantities(table: Table, column: str) -> pl.Series | None:
    """The column's numbers, unless it holds text, or codes that only look like numbers."""
    numbers = _numbers(table, column)
    if numbers is None or is_called(column, _QUANTITIES):
        return numbers
    known = numbers.drop_nulls()
    if (known % 1 != 0).any():
        return numbers
    padded = table.texts(column).str.contains(r"^0\d").any()
    if padded or is_called(column, _CODES | _POSTCODES) or _is_jagged(known):
        return None
    return numbers


def refuse_near_unique(column: str, cells: pl.Series) -> None:
    known = cells.drop_nulls()
    if known.dtype.is_numeric():
        unique = not is_called(column, _QUANTITIES) and known.n_unique() > 0.8 * len(known)
    else:
        unique = known.n_unique() > 0.5 * len(known)
    if unique:
        raise Unfit("nearly every row has its own value")


def _numbers(table: Table, column: str) -> pl.Series | None:
    """Where nearly every cell is a number, the odd one out is a fault rather than a sign of text."""
    try:
        return table.numbers(column)
    except InputError:
        cells = table.texts(column).drop_nulls()
        if is_called(column, _QUANTITIES) and cells.str.contains(r"^[-\d.,]+$").sum() > 0.9 * len(cells):
            raise
        return None


def _is_jagged(whole: pl.Series) -> bool:
    """Whether these are 0, 1, 2, … with counts that jump up and down: neighbouring quantities are about
    as common as each other, and neighbouring codes are not."""
    values, counts = np.unique(whole.to_numpy(), return_counts=True)
    if len(values) < 6 or values[0] not in (0, 1) or values[-1] > 1.2 * len(values):
        return False
    bends = np.abs(np.diff(np.sqrt(counts), 2))  # about 1 by chance alone
    return bool(np.median(bends) > max(3, 0.2 * np.median(np.sqrt(counts))))


def spellings(cells: pl.Series) -> dict[str, list[str]]:
    """Each value in its commonest spelling, with all its spellings; the commonest value first."""
    tally = cells.drop_nulls().alias("cell").value_counts().sort(["count", "cell"], descending=[True, False])
    written: dict[str, list[str]] = {}
    for cell in tally["cell"]:
        written.setdefault(fold(cell), []).append(cell)
    return {each[0]: each for each in written.values()}


def in_reading_order(values: Iterable[str]) -> list[str]:
    return sorted(values, key=lambda value: (int(value) if value.isdecimal() else 0, fold(value)))


def roundest(above: float, at_most: float) -> float:
    """The number with the fewest digits that parts two neighbouring values."""
    for digits in range(-15, 13):
        scale = 10.0**digits
        if above < (number := round(np.floor(at_most * scale + 1e-9) / scale, digits)) <= at_most:
            return float(number)
    return at_most
