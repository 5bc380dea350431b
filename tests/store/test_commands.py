"""`learn`, `tune`, `audit` and `evaluate` on a store."""

import json
import random

import pytest

import grundy
from grundy.store import Store
from tests.service.grocer import KNOWLEDGE, write_grocer


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """The older pick wine, and above all one that only the store has. Lists are drawn at random."""
    folder, rng = tmp_path_factory.mktemp("shop"), random.Random(0)
    kb = grundy.load(source := write_grocer(folder))
    with grundy.LiveAdvisor(kb, folder / "shop.db") as live:
        live.put_item("wine-new", {"kind": "wine", "allergens": [], "stock": 5})
        items, events = [*kb.catalogue.index, "wine-new"], []
        for n in range(900):
            young = n % 2
            profile = {
                "age": (20 if young else 50) + n % 10,
                "allergies": ["milk"] * (n % 300 == 1),
            }
            answer = live.recommend(profile | {"user": f"u{n % 300}"}, 4, among=rng.sample(items, 4))
            for each in answer.recommendations:
                if rng.random() < (0.7 if each.item.startswith("snack" if young else "wine") else 0.05):
                    events.append({"answer": answer.id, "item": each.item, "event": "buy"})
        live.record(events)
    return source, folder / "shop.db"


def test_learn(shop, run, tmp_path):
    source, store = shop
    output = tmp_path / "learned.yaml"
    result = run(
        "learn",
        "--store",
        store,
        "--items",
        source.with_name("goods.csv"),
        "--attributes",
        "age",
        "-o",
        output,
    )
    assert result.exit_code == 0, result.output
    beliefs = [grundy.load(output).infer({"age": age}).beliefs["kind"] for age in (20, 60)]
    assert [max(each, key=each.get) for each in beliefs] == ["snack", "wine"]
    assert "also an input" in run("learn", "--store", store, "-o", store, "--force").stderr


@pytest.mark.parametrize("options", [["-m", "popular"], ["--protocol", "cold-start", "--likes", "0"]])
def test_evaluate(shop, run, options):
    result = run("evaluate", "--store", shop[1], "--runs", 2, *options)
    assert (result.exit_code, "The store." in result.stdout) == (0, True), result.output


def test_tune_sees_the_stored_items_and_bears_a_value_that_is_gone(shop, run):
    source, store = shop
    (edited := source.with_name("edited.yaml")).write_text(
        KNOWLEDGE.replace(
            "allergies: {type: set, values: [nuts, milk]}", "allergies: {type: set, values: [nuts]}"
        )
    )
    result = run("tune", edited, "--store", store, "--write")
    assert "allergies can no longer be" in result.stderr
    assert "wine-new" not in result.stderr
    assert grundy.load(edited).infer({"age": 60}).beliefs.get("kind", {}).get("cheese", 0) < 0.5


def test_audit(shop, run):
    result = run("audit", shop[0], "--store", shop[1], "--json")
    audit = json.loads(result.stdout)
    assert (audit["people"], [each["value"] for each in audit["refuted"]]) == (300, ["cheese"])


def test_the_exported_log_reads_back(shop, run, tmp_path):
    source, store = shop
    assert run("export", store, "-o", tmp_path / "out", "--log").exit_code == 0
    (declared := source.with_name("declared.yaml")).write_text(
        KNOWLEDGE.replace("{click:", "{shown: 0, click:")
    )
    audit = json.loads(run("audit", declared, "--feedback", tmp_path / "out/log.csv", "--json").stdout)
    assert (audit["people"], [each["value"] for each in audit["refuted"]]) == (300, ["cheese"])


def test_a_store_without_events_and_a_call_with_two_sources(shop, run, tmp_path):
    Store(empty := tmp_path / "empty.db").close()
    assert "no event has been recorded" in run("tune", shop[0], "--store", empty).stderr
    assert run("tune", shop[0], "--store", empty, "--feedback", shop[0]).exit_code == 2
    assert run("tune", shop[0]).exit_code == run("evaluate").exit_code == 2
