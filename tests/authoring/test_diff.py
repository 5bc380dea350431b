import json

import pytest

from grundy.authoring.diff import counterexamples, diff
from grundy.authoring.diff.settings import DiffSettings

OLD = """\
attributes:
  age: {type: number, min: 0, max: 100}
  job: {type: choice, values: [cook, judge]}
  loves: {type: set, values: [slow, fast]}
lists: {grand: [judge]}
facets: {pace: {values: [slow, fast]}}
stereotypes:
  adult: {}
  old:
    is_a: [adult]
    triggers: [{when: age > 60, probability: 0.5}]
    ratings: {pace: {slow: 0.8}}
  grandee: {triggers: [{when: job in grand}], ratings: {pace: {fast: 0.5}}}
  monk: {ratings: {pace: {slow: 0.2}}}
"""


@pytest.fixture
def versions(tmp_path):
    def write(*edits, old=OLD):
        new = old
        for before, after in edits:
            assert before in new
            new = new.replace(before, after)
        (tmp_path / "old.yaml").write_text(old)
        (tmp_path / "new.yaml").write_text(new)
        return tmp_path / "old.yaml", tmp_path / "new.yaml"

    return write


@pytest.mark.parametrize(
    ("edit", "words", "changes"),
    [
        (("age > 60", "60 < age   "), None, []),
        (("age > 60", "not age <= 60"), "stereotype old: trigger [age > 60] → [not age <= 60]", []),
        (("grandee", "noble"), "stereotype noble: renamed from grandee", []),
        (("max: 100", "max: 120"), "attribute age: max 100 → 120", []),
        (("age > 60", "age >= 60"), "→ [age >= 60]", ["adult", "old", "pace.slow"]),
        (("probability: 0.5", "probability: 1"), "of [age > 60] 0.5 → 1", ["adult", "old", "pace.slow"]),
        (("slow: 0.8", "slow: 0.6"), "stereotype old: rates pace.slow 0.8 → 0.6", ["pace.slow"]),
        (("[judge]}", "[judge, cook]}"), "list grand: gains cook", ["grandee", "pace.fast"]),
        (("adult: {}", "adult: {forbids: {pace: [fast]}}"), "adult: forbids pace.fast", ["pace.fast"]),
        (("slow: 0.2", "slow: 0.3"), "monk: rates pace.slow 0.2 → 0.3", ["pace.slow"]),
        (("set, values", "set, likes: pace, values"), "loves: likes none → pace", ["pace.fast", "pace.slow"]),
        (("is_a: [adult]", "is_a: []"), "old: is no longer a kind of adult", ["adult"]),
    ],
)
def test_edits_in_words_and_in_behaviour(versions, edit, words, changes):
    difference = diff(*versions(edit))
    assert [words in str(each) for each in difference.edits] == ([True] if words else [])
    assert [each.subject.name for each in difference.changes] == changes
    assert not difference.undecided


MOVED = (("adult: {}", "adult: {ratings: {pace: {slow: 0.8}}}"), ("    ratings: {pace: {slow: 0.8}}\n", ""))


def test_moving_a_rating_shows_only_for_a_claim(versions, monkeypatch):
    difference = diff(*versions(*MOVED))
    assert [each.example for each in difference.changes] == [{"is": ["adult"]}]
    monkeypatch.setattr(counterexamples.CounterexampleSearch, "_statements", lambda self: [])
    assert diff(*versions(*MOVED), settings=DiffSettings(max_rounds=1)).undecided == [("belief", "pace.slow")]


def test_an_answer_that_one_version_cannot_read(versions):
    files = versions(("cook, judge]", "cook, judge, king]"), ("[judge]}", "[judge, king]}"))
    change = diff(*files).changes[0]
    assert (change.example, change.unread) == ({"job": "king"}, ("job",))


def test_real_people(versions, tmp_path, run):
    (tmp_path / "users.csv").write_text("user,age,job\n007,55,cook\nb,70,\nc,52,judge\nd,20,judge\n")
    (tmp_path / "items.csv").write_text("item,pace\na,fast\nb,slow\n")
    tables = ["--users", tmp_path / "users.csv", "--items", tmp_path / "items.csv", "--top", 1]
    files = versions(("age > 60", "age > 50"))
    users = json.loads(run("diff", *files, *tables, "--json").stdout)["users"]
    counts = [users[key] for key in ("people", "stereotypes", "beliefs", "forbidden", "top_items")]
    assert counts == [4, 2, 2, 0, 1] and users["gained"] == {"adult": 2, "old": 2}
    assert users["shifts"][0] == {"user": "007", "value": "pace.slow", "old": 0, "new": 0.4, "people": 2}
    assert len(users["shifts"]) == 1
    assert "2 get different stereotypes" in run("diff", *files, *tables).stdout
    few = DiffSettings(max_scores=4, min_sample=1)
    sampled = diff(*files, users=tables[1], items=tables[3], top=1, settings=few).impact
    assert (sampled.top_items, sampled.top_items_among) == (1, 2)


def test_a_copy_that_lies_elsewhere_uses_the_new_versions_tables(versions, tmp_path):
    old, new = versions(("age > 60", "age > 50"), old=OLD + "data: {users: users.csv}\n")
    (tmp_path / "users.csv").write_text("user,age\na,55\n")
    (tmp_path / "away").mkdir()
    assert diff(old.rename(tmp_path / "away" / "old.yaml"), new).impact.beliefs == 1
