"""A store, and the work that spans its tables: erasing, expiring and checkpoints."""

import os
import time
from collections.abc import Mapping
from typing import Self

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from . import schema
from .answers import AnswerLog
from .changes import Changes, UserChanges
from .database import Database, StoreUnavailableError, reserve
from .events import EventLog
from .keys import checked_key
from .settings import StoreSettings

_WEIGHTS = "weights"  # the name of a checkpoint


class Store:
    """A SQLite file, or a PostgreSQL database by URL. Any number of threads and processes may share it.

    With `create`, a missing store is made. A call that the database fails raises `StoreUnavailableError`.
    """

    def __init__(
        self, location: str | os.PathLike[str], *, create: bool = True, settings: StoreSettings | None = None
    ) -> None:
        self.database = Database(location, settings or StoreSettings(), create)
        self.items, self.users = Changes(self.database, schema.items), UserChanges(self.database)
        self.answers = AnswerLog(self.database, self.users)
        self.events = EventLog(self.database, self.answers, self.users)

    @property
    def is_away(self) -> bool:
        return self.database.is_away

    def close(self) -> None:
        self.answers.close()
        self.database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def erase_user(self, user: str) -> bool:
        """Delete all that is stored about a user, and tell whether there was anything.

        That includes the answers given without a name on which the user reported an event. Answers and events
        that name the user are dropped from now on, until the user is put again.
        """
        answers, events, users = schema.answers, schema.events, schema.users
        checked_key(user, "user")
        if not self.answers.flush():  # or else some of theirs might be logged after they are put again
            raise StoreUnavailableError(f"{self.database.name}: answers still wait to be logged")
        with self.database.transaction() as connection:
            for table in (events, answers, users):
                reserve(connection, table, 0)
            reported = sa.select(events.c.answer).where(events.c.user_id == user)
            theirs = sa.union(
                sa.select(answers.c.id).where(answers.c.user_id == user),
                sa.select(answers.c.id).where(answers.c.id.in_(reported)),
            )
            deletions = [events.delete().where(events.c.user_id == user)]
            for ids in self.database.pages(connection.scalars(theirs).all()):
                deletions += [
                    answers.delete().where(answers.c.id.in_(ids)),
                    events.delete().where(events.c.answer.in_(ids)),
                ]
            deleted = sum(connection.execute(deletion).rowcount for deletion in deletions)
            deleted += self.users.erase(connection, user)
        self.database.scrub()
        return deleted > 0

    def expire(self) -> int:
        """Delete the answers that are older than `keep_days`, and count them. Their events stay."""
        answers, settings = schema.answers, self.database.settings
        cutoff = time.time() - settings.keep_days * 86_400
        old = sa.select(answers.c.seq).where(answers.c.time < cutoff).limit(settings.page)
        total = 0
        while self.database.rows(old.limit(1)):
            with self.database.transaction(durable=False) as connection:
                reserve(connection, answers, 0)
                total += connection.execute(answers.delete().where(answers.c.seq.in_(old))).rowcount
        return total

    def weights(self) -> dict[str, float]:
        """The weight of each kind of event that was ever accepted, as last declared."""
        weights: dict[str, float] = from_json(self.checkpoint(_WEIGHTS) or b"{}")
        return weights

    def remember_weights(self, weights: Mapping[str, float]) -> None:
        """Keep them for readers that have no knowledge base, or one that has dropped a kind."""
        if (known := self.weights()) != (merged := {**known, **weights}):
            self.save_checkpoint(_WEIGHTS, to_json(merged))

    def checkpoint(self, name: str) -> bytes | None:
        """What was last saved under a name."""
        table = schema.checkpoints
        rows = self.database.rows(sa.select(table.c.data).where(table.c.name == name))
        return rows[0]["data"] if rows else None

    def save_checkpoint(self, name: str, data: bytes) -> None:
        """Keep what a reader has made of the logs, so that its next start need not read them again."""
        table = schema.checkpoints
        with self.database.transaction(durable=False) as connection:
            reserve(connection, table, 0)
            connection.execute(table.delete().where(table.c.name == name))
            connection.execute(table.insert(), {"name": name, "time": time.time(), "data": data})
