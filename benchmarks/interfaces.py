"""Time and peak memory of each command, Python call and endpoint, at three sizes."""

import os
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import polars as pl
import yaml

import grundy

from .calling import command, peak_memory, serving, timed
from .interfaces_store import with_a_store
from .timing import duration, table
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
FIRST_RUNS = ["consult", "check", "batch", "fit RATINGS"]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(tempfile.TemporaryDirectory())) for _ in SIZES]
        for folder, size in zip(folders, SIZES.values(), strict=True):
            write_shop(folder, size, one_ban=True)
        rows = []
        for label, line in COMMANDS.items():
            rows.append([f"`{label}`", *(_compiled_run(line, folder) for folder in folders)])
        yield "commands", table(["`grundy`", *SIZES], rows)
        rows = [[f"`{label}`", _first_run(COMMANDS[label], folders[0])] for label in FIRST_RUNS]
        yield "first", table(["`grundy`", "first run"], rows)
        yield "python", _by_size([_in_python(folder) for folder in folders])
        yield "http", _by_size([_over_http(folder) for folder in folders])
        stored = zip(*map(with_a_store, folders, SIZES.values()), strict=True)
        yield from zip(("store-python", "store-commands", "store-http"), map(_by_size, stored), strict=True)


def _by_size(columns: Sequence[dict[str, str]]) -> str:
    return table(["", *SIZES], ([name, *(each[name] for each in columns)] for name in columns[0]))


def _compiled_run(line: str, folder: Path) -> str:
    """A run that had to compile a kernel is made again."""

    def kernels() -> set[tuple[Path, int]]:
        cache = os.environ.get("NUMBA_CACHE_DIR") or Path(grundy.__file__).parent
        return {(path, path.stat().st_mtime_ns) for path in Path(cache).rglob("*.nbc")}

    before, result = kernels(), command(line, folder)
    return result if kernels() == before else command(line, folder)


def _first_run(line: str, folder: Path) -> str:
    with tempfile.TemporaryDirectory() as cache:
        return command(line, folder, env=os.environ | {"NUMBA_CACHE_DIR": cache})


def _in_python(folder: Path) -> dict[str, str]:
    person = yaml.safe_load((folder / "person.yaml").read_text())
    plain = {key: value for key, value in person.items() if key != "history"}
    kb, ratings = grundy.load(folder / "shop.yaml"), grundy.read_ratings(folder / "ratings.csv")
    model = grundy.fit("ib", ratings)
    kb.infer(plain), kb.advisor.recommend(person)  # what is built at the first call has its own rows
    some = pl.read_csv(folder / "users.csv", n_rows=5000)
    return timed(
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
    with serving("shop.yaml", folder) as (server, send):
        send("POST", "/v1/infer", person)
        started = duration(time.perf_counter() - start)
        times = timed({f"`{path}`": partial(send, "POST", path, body) for path, body in bodies.items()})
        return {
            "start to the first answer": started,
            **times,
            "the server's peak memory": peak_memory(server),
        }
