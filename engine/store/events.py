"""The log of events: what people did with items."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import sqlalchemy as sa
from pydantic_core import from_json

from ..text import quote
from .answers import AnswerLog, is_recent_answer_id
from .changes import Change, UserChanges, erased_among
from .database import Database, StoreUnavailableError, reserve
from .event_format import Event, refusal
from .inserting import insert_new
from .keys import checked_key
from .schema import answers, events

_ANSWERS = sa.select(answers.c.id, answers.c.user_id, answers.c["items"]).where(
    answers.c.id.in_(sa.bindparam("ids", expanding=True))
)
_LATEST_OF_USER = (
    events.select()
    .where(events.c.user_id == sa.bindparam("key"))
    .order_by(events.c.seq.desc())
    .limit(sa.bindparam("most"))
)
_LATEST_OF_VISITOR = (
    events.select()
    .join(answers, answers.c.id == events.c.answer)
    .where(answers.c.visitor == sa.bindparam("key"))
    .order_by(events.c.seq.desc())
    .limit(sa.bindparam("most"))
)


class StoredEvent(NamedTuple):
    """A row of the table, with its columns in order."""

    seq: int
    id: str
    time: float
    answer: str | None
    user: str | None  # taken from the answer, if the event named none
    item: str
    event: str
    rating: float | None


class Receipt(NamedTuple):
    recorded: int
    duplicates: int  # were stored already, and count once
    dropped: int = 0  # name a deleted user


#: From some users' ids and the stored changes that are `alike`, the cause for each id that is refused.
UserCheck = Callable[[Collection[str], Mapping[str, Change]], Mapping[str, str]]


class _Shown(NamedTuple):
    user: str | None
    items: list[str]


class _NotLoggedYet(Exception):
    pass


class EventLog:
    def __init__(self, database: Database, answer_log: AnswerLog, users: UserChanges) -> None:
        self._database, self._answer_log, self._users = database, answer_log, users
        #: Is told how many events of each kind a call has added.
        self.on_recorded: Callable[[Mapping[str, int]], None] = lambda _: None

    def record(self, batch: Sequence[Event], check: UserCheck = lambda *_: {}) -> Receipt:
        """Store all of the events durably, or refuse them all. It is safe to send any of them again."""
        if not batch:
            return Receipt(0, 0)
        try:
            added, dropped = self._store(batch, check, is_last_try=False)
        except _NotLoggedYet:
            # After an outage or in a rush, the answer may still be on its way, here or in another process.
            if not self._answer_log.flush():
                raise StoreUnavailableError(
                    f"{self._database.name}: answers still wait to be logged"
                ) from None
            time.sleep(2 * self._database.settings.retry_after)
            added, dropped = self._store(batch, check, is_last_try=True)
        self.on_recorded(added)
        return Receipt(added.total(), len(batch) - added.total() - dropped, dropped)

    def _store(self, batch: Sequence[Event], check: UserCheck, is_last_try: bool) -> tuple[Counter[str], int]:
        """How many of each kind are new, and how many were dropped."""
        with self._database.transaction() as connection:
            # Reserved first, so that no user is erased between the look-ups and the insert.
            numbers = reserve(connection, events, len(batch))
            shown = self._shown(connection, _named(batch, "answer"))
            # The user of a logged answer was checked then, and has not been erased since.
            users = _named(batch, "user") - {user for user, _ in shown.values()}
            erased = erased_among(alike := self._users.alike(users))
            kept = {at: event for at, event in enumerate(batch) if event.get("user") not in erased}
            if faults := list(_faults(kept, shown, check(users, alike))):
                lacking = _named(kept.values(), "answer") - shown.keys()
                may_come = not is_last_try and any(map(is_recent_answer_id, lacking))
                raise _NotLoggedYet if may_come else refusal(faults)
            now, kinds = time.time(), [event["event"] for event in kept.values()]
            rows = [_row(event, numbers[at], shown, now) for at, event in kept.items()]
            if insert_new(connection, events, rows) < len(rows):
                kinds = [*connection.scalars(sa.select(events.c.event).where(events.c.seq >= numbers.start))]
            return Counter(kinds), len(batch) - len(kept)

    def correct(self, id: str, kind: str) -> None:
        """Change the kind of a stored event. It keeps its place in the log, so no reader counts it again."""
        with self._database.transaction() as connection:
            reserve(connection, events, 0)
            connection.execute(events.update().where(events.c.id == id).values(event=kind))

    def after(self, seq: int) -> list[StoredEvent]:
        """The next page of the log, in order; empty at its end."""
        return _stored(self._database.page_after(events, seq))

    def of_user(self, user: str, most: int) -> list[StoredEvent]:
        """A user's latest events, the oldest of them first."""
        return _stored(
            reversed(self._database.rows(_LATEST_OF_USER, key=checked_key(user, "user"), most=most))
        )

    def of_visitor(self, visitor: str, most: int) -> list[StoredEvent]:
        """The latest events on a visitor's answers, the oldest of them first."""
        return _stored(
            reversed(self._database.rows(_LATEST_OF_VISITOR, key=checked_key(visitor, "visitor"), most=most))
        )

    def of_answers(self, ids: Iterable[str]) -> list[StoredEvent]:
        """The events on some answers, in order."""
        query = events.select().where(events.c.answer.in_(sa.bindparam("ids", expanding=True)))
        pages = self._database.pages(list(ids))
        return sorted(_stored(row for ids in pages for row in self._database.rows(query, ids=ids)))

    def _shown(self, connection: sa.Connection, ids: set[str]) -> dict[str, _Shown]:
        return {
            id: _Shown(user, from_json(items))
            for page in self._database.pages(list(ids))
            for id, user, items in connection.execute(_ANSWERS, {"ids": page}).all()
        }


def _stored(rows: Iterable[sa.RowMapping]) -> list[StoredEvent]:
    return [StoredEvent(*row.values()) for row in rows]


def _named(batch: Iterable[Event], field: Literal["answer", "user"]) -> set[str]:
    return {id for event in batch if (id := event.get(field))}


def _faults(
    batch: Mapping[int, Event], shown: Mapping[str, _Shown], refused: Mapping[str, str]
) -> Iterator[tuple[tuple[int, str], str]]:
    for number, event in batch.items():
        id, user = event.get("answer"), event.get("user")
        if user and user in refused:
            yield (number, "user"), refused[user]
        elif id is None:
            if user is None:
                yield (number, "answer"), 'an event needs "answer" or "user"'
        elif (answer := shown.get(id)) is None:
            yield (number, "answer"), f"there is no answer {quote(id)}, or it has expired"
        elif event["item"] not in answer.items:
            yield (
                (number, "item"),
                f'{quote(event["item"])} was not in that answer; send "user" in place of "answer"',
            )
        elif user and answer.user not in (None, user):
            yield (number, "user"), "that answer was given to another user"


def _row(event: Event, seq: int, shown: Mapping[str, _Shown], now: float) -> tuple[object, ...]:
    answer, user, moment, rating = (
        event.get("answer"),
        event.get("user"),
        event.get("time"),
        event.get("rating"),
    )
    item, kind, seconds = event["item"], event["event"], moment.timestamp() if moment else None
    if (id := event.get("id")) is None:
        # Events that say the same are one. The answer comes first, so that the index grows near one end.
        content = f"{None if answer else user}\n{item}\n{kind}\n{seconds}\n{rating}"
        id = f"{answer or 'user'}-{hashlib.blake2b(content.encode(), digest_size=12).hexdigest()}"
    return seq, id, seconds or now, answer, user or (answer and shown[answer].user), item, kind, rating
