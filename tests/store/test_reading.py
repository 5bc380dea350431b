"""Reading a store: the export, the log of impressions, the report and a past answer."""

import csv
import json
import stat

from grundy.store import Change
from grundy.store.impressions import impression_log
from tests.store.helpers import answer, record


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_export_writes_everything(store, location, run, tmp_path):
    odd = 'a,"b";\\ €'
    store.answers.add(given := [answer(f"u{n}", [odd, "=1+1"]) for n in range(9)])
    record(store, *({"answer": each.id, "item": odd, "event": "click"} for each in given))
    record(
        store,
        {
            "user": "u1",
            "item": "=1+1",
            "event": "rate",
            "rating": 4.5,
            "id": "e1",
            "time": "2024-03-05T10:00:00Z",
        },
    )
    store.items.apply(Change("brie", "patch", {"stock": 3, "allergens": ["milk", "nuts"]}))
    store.items.apply(Change("cava", "delete"))
    store.users.apply(Change("u1", "put", {"age": 30, "prefers": {"taste": {"dry": 1}}}))
    folder = tmp_path / "out"
    assert run("export", location, "-o", folder).exit_code == 0
    answers, events, users, items = (
        rows_of(folder / f"{name}.csv") for name in ("answers", "events", "users", "items")
    )
    assert [row["id"] for row in answers] == [each.id for each in given]
    assert json.loads(answers[0]["profile"]) == given[0].profile
    assert json.loads(answers[0]["items"]) == [odd, "=1+1"]
    assert [row["item"] for row in events] == [odd] * 9 + ["'=1+1"]
    assert list(events[-1].values()) == ["e1", "2024-03-05T10:00:00.000Z", "", "u1", "'=1+1", "rate", "4.5"]
    assert [(row["id"], row["_change"], row["stock"], row["allergens"]) for row in items] == [
        ("brie", "patch", "3", "milk|nuts"),
        ("cava", "delete", "", ""),
    ]
    assert json.loads(users[0]["prefers"]) == {"taste": {"dry": 1}}
    assert {stat.S_IMODE(each.stat().st_mode) for each in folder.iterdir()} == {0o600}
    assert "already exists" in run("export", location, "-o", folder).stderr


def test_an_empty_store(store, location, run, tmp_path):
    assert run("export", location, "-o", tmp_path / "out").exit_code == 0
    assert (tmp_path / "out/events.csv").read_text() == "id,time,answer,user,item,event,rating\n"
    assert run("report", "travel", "--store", location).stdout == "No answer has been logged yet.\n"
    assert impression_log(store).is_empty()


def test_a_missing_store_is_not_made(run, tmp_path):
    result = run("report", "travel", "--store", tmp_path / "shop.db")
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "there is no such store" in result.stderr


def test_the_log_has_each_shown_item_with_the_profile_of_its_time(store):
    before = answer("ann", days_ago=9, profile={"age": 17, "likes": ["a"], "user": "ann"})
    after = answer("ann", ["cava"], days_ago=2, profile={"age": 18})
    guest, empty = answer(items=["brie"], days_ago=1, profile={}), answer(items=[])
    store.answers.add([before, after, guest, empty])
    store.users.apply(Change("bob", "put", {"age": 50}))
    record(store, *({"answer": before.id, "item": "cava", "event": kind} for kind in ("click", "buy")))
    record(store, *({"user": user, "item": "feta", "event": "buy"} for user in ("ann", "bob", "cy")))
    assert impression_log(store).drop("answer", "time").rows() == [
        ("ann", "brie", "shown", 1, 17, ["a"]),
        ("ann", "cava", "shown", 1, 18, None),
        (f"visit-{guest.id}", "brie", "shown", 1, None, None),
        ("ann", "cava", "click", 2, 17, ["a"]),
        ("ann", "cava", "buy", 2, 17, ["a"]),
        ("ann", "feta", "buy", None, 18, None),
        ("bob", "feta", "buy", None, 50, None),
        ("cy", "feta", "buy", None, None, None),
    ]


def split(store, rates, knowledge=("ka", "kb"), people=200, days_ago=0):
    """Two versions, in which so many of each ten people cause each kind of event, twice."""
    for variant, own, rival, tenths in zip("AB", knowledge, knowledge[::-1], rates, strict=True):
        given = [
            answer(f"{variant}{n}", days_ago=days_ago, variant=variant, knowledge=own, rival=rival,
                   stereotypes={"novice": 0.8, "thrifty": 0.5} if n % 2 else {})
            for n in range(people)
        ]  # fmt: skip
        store.answers.add(given)
        events = [
            {"answer": each.id, "item": item, "event": kind}
            for kind, count in tenths.items()
            for n, each in enumerate(given)
            for item in each.items
            if n % 10 < count
        ]
        record(store, *events)


def test_the_report_compares_the_latest_pair(store, location, run):
    store.remember_weights({"click": 1, "returned": -1})
    split(store, [{"click": 2}, {"click": 6, "returned": 4}], ("ka", "old"), days_ago=5)
    split(store, [{"click": 6}, {"click": 2}])
    record(store, {"user": "ann", "item": "brie", "event": "click"})
    report = json.loads(run("report", "travel", "--store", location, "--json").stdout)
    assert [(each["b"], each["outcome"]) for each in report["comparisons"]] == [("kb", "A"), ("old", "mixed")]
    first = report["versions"][0]
    assert (first["variant"], first["people"], first["answers"]) == ("A", 200, 200)
    assert first["events"]["click"] == {"count": 240, "answers": 120, "rate": 0.6}
    assert {each["stereotype"]: each["answers"] for each in first["stereotypes"]} == dict.fromkeys(
        [None, "novice", "thrifty"], 100
    )
    assert report["unattributed"] == {"click": 1}
    text = run("report", "travel", "--store", location, "--days", 1).stdout
    assert text.startswith("A is better: click follows 60.0% of A's answers against 20.0% (95% sure")
    assert "B old" not in text
    print(run("report", "travel", "--store", location).stdout)


def test_the_report_holds_back_with_few_people(store, location, run):
    split(store, [{"click": 0}, {"click": 10}], people=10)
    assert run("report", "travel", "--store", location).stdout.startswith("Too early to tell")


def test_why_an_answer_was_given(store, location, run):
    store.answers.add([given := answer("ann")])
    record(store, {"answer": given.id, "item": "cava", "event": "buy"})
    text = run("why", "travel", "--store", location, "--answer", given.id).stdout
    assert "age = 30" in text
    assert "novice 0.80" in text
    assert text.splitlines()[-1].split() == ["2", "cava", "for", "cava", "buy"]
    unknown = run("why", "travel", "--store", location, "--answer", "nope")
    assert (unknown.exit_code, 'there is no answer "nope"' in unknown.stderr) == (1, True)
    assert run("why", "travel", "--answer", given.id).exit_code == 2
