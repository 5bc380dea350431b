"""What a person waits for (a list, a question, a reason, a batch), beside the released version.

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
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path

import polars as pl
import yaml

from . import generated
from .timing import duration, side_by_side, table
from .workloads import SIZES, write_shop

REQUESTS, LISTS, ROUNDS = 30, 300, 5  # a list is quick, so a round takes more of them
WIDE_VALUES, WIDE_PEOPLE = 50_000, 1_000
MANY_ITEMS = 100_000
CONSULT = "consult shop.yaml --profile person.yaml"
BATCH = "batch shop.yaml users.csv --top 10 -o out.parquet --force"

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
# Both answer each line of their input with a line, so that the versions can take turns.
RECOMMENDING = """
import json, sys, grundy
advisor = grundy.Advisor(grundy.load("shop.yaml"))
rounds = iter(json.load(open("rounds.json")))
for _ in sys.stdin:
    for profile in next(rounds):
        assert advisor.recommend(profile)[0].because
    print(flush=True)
"""
MISSPELLING = """
import sys, grundy
advisor = grundy.Advisor(grundy.load("shop.yaml"))
for turn, _ in enumerate(sys.stdin):
    try:
        advisor.why({}, f"Teh Book of Things, volume {turn}4321")
    except grundy.InputError as error:
        assert "did you mean" in str(error), error
        print(flush=True)
    else:
        sys.exit("the item was found")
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


def post(port: int, path: str, bodies: Iterator[dict], count: int) -> None:
    connection = HTTPConnection("127.0.0.1", port)
    for _ in range(count):
        connection.request(
            "POST", path, json.dumps(next(bodies)).encode(), {"Content-Type": "application/json"}
        )
        reply = connection.getresponse()
        text = reply.read()
        assert reply.status == 200, text
    connection.close()


def requests(count: int, subjects: Sequence[str] = (), likes: int = 0) -> Iterator[dict]:
    """Profiles that all differ, each with about half of its attributes known."""
    rng, items = random.Random(0), SIZES["usual"].items
    for person in generated.profiles(count):
        known = {key: value for key, value in person.items() if rng.random() < 0.5}
        history = {"history": [f"i{int(items * rng.random() ** 3)}" for _ in range(likes)]} if likes else {}
        yield {"profile": known | history} | ({"subject": rng.choice(subjects)} if subjects else {})


def known_users(count: int) -> Iterator[dict]:
    return ({"profile": {"user": f"u{at}"}} for at in range(count))


def row(job: str, times: dict[str, float], target: float | None) -> list[str]:
    ratio = times["released"] / times["now"]
    verdict = "" if target is None else f"{target}× ({'met' if ratio >= target else 'missed'})"
    return [job, duration(times["released"]), duration(times["now"]), f"{ratio:.1f}×", verdict]


def over_http(pythons: dict[str, str], folder: Path) -> Iterator[list[str]]:
    size = SIZES["usual"]
    facets = list(generated.knowledge(1)["facets"])
    subjects = {
        "a stereotype": [f"s{at}" for at in range(size.stereotypes)],
        "a value": [f"{facet}.{value}" for facet in facets for value in generated.VALUES],
        "a facet": facets,
        "an item": [f"i{at}" for at in range(size.items)],
    }
    jobs = [
        ("/v1/recommend", "", requests, LISTS, 2),
        ("/v1/recommend", ", with five likes", partial(requests, likes=5), LISTS, None),
        ("/v1/recommend", ", for a user of the tables", known_users, LISTS, None),
        ("/v1/next-question", "", requests, REQUESTS, 30),
        *(
            ("/v1/why", f" on {key}", partial(requests, subjects=each), REQUESTS, 4)
            for key, each in subjects.items()
        ),
    ]
    with ExitStack() as stack:
        ports = {name: stack.enter_context(serving(python, folder)) for name, python in pythons.items()}
        for path, about, bodies, count, target in jobs:
            calls = {
                name: partial(post, port, path, iter(list(bodies(count * ROUNDS))), count)
                for name, port in ports.items()
            }
            times = {name: seconds / count for name, seconds in side_by_side(calls, ROUNDS).items()}
            yield row(f"`{path}`{about}", times, target)


def command(pythons: dict[str, str], folder: Path, line: str, rounds: int = 2) -> dict[str, float]:
    run = partial(subprocess.run, cwd=folder, check=True, capture_output=True)
    calls = {name: partial(run, [python, "-m", "grundy", *line.split()]) for name, python in pythons.items()}
    return side_by_side(calls, rounds)


def in_turns(pythons: dict[str, str], folder: Path, script: str, rounds: int) -> dict[str, float]:
    """The best time that a script takes to answer a line. The first line is not timed: it starts up."""

    def turn(process: subprocess.Popen) -> None:
        print(file=process.stdin, flush=True)
        assert process.stdout.readline(), "the script has stopped"

    start = partial(subprocess.Popen, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    with ExitStack() as stack:
        turns = {
            name: partial(turn, stack.enter_context(start([python, "-c", script])))
            for name, python in pythons.items()
        }
        side_by_side(turns, 1)
        return side_by_side(turns, rounds)


def recommending(
    pythons: dict[str, str], folder: Path, people: Callable[[int], Iterator[dict]]
) -> dict[str, float]:
    bodies = people(LISTS * (ROUNDS + 1))
    rounds = [[next(bodies)["profile"] for _ in range(LISTS)] for _ in range(ROUNDS + 1)]
    (folder / "rounds.json").write_text(json.dumps(rounds))
    times = in_turns(pythons, folder, RECOMMENDING, ROUNDS)
    return {name: seconds / LISTS for name, seconds in times.items()}


def misspelling(pythons: dict[str, str], folder: Path) -> dict[str, float]:
    document = generated.knowledge(20) | {"data": {"items": "items.csv"}}
    (folder / "shop.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    names = [f"The Book of Things, volume {at}" for at in range(MANY_ITEMS)]
    facets = {facet: pl.lit(generated.VALUES[0]) for facet in document["facets"]}
    pl.DataFrame({"item": names}).with_columns(**facets).write_csv(folder / "items.csv")
    return in_turns(pythons, folder, MISSPELLING, 1)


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


def at_tenfold(pythons: dict[str, str], folder: Path) -> Iterator[list[str]]:
    for one_ban, note in ((False, "where bans leave most people nothing"), (True, "where all get a list")):
        write_shop(folder, SIZES["tenfold"], one_ban)
        yield row(f"`grundy consult`, tenfold, {note}", command(pythons, folder, CONSULT, 3), 2)
        yield row(f"`grundy batch --top 10`, tenfold, {note}", command(pythons, folder, BATCH, 1), 3)


def compared(released: str) -> str:
    pythons = {"released": os.path.abspath(released), "now": sys.executable}  # noqa: PTH100 (keeps the link)
    with tempfile.TemporaryDirectory() as name:
        write_shop(folder := Path(name), SIZES["usual"])
        rows = [row("`Advisor.recommend` with reasons", recommending(pythons, folder, requests), None)]
        rows.append(
            row("the same, with five likes", recommending(pythons, folder, partial(requests, likes=5)), None)
        )
        rows += over_http(pythons, folder)
        why = command(pythons, folder, "why shop.yaml s150 --set n0=30")
        rows.append(row("`grundy why` on a stereotype, with start-up", why, None))
        rows.append(row("`grundy consult`", command(pythons, folder, CONSULT, 5), 1))
        for line in (
            "tune shop.yaml --feedback ratings.csv",
            "audit shop.yaml",
            "diff shop.yaml edited.yaml",
        ):
            rows.append(row(f"`grundy {line.split()[0]}`", command(pythons, folder, line), None))
        rows += at_tenfold(pythons, folder)
        rows.append(row("one answer in a consultation, 2,000 stereotypes", answering(pythons, folder), 10))
        rows.append(row("`grundy batch`, a facet of 50,000 values", wide_batch(pythons, folder), None))
        rows.append(row("a misspelt item among 100,000", misspelling(pythons, folder), 30))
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
