import numpy as np
import polars as pl
import pytest

import grundy


def test_scores_are_signed_cosines_between_weighted_features(ratings, catalogue):
    has = np.array(
        [
            [genre in genres for genre in ("drama", "comedy", "crime", "short")]
            for genres in catalogue["genres"]
        ]
    )
    vectors = has * np.log1p(32 / has.sum(axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    expected = vectors @ (vectors[0] - vectors[1] - vectors[2] / 3) / (7 / 3)
    found = grundy.fit("content", ratings, items=catalogue).recommend({"i00": 5, "i01": 1, "i02": 3}, n=99)
    assert {each.item: each.score for each in found} == pytest.approx(
        {f"i{i:02}": expected[i] for i in range(3, 32)}, abs=1e-6
    )
    assert [reason.name for reason in found[0].because] == ["genres: short", "genres: drama"]
    assert sum(reason.weight for reason in found[0].because) == pytest.approx(found[0].score)


def test_an_item_that_nobody_rated_is_offered_and_can_be_liked(ratings, catalogue):
    model = grundy.fit("content", ratings, items=catalogue)
    assert "i30" in [each.item for each in model.recommend(["i03"], n=99)]
    assert model.recommend(["i31"], n=1)[0].item == "i01"


def test_columns_of_each_kind_become_features(ratings):
    items = pl.DataFrame(
        {"item": [f"i{item:02}" for item in range(20)], "year": range(1980, 2000)}
    ).with_columns(
        long=pl.Series(["yes", "no"] * 10),
        land=pl.Series(["Peru", "PERU", None, "Mali"] * 5),
        plot=pl.Series([f"a b c d tale{item} of whales" for item in range(20)]),
    )
    features = grundy.fit("content", ratings, items=items).item_features.features.names
    assert features[:5] == ["land: Mali", "land: PERU", "long", "plot: whales", "year: 1980 to 1983"]
    assert grundy.fit("content", ratings, items=items, attributes="long").item_features.features.names == [
        "long"
    ]


@pytest.mark.parametrize(
    ("items", "words"),
    [
        (None, "needs a table"),
        (pl.DataFrame({"item": ["x", "y"], "genre": "sf"}), "none of its items is in the ratings"),
        (pl.DataFrame({"item": ["i00", "i01"], "title": ["A", "B"]}), "no two items share"),
    ],
)
def test_a_useless_table_is_refused(ratings, items, words):
    with pytest.raises(grundy.InputError, match=words):
        grundy.fit("content", ratings, items=items)
