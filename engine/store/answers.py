"""The log of answers: what was shown to whom, by which knowledge, and why."""

import re
import secrets
import threading
import time
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from .changes import UserChanges, erased_among
from .database import Database, StoreUnavailableError, reserve
from .inserting import insert_new
from .keys import checked_key
from .schema import answers

_PLAIN = ("id", "time", "person", "revision", "variant", "knowledge", "rival")
_NESTED = ("items", "stereotypes", "profile", "details")
_CELLS = itemgetter(*answers.c.keys()[1:])
#: A longer id is of a refreshed list: the first list's id and a number. Together they count as one answer.
ID_LENGTH = 33


@dataclass(frozen=True, slots=True)
class LoggedAnswer:
    id: str
    time: float
    user: str | None
    visitor: str | None  # what tells a returning person who is not a named user
    person: int  # the `person_key` of whatever tells this person from others
    revision: str
    variant: str | None  # "A" or "B" while people are split between two versions
    knowledge: str  # a hash of the YAML alone, which outlasts changes to the tables
    rival: str | None  # the same of the other version
    items: Sequence[str]  # in the order shown
    stereotypes: Mapping[str, float]  # the active ones, with their probabilities
    profile: Mapping[str, object]
    details: Mapping[str, object]  # the scores and reasons; any JSON
    seq: int = 0  # given by the store

    def to_row(self) -> dict[str, object]:
        # Checked here, since a row that the database refuses would hold up the whole log.
        user, visitor = (
            key and checked_key(key, name) for name, key in [("user", self.user), ("visitor", self.visitor)]
        )
        plain = {name: getattr(self, name) for name in _PLAIN}
        nested = {name: to_json(getattr(self, name)).decode() for name in _NESTED}
        return {**plain, **nested, "user_id": user, "visitor": visitor}

    @classmethod
    def from_row(cls, row: sa.RowMapping) -> "LoggedAnswer":
        fields = {**row, **{name: from_json(row[name]) for name in _NESTED}}
        return cls(user=fields.pop("user_id"), **fields)


def new_answer_id() -> str:
    """An id that cannot be guessed. It starts with the time, so that the index grows at one end."""
    return f"{int(time.time()):09x}{secrets.token_hex(12)}"


def is_recent_answer_id(text: str) -> bool:
    """Whether `new_answer_id` could have made it in the last day."""
    return bool(re.fullmatch("[0-9a-f]{33}", text)) and abs(time.time() - int(text[:9], 16)) < 86_400


class AnswerLog:
    """One thread writes, and commits together all that has come since its last commit.

    So callers share the cost of a commit, and a database that is away or hangs holds up no advice.
    """

    def __init__(self, database: Database, users: UserChanges) -> None:
        self._database, self._users = database, users
        self._waiting: deque[dict[str, object]] = deque(maxlen=database.settings.backlog)
        # Two conditions, so that a caller wakes the writer and not every other caller who waits for it.
        self._lock = threading.Lock()
        self._arrived, self._tried = threading.Condition(self._lock), threading.Condition(self._lock)
        self._added = self._wanted = self._written = self._failures = 0
        self._behind = self._closed = False
        self._writer: threading.Thread | None = None

    @property
    def backlog(self) -> int:
        """How many answers wait for the database."""
        return len(self._waiting)

    def add(self, logged: Iterable[LoggedAnswer], wait: bool = True) -> bool:
        """Log answers, and tell whether other servers can see them now. If not, they are logged later.

        Who does not `wait` must `settle` later, which writes many answers at once.
        """
        rows = [answer.to_row() for answer in logged]
        with self._lock:
            if self._writer is None:
                self._writer = threading.Thread(target=self._write_forever, name="answer log", daemon=True)
                self._writer.start()
            self._waiting.extend(rows)
            self._added += len(rows)
        return wait and self.settle()

    def settle(self) -> bool:
        """Like `flush`, but it waits only as long as advice may, and not at all while the log is behind."""
        with self._lock:
            return self._await_writer(0 if self._behind else self._database.settings.log_wait)

    def flush(self) -> bool:
        """Wait for the answers that were added so far, and tell whether they are logged."""
        with self._lock:
            return self._await_writer(self._database.settings.timeout)

    def close(self) -> None:
        self.flush()
        with self._lock:
            self._closed = True
            self._arrived.notify()

    def get(self, ids: Iterable[str]) -> dict[str, LoggedAnswer]:
        """By id. Those that are unknown or have expired are left out."""
        query = answers.select().where(answers.c.id.in_(sa.bindparam("ids", expanding=True)))
        pages = self._database.pages([checked_key(id, "answer") for id in ids])
        return {
            row["id"]: LoggedAnswer.from_row(row)
            for ids in pages
            for row in self._database.rows(query, ids=ids)
        }

    def of_visitor(self, visitor: str, most: int) -> list[LoggedAnswer]:
        """A visitor's latest answers, the oldest of them first."""
        query = answers.select().where(answers.c.visitor == checked_key(visitor, "visitor"))
        rows = self._database.rows(query.order_by(answers.c.seq.desc()).limit(most))
        return [LoggedAnswer.from_row(row) for row in reversed(rows)]

    def after(self, seq: int) -> list[LoggedAnswer]:
        """The next page of the log, in order; empty at its end."""
        return [LoggedAnswer.from_row(row) for row in self._database.page_after(answers, seq)]

    def _await_writer(self, seconds: float) -> bool:
        # The first failure may be of an attempt that began before the database came back.
        wanted, hopeless = self._added, self._failures + 2
        self._wanted = wanted
        self._arrived.notify()
        self._tried.wait_for(lambda: self._written >= wanted or self._failures >= hopeless, seconds)
        self._behind |= self._written < wanted
        return self._written >= wanted

    def _write_forever(self) -> None:
        while True:
            with self._lock:
                self._arrived.wait_for(lambda: self._wanted > self._written or self._closed)
                if self._closed:
                    return
                rows, added = list(self._waiting), self._added
            try:
                self._write(rows)
            except StoreUnavailableError:
                with self._lock:
                    self._behind, self._failures = True, self._failures + 1
                    self._tried.notify_all()
                time.sleep(self._database.settings.retry_after)
                continue
            with self._lock:
                while len(self._waiting) > self._added - added:
                    self._waiting.popleft()
                self._written, self._behind = added, False
                self._tried.notify_all()

    def _write(self, rows: Sequence[Mapping[str, Any]]) -> None:
        # A later durable commit, such as that of an event on the answer, makes this one durable too.
        with self._database.transaction(durable=False) as connection:
            numbered = zip(rows, reserve(connection, answers, len(rows)), strict=True)
            # Asked under the lock, which erasing takes too.
            erased = erased_among(self._users.alike({row["user_id"] for row in rows} - {None}))
            if kept := [(seq, *_CELLS(row)) for row, seq in numbered if row["user_id"] not in erased]:
                insert_new(connection, answers, kept)
