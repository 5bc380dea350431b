import json

import numpy as np
import polars as pl
import pytest

import grundy

KNOWLEDGE = """\
attributes: {age: {type: number}, rural: {type: boolean}}
facets: {genre: {values: [pop, folk]}}
sources: [{stereotypes: 1, peers: 0}]  # peers would learn the truth from the groups alone
stereotypes:
  a: {triggers: [{when: age < 40 and not rural}, {when: age >= 40 and rural}], ratings: {genre: {%s: 0.9}}}
  b: {triggers: [{when: age >= 40 and not rural}, {when: age < 40 and rural}], ratings: {genre: {%s: 0.9}}}
"""


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """Synthetic: in town the young like pop, and in the country the old. No sum of attributes tells that."""
    monkeypatch.chdir(tmp_path)
    rng, young, rural = np.random.default_rng(0), np.arange(80) % 2, np.arange(80) // 40
    pl.DataFrame({"user": range(80), "age": 60 - 40 * young, "rural": rural}).write_csv("users.csv")
    pl.DataFrame({"item": range(20), "genre": ["folk", "pop"] * 10}).write_csv("items.csv")
    liked = [(user, 2 * at + (young ^ rural)[user]) for user in range(80) for at in rng.permutation(10)[:6]]
    pl.DataFrame(liked, ["user", "item"], orient="row").write_csv("likes.csv")
    (tmp_path / "right.yaml").write_text(KNOWLEDGE % ("pop", "folk"))
    (tmp_path / "wrong.yaml").write_text(KNOWLEDGE % ("folk", "pop"))


def test_several_knowledge_bases_in_one_run(shop, run):
    call = (
        "evaluate likes.csv --users users.csv --items items.csv --likes 0 --questions 0 --folds 2 -m popular"
    )
    call = [*call.split(), "--knowledge", "wrong.yaml", "--knowledge", "right.yaml"]
    first, second = run(*call).stdout.splitlines()[:2]
    assert first.startswith("For newcomers, right recommends better than having no knowledge")
    assert second.startswith("It recommends better than wrong")
    report = json.loads(run(*call, "--json").stdout)
    assert [(each["method"], each["outcome"]) for each in report["comparisons"]][2] == ("wrong", "worse")
    ndcg = {each["method"]: each["ndcg"]["mean"] for each in report["results"] if each["ndcg"]}
    assert ndcg["wrong"] < ndcg["no knowledge"] < ndcg["right"]
    assert report["comparisons"][0]["score"] == pytest.approx(ndcg["right"])


def test_methods_are_held_against_popularity_though_it_was_not_asked_for(shop):
    report = grundy.evaluate("likes.csv", ["ib"], runs=2)
    assert report.summary.startswith("ib recommends better than offering what is popular")
    assert report.methods == ["ib"]


def test_accounts(shop):
    report = grundy.evaluate("likes.csv", ["popular", "ib"], "accounts", sizes=[2], runs=1)
    assert report.conclusions[0].comparison.score == pytest.approx(report.figure("ib", "served", 2).mean)
