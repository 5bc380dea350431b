"""Files of format version 1 must open in every later release. Saved models are in cf/test_files.py."""

import json
from pathlib import Path

import pytest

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
