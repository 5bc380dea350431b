import json

import numpy as np
import polars as pl
import pytest

from grundy import InputError
from grundy.tables.ids import as_ids, match_ids, near_ids
from grundy.text import as_id

SPELLINGS = {" 7": "7", "7.0": "7", "7,00": "7", "007": "007", '="007"': "007", "'=a": "=a", "1,000": "1,000"}
SPELLINGS |= {"Zoe\u0308": "Zoë", "a\xa0b": "a b", "1.10": "1.10"}


def test_one_id_and_a_column_of_them_have_the_same_normal_form():
    assert (
        list(map(as_id, SPELLINGS)) == as_ids(pl.Series(list(SPELLINGS))).to_list() == [*SPELLINGS.values()]
    )
    for seven in (7, 7.0, [np.float32(7)], np.array([7]), pl.Series([7.0]), "7"):
        assert as_ids(seven).to_list() == ["7"]


def test_ids_match_across_tables_regardless_of_case_and_spacing():
    known = pl.Series(["saw", "Saw II", "ÉLF", "007", "it", "IT"])
    match = match_ids(pl.Series(["SAW", "saw  ii", "élf", "7", "IT", "SAW"]), known, "r.csv")
    assert match.ids.to_list() == ["saw", "Saw II", "ÉLF", "7", "IT", "saw"]
    assert (len(match.respelled), match.unmatched.to_list()) == (3, ["7"])
    with pytest.raises(InputError, match=r'r\.csv: the id "It" could be "IT" or "it"'):
        match_ids(pl.Series(["It"]), known, "r.csv")


def test_lost_zeros_and_punctuation_are_near_misses():
    assert near_ids(["7", "U-1", "70", "u2"], ["007", "u01"]) == {"7": "007", "U-1": "u01"}


def test_a_table_of_items_matches_bare_ratings_in_another_case(run, write):
    ratings = write("r.csv", "user,item,rating\nann,Saw,5\nann,elf,1\nbob,big,5\n")
    items = write("i.csv", "id,name,genre\nsaw,The Blade,horror\nelf,Elf,comedy\nbig,Big,horror\n")
    shown = run("recommend", ratings, "The Blade", "--items", items, "-m", "content", "--json")
    assert [each["item"] for each in json.loads(shown.stdout)] == ["big"]
