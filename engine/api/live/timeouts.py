"""Calls to a database that may hang, as a stopped server does: its connections stay open and say nothing."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any, TypeVar

from ...store import Store, StoreUnavailableError

T = TypeVar("T")
WORKERS = 8  # calls at once; below the size of the pool of connections, so that the follower gets one too


class TimedCalls:
    """Makes each call on a thread of its own pool, and gives up waiting after a time.

    While a call that was given up still hangs, others are refused at once. Unlike the threads of a
    ThreadPoolExecutor, these do not keep the process from ending.
    """

    def __init__(self, store: Store) -> None:
        self._database = database = store.database
        self._jobs: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._overdue: dict[Future[Any], float] = {}  # each with the time until which it holds others back
        # SQLite runs in this process, and keeps its own time-outs.
        self._workers = 0 if database.is_sqlite else WORKERS
        for _ in range(self._workers):
            threading.Thread(target=self._work, name="grundy-store", daemon=True).start()

    def __call__(self, call: Callable[[], T], seconds: float | None = None) -> T:
        """Waits for `seconds`, or else as long as the store waits for a lock."""
        if not self._workers:
            return call()
        refusal = StoreUnavailableError(f"{self._database.name}: the store does not answer")
        if self._overdue and time.monotonic() < max(self._overdue.copy().values(), default=0):
            raise refusal
        future, timeout = Future[T](), self._database.settings.timeout
        self._jobs.put((future, call))
        try:
            return future.result(seconds or timeout)
        except TimeoutError:
            if not future.cancel():
                self._overdue[future] = time.monotonic() + timeout
                future.add_done_callback(self._overdue.pop)
            raise refusal from None

    def close(self) -> None:
        for _ in range(self._workers):
            self._jobs.put(None)
        self._workers = 0

    def _work(self) -> None:
        while job := self._jobs.get():
            future, call = job
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except Exception as error:
                    future.set_exception(error)
