import json

import polars as pl
import pytest

import grundy
from grundy.evaluation.newcomers import folds_of_users
from grundy.tables.interactions import Interactions


def test_recommend_equals_python(run, shop, advisor):
    told = ["Folk No. 1", "--rated", "jazz2", 1, "--set", "age=20", "--exclude", "folk3", "-n", 4]
    listed = json.loads(run("recommend", shop / "shop.yaml", *told, "--json").stdout)
    offers = advisor.recommend({"age": 20, "history": {"folk1": 5, "jazz2": 1}}, 5)
    expected = [(offer.item, offer.source) for offer in offers if offer.item != "folk3"][:4]
    assert [(each["item"], each["source"]) for each in listed] == expected
    assert (
        f"{listed[0]['source']}: {listed[0]['why']}"[:40]
        in run("recommend", shop / "shop.yaml", *told).stdout
    )


def test_fit_then_consult(run, shop, tmp_path):
    kb, saved = shop / "shop.yaml", tmp_path / "shop.fitted"
    assert "4,200 ratings by 300 users of 60 items" in run("fit", kb, "-o", saved).stdout
    reports = [
        run("consult", kb, "--user", "u1", "--json", *more).stdout for more in ([], ["--fitted", saved])
    ]
    assert reports[0] == reports[1] and "corrected_beliefs" in json.loads(reports[0])


@pytest.mark.filterwarnings("ignore::grundy.UnknownIdWarning")
def test_batch_adds_each_persons_list(run, shop, advisor, write, tmp_path):
    people = write("people.csv", "user,age,budget\nu1,,\nnew,20,5\npoor,20,-1\n")
    run("batch", shop / "shop.yaml", people, "--top", 3, "--reasons", "-o", tmp_path / "out.parquet")
    out = pl.read_parquet(tmp_path / "out.parquet")
    assert out.columns[:7] == ["user", "stereotypes", "forbidden", "items", "scores", "sources", "reasons"]
    profiles = [
        {"user": "u1", "age": None},
        {"user": "new", "age": 20, "budget": 5},
        {"age": 20, "budget": -1},
    ]
    assert out["items"].to_list() == [[each.item for each in advisor.recommend(one, 3)] for one in profiles]
    alone = advisor.offers(profiles[0]).report(3)["recommendations"]
    assert out["reasons"][0].to_list() == [each["why"] for each in alone] and out["reasons"][2].is_empty()


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        ("recommend {}/shop.yaml -m ib", 2, "--method is for a file of ratings"),
        ("recommend {}/shop.yaml -o out.csv", 2, "grundy batch"),
        ("recommend {}/ratings.csv folk1 --users {}/users.csv", 2, "--users needs a knowledge base"),
        ("recommend {}/bare.yaml", 1, "has no items to offer"),
        ("recommend {}/shop.yaml Polka", 1, 'no item is called "Polka"'),
        ("recommend {}/shop.yaml --set history=polka", 0, 'warning: there is no item "polka"'),
        ("fit {}/bare.yaml -o {}/none", 1, "nothing to fit"),
        ("why {}/shop.yaml sources --set age=20", 0, "cf is silent"),
        ("evaluate {}/ratings.csv --protocol cold-start", 1, "needs --users"),
    ],
)
def test_messages(run, shop, args, code, words):
    result = run(*(word.format(shop) for word in args.split()))
    assert (result.exit_code, words in " ".join(result.output.split())) == (code, True), result.output


def test_ratings_by_strangers_get_a_note(run, shop, write):
    result = run("recommend", shop / "shop.yaml", "--users", write("users.csv", "user,age\nann,20\n"))
    assert result.exit_code == 0 and 'ids such as "u0", and it has ids such as "ann"' in result.stderr


def test_the_cold_start_protocol(run, shop, tmp_path):
    given = ["--knowledge", shop / "shop.yaml", "--likes", "0,3", "--questions", 2, "--folds", 2, "-m", "ib"]
    result = run("evaluate", shop / "ratings.csv", *given, "--json", "--plot", tmp_path / "cold.png")
    found = {(each["method"], each["known likes"]): each for each in json.loads(result.stdout)["results"]}
    assert found["popular", 3]["gain"]["mean"] == 1 and found["ib", 0]["ndcg"] is None
    assert found["advisor", 3]["gain"]["mean"] > 1.5 and found["advisor", 0]["interview_gain"]["mean"] > 1.2
    assert (tmp_path / "cold.png").stat().st_size > 10_000


def test_nothing_is_learned_from_newcomers(shop):
    def first_fold(ratings):
        return next(
            folds_of_users(Interactions.read(ratings), shop / "users.csv", shop / "items.csv", None, 3, 0)
        )

    ratings = grundy.read_ratings(shop / "ratings.csv")
    fold = first_fold(ratings)
    is_new = pl.col("user").is_in(fold.interactions.users.series.gather(fold.people).implode())
    altered = first_fold(
        ratings.with_columns(rating=pl.when(is_new).then(6 - pl.col("rating")).otherwise("rating"))
    )
    lists = [dict(each.lists(each.telling(0), 10))["advisor"].tolist() for each in (fold, altered)]
    assert lists[0] == lists[1] and len(lists[0]) == 100
