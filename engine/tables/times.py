"""Dates and times in their usual spellings."""

import re
from datetime import datetime
from functools import partial

import polars as pl

from .cells import refuse, single, texts
from .numbers import numbers

_NUMBER = r"^[-+]?(\d*|\d{1,3}([., ']\d{3})+)([.,]\d*)?([eE][-+]?\d+)?$"
_ISO = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.f", "%Y-%m-%dT%H:%M:%S%.fZ", "%Y-%m-%d %H:%M")
_DIGITS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S", 17: "%Y%m%d%H%M%S"}
_DAY_AND_MONTH = r"^\D*(\d\d?)[-/. ]+(\d\d?)[-/. ]+\d{4}"
_CLOCK = r"\d\d?:\d\d.*?(?:[-+]\d\d:?\d\d|\s|$)"
_SQUEEZED = r"^([0-3]?\d[0-3]\d(19|20)\d\d|[0-3]\d[01]\d\d\d)$"  # 31012024, 240131
_NO_DATE = "{} is not a date; write it as year-month-day"
_SPREADSHEET_1970 = 25_569
_MOMENT = pl.Datetime("us")


def times(cells: pl.Series, decimal: str = "") -> pl.Series:
    """Seconds since 1970. A time without a zone counts as UTC."""
    cells = single(cells)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.epoch("us") / 1e6
    counts, text = _numbers_and_text(cells, decimal)
    if (moments := _numbered_moments(counts)).count():
        counts = moments.dt.epoch("us") / 1e6
    elif counts.is_between(100_101, 31_122_100).all():  # as seconds, 31012024 would come after 1022024
        digits = counts.cast(pl.Int64).cast(pl.String)
        if digits.str.contains(_SQUEEZED).all():
            refuse(
                counts.is_not_null(),
                digits,
                "{} may have its day, month and year in any order; write year-month-day",
            )
    # As seconds these would lie beyond the year 5000, so they are milli-, micro- or nanoseconds.
    for _ in range(3):
        if (finer := counts.abs() > 1e11).any():
            counts = (counts / 1000).zip_with(finer, counts)
    return counts.fill_null(_moments(text).dt.epoch("us") / 1e6) if text.count() else counts


def dates(cells: pl.Series, decimal: str = "") -> pl.Series:
    """The calendar day as it is written, whatever the zone. A bare number such as 2027 is no date."""
    cells = single(cells)
    if cells.dtype in (pl.Date, pl.Datetime):
        return cells.dt.date()
    counts, text = _numbers_and_text(cells, decimal)
    moments = _numbered_moments(counts.set(counts < 10_000, None))
    refuse(moments.is_null() & counts.is_not_null(), cells, _NO_DATE)
    return moments.fill_null(_moments(text, whole_days=True)).dt.date()


def _numbers_and_text(cells: pl.Series, decimal: str) -> tuple[pl.Series, pl.Series]:
    """Two columns: the cells that are numbers, and the others."""
    plain = cells if cells.dtype.is_numeric() else cells.cast(pl.String).cast(pl.Float64, strict=False)
    if plain.null_count() == cells.null_count():
        return numbers(plain), plain.clear(len(cells)).cast(pl.String)
    text = texts(cells)
    numeric = text.str.contains(_NUMBER)
    return numbers(text.set(~numeric, None), decimal), text.set(numeric, None)


def _numbered_moments(counts: pl.Series) -> pl.Series:
    """Moments, if the numbers are spreadsheet days or digits like 20240131 and 20240131143000; else nulls."""
    if counts.is_between(10_000, 60_000).all():
        return (((counts - _SPREADSHEET_1970) * 86_400_000).round().cast(pl.Int64) * 1000).cast(_MOMENT)
    moments = pl.Series(counts.name, dtype=_MOMENT).extend_constant(None, len(counts))
    shaped = {size: counts.is_between(19 * 10 ** (size - 2), 21.01 * 10 ** (size - 2)) for size in _DIGITS}
    # Shorter ones may also count from 1970. For the longer ones, that would be in the year 2600 or so.
    if (shaped[8] | shaped[12]).all() or (shaped[14] | shaped[17]).any():
        for size, layout in _DIGITS.items():
            digits = counts.set(~shaped[size], None).cast(pl.Int64).cast(pl.String).str.head(14)
            moments = moments.fill_null(digits.str.to_datetime(layout, time_unit="us", strict=False))
        refuse(moments.is_null() & counts.is_not_null(), counts, _NO_DATE)
    return moments


def _moments(text: pl.Series, whole_days: bool = False) -> pl.Series:
    """Polars reads ISO 8601, and dateutil each other spelling. In UTC, unless `whole_days`."""
    moments = pl.Series(text.name, dtype=_MOMENT).extend_constant(None, len(text))
    iso = text.set(~text.str.contains(r"^\d{4}-"), None)
    for layout in _ISO:
        if moments.null_count() > iso.null_count():
            moments = moments.fill_null(iso.str.to_datetime(layout, time_unit="us", strict=False))
    others = text.set(moments.is_not_null(), None)
    if not others.count():
        return moments
    days = others.str.replace(_CLOCK, " ")
    short = ~days.str.contains(r"\d{4}") & days.str.contains(r"\d+[-/. ]+\w+[-/., ]+\d")
    refuse(short, text, "{} does not say which is the year, or which century; write the year in four digits")
    parse = partial(_moment, day_first=_is_day_first(others), whole_days=whole_days)
    spellings = others.drop_nulls().unique()
    meanings = pl.Series(list(map(parse, spellings)), dtype=_MOMENT)
    moments = moments.fill_null(others.replace_strict(spellings, meanings, default=None))
    refuse(moments.is_null() & text.is_not_null(), text, _NO_DATE)
    return moments


def _is_day_first(text: pl.Series) -> bool:
    """The order that some date in the column proves. Dates that then could go either way are refused."""
    left, right = (text.str.extract(_DAY_AND_MONTH, at).cast(pl.Int8, strict=False) for at in (1, 2))
    day_first, month_first = (left > 12).any(), (right > 12).any()
    if day_first == month_first:
        unclear = (left <= 12) & (right <= 12) & (left != right)
        if day_first or not text.filter(unclear).str.contains(r"^\d+\.\d+\.").all():  # none write month.day.
            refuse(unclear, text, "{} may have the day or the month first; write dates as year-month-day")
    return day_first or not month_first


def _moment(text: str, day_first: bool, whole_days: bool) -> datetime | None:
    from dateutil.parser import parse

    if len(text) > 60:
        return None
    read = partial(parse, text, dayfirst=day_first and not re.match(r"\d{4}", text), tzinfos=_offset)
    try:
        found = read(default=datetime(1, 1, 1))
        if whole_days and found.date() != read(default=datetime(2, 2, 2)).date():
            return None  # a part is missing, as in "May 2027"
        if not whole_days and (offset := found.utcoffset()):
            found -= offset
    except (ValueError, OverflowError):
        return None
    return found.replace(tzinfo=None) if found.year >= 1000 else None


def _offset(zone: str | None, seconds: int | None) -> int:
    if zone and seconds is None:
        raise ValueError(f"{zone} names different zones in different countries")
    return seconds or 0
