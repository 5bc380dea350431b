"""The request rate of /v1/infer, beside an endpoint that only echoes; and memory over many reloads."""

import gc
import json
import multiprocessing
import random
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple
from urllib.request import urlopen

import orjson
import psutil
from fastapi import FastAPI, Request, Response

import grundy
from grundy.api.reloading import Reloader
from grundy.service import server
from grundy.service.settings import ServerSettings

from . import generated
from .timing import duration, table

CONNECTIONS, ROUNDS, SECONDS = 64, 5, 1
WARMING, RELOADS = 50, 1_000
STOCKED = "`/v1/infer`, with the best 5 of 1,000 items"
ECHO, INFER = "FastAPI echo", "`/v1/infer`"

SCRIPT = """
local requests, at = {}, 0
function init(args)
  for body in io.lines(args[1]) do
    requests[#requests + 1] = wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
  end
end
function request()
  at = at % #requests + 1
  return requests[at]
end
function done(summary, latency)
  local e = summary.errors
  print(string.format("RESULT [%f, %f, %d]", summary.requests / summary.duration * 1e6,
    latency:percentile(99) / 1e6, e.connect + e.read + e.write + e.status + e.timeout))
end
"""

SMALL = """
version: 1
data: {items: goods.csv}
attributes: {age: {type: number}}
facets: {price: {values: [low, high]}}
stereotypes:
  anybody: {ratings: {price: {high: 0.2}}}
  young: {is_a: [anybody], triggers: [{when: age < 30}], ratings: {price: {low: 0.5}}}
"""


class Load(NamedTuple):
    rate: float
    slow: float  # the 99th percentile of the wait, in seconds
    errors: int


def echo_app(size: int) -> FastAPI:
    """It neither checks the caller nor parses the body."""
    app, canned = FastAPI(openapi_url=None), json.dumps("x" * (size - 2)).encode()

    @app.post("/v1/infer")
    async def echo(request: Request) -> Response:
        await request.body()
        return Response(canned, media_type="application/json")

    return app


def _grundy(source: Path, workers: int, listener: object) -> None:
    server.serve(Reloader(source), ServerSettings(str(source)), listener, workers)


def _echo(size: int, listener: object) -> None:
    server.run(partial(echo_app, size), listener, 1)


@contextmanager
def running(serve: partial[None]) -> Iterator[str]:
    with server.listen("127.0.0.1", 0) as listener:
        process = multiprocessing.get_context("spawn").Process(target=serve, args=(listener,))
        process.start()
        url = f"{server.address(listener)}/v1/infer"
    try:
        yield url
    finally:
        process.terminate()
        process.join()


def hammer(url: str, folder: Path, bodies: Path) -> Load:
    options = ["-t1", f"-c{CONNECTIONS}", f"-d{SECONDS}s", "-s", folder / "post.lua"]
    output = subprocess.run(["wrk", *options, url, "--", bodies], capture_output=True, text=True, check=True)
    return Load(*json.loads(re.findall(r"RESULT (.*)", output.stdout)[0]))


def with_catalogue(folder: Path, source: Path, size: int) -> Path:
    rng, facets = random.Random(0), list(grundy.load(source).knowledge.facets)
    rows = [
        ["item", *facets],
        *([f"i{at}", *rng.choices(generated.VALUES, k=len(facets))] for at in range(size)),
    ]
    (folder / "items.csv").write_text("\n".join(map(",".join, rows)))
    (path := folder / f"stocked-{source.name}").write_text(source.read_text() + "data: {items: items.csv}\n")
    return path


def rates(folder: Path) -> str:
    profiles = generated.profiles(5_000)
    (folder / "post.lua").write_text(SCRIPT)
    (bodies := folder / "bodies").write_text("\n".join(map(json.dumps, profiles)))
    kb = grundy.load(source := generated.write(folder, 200, tangled=True))
    size = round(sum(len(orjson.dumps(kb.infer(each).to_dict())) for each in profiles) / len(profiles))
    servers = {
        ECHO: partial(_echo, size),
        INFER: partial(_grundy, source, 1),
        f"{INFER}, `--workers 2`": partial(_grundy, source, 2),
        STOCKED: partial(_grundy, with_catalogue(folder, source, 1_000), 1),
    }
    with ExitStack() as stack:
        urls = {name: stack.enter_context(running(serve)) for name, serve in servers.items()}
        urls["`/v1/infer?top=0`, with that catalogue"] = urls[STOCKED] + "?top=0"
        for name, url in urls.items():
            with urlopen(url, json.dumps(profiles[0]).encode(), timeout=60) as answer:
                assert name == ECHO or json.load(answer)["beliefs"] == kb.infer(profiles[0]).beliefs
            hammer(url, folder, bodies)
        rounds = [{name: hammer(url, folder, bodies) for name, url in urls.items()} for _ in range(ROUNDS)]
    headers = [f"replies of {size:,} bytes", "requests a second", "99% within", "errors", f"of the {ECHO}"]
    return table(headers, (_row(name, rounds) for name in urls))


def _row(name: str, rounds: list[dict[str, Load]]) -> list[object]:
    loads = [each[name] for each in rounds]
    rate, errors = median(load.rate for load in loads), sum(load.errors for load in loads)
    share = median(each[name].rate / each[ECHO].rate for each in rounds)
    return [name, f"{rate:,.0f}", duration(median(load.slow for load in loads)), errors, f"{share:.0%}"]


def reloads(folder: Path) -> str:
    source, profile = folder / "small.yaml", {"age": 20}
    (folder / "goods.csv").write_text("item,price\nbread,low\ncaviar,high\n")
    source.write_text(SMALL)
    reloader = Reloader(source)
    held, spent = {}, 0.0
    for count in range(-WARMING, RELOADS + 1):
        source.write_text(SMALL.replace("young", f"young{count}"))
        start = time.perf_counter()
        reloader.refresh()
        reloader.refresh()  # a file is loaded when it is seen to stand still
        spent += time.perf_counter() - start
        reloader.snapshot.kb.advisor.recommend(profile, 5)
        reloader.snapshot.kb.session(profile).why(f"young{count}")
        if count % (RELOADS // 2) == 0:
            gc.collect()
            sys._clear_type_cache()  # the interpreter's own, of fixed size, which keeps old names alive
            held[count] = sys.getallocatedblocks(), psutil.Process().memory_info().rss
    # The least that a leak can be is one block for each reload.
    verdict = f"target no leak: {'met' if held[RELOADS][0] - held[0][0] < RELOADS else 'missed'}"
    return table(
        [
            f"reloads, of {duration(spent / (WARMING + RELOADS + 1))} each",
            "Python's memory blocks",
            "resident memory",
        ],
        (
            [f"{count:,}", f"{blocks:,}" + f" ({verdict})" * (count == RELOADS), f"{resident / 1e6:.1f} MB"]
            for count, (blocks, resident) in held.items()
        ),
    )


def measure(data: Path) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        yield "rate", rates(Path(scratch))
        yield "reloads", reloads(Path(scratch))
