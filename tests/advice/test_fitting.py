"""What the advisor learns from synthetic data with a known pattern, and floors under its quality."""

import json

import numpy as np
import polars as pl
import pytest

import grundy
from grundy.advice.ensemble import BUILT_IN
from grundy.advice.sources.base import ScoreTerm
from grundy.cf.methods import METHODS
from grundy.frames.source import BUNDLED

NOTHING = "stereotypes: {all: {triggers: [{when: always}]}}\n"


def table(likes, rating=None):
    users, items = likes.nonzero()
    return pl.DataFrame(
        {"user": users, "item": items} | ({} if rating is None else {"rating": rating[likes]})
    )


def precision(advisor, likes, told, profiles=None):
    """The share of hidden likes among the top five of people who tell some."""
    own = [np.random.default_rng(0).permutation(np.flatnonzero(row)) for row in likes]
    profiles = [
        {"history": each[:told].tolist()} | more
        for each, more in zip(own, profiles or [{}] * len(own), strict=True)
    ]
    lists = advisor.recommend_many(profiles, 5)
    return likes[lists["row"], lists["item"].cast(int)].mean()


def weights(advisor, profile):
    return {name: each["weight"] for name, each in advisor.why(profile).data["sources"].items()}


def test_many_overlapping_tastes_need_many_factors(write):
    """It reaches 0.41, and with 4 factors in place of 128 only 0.38."""
    rng = np.random.default_rng(0)
    tastes, members = rng.random((40, 300)) < 0.12, rng.random((1700, 40)).argsort(1)[:, :2]
    likes = rng.random((1700, 300)) < 0.02 + 0.4 * tastes[members].sum(1)
    advisor = grundy.load(write("kb.yaml", NOTHING), ratings=table(likes[200:])).advisor
    assert precision(advisor, likes[:200], 5) > 0.4


def test_links_find_the_companions_of_rare_items(write):
    rng = np.random.default_rng(0)
    likes = rng.random((1500, 1240)) < np.where(np.arange(1240) < 40, 0.1, 0)
    for user, pair in enumerate(rng.integers(300, size=1500)):
        likes[user, 40 + 4 * pair : 44 + 4 * pair] = True
    advisor = grundy.load(write("kb.yaml", NOTHING), ratings=table(likes)).advisor
    series = [first for first in range(40, 440, 4) if likes[:, first].sum() > 2]
    lists = advisor.recommend_many([{"history": [first]} for first in series], 3)
    assert ((lists["item"].cast(int).to_numpy() // 4) == np.repeat(series, 3) // 4).mean() > 0.95


@pytest.fixture(scope="module")
def two_groups():
    """Few people and many items, so that the ratings alone say little. Each group keeps to its kind."""
    rng = np.random.default_rng(0)
    groups, kinds, appeal = np.arange(400) % 2, np.arange(600) % 2, rng.random(600) ** 3
    likes = rng.random((400, 600)) < appeal * np.where(groups[:, None] == kinds, 0.15, 0.02)
    users = pl.DataFrame(
        {"user": range(400), "group": np.array(["a", "b"])[groups], "says": np.array(["x", "y"])[groups]}
    )
    return likes, users, pl.DataFrame({"item": range(600), "kind": np.array(["x", "y"])[kinds]})


def believing(write, two_groups, rating, **changed):
    likes, users, items = two_groups
    text = f"""
attributes: {{group: {{type: choice, values: [a, b], sensitive: true}}}}
facets: {{kind: {{values: [x, y]}}}}
sources: [{{peers: 0}}]
stereotypes:
  a: {{triggers: [{{when: group == "a"}}], ratings: {{kind: {{x: {rating}}}}}}}
  b: {{triggers: [{{when: group == "b"}}], ratings: {{kind: {{y: {rating}}}}}}}
"""
    tables = {"users": users.drop("says"), "items": items, "ratings": table(likes[:200])} | changed
    return grundy.load(write(f"kb{rating}.yaml", text), **tables).advisor


def test_good_knowledge_helps_and_poor_knowledge_does_no_harm(write, two_groups):
    likes, users, _ = two_groups
    profiles = users[200:].select("group").to_dicts()
    good, none, poor = (
        precision(believing(write, two_groups, each), likes[200:], 0, profiles) for each in (0.8, 0, -0.8)
    )
    assert good > 1.4 * none and poor > 0.95 * none
    told = believing(write, two_groups, -0.8).why({"group": "a"})
    assert told.data["sources"]["stereotypes"]["weight"] < 0.01 and told.data["measured"]["people"] > 150


@pytest.mark.parametrize("honest", [True, False])
def test_stated_likes_get_the_trust_that_they_earn(write, two_groups, honest):
    likes, users, items = two_groups
    text = "attributes: {says: {type: set, likes: kind, sensitive: true}}\nfacets: {kind: {values: [x, y]}}\n"
    says = users.select("user", pl.col("says") if honest else pl.col("says").shuffle(0))
    advisor = grundy.load(
        write("kb.yaml", text + NOTHING), users=says, items=items, ratings=table(likes)
    ).advisor
    offers = advisor.recommend({"says": ["x"]}, 30)
    matching = np.mean([int(each.item) % 2 == 0 for each in offers])
    assert matching == 1 if honest else matching < 0.85
    assert not honest or (offers[0].source, offers[0].because[0][:2]) == ("person", ("stated", "kind: x"))


def test_sensitive_attributes_count_only_through_triggers(write, two_groups):
    likes, users, _ = two_groups
    found = {}
    for sensitive in ("true", "false"):
        text = f"attributes: {{group: {{type: choice, values: [a, b], sensitive: {sensitive}}}}}\n{NOTHING}"
        advisor = grundy.load(write("kb.yaml", text), users=users, ratings=table(likes)).advisor
        found[sensitive] = [advisor.recommend({"group": each}, 5) for each in "ab"]
    assert [each.score for each in found["true"][0]] == [each.score for each in found["true"][1]]
    assert [{int(each.item) % 2 for each in offers} for offers in found["false"]] == [{0}, {1}]


def test_a_facet_with_thousands_of_values_leads_to_new_items(write):
    rng = np.random.default_rng(0)
    items = pl.DataFrame({"item": range(6000), "author": [[f"Writer {at // 3}, A."] for at in range(6000)]})
    authors = rng.integers(2000, size=(1000, 3))
    ratings = pl.DataFrame(
        {"user": np.arange(1000).repeat(6), "item": (3 * authors[..., None] + [0, 1]).ravel()}
    ).unique()
    text = "facets: {author: {values: from_data}}\n" + NOTHING
    advisor, first = (
        grundy.load(write("kb.yaml", text), items=items, ratings=ratings).advisor,
        3 * authors[0, 0],
    )
    offers = advisor.recommend({"history": [first]}, 10)
    new = next(each for each in offers if each.item == str(first + 2))
    assert (new.source, new.because[0].name) == ("content", f'author: "Writer {first // 3}, A."')


def test_what_everybody_disliked_sinks_below_what_nobody_rated(write):
    text = "facets: {genre: {values: [horror, comedy]}}\n"
    text += "stereotypes: {all: {triggers: [{when: always}], ratings: {genre: {comedy: 0.6}}}}"
    items = pl.DataFrame({"item": ["awful", "new", "good"], "genre": ["comedy", "comedy", "horror"]})
    rows = [(at, "awful", 1) for at in range(200)] + [(at, "good", 5) for at in range(100)]
    kb = grundy.load(
        write("kb.yaml", text),
        items=items,
        ratings=pl.DataFrame(rows, ["user", "item", "rating"], orient="row"),
    )
    for goal in ("picked", "liked"):
        assert [each.item for each in grundy.Advisor(kb, goal=goal).recommend({})] == ["good", "new", "awful"]
    assert "disliked by 200 of the 200 who rated it" in str(kb.advisor.why({}, "awful"))


def test_goal_liked_gives_a_calibrated_chance(write):
    rng = np.random.default_rng(0)
    quality, leniency, exposure = (
        rng.normal(0, 1, 60),
        rng.normal(0, 0.7, (700, 1)),
        rng.uniform(0.1, 0.6, 60),
    )
    chances = 1 / (1 + np.exp(-quality - leniency))
    marks, shown = np.where(rng.random((700, 60)) < chances, 5, 1), rng.random((700, 60)) < exposure
    advisor = grundy.load(
        write("kb.yaml", "goal: liked\n" + NOTHING), ratings=table(shown[:500], marks[:500])
    ).advisor
    profiles = [{"history": {str(at): int(row[at]) for at in range(12)}} for row in marks[500:]]
    lists = advisor.recommend_many(profiles, 60)
    truth, scores = chances[500:][lists["row"], lists["item"].cast(int)], lists["score"].to_numpy()
    assert np.abs(scores - truth).mean() < 0.09 and abs(np.polyfit(scores, truth, 1)[0] - 1) < 0.1


def test_goal_liked_needs_both_kinds_of_rating(write):
    kb = grundy.load(write("kb.yaml", NOTHING), ratings=table(np.eye(3, dtype=bool)))
    with pytest.raises(grundy.InputError, match="all of these are likes"):
        grundy.Advisor(kb, goal="liked")
    with pytest.raises(grundy.InputError, match='picked or liked, not "best"'):
        grundy.Advisor(kb, goal="best")


@pytest.mark.parametrize("goal", ["picked", "liked"])
def test_each_row_counts_in_its_situation(write, tmp_path, goal):
    """Everybody has the same ratings in the end: only the rows before the last tell the weather apart."""
    fits = {"sunny": "beach", "rainy": "museum"}
    rows = [
        (user, item, 5 if fits[weather] == item else 1, weather)
        for user in range(60)
        for weather in fits
        for item in fits.values()
    ]
    ratings = pl.DataFrame(rows, ["user", "item", "rating", "Weather"], orient="row")
    text = f"goal: {goal}\nattributes: {{weather: {{type: choice, values: [sunny, rainy], context: true}}}}\n"
    path = write("kb.yaml", text + 'stereotypes: {wet: {triggers: [{when: weather == "rainy"}]}}')
    kb = grundy.load(path, ratings=ratings)
    kb.advisor.save(tmp_path / "saved")
    for advisor in (kb.advisor, grundy.load(path, fitted=tmp_path / "saved").advisor):
        best = {weather: advisor.recommend({"weather": weather})[0] for weather in fits}
        assert {weather: offer.item for weather, offer in best.items()} == fits
        assert best["sunny"].because[0][:2] == ("context", "weather: sunny")
    assert kb.session().next_question() is None


def test_a_situation_is_not_saved_with_the_profile(write, run, tmp_path):
    path = write(
        "kb.yaml", "attributes: {age: {type: number}, rainy: {type: boolean, context: true}}\n" + NOTHING
    )
    run("consult", path, "--set", "age=30", "--set", "rainy=yes", "--save", tmp_path / "me.json")
    assert json.loads((tmp_path / "me.json").read_text()) == {"age": 30}


class Hunch(grundy.KnowledgeSource):
    """Favours the items whose number leaves a given remainder."""

    name, remainder = "hunch", 0
    terms = (ScoreTerm("parity", picked=0.02, plain=1),)

    def score(self, queries, weights, items):
        return weights * (np.array(self.training.items.ids[items], int) % 2 == self.remainder)

    def explain(self, queries, person, weights, items, bars):
        return [[grundy.Reason("none", "a hunch", float(weights[0]))] for _ in items]


def test_a_programs_own_source_is_measured_like_the_others(write):
    rng = np.random.default_rng(0)
    likes = rng.random((150, 2000)) < np.where(np.arange(2000) % 2, 0.002, 0.02)
    kb = grundy.load(write("kb.yaml", NOTHING), ratings=table(likes))
    right, wrong = (
        grundy.Advisor(kb, sources=[type("Own", (Hunch,), {"remainder": each})]) for each in (0, 1)
    )
    assert weights(right, {})["hunch"] > 5 * weights(wrong, {})["hunch"]
    assert right.recommend({})[0].because[0].name == "a hunch" and "hunch" not in weights(kb.advisor, {})
    with pytest.raises(grundy.InputError, match="a name that no other source has"):
        grundy.Advisor(kb, sources=[Hunch, Hunch])


def test_the_schema_names_every_source_and_method():
    schema = json.loads((BUNDLED / "schema.json").read_text())
    names = schema["properties"]["sources"]["items"]["properties"].keys()
    assert names == {"when", *METHODS, *(each.name for each in BUILT_IN)}
