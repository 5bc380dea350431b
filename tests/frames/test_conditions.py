"""The trigger language, judged by both paths."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grundy
from grundy.api.knowledge_base import Data, KnowledgeBase
from grundy.frames.conditions import TRUTH_WORDS
from grundy.frames.loading import load_knowledge

ATTRIBUTES = {
    "age": {"type": "number"},
    "job": {"type": "text"},
    "home town": {"type": "text"},
    "größe": {"type": "choice", "values": ["S", "M", "none"], "aliases": {"S": ["small"]}},
    "hobbies": {"type": "set"},
    "parent": {"type": "boolean"},
    "visits": {"type": "event"},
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
        ("fits(old)", {"age": 20}, "unknown"),
        ("fits(old)", {"job": "retired", "is_not": ["old"]}, "true"),
        ("fits(old)", {"age": 20, "job": "x", "is": ["old"]}, "false"),
        ("fits(abstract)", {}, "false"),
    ],
)
def test_truth(tmp_path, when, profile, truth):
    kb = KnowledgeBase(Data(knowledge(tmp_path, when)))
    condition = kb.knowledge.stereotypes["it"].triggers[0].when
    assert TRUTH_WORDS[kb.knowledge.case(kb.profile(profile).attributes).truth(condition)] == truth
    model = kb.infer(profile)
    assert ("true" if "it" in model.stereotypes else "unknown" if model.forbidden else "false") == truth


WORDS = [
    *ATTRIBUTES, *"()[],<=`'\"-.", "==", "and", "or", "not", "in", "is", "within", "known(", "fits(",
    "km(", "old", "jobs", "item.x", "item.", "1", "1e999", '"a"', '""', "true", "always", "[1]", "[]",
    "km(item.x, 1, age, 2)",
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
