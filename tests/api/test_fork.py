"""Polars' threads do not survive a fork. In a child, Grundy works or refuses at once, and never hangs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default")

V1 = Path(__file__).parent.parent / "fixtures" / "v1" / "models"
SCRIPT = """
import json, os, signal
import polars as pl
ONE, used = {{"age": 30, "history": ["camino"]}}, []
{parent}
if pid := os.fork():
    raise SystemExit(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
signal.alarm(60)
{child}
import grundy
refused = []
for name, call in {{
    "advice": lambda: grundy.load("travel").advisor.recommend({{"age": 30, "history": ["camino"]}}),
    "many": lambda: grundy.load("travel").infer_many([{{"hobbies": ["opera"], "is": ["student"]}}, {{}}]),
    "fit": lambda: grundy.fit("popular", pl.DataFrame({{"user": [1], "item": [2]}})).recommend([]),
    "saved": lambda: grundy.load_model({model!r}).recommend([]),
    "saved many": lambda: grundy.load_model({model!r}).recommend_many(["u1"]),
    "one": lambda: [(kb.advisor.recommend(ONE), kb.session(ONE).report()) for kb in used],
}}.items():
    try:
        call()
    except grundy.GrundyError as error:
        assert "spawn" in str(error)
        refused.append(name)
print(json.dumps(refused))
"""
USE = "pl.read_csv(b'a\\n1\\n').sort('a')"


def refused(parent="", child=""):
    script = SCRIPT.format(parent=parent, child=child, model=str(V1 / "popular.model"))
    return set(json.loads(subprocess.check_output([sys.executable, "-W", "ignore", "-c", script])))


ADVISE = "import grundy; used = [grundy.load('travel')]; used[0].advisor.recommend(ONE)"


@pytest.mark.parametrize("parent", [USE, ADVISE])
def test_tables_are_refused_if_the_parent_used_polars(parent):
    assert refused(parent) == {"advice", "many", "fit", "saved many"}


@pytest.mark.parametrize("child", ["", USE])
def test_all_works_if_the_parent_only_imported_it(child):
    assert not refused(child=child)
