import numpy as np
import polars as pl

from grundy.authoring.verdicts import ItemValuePairs, coded_verdicts, rows_of
from grundy.tables.scale import rating_scale

# Items a, b and c have value 0; c and d have value 1.
ITEMS = ItemValuePairs(["a", "b", "c", "d"], np.array([0, 1, 2, 2, 3]), np.array([0, 0, 0, 1, 1]), 2)
NAN = np.nan


def ratings(*rows):
    return pl.DataFrame(list(rows), schema=["user", "item", "rating"][: len(rows[0])], orient="row")


def rated_verdicts(table, users, items):
    numbers = table["rating"].to_numpy() if "rating" in table.columns else np.ones(len(table))
    codes = rows_of(table["user"], users), rows_of(table["item"], items.ids)
    return coded_verdicts(*codes, numbers, rating_scale(table), len(users), items)


def test_the_verdict_is_the_one_nearest_to_the_mean_opinion():
    table = ratings(
        *[("bo", "a", 5), ("al", "a", 5), ("al", "b", 3), ("bo", "b", 4), ("bo", "c", 1)],
        *[("cy", "d", 2), ("stranger", "a", 5), ("cy", "unlisted", 5)],
    )
    verdicts = rated_verdicts(table, ["al", "bo", "cy", "di"], ITEMS)
    np.testing.assert_equal(verdicts.dense(), [[1, NAN], [0, -1], [NAN, -1], [NAN, NAN]])


def test_without_a_catalogue_each_rating_is_a_verdict():
    table = ratings(("al", "a", 5), ("al", "b", 3), ("bo", "b", 1))
    verdicts = rated_verdicts(table, ["al", "bo"], ItemValuePairs(["a", "b"], np.arange(2), np.arange(2), 2))
    np.testing.assert_equal(verdicts.dense(), [[1, 0], [NAN, -1]])


def test_among_bare_likes_a_value_is_liked_by_those_who_pick_it_more_than_others_do():
    table = ratings(("al", "a"), ("al", "b"), ("bo", "a"), ("bo", "d"), ("cy", "d"))
    verdicts = rated_verdicts(table, ["al", "bo", "cy", "di"], ITEMS)
    np.testing.assert_equal(verdicts.dense(), [[1, 0], [0, 1], [0, 1], [NAN, NAN]])
