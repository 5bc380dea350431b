"""A store of each version of the schema opens, whole, in every later release."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import grundy

FOLDER = Path(__file__).parent.parent / "fixtures" / "store-1"
ANSWER = "06b3b9c0dadf62e6f5aa9a122d290b3a4"


def test_version_1(tmp_path, run):
    source, path = FOLDER / "grocer.yaml", tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript((FOLDER / "store.sql").read_text("utf-8"))
    told = json.loads(run("why", source, "--store", path, "--answer", ANSWER, "--json").stdout)
    assert (told["user"], told["stereotypes"]) == ("ann", {"young": 1})
    assert (told["recommendations"][0]["why"], told["events"][0]["item"]) == ("for kind: snack", "crêpe")
    report = json.loads(run("report", source, "--store", path, "--json").stdout)
    assert (report["versions"][0]["events"]["click"]["count"], report["unattributed"]) == (2, {"buy": 1})
    kb = grundy.load(source)
    with grundy.LiveAdvisor(kb, path, variant=kb) as live:
        live.refresh()
        assert [(each["shown"], each["chosen"]) for each in live.evidence()] == [(1, 1), (2, 1)]
        assert live.user("ann") == {"user": "ann", "age": 27, "allergies": ["nuts"]}
        assert (live.item("crêpe")["stock"], live.item("wine0")["stock"]) == (4, 0)
        answer = live.recommend({"user": "ann"})
        assert answer.variant == "B"
        assert {each.item for each in answer.recommendations} == {"cheese0", "cheese1", "sweet1"}
        again = [
            {"answer": ANSWER, "item": "crêpe", "event": "click"},
            {"id": "order-1", "user": "ann", "item": "wine1", "event": "buy"},
        ]
        assert live.record(again) == (0, 2, 0)
        assert live.record([{"user": "bob", "item": "wine1", "event": "buy"}]).dropped == 1
