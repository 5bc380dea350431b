import json
import random
from pathlib import Path

import pytest
import yaml

import grundy
from grundy.authoring.merge import merge
from tests import random_knowledge

HEAD = """
attributes: {age: {type: number}, job: {type: text}}
facets: {distance: {values: [short, long]}, drinks: {values: [alcohol, soft]}}
"""


@pytest.fixture
def experts(tmp_path, monkeypatch):
    """Writes a file for each expert, from its stereotypes or from its whole text."""
    monkeypatch.chdir(tmp_path)

    def write(**texts):
        for name, text in texts.items():
            whole = text if "stereotypes:" in text else f"{HEAD}stereotypes: {{{text}}}"
            Path(f"{name}.yaml").write_text(whole, encoding="utf-8")
        return [f"{name}.yaml" for name in texts]

    return write


def stereotype(name, when="always", probability=1, more=""):
    return f"{name}: {{triggers: [{{when: '{when}', probability: {probability}}}], {more}}}"


def rater(rating, probability=1):
    return stereotype("s", "age > 30", probability, f"ratings: {{distance: {{long: {rating}}}}}")


def loaded(merged):
    return merged.load()


def written(merged):
    return yaml.safe_load(merged.text)["stereotypes"]


@pytest.mark.parametrize(
    ("weights", "average", "rating", "probability"),
    [
        (None, None, 0.6, 0.5),
        (None, "mean", 0.2, 0.6),
        ([1, 1, 2], None, -0.05, 0.7),
        ([1, 1, 3], "median", -0.8, 1),
    ],
)
def test_numbers(experts, weights, average, rating, probability):
    files = experts(ann=rater(0.8, 0.3), bob=rater(0.6, 0.5), cy=rater(-0.8))
    model = loaded(merge(files, weights, average=average)).infer({"age": 40})
    assert model.beliefs == {"distance": {"long": pytest.approx(rating * probability)}}


def test_what_stays_follows_the_vote(experts):
    files = experts(
        ann=f"{stereotype('Big Spender')}, {stereotype('rare')}", bob=stereotype("big_spender"), cy=""
    )
    assert list(written(merge(files))) == ["Big Spender"]
    assert list(written(merge(files, [3, 1, 1]))) == ["Big Spender", "rare"]
    assert list(written(merge(files, quorum=0))) == ["Big Spender", "rare"]


def test_outvoted_facets_and_values_take_their_ratings_along(experts):
    wider = """
facets: {distance: {values: [short, long, moon]}, pace: {values: [slow]}}
stereotypes: {s: {triggers: [{when: always}], ratings: {distance: {LONG: 1, moon: 1}, pace: {slow: 1}}}}"""
    plain = stereotype("s", more="ratings: {distance: {long: 1}}")
    merged = merge(experts(ann=wider, bob=plain, cy=plain))
    assert written(merged)["s"]["ratings"] == {"distance": {"long": 1}}
    assert {each.subject for each in merged.agenda if each.outcome == "dropped"} == {"pace", "distance.moon"}


def test_differing_triggers_are_chosen_whole_and_shown(experts):
    merged = merge(
        experts(
            ann=stereotype("s", "age > 60"), bob=stereotype("s", "age > 65"), cy=stereotype("s", "65 < AGE")
        )
    )
    assert written(merged)["s"]["triggers"] == [{"when": "age > 65"}]
    assert [(each.kind, each.views["ann"]) for each in merged.agenda] == [("triggers", "age > 60")]
    assert "# Disputed: s.triggers (ann: age > 60;" in merged.text


def test_a_list_is_part_of_its_trigger(experts):
    def expert(name, jobs):
        return f"{HEAD}lists: {{jobs: [{jobs}]}}\nstereotypes: {{{stereotype(name, 'job in jobs')}}}"

    kb = loaded(merge(experts(ann=expert("carer", "nurse"), bob=expert("builder", "mason"))))
    assert [list(kb.infer({"job": job}).stereotypes) for job in ("nurse", "mason")] == [
        ["carer"],
        ["builder"],
    ]
    agenda = merge(experts(ann=expert("s", "nurse"), bob=expert("s", "nurse, mason"))).agenda
    assert agenda[0].views == {"ann": "job in [nurse]", "bob": "job in [nurse, mason]"}


@pytest.mark.parametrize("others", ["", stereotype("minor", "age < 21"), stereotype("minor", "age < 18")])
def test_a_lone_ban_stays_and_heads_the_agenda(experts, others):
    strict = stereotype("minor", "age < 21", more="forbids: {drinks: [alcohol]}")
    merged = merge(
        experts(ann=f"{others or 'x: {}'}, {rater(1)}", bob=f"{others or 'x: {}'}, {rater(-1)}", cy=strict)
    )
    assert loaded(merged).infer({"age": 20}).forbidden == {"drinks": ["alcohol"]}
    assert loaded(merged).infer({"age": 21}).forbidden == {}
    sizes = [each.size for each in merged.agenda]
    assert merged.agenda[0].kind == "ban" and sizes == sorted(sizes, reverse=True)


def test_links_that_cannot_stand_together_are_listed(experts):
    merged = merge(experts(ann="a: {is_a: b}, b: {}", bob="a: {}, b: {is_a: a}"))
    assert written(merged) == {"a": {"is_a": ["b"]}, "b": {}}
    assert merged.agenda[0].outcome == "dropped: a descends from b"


def test_a_dropped_parent_hands_its_children_up(experts):
    merged = merge(
        experts(
            ann="top: {}, mid: {is_a: top}, low: {is_a: mid}",
            bob="top: {}, low: {is_a: top}",
            cy="top: {}, low: {}",
        )
    )
    assert written(merged) == {"top": {}, "low": {"is_a": ["top"]}}


def test_priorities_take_the_median_even_with_weights(experts):
    files = experts(ann="s: {priority: 1}", bob="s: {priority: 2}", cy="s: {priority: 90}")
    assert written(merge(files, [2, 2, 3]))["s"]["priority"] == 2


def test_tests_that_no_longer_hold_go_on_the_agenda(experts):
    tests = """
tests:
  - {name: active, profile: {age: 40}, expect: {stereotypes: [s]}}
  - {name: strong, profile: {age: 40}, expect: {beliefs: {distance: {long: 1}}}}
  - {name: gone, profile: {}, expect: {stereotypes: [rare]}}"""
    ann = f"{HEAD}stereotypes: {{{rater(1)}, {stereotype('rare')}}}{tests}"
    merged = merge(experts(ann=ann, bob=rater(0.5), cy=rater(0.5)))
    assert [test["name"] for test in merged.knowledge.document["tests"]] == ["active"]
    assert {each.subject for each in merged.agenda if each.kind == "test"} == {"strong", "gone"}


def random_experts(rng, folder, count):
    documents = [random_knowledge.knowledge(rng, rng.randint(3, 7)) for _ in range(count)]
    for document in documents:
        document["lists"] = {"some": rng.sample(random_knowledge.ABC, 2)}
    return [random_knowledge.written(each, folder / f"e{at}.yaml") for at, each in enumerate(documents)]


@pytest.mark.parametrize("seed", range(12))
def test_whatever_any_expert_bans_stays_banned(tmp_path, seed):
    rng = random.Random(seed)
    files = random_experts(rng, tmp_path, 3)
    merged, bases = loaded(merge(files)), list(map(grundy.load, files))
    for profile in (random_knowledge.profile(rng, []) for _ in range(40)):
        banned = merged.infer(profile).forbidden
        for base in bases:
            for facet, values in base.infer(profile).forbidden.items():
                assert set(values) <= set(banned.get(facet, ())), profile


@pytest.mark.parametrize("seed", range(8))
def test_experts_who_agree_get_their_own_knowledge_back(tmp_path, seed):
    rng = random.Random(seed)
    (file,) = random_experts(rng, tmp_path, 1)
    merged, own = merge([file, file]), grundy.load(file)
    assert merged.agenda == []
    profiles = [random_knowledge.profile(rng, list(own.knowledge.stereotypes)) for _ in range(40)]
    expected, actual = (kb.infer_many(profiles).to_numpy() for kb in (own, loaded(merged)))
    assert actual == pytest.approx(expected)


def test_bundled_knowledge_keeps_its_catalogue_and_tests(run, tmp_path):
    assert (
        run("merge", "travel", "travel", "-o", tmp_path / "both.yaml").stdout
        == "The experts agree on everything.\n"
    )
    assert (
        run("test", tmp_path / "both.yaml").stdout.splitlines()[-1]
        == run("test", "travel").stdout.splitlines()[-1]
    )


def test_the_command(run, experts):
    files = experts(ann=rater(0.8), bob=rater(-0.4))
    assert "Nothing was written" in run("merge", *files).stderr and not Path("merged.yaml").exists()
    report = json.loads(run("merge", *files, "--weights", "3,1", "-o", "all.yaml", "--json").stdout)
    assert report["disagreements"] == [
        {
            "size": 0.6,
            "kind": "rating",
            "subject": "s.distance.long",
            "views": {"ann": "0.8", "bob": "-0.4"},
            "outcome": "0.5",
        }
    ]
    assert "already exists" in run("merge", *files, "-o", "all.yaml").stderr


@pytest.mark.parametrize("weights", ["1", "1,0", "1,x", "1,nan"])
def test_wrong_weights_are_a_wrong_call(run, experts, weights):
    assert run("merge", *experts(ann="", bob=""), "--weights", weights).exit_code == 2


@pytest.mark.parametrize(
    ("ann", "bob", "words"),
    [
        ("", "attributes: {age: {type: text}}\nstereotypes: {}", '"age" is number for ann and text for bob'),
        ("s: {is_a: nobody}", "t: {is_a: nobody}", "bob.yaml:4:"),
        (
            "facets: {price: {bands: {dear: [90, null]}}}\nstereotypes: {}",
            "facets: {price: {bands: {dear: [20, null]}}}\nstereotypes: {s: {forbids: {price: dear}}}",
            "agree on the bands first",
        ),
    ],
)
def test_what_cannot_be_joined_is_refused(run, experts, ann, bob, words):
    result = run("merge", *experts(ann=ann, bob=bob), "-o", "all.yaml")
    assert result.exit_code == 1 and words in result.stderr and not Path("all.yaml").exists()


def heir(own):
    parent = stereotype("all", more="ratings: {distance: {long: -0.8}}")
    return f"{parent}, " + stereotype("old", "age > 60", more=f"is_a: [all], ratings: {{distance: {own}}}")


def test_an_inherited_rating_is_a_view_like_any_other(experts):
    agreed = merge(experts(ann=heir("{}"), bob=heir("{}"), cy=heir("{long: -0.8}")))
    assert agreed.agenda == [] and "ratings" not in written(agreed)["old"]
    disputed = merge(experts(ann=heir("{}"), bob=heir("{long: 0.2}")))
    assert [(each.sides, each.outcome) for each in disputed.agenda] == [
        ("ann: -0.8 (inherited); bob: 0.2", "-0.3")
    ]
    assert disputed.load().infer({"age": 70}).beliefs == {"distance": {"long": -0.3}}


def test_keys_without_a_rule_of_their_own_are_kept(experts):
    files = experts(ann="facets: {nuts: {values: [a, b], taste: false}}\nstereotypes: {s: {}}")
    assert not merge([grundy.load(files[0]), files[0]]).knowledge.facets["nuts"].taste
