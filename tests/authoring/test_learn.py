import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import yaml

import grundy
from benchmarks.planted import GENRES, PLANTED, expected_beliefs, planted
from grundy.authoring.check import check
from grundy.authoring.learn.learning import learn


@pytest.fixture(scope="module")
def tables():
    return planted(1500)


@pytest.fixture(scope="module")
def proposal(tables):
    return learn(*tables)


@pytest.fixture
def files(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in zip(("users", "ratings", "items"), tables, strict=True):
        table.write_csv(f"{name}.csv")
    return ["learn", "--users", "users.csv", "--ratings", "ratings.csv", "--items", "items.csv"]


def triggers(proposal):
    return {draft.group.region.trigger for draft in proposal.stereotypes.values()}


def warnings(kb):
    return [str(each) for each in check(kb).findings if each.severity != "note"]


def test_planted_stereotypes_are_recovered(proposal):
    found = {frozenset(trigger.split(" and ")) for trigger in triggers(proposal)}
    assert {frozenset(trigger.split(" and ")) for trigger in PLANTED} <= found
    kb, strangers = proposal.load(), planted(300, seed=1)[0]
    used = {each.attribute for group in proposal.groups for each in group.region.bins}
    assert used == {"age", "gender", "job", "has_children", "hobbies"}
    assert set(kb.knowledge.attributes) == used | {"colour", "shoe"}  # for the advisor
    beliefs = kb.infer_many(strangers).select(f"genre.{genre}" for genre in GENRES).to_numpy()
    assert np.abs(beliefs - expected_beliefs(strangers)).max() < 0.2


def test_one_attribute_is_enough_for_its_stereotypes(proposal):
    beliefs = proposal.load().infer({"job": "student"}).beliefs["genre"]
    assert (beliefs["comedy"], beliefs["western"]) == pytest.approx((0.8, -0.8), abs=0.1)


def test_a_group_rates_only_what_sets_it_apart(proposal):
    student = yaml.safe_load(proposal.text())["stereotypes"]["student"]
    assert list(student["ratings"]["genre"]) == ["comedy", "western"] and student["is_a"] == ["everyone"]
    assert 0.7 < student["triggers"][0]["probability"] < 0.95


def tangled(seed):
    """Users whose every attribute sways every value, so that groups overlap and nest."""
    rng = np.random.default_rng(seed)
    users = planted(600, seed)[0].with_columns(
        pl.when(rng.random(600) < 0.9).then(pl.col(name)).alias(name) for name in ("age", "job", "hobbies")
    )
    marks = users.with_columns(pl.col("age") // 15).drop("user", "shoe").to_dummies().to_numpy()
    stars = (3 + marks @ rng.normal(0, 0.8, (marks.shape[1], 6))).round().clip(1, 5)
    ratings = {
        "user": np.repeat(users["user"].to_numpy(), 6),
        "item": list("abcdef") * 600,
        "rating": stars.ravel(),
    }
    return users, pl.DataFrame(ratings)


@pytest.mark.parametrize("seed", range(4))
def test_inference_gives_the_learned_beliefs_and_check_no_warning(seed):
    users, ratings = tangled(seed)
    whole = learn(users, ratings)
    assert 10 < len(whole.stereotypes) <= 40
    for proposal in (whole, whole.without(whole.groups[1]).without(whole.groups[4])):
        kb, meant = proposal.load(), np.zeros((len(users), 6))
        for draft in proposal.stereotypes.values():
            for value, belief in draft.beliefs.items():
                meant[draft.group.members, value] = belief
        assert kb.infer_many(users).drop("user").to_numpy() == pytest.approx(meant, abs=0.006)
        assert warnings(kb) == []


@pytest.mark.parametrize("seed", range(6))
def test_without_signal_nothing_is_invented(seed):
    assert list(learn(*planted(400, seed, followers=0)).stereotypes) == ["everyone"]


def test_held_out_users_are_predicted_better(proposal):
    held_out = proposal.validate(2).comparison
    assert held_out.score == pytest.approx(held_out.baseline * (1 - held_out.gain))
    assert 0.1 < held_out.gain < 0.2  # the planted beliefs themselves gain about a seventh


def test_limits_and_choices(tables):
    assert len(learn(*tables, most=4).stereotypes) <= 4
    assert min(len(each.members) for each in learn(*tables, min_support=400).groups) >= 400
    assert set(learn(*tables, attributes=["Job", "age"], without=["age"]).load().knowledge.attributes) == {
        "job"
    }


def test_ids_never_become_triggers_and_codes_are_not_ordered(tables):
    users, ratings, items = tables
    by_age = pl.col("age").rank("ordinal")
    users = users.select(
        "user",
        member=by_age,
        accountID=pl.col("age"),
        zip=10_000 + pl.col("age"),
        mail=by_age.cast(pl.String) + "@example.org",
        occupation=pl.col("job").rank("dense"),
    )
    proposal = learn(users, ratings, items)
    assert set(proposal.data.attributes.left_out) == {"member", "accountID", "zip", "mail"}
    assert 'occupation == "5"' in triggers(proposal)
    assert "member" in learn(users, ratings, items, types={"member": "number"}).load().knowledge.attributes


def test_codes_are_told_by_their_jagged_counts(tables):
    counts = [300, 20, 250, 30, 10, 400, 40, 200, 50, 200]
    users = tables[0].select("user", a=np.repeat(range(10), counts), b=np.repeat(range(10), sorted(counts)))
    declared = learn(users, *tables[1:]).data.attributes.declared
    assert (declared["a"]["type"], declared["b"]["type"]) == ("choice", "number")


def test_awkward_names_and_values_stay_as_they_are(tables):
    users, ratings, items = tables
    users = users.select(
        "user", pl.col("job").replace("student", 'no: "x", #1').alias("Job: now"), pl.col("age").alias("in")
    )
    items = items.select(
        "item", pl.col("genre").replace({"comedy": "007", "western": "NO"}).alias("Film kind")
    )
    beliefs = (
        learn(users, ratings, items).load().infer({"Job: now": 'no: "x", #1', "in": 12}).beliefs["Film kind"]
    )
    assert min(beliefs["007"], -beliefs["NO"], beliefs["cartoon"]) > 0.6


def test_facets_from_flags_lists_and_numbers(tables):
    users, ratings, items = tables
    items = items.with_columns(
        price=np.arange(80) * 1.0,
        tags=pl.Series(["a|b", "b", "c|a", "c"] * 20),
        link=pl.format("http://x/{},The", pl.int_range(80) % 70),
        url=pl.col("item"),
    )
    kb = learn(users, ratings, items.to_dummies("genre")).load()
    assert {name: set(facet.values) for name, facet in kb.knowledge.facets.items()} == {
        "genre": set(GENRES),
        "price": {"under 20", "20 to 40", "40 to 60", "from 60"},
        "tags": set("abc"),
    }
    assert kb.infer({"age": 10}).beliefs["genre"]["cartoon"] > 0.6


def test_bare_likes_are_enough(tables):
    users, ratings, items = tables
    kb = learn(users, ratings.filter(pl.col("rating") > 3).drop("rating"), items).load()
    child, adult = (kb.infer({"age": age}).beliefs["genre"]["cartoon"] for age in (10, 40))
    assert child > adult + 0.25


def test_a_survey_is_both_users_and_ratings(tables, run, tmp_path):
    users, ratings, items = tables
    answers = ratings.join(items, on="item").pivot(
        "genre", index="user", values="rating", aggregate_function="first"
    )
    users.select("user", "age", "job").join(answers, on="user").drop("user").write_csv(
        survey := tmp_path / "s.csv"
    )
    assert run("learn", "--users", survey, "--ratings", survey, "-o", tmp_path / "kb.yaml").exit_code == 0
    kb = grundy.load(tmp_path / "kb.yaml")
    assert (
        set(kb.knowledge.attributes) == {"age", "job"}
        and kb.infer({"age": 10}).beliefs["item"]["cartoon"] > 0.6
    )


def test_from_files_to_a_consultation(run, files):
    Path("out").mkdir()
    report = json.loads(run(*files, "-o", "out/kb.yaml", "--json").stdout)
    support = next(each["support"] for each in report["stereotypes"] if each["name"] == "student")
    text = Path("out/kb.yaml").read_text("utf-8")
    assert f"# Support: {support} users" in text and yaml.safe_load(text)["data"]["items"] == "../items.csv"
    assert run("check", "out/kb.yaml", "--strict").exit_code == 0
    assert "cartoon" in run("consult", "out/kb.yaml", "--set", "age=9").stdout
    assert "already exists" in run(*files, "-o", "out/kb.yaml").stderr
    assert run(*files, "-o", "users.csv", "--force").exit_code == 2


def test_files_without_headers(run, files, tables):
    users, ratings, items = tables
    number = pl.col("user", "item").str.slice(1)
    flags = items.to_dummies("genre").with_columns(pl.col("item").str.slice(1))
    ratings.with_columns(number).write_csv("ratings.csv", include_header=False)
    users.select(pl.col("user").str.slice(1), "age", "job").write_csv("users.csv", include_header=False)
    flags.write_csv("items.csv", include_header=False)
    Path("genres").write_text("".join(f"{genre}|{at}\n" for at, genre in enumerate(sorted(GENRES))))
    assert "name them with --user-columns" in run(*files, "-o", "bare.yaml").stderr
    run(*files, "--user-columns", "user,age,job", "--item-columns", "item,@genres", "-o", "named.yaml")
    bare, named = (grundy.load(name).infer({"user": "7"}).beliefs for name in ("bare.yaml", "named.yaml"))
    assert set(named["genre"]) <= set(GENRES)
    assert sorted(bare["feature"].values()) == pytest.approx(sorted(named["genre"].values()), abs=0.02)


def test_the_expert_names_keeps_and_drops(run, files, proposal, monkeypatch):
    monkeypatch.setattr("grundy.commands.learn.interactive", lambda: True)
    result = run(*files, "-o", "kb.yaml", input="everyone\nMy group\n\ndrop\ndone\n")
    assert '"everyone" is the name of another stereotype' in result.stderr
    before, kb = list(proposal.stereotypes), grundy.load("kb.yaml")
    assert set(kb.knowledge.stereotypes) == {*before, "My group"} - {before[1], before[3]}
    assert warnings(kb) == []


def test_no_signal_is_said(run, files):
    result = run(*files, "--attributes", "colour,shoe", "--folds", 3, "-o", "kb.yaml")
    assert result.exit_code == 0 and result.stdout.startswith("No signal") and "%" not in result.stdout
    assert list(grundy.load("kb.yaml").knowledge.stereotypes) == ["everyone"]


@pytest.mark.parametrize(
    ("file", "text", "options", "words"),
    [
        (
            "users.csv",
            "user,age\nx,1\ny,2\n",
            [],
            'no user in the ratings is in this table: they have ids such as "u0"',
        ),
        ("users.csv", "user,age\nu1,1\nu1,2\n", [], 'row 3, column "user"'),
        ("users.csv", "user,age\nu1,1\n", [], "1 user with ratings is too few"),
        ("items.csv", "item,genre\nx,a\n", [], "no item in the ratings is in this table"),
        ("ratings.csv", "user,item,rating\n", [], "no ratings"),
        ("other", "", ["--without", "agee"], 'did you mean "age"?'),
        ("other", "", ["--type", "job=number"], 'row 2, column "job"'),
    ],
)
def test_bad_input_is_named(run, files, file, text, options, words):
    Path(file).write_text(text)
    result = run(*files, *options, "-o", "kb.yaml")
    assert result.exit_code == 1 and words in result.stderr and not Path("kb.yaml").exists()


def test_young_people(public):
    survey = public("young-people/responses.csv")
    proposal = learn(survey, survey)
    assert {"male", "female"} <= set(proposal.stereotypes) and warnings(proposal.load()) == []
    assert proposal.validate(2).comparison.gain > 0.02
