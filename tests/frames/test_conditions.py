"""The trigger language, judged by both paths."""

import datetime
import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grundy
from grundy.api.knowledge_base import Data, KnowledgeBase
from grundy.authoring.logic.space import ProfileSpace, TriggerEncoding
from grundy.frames.conditions import TRUTH_WORDS, Condition, Not
from grundy.frames.loading import load_knowledge
from grundy.frames.operators import OPERATORS, Operator
from grundy.inference.batch_conditions import BatchEvaluator
from grundy.inference.circuit import Circuit

ATTRIBUTES = {
    "age": {"type": "number"},
    "job": {"type": "text"},
    "home town": {"type": "text"},
    "größe": {"type": "choice", "values": ["S", "M", "none"], "aliases": {"S": ["small"]}},
    "hobbies": {"type": "set", "distinct": {"opera": ["soap opera"]}},
    "parent": {"type": "boolean"},
    "visits": {"type": "event"},
    "leaving": {"type": "date"},
    "contains": {"type": "choice", "values": ["today", "later"]},
}


def knowledge(folder, when, require=()):
    stereotypes = {
        "it": {"triggers": [{"when": when}], "forbids": {"f": ["v"]}},
        "old": {"triggers": [{"when": "age > 60"}, {"when": 'job == "retired"'}]},
        "abstract": {},
    }
    document = {
        "attributes": ATTRIBUTES,
        "lists": {"jobs": ["Café owner"], "ages": [1, 2]},
        "require": list(require),
    }
    text = json.dumps(
        document | {"facets": {"f": {"values": ["v"]}}, "stereotypes": stereotypes}, ensure_ascii=False
    )
    return load_knowledge(folder / "kb.yaml", {folder / "kb.yaml": text})


@pytest.mark.parametrize(
    ("when", "profile", "truth"),
    [
        ("20 < age <= 60", {"age": 60}, "true"),
        ("20 < age <= 60", {"age": 20}, "false"),
        ("60 >= age > 20", {"age": 20.001}, "true"),
        ("age != -1.5", {"age": -1.5}, "false"),
        ("age in ages", {"age": "2"}, "true"),
        ("age => 18 AND age =< 18 && age = 18", {"age": 18}, "true"),
        ("not age > 18", {}, "unknown"),
        ("not (age > 18 and parent)", {"parent": False}, "true"),
        ("age > 18 or parent", {"parent": True}, "true"),
        ("age > 18 or parent", {"parent": False}, "unknown"),
        ("parent or not parent", {}, "unknown"),
        ("parent or age > 1 and age < 1", {"parent": "yes", "age": 5}, "true"),
        ("parent == no", {"parent": False}, "true"),
        ("known(age) and age < 18", {}, "false"),
        ("not known(age)", {"age": None}, "true"),
        ("job in jobs", {"job": "  CAFE\u0301 OWNER "}, "true"),
        ('job == "doctor\'s aide"', {"job": "Ｄoctor’s\u00a0 aide"}, "true"),
        ("job not in ['a', 'b',]", {"job": "c"}, "true"),
        ("job NOT IN ('a', 'b')", {}, "unknown"),
        ("job is not nurse", {"job": "Nurse"}, "false"),
        ('job == "007"', {"job": 7}, "false"),
        ("job == 007", {"job": "007"}, "true"),
        ('job == "none"', {"job": "None"}, "true"),
        ('job <> "nurse"', {"job": "?"}, "unknown"),
        ("`home town` == ‘Köln’", {"Home Town": "köln"}, "true"),
        ('größe == "small"', {"größe": "s"}, "true"),
        ('größe == "none"', {"größe": "none"}, "true"),
        ('"Opera" in hobbies', {"hobbies": "hiking; opera"}, "true"),
        ('"opera" not in hobbies', {"hobbies": []}, "true"),
        ('"opera" not in hobbies', {}, "unknown"),
        ("visits < 1 and known(visits)", {}, "true"),
        ("always", {}, "true"),
        ('"opera" in hobbies', {"hobbies": "None"}, "false"),
        ('"opera" in hobbies', {"hobbies": ["?"]}, "unknown"),
        ("hobbies overlaps [opera, golf]", {"hobbies": "hiking; Golf"}, "true"),
        ("jobs overlaps hobbies", {"hobbies": ["golf"]}, "false"),
        ("hobbies NOT OVERLAPS ('a', 'b')", {"hobbies": []}, "true"),
        ("hobbies not overlaps jobs", {}, "unknown"),
        ("hobbies contains opera", {"hobbies": ["soap opera"]}, "false"),
        ('job contains "NURSE"', {"job": "Head  nurse"}, "true"),
        ('job contains "d n" and job != "head nurse"', {"job": "Head  nurse"}, "false"),
        ("job not contains nurse", {"job": "doctor"}, "true"),
        ("job not contains nurse", {}, "unknown"),
        ("contains == today and contains contains day", {"contains": "today"}, "true"),
        ("2030-06-01 <= leaving < 2030-09-01", {"leaving": "31 August 2030"}, "true"),
        ('leaving > "31.8.2030"', {"leaving": datetime.datetime(2030, 8, 31, 23)}, "false"),
        ("leaving in [2030-01-02]", {"leaving": "2.1.2030"}, "true"),
        ("leaving == today", {"leaving": datetime.date(2030, 2, 28)}, "true"),
        ("today < leaving <= today + 1 day", {"leaving": "2030-03-01T08:00"}, "true"),
        ("leaving >= today-28", {"leaving": "2030-01-30"}, "false"),
        ("leaving < today + 999999", {}, "unknown"),
        ("fits(old)", {"age": 20}, "unknown"),
        ("fits(old)", {"job": "retired", "is_not": ["old"]}, "true"),
        ("fits(old)", {"age": 20, "job": "x", "is": ["old"]}, "false"),
        ("fits(abstract)", {}, "false"),
    ],
)
def test_truth(tmp_path, monkeypatch, when, profile, truth):
    monkeypatch.setenv("GRUNDY_TODAY", "2030-02-28")
    kb = KnowledgeBase(Data(knowledge(tmp_path, when)))
    condition = kb.knowledge.stereotypes["it"].triggers[0].when
    assert TRUTH_WORDS[kb.knowledge.case(kb.profile(profile).attributes).truth(condition)] == truth
    model = kb.infer(profile)
    assert ("true" if "it" in model.stereotypes else "unknown" if model.forbidden else "false") == truth
    (row,) = kb.infer_many([profile], details=True).iter_rows(named=True)
    assert ("true" if "it" in row["stereotypes"] else "unknown" if row["forbidden"] else "false") == truth


@pytest.mark.parametrize(
    ("when", "words"),
    [
        ("job == null", "write known(job) or not known(job)"),
        ("job is not None", "known(job)"),
        ("NULL != age", "known(age)"),
        ("job in [nurse, null]", "known(job)"),
        ("item.cost == null", "known(item.cost)"),
        ("job overlaps jobs", "write job in"),
        ("hobbies in jobs", "write hobbies overlaps"),
        ("hobbies overlaps golf", '"golf" is not a list'),
        ('age contains "1"', "takes text"),
        ('"head nurse" contains job', "goes before"),
        ("age > today + 1", "only a date"),
        ("leaving > today + 1.5", "whole number of days"),
        ("leaving > 2030-02-30", "not a date"),
        ("leaving > 2030", "not a date"),
        ('leaving > "3/4/2030"', "could be 2030-03-04 or 2030-04-03"),
        ("today > 2030-01-01", "type: date"),
    ],
)
def test_a_mistake_names_its_hint(tmp_path, when, words):
    with pytest.raises(grundy.KnowledgeError) as raised:
        knowledge(tmp_path, when)
    (problem,) = raised.value.problems
    assert words in f"{problem.message} {problem.hint}"


def test_a_column_with_a_space_gets_a_hint(tmp_path):
    with pytest.raises(grundy.KnowledgeError, match="write _ in place of the space"):
        knowledge(tmp_path, "always", ["item.available from <= today"])


def test_a_declared_none_is_a_value(tmp_path):
    assert knowledge(tmp_path, "größe == none").stereotypes["it"].triggers[0].when.holds("none")


@pytest.mark.parametrize(
    "written", ["30-01-02", "1/2/2030", "March 2030", "2030", 5, True, "soon", ["2030-01-02"]]
)
def test_an_unclear_date_is_refused(tmp_path, written):
    kb = KnowledgeBase(Data(knowledge(tmp_path, "leaving > today")))
    for infer in (kb.infer, lambda profile: kb.infer_many([profile])):
        with pytest.raises(grundy.InputError, match="leaving"):
            infer({"leaving": written})


def test_an_unknown_node_raises_on_every_path(tmp_path):
    loaded = knowledge(tmp_path, "always")
    people = KnowledgeBase(Data(loaded)).people([{}])
    for logic in (
        loaded.case({}),
        Circuit(loaded),
        BatchEvaluator(loaded, people),
        TriggerEncoding(ProfileSpace(loaded), loaded),
    ):
        with pytest.raises(TypeError, match="not a known kind"):
            logic.surely(Not(Condition()))


WORDS = [
    *ATTRIBUTES, *"()[],<=`'\"-.", "==", "and", "or", "not", "in", "is", "within", "known(", "fits(",
    "km(", "old", "jobs", "item.x", "item.", "1", "1e999", '"a"', '""', "true", "always", "[1]", "[]",
    "km(item.x, 1, age, 2)", "overlaps", "today", "+", "+1", "2030-01-01", "null",
]  # fmt: skip


@settings(max_examples=600)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join), st.booleans())
def test_any_text_parses_or_raises_our_error(tmp_path_factory, text, as_requirement):
    folder = tmp_path_factory.getbasetemp()
    try:
        loaded = knowledge(folder, "always", [text]) if as_requirement else knowledge(folder, text)
    except grundy.KnowledgeError as error:
        assert all(problem.code in ("trigger", "unknown-name") for problem in error.problems)
    else:
        assert loaded.case({}).truth(loaded.stereotypes["it"].triggers[0].when) in TRUTH_WORDS


def test_one_row_adds_an_operator_to_every_path(tmp_path, monkeypatch):
    def starts_with(texts, starts):
        return any(text.startswith(tuple(starts)) for text in texts)

    monkeypatch.setitem(OPERATORS, "starts_with", Operator(starts_with, sorts=("text", "text")))
    loaded = knowledge(tmp_path, 'job starts_with "head"', ["item.name not starts_with job"])
    items = pl.DataFrame({"id": ["a", "b"], "name": ["Head nurse cap", "Cap"], "f": "none"})
    kb = KnowledgeBase(Data(loaded)).with_tables(items=items)
    profiles = [{"job": "Head nurse"}, {"job": "nurse head"}]
    assert ["it" in kb.infer(each).stereotypes for each in profiles] == [True, False]
    assert ["it" in kb.session(each).model.stereotypes for each in profiles] == [True, False]
    assert kb.infer_many(profiles, details=True)["stereotypes"].to_list() == [["it"], []]
    assert [each.item for each in kb.advisor.recommend(profiles[0])] == ["b"]
    assert "inexact" in {each.code for each in grundy.check(kb).findings}


def test_two_merge_keys_are_an_error(tmp_path):
    text = "attributes:\n  a: &a {type: number}\n  b: &b {type: text}\n  c:\n    <<: *a\n    <<: *b\n"
    with pytest.raises(grundy.KnowledgeError, match=r'6:5.*"<<" is written twice'):
        load_knowledge(tmp_path / "kb.yaml", {tmp_path / "kb.yaml": text})
