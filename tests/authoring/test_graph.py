import json

import pytest

from tests.random_knowledge import written

ODD = 'end "x" <b>\\'


@pytest.fixture
def kb(tmp_path):
    stereotypes = {
        "a": {"contradicts": [ODD]},
        "b": {"priority": 2},
        "c": {"is_a": ["a", "b"]},
        "d": {"is_a": ["c"]},
        ODD: {"contradicts": ["a"]},
    }
    return written({"stereotypes": stereotypes}, tmp_path / "kb.yaml")


def test_the_tree_draws_a_branch_once(kb, run):
    assert run("graph", kb).stdout.splitlines() == [
        f"a  (contradicts {ODD})",
        "└── c  (priority 2)",
        "    └── d  (priority 2)",
        "b  (priority 2)",
        "└── c  (see above)",
        f"{ODD}  (contradicts a)",
    ]


def test_names_stay_text(kb, run):
    mermaid, dot = (run("graph", kb, "--format", form).stdout for form in ("mermaid", "dot"))
    assert 's4["end #34;x#34; #60;b#62;#92;"]' in mermaid and "s0 --> s2" in mermaid
    assert r'"a" -> "end \"x\" <b>\\" [label=contradicts' in dot and '"b" -> "c"' in dot
    assert mermaid.count("contradicts") == dot.count("contradicts") == 1
    assert json.loads(run("graph", kb, "--json").stdout)["contradictions"] == [["a", ODD]]


def test_a_name_cannot_turn_the_chart(tmp_path, run):
    kb = written({"stereotypes": {"direction TB": {}}}, tmp_path / "kb.yaml")
    assert run("graph", kb, "--format", "mermaid").stdout.splitlines()[1] == '  s0["direction#32;TB"]'
