"""A month of a synthetic shop over HTTP, with two servers on one PostgreSQL. docs/shop.md tells the same."""

import csv
import json
import random
import time
from collections import Counter
from contextlib import ExitStack

import psycopg

import grundy
from tests.service.grocer import KINDS, KNOWLEDGE, offered, server_process, write_grocer

PEOPLE, VISITS_A_DAY = 400, 50
NARROWED = KNOWLEDGE.replace("require:\n", "require:\n  - item.kind overlaps [sweet, cheese]\n")


class Shop:
    """The young like snacks, as the knowledge says. The older like wine, and not the cheese that it says."""

    def __init__(self, servers, database):
        self.servers, self.database, self.rng = servers, database, random.Random(0)
        self.people = {
            f"u{n}": {"age": 20 + n % 2 * 30, "allergies": ["nuts"] * (n % 7 == 0)} for n in range(PEOPLE)
        }
        self.with_nuts, self.sold_out = {f"snack{n}" for n in range(6)}, set()
        self.variants, self.shown, self.answers, self.events = {}, Counter(), [], Counter()
        for n, (user, profile) in enumerate(self.people.items()):
            servers[n % 2].put(f"/v1/users/{user}", json=profile).raise_for_status()

    def change(self, method, item, **cells):
        self.rng.choice(self.servers).request(method, f"/v1/items/{item}", json=cells).raise_for_status()
        time.sleep(1)

    def days(self, count):
        for _ in range(count):
            events = [event for _ in range(VISITS_A_DAY) for event in self.visit()]
            replies = [each.post("/v1/events", json={"events": events}).json() for each in self.servers]
            assert [each["recorded"] for each in replies] == [len(events), 0]
            self.events.update(event["event"] for event in events)
            with psycopg.connect(self.database) as connection:  # a day passes
                for table in ("grundy_events", "grundy_answers"):
                    connection.execute(f"UPDATE {table} SET time = time - 86400")

    def visit(self):
        user, profile = self.rng.choice(list(self.people.items()))
        body = {"profile": {"user": user}, "n": 3}
        if self.rng.random() < 0.3:  # a search
            body["among"] = self.rng.sample([f"{kind}{n}" for kind in KINDS for n in range(6)], 5)
        answer = self.rng.choice(self.servers).post("/v1/recommend", json=body).raise_for_status().json()
        items = [each["item"] for each in answer["recommendations"]]
        assert not (self.sold_out | (self.with_nuts if profile["allergies"] else set())) & set(items)
        assert self.variants.setdefault(user, answer["variant"]) == answer["variant"]
        self.shown.update(items)
        self.answers.append(answer)
        liked = "snack" if profile["age"] < 35 else "wine"
        for item in items:
            if self.rng.random() < (0.4 if item.startswith(liked) else 0.03):
                kinds = ["click", "buy"][: self.rng.choice([1, 2])]
                yield from ({"answer": answer["id"], "item": item, "event": kind} for kind in kinds)


def test_a_month(postgres, tmp_path, run, eventually):
    database, first = postgres.new_database(), write_grocer(tmp_path, each=6)
    (second := tmp_path / "next.yaml").write_text(KNOWLEDGE)
    arguments = (first, "--store", database, "--variant", second)

    def report():
        return json.loads(run("report", first, "--store", database, "--json").stdout)

    def revisions(variant):
        body = {"profile": {}, "variant": variant}
        return {each.post("/v1/next-question", json=body).json()["revision"] for each in shop.servers}

    def await_reload(variant):
        eventually(lambda: not revisions(variant) & original)

    with ExitStack() as stack:
        processes = [stack.enter_context(server_process(*arguments)) for _ in range(2)]
        shop = Shop([stack.enter_context(each.connect()) for each in processes], database)
        original = revisions("A")

        # New items and stock, while the two versions are the same.
        shop.days(3)
        shop.change("PUT", "snack-new", kind="snack", allergens=[], stock=50)
        shop.days(3)
        shop.change("PATCH", "snack0", stock=0)
        shop.sold_out.add("snack0")
        shop.days(3)
        shop.change("PATCH", "wine0", allergens=["nuts"])
        shop.with_nuts.add("wine0")
        shop.days(1)
        assert shop.shown["snack-new"] > 0
        assert report()["outcome"] == "unclear"

        # A variant that turns out worse, and is rolled back.
        second.write_text(NARROWED)
        await_reload("B")
        shop.days(14)
        assert report()["verdict"].startswith("A is better: click follows")
        second.write_text(KNOWLEDGE)
        eventually(lambda: revisions("B") == original)
        shop.days(3)

        # Tuning from the store, which both servers take up.
        tuned = run("tune", first, "--store", database, "--write", "--json")
        assert json.loads(tuned.stdout)["written"], tuned.output
        await_reload("A")
        beliefs = grundy.load(first).infer({"age": 50}).beliefs.get("kind", {})
        assert beliefs.get("cheese", 0) < 0.8
        shop.days(3)
        assert "snack0" not in offered(shop.servers[0], {"age": 20, "allergies": []})

    final = report()
    assert [each["outcome"] == "A" for each in final["comparisons"]][1:] == [False, True]
    assert final["answers"] == len(shop.answers) + 1
    for kind, count in shop.events.items():
        assert sum(each["events"][kind]["count"] for each in final["versions"]) == count
    why = ["why", first, "--store", database, "--answer", shop.answers[0]["id"], "--json"]
    assert json.loads(run(*why).stdout)["revision"] in original
    assert run("export", database, "-o", tmp_path / "out").exit_code == 0
    with (tmp_path / "out/events.csv").open() as file:
        assert Counter(row["event"] for row in csv.DictReader(file)) == shop.events

    with server_process(first, "--store", database, "--keep-days", 20.5) as process, process.connect():
        eventually(lambda: run(*why).exit_code == 1)
    assert report()["answers"] == 20 * VISITS_A_DAY + 1
