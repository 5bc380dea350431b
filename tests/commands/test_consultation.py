import json
import os
import re
import select
import shlex
import subprocess
import sys
import time

import polars as pl
import pytest
import yaml
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input

from grundy.api import loaded
from grundy.commands import consult

CHARLIE = ["--set", "age=27", "--set", "gender=male", "--set", "job=IT consultant"]


@pytest.fixture
def talk(run, monkeypatch):
    """Consult as if in a terminal, typing these lines."""
    monkeypatch.setattr(consult, "interactive", lambda: True)

    def typing(lines, *args):
        with create_pipe_input() as keys, create_app_session(input=keys):
            keys.send_text("".join(f"{line}\r" for line in lines) + "\x04")
            return run("consult", *args)

    return typing


def test_a_one_liner_shows_stereotypes_beliefs_and_items(run):
    result = run("consult", "travel", *CHARLIE, "--top", 2)
    assert result.exit_code == 0
    for words in ("professional", "+0.74", "█", "Suggestions", "2.", "distance: long"):
        assert words in result.stdout
    assert "\x1b" not in result.output


def test_json(run):
    report = json.loads(run("consult", "travel", *CHARLIE, "--set", "prefers.price.low=1", "--json").stdout)
    assert report["beliefs"]["distance"] == {"long": 0.736}
    assert report["beliefs"]["price"] == {"low": 1}
    assert (report["stereotypes"]["man"], report["forbidden"], len(report["recommendations"])) == (0.5, {}, 5)
    why = json.loads(run("why", "travel", "distance.long", *CHARLIE, "--json").stdout)
    assert why in report["explanations"]["beliefs"]


def test_it_says_when_nothing_fits(run):
    assert "No stereotype fits" in run("consult", "travel").stdout


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["consult", "travel", "--set", "age=old"], 1, "not a number"),
        (["consult", "travel", "--set", "age"], 2, "KEY=VALUE"),
        (["consult", "travel", "--profile", "nowhere.json"], 1, "nowhere.json: cannot be read"),
        (["consult", "travel", "--items", "nowhere.csv"], 1, "nowhere.csv"),
        (["consult", "dining", "--data", "nowhere"], 1, "no such file"),
        (["consult", "travel", "--ask"], 2, "needs a terminal"),
        (["consult", "travle"], 1, 'did you mean "travel"'),
        (["cnosult"], 2, 'did you mean "consult"'),
        (["consult", "travel", "--language", "fr"], 2, "given in en and de"),
    ],
)
def test_faults_and_wrong_calls(run, args, code, words):
    result = run(*args)
    assert (result.exit_code, result.stdout) == (code, "")
    assert words in result.stderr


def test_a_dialogue(talk, tmp_path):
    lines = [
        "why",
        "back",
        "old",
        "15",
        "back",
        "27",
        "skip",
        "lawyer",
        "99",
        "1 4",
        "not hiker",
        "like beach",
        "done",
    ]
    result = talk(lines, "travel", "--save", tmp_path / "me.yaml")
    for words in (
        "must be withheld",
        "nothing to undo",
        '"old" is not a number',
        "choose a number from 1 to 11",
    ):
        assert words in result.stderr
    assert "Suggestions" in result.stdout
    assert yaml.safe_load((tmp_path / "me.yaml").read_text()) == {
        "age": 27, "max_price": None, "job": "lawyer", "hobbies": ["diving", "hiking"],
        "is_not": ["hiker"], "prefers": {"activity": {"beach": 1}},
    }  # fmt: skip
    resumed = talk(
        ["2", "no", "", "", "done"],
        "travel",
        "--profile",
        tmp_path / "me.yaml",
        "--save",
        tmp_path / "me.yaml",
    )
    assert "How old" not in resumed.stderr
    assert "optional" in resumed.stderr
    assert yaml.safe_load((tmp_path / "me.yaml").read_text())["company"] == "partner"


def test_a_tie_and_the_review(talk, write):
    path = write(
        "kb.yaml",
        "stereotypes: {a: {triggers: [{when: always}], contradicts: b}, b: {triggers: [{when: always}]}}",
    )
    result = talk(["2", "why a", "nonsense", ""], path)
    assert "Which describes you better?" in result.stderr
    assert "a is not active: b excluded it" in result.stderr
    assert '"help" lists' in result.stderr


def test_nothing_is_overwritten_unasked(run, write):
    path = write("me.json", "precious")
    assert run("consult", "travel", "--save", path).exit_code == 1
    assert path.read_text() == "precious"


def test_experts_text_is_neither_markup_nor_control(run, write):
    path = write(
        "kb.yaml",
        'stereotypes: {"[red]x[/b]": {description: "\\e[2J:smile: etc", triggers: [{when: always}]}}',
    )
    shown = run("consult", path).stdout + run("why", path).stdout
    assert "[red]x[/b]" in shown and ":smile:" in shown and "\x1b" not in shown


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_ctrl_c_saves_the_answers(tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "cli.py", "consult", "travel", "--save", tmp_path / "me.json"]
    process = subprocess.Popen(
        command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    try:
        for question, keys in ((b"How old", b"27\r"), (b"would spend", b"\x03"), (b"Stopped", b"")):
            seen, deadline = b"", time.monotonic() + 60
            while question not in seen or (keys and b">" not in seen.partition(question)[2]):
                assert time.monotonic() < deadline, seen
                seen += os.read(ours, 4096) if select.select([ours], [], [], 1)[0] else b""
            os.write(ours, keys)
        assert process.wait(30) == 130
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert json.loads((tmp_path / "me.json").read_text()) == {"age": 27}


@pytest.mark.parametrize("ending", ["csv", "parquet", "jsonl"])
def test_batch_streams_row_for_row(run, travel, write, tmp_path, monkeypatch, ending):
    monkeypatch.setattr(loaded, "CELLS_PER_PART", 1)
    people = write(
        "people.csv", "Customer ID;Age;other\n" + "".join(f"{n:04};{n % 90};x\n" for n in range(700))
    )
    result = run("batch", "travel", people, "-o", out := tmp_path / f"out.{ending}")
    assert "Wrote 700 profiles" in result.stderr
    assert "no column for gender" in result.stderr
    read = {
        "csv": lambda path: pl.read_csv(path, schema_overrides={"Customer ID": pl.String}),
        "parquet": pl.read_parquet,
    }
    written = read.get(ending, pl.read_ndjson)(out)
    assert written["Customer ID"][7] == "0007"
    assert "drinks.alcohol" in written["forbidden"][7]
    expected = travel.infer_many(people)
    assert written.select(expected.columns).equals(expected)


def test_a_failed_batch_leaves_the_old_file(run, write):
    out = write("out.csv", "old")
    result = run("batch", "travel", write("people.csv", "age\n20\n200\n"), "-o", out, "--force")
    assert (result.exit_code, out.read_text()) == (1, "old")
    assert sorted(path.name for path in out.parent.iterdir()) == ["out.csv", "people.csv"]


def test_the_starter_checks_and_passes_its_tests(run, tmp_path):
    assert run("init", tmp_path / "shop").exit_code == 0
    assert run("check", tmp_path / "shop", "--strict").exit_code == 0
    assert run("test", tmp_path / "shop").exit_code == 0
    assert run("init", tmp_path / "shop").exit_code == 1
    assert (tmp_path / "shop" / "grundy.schema.json").read_text(encoding="utf-8") == run("schema").stdout


def test_the_interview_asks_about_items_and_updates_the_list(talk, write):
    known = (
        "age: 40\ngender: null\njob: nurse\ncompany: alone\nhas_children: no\nhobbies: []\nfitness: average\n"
    )
    profile = write("me.yaml", known + "teetotal: no\nmax_price: 5000\n")
    lines = ["why", "like", "maybe", "2", "dont know", "back", "don't know it", "dislike 1", ""]
    result = talk(lines, "travel", "--profile", profile, "--save", profile, "--interview", 3)
    assert list(yaml.safe_load(profile.read_text())["history"].values()) == [5, 1, None, 1]
    assert len({text.partition("What do")[0] for text in result.stderr.split("So far")[1:-1]}) > 1
    assert "would tell most" in result.stderr and '"maybe" is not an answer' in result.stderr
    assert "corrected by the items judged" in result.output


def test_what_no_item_was_checked_for_is_said_once(run, write):
    shown = run("consult", "travel", *CHARLIE).stdout
    assert shown.startswith("Stereotypes") and shown.count("item.price <= max_price") == 1
    kb = write("kb.yaml", "attributes: {rich: {type: boolean}}\nrequire: [item.cost < 9 or rich]")
    shown = run("recommend", kb, "--items", write("items.csv", "item,cost\na,1\nb,20\n")).stdout
    assert re.search(r" b\n.*it; not checked: item.cost < 9 or rich\n", shown)
    assert shown.count("not checked") == 1


def test_it_says_why_nothing_is_asked_or_offered(run):
    notes = run("consult", "dining").stderr
    assert "no terminal" in notes and "--data" in notes
    assert not run("consult", "travel", *CHARLIE).stderr


def test_the_call_to_resume_keeps_the_options(talk, tmp_path):
    items, me = tmp_path / "my trips.csv", tmp_path / "me.json"
    items.write_text("item,activity,drinks,pace,price\na,beach,soft,restful,5\n")
    result = talk(["\x03"], "travel", "--items", items, "--save", me, "--set", "age=30", "--ask", "--top", 2)
    assert shlex.split(result.stderr.partition("To go on: ")[2]) == [
        "grundy", "consult", "travel", "--profile", str(me), "--items", str(items), "--top", "2", "--ask",
        "--save", str(me),
    ]  # fmt: skip


def test_corrections_say_what_was_understood(talk, tmp_path):
    lines = ["not sure", "like mezcal", "like 99", "dislike week", "like beech", "why huskies", "done"]
    said = " ".join(talk(lines, "travel", "--save", tmp_path / "me.json").stderr.split())
    for words in (
        "Noted: like Markets and mezcal in Oaxaca.",
        '"99" is neither a value of a facet nor an item',
        '"week" could be',
        'did you mean "beach"?',
        "(lapland-winter) is number",
    ):
        assert words in said
    assert json.loads((tmp_path / "me.json").read_text()) == {"age": None, "history": {"mexico-food": 5}}


@pytest.mark.parametrize(("args", "locale"), [(["--language", "de"], "en_US"), ([], "de_AT.UTF-8")])
def test_the_questions_are_in_the_language_of_the_person(talk, tmp_path, monkeypatch, args, locale):
    monkeypatch.setenv("LC_MESSAGES", locale)
    lines = [
        "alt",
        "34",
        "1.500",
        "Anwältin",
        "Wandern, oper",
        "nein",
        "",
        "Nur ich",
        "",
        "Nichts für mich",
        "done",
    ]
    said = talk(lines, "travel", "--save", tmp_path / "me.json", *args).output
    for words in (
        "1/13 Wie alt sind Sie?",
        "Bitte prüfen",
        "Klettern",
        "(freiwillig",
        "Was halten Sie von",
        "Ist volljährig",
    ):
        assert words in said
    profile = json.loads((tmp_path / "me.json").read_text())
    assert list(profile.pop("history").values()) == [1]
    assert profile == {
        "age": 34, "max_price": 1500, "job": "lawyer", "hobbies": ["hiking", "opera"], "has_children": False,
        "company": "alone", "fitness": None, "gender": None,
    }  # fmt: skip


def test_a_long_list_of_stereotypes_is_cut_short(run, write):
    path = write(
        "many.yaml",
        "attributes: {age: {type: number}}\nstereotypes:\n"
        + "".join(f"  s{at}: {{triggers: [{{when: age > 1}}]}}\n" for at in range(45)),
    )
    shown = run("consult", path, "--set", "age=30").stdout
    assert shown.count("1.00") == 40 and 'and 5 more, which "grundy why" lists' in shown
    assert all(f"s{at} " in run("why", path, "--set", "age=30").stdout for at in (0, 9, 44))


def test_so_is_a_long_list_of_ties(run, write):
    fits = "triggers: [{when: age > 1}]"
    pairs = (f"  a{at}: {{{fits}}}\n  b{at}: {{{fits}, contradicts: [a{at}]}}\n" for at in range(10))
    path = write("tied.yaml", "attributes: {age: {type: number}}\nstereotypes:\n" + "".join(pairs))
    shown = run("consult", path, "--set", "age=30").stdout
    assert shown.count("contradict each other") == 8 and "and 2 more, which --json lists" in shown
    assert (
        len(json.loads(run("consult", path, "--set", "age=30", "--json").stdout)["explanations"]["questions"])
        == 10
    )
