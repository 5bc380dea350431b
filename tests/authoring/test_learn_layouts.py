"""`learn` on files as they are: joined logs, situations, surveys, and cells that cannot be read."""

import numpy as np
import polars as pl
import pytest

import grundy
from benchmarks.planted import planted


def warnings(kb):
    return [str(each) for each in grundy.check(kb).findings if each.severity != "note"]


def triggers(learned):
    return {each.group.region.trigger for each in learned.stereotypes.values()}


def joined_log(seed=0, effect=0.35, people=150):
    """Synthetic. Each person has a taste of their own; rain favours soup, and students favour cake."""
    rng = np.random.default_rng(seed)
    person, dish = np.arange(people).repeat(16), rng.integers(0, 4, people * 16)
    job = rng.choice(["student", "clerk", "nurse"], people)[person]
    weather = rng.choice(["rain", "sun", "fog"], len(person))
    chance = 0.4 + rng.normal(0, 0.25, (people, 4))[person, dish]
    chance += effect * ((dish < 2) & (weather == "rain")) + effect * ((dish >= 2) & (job == "student"))
    return pl.DataFrame(
        {
            "user": person,
            "weather": weather,
            "job": job,
            "band": rng.choice(["20-30", "30-40", "over 40"], people)[person],
            "shoe": rng.integers(35, 47, people)[person],
            "dish": np.array(["broth", "stew", "tart", "bun"])[dish],
            "kind": np.where(dish < 2, "soup", "cake"),
            "table": rng.choice(["inside", "outside"], len(person)),
            "Y": (rng.random(len(person)) < chance).astype(int),
        }
    )


@pytest.mark.parametrize("dropped", [[], ["user"]])
def test_a_joined_log_is_taken_apart(run, tmp_path, dropped):
    joined_log().drop(dropped).write_csv(log := tmp_path / "log.csv", separator=";")
    call = ("learn", "--ratings", log, "--item", "dish", "--verdict", "Y", "-o", tmp_path / "kb.yaml")
    result = run(*call)
    assert (
        "user: job, band and shoe; about the item: kind; about the situation: weather and table"
        in result.stderr
    )
    assert "better than having no knowledge" in result.stdout.splitlines()[0]
    kb = grundy.load(tmp_path / "kb.yaml")
    assert [name for name, each in kb.knowledge.attributes.items() if each.context] == ["weather", "table"]
    assert kb.knowledge.attributes["band"].values == ("20-30", "30-40", "over 40") and warnings(kb) == []
    best = [
        kb.advisor.recommend({"job": job, "weather": sky}, 1)[0].item
        for job, sky in (("clerk", "rain"), ("student", "sun"))
    ]
    assert best[0] in ("broth", "stew") and best[1] in ("tart", "bun")
    (tmp_path / "kb.yaml").unlink()
    assert ".csv already exists" in run(*call).stderr
    assert 'did you mean "dish"?' in run(*call, "--item", "dishes").stderr


def test_the_position_and_answer_of_a_stores_log_are_no_situation(run, tmp_path):
    row = pl.int_range(pl.len())
    joined_log().with_columns(position=row % 3 + 1, answer=row // 3).write_csv(log := tmp_path / "log.csv")
    result = run("learn", "--ratings", log, "--item", "dish", "--verdict", "Y", "-o", tmp_path / "kb.yaml")
    assert "about the situation: weather and table\n" in result.stderr
    assert not {"position", "answer"} & set(grundy.load(tmp_path / "kb.yaml").knowledge.attributes)


def test_context_beside_a_table_of_users():
    log = joined_log()
    users, items = log.select("user", "job").unique(), log.select("kind", item="dish").unique()
    ratings = log.select("user", "weather", item="dish", rating="Y")
    learned = grundy.learn(users, ratings, items, context=["weather"])
    assert {'weather == "rain"', 'job == "student"'} <= triggers(learned)
    assert learned.to_dict()["users"] == 150 and learned.to_dict()["ratings"] == len(log)
    assert any("--context" in note for note in grundy.learn(users, ratings, items).notes)


def test_one_persons_many_answers_are_not_taken_for_many_people():
    found = [grundy.learn(joined_log(seed, 0, 80), item="dish", verdict="Y").has_signal for seed in range(12)]
    assert sum(found) <= 1


def test_unreadable_cells_are_reported_and_the_result_loads(tmp_path):
    users, ratings, items = planted(600)
    row = pl.int_range(pl.len())
    users.with_columns(
        pl.when(row % 100 == at).then(pl.lit(junk)).otherwise(pl.col(name).cast(pl.String)).alias(name)
        for at, (name, junk) in enumerate(
            [("age", "n.a."), ("has_children", "x"), ("job", "#REF!"), ("user", "???")]
        )
    ).write_csv(tmp_path / "users.csv")
    ratings.write_csv(tmp_path / "ratings.csv")
    learned = grundy.learn(tmp_path / "users.csv", tmp_path / "ratings.csv", items)
    notes = "\n".join(learned.notes)
    assert '6 unreadable cells under "age", taken as unknown: "n.a." (row 2)' in notes
    assert '"has_children"' in notes and '"#REF!" (row 4)' in notes and "6 rows with no readable id" in notes
    learned.save(tmp_path / "kb.yaml")
    kb = grundy.load(tmp_path / "kb.yaml", items=items)
    assert [kb.knowledge.attributes[name].type for name in ("age", "has_children", "job")] == [
        "number",
        "boolean",
        "choice",
    ]
    assert "age" not in kb.users.find("u0") and kb.users.find("u1")["age"] == users["age"][1]


def test_content_is_declared_and_bans_are_not_learned():
    users, ratings, items = planted(600)
    items = items.with_columns(
        author=pl.format("a{}", pl.int_range(80) % 70), allergens="genre", risk="genre"
    )
    learned = grundy.learn(users, ratings, items, bans_only=["risk"])
    knowledge = learned.load().knowledge
    assert knowledge.facets["author"].open and len(knowledge.facets["author"].values) == 70
    assert [name for name, each in knowledge.facets.items() if not each.taste] == ["allergens", "risk"]
    assert {own.facet for each in knowledge.stereotypes.values() for own in each.ratings} == {"genre"}


@pytest.mark.parametrize("word", ["none", "None", "-", "unknown"])
def test_a_word_for_no_value_is_not_learned_as_a_taste(word):
    users, ratings, items = planted(600)
    items = items.with_columns(
        pl.col("genre").replace("cartoon", word), allergens=pl.Series(["nuts", "none"] * 40)
    )
    facets = grundy.learn(users, ratings, items).load().knowledge.facets
    assert set(facets["genre"].values) == set(items["genre"]) - {word}
    assert facets["allergens"].values == ("nuts",)


@pytest.fixture
def survey(tmp_path):
    rng = np.random.default_rng(0)
    young = rng.random(200) < 0.5
    marks = {
        name: rng.integers(1, 4, 200) + 2 * young
        for name in ("Pop", "Rock", "Jazz, Swing", "Folk", "Rats", "Storms")
    }
    pl.DataFrame({**marks, "How old are you, in whole years?": np.where(young, 20, 60)}).write_csv(
        tmp_path / "survey.csv"
    )
    return tmp_path / "survey.csv"


@pytest.mark.parametrize("rated", [["1-4"], ["pop..Folk"], ["Pop", "2", "Jazz, Swing", "4"]])
def test_the_expert_chooses_a_surveys_items(survey, rated):
    learned = grundy.learn(survey, rated=rated)
    assert {value for _, value in learned.load().knowledge.values} == {"Pop", "Rock", "Jazz, Swing", "Folk"}
    assert (
        "Rats" not in learned.text() and 'liking: "Pop", "Rock", "Jazz, Swing" and "Folk"' in learned.notes[0]
    )
    assert len(learned.stereotypes) == 3 and max(map(len, learned.stereotypes)) <= 28


def test_in_a_terminal_the_expert_is_asked_for_them(survey, run, monkeypatch):
    monkeypatch.setattr("grundy.commands.learn.interactive", lambda: True)
    result = run("learn", "--ratings", survey, "-o", survey.with_name("kb.yaml"), input="9\n1-2\ndone\n")
    assert "5 Rats" in result.stderr and '"9" is not a rated column' in result.stderr
    kb = grundy.load(survey.with_name("kb.yaml"))
    assert {each.item for each in kb.advisor.recommend({})} == {"Pop", "Rock"}


def test_public_logs_as_they_were_published(public):
    coupons = grundy.learn(public("coupons/original.csv"), item="coupon", verdict="Y")
    assert coupons.to_dict()["users"] == 567 and coupons.validate(2).comparison.gain > 0.08
    tyrol = grundy.learn(public("south-tyrol/original.tsv")).load()
    assert (
        tyrol.knowledge.attributes["age"].years_since == "birthDate" and "category1" in tyrol.knowledge.facets
    )
    assert warnings(tyrol) == warnings(coupons.load()) == []


def test_a_slip_or_a_decimal_comma_moves_no_column(tmp_path):
    log = joined_log(people=40).with_columns(price=pl.col("dish").str.len_chars() * 1.5)
    kinds = log["kind"].scatter([0, 1], [log["kind"][0].upper(), "#REF!"])
    log.with_columns(kinds).write_csv(tmp_path / "log.csv", separator=";", decimal_comma=True)
    grundy.learn(tmp_path / "log.csv", item="dish", verdict="Y").save(tmp_path / "kb.yaml")
    kb = grundy.load(tmp_path / "kb.yaml")
    assert {name: len(each.values) for name, each in kb.knowledge.facets.items()} == {"kind": 2, "price": 3}
    assert "7.5" in (tmp_path / "kb.items.csv").read_text() and warnings(kb) == []
