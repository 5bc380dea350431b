"""Ratings and saved models on their way in."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import grundy
from grundy.cf.linear.ease import Ease, EaseConfig
from grundy.cf.neighbours.ib import ItemBasedConfig
from grundy.tables.index import IdIndex


def test_the_latest_of_repeated_ratings_wins_and_ids_are_tidied():
    ratings = pl.DataFrame({"user": ["a", "a", "b"], "item": ["x", "x", "y"], "rating": [1, 4, 2]})
    assert grundy.fit("item-mean", ratings).predict("a", "x") == 4
    assert grundy.fit("item-mean", ratings.with_columns(item=pl.Series([" x", "7.0", "x"]))).items.names == [
        "7",
        "x",
    ]


@pytest.mark.parametrize(("typed", "meant"), [("opera", "Opera"), ("0316", "316")])
def test_an_id_in_another_case_or_with_its_zeros_is_suggested(typed, meant):
    model = grundy.fit("ib", pl.DataFrame({"user": "ann", "item": ["Opera", "316"]}))
    with pytest.raises(grundy.InputError, match=f'no item "{typed}"; did you mean "{meant}"'):
        model.recommend([typed])


def test_numbers_serve_as_ids():
    columns = {"user": [1, 1, 2], "item": [10, 20, 10], "rating": [5, 5, 1]}
    for frame in pl.DataFrame(columns), pd.DataFrame(columns):
        model = grundy.fit("ib", frame)
        assert model.recommend([10])[0].item == model.recommend({10.0: np.float32(5)})[0].item == "20"
        assert model.predict(np.array([1, 1]), pd.Series([10, 20])).tolist() == [1, 1]


def test_many_ids_are_encoded_in_sorted_order():
    column = pl.Series(np.random.default_rng(0).integers(50_000, size=80_000)).cast(pl.String)
    ids, codes = IdIndex.encode("item", column)
    assert ids.names == sorted(set(column)) and ids.series.gather(codes).equals(column)


def test_a_zero_that_means_not_rated_is_a_like_but_no_opinion():
    ratings = pl.DataFrame({"user": range(12), "item": "x", "rating": [0] * 8 + [8, 8, 10, 10]})
    assert grundy.fit("item-mean", ratings).predict(0, "x") == 9
    assert grundy.fit("popular", ratings).predict(0, "x") == 12


def test_an_item_without_evidence_gets_no_mean():
    ratings = pl.DataFrame({"user": list("aabbc"), "item": list("xyxyz"), "rating": [5, 1, 4, 2, 3]})
    for method in (
        "item-mean",
        "baseline",
        "user-knn",
        "item-knn",
        "ib",
        "lsa",
        "plsa",
        "ease",
        "classifier",
    ):
        assert np.isnan(grundy.fit(method, ratings, min_support=2).predict("a", "z")), method


@pytest.mark.parametrize(
    ("method", "options", "words"),
    [
        ("itemknn", {}, 'did you mean "item-knn"'),
        ("ib", {"k": 0}, "k of ib cannot be"),
        ("ib", {"like": 6}, "the highest rating is 5"),
        ("ib", {"min_support": 99}, "no user has 99 ratings"),
        ("user-knn", {"similarity": "jaccard"}, "'cosine' or 'pearson'"),
    ],
)
def test_bad_calls_are_refused(ratings, method, options, words):
    with pytest.raises(grundy.InputError, match=words):
        grundy.fit(method, ratings, **options)


def test_ratings_cannot_be_predicted_from_likes(ratings):
    for method, options in ("baseline", {}), ("lsa", {"form": "ratings"}):
        with pytest.raises(grundy.InputError, match="needs ratings"):
            grundy.fit(method, ratings.drop("rating"), **options)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("ml-100k/u.data", 100_000),
        ("restaurants/rating_final.csv", 1161),
        ("lastfm/user_artists.dat", 92_834),
    ],
)
def test_public_data_is_fitted_as_it_is(public, name, count):
    model = grundy.fit("ib", public(name))
    assert model.summary()["ratings"] == count and len(model.recommend_to(model.users.names[1])) == 10


def test_a_class_and_its_config_fit_what_a_name_and_options_do(ratings):
    typed, named = grundy.fit(Ease, ratings, EaseConfig(like=3)), grundy.fit("ease", ratings, like=3)
    assert (
        typed.recommend_to("u00")
        == named.recommend_to("u00")
        != grundy.fit(Ease, ratings).recommend_to("u00")
    )
    with pytest.raises(grundy.InputError, match="EaseConfig"):
        grundy.fit(Ease, ratings, ItemBasedConfig())


def test_a_history_is_read_on_the_scale_also_after_saving(ratings, tmp_path):
    grundy.fit("item-knn", ratings, scale=(0, 6), form="ratings").save(tmp_path / "model")
    model = grundy.load_model(tmp_path / "model")
    assert model.recommend({"i00": "like", "i01": "dislike"}) == model.recommend({"i00": 6, "i01": 0})
    with pytest.raises(grundy.InputError, match=r"off the scale \(0 to 6\)"):
        model.recommend({"i00": 7})
