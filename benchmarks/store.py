"""What a store costs: the rate of /v1/recommend, the rate of events, and a server on millions of them."""

import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median, quantiles

import psutil
import psycopg

import grundy
from grundy.store import new_answer_id
from tests.service.grocer import server_process
from tests.store.postgres import PostgresServer, find_programs

from . import generated
from .serving import SCRIPT, hammer, with_catalogue
from .timing import duration, table

ROUNDS, USERS, LIST = 3, 2_000, 5
BATCH, BATCHES = 1_000, 10
SIZES, EVENTS = (80_000, 1_000_000, 10_000_000), 4  # events in the store, and on each answer
LEARNED_UP_TO = 1_000_000
COLUMNS = "seq, id, time, answer, user_id, item, event, rating"
CATCH_UP = """
import sys, grundy
with grundy.LiveAdvisor(grundy.load(sys.argv[1]), sys.argv[2]) as live:
    live.refresh()
"""


@contextmanager
def postgres() -> Iterator[PostgresServer]:
    server = PostgresServer(find_programs())
    try:
        yield server
    finally:
        server.remove()


def stocked(folder: Path) -> Path:
    return with_catalogue(folder, generated.write(folder, 200, tangled=True), 1_000)


def recommend_rates(folder: Path, database: PostgresServer) -> str:
    (folder / "post.lua").write_text(SCRIPT)
    source, profiles = stocked(folder), generated.profiles(USERS)
    bodies = {"anonymous": profiles, "named": [each | {"user": f"u{n}"} for n, each in enumerate(profiles)]}
    for name, people in bodies.items():
        (folder / name).write_text("\n".join(json.dumps({"profile": each, "n": LIST}) for each in people))
    stores = {"none": None, "SQLite": folder / "rates.db", "PostgreSQL": database.new_database()}
    with ExitStack() as stack:
        urls = {}
        for name, store in stores.items():
            process = stack.enter_context(server_process(source, *(["--store", store] if store else [])))
            client = stack.enter_context(process.connect())
            urls[name] = f"{process.url}/v1/recommend"
            for each in bodies["named"][: 200 if store else 0]:  # these have events of their own
                answer = client.post(urls[name], json={"profile": each}).json()
                click = {
                    "answer": answer["id"],
                    "item": answer["recommendations"][0]["item"],
                    "event": "click",
                }
                client.post("/v1/events", json={"events": [click]}).raise_for_status()
        cases = [(store, people) for people in bodies for store in stores]
        rounds = [
            {case: hammer(urls[case[0]], folder, folder / case[1]) for case in cases}
            for _ in range(ROUNDS + 1)
        ][1:]

    def row(store: str, people: str) -> list[object]:
        loads = [each[store, people] for each in rounds]
        share = median(each[store, people].rate / each["none", people].rate for each in rounds)
        rate, slow = median(load.rate for load in loads), median(load.slow for load in loads)
        judged = f"{share:.0%}{_against_target(share)}" * (store != "none")
        return [people, store, f"{rate:,.0f}", duration(slow), sum(load.errors for load in loads), judged]

    headers = ["people", "store", "requests a second", "99% within", "errors", "of the rate without"]
    return table(headers, (row(*case) for case in cases))


def plain_inserts(location: str, name: str, indexed: bool) -> Callable[[list[dict]], None]:
    """The driver's `executemany`, with one durable commit for a batch. It checks nothing."""
    if is_sqlite := "://" not in location:
        connection = sqlite3.connect(location)
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    else:
        connection = psycopg.connect(location)
    texts = "answer TEXT, user_id TEXT, item TEXT, event TEXT, rating FLOAT"
    connection.execute(f"CREATE TABLE {name} (seq INTEGER PRIMARY KEY, id TEXT UNIQUE, time FLOAT, {texts})")
    for column in ("answer", "user_id") if indexed else ():
        connection.execute(f"CREATE INDEX {name}_{column} ON {name} ({column})")
    statement = f"INSERT INTO {name} VALUES ({', '.join(['?' if is_sqlite else '%s'] * 8)})"
    numbers = count()

    def insert(batch: list[dict]) -> None:
        now = time.time()
        rows = [
            (next(numbers), e["id"], now, e["answer"], e["user"], e["item"], e["event"], None) for e in batch
        ]
        connection.cursor().executemany(statement, rows)
        connection.commit()

    return insert


def _clicks(live: grundy.LiveAdvisor, rng: random.Random, model: str) -> list[dict]:
    """A batch of events, two on each of some new answers like `model`, which were given to random users."""
    like = live.store.answers.get([model])[model]
    answers = [
        replace(like, id=new_answer_id(), user=f"u{rng.randrange(100_000)}") for _ in range(BATCH // 2)
    ]
    live.store.answers.add(answers)
    return [
        {
            "id": f"{rng.getrandbits(128):032x}",
            "answer": each.id,
            "user": each.user,
            "item": item,
            "event": "click",
        }
        for each in answers
        for item in rng.sample(like.items, 2)
    ]


def event_rates(folder: Path, database: PostgresServer) -> str:
    source, rng, rows = stocked(folder), random.Random(0), []
    stores = {"SQLite": str(folder / "events.db"), "PostgreSQL": database.new_database()}
    for name, location in stores.items():
        with ExitStack() as stack:
            live = stack.enter_context(grundy.LiveAdvisor(grundy.load(source), location))
            batches = partial(_clicks, live, rng, live.recommend({}, LIST).id)
            client = stack.enter_context(
                stack.enter_context(server_process(source, "--store", location)).connect()
            )
            plain = str(folder / "plain.db") if name == "SQLite" else location
            jobs = {
                "plain inserts": plain_inserts(plain, "plain", indexed=False),
                "plain inserts, with the store's indexes": plain_inserts(plain, "indexed", indexed=True),
                "`POST /v1/events`": partial(_post_events, client),
                "`LiveAdvisor.record`": live.record,
            }
            spent = {job: [] for job in jobs}
            for job, send in [*jobs.items()] * ROUNDS:
                fresh = [batches() for _ in range(BATCHES)]
                start = time.perf_counter()
                for batch in fresh:
                    send(batch)
                spent[job].append(time.perf_counter() - start)
        rates = {job: BATCH * BATCHES / median(seconds) for job, seconds in spent.items()}
        for job, rate in rates.items():
            shares = [rate / rates[plain] for plain in list(jobs)[:2]]
            judged = (f"{share:.0%}" + _against_target(share) * ("plain" not in job) for share in shares)
            rows.append([name, job, f"{rate:,.0f}", *judged])
    headers = [
        "database",
        f"batches of {BATCH:,}",
        "events a second",
        "of plain inserts",
        "of those with indexes",
    ]
    return table(headers, rows)


def _against_target(share: float) -> str:
    return f" (target 50%: {'met' if share >= 0.5 else 'missed'})"


def _post_events(client, batch: list[dict]) -> None:
    assert client.post("/v1/events", json={"events": batch}).json()["recorded"] == len(batch)


def travellers(count: int) -> list[dict]:
    rng, attributes = random.Random(0), grundy.load("travel").knowledge.attributes
    return [
        {
            "age": rng.randint(16, 80),
            "company": rng.choice(attributes["company"].values),
            "hobbies": rng.sample(attributes["hobbies"].values, 2),
        }
        for _ in range(count)
    ]


def seed_store(path: Path) -> None:
    """Real answers under a split, with EVENTS on each: clicks, and a purchase."""
    with grundy.LiveAdvisor(grundy.load("travel"), path, variant=grundy.load("travel")) as live:
        events = []
        for n, profile in enumerate(travellers(USERS)):
            answer = live.recommend(profile | {"user": f"u{n}"}, LIST)
            chosen = random.Random(n).sample(answer.recommendations, EVENTS - 1)
            done = [*((each.item, "click") for each in chosen), (chosen[0].item, "buy")]
            events += [{"answer": answer.id, "item": item, "event": kind} for item, kind in done]
        live.record(events)


def grow(path: Path, events: int) -> None:
    """Copies the first answers and their events under new ids, up to so many. A user has ten answers."""
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000"
        )
        (held,) = connection.execute("SELECT max(seq) FROM grundy_events").fetchone()
        for copy in range(held // (EVENTS * USERS), events // (EVENTS * USERS)):
            tag, user = f"'z{copy:06}' ||", f"'{copy // 10:05}' || user_id"
            connection.execute(
                f"""INSERT INTO grundy_answers (seq, id, time, user_id, person, revision, variant, knowledge,
                    rival, items, stereotypes, profile, details)
                SELECT (SELECT max(seq) FROM grundy_answers) + seq, {tag} id, time, {user},
                    person / 4 + {copy // 10}, revision, variant, knowledge, rival, items, stereotypes,
                    profile, details
                FROM grundy_answers WHERE seq <= {USERS}"""
            )
            connection.execute(
                f"""INSERT INTO grundy_events ({COLUMNS})
                SELECT (SELECT max(seq) FROM grundy_events) + seq, {tag} id, time, {tag} answer, {user},
                    item, event, rating
                FROM grundy_events WHERE seq <= {EVENTS * USERS}"""
            )
        for name in ("grundy_answers", "grundy_events"):
            connection.execute(
                f"UPDATE grundy_counters SET value = (SELECT max(seq) FROM {name}) WHERE name = ?", [name]
            )
        connection.commit()
        connection.execute("PRAGMA journal_mode = WAL")


def _command(*arguments: object) -> str:
    """How long it takes, and its peak memory."""
    start = time.perf_counter()
    process, peak = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0
    return f"{duration(time.perf_counter() - start)}, {peak / 1e6:,.0f} MB"


def at_scale(folder: Path) -> str:
    source, path, profiles = "travel", folder / "large.db", travellers(300)
    seed_store(path)
    columns = {}
    for size in SIZES:
        grow(path, size)
        figures = columns[f"{size:,} events"] = {"the file": f"{path.stat().st_size / 1e6:,.0f} MB"}
        figures["learning from what is new"] = (
            _command("-c", CATCH_UP, source, path) if size <= LEARNED_UP_TO else "left to the server"
        )
        figures["`grundy report`"] = _command("-m", "grundy", "report", source, "--store", path)
        start = time.perf_counter()
        with server_process(source, "--store", path) as process, process.connect() as client:
            client.post("/v1/recommend", json={"profile": {}}).raise_for_status()
            figures["start-up, until the first answer"] = duration(time.perf_counter() - start)
            waits = {"`/v1/recommend` for a user": [], "`/v1/events`, one event": []}
            for n, profile in enumerate(profiles):
                times = [time.perf_counter()]
                answer = client.post(
                    "/v1/recommend", json={"profile": profile | {"user": f"00000u{n}"}, "n": LIST}
                ).json()
                times.append(time.perf_counter())
                _post_events(
                    client,
                    [
                        {
                            "answer": answer["id"],
                            "item": answer["recommendations"][0]["item"],
                            "event": "click",
                        }
                    ],
                )
                for own, begun, ended in zip(
                    waits.values(), times, [times[1], time.perf_counter()], strict=True
                ):
                    own.append(ended - begun)
            for name, own in waits.items():
                figures[f"{name}: median, and 99% within"] = (
                    f"{duration(median(own))}, {duration(quantiles(own, n=100)[-1])}"
                )
            figures["the server's memory"] = f"{psutil.Process(process.pid).memory_info().rss / 1e6:,.0f} MB"
    return table(["", *columns], ([name, *(each[name] for each in columns.values())] for name in figures))


def measure(data: Path) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as scratch:
        with postgres() as database:
            yield "recommend", recommend_rates(Path(scratch), database)
            yield "events", event_rates(Path(scratch), database)
        yield "scale", at_scale(Path(scratch))
