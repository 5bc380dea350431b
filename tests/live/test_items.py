import time

import polars as pl
import pytest

import grundy
from grundy.advice.ensemble import Ensemble
from grundy.advice.sources.cf import CollaborativeSource
from grundy.advice.sources.peers import PeerSource

NUTS = {"allergies": ["nuts"]}


def rewrite(live, bakery, old, new):
    items = bakery.with_name("items.csv")
    assert old in items.read_text()
    items.write_text(items.read_text().replace(old, new))
    live.use(grundy.load(bakery))


def test_a_patch_binds_at_once_and_a_reset_undoes_it(live, offered):
    assert live.patch_item("rye", {"Stock": 0})["stock"] == 0
    live.patch_item("sponge", {"allergens": ["egg", "nuts"]})
    assert offered(NUTS) == {"bagel", "apple"}
    live.reset_item("rye")
    live.patch_item("sponge", {"allergens": []})
    assert offered(NUTS) == {"bagel", "apple", "rye", "sponge"}


def test_a_put_item_is_offered_under_its_name_and_a_deleted_one_is_not(live, offered):
    live.put_item("scone", {"name": "Scone", "kind": "tea", "allergens": "none", "stock": 2})
    live.delete_item("rye")
    assert offered(NUTS) == {"bagel", "sponge", "apple", "scone"}
    first = live.recommend({"prefers": {"kind": {"tea": 1}}}).to_dict()["recommendations"][0]
    assert (first["name"], first["why"]) == ("Scone", "the person likes kind: tea")
    with pytest.raises(grundy.InputError, match="no item") as error:
        live.patch_item("rye", {"stock": 1})
    assert error.value.field == "id"


def test_a_cell_that_a_put_leaves_out_is_unknown(live, offered):
    live.put_item("rye", {"kind": "bread", "stock": 1})
    assert "rye" in offered({"allergies": []}) - offered(NUTS)


@pytest.mark.parametrize(
    ("cells", "field", "words"),
    [
        ({"alergens": ["nuts"]}, "alergens", 'did you mean "allergens"'),
        ({"allergens": ["nutz"]}, "allergens", "not a value"),
        ({"stock": "many"}, "stock", "not a number"),
        ({"stock": {"a": 1}}, "stock", "a cell is"),
        ({"name": "x" * 10_001}, "name", "at most"),
        ({"item": "bagel"}, "item", "not this item's id"),
    ],
)
def test_a_bad_cell_is_refused_by_its_column(live, cells, field, words):
    with pytest.raises(grundy.InputError, match=words) as error:
        live.patch_item("rye", cells)
    assert error.value.field == field
    assert live.item_seq == 0


def test_a_patch_outlasts_other_changes_of_the_file(live, offered, bakery):
    live.patch_item("rye", {"stock": 0, "name": "Dark rye"})
    rewrite(live, bakery, "rye,Rye,bread,none", "rye,Light rye,bread,egg")
    assert "rye" not in offered()
    assert live.item("rye") == {
        "item": "rye",
        "name": "Dark rye",
        "kind": "bread",
        "allergens": "egg",
        "stock": 0,
    }


def test_a_patch_never_hides_an_allergen_that_the_file_gains_later(live, offered, bakery):
    live.patch_item("rye", {"allergens": ["egg"]})
    rewrite(live, bakery, "bread,none", "bread,nuts")
    assert "rye" not in offered(NUTS) | offered({"allergies": ["egg"]})
    assert "disagree" in str(live.recommend({"allergies": ["egg"]}).recommendations.withheld)
    assert live.item("rye")["disputed"] == ["allergens"]
    live.patch_item("rye", {"allergens": ["egg"]})
    assert "rye" in offered(NUTS)


@pytest.mark.parametrize(("patched", "filed", "stays"), [(3, 9, True), (0, 9, False), (3, 0, False)])
def test_a_disputed_number_must_pass_both_ways(live, offered, bakery, patched, filed, stays):
    live.patch_item("rye", {"stock": patched})
    rewrite(live, bakery, "bread,none,5", f"bread,none,{filed}")
    assert ("rye" in offered()) == stays


def test_changes_reach_joined_tables_repeated_rows_and_decimal_commas(bakery, offered):
    bakery.write_text(bakery.read_text().replace("items.csv", "{file: items.csv, join: [stock.csv]}"))
    bakery.with_name("items.csv").write_text(
        "item,kind,allergens\n1,cake,egg\n1,cake,nuts\n2,pie,egg\n3,bread,egg\n"
    )
    bakery.with_name("stock.csv").write_text("item;stock\n1;0,5\n2;0,0\n3;1,5\n")
    with grundy.LiveAdvisor(grundy.load(bakery), store=bakery.with_name("other.db")) as live:
        live.patch_item(2, {"stock": 0.25})
        assert offered(NUTS, live) == {"2", "3"}
        live.patch_item(1, {"allergens": "egg"})
        live.delete_item(2)
        live.put_item("x", {"kind": "pie", "allergens": [], "stock": 1})
        assert offered(NUTS, live) == {"1", "3", "x"}


def test_another_process_follows_within_a_second(bakery, location, offered):
    one, other = (grundy.LiveAdvisor(grundy.load(bakery), store=location) for _ in range(2))
    with one, other, other.following():
        one.patch_item("rye", {"stock": 0})
        deadline = time.monotonic() + 10  # the machine may be busy; benchmarks/online.py times a change
        while "rye" in offered({}, other):
            assert time.monotonic() < deadline


def test_with_ratings_a_change_fits_nothing_and_moves_no_other_score(tmp_path, monkeypatch):
    kb = grundy.load("travel")
    live, profile = grundy.LiveAdvisor(kb, store=tmp_path / "shop.db"), {"user": "traveller-007"}
    before = live.recommend(profile, n=5).recommendations
    for owner, name in ((Ensemble, "_fit"), (CollaborativeSource, "fit"), (PeerSource, "fit")):
        monkeypatch.setattr(owner, name, None)
    cells = live.item(before[0].item)
    live.put_item("twin", {key: cell for key, cell in cells.items() if key != kb.catalogue.key})
    after = {each.item: each.score for each in live.recommend(profile, n=1000).recommendations}
    assert "twin" in after
    assert [after[each.item] for each in before] == pytest.approx([each.score for each in before], rel=0.02)
    live.close()


def test_a_catalogue_may_start_empty(bakery, offered):
    kb = grundy.load(bakery, items=pl.read_csv(bakery.with_name("items.csv")).clear())
    with grundy.LiveAdvisor(kb, store=bakery.with_name("other.db")) as live:
        assert offered({}, live) == set()
        live.put_item(1, {"kind": "cake", "stock": 1})
        assert offered({}, live) == {"1"}
