import time
from dataclasses import replace

from grundy.store import LoggedAnswer, new_answer_id, person_key, read_events


def answer(user=None, items=("brie", "cava"), days_ago=0, visitor=None, **others):
    logged = LoggedAnswer(
        id=new_answer_id(),
        time=time.time() - days_ago * 86_400,
        user=user,
        visitor=visitor,
        person=person_key(user or visitor or "somebody"),
        revision="r1",
        variant=None,
        knowledge="k1",
        rival=None,
        items=list(items),
        stereotypes={"novice": 0.8},
        profile={"age": 30, "note": "a\x00b €"},
        details={"reasons": [[0.5, "stereotypes", f"for {item}"] for item in items]},
    )
    return replace(logged, **others)


def record(store, *events):
    return store.events.record(read_events(list(events)))


def everything(log):
    rows = []
    while page := log.after(rows[-1].seq if rows else 0):
        rows += page
    return rows
