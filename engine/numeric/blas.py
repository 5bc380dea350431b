"""Keeping BLAS to one thread while ours run. On small matrices its threads only spin and get in the way."""

import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from threading import Lock

from threadpoolctl import ThreadpoolController

_lock, _limit = Lock(), ExitStack()
_callers = 0


@lru_cache(maxsize=1)
def _libraries(_modules: int) -> ThreadpoolController:
    """Looking for libraries is slow, and only an import can bring a new one."""
    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is the whole process's, so the first caller sets it and the last one lifts it."""
    global _callers
    with _lock:
        if not _callers:
            _limit.enter_context(_libraries(len(sys.modules)).limit(limits=1, user_api="blas"))
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _limit.close()
