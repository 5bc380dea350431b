"""The calls, commands and endpoints that need a store, on a log that grows with the shop."""

import json
import secrets
import time
from dataclasses import replace
from functools import partial
from itertools import count, cycle
from pathlib import Path

import yaml

import grundy
from grundy.store import new_answer_id

from . import generated
from .calling import command, peak_memory, serving, timed
from .timing import duration, side_by_side
from .workloads import Size

DISTINCT, LIST = 500, 10  # answers that are copied to make the log, and the items in each
BATCH = 1_000  # events in one call

Times = dict[str, str]


def with_a_store(folder: Path, size: Size) -> tuple[Times, Times, Times]:
    """In Python, on the command line and over HTTP. `folder` has the files of `write_shop`."""
    document = yaml.load((folder / "shop.yaml").read_text(), yaml.CSafeLoader)
    document["attributes"] = {  # visitors are asked only what has words
        name: each if each["type"] == "event" else each | {"ask": f"Your {name}?"}
        for name, each in document["attributes"].items()
    }
    (folder / "live.yaml").write_text(yaml.dump(document, Dumper=yaml.CSafeDumper, sort_keys=False))
    python, answer = _in_python(folder, size)
    lines = {
        "`report`": "report live.yaml --store shop.db",
        "`why --answer`": f"why live.yaml --store shop.db --answer {answer}",
        "`export`": "export shop.db -o export",
    }
    return python, {name: command(line, folder) for name, line in lines.items()}, _over_http(folder)


def _fill(live: grundy.LiveAdvisor, users: int) -> str:
    """An answer to each user, and a click on every other one. Returns the id of one."""
    ids = [live.recommend(each, LIST).id for each in generated.profiles(min(users, DISTINCT))]
    live.store.answers.flush()
    given = cycle(live.store.answers.get(ids).values())
    for start in range(0, users, 2 * BATCH):
        numbers = range(start, min(start + 2 * BATCH, users))
        answers = [replace(next(given), id=new_answer_id(), user=f"u{at}", person=at) for at in numbers]
        live.store.answers.add(answers)
        live.record([_click(each.id, each.items[each.person % 3]) for each in answers[::2]])
    return ids[0]


def _click(answer: str, item: str) -> dict[str, str]:
    return {"id": secrets.token_hex(8), "answer": answer, "item": item, "event": "click"}


def _once(job) -> str:
    return duration(side_by_side({"": job}, rounds=1)[""])


def _in_python(folder: Path, size: Size) -> tuple[Times, str]:
    kb, path, person = grundy.load(folder / "live.yaml"), folder / "shop.db", generated.profiles(1)[0]
    with grundy.LiveAdvisor(kb, path) as live:
        logged = _fill(live, size.users)
        times = {"`refresh`, on the whole log": _once(live.refresh)}
    start = time.perf_counter()
    with grundy.LiveAdvisor(kb, path) as live:
        times = {"`LiveAdvisor`, on knowledge that is fitted": duration(time.perf_counter() - start)} | times
        answer = live.recommend(person, LIST)
        click = partial(_click, answer.id, answer.recommendations[0].item)
        times |= timed(
            {
                "`recommend`": lambda: live.recommend(person, LIST),
                "`recommend` for a user": lambda: live.recommend({"user": "u2"}, LIST),
                "`record`, one event": lambda: live.record([click()]),
                f"`record`, {BATCH:,} events": lambda: live.record([click() for _ in range(BATCH)]),
            }
        )
        return times | {
            "`refresh`, after those": _once(live.refresh),
            "`evidence`": _once(live.evidence),
        }, logged


def _over_http(folder: Path) -> Times:
    person, start, serial = generated.profiles(1)[0], time.perf_counter(), count(10)
    with serving("live.yaml --store shop.db", folder) as (server, send):
        post = partial(send, "POST")
        answer = json.loads(post("/v1/recommend", {"profile": person}))
        started = duration(time.perf_counter() - start)
        click = partial(_click, answer["id"], answer["recommendations"][0]["item"])
        visit = {"secret": secrets.token_hex(16)}
        screen = json.loads(post("/ask/step", visit | {"finish": True}))
        opened = visit | {
            "answer": screen["answer"],
            "item": screen["suggestions"][0]["id"],
            "event": "click",
        }
        jobs = {
            "`/v1/recommend`": lambda: post("/v1/recommend", {"profile": person}),
            "`/v1/recommend` for a user": lambda: post("/v1/recommend", {"profile": {"user": "u2"}}),
            "`/v1/events`, one": lambda: post("/v1/events", {"events": [click()]}),
            f"`/v1/events`, {BATCH:,}": lambda: post(
                "/v1/events", {"events": [click() for _ in range(BATCH)]}
            ),
            "`GET /ask`": lambda: send("GET", "/ask"),
            "`/ask/step`, a question": lambda: post("/ask/step", visit),
            "`/ask/step`, the suggestions": lambda: post("/ask/step", visit | {"finish": True}),
            "`/ask/event`": lambda: post("/ask/event", opened),
            "`GET` a user": lambda: send("GET", "/v1/users/u2"),
            "`PUT` a user": lambda: send("PUT", "/v1/users/new", person),
            "`PATCH` a user": lambda: send("PATCH", "/v1/users/u2", {"n0": 50}),
            "`DELETE` a user": lambda: send("DELETE", f"/v1/users/u{next(serial)}"),
            "`GET` an item": lambda: send("GET", "/v1/items/i1"),
            "`PUT` a new item": lambda: send("PUT", f"/v1/items/new{next(serial)}", {"f0": "v1"}),
            "`PATCH` an item's facet": lambda: send("PATCH", "/v1/items/i1", {"f0": f"v{next(serial) % 6}"}),
            "`DELETE` an item": lambda: send("DELETE", f"/v1/items/i{next(serial)}"),
            "`/metrics`": lambda: send("GET", "/metrics"),
            '"What happened", on the expert\'s page': lambda: send("GET", "/expert/activity"),
        }
        times = timed(jobs)
        return {
            "start to the first answer": started,
            **times,
            "the server's peak memory": peak_memory(server),
        }
