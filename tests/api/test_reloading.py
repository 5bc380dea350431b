import gc
import shutil
import threading
import time
import weakref
from datetime import date
from types import SimpleNamespace

import polars as pl
import pytest

import grundy
from grundy.api import reloading, watching
from grundy.api.reloading import Reloader
from grundy.api.revision import revision_of

SHOP = """\
version: 1
data: {items: goods.csv, users: users.csv, ratings: ratings.csv, events: events.csv}
attributes:
  age: {type: number}
  visits: {type: event}
facets:
  contains: {values: [flour, alcohol]}
stereotypes:
  # Children
  minor:
    triggers: [{when: age < 18}]
    ratings: {contains: {flour: 0.55}}
    forbids: {contains: [alcohol]}
"""
TABLES = {
    "goods.csv": "item,contains\nbread,flour\nbaba,flour|alcohol\n",
    "users.csv": "user,age\nann,9\nbob,40\n",
    "ratings.csv": "user,item,rating\nann,bread,5\nbob,baba,5\nbob,bread,1\n",
    "events.csv": "user,event\nann,visits\n",
}


@pytest.fixture
def shop(write):
    for name, text in TABLES.items():
        write(name, text)
    return write("shop.yaml", SHOP)


@pytest.fixture
def clock(monkeypatch):
    time = SimpleNamespace(now=0.0, monotonic=lambda: time.now)
    monkeypatch.setattr(watching, "time", time)
    return time


def settled(reloader):
    reloader.refresh()
    reloader.refresh()
    return reloader.snapshot


def offered(snapshot):
    return [each.item for each in snapshot.kb.advisor.recommend({"age": 9})]


def test_the_revision_is_of_the_content_alone(shop, tmp_path_factory):
    reloader = Reloader(shop)
    first = reloader.snapshot
    copy = shutil.copytree(shop.parent, tmp_path_factory.mktemp("elsewhere") / "copy")
    assert revision_of(grundy.load(copy).data) == first.revision
    shop.write_text(SHOP.replace("0.55", "0.6"))
    assert settled(reloader).revision != first.revision
    shop.write_text(SHOP)
    assert settled(reloader).revision == first.revision


def test_the_revision_covers_frames(shop):
    frames = [pl.DataFrame({"item": ["x"], "contains": [each]}) for each in ("flour", "flour", "alcohol")]
    one, same, other = (revision_of(grundy.load(shop, items=frame).data) for frame in frames)
    assert one == same != other


@pytest.mark.parametrize(
    ("name", "row"),
    [("goods", "bun,flour"), ("users", "cy,7"), ("ratings", "ann,baba,1"), ("events", "bob,visits")],
)
def test_every_table_is_followed(shop, name, row):
    reloader = Reloader(shop)
    before = reloader.snapshot
    with shop.with_name(f"{name}.csv").open("a") as file:
        file.write(f"{row}\n")
    reloader.refresh()  # once, since a log that only grows is not waited for
    assert reloader.snapshot.revision != before.revision and reloader.snapshot.kb is not before.kb


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("shop.yaml", SHOP),
        ("shop.yaml", SHOP.replace("# Children", "# Children\n  # and\n  # all\n  # under age" + "." * 50)),
        ("goods.csv", TABLES["goods.csv"]),
        ("goods.csv", TABLES["goods.csv"].replace("bread", "bread-with-a-much-longer-name")),
    ],
    ids=["yaml", "longer yaml", "table", "longer table"],
)
def test_no_beginning_of_a_file_lifts_a_ban(shop, clock, name, whole):
    reloader, path = Reloader(shop), shop.with_name(name)
    for length in range(len(whole) - 30, len(whole)):
        path.write_text(whole[:length])
        settled(reloader)
        clock.now += 5
        assert "baba" not in offered(settled(reloader)), whole[:length]
    path.write_text(whole[:-9])
    assert settled(reloader).waiting == (path,) and reloader.snapshot.stale
    path.write_text(whole)
    assert not settled(reloader).stale


def test_a_newly_named_table_may_be_half_written_too(shop, clock):
    reloader, wares = Reloader(shop), shop.with_name("wares.csv")
    wares.write_text(TABLES["goods.csv"].removesuffix("|alcohol\n"))
    shop.write_text(SHOP.replace("goods", "wares"))
    settled(reloader)
    assert offered(waiting := settled(reloader)) == ["bread"] and waiting.waiting == (wares,)
    wares.write_text(TABLES["goods.csv"] + "bun,flour\n")
    assert sorted(offered(settled(reloader))) == ["bread", "bun"]


def test_a_file_that_stays_shorter_goes_into_service(shop, clock):
    reloader = Reloader(shop)
    shop.with_name("users.csv").write_text("user,age\nann,10\n")
    assert settled(reloader).stale
    clock.now += 9
    assert (
        not settled(reloader).stale and reloader.snapshot.kb.profile({"user": "ann"}).attributes["age"] == 10
    )


@pytest.mark.parametrize(("old", "new"), [("  # Children\n", ""), ("0.55", "0.5")])
def test_an_edit_that_shortens_the_yaml_is_not_waited_for(shop, clock, old, new):
    reloader = Reloader(shop)
    before = reloader.snapshot.revision
    shop.write_text(SHOP.replace(old, new))
    assert settled(reloader).revision != before


def test_a_file_that_is_rewritten_during_the_reload_is_not_used(shop, clock, monkeypatch):
    reloader, load = Reloader(shop), watching.load_knowledge

    def load_then_cut(home):
        shop.with_name("goods.csv").write_text(TABLES["goods.csv"].removesuffix("|alcohol\n"))
        return load(home)

    monkeypatch.setattr(watching, "load_knowledge", load_then_cut)
    shop.write_text(SHOP.replace("0.55", "0.65"))
    assert offered(settled(reloader)) == ["bread"]


def test_years_of_birth_are_read_again_each_day(shop, monkeypatch):
    shop.write_text(SHOP.replace("{type: number}", "{type: number, years_since: born}"))
    shop.with_name("users.csv").write_text("user,born\nann,2010-06-02\nbob,1980-01-01\n")
    reloader = Reloader(shop)
    before = reloader.snapshot
    monkeypatch.setattr(reloading, "today", lambda: date(2099, 1, 1))
    after = settled(reloader)
    assert after.kb is not before.kb and after.revision == before.revision
    assert settled(reloader).kb is after.kb


def test_a_fault_in_a_table_points_at_its_row(shop):
    reloader, users = Reloader(shop), shop.with_name("users.csv")
    users.write_text("user,age\nann,9\nbob,forty\n")
    (error,) = settled(reloader).errors
    assert (error.file, error.line) == (str(users), 3) and "forty" in error.message


@pytest.mark.parametrize("name", ["shop.yaml", "goods.csv"])
def test_watching_follows_links(shop, tmp_path_factory, name):
    link, elsewhere = shop.with_name(name), tmp_path_factory.mktemp("elsewhere")
    link.symlink_to(link.rename(elsewhere / name))
    next(saves := watching.saves(shop.parent))

    def is_noticed():
        (waiter := threading.Thread(target=next, args=(saves,), daemon=True)).start()
        waiter.join(20)
        return not waiter.is_alive()

    time.sleep(0.01)  # so that the time of the file differs
    (elsewhere / name).write_text(link.read_text() + "\n")
    assert is_noticed()
    other = shutil.copy(link, elsewhere / "other")
    link.unlink()
    link.symlink_to(other)
    assert is_noticed()


def test_reloads_leave_nothing_behind(shop):
    count = 25  # the benchmark does 1,000
    reloader, old = Reloader(shop), weakref.WeakSet()

    def objects_after(names):
        for name in names:
            shop.write_text(SHOP.replace("minor:", f"{name}:"))
            kb = settled(reloader).kb
            kb.advisor.recommend({"age": 9, "history": ["bread"]}, 1)
            kb.session({"age": 9}).why(name)
            old.add(kb)
        gc.collect()
        return len(gc.get_objects())

    before = objects_after(["a", "b", "c"])
    assert objects_after(f"s{at}" for at in range(count)) - before < count
    assert len(old) == 1
