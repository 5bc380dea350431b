import pytest

import grundy

KNOWLEDGE = """
data: {items: items.csv, users: users.csv}
feedback: {click: 0.3, buy: 1, returned: -1}
attributes:
  age: {type: number}
  allergies: {type: set, values: [nuts, egg]}
  season: {type: choice, values: [winter, summer], context: true}
  complaint: {type: event}
facets:
  kind: {values: from_data}
  allergens: {values: [nuts, egg], taste: false}
require:
  - item.stock > 0
  - not (item.allergens overlaps allergies)
stereotypes:
  young:
    triggers: [{when: age < 30}]
    ratings: {kind: {cake: 0.6}}
  old:
    triggers: [{when: age >= 60}]
    ratings: {kind: {bread: 0.8}}
  cross:
    triggers: [{when: complaint > 0}]
    forbids: {kind: [pie]}
"""
ITEMS = """item,name,kind,allergens,stock
rye,Rye,bread,none,5
bagel,Bagel,bread,egg,5
brownie,Brownie,cake,nuts|egg,5
sponge,Sponge,cake,egg,5
apple,Apple pie,pie,none,5
pecan,Pecan pie,pie,nuts,5
"""
USERS = "user,age,allergies\nann,25,nuts\nbob,70,none\n"


@pytest.fixture
def bakery(tmp_path):
    """A knowledge base's file, with its tables beside it."""
    for name, text in {"bakery.yaml": KNOWLEDGE, "items.csv": ITEMS, "users.csv": USERS}.items():
        (tmp_path / name).write_text(text)
    return tmp_path / "bakery.yaml"


@pytest.fixture
def live(bakery):
    with grundy.LiveAdvisor(grundy.load(bakery), store=bakery.with_name("shop.db")) as advisor:
        yield advisor


@pytest.fixture
def offered(live):
    def items(profile=None, advisor=live, **options):
        return {each.item for each in advisor.recommend(profile or {}, n=100, **options).recommendations}

    return items
