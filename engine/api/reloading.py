"""A knowledge base that follows its files, for a process that runs for long."""

import logging
import os
import re
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import GrundyError, InputError, KnowledgeError, Place, Problem
from ..frames.dates import today
from ..text import counted
from .knowledge_base import KnowledgeBase, LoadOptions
from .revision import revision_of
from .watching import FileWatcher, WatchSettings

log = logging.getLogger("grundy")


@dataclass(frozen=True)
class Snapshot:
    """One version of the knowledge, ready for use. A request takes one, and uses no other."""

    kb: KnowledgeBase
    revision: str  # a hash of the content of its files
    errors: tuple[Problem, ...] = ()  # why the files, which have changed since, did not load
    waiting: tuple[Path, ...] = ()  # changed files that look cut short, and are not loaded yet
    variant: str | None = None  # which of two versions this is, where people are split between them

    @property
    def stale(self) -> bool:
        """Whether the files say something newer."""
        return bool(self.errors or self.waiting)


class Reloader:
    """Holds the last `snapshot` that loaded. Raises GrundyError if there is no first one."""

    def __init__(
        self,
        source: str | os.PathLike[str],
        tables: LoadOptions | None = None,
        settings: WatchSettings | None = None,
    ) -> None:
        self.watcher = FileWatcher(source, tables or {}, settings or WatchSettings())
        self._day = today()  # when the tables were read
        #: Gets each new snapshot just before it goes into service, and may refuse it with an error.
        self.on_load: Callable[[Snapshot], None] = lambda _: None
        self.snapshot = self._load(None)
        self.watcher.accept()

    def refresh(self) -> None:
        """Looks at the files once, and reloads if they have changed and their writer has finished."""
        due, current = self.watcher.poll(), self.snapshot
        # Ages are worked out when the users table is read, so a birthday needs it to be read again.
        has_aged = self._day != today() and bool(current.kb.reader.dated)
        if due or (has_aged and not current.stale and not self.watcher.is_unsettled):
            self._reload(current, afresh=has_aged)
        elif (waiting := tuple(self.watcher.waiting)) != current.waiting:
            self.snapshot = replace(current, waiting=waiting)
            for path in waiting:
                log.info("Waiting for the rest of %s, which looks cut short.", path)

    @contextmanager
    def following(self) -> Iterator[None]:
        """Refreshes on a thread of its own for the length of the block."""
        stop = threading.Event()
        threading.Thread(target=self._follow, args=(stop,), name="grundy-reload", daemon=True).start()
        try:
            yield
        finally:
            stop.set()

    def _follow(self, stop: threading.Event) -> None:
        spent = 0.0
        # Resting as long as it worked leaves time for requests when a log grows without pause.
        while not stop.wait(max(self.watcher.settings.interval, spent)):
            start = time.thread_time()
            self.refresh()
            spent = time.thread_time() - start

    def _load(self, current: Snapshot | None) -> Snapshot:
        data = self.watcher.begin()
        try:
            revision = revision_of(data)
        except OSError as error:
            raise InputError(f"{error.filename}: cannot be read: {error.strerror}") from None
        if current and revision == current.revision:
            return Snapshot(current.kb, revision)
        kb = KnowledgeBase(data)
        # Compiles and reads the tables now, so that no request waits for that or meets a fault in them.
        kb.infer(somebody := {"is": list(kb.knowledge.stereotypes)[:1]})
        kb.infer({})
        kb.next_question({})
        if kb.has_items:
            kb.advisor.fit()
            kb.advisor.offers(somebody).top(1)
        kb.users.find("")
        return Snapshot(kb, revision)

    def _reload(self, current: Snapshot, afresh: bool) -> None:
        try:
            new = self._load(None if afresh else current)
            if self.watcher.was_disturbed():
                return  # the next look sees that change, and tries again
            if new.kb is not current.kb:
                self.on_load(new)
        except Exception as error:
            if self.watcher.was_disturbed():
                return
            new = Snapshot(current.kb, current.revision, self._problems(error))
        self.snapshot = new
        if new.errors:
            log.error("%s\nThe last good knowledge is still in service.", KnowledgeError(new.errors))
        else:
            self._day = today()
            self.watcher.accept()
            log.info("Reloaded: %s.", counted(len(new.kb.knowledge.stereotypes), "stereotype"))

    def _problems(self, error: Exception) -> tuple[Problem, ...]:
        if isinstance(error, KnowledgeError):
            return error.problems
        if not isinstance(error, GrundyError):
            log_bug(error, "reloading")
        message = str(error) or type(error).__name__
        return (table_problem(message, self.watcher.table_paths, Place(str(self.watcher.home))),)


def table_problem(message: str, tables: list[Path], otherwise: Place) -> Problem:
    """A table's fault, placed at the file and row with which its message begins."""
    for path in tables:
        if named := re.match(rf"{re.escape(str(path))}(?:, (?:row|line) (\d+))?[:,] ", message):
            return Problem("unreadable", Place(str(path), int(named[1] or 1)), message[named.end() :])
    return Problem("unreadable", otherwise, message)


def log_bug(error: BaseException, doing: str) -> None:
    """Logs the traceback without the exception's message, which may quote a profile."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("%s while %s; this is a bug in Grundy:\n%s", type(error).__name__, doing, frames)
