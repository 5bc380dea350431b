import json
from pathlib import Path

import polars as pl
import pytest

import grundy
from grundy.recommendation import Reason, in_words


@pytest.fixture(autouse=True)
def files(ratings, catalogue, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratings.write_csv("ratings.csv")
    catalogue.write_csv("items.csv")


def test_a_saved_model_recommends_what_the_ratings_do(run, ratings):
    fitted = run("fit", "ratings.csv", "-o", "model", "-m", "item-knn", "--set", "k=7", "--json")
    assert json.loads(fitted.stdout)["options"]["k"] == 7
    saved = run("recommend", "model", "--user", "u01", "--json").stdout
    assert (
        saved
        == run("recommend", "ratings.csv", "--user", "u01", "--json", "-m", "item-knn", "-s", "k=7").stdout
    )
    expected = grundy.fit("item-knn", ratings, k=7).recommend_to("u01")
    assert [(each["item"], each["score"]) for each in json.loads(saved)] == [each[:2] for each in expected]


def test_a_model_is_not_overwritten_unasked(run):
    Path("model").write_text("precious")
    assert run("fit", "ratings.csv", "-o", "model").exit_code == 1
    assert Path("model").read_text() == "precious"
    assert "A like is 4 or more" in run("fit", "ratings.csv", "-o", "model", "--force").stdout


def test_items_go_by_their_names(run):
    shown = run(
        "recommend", "ratings.csv", "film 3", "--rated", "i01", 1, "--items", "items.csv", "-n", 2
    ).stdout
    assert shown.count("because of Film 3") == 2 and "of Film 1" not in shown


def test_an_unknown_item_among_known_ones_is_a_warning(run):
    result = run("recommend", "ratings.csv", "i03", "i99")
    assert result.exit_code == 0 and result.stderr == 'warning: the ratings have no item "i99"\n'


def test_everybody_s_list_goes_to_a_file(run, ratings):
    assert run("recommend", "ratings.csv", "-o", "lists.parquet", "-n", 2, "--exclude", "i00").exit_code == 0
    assert pl.read_parquet("lists.parquet").equals(
        grundy.fit("ib", ratings).recommend_many(n=2, exclude=["i00"])
    )


def test_similar(run, ratings):
    found = json.loads(run("similar", "ratings.csv", "--user", "u01", "--half-life", 5, "--json").stdout)
    assert found == grundy.similar(ratings, user="u01", half_life=5).to_dicts()
    shown = run("similar", "ratings.csv", "--item", "Film 3", "--item", "i06", "--items", "items.csv").stdout
    assert f"i06 Film 6 {grundy.similar(ratings, item='i03', to='i06')['similarity'][0]:.3f}" in " ".join(
        shown.split()
    )


@pytest.mark.parametrize(
    ("call", "code", "words"),
    [
        ("recommend ratings.csv", 2, "say for whom"),
        ("recommend ratings.csv i01 --user u01", 2, "only one of"),
        ("recommend ratings.csv --user zed", 1, 'no user "zed"'),
        ("recommend ratings.csv Film --items items.csv", 1, '"Film" could be "Film 0" (id i00), '),
        ("recommend ratings.csv Flim_3 --items items.csv", 1, 'did you mean "Film 3"'),
        ("recommend ratings.csv i01 -s k", 2, "NAME=VALUE"),
        ("recommend ratings.csv i01 -s ratings=1", 1, 'no option "ratings"'),
        ("recommend ratings.csv i01 -m content", 1, "needs a table"),
        ("recommend absent.csv i01", 1, "absent.csv"),
        ("similar ratings.csv --user u01 --item i01", 2, "one or two"),
    ],
)
def test_faults_are_named(run, call, code, words):
    result = run(*call.split())
    assert result.exit_code == code and words in result.stderr and not result.stdout


def test_a_saved_model_takes_no_options_and_must_be_whole(run):
    run("fit", "ratings.csv", "-o", "model")
    assert "fitted already" in run("recommend", "model", "i01", "-s", "k=3").stderr
    Path("model").write_bytes(Path("model").read_bytes()[:500])
    assert "damaged or cut short" in run("recommend", "model", "i01").stderr


def test_reasons_in_words():
    because = [Reason("item", "a", 2), Reason("item", "b", 1), Reason("item", "c", -1)]
    assert in_words(because, str.upper) == "because of A and B; despite C"
    assert in_words([Reason("popularity", "likes", 1200)]) == "liked by 1,200 people"
