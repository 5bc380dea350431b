"""What a column of a user's table holds: quantities, codes, or nothing to generalise from."""

import re
from collections.abc import Iterable

import numpy as np
import polars as pl

from ...errors import InputError
from ...tables import Table
from ...text import fold
from .settings import SETTINGS

_IDS = {"id", "uuid", "guid", "email", "phone", "fax", "url", "unnamed", "username"}
_POSTCODES = {"zip", "zipcode", "postcode", "postal", "plz"}
_CODES = {"code", "occupation", "job", "profession", "type", "category", "region", "country", "state", "city"}
_CODES |= {"gender", "sex", "race", "ethnicity", "religion", "department", "segment", "genre", "language"}
_QUANTITIES = {"age", "year", "years", "income", "salary", "height", "weight", "budget", "price", "cost"}
_QUANTITIES |= {"count", "size", "length", "duration", "minutes", "days", "children", "siblings"}


class UnusableColumn(Exception):
    """Its message says why a column is left out."""


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def is_called(name: str, words: set[str]) -> bool:
    return not words.isdisjoint(words_of(name))


def found_columns(table: Table, names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(map(table.need, names)))


def refuse_identifiers(column: str) -> None:
    last = words_of(column)[-1:]
    if _IDS.intersection(last) and not is_called(column, _CODES):
        raise UnusableColumn("it holds ids")
    if is_called(column, _POSTCODES):
        raise UnusableColumn("it holds postcodes")


def is_junk(cells: pl.Series) -> pl.Series:
    """Cells such as `#REF!` and `???`, which spreadsheets and broken exports leave. `$$` is a price level."""
    return cells.str.contains(r"^#[A-Z/0]+[!?]$|^[#?\uFFFD]+$").fill_null(False)


def holds_dates(table: Table, column: str) -> bool:
    if (cells := table.frame[column]).dtype != pl.String:
        return cells.dtype in (pl.Date, pl.Datetime)
    cells = table.texts(column).drop_nulls().head(1000)
    return bool(cells.str.contains(r"^\d{1,4}[-/.](\d\d?|\p{L}{3,9})[-/.]\d{2,4}\b").sum() > 0.9 * len(cells))


def is_readable(table: Table, column: str, read: pl.Series) -> bool:
    """Whether a lenient reading of a column lost so few cells that those are slips."""
    return 0 < read.count() >= (1 - SETTINGS.max_unreadable) * table.texts(column).count()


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
    truths = table.booleans(column, strict=False)
    if truths.drop_nulls().n_unique() < 2 or not is_readable(table, column, truths):
        return False
    others = table.texts(column).filter(truths.is_null())
    return not others.str.contains(r"^\d$").any()  # a few 2s among 0s and 1s make it a count


def quantities(table: Table, column: str, context: bool = False) -> pl.Series | None:
    """The column's numbers, unless it holds text, or codes that only look like numbers.

    In a column of `context`, a few small whole numbers are codes, as for the weather.
    """
    numbers = _numbers(table, column)
    if numbers is None or is_called(column, _QUANTITIES):
        return numbers
    known = numbers.drop_nulls()
    if (known % 1 != 0).any():
        return numbers
    padded = table.texts(column).str.contains(r"^0\d").any()
    if (
        padded
        or is_called(column, _CODES | _POSTCODES)
        or _is_jagged(known)
        or (context and known.is_between(0, 12).all())
    ):
        return None
    return numbers


def refuse_near_unique(column: str, cells: pl.Series) -> None:
    known = cells.drop_nulls()
    if known.dtype.is_numeric():
        unique = not is_called(column, _QUANTITIES) and known.n_unique() > 0.8 * len(known)
    else:
        unique = known.n_unique() > 0.5 * len(known)
    if unique:
        raise UnusableColumn("nearly every row has its own value")


def _numbers(table: Table, column: str) -> pl.Series | None:
    """None unless nearly every cell is a number. Among a few steps, "3+" and "20-30" are steps too."""
    try:
        return table.numbers(column)
    except InputError:
        numbers = table.numbers(column, strict=False)
    others = table.texts(column).filter(numbers.is_null()).drop_nulls()
    steps = numbers.n_unique() <= 12 and others.str.contains(r"^[<>≤≥]\s*\d|\d\s*([-–~]\s*\d|\+$|plus)").any()
    return numbers if is_readable(table, column, numbers) and not steps else None


def _is_jagged(whole: pl.Series) -> bool:
    """Whether these are 0, 1, 2, … with counts that jump up and down: neighbouring quantities are about
    as common as each other, and neighbouring codes are not. Up to seven steps are taken for a scale."""
    values, counts = np.unique(whole.to_numpy(), return_counts=True)
    if len(values) < 8 or values[0] not in (0, 1) or values[-1] > 1.2 * len(values):
        return False
    bends = np.abs(np.diff(np.sqrt(counts), 2))  # about 1 by chance alone
    turns = np.count_nonzero(np.diff(np.sign(np.diff(counts))))  # a steep bell has one
    return bool(turns > 2 and np.median(bends) > max(3, 0.2 * np.median(np.sqrt(counts))))


def spellings(cells: pl.Series) -> dict[str, list[str]]:
    """Each value in its commonest spelling, with all its spellings; the commonest value first."""
    counts = cells.drop_nulls().alias("cell").value_counts().sort(["count", "cell"], descending=[True, False])
    written: dict[str, list[str]] = {}
    for cell in counts["cell"]:
        written.setdefault(fold(cell), []).append(cell)
    return {each[0]: each for each in written.values()}


def in_reading_order(values: Iterable[str]) -> list[str]:
    """By the first number in them, as for ranges, and else by the alphabet."""
    return sorted(
        values,
        key=lambda value: (int(found[0]) if (found := re.search(r"\d{1,18}", value)) else 0, fold(value)),
    )


def roundest(above: float, at_most: float) -> float:
    """The number with the fewest digits that parts two neighbouring values."""
    for digits in range(-15, 13):
        scale = 10.0**digits
        if above < (number := round(np.floor(at_most * scale + 1e-9) / scale, digits)) <= at_most:
            return float(number)
    return at_most
