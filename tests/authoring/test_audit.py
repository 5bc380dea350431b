import json
import random
from dataclasses import replace

import polars as pl
import pytest
import yaml

import grundy
from grundy import audit
from grundy.authoring.audit.estimating import estimate_ratings
from grundy.authoring.audit.settings import SETTINGS
from grundy.authoring.feedback import read_feedback
from grundy.authoring.tune.settings import SETTINGS as TUNING
from tests import random_knowledge

KB = """\
attributes:
  age: {type: number}
  gender: {type: choice, values: [female, male], sensitive: true}
  job: {type: text}
  faith: {type: text, sensitive: true}
facets:
  trip: {values: [spa, hike, bar]}
stereotypes:
  woman:
    locked: true
    triggers: [{when: gender == female, probability: 0.5}]
    ratings: {trip: {spa: 1, hike: -0.8}}
  nurse:
    triggers: [{when: job == nurse}]
  girl:
    triggers: [{when: fits(woman) and age < 18}]
    forbids: {trip: [bar]}
"""
# Synthetic: 100 women, 80 of them nurses and 10 under 18; 100 men, 10 of them nurses; 4 who do not say.
USERS = pl.DataFrame(
    {
        "user": [f"u{at}" for at in range(204)],
        "gender": ["female"] * 100 + ["male"] * 100 + [None] * 4,
        "job": ["nurse"] * 80 + ["cook"] * 20 + ["nurse"] * 10 + ["cook"] * 94,
        "age": [15] * 10 + list(range(20, 117)) * 2,
    }
)
FEEDBACK = pl.concat(
    [
        USERS.select("user", facet=pl.lit("trip"), value=pl.lit("hike"), verdict=pl.lit("like")),
        USERS[:100].select(
            "user", facet=pl.lit("trip"), value=pl.lit("spa"), verdict=pl.Series(["like", "neutral"] * 50)
        ),
    ]
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    (folder / "kb.yaml").write_text(KB)
    USERS.write_csv(folder / "users.csv")
    FEEDBACK.write_csv(folder / "said.csv")
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return audit(grundy.load(folder / "kb.yaml", users=USERS), FEEDBACK)


def test_who_fits_nothing_and_which_stereotypes_are_thin(found):
    assert found.unfit == [f"u{at}" for at in range(110, 204)]
    support = [(each.stereotype, each.people, each.probability, each.thin) for each in found.support]
    assert support == [("woman", 100, 0.5, False), ("nurse", 90, 1, False), ("girl", 10, 1, True)]


def test_a_refuted_rating_is_told_though_it_is_locked(found):
    assert [(each.value, each.how, each.like, each.line) for each in found.refuted] == [
        ("hike", "opposite", 100, 12)
    ]


def test_coverage_and_accuracy_by_group(found):
    groups = {each.group: each for each in found.groups if each.attribute == "gender"}
    assert {name: each.coverage for name, each in groups.items()} == {
        "female": 1,
        "male": 0.1,
        "(unknown)": 0,
    }
    women, men = groups["female"].accuracy, groups["male"].accuracy
    assert (women.error, women.bias, women.agreement) == pytest.approx(((1.4**2 + 0.25) / 2, -0.7, 1 / 3))
    assert (men.error, men.baseline, men.agreement) == (1, 0, None)


def test_who_is_treated_differently_directly_through_fits_or_by_proxy(found):
    gender, faith = found.sensitivity
    assert (gender.reference, gender.people, gender.bans[0].people) == ("male", 100, 10)
    assert gender.stereotypes == {"woman": 100, "girl": 10}
    assert [(each.value, each.largest) for each in gender.beliefs] == [("spa", 0.5), ("hike", 0.4)]
    assert [(each.stereotype, each.group, each.share) for each in gender.proxies] == [
        ("nurse", "female", 0.8)
    ]
    assert faith.people == 0 and "nobody's faith is known" in found.notes


def test_numbers_are_divided_into_quarters(folder):
    groups = audit(grundy.load(folder / "kb.yaml", users=USERS), by=["Age"]).groups
    ages = [(each.group, each.people) for each in groups if each.attribute == "age"]
    assert ages == [("up to 40", 52), ("over 40, up to 65", 50), ("over 65, up to 91", 52), ("over 91", 50)]


@pytest.mark.parametrize("seed", range(6))
def test_support_agrees_with_inference_on_any_knowledge(tmp_path, seed):
    rng = random.Random(seed)
    (tmp_path / "kb.yaml").write_text(yaml.safe_dump(random_knowledge.knowledge(rng)))
    profiles = [random_knowledge.profile(rng, [f"s{at}" for at in range(8)]) for _ in range(60)]
    (tmp_path / "users.jsonl").write_text("\n".join(map(json.dumps, profiles)))
    kb = grundy.load(tmp_path / "kb.yaml", users=tmp_path / "users.jsonl")
    active = [name for profile in profiles for name in kb.infer(profile).stereotypes]
    support = audit(kb, by=list(kb.knowledge.attributes)).support
    assert {each.stereotype: each.people for each in support} == {
        name: active.count(name) for name in kb.knowledge.stereotypes
    }


def test_a_table_json_and_a_plot(run, folder):
    call = ("audit", folder / "kb.yaml", "--users", folder / "users.csv", "--feedback", folder / "said.csv")
    assert "Fit no stereotype: 94 (46%)" in run(*call, "--plot", folder / "audit.svg").stdout
    assert "gender: female (100)" in (folder / "audit.svg").read_text()
    assert "already exists" in run(*call, "--plot", folder / "audit.svg").stderr
    assert json.loads(run(*call, "--json").stdout)["refuted"][0]["how"] == "opposite"
    assert 'did you mean "job"?' in run(*call, "--by", "jobs").stderr
    assert "--users" in run(*call[:2]).stderr


def test_a_rule_for_a_few_counts_those_few(tmp_path):
    hikers = "stereotypes:\n  hiker: {triggers: [{when: always}], ratings: {trip: {hike: 0.1}}}\n"
    (tmp_path / "kb.yaml").write_text(
        KB.replace("gender == female", "faith == druid").replace("stereotypes:\n", hikers)
    )
    users = USERS.with_columns(faith=pl.Series(["druid"] * 2 + ["a", "b"] * 101))
    items = pl.DataFrame({"item": ["1", "2"], "trip": ["hike", "spa"]})
    faith = audit(tmp_path / "kb.yaml", users=users, items=items, top=1).sensitivity[1]
    assert (faith.reference, faith.people, faith.lists) == ("a", 2, 2)


@pytest.mark.parametrize(("sign", "outcome"), [(1, "better"), (-1, "worse")])
def test_it_opens_by_saying_whether_the_knowledge_helps(tmp_path, sign, outcome):
    """Synthetic: women like the spa and dislike the hike, and everybody else the other way round."""
    stereotypes = {
        name: {"triggers": [{"when": when}], "ratings": {"trip": {"spa": 0.9 * own, "hike": -0.9 * own}}}
        for name, when, own in (("woman", "gender == female", sign), ("man", "gender == male", -sign))
    }
    document = yaml.safe_load(KB) | {"stereotypes": stereotypes}
    (tmp_path / "kb.yaml").write_text(yaml.safe_dump(document))
    items = pl.DataFrame({"item": ["spa", "hike"], "trip": ["spa", "hike"]})
    liked = (pl.col("gender") == "female") == (pl.col("item") == "spa")
    said = USERS[:200].join(items, how="cross").select("user", "item", rating=2 * liked.cast(pl.Int8) - 1)
    report = audit(tmp_path / "kb.yaml", said, users=USERS, items=items, top=1)
    assert report.summary.startswith(f"kb predicts opinions {outcome} than having no knowledge")
    assert report.belief_comparison.outcome == report.list_comparison.outcome == outcome
    assert report.lists.ndcg == (sign > 0) and len(report.refuted) == 4 * (sign < 0)


def test_overlapping_stereotypes_share_the_credit(tmp_path):
    """Two stereotypes each believe 0.5, which makes 0.75; the people in both say just that."""
    both = {"triggers": [{"when": "always"}], "ratings": {"trip": {"spa": 0.5}}}
    document = yaml.safe_load(KB) | {"stereotypes": {"one": both, "other": both}}
    (tmp_path / "kb.yaml").write_text(yaml.safe_dump(document))
    kb = grundy.load(tmp_path / "kb.yaml", users=USERS)
    verdicts = pl.Series(["like", "like", "like", "neutral"] * 51)
    rows = read_feedback(
        kb, USERS.select("user", facet=pl.lit("trip"), value=pl.lit("spa"), verdict=verdicts)
    )
    for each in estimate_ratings(kb, rows):
        assert (each.estimate, each.balance, each.belief) == pytest.approx((0.5, 0.75, 0.75), abs=0.005)
        assert (each.like, each.neutral, each.contested) == (153, 51, False)


def _refuted(tmp_path, stereotypes, verdicts):
    (tmp_path / "kb.yaml").write_text(yaml.safe_dump(yaml.safe_load(KB) | {"stereotypes": stereotypes}))
    users = pl.DataFrame({"user": range(len(verdicts)), "age": range(len(verdicts))})
    feedback = users.select("user", facet=pl.lit("trip"), value=pl.lit("spa"), verdict=pl.Series(verdicts))
    return {each.stereotype: each for each in audit(tmp_path / "kb.yaml", feedback, users=users).refuted}


def _spa(when, rating, priority):
    return {"triggers": [{"when": when}], "ratings": {"trip": {"spa": rating}}, "priority": priority}


@pytest.mark.parametrize("sample", [5000, 500], ids=["everybody", "sampled"])
def test_a_sound_rating_is_not_blamed_for_one_with_the_wrong_sign(tmp_path, monkeypatch, sample):
    """The young dislike spas, which outranks what holds for the others: they like them."""
    monkeypatch.setattr("grundy.authoring.audit.estimating.TUNING", replace(TUNING, min_sample=sample))
    monkeypatch.setattr("grundy.authoring.audit.estimating.SETTINGS", replace(SETTINGS, max_entries=1))
    stereotypes = {"young": _spa("age < 1800", 0.6, 1), "anybody": _spa("always", 0.6, 0)}
    verdicts = ["dislike", "dislike", "dislike", "neutral", "neutral"] * 360
    refuted = _refuted(tmp_path, stereotypes, verdicts + ["like", "like", "like", "neutral", "neutral"] * 40)
    assert list(refuted) == ["young"]
    assert (refuted["young"].dislike, refuted["young"].estimate) == (1080, pytest.approx(-0.6, abs=0.03))


def test_a_rating_stays_refuted_if_its_correction_would_be_outranked(tmp_path):
    stereotypes = {"young": _spa("age < 200", 0.6, 0), "anybody": _spa("always", 0.3, 1)}
    verdicts = ["dislike", "neutral"] * 100 + ["like", "neutral", "neutral"] * 600
    assert {name: each.how for name, each in _refuted(tmp_path, stereotypes, verdicts).items()} == {
        "young": "opposite"
    }


def test_estimates_agree_with_what_tune_proposes(public):
    folder = public("restaurants")
    refuted = {(each.stereotype, each.value): each.estimate for each in audit("dining", data=folder).refuted}
    report = grundy.tune("dining", folder / "rating_final.csv", data=folder).to_dict()
    proposals = report["proposals"] + report["withheld"]
    shared = [each for each in proposals if (each["stereotype"], each.get("value")) in refuted]
    assert shared
    for each in shared:
        assert each["after"] == pytest.approx(refuted[each["stereotype"], each["value"]], abs=0.03)
