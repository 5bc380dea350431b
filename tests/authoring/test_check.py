import json
import subprocess
import sys
from itertools import combinations

import pytest

import grundy
from grundy.authoring.check import check
from grundy.authoring.check.codes import CODES
from grundy.authoring.logic import probabilities, solver
from grundy.authoring.testing import first_failures, run_tests
from grundy.frames.source import bundled_names
from grundy.frames.validation import schema_text
from tests.random_knowledge import written
from tests.test_docs import ROOT

HEAD = """\
attributes:
  age: {type: number, min: 0, max: 120}
  job: {type: text}
  visits: {type: event}
facets:
  pace: {values: [slow, fast]}
stereotypes:
"""
TIED = """\
  young: {triggers: [{when: age < 30}], contradicts: [old]}
  old: {triggers: [{when: age > 25}]}
"""


@pytest.fixture
def kb(tmp_path):
    def write(stereotypes, head=HEAD):
        (tmp_path / "kb.yaml").write_text(head + stereotypes, encoding="utf-8")
        return tmp_path / "kb.yaml"

    return write


def found(path, code, **tables):
    return [each for each in check(path, **tables).findings if each.code == code]


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_knowledge_has_no_warnings(name, run):
    assert run("check", name, "--strict").exit_code == 0
    assert {each.severity for each in check(grundy.load(name)).findings} <= {"note"}


def test_every_code_can_be_accepted_and_is_documented():
    assert json.loads(schema_text())["definitions"]["accept"]["properties"].keys() == CODES.keys()
    page = (ROOT / "docs" / "editing.md").read_text(encoding="utf-8")
    assert [code for code, each in CODES.items() if f"| `{code}` | {each.severity} |" not in page] == []


def test_load_problems_are_errors(kb, run):
    result = run("check", kb("  a: {is_a: [b], triggers: [{when: agee < 3}]}\n"), "--json")
    assert result.exit_code == 1
    assert [(each["severity"], each["line"]) for each in json.loads(result.stdout)] == [("error", 8)] * 2


def test_warnings_fail_only_when_strict(kb, run):
    result = run("check", kb(TIED))
    assert result.exit_code == 0
    assert "tie: 1 warning" in result.stdout and 'example: {"age": 2' in result.stdout
    assert run("check", kb(TIED), "--strict").exit_code == 1


def test_findings_of_one_kind_are_cut_short(kb, run):
    path = kb("".join(f"  s{at}: {{}}\n" for at in range(8)))
    assert "and 3 more" in run("check", path).stdout
    assert run("check", path, "--all").stdout.count("can never be active") == 8


@pytest.mark.parametrize(
    ("when", "possible"),
    [
        ("age > 120", False),
        ("age >= 120", True),
        ("17 < age < 18", True),
        ("0.5 < age < 0.5000001", True),
        ("1 < visits < 2", False),
        ("not known(visits)", False),
        ("not known(age) and not (age < 3)", False),
        ('job != "something else" and job != "x"', True),
        ('job == "Cook" and job != "cook"', False),
    ],
)
def test_triggers_are_judged_within_the_declared_answers(kb, when, possible):
    assert bool(found(kb(f"  a: {{triggers: [{{when: '{when}'}}]}}\n"), "never-true")) != possible


def test_examples_have_a_fraction_only_where_they_must(kb):
    gap = "  a: {triggers: [{when: age <= 17}, {when: '18 <= age < %s'}]}\n"
    assert found(kb(gap % 200), "nobody-fits")[0].example == {
        "age": 17.5,
        "job": "something else",
        "visits": 0,
    }
    assert found(kb(gap % 100), "nobody-fits")[0].example["age"] in (100, 101)


def test_an_inherited_rating_keeps_its_own_rank(kb):
    text = """\
  adult: {ratings: {pace: {slow: 0.5}}}
  senior: {is_a: [adult], priority: 9, triggers: [{when: age > 70}]%s}
  judge: {is_a: [adult], priority: 9, triggers: [{when: job == "judge"}]}
  regular: {priority: 5, triggers: [{when: visits > 0}], ratings: {pace: {slow: -1}}}
"""
    assert len(found(kb(text % ""), "inherited-loses")) == 1
    (finding,) = found(kb(text % ", accept: {inherited-loses: meant}"), "inherited-loses")
    assert finding.stereotypes == ("adult", "judge", "regular")
    assert finding.example == {"job": "judge", "visits": 1}


def test_accepting(kb):
    report = check(kb(TIED.replace("25}]", "25}], accept: {tie: the person chooses}")))
    assert not report.fails(strict=True) and [each.code for each in report.accepted] == ["tie"]
    assert not check(kb(TIED + "accept: {tie: fine}\n")).fails(strict=True)
    (misspelt,) = check(kb(TIED + "accept: {ties: fine}\n")).findings
    assert misspelt.hint == 'did you mean "tie"?'
    assert check(kb(TIED + "accept: {tie: }\n")).fails()
    stale = found(kb(TIED + "accept: {never-true: fine}\n"), "unused")
    assert 'there is no finding "never-true" to accept here' in [each.message for each in stale]


def test_what_is_unused(kb):
    text = "  a: {triggers: [{when: age > 1}], ratings: {size: {big: 0}}}\nlists: {jobs: [cook]}\n"
    head = HEAD.replace("facets:", "facets:\n  size: {values: [big]}")
    path = kb(
        text + "require: [item.limit > visits]\ntests: [{profile: {}, expect: {stereotypes: []}}]", head
    )
    assert [each.place.text[each.column - 1 :].partition(":")[0] for each in found(path, "unused")] == [
        "job",
        "pace",
        "big",
        "jobs",
    ]
    assert len(found(path, "empty-test")) == 1


def test_the_catalogue(kb, tmp_path):
    head = HEAD.replace("facets:", "facets:\n  food: {values: from_data}")
    path = kb(
        "  a: {triggers: [{when: always}], forbids: {food: [peanut]}, ratings: {pace: {fast: 1}}}\n", head
    )
    items = tmp_path / "items.csv"
    items.write_text("item,food,pace\n1,peanuts,slow\n2,rice,crawl\n")
    ban, like, stray = (
        found(path, code, items=items)[0] for code in ("idle-ban", "not-in-catalogue", "catalogue")
    )
    assert ban.hint == 'did you mean "peanuts"?' and "pace.fast" in like.message and "crawl" in stray.message
    items.write_text("item,pace\n1,slow\n")
    assert "ban on peanut cannot be checked" in check(path, items=items).findings[0].message
    missing = check(path, items=tmp_path / "none.csv")
    assert missing.fails() and {"catalogue", "unused"} <= {each.code for each in missing.findings}


def pigeons(holes):
    """One more pigeon than holes, each in a hole of its own: impossible, and slow to prove."""
    names, values = [f"p{at}" for at in range(holes + 1)], [f"h{at}" for at in range(holes)]
    apart = (f'({a} != "{hole}" or {b} != "{hole}")' for a, b in combinations(names, 2) for hole in values)
    crowded = [*apart, *(f"known({name})" for name in names)]
    parts = {f"s{at}": {"triggers": [{"when": " and ".join(crowded[at::10])}]} for at in range(10)}
    whole = {"triggers": [{"when": " and ".join(f"fits({name})" for name in parts)}]}
    return {
        "attributes": {name: {"type": "choice", "values": list(values)} for name in names},
        "stereotypes": parts | {"all": whole},
    }


def test_a_hard_question_is_owned_up_to(tmp_path, monkeypatch):
    path = written(pigeons(6), tmp_path / "kb.yaml")
    assert found(path, "never-true") and not found(path, "gave-up")
    monkeypatch.setattr(solver, "CONFLICTS", 10)
    assert not found(path, "never-true") and "never-true" in "".join(map(str, found(path, "gave-up")))
    assert check(path).fails(strict=True)


def test_too_many_probabilities_are_owned_up_to(kb, monkeypatch):
    path = kb("""\
  a: {triggers: [{when: age > 1}], ratings: {pace: {slow: 0.6}}}
  b: {is_a: [a], triggers: [{when: age > 9, probability: 0.5}], ratings: {pace: {slow: 0.8}}}
""")
    assert "0.5 × 0.8 = 0.4 replaces 1 × 0.6 = 0.6" in found(path, "weaker-override")[0].message
    monkeypatch.setattr(probabilities, "MOST_LEVELS", 1)
    assert found(path, "gave-up")


def test_check_imports_nothing_heavy():
    code = (
        "import sys; from grundy.authoring.check import check; check('travel');"
        "sys.exit(bool({'numba', 'scipy'} & sys.modules.keys()))"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def triggered(folder, attribute, *whens, **more):
    stereotypes = {f"s{at}": {"triggers": [{"when": when}]} for at, when in enumerate(whens)}
    document = {"attributes": {"x": attribute}, "stereotypes": stereotypes} | more
    (path := folder / "kb.yaml").write_text(json.dumps(document))
    return path


def test_contains_is_exact_up_to_a_limit_and_then_says_so(tmp_path):
    nested = 'x contains "nursery" and x not contains "nurse"'
    path = triggered(
        tmp_path, {"type": "text"}, nested, 'x contains "a/" and x != "a/" and x not contains "s"'
    )
    assert [each.stereotypes for each in found(path, "never-true")] == [("s0",)]
    assert not found(path, "inexact")
    words = [f'x contains "w{at}."' for at in range(30)]
    path = triggered(tmp_path, {"type": "text"}, *words, " and ".join(words[-4:]) + f" and not {words[0]}")
    assert found(path, "inexact") and not found(path, "never-true")


def test_today_is_exact_unless_it_meets_a_fixed_date(tmp_path):
    path = triggered(tmp_path, {"type": "date"}, "today < x < today + 1", "today < x < today + 2")
    assert len(found(path, "never-true")) == 1 and not found(path, "inexact")
    assert found(triggered(tmp_path, {"type": "date"}, "today < x < 2999-01-01"), "inexact")


def test_a_test_can_fix_today(tmp_path):
    tests = [
        {"today": today, "profile": {"x": "2030-01-01"}, "expect": {"stereotypes": ["s0"]}}
        for today in ("2030-01-01", "2030-01-02")
    ]
    kb = grundy.load(triggered(tmp_path, {"type": "date"}, "x == today", tests=tests))
    assert [each.passed for each in run_tests(kb).tests] == [True, False]
    assert [each is None for each in first_failures(kb)] == [True, False]
