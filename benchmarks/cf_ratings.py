"""Predicting ratings: the speed of the neighbourhood methods beside LensKit, Cornac and Surprise."""

import time
import warnings
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import grundy

from . import cf_peers as peers
from .cf_data import folds, ratings, rmse, verdict
from .timing import duration, side_by_side, table

PEERS = {"LensKit": peers.lenskit_job, "Cornac": peers.cornac_job}
ROUNDS = 2


def time_within(job: Callable[[], object], limit: float) -> float | None:
    """The job's time in a copy of this process, or None if it had to be stopped."""
    child, start = get_context("fork").Process(target=job), time.perf_counter()
    child.start()
    child.join(limit)
    seconds, code = time.perf_counter() - start, child.exitcode
    child.kill()
    if code:
        raise RuntimeError(f"the job failed with status {code}")
    return None if code is None else seconds


def race(
    kind: str, train: pl.DataFrame, test: pl.DataFrame, warm: tuple[pl.DataFrame, pl.DataFrame]
) -> list[str]:
    def ours() -> np.ndarray:
        return grundy.fit(f"{kind}-knn", train).predict(test["user"], test["item"])

    def keeping(name: str, job: Callable[[], np.ndarray]) -> Callable[[], None]:
        return lambda: predictions.update({name: job()})

    ours()  # compiles
    for prepare in PEERS.values():
        prepare(kind, *warm)()
    predictions: dict[str, np.ndarray] = {}
    jobs = {"Grundy": ours} | {name: prepare(kind, train, test) for name, prepare in PEERS.items()}
    times = side_by_side({name: keeping(name, job) for name, job in jobs.items()}, ROUNDS)
    cells = [f"{duration(times[name])}, RMSE {rmse(predictions[name], train, test):.3f}" for name in times]
    fastest = min(times[name] for name in PEERS)
    tries = [time_within(peers.surprise_job(kind, train, test), fastest) for _ in range(ROUNDS)]
    surprise = min(filter(None, tries), default=None)
    cells.append(duration(surprise) if surprise else f"over {duration(fastest)}")
    return [f"`{kind}-knn`", *cells, verdict((surprise or fastest) / times["Grundy"], 20)]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    warnings.simplefilter("ignore")  # a few test items are not in the training ratings
    train, test = folds(ratings(data, "ml-1m"), "ml-1m")[0]
    warm = train.head(5000), test.head(1000)
    rows = [race(kind, train, test, warm) for kind in ("item", "user")]
    yield "speed", table(["method", "Grundy", *PEERS, "Surprise", "target 20×"], rows)
