"""Files of format version 1 must open in every later release. Saved models are in cf/test_files.py."""

import json
import shutil
from pathlib import Path

import pytest

import grundy

V1 = Path(__file__).parent / "fixtures" / "v1"


def test_the_knowledge_passes_its_own_tests(run):
    result = run("test", V1 / "shop")
    assert (result.exit_code, "2 tests passed" in result.output) == (0, True), result.output


@pytest.mark.parametrize("profile", ["profile.json", "profile.yaml"])
@pytest.mark.parametrize("fitted", [[], ["--fitted", V1 / "shop.fitted"]])
def test_profiles_and_a_saved_advisor_give_the_recorded_result(run, profile, fitted):
    result = run("consult", V1 / "shop", "--profile", V1 / profile, *fitted, "--top", 3, "--json")
    report, expected = json.loads(result.stdout), json.loads((V1 / "expected.json").read_text())
    report["items"] = [each["item"] for each in report["recommendations"]]
    assert ({key: report[key] for key in expected}, result.stderr) == (expected, "")


@pytest.fixture
def tuned(tmp_path):
    return Path(shutil.copytree(V1 / "tuned", tmp_path / "tuned"))


@pytest.mark.parametrize(("feedback", "rows"), [("ratings.csv", 120), ("verdicts.csv", 60)])
def test_a_tuning_record_knows_every_row_of_the_feedback_that_it_counted(tuned, feedback, rows):
    tuning = grundy.tune(tuned / "trips.yaml", tuned / feedback, users=tuned / "users.csv")
    assert (tuning.rows, tuning.new_rows, tuning.proposals) == (rows, 0, [])


def test_a_tuning_record_keeps_the_experts_number_and_the_weight_of_earlier_feedback(tuned):
    likes = tuned / "likes.csv"
    likes.write_text("user,item,verdict\n" + "".join(f"u{at},spa,like\n" for at in range(100, 200)))
    (proposal,) = grundy.tune(tuned / "trips.yaml", likes, users=tuned / "users.csv").to_dict()["proposals"]
    assert (proposal["after"], proposal["evidence"]["earlier_answers"]) == (0.26, 90)  # as the release gave


@pytest.mark.parametrize(("like", "dislike"), [(1.0, -1.0), (5.0, 1.0), (9.0, 3.0)])
def test_a_saved_history_of_numbers_opens_without_a_scale(run, write, like, dislike):
    kb = write(
        "kb.yaml",
        """
        data: {items: items.csv}
        facets: {genre: {values: [horror, comedy]}}
        stereotypes: {all: {triggers: [{when: always}], ratings: {genre: {comedy: 0.1}}}}
        """,
    )
    write("items.csv", "id,genre\nsaw,horror\nring,horror\nelf,comedy\nbig,comedy\n")
    profile = write("me.yaml", f"history:\n  saw: {like}\n  elf: {dislike}\n")  # as 0.1.0 writes it
    for _ in range(2):
        result = run("consult", kb, "--profile", profile, "--save", profile, "--json")
        assert [each["item"] for each in json.loads(result.stdout)["recommendations"]] == ["ring", "big"]
    typed = write("typed.yaml", "history: {saw: 1}\n")
    assert "no scale" in run("consult", kb, "--profile", typed).stderr
