"""Spreading a kernel over the cores.

Kernels release the GIL and run on plain threads: Numba's own pool aborts the process when two
callers enter it at once, and does not survive a fork.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[int, int], T], count: int, step: int) -> list[T]:
    """Call `work(start, stop)` on each stretch of `step` out of `count`; results come in order."""
    if count <= step:
        return [work(0, count)]
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(lambda start: work(start, min(start + step, count)), range(0, count, step)))


def ahead(parts: Iterator[T]) -> Iterator[T]:
    """The same parts, each made on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, parts, None)
        while (part := coming.result()) is not None:
            coming = pool.submit(next, parts, None)
            yield part
