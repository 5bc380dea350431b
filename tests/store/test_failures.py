"""What was acknowledged survives a killed process, a full disk and a crash of the database."""

import resource
import subprocess
import sys
import time

import pytest

from grundy.store import Store, StoreUnavailableError
from grundy.store.settings import StoreSettings
from tests.store.helpers import answer, everything, record

WRITER = """
import itertools, sys
from grundy.store import Store, StoreUnavailableError
store = Store(sys.argv[1])
for batch in itertools.count():
    user = f"{sys.argv[2]}{batch}"
    try:
        store.events.record([{"user": user, "item": str(n), "event": "buy"} for n in range(20)])
    except StoreUnavailableError as error:
        sys.exit(str(error))
    print(user, flush=True)
"""


def writer(location, name, **options):
    command = [sys.executable, "-c", WRITER, location, name]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def assert_whole(location, acknowledged):
    with Store(location) as store:
        users = [event.user for event in everything(store.events)]
        assert acknowledged
        assert set(acknowledged) <= set(users)
        assert len(users) == 20 * len(set(users))
        assert record(store, {"user": "next", "item": "brie", "event": "buy"}) == (1, 0, 0)


def test_killed_writers_lose_no_acknowledged_event(location):
    writers = [writer(location, name) for name in "ab"]
    acknowledged = [each.stdout.readline().strip() for each in writers for _ in range(10)]
    for each in writers:
        each.kill()
    assert_whole(location, acknowledged + [line for each in writers for line in each.stdout.read().split()])


def test_a_full_disk_refuses_and_loses_nothing(tmp_path):
    location = str(tmp_path / "shop.db")
    Store(location).close()
    limited = writer(
        location, "a", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500_000,) * 2)
    )
    acknowledged, message = limited.communicate()
    assert message.startswith(f"{location}: the store cannot be used: ")
    assert_whole(location, acknowledged.split())


def test_a_database_restart(postgres):
    settings = StoreSettings(retry_after=0.05, backlog=3, timeout=20)
    with Store(postgres.new_database(), settings=settings) as store:
        store.answers.add([before := answer()])
        store.answers.flush()
        record(store, {"answer": before.id, "item": "brie", "event": "click"})
        postgres.stop()
        try:
            meanwhile = [answer() for _ in range(4)]
            assert [store.answers.add([each]) for each in meanwhile] == [False] * 4
            click = {"answer": meanwhile[-1].id, "item": "brie", "event": "click"}
            with pytest.raises(StoreUnavailableError):
                record(store, click)
        finally:
            postgres.start()
        assert store.answers.flush()
        time.sleep(settings.retry_after)
        assert record(store, click) == (1, 0, 0)
        assert [each.id for each in everything(store.answers)] == [
            each.id for each in (before, *meanwhile[1:])
        ]
        assert len(everything(store.events)) == 2
