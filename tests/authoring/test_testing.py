import json

import pytest

import grundy
from grundy.authoring.testing import run_tests
from grundy.frames.source import bundled_names

BASE = """\
# Paces.
attributes: {age: {type: number, min: 0}, name: {type: text}}
facets: {pace: {values: [slow, fast]}, food: {values: from_data}}
stereotypes:
  old:
    triggers: [{when: age > 60, probability: 0.8}, {when: age > 200}]
    ratings: {pace: {slow: 0.7}}
    forbids: {pace: [fast]}
  young: {triggers: [{when: age < 20}], ratings: {pace: {fast: 1}}}  # the last
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "items.csv").write_text(
        "item,name,pace,food\n007,Walk,slow,rice\n2,Run,fast,rice\n3,Z,slow,fish\n"
    )
    return tmp_path / "kb.yaml"


def with_test(path, expect, profile="{age: 70}"):
    path.write_text(
        f"{BASE}data: {{items: items.csv}}\ntests:\n  - {{profile: {profile}, expect: {{{expect}}}}}\n"
    )
    return path


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_tests_pass(name, run):
    assert run("test", name).exit_code == 0


@pytest.mark.parametrize(
    ("expect", "actual"),
    [
        ("stereotypes: [old], absent: young", None),
        ("beliefs: {pace: {slow: 0.56, fast: 0}, food: {RICE: 0}}", None),
        ("beliefs: {pace: {slow: {above: 0.5, below: 0.6}}}", None),
        ("forbidden: {pace: [fast]}, allowed: {pace: slow}", None),
        ("offered: [007, Z], not_offered: [Run]", None),
        ("offered: [walk], not_offered: [Z], top: 1", None),
        ("stereotypes: [young]", "not active"),
        ("absent: [old]", "active"),
        ("beliefs: {pace: {slow: 0.561}}", "0.56"),
        ("beliefs: {pace: {slow: {above: 0.56}}}", "0.56"),
        ("beliefs: {pace: {fast: {below: 0}}}", "0"),
        ("forbidden: {pace: [slow]}", "allowed"),
        ("allowed: {pace: [fast]}", "banned"),
        ("allowed: {food: [rize]}", '"rize" is not a value of food; did you mean "rice"?'),
        ("offered: [Run]", "not offered"),
        ("offered: [Z], top: 1", "number 2"),
        ("not_offered: [Runn]", 'it is not in the catalogue; did you mean "Run"?'),
    ],
)
def test_expectations(path, expect, actual):
    (outcome,) = run_tests(grundy.load(with_test(path, expect))).tests
    assert [failure.actual for failure in outcome.failures] == ([actual] if actual else [])


@pytest.mark.parametrize(
    ("profile", "expect", "words"),
    [
        ("{agee: 3}", "absent: [old]", 'did you mean "age"?'),
        ("{age: -1}", "absent: [old]", "out of range"),
        ("{is: [olde]}", "absent: [old]", 'did you mean "old"?'),
        ("{prefers: {pace: {slo: 1}}}", "absent: [old]", 'did you mean "slow"?'),
        ("{}", "absent: [olde]", 'did you mean "old"?'),
        ("{}", "beliefs: {pace: {slo: 1}}", 'did you mean "slow"?'),
        ("{}", "beliefs: {pace: {slow: {above: 0.5, below: 0.2}}}", "no belief lies within"),
        ("{}", "stereotypes: [old], absent: [old]", "stands under both"),
        ("{}", "top: 3", '"top" goes with'),
    ],
)
def test_a_faulty_test_does_not_load(path, profile, expect, words):
    with pytest.raises(grundy.KnowledgeError) as error:
        grundy.load(with_test(path, expect, profile))
    (problem,) = error.value.problems
    assert words in str(problem) and problem.line == 12


def test_a_preference_from_the_data_is_judged_when_run(path):
    kb = grundy.load(with_test(path, "offered: [Z], top: 1", "{prefers: {food: {fish: 1}}}"))
    assert run_tests(kb).passed
    assert not run_tests(grundy.load(with_test(path, "offered: [Z]", "{prefers: {food: {fsh: 1}}}"))).passed


def test_a_failure_is_explained_and_the_unreached_are_listed(path, run):
    result = run("test", with_test(path, "beliefs: {pace: {slow: 0.7}}"))
    assert result.exit_code == 1
    for words in (
        "kb.yaml:12:",
        "expected: 0.7",
        "actual:   0.56",
        "0.8 × 0.7",
        "2 of 3 triggers",
        "1 failed",
    ):
        assert words in result.stdout
    unreached = json.loads(run("test", path, "--json").stdout)["unreached"]
    assert [each["text"] for own in unreached.values() for each in own] == [
        "age > 200",
        "age < 20",
        "pace.fast",
    ]


ONE = "{name: first, profile: {age: 5}, expect: {absent: [old]}}"
LAYOUTS = [
    BASE,
    BASE.rstrip(),
    BASE + "tests:  # none yet\n",
    BASE + f"tests: [{ONE}]\n",
    BASE + f"Tests:\n- {ONE}\n# About the name.\nname: x\n",
    f"tests:\n    - {ONE}  # five\n\n{BASE}...\n",
    "\ufeff" + (BASE + f"tests:\n  - {ONE}\n").replace("\n", "\r\n"),
    json.dumps(
        {"attributes": {"age": {"type": "number"}, "name": {"type": "text"}}, "stereotypes": {"a": {}}}
    ),
]


@pytest.mark.parametrize("text", LAYOUTS)
def test_a_consultation_is_saved_as_a_test(path, run, text):
    path.write_bytes(text.encode())
    name = 'Zoë: "no" # 1'
    assert run("consult", path, "--set", "age=70", "--set", "name=007", "--save-test", name).exit_code == 0
    saved = path.read_bytes().decode()
    rest = iter(saved)
    assert all(letter in rest for letter in text)
    assert ("\r\n" in text) == (saved.count("\n") == saved.count("\r\n") > 0)
    results = run_tests(grundy.load(path))
    assert results.passed and results.tests[-1].name == name


def test_a_saved_test_notices_an_edit(path, run):
    path.write_text(BASE + "data: {items: items.csv}\ntests: []\n")
    run("consult", path, "--set", "age=70", "--save-test", "seventy")
    saved = path.read_text()
    assert run("test", path).exit_code == 0 and "offered:" in saved
    for edit in (("slow: 0.7", "slow: 0.6"), ("age < 20", "age < 80"), ("pace: [fast]}", "pace: [slow]}")):
        path.write_text(saved.replace(*edit))
        assert run("test", path).exit_code == 1


def test_saving_refuses_a_taken_name_and_bundled_knowledge(path, run):
    path.write_text(BASE + f"tests: [{ONE}]\n")
    assert "already" in run("consult", path, "--save-test", "First").stderr
    assert "comes with Grundy" in run("consult", "travel", "--save-test", "new").stderr
