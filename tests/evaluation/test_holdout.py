import numpy as np
import polars as pl
import pytest

import grundy
from grundy.evaluation.contenders import contenders
from grundy.evaluation.splits import SPLITS, by_time, folds, leave_one_out
from grundy.tables.interactions import Interactions


def test_folds_test_each_rating_once(ratings):
    splits = list(folds(Interactions.read(ratings), 4, 0))
    assert (sum(split.test for split in splits) == 1).all()
    assert all((split.train != split.test).all() for split in splits)
    assert np.ptp([split.test.sum() for split in splits]) <= 1


def test_one_like_is_left_out_of_each_user_who_has_another(ratings):
    first, second = leave_one_out(Interactions.read(ratings), 2, 0)
    several = ratings.filter(pl.col("rating") >= 4).filter(pl.len().over("user") > 1)["user"].unique().sort()
    hidden = ratings.filter(first.test)
    assert hidden["user"].to_list() == several.to_list() and hidden["rating"].min() == 4
    assert (first.test != second.test).any()


def test_nothing_is_learned_from_the_future(ratings):
    splits = list(by_time(Interactions.read(ratings), 3, 0))
    for train, test in splits:
        assert ratings.filter(train)["time"].max() < ratings.filter(test)["time"].min()
    assert sum(split.test.sum() for split in splits) == pytest.approx(len(ratings) / 2, abs=1)


@pytest.mark.filterwarnings("ignore:the ratings have no")
@pytest.mark.parametrize("split", SPLITS)
def test_figures_equal_those_of_a_fit_on_the_training_rows_alone(ratings, split):
    report = grundy.evaluate(ratings, "baseline", split=split, runs=2, n=3)
    for run, (train, test) in enumerate(SPLITS[split](Interactions.read(ratings), 2, 0)):
        model, hidden = grundy.fit("baseline", ratings.filter(train)), ratings.filter(test)
        errors = model.predict(hidden["user"], hidden["item"]) - hidden["rating"].to_numpy()
        recalls = [
            len({each.item for each in model.recommend_to(user, 3)} & set(items)) / len(items)
            for user, items in hidden.filter(pl.col("rating") >= 4).group_by("user").agg("item").rows()
            if user in model.users.names
        ]
        expected = {
            "rmse": np.nanmean(errors**2) ** 0.5,
            "coverage": np.isfinite(errors).mean(),
            "recall": np.mean(recalls),
            "hit_rate": np.mean(np.array(recalls) > 0),
        }
        assert {key: report.figure("baseline", key).runs[run] for key in expected} == pytest.approx(expected)


def test_a_method_that_only_ranks_has_no_error(ratings):
    report = grundy.evaluate(ratings, ["popular", "ib", "item-mean"])
    ndcg = report.figure("ib", "ndcg")
    assert ndcg.mean > report.figure("popular", "ndcg").mean
    assert ndcg.spread == pytest.approx(np.std(ndcg.runs, ddof=1))
    assert report.figure("ib", "rmse") is None and report.figure("item-mean", "rmse").mean > 0


def test_only_the_seed_changes_the_figures(ratings):
    first, shuffled, other = (
        grundy.evaluate(table, "ib", seed=seed, test_users=9).figure("ib", "hit_rate").runs
        for table, seed in [(ratings, 0), (ratings.reverse(), 0), (ratings, 1)]
    )
    assert first == shuffled != other


def test_content_may_offer_items_that_nobody_rated(ratings):
    items = pl.DataFrame({"item": [f"i{item:02}" for item in range(48)], "genre": list("abc") * 16})
    report = grundy.evaluate(ratings, ["content", "popular"], items=items, runs=2)
    assert report.figure("content", "recall").mean > report.figure("popular", "recall").mean


def test_methods_are_written_with_their_options():
    found = contenders(["popular, ib: k=5, normalize=false,ib", "ib"], {"k": 9})
    assert [(each.label, each.options) for each in found] == [
        ("popular", {}),
        ("ib:k=5,normalize=false", {"k": "5", "normalize": "false"}),
        ("ib", {"k": 9}),
    ]


@pytest.mark.parametrize(
    ("change", "asked", "words"),
    [
        (pl.exclude("time"), {"split": "time"}, "needs ratings with a time column"),
        (
            [pl.exclude("time"), pl.lit(0).alias("time")],
            {"split": "time"},
            "too many ratings have the same time",
        ),
        (pl.all(), {"runs": 1}, "cannot be split into 1 fold"),
        (pl.all().first(), {"split": "leave-one-out"}, "no user has two likes"),
        (pl.all(), {"methods": "ibb"}, 'did you mean "ib"'),
        (pl.all(), {"methods": "ib:40"}, "METHOD:NAME=VALUE"),
        (pl.all(), {"options": {"p": 1}}, 'has an option "p"'),
        (pl.all(), {"sizes": [2]}, 'holdout has no option "sizes"'),
    ],
)
def test_what_cannot_be_done_is_refused(ratings, change, asked, words):
    with pytest.raises(grundy.InputError, match=words):
        grundy.evaluate(ratings.select(change), **{"methods": "ib"} | asked)
