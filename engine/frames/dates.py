"""Calendar dates, and `today`. A date is held as ISO text (2027-01-31), which sorts as dates do."""

import datetime
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import NamedTuple

from ..errors import InputError
from ..text import quote
from .scalars import read_word

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_fixed_today: ContextVar[str | None] = ContextVar("today", default=None)


def today() -> str:
    """The local date, read anew at each call, unless `fixed_today` or GRUNDY_TODAY sets it."""
    fixed = _fixed_today.get() or os.environ.get("GRUNDY_TODAY")
    try:
        return (datetime.date.fromisoformat(fixed) if fixed else datetime.date.today()).isoformat()
    except ValueError:
        raise InputError(f"GRUNDY_TODAY is {quote(fixed)}; write it as 2027-01-31") from None


@contextmanager
def fixed_today(date: str | None) -> Iterator[None]:
    """Sets `today` for the calling thread. None leaves it as it is."""
    token = _fixed_today.set(date or _fixed_today.get())
    try:
        yield
    finally:
        _fixed_today.reset(token)


class Today(NamedTuple):
    """The constant `today + days` in a condition. It becomes a date only when the condition is evaluated."""

    days: int = 0


def day_number(date: str) -> int:
    return datetime.date.fromisoformat(date).toordinal()


def date_of(number: float) -> str:
    """The inverse of `day_number`, kept within the calendar."""
    return datetime.date.fromordinal(min(max(int(number), 1), datetime.date.max.toordinal())).isoformat()


def read_date(raw: object) -> str:
    """Raises ValueError with the cause, also where day and month could be swapped."""
    if not (dates := date_readings(raw)):
        raise ValueError(f"{quote(raw)} is not a date; write it as 2027-01-31")
    if len(dates) > 1:
        raise ValueError(f"{quote(raw)} could be {dates[0]} or {dates[1]}; write one of those")
    return dates[0].isoformat()


def date_readings(raw: object, partial: bool = False) -> list[datetime.date]:
    """The dates that a value may mean, in order: none, one, or two if day and month could be swapped.

    The year must have four digits, and only a `partial` date may leave out its day or month.
    """
    if isinstance(raw, datetime.date):
        return [datetime.date(raw.year, raw.month, raw.day)]
    text = str(raw) if type(raw).__name__ == "datetime64" else read_word(raw)
    with suppress(ValueError):
        return [datetime.date.fromisoformat(text)]
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        if year := re.search(r"\d{4}", text):
            dotted = re.match(r"\d+\.\s*\d+\.", text)  # nobody writes month.day.year
            orders = (False,) if year.start() == 0 else (True,) if dotted else (False, True)
            # What is left out comes from the default, so two defaults then give two results.
            one, other = (
                {parse(text, default=default, dayfirst=first, ignoretz=True).date() for first in orders}
                for default in (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 2))
            )
            return sorted(one if partial else one & other)
    return []
