"""A batch on a Dask cluster."""

import pickle
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import TypeVar

from distributed import Client, Future, KilledWorker

from ..errors import GrundyError, InputError
from ..tables import Table, write_table
from ..tables.parquet import is_parquet
from ..tables.reading import Partition, partitions
from .batches import Job, Part

CONNECTING, PATIENCE = 10, 120  # seconds to wait for the scheduler, and for a cluster without workers
AHEAD = 2  # parts under way for each of the cluster's threads

Done = TypeVar("Done")


@dataclass(frozen=True)
class _Order:
    """All that a worker needs besides its rows."""

    job: Job
    sides: list[Table]
    folder: Path | None

    def table(self, rows: Partition | Table) -> Table:
        return rows if isinstance(rows, Table) else self.job.kb.data.joined("users", rows.read(), self.sides)


def run_on_cluster(
    job: Job, profiles: Path, address: str, folder: Path | None
) -> Iterator[tuple[Part, float]]:
    """Like `job.run`. With `folder`, the workers write the parts' rows there instead of returning them."""
    order = _Order(job, job.kb.data.sides("users", profiles), folder)
    pieces = _pieces(job, profiles)
    _rehearse(order, first := next(pieces))
    with _connected(address) as client:
        # Tasks, unlike scattered data, are run again if their worker dies.
        sent = _submit(client, _unpack, version("grundy"), pickle.dumps(order))
        waiting: deque[tuple[Future[Part], float]] = deque()
        for number, rows in enumerate(chain([first], pieces)):
            waiting.append((_submit(client, _work, sent, pickle.dumps(rows), number), rows.progress))
            while len(waiting) > AHEAD * max(1, sum(client.nthreads().values())):
                yield _result(client, *waiting.popleft())
        while waiting:
            yield _result(client, *waiting.popleft())


def _pieces(job: Job, profiles: Path) -> Iterator[Partition | Table]:
    """Workers read Parquet for themselves; any other format is read here and sent."""
    data, rows = job.kb.data.replacing(users=profiles), job.kb.rows_per_part
    if is_parquet(profiles):
        return iter(partitions(profiles, rows, data.layout("users").rename))
    return data.scan("users", profiles, rows)


def _rehearse(order: _Order, rows: Partition | Table) -> None:
    """One row compiles the knowledge and reads its tables, so that no worker needs those files."""
    if isinstance(rows, Partition):
        table = order.table(replace(rows, plan=rows.plan.head(1)))
    else:
        table = replace(rows, frame=rows.frame[:1], rows=rows.rows[:1])
    order.job.part(order.job.kb.people_in(table))


@contextmanager
def _connected(address: str) -> Iterator[Client]:
    try:
        client = Client(address, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise InputError(f"{address}: no Dask scheduler answers; write it as tcp://HOST:PORT") from None
    with client:
        try:
            yield client
        except KilledWorker:
            raise InputError(f"{address}: one part killed several workers; they may lack memory") from None
        except (OSError, CancelledError):
            raise InputError(f"{address}: the connection to the scheduler was lost") from None


def _submit(client: Client, task: Callable[..., Done], *given: object) -> Future[Done]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # that the task is large
        return client.submit(task, *given, pure=False)


def _result(client: Client, future: Future[Part], share: float) -> tuple[Part, float]:
    staffed = time.monotonic()
    while time.monotonic() - staffed < PATIENCE:
        try:
            with suppress(TimeoutError):
                return future.result(timeout=1), share
        except (ImportError, RuntimeError) as error:
            cause = str(error).splitlines()[0]
            raise GrundyError(
                f"the cluster failed: {cause} Is Grundy on its scheduler and workers?"
            ) from None
        staffed = time.monotonic() if client.nthreads() else staffed
    raise InputError(f"the cluster has had no worker for {PATIENCE} seconds")


def _unpack(sender: str, pickled: bytes) -> _Order:
    if (own := version("grundy")) != sender:
        raise InputError(f"a worker has Grundy {own}, but this is {sender}; install one version everywhere")
    order: _Order = pickle.loads(pickled)
    return order


def _work(order: _Order, rows: bytes, number: int) -> Part:
    part = order.job.part(order.job.kb.people_in(order.table(pickle.loads(rows))))
    if order.folder is None:
        return part
    write_table(part.frame, order.folder / f"part-{number:06}.parquet")
    return replace(part, frame=part.frame.clear())
