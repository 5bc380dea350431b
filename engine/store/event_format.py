"""What a caller may send as an event, and how a bad one is refused."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from typing import Annotated, NotRequired

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    with_config,
)
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from ..errors import InputError
from ..text import as_id, counted, suggest
from .keys import key_fault

MOST_EVENTS = 10_000  # in one call, so that other writers never wait long
_FAULTS_SHOWN = 10
_is_plain = re.compile(r"[\w:@/-]{1,200}", re.ASCII).fullmatch  # a key that needs no further look


def _plausible(moment: datetime) -> datetime:
    """A date written as a number, such as 20240305, would pass for seconds since 1970."""
    moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    if moment.year < 1980 or moment > datetime.now(UTC) + timedelta(days=1):
        raise ValueError(
            f"this reads as {moment:%Y-%m-%d}; write a time that has passed, as 2024-03-05T10:00:00Z"
        )
    return moment


def _key(value: object) -> str:
    if type(value) is str and _is_plain(value):
        return value
    if type(value) not in (str, int):
        raise ValueError("it must be text or a whole number")
    if fault := key_fault(key := as_id(value)):
        raise ValueError(fault)
    return key


Name = Annotated[str, BeforeValidator(_key)]


@with_config(ConfigDict(extra="forbid"))
class Event(TypedDict):
    """What a person did with an item. It names the answer that showed the item, or the user, or both."""

    item: Name
    event: Name
    answer: NotRequired[Name | None]
    user: NotRequired[Name | None]
    id: NotRequired[Name | None]
    time: NotRequired[Annotated[datetime, AfterValidator(_plausible)] | None]
    rating: NotRequired[Annotated[float, Field(strict=True, allow_inf_nan=False)] | None]


_EVENTS = TypeAdapter(Annotated[list[Event], Field(max_length=MOST_EVENTS)])


def read_events(events: object) -> list[Event]:
    """Check a list of events as a caller gave it."""
    try:
        return _EVENTS.validate_python(events)
    except ValidationError as error:
        raise refusal([(each["loc"], _cause(each)) for each in error.errors()]) from None


def refusal(faults: Sequence[tuple[Sequence[int | str], str]]) -> InputError:
    """The error for some faults, each a path such as `(3, "item")` and a cause."""
    lines = [f"{_field(path)}: {cause}" for path, cause in faults[:_FAULTS_SHOWN]]
    if len(faults) > _FAULTS_SHOWN:
        lines.append(f"and {counted(len(faults) - _FAULTS_SHOWN, 'more fault')}")
    return InputError("\n".join([*lines, "No event was recorded."]), field=_field(faults[0][0]))


def _field(path: Iterable[int | str]) -> str:
    return "events" + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in path)


def _cause(error: ErrorDetails) -> str:
    match error["type"]:
        case "missing":
            return "it is missing"
        case "extra_forbidden":
            return f"an event has no such field; {suggest(str(error['loc'][-1]), Event.__annotations__)}"
        case "too_long":
            return f"one call takes at most {MOST_EVENTS:,} events"
        case "value_error":
            return str(error["ctx"]["error"])
        case _:
            return error["msg"].replace("Input should", "it should")
