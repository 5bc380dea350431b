"""Connections and transactions, on SQLite or PostgreSQL."""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Literal, TypeVar, get_args

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPIConnection

from ..errors import GrundyError, InputError
from . import schema
from .settings import StoreSettings

T = TypeVar("T")
_Use = Literal["durable", "relaxed", "reading"]  # of a pool of connections

_ADVANCE = (
    schema.counters.update()
    .where(schema.counters.c.name == sa.bindparam("table"))
    .values(value=schema.counters.c.value + sa.bindparam("count"))
    .returning(schema.counters.c.value)
)


class StoreUnavailableError(GrundyError):
    """The database cannot be reached, or cannot write. The same call may succeed later."""


class Database:
    """An open database with the current schema. Thread-safe."""

    def __init__(self, location: str | os.PathLike[str], settings: StoreSettings, create: bool) -> None:
        self.settings, self.is_sqlite = settings, "://" not in str(location)
        url = _sqlite_url(Path(location), create) if self.is_sqlite else _postgresql_url(str(location))
        #: For messages: it holds no password.
        self.name = str(location if self.is_sqlite else url.set(drivername="postgresql", query={}))
        self._engines = {use: self._engine(url, use) for use in get_args(_Use)}
        self._outage = (0.0, "")  # until when no attempt is made, and why
        self._failed, self._succeeded = -math.inf, time.monotonic()  # when a transaction last did
        try:
            self._migrate(create)
        except BaseException:
            self.close()
            raise

    @property
    def is_away(self) -> bool:
        """For a process that polls it: whether a call has just failed, or none has ended for long."""
        now, settings = time.monotonic(), self.settings
        return now - self._failed < 2 * settings.retry_after or now - self._succeeded > settings.timeout

    def close(self) -> None:
        for engine in self._engines.values():
            engine.dispose()

    @contextmanager
    def transaction(self, durable: bool = True) -> Iterator[sa.Connection]:
        """Commits at the end of the block. What is not `durable` may be lost if the machine stops."""
        with self._connected("durable" if durable else "relaxed") as connection, connection.begin():
            yield connection

    def rows(self, query: sa.Executable, **parameters: object) -> Sequence[sa.RowMapping]:
        """In one round trip, unless the connection has been lost since its last use."""
        with self._connected("reading") as connection:
            try:
                return connection.execute(query, parameters).mappings().all()
            except sa.exc.DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            connection.rollback()
            return connection.execute(query, parameters).mappings().all()

    @contextmanager
    def _connected(self, use: _Use) -> Iterator[sa.Connection]:
        until, cause = self._outage
        if time.monotonic() < until:
            raise StoreUnavailableError(cause)
        connection = None
        try:
            with self._engines[use].connect() as connection:
                yield connection
            self._succeeded = time.monotonic()
        except (sa.exc.DBAPIError, sa.exc.TimeoutError) as error:
            self._failed = time.monotonic()
            reason = str(getattr(error, "orig", "all connections are busy")).partition("\n")[0]
            cause = f"{self.name}: the store cannot be used: {reason}"
            if connection is None:
                self._outage = (time.monotonic() + self.settings.retry_after, cause)
            raise StoreUnavailableError(cause) from None

    def page_after(self, table: sa.Table, seq: int) -> Sequence[sa.RowMapping]:
        """The rows that follow number `seq`, in order, up to a page of them."""
        return self.rows(
            table.select().where(table.c.seq > seq).order_by(table.c.seq).limit(self.settings.page)
        )

    def pages(self, values: Sequence[T]) -> Iterator[Sequence[T]]:
        size = self.settings.page
        return (values[start : start + size] for start in range(0, len(values), size))

    def scrub(self) -> None:
        """Empty SQLite's write-ahead log, which still holds copies of deleted rows."""
        if self.is_sqlite:
            with self._connected("reading") as connection:
                # On a connection that has not read the log yet, the checkpoint waits in vain.
                connection.execute(schema.counters.select()).all()
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()

    def _engine(self, url: sa.URL, use: _Use) -> sa.Engine:
        seconds, durable = self.settings.timeout, use != "relaxed"
        if self.is_sqlite:
            waits = {"timeout": seconds}
            commands = [
                f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}",
                "PRAGMA secure_delete = ON",
                f"PRAGMA wal_autocheckpoint = {self.settings.sqlite_pages}",
                *([] if use == "reading" else [f"PRAGMA cache_size = {self.settings.sqlite_pages}"]),
            ]
        else:
            waits = {"connect_timeout": seconds, "tcp_user_timeout": 1000 * seconds}
            commands = [f"SET lock_timeout = '{seconds}s'"]
            commands += [] if durable else ["SET synchronous_commit = off"]
        engine = sa.create_engine(
            url,
            connect_args=waits,
            pool_timeout=seconds,
            pool_size=self.settings.connections,
            pool_use_lifo=True,  # the connection that was used last has the warmest cache
            pool_pre_ping=not self.is_sqlite and use != "reading",
            isolation_level="AUTOCOMMIT" if use == "reading" else None,
            hide_parameters=True,  # they are personal data
        )
        sa.event.listen(engine, "connect", partial(_prepare, commands))
        return engine

    def _migrate(self, create: bool) -> None:
        with self.transaction() as connection:
            tables = sa.inspect(connection).get_table_names()
            if schema.VERSION_TABLE in tables:
                version = sa.select(sa.column("version_num", sa.Text)).select_from(
                    sa.table(schema.VERSION_TABLE)
                )
                if connection.scalar(version) == schema.VERSION:
                    return
            elif not create or (tables and self.is_sqlite):
                raise InputError(f"{self.name}: this database is not a Grundy store")
        from .migrations import upgrade

        with self.transaction() as connection:
            # Several servers may start at once; the first migrates, and the others wait.
            connection.exec_driver_sql(
                "BEGIN IMMEDIATE" if self.is_sqlite else "SELECT pg_advisory_xact_lock(hashtext('grundy'))"
            )
            upgrade(connection, self.name)
        if self.is_sqlite:
            self._start_write_ahead_log()

    def _start_write_ahead_log(self) -> None:
        """SQLite does not wait for the lock that this needs, which another starting server may hold."""
        deadline = time.monotonic() + self.settings.timeout
        while True:
            try:
                self.rows(sa.text("PRAGMA journal_mode = WAL"))
            except StoreUnavailableError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.02)
            else:
                return


def reserve(connection: sa.Connection, table: sa.Table, count: int) -> range:
    """The next `count` values of a table's `seq`. Other writers of the table wait for this transaction.

    A database's own sequence would not do: its numbers can commit out of order, and a reader would miss rows.
    """
    last = connection.execute(_ADVANCE, {"table": table.name, "count": count}).scalar_one()
    return range(last - count + 1, last + 1)


def _prepare(commands: Sequence[str], connection: DBAPIConnection, _: object) -> None:
    cursor = connection.cursor()
    for command in commands:
        cursor.execute(command)
    cursor.close()
    connection.commit()


def _sqlite_url(path: Path, create: bool) -> sa.URL:
    try:
        if create and not (path.exists() and path.stat().st_size):
            # SQLite gives its journal files the permissions of this one.
            if not path.exists():
                path.touch(mode=0o600)
            path.chmod(0o600)
        elif not path.is_file():
            raise InputError(f"{path}: there is no such store")
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None
    return sa.URL.create("sqlite", database=str(path.absolute()))


def _postgresql_url(location: str) -> sa.URL:
    refusal = InputError(
        "a store is the path of a file, or a URL such as postgresql://user@host:5432/database"
    )
    try:
        url = sa.make_url(location)
    except (sa.exc.ArgumentError, ValueError):
        raise refusal from None
    if url.get_backend_name() not in ("postgresql", "postgres"):
        raise refusal
    try:
        import psycopg  # noqa: F401
    except ImportError:
        raise InputError(
            'a PostgreSQL store needs its driver: install Grundy with the extra "postgres"'
        ) from None
    return url.set(drivername="postgresql+psycopg")
