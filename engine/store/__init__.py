"""Answers, events, users and items in SQL. It knows nothing of scoring."""

from .answers import LoggedAnswer, new_answer_id
from .changes import Change
from .database import StoreUnavailableError
from .event_format import Event, read_events
from .events import Receipt, StoredEvent
from .keys import person_key
from .store import Store

__all__ = [
    "Change",
    "Event",
    "LoggedAnswer",
    "Receipt",
    "Store",
    "StoreUnavailableError",
    "StoredEvent",
    "new_answer_id",
    "person_key",
    "read_events",
]
