"""Dates and times in their usual spellings."""

import re
from datetime import date, datetime, time
from itertools import takewhile

import polars as pl

from .cells import refuse, single, texts
from .numbers import numbers

_CLOCK = (
    r"(?i)(?:^|[T\s,]+)(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?)?\s*(?:Z|UTC|GMT)?\s*(?:(?P<sign>[-+])(?P<hours>\d\d):?(?P<minutes>\d\d)?)?"
)
_DAY_AND_MONTH = r"^\D*(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{2,4}$"
_NUMBER = r"^[-+]?(\d*|\d{1,3}([., ']\d{3})+)([.,]\d*)?([eE][-+]?\d+)?$"
_SPREADSHEET_1970 = 25_569


def times(cells: pl.Series, decimal: str = "") -> pl.Series:
    """Seconds since 1970. A time without a zone counts as UTC."""
    cells = single(cells)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.epoch("us") / 1e6
    counts, text = _numbers_and_dates(cells, decimal)
    seconds = _epoch_seconds(counts)
    if text is None:
        return seconds
    days = text.str.replace(_CLOCK, " ").str.strip_chars()
    midnights = _dates(days, text, _is_day_first(days, text)).dt.epoch("s")
    return seconds.fill_null(midnights + _seconds_of_day(text))


def years(cells: pl.Series, decimal: str = "") -> pl.Series:
    cells = single(cells)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.year().cast(pl.Float64)
    counts, text = _numbers_and_dates(cells, decimal)
    if not (counts < 10_000).all():
        counts = _numbered_dates(counts).dt.year().cast(pl.Float64).fill_null(counts)
    bad = ~counts.is_between(1000, 9999) | (counts != counts.floor())
    refuse(bad, cells, "{} is neither a year of four digits nor a date")
    if text is None:
        return counts
    days = text.str.replace(_CLOCK, " ").str.strip_chars()
    found = _dates(days, text, day_first=False).dt.year()
    refuse(~days.str.contains(r"\d{4}"), text, "{} does not say which century; write the year in four digits")
    return counts.fill_null(found)


def _numbers_and_dates(cells: pl.Series, decimal: str) -> tuple[pl.Series, pl.Series | None]:
    """The cells that are numbers, and the others if there are any."""
    if cells.dtype.is_numeric():
        return numbers(cells), None
    plain = cells.cast(pl.String).cast(pl.Float64, strict=False)
    if plain.null_count() == cells.null_count():
        return numbers(plain), None
    text = texts(cells)
    numeric = text.str.contains(_NUMBER)
    return numbers(text.set(~numeric, None), decimal), None if numeric.all() else text.set(numeric, None)


def _numbered_dates(counts: pl.Series) -> pl.Series:
    """Moments, if every number is a date like 20240131 or a spreadsheet's count of days; else nulls."""
    if counts.is_between(10_000, 60_000).all():
        return ((counts - _SPREADSHEET_1970) * 86_400_000).round().cast(pl.Int64).cast(pl.Datetime("ms"))
    if counts.is_between(19_000_101, 21_001_231).all():
        moments = counts.cast(pl.Int64).cast(pl.String).str.to_date("%Y%m%d", strict=False)
        if moments.null_count() == counts.null_count():
            return moments.cast(pl.Datetime("ms"))
    return pl.Series(counts.name, dtype=pl.Datetime("ms")).extend_constant(None, len(counts))


def _epoch_seconds(counts: pl.Series) -> pl.Series:
    if (moments := _numbered_dates(counts)).count():
        return moments.dt.epoch("ms") / 1000
    # As seconds these would lie beyond the year 5000, so they are milli-, micro- or nanoseconds.
    for _ in range(3):
        if (finer := counts.abs() > 1e11).any():
            counts = (counts / 1000).zip_with(finer, counts)
    return counts


def _is_day_first(days: pl.Series, text: pl.Series) -> bool:
    spellings = days.drop_nulls().unique()
    left, right = (spellings.str.extract(_DAY_AND_MONTH, at).cast(pl.Int8, strict=False) for at in (1, 2))
    day_first, month_first = (left > 12).any(), (right > 12).any()
    if day_first == month_first:
        unclear = spellings.filter((left <= 12) & (right <= 12) & (left != right))
        if day_first or not unclear.str.contains(r"^\d+\.\d+\.\d+$").all():  # nobody writes month.day.year
            cause = "{} may have the day or the month first; write dates as year-month-day"
            refuse(days.is_in(unclear.implode()), text, cause)
    return day_first or not month_first


def _dates(days: pl.Series, text: pl.Series, day_first: bool) -> pl.Series:
    spellings = days.drop_nulls().unique(maintain_order=True)
    parsed = takewhile(bool, (_date(spelling, day_first) for spelling in spellings))  # up to the first fault
    meanings = pl.Series(list(parsed), dtype=pl.Date)
    dates = days.replace_strict(spellings[: len(meanings)], meanings, default=None, return_dtype=pl.Date)
    refuse(dates.is_null() & text.is_not_null(), text, "{} is not a date; write it as year-month-day")
    return dates


def _date(text: str, day_first: bool) -> date | None:
    from dateutil.parser import parse

    if len(text) > 50 or ":" in text:
        return None
    year_first = bool(re.match(r"\d{4}", text))
    try:
        if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
            return date.fromisoformat(text)
        found = parse(text, default=datetime(1, 1, 1), dayfirst=day_first and not year_first, ignoretz=True)
    except (ValueError, OverflowError):
        return None
    return found.date() if found.year >= 1000 and found.time() == time() else None


def _seconds_of_day(text: pl.Series) -> pl.Series:
    def part(name: str) -> pl.Expr:
        return pl.col(name).str.replace(",", ".", literal=True).cast(pl.Float64, strict=False).fill_null(0)

    afternoon = pl.col("half").is_in(["p", "P"])
    hour = pl.when(pl.col("half").is_null()).then(part("hour")).otherwise(part("hour") % 12 + 12 * afternoon)
    zone = (part("hours") * 60 + part("minutes")) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    clocks = text.str.extract_groups(_CLOCK).struct.unnest()
    return clocks.select((hour * 60 + part("minute") - zone) * 60 + part("second")).to_series()
