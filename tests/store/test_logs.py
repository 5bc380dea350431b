from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from grundy import InputError
from grundy.store import Change, Store
from tests.store.helpers import answer, everything, record


def test_an_answer_is_visible_elsewhere_once_added(store, location):
    given = answer("ann")
    assert store.answers.add([given])
    with Store(location, create=False) as other:
        assert other.answers.get([given.id, "unknown"]) == {given.id: replace(given, seq=1)}


def test_an_event_counts_once(store):
    shown = answer("ann")
    store.answers.add([shown])
    click = {"answer": shown.id, "item": "brie", "event": "click"}
    buy = {"user": "ann", "item": 7, "event": "buy"}
    assert record(store, click, click, buy) == (2, 1, 0)
    assert record(store, click | {"user": "ann"}, buy) == (0, 2, 0)
    assert record(store, buy | {"id": "order-1"}, buy | {"time": "2024-03-05T10:00:00+01:00"}) == (2, 0, 0)
    assert record(store, buy | {"id": "order-1"}, buy | {"time": 1709629200}) == (0, 2, 0)
    stored = store.events.of_user("ann", most=10)
    assert [(each.item, each.event) for each in stored] == [("brie", "click"), *[("7", "buy")] * 3]
    assert stored[-1].time == 1709629200
    assert store.events.of_user("ann", most=1) == stored[-1:]
    assert store.events.of_answers([shown.id]) == stored[:1]


def test_a_visitors_events_are_found_through_their_answers(store):
    mine, other = answer(visitor="v1"), answer(visitor="v2")
    store.answers.add([mine, other])
    record(store, *({"answer": each.id, "item": "cava", "event": "click"} for each in (mine, other)))
    assert [each.answer for each in store.events.of_visitor("v1", most=10)] == [mine.id]


@pytest.mark.parametrize(
    ("fault", "field", "words"),
    [
        ({"answer": "nope"}, "answer", 'no answer "nope"'),
        ({"answer": None}, "answer", 'needs "answer" or "user"'),
        ({"item": "rioja"}, "item", "was not in that answer"),
        ({"user": "bob"}, "user", "another user"),
        ({"item": "a\x00"}, "item", "control character"),
        ({"item": "\ud800"}, "item", "control character"),
        ({"event": " "}, "event", "1 to 500"),
        ({"itme": "brie"}, "itme", 'did you mean "item"'),
        ({"rating": True}, "rating", "valid number"),
        ({"rating": float("nan")}, "rating", "finite"),
        ({"time": 20240305}, "time", "reads as 1970"),
        ({"time": "20240305100000"}, "time", "reads as 2611"),
        ({"time": "01/02/2024"}, "time", "valid datetime"),
    ],
)
def test_a_bad_event_is_refused_by_field(tmp_path, fault, field, words):
    with Store(tmp_path / "shop.db") as store:
        store.answers.add([shown := answer("ann")])
        good = {"answer": shown.id, "item": "brie", "event": "click"}
        with pytest.raises(InputError, match=words) as refused:
            record(store, good, good | fault)
        assert refused.value.field == f"events[1].{field}"
        assert everything(store.events) == []


def test_a_reader_misses_nothing_among_concurrent_writers(store, location):
    def write(user):
        with Store(location) as own:
            for item in range(25):
                record(own, {"user": user, "item": item, "event": "buy"})

    seen = []
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(write, user) for user in "abcd"]
        while True:
            done = all(writer.done() for writer in writers)
            seen += (page := store.events.after(seen[-1].seq if seen else 0))
            if done and not page:
                break
    assert [writer.exception() for writer in writers] == [None] * 4
    assert len({(each.user, each.item) for each in seen}) == len(seen) == 100


def test_changes_add_up(store):
    row = {"stock": 5, "prefers": {"food": {"fish": -1}}, "name": "Brie"}
    store.items.apply(Change("brie", "patch", {"stock": 0}, {"stock": 5}))
    net = store.items.apply(Change("brie", "patch", {"prefers": {"food": {"veg": 1}}, "name": None}))
    assert net.applied_to(row) == {"stock": 0, "prefers": {"food": {"fish": -1, "veg": 1}}, "name": None}
    assert net.file_cells == {"stock": 5}
    assert store.items.after(0) == [net]
    assert store.items.apply(Change("brie", "put", {"stock": 1})).applied_to(row) == {"stock": 1}
    assert store.items.apply(Change("brie", "delete")).applied_to(row) is None
    assert store.items.apply(Change("brie", "patch", {"stock": 2})).applied_to(row) == {"stock": 2}
    assert len(store.items.after(net.seq)) == 1
    assert store.users.after(0) == []


def test_erasing_a_user_leaves_nothing_of_theirs(store, location):
    named, unnamed, others = answer("ann-secret"), answer(), answer("bob")
    store.answers.add([named, unnamed, others])
    store.users.apply(Change("ann-secret", "put", {"age": 30}))
    record(
        store,
        {"answer": named.id, "item": "brie", "event": "click"},
        {"answer": unnamed.id, "item": "brie", "event": "click"},
        {"answer": unnamed.id, "user": "ann-secret", "item": "brie", "event": "buy"},
        {"answer": others.id, "item": "brie", "event": "click"},
    )
    assert store.erase_user("ann-secret")
    assert [each.id for each in everything(store.answers)] == [others.id]
    assert [each.user for each in everything(store.events)] == ["bob"]
    # What another server still had on its way is dropped.
    store.answers.add([answer("ann-secret")])
    late = {"user": "ann-secret", "item": "brie", "event": "buy"}
    assert record(store, late, late | {"answer": named.id}, late | {"user": "bob"}) == (1, 0, 2)
    with pytest.raises(InputError, match="no user"):
        store.users.apply(Change("ann-secret", "patch", {"age": 31}))
    assert {each.user for each in (*everything(store.answers), *everything(store.events))} == {"bob"}
    assert [(each.cells, "ann" in each.id) for each in store.users.after(0)] == [({}, False)]
    if store.database.is_sqlite:
        assert b"ann-secret" not in b"".join(file.read_bytes() for file in Path(location).parent.iterdir())
    assert not store.erase_user("ann-secret")
    store.users.apply(Change("ann-secret", "put"))
    assert record(store, late) == (1, 0, 0)


def test_old_answers_expire_and_their_events_stay(store):
    old, recent = [answer("ann", days_ago=91) for _ in range(7)], answer(days_ago=89)
    store.answers.add([*old, recent])
    record(store, {"answer": old[0].id, "item": "brie", "event": "buy"})
    assert store.expire() == 7
    assert [each.id for each in everything(store.answers)] == [recent.id]
    assert len(store.events.of_user("ann", most=10)) == 1


def test_a_checkpoint_replaces_the_last(store):
    assert store.checkpoint("model") is None
    store.save_checkpoint("model", b"\x00old")
    store.save_checkpoint("model", b"\x00new")
    assert store.checkpoint("model") == b"\x00new"


def test_answers_that_do_not_wait_are_logged_together(store):
    first, second = answer(), answer("ann")
    assert not store.answers.add([first], wait=False)
    store.answers.add([second], wait=False)
    assert store.answers.backlog == 2
    assert store.answers.settle()
    assert [each.id for each in everything(store.answers)] == [first.id, second.id]
