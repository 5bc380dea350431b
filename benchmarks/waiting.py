"""What a person waits for (a question, a reason, a batch), beside the released version.

    python -m benchmarks.waiting RELEASED/.venv/bin/python

Under `make benchmarks`, that interpreter is named by GRUNDY_RELEASED.
"""

import argparse
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import polars as pl
import yaml

from . import generated
from .timing import duration, side_by_side, table
from .workloads import SIZES, write_shop

REQUESTS, ROUNDS = 10, 3
WIDE_VALUES, WIDE_PEOPLE = 50_000, 1_000

# Run by each version's interpreter. The first question is not timed: it belongs to starting up.
ANSWERING = """
import json, sys, time, grundy
person = json.loads(sys.argv[1])
session = grundy.load("shop.yaml").session()
question, start = session.next_question(), time.perf_counter()
for _ in range(5):
    session.answer(question, person[question.key])
    question = session.next_question()
print((time.perf_counter() - start) / 5)
"""


@contextmanager
def serving(python: str, folder: Path) -> Iterator[int]:
    """Gives the port."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [python, "-m", "grundy", "serve", "shop.yaml", "--port", str(port)]
    with subprocess.Popen(
        command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                try:
                    post(port, "/v1/next-question", iter([{"profile": {}}]), 1)
                    break
                except OSError:
                    time.sleep(0.5)
            yield port
        finally:
            server.terminate()


def post(port: int, path: str, bodies: Iterator[dict], count: int = REQUESTS) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    for _ in range(count):
        connection.request(
            "POST", path, json.dumps(next(bodies)).encode(), {"Content-Type": "application/json"}
        )
        reply = connection.getresponse()
        text = reply.read()
        assert reply.status == 200, text
    connection.close()


def requests(subjects: list[str]) -> Iterator[dict]:
    """Profiles that all differ, each with about half of its attributes known."""
    rng = random.Random(0)
    for person in generated.profiles(REQUESTS * ROUNDS):
        known = {key: value for key, value in person.items() if rng.random() < 0.5}
        yield {"profile": known} | ({"subject": rng.choice(subjects)} if subjects else {})


def row(job: str, times: dict[str, float], target: int | None) -> list[str]:
    ratio = times["released"] / times["now"]
    verdict = "" if target is None else f"{target}× ({'met' if ratio >= target else 'missed'})"
    return [job, duration(times["released"]), duration(times["now"]), f"{ratio:.1f}×", verdict]


def over_http(pythons: dict[str, str], folder: Path) -> Iterator[list[str]]:
    write_shop(folder, size := SIZES["usual"])
    facets = list(generated.knowledge(1)["facets"])
    subjects = {
        "a stereotype": [f"s{at}" for at in range(size.stereotypes)],
        "a value": [f"{facet}.{value}" for facet in facets for value in generated.VALUES],
        "a facet": facets,
        "an item": [f"i{at}" for at in range(size.items)],
    }
    jobs = [
        ("/v1/next-question", "", [], 30),
        *(("/v1/why", f" on {key}", each, 4) for key, each in subjects.items()),
    ]
    with ExitStack() as stack:
        ports = {name: stack.enter_context(serving(python, folder)) for name, python in pythons.items()}
        for path, about, names, target in jobs:
            calls = {name: partial(post, port, path, requests(names)) for name, port in ports.items()}
            times = {name: seconds / REQUESTS for name, seconds in side_by_side(calls, ROUNDS).items()}
            yield row(f"`{path}`{about}", times, target)


def command(pythons: dict[str, str], folder: Path, line: str) -> dict[str, float]:
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    calls = {name: partial(run, [python, "-m", "grundy", *line.split()]) for name, python in pythons.items()}
    return side_by_side(calls, 2)


def answering(pythons: dict[str, str], folder: Path) -> dict[str, float]:
    write_shop(folder, SIZES["usual"]._replace(stereotypes=2_000))
    person = json.dumps(generated.profiles(1)[0])
    return {
        name: float(subprocess.check_output([python, "-c", ANSWERING, person], cwd=folder))
        for name, python in pythons.items()
    }


def wide_batch(pythons: dict[str, str], folder: Path) -> dict[str, float]:
    document = generated.knowledge(200, tangled=True)
    document["facets"]["f5"]["values"] = [f"v{at}" for at in range(WIDE_VALUES)]
    (folder / "wide.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    pl.DataFrame(generated.profiles(WIDE_PEOPLE)).write_parquet(folder / "people.parquet")
    return command(pythons, folder, "batch wide.yaml people.parquet -o out.parquet --force")


def compared(released: str) -> str:
    pythons = {"released": os.path.abspath(released), "now": sys.executable}  # noqa: PTH100 (keeps the link)
    with tempfile.TemporaryDirectory() as name:
        rows = list(over_http(pythons, folder := Path(name)))
        why = command(pythons, folder, "why shop.yaml s150 --set n0=30")
        rows.append(row("`grundy why` on a stereotype, with start-up", why, None))
        rows.append(row("one answer in a consultation, 2,000 stereotypes", answering(pythons, folder), 10))
        rows.append(row("`grundy batch`, a facet of 50,000 values", wide_batch(pythons, folder), None))
    return table(["job", "0.1.0", "now", "faster", "target"], rows)


def measure(data: Path) -> Iterator[tuple[str, str]]:
    if released := os.environ.get("GRUNDY_RELEASED"):
        yield "waiting", compared(released)
    else:
        print("waiting: skipped, since GRUNDY_RELEASED does not name the released version's python")


if __name__ == "__main__":
    from .__main__ import refresh

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has Grundy 0.1.0 with the extra serve")
    os.environ["GRUNDY_RELEASED"] = parser.parse_args().python
    refresh("waiting", Path())
