"""Spreading a kernel over the cores.

Kernels release the GIL and run on plain threads: Numba's own pool aborts the process when two
callers enter it at once, and does not survive a fork.
"""

import os
import re
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import ContextVar
from itertools import islice
from pathlib import Path
from threading import Lock, RLock
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakValueDictionary

from .errors import GrundyError

S = TypeVar("S")
T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
MAX_PIPELINED = 4  # parts at work at once, which bounds the memory
_share = ContextVar("free cores", default=CORES)

FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC, among the flags in /proc/PID/stat

_polars_users: set[int] = set()  # ids of processes; a fork inherits its parent's


def refuse_tables_after_fork() -> None:
    """Call it before using Polars, whose threads do not survive a fork: waiting for them would never end."""
    if os.getpid() in _polars_users:
        return
    if _polars_users or _inherited_dead_pool():
        raise GrundyError(
            "this process was forked from one that had used Polars, so work on a table would hang; start "
            'it with multiprocessing.get_context("spawn"), or fork before the first table is read'
        )
    _polars_users.add(os.getpid())


def _inherited_dead_pool() -> bool:
    """Whether the host program started Polars' thread pool and then forked. Only Linux can tell."""
    import polars as pl

    try:
        if not int(Path("/proc/self/stat").read_bytes().rpartition(b")")[2].split()[6]) & FORKED_WITHOUT_EXEC:
            return False
        tasks = Path("/proc/self/task")
        before = set(tasks.iterdir())
        pl.thread_pool_size()  # starts the pool, unless Polars believes that it is running
        return set(tasks.iterdir()) <= before and not any(
            re.match(rb"polars-\d", (task / "comm").read_bytes()) for task in before
        )
    except OSError:
        return False


def free_cores() -> int:
    """How many the calling thread may keep busy: a pool's threads share those of whoever started it."""
    return _share.get()


def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, initializer=_share.set, initargs=(max(1, free_cores() // threads),))


def in_parallel(work: Callable[[int, int], T], count: int, step: int) -> list[T]:
    """Call `work(start, stop)` on each stretch of `step` out of `count`; results come in order."""
    if count <= step:
        return [work(0, count)]
    starts = range(0, count, step)
    stops = [*starts[1:], count]
    if free_cores() == 1:
        return list(map(work, starts, stops))
    with _pool(min(free_cores(), len(starts))) as pool:
        return list(pool.map(work, starts, stops))


def in_pipeline(work: Callable[[S], T], parts: Iterator[S]) -> Iterator[T]:
    """`map`, with a few parts at work while the next is fetched and the last result is in use.

    The first has all the cores to itself, so that what is built at its first use is built once.
    """
    yield from map(work, islice(parts, 1))
    with _pool(width := min(free_cores(), MAX_PIPELINED)) as pool:
        coming: deque[Future[T]] = deque()
        try:
            for part in parts:
                coming.append(pool.submit(work, part))
                if len(coming) > width:
                    yield coming.popleft().result()
            while coming:
                yield coming.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


_locks: "WeakValueDictionary[Hashable, RLock]" = WeakValueDictionary()
_finding_a_lock = Lock()


def lock_on(owner: object, key: Hashable) -> RLock:
    """The same lock for all who ask at one time. The owner does not hold it, and so can still be pickled."""
    with _finding_a_lock:
        return _locks.setdefault((id(owner), key), RLock())


class _Lazy:
    """Like functools.cached_property, which on Python 3.11 makes all threads queue for one lock."""

    def __init__(self, build: Callable[[Any], Any]) -> None:
        self.build, self.name = build, build.__name__

    def __get__(self, owner: Any, kind: Any) -> Any:
        if owner is None:
            return self
        setattr(owner, self.name, built := self.build(owner))
        return built


if TYPE_CHECKING:
    from functools import cached_property as lazy
else:
    lazy = _Lazy

__all__ = ["CORES", "free_cores", "in_parallel", "in_pipeline", "lazy", "lock_on"]
