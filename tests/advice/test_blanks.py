"""A blank in a profile makes a known user's answer unknown, but lifts no ban or requirement."""

import pytest

import grundy

KNOWLEDGE = """
data: {items: items.csv, users: users.csv}
attributes:
  age: {type: number, years_since: birth_year}
  allergies: {type: set, values: [nuts]}
  budget: {type: number}
  job: {type: choice, values: [cook, none]}
facets:
  holds: {values: [nuts, rum, meat], taste: false}
require: [item.cost <= budget]
stereotypes:
  minor: {triggers: [{when: age < 18}]}
  sober: {triggers: [{when: fits(minor)}], forbids: {holds: [rum]}}
  careful: {forbids: {holds: [nuts]}}
  allergic: {is_a: [careful], triggers: [{when: '"nuts" in allergies'}]}
  vegetarian: {forbids: {holds: [meat]}}
"""
ITEMS = "item,holds,cost\nbun,none,1\nbrownie,nuts,1\nbaba,rum,1\npie,meat,1\ntorte,none,30\n"
USERS = "user,age,allergies,budget,job,is\nann,12,nuts,5,cook,vegetarian\nbob,40,none,50,cook,\n"


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("blanks")
    for name, text in {"cakes.yaml": KNOWLEDGE, "items.csv": ITEMS, "users.csv": USERS}.items():
        (folder / name).write_text(text)
    return grundy.load(folder / "cakes.yaml")


@pytest.mark.parametrize("blank", [None, "", "?", float("nan")])
def test_blanks_lift_nothing(kb, blank):
    form = dict.fromkeys(["Age", "birth_year", "allergies", "budget", "job", "is"], blank) | {"user": "ann"}
    assert [each.item for each in kb.advisor.recommend(form)] == ["bun"]
    assert [each.item for each in kb.session(form).recommend()] == ["bun"]
    assert kb.advisor.recommend_many([form])["item"].to_list() == ["bun"]


@pytest.mark.parametrize(
    ("told", "item"),
    [
        ({"allergies": []}, "brownie"),
        ({"allergies": "none"}, "brownie"),
        ({"age": 30}, "baba"),
        ({"age": None, "birth_year": 1980}, "baba"),
        ({"budget": 30}, "torte"),
        ({"is_not": ["vegetarian"]}, "pie"),
    ],
)
def test_another_value_does(kb, told, item):
    assert {each.item for each in kb.advisor.recommend({"user": "ann"} | told)} == {"bun", item}


def test_a_blank_makes_any_other_answer_unknown(kb):
    assert kb.profile({"user": "bob", "age": None, "job": None}).attributes.keys() == {"allergies", "budget"}
    assert kb.profile({"user": "bob", "job": "none"}).attributes["job"] == "none"
