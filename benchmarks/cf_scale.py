"""Time and peak memory on ten million synthetic ratings, each method in a process of its own."""

import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import grundy

from .timing import duration, table

RATINGS, USERS, ITEMS = 10_000_000, 200_000, 50_000
LIMIT = 2e9


def synthetic() -> pl.DataFrame:
    """Long tails of activity and of popularity, and ratings from a hidden taste."""
    rng = np.random.default_rng(0)
    activity, popularity = rng.lognormal(0, 1, USERS), 1 / (np.arange(ITEMS) + 30) ** 0.9
    users = rng.choice(USERS, RATINGS * 11 // 10, p=activity / activity.sum())
    items = rng.choice(ITEMS, len(users), p=popularity / popularity.sum())
    pairs = pl.DataFrame({"user": users, "item": items}).unique(maintain_order=True).head(RATINGS)
    taste = rng.normal(size=USERS)[pairs["user"]] * rng.normal(size=ITEMS)[pairs["item"]]
    ratings = np.rint(3.6 + 0.6 * taste + rng.normal(0, 0.8, len(pairs))).clip(1, 5)
    return pairs.cast(pl.String).with_columns(rating=ratings)


def trial(method: str, path: str) -> dict[str, object]:
    frame = pl.read_parquet(path)
    history = dict(frame.filter(user=frame["user"][0]).select("item", "rating").rows())
    found: dict[str, object] = {}
    start = time.perf_counter()
    try:
        model = grundy.fit(method, frame)
    except grundy.InputError:
        found["fit"] = f"refused after {duration(time.perf_counter() - start)}"
        return found | {"peak": peak()}
    found |= {"fit": duration(time.perf_counter() - start), "peak": peak()}
    model.recommend(history)
    start = time.perf_counter()
    model.recommend(history)
    return found | {"one": duration(time.perf_counter() - start), "later": peak()}


def peak() -> int:
    """Bytes. Unlike getrusage, this does not count the process that started this one."""
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def row(method: str, path: Path) -> list[str]:
    command = [sys.executable, "-m", __name__, method, path]
    found = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    memory = f"{found['peak'] / 1e9:.2f} GB ({'met' if found['peak'] <= LIMIT else 'missed'})"
    later = [found["one"], f"{found['later'] / 1e9:.2f} GB"] if "one" in found else ["", ""]
    return [f"`{method}`", found["fit"], memory, *later]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    with TemporaryDirectory() as folder:
        synthetic().write_parquet(path := Path(folder) / "ratings.parquet")
        rows = [row(method, path) for method in ("ib", "item-knn", "user-knn", "ease")]
    yield "scale", table(["method", "fit", "peak memory, target 2 GB", "one list", "peak after it"], rows)


if __name__ == "__main__":
    print(json.dumps(trial(*sys.argv[1:])))
