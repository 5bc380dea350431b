"""Time and peak memory of each command, Python call and endpoint, at three sizes."""

import http.client
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import polars as pl
import yaml

import grundy

from .timing import duration, side_by_side, table
from .workloads import SIZES, write_shop

PERSON, OUT = "--profile person.yaml", "--force -o"
COMMANDS = {
    "--help": "--help",
    "init": "init new.yaml --force",
    "schema": "schema",
    "check": "check shop.yaml",
    "test": "test shop.yaml",
    "graph": "graph shop.yaml",
    "diff": "diff shop.yaml edited.yaml",
    "merge": f"merge shop.yaml edited.yaml {OUT} merged.yaml",
    "consult": f"consult shop.yaml {PERSON}",
    "why": f"why shop.yaml i7 {PERSON}",
    "fit KB": f"fit shop.yaml {OUT} shop.fitted",
    "recommend KB --fitted": f"recommend shop.yaml --fitted shop.fitted {PERSON}",
    "batch": f"batch shop.yaml users.csv {OUT} out.parquet",
    "batch --top 10": f"batch shop.yaml users.csv --top 10 {OUT} out.parquet",
    "learn": f"learn --users users.csv --ratings ratings.csv --items items.csv {OUT} learned.yaml",
    "tune": "tune shop.yaml --feedback ratings.csv",
    "audit": "audit shop.yaml",
    "fit RATINGS": f"fit ratings.csv {OUT} ib.model",
    "recommend MODEL": "recommend ib.model --user u1",
    "similar": "similar ratings.csv --item i1",
    "evaluate": "evaluate ratings.csv -m popular,ib",
}
LONG = 2.0  # seconds; a call that takes longer is not repeated
FIRST_RUNS = ["consult", "check", "batch", "fit RATINGS"]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in SIZES]
        for folder, size in zip(folders, SIZES.values(), strict=True):
            write_shop(folder, size)
        rows = []
        for label, line in COMMANDS.items():
            rows.append([f"`{label}`", *(_compiled_run(line, folder) for folder in folders)])
        yield "commands", table(["`grundy`", *SIZES], rows)
        rows = [[f"`{label}`", _first_run(COMMANDS[label], folders[0])] for label in FIRST_RUNS]
        yield "first", table(["`grundy`", "first run"], rows)
        for label, times in (("python", _in_python), ("http", _over_http)):
            columns = [times(folder) for folder in folders]
            yield (
                label,
                table(["", *SIZES], ([name, *(each[name] for each in columns)] for name in columns[0])),
            )


def _grundy(line: str, folder: Path, **how: object) -> subprocess.Popen:
    return subprocess.Popen(
        [sys.executable, "-m", "grundy", *shlex.split(line)], cwd=folder, text=True, **how
    )


def _peak(process: subprocess.Popen) -> str:
    """The highest that the process has reached. What `wait4` reports would include its parent's."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return f"{int(found[1]) / 1024:,.0f} MB" if found else ""


def _command(line: str, folder: Path, **how: object) -> str:
    start, peak = time.perf_counter(), ""
    with tempfile.TemporaryFile("w+") as log:
        process = _grundy(line, folder, stdout=log, stderr=log, **how)
        while process.poll() is None:
            peak = _peak(process) or peak
            time.sleep(0.01)
        if process.returncode:
            log.seek(0)
            raise RuntimeError(f"grundy {line}\n{log.read()[-2000:]}")
    return f"{duration(time.perf_counter() - start)}, {peak}"


def _compiled_run(line: str, folder: Path) -> str:
    """A run that had to compile a kernel is made again."""

    def kernels() -> set[tuple[Path, int]]:
        cache = os.environ.get("NUMBA_CACHE_DIR") or Path(grundy.__file__).parent
        return {(path, path.stat().st_mtime_ns) for path in Path(cache).rglob("*.nbc")}

    before, result = kernels(), _command(line, folder)
    return result if kernels() == before else _command(line, folder)


def _first_run(line: str, folder: Path) -> str:
    with tempfile.TemporaryDirectory() as cache:
        return _command(line, folder, env=os.environ | {"NUMBA_CACHE_DIR": cache})


def _timed(jobs: dict[str, Callable[[], object]]) -> dict[str, str]:
    def best(job: Callable[[], object]) -> float:
        first = side_by_side({"": job}, rounds=1)[""]
        return first if first > LONG else min(first, side_by_side({"": job}, rounds=2)[""])

    return {name: duration(best(job)) for name, job in jobs.items()}


def _in_python(folder: Path) -> dict[str, str]:
    person = yaml.safe_load((folder / "person.yaml").read_text())
    plain = {key: value for key, value in person.items() if key != "history"}
    kb, ratings = grundy.load(folder / "shop.yaml"), grundy.read_ratings(folder / "ratings.csv")
    model = grundy.fit("ib", ratings)
    kb.infer(plain), kb.advisor.recommend(person)  # what is built at the first call has its own rows
    some = pl.read_csv(folder / "users.csv", n_rows=5000)
    return _timed(
        {
            "`load`": lambda: grundy.load(folder / "shop.yaml"),
            "`infer`": lambda: kb.infer(plain).beliefs,
            "`infer_many`, all users from their file": lambda: kb.infer_many(folder / "users.csv"),
            "`Session.model`": lambda: kb.session(person).model,
            "`Session.why`, on everything": lambda: kb.session(person).why(),
            "`next_question`": lambda: kb.next_question(person),
            "`Advisor`, fitted at its first list": lambda: grundy.Advisor(kb, ratings=ratings).recommend(
                person
            ),
            "`Advisor.recommend`": lambda: kb.advisor.recommend(person),
            "`Advisor.next_item`": lambda: kb.advisor.next_item(person),
            "`Advisor.recommend_many`, up to 5,000 users": lambda: kb.advisor.recommend_many(some),
            "`read_ratings`": lambda: grundy.read_ratings(folder / "ratings.csv"),
            '`fit("ib")`': lambda: grundy.fit("ib", ratings),
            "`recommend` of `ib`": lambda: model.recommend(person["history"]),
            "`recommend_many` of `ib`": model.recommend_many,
        }
    )


def _over_http(folder: Path) -> dict[str, str]:
    person, start = yaml.safe_load((folder / "person.yaml").read_text()), time.perf_counter()
    plain = {key: value for key, value in person.items() if key != "history"}
    bodies = {
        "/v1/infer?top=0": plain,
        "/v1/infer": person,
        **{f"/v1/{path}": {"profile": person} for path in ("recommend", "why", "next-question", "next-item")},
        "/v1/batch": {"profiles": [plain] * 100},
    }
    with _grundy("serve shop.yaml --port 0", folder, stderr=subprocess.PIPE) as server:
        try:
            port = next(found[1] for line in server.stderr if (found := re.search(r"http://\S+:(\d+)", line)))
            connection = http.client.HTTPConnection("127.0.0.1", int(port))

            def post(path: str) -> None:
                connection.request("POST", path, json.dumps(bodies[path]))
                if (reply := connection.getresponse()).status != 200:
                    raise RuntimeError(reply.read())
                reply.read()

            post("/v1/infer")
            started = duration(time.perf_counter() - start)
            times = _timed({f"`{path}`": lambda path=path: post(path) for path in bodies})
            return {"start to the first answer": started, **times, "the server's peak memory": _peak(server)}
        finally:
            server.terminate()
