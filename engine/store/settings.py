"""The limits and waits of a store."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StoreSettings:
    #: Days until an answer expires: long enough for a return to be reported and a comparison to end.
    keep_days: float = 90
    #: Seconds to wait for a connection or a lock: above a burst of writes, below a client's usual time-out.
    timeout: int = 5
    #: Seconds between attempts while the database is away, so that requests do not each wait for it.
    retry_after: float = 0.5
    #: Seconds that advice waits for its log entry. After that it is given, and logged when possible.
    log_wait: float = 0.5
    #: Answers kept in memory while the database is away, at about 2 KB each. The oldest give way.
    backlog: int = 50_000
    #: Rows that one statement reads or deletes, so that no lock is held for long.
    page: int = 5_000
    #: Rows in one part of a report or an export, and about how much text; several parts are held at once.
    scan_page: int = 20_000
    scan_bytes: int = 8 * 2**20
    #: Parts that are read at once, which leaves most of the pool's connections to others.
    scan_threads: int = 4
    #: Connections that a pool keeps open once it has needed them: one for each thread of a server that reads.
    connections: int = 10
    #: SQLite's pages, of 4 KB, in a writer's cache and in the log. A batch of events touches thousands.
    sqlite_pages: int = 8_000
