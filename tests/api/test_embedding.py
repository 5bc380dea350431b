"""Grundy inside somebody's program: their objects, their processes."""

import copy
import pickle
from decimal import Decimal
from uuid import UUID

import numpy as np
import pandas as pd
import polars as pl
import pytest

import grundy

BARE = "facets: {kind: {values: [toy, book]}}"
ITEMS = pl.DataFrame({"item": [1, 2, 3, 4], "name": ["Ball", "Kite", "Emma", "Ivanhoe"]}).with_columns(
    kind=pl.Series(["toy", "toy", "book", "book"])
)


@pytest.fixture
def shop(write):
    return grundy.load(write("shop.yaml", BARE), items=ITEMS)


def test_a_row_of_a_frame_is_a_profile(travel):
    row = pd.DataFrame({"user": ["traveller-007"], "age": [15], "job": [None]}).iloc[0]
    assert travel.infer(row) == travel.session(row).model == travel.infer(row.to_dict())
    assert "minor" in travel.infer(row).stereotypes


@pytest.mark.filterwarnings("error")
def test_numbers_and_ids_as_numpy_and_databases_give_them(travel):
    for kind in (np.float32, Decimal):
        assert travel.infer({"age": kind(15), "max_price": kind("nan")}) == travel.infer({"age": 15})
    assert travel.profile({"user": UUID(int=1), "age": 15}).user == str(UUID(int=1))


def test_a_table_of_ids_names_known_users(travel):
    ids = ["traveller-007", "traveller-008"]
    profiles, table = [{"user": each} for each in ids], pl.DataFrame({"user": ids})
    assert travel.infer_many(table, details=True).equals(travel.infer_many(profiles, details=True))
    assert travel.advisor.recommend_many(table).equals(travel.advisor.recommend_many(profiles))
    assert travel.infer_many(pl.DataFrame({"user": ["new"]}), details=True)["stereotypes"].to_list() == [[]]


def test_a_series_of_ratings_is_not_taken_for_items(shop):
    rated = pd.DataFrame({"user": ["a", "b"], "item": [1, 3], "rating": [4, 2]})
    for recommend in (
        lambda history: shop.advisor.recommend({"history": history}),
        grundy.fit("popular", rated).recommend,
    ):
        for ambiguous in (rated.set_index("item")["rating"], pd.Series({1: 4, 3: 2})):
            with pytest.raises(grundy.InputError, match="to_dict"):
                recommend(ambiguous)
        assert recommend(rated[rated.user == "b"]["item"]) == recommend([3])


def test_ids_may_be_numbers(shop):
    assert [shop.advisor.title(3), shop.advisor.title(3.0)] == ["Emma", "Emma"]
    assert shop.advisor.why({}, 3.0).subject == "3"


def test_rate_takes_one_item_or_a_list(travel):
    session = travel.session()
    session.rate(liked="camino")
    session.rate(["alps-ski"], disliked="ibiza-clubs")
    assert session.profile["history"] == {"camino": 5, "alps-ski": 5, "ibiza-clubs": 1}


def test_without_a_scale_a_history_takes_words_and_no_numbers(shop):
    session = shop.session()
    session.rate(liked=[1])
    with pytest.raises(grundy.InputError, match="no scale"):
        session.rate({3: 2})
    session.rate({3: "Dislike"})
    assert session.profile["history"] == {"1": "like", "3": "dislike"}
    assert session.corrected_beliefs["kind"]["toy"] > 0 > session.corrected_beliefs["kind"]["book"]
    session.rate(disliked=[1])
    assert max(session.corrected_beliefs["kind"].values()) < 0


def test_a_session_keeps_the_tables_apart_from_what_it_is_told(travel):
    session = travel.session({"user": "traveller-007", "max_price": 900})
    session.tell(user="traveller-008")
    assert session.profile == travel.session({"user": "traveller-008", "max_price": 900}).profile
    session.forget("age")
    session.tell(job="nurse")
    assert "age" not in session.profile and session.next_question().key == "age"


def test_a_session_can_be_copied(shop, travel):
    session = shop.session({"prefers": {"kind": {"book": 1}}})
    assert pickle.loads(pickle.dumps(session)).recommend() == session.recommend()
    session = travel.session({"age": 30, "job": None})
    twin = copy.copy(session)
    assert twin.profile == session.profile
    twin.tell(age=15, job="pupil")
    assert session.profile == {"age": 30, "job": None}
