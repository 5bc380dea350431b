"""A row with too few cells may lack its last ones, or one in the middle."""

import pytest

import grundy
from grundy.errors import InputWarning

KNOWLEDGE = """
data: {items: items.csv, users: users.csv}
attributes:
  allergies: {type: set, values: [nuts, egg]}
  nickname: {type: text}
facets:
  kind: {values: from_data}
  allergens: {values: from_data, taste: false}
require: [not (item.allergens overlaps allergies)]
stereotypes: {}
"""
ITEMS = """item,kind,allergens,price,notes
brownie,cake,nuts|egg,3,"rich, dark"
sponge,cake,egg,2,light
pecan,pie,nuts,4,
apple,pie,none,4,
"""
USERS = "user,nickname,allergies\nann,Annie,nuts\nbob,Bobby,egg\n"


@pytest.fixture
def safe(tmp_path):
    """The items that somebody who is allergic to nuts is offered, given more rows of the tables."""

    def offered(items="", users="", separator=",", head=ITEMS):
        for name, text in {"items.csv": head + items, "users.csv": USERS + users}.items():
            (tmp_path / name).write_text(text.replace(",", separator))
        (tmp_path / "cakes.yaml").write_text(KNOWLEDGE)
        return {each.item for each in grundy.load(tmp_path / "cakes.yaml").advisor.recommend({"user": "ann"})}

    return offered


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "row", ["tart,nuts,3,new", "tart,nuts,3,", "tart,nuts,3", "tart,cake,3", '"tart",nuts,3']
)
def test_an_item_whose_cells_may_have_moved_is_withheld(safe, row, separator):
    with pytest.warns(InputWarning, match="items.csv, row 6: too few cells"):
        assert safe(row + "\n", separator=separator) == {"sponge", "apple"}


def test_a_moved_cell_is_found_though_the_next_one_fits(safe):
    head = "item,kind,allergens,traces\nsponge,cake,egg,\nbrownie,cake,nuts,milk\n"
    with pytest.warns(InputWarning, match='"nuts" may not belong under "kind"'):
        assert safe("tart,nuts,egg\n", head=head) == {"sponge"}


@pytest.mark.filterwarnings("error::grundy.errors.InputWarning")
@pytest.mark.parametrize("row", ["tart,pie,egg,3", "tart,pie,egg", "tart,flan,sesame,3", "tart,pie,none,"])
def test_last_cells_may_be_left_off(safe, row):
    assert safe(row + "\n") == {"sponge", "apple", "tart"}


def test_among_users_it_is_an_error(safe):
    with pytest.raises(grundy.InputError, match='row 4: too few cells, so "nuts" may not belong under "nick'):
        safe(users="cat,nuts\n")
