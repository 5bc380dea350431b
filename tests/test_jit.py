"""Cached kernels are never stale, and need no writable folder."""

import os
import subprocess
import sys

import pytest

FILES = {
    "__init__": "",
    "constants": """
        from typing import NamedTuple
        SCALE = 2
        Pair = NamedTuple("Pair", [("one", int), ("other", int)])
    """,
    "inner": """
        from grundy.jit import kernel
        @kernel
        def offset(): return 100
    """,
    "middle": """
        from grundy.jit import kernel
        from .inner import offset
        @kernel
        def shifted(x): return x + offset()
    """,
    "unrelated": "def greet(): return 'hello'",
    "outer": """
        from grundy.jit import kernel
        from .constants import SCALE, Pair
        from .middle import shifted
        from .unrelated import greet
        @kernel
        def answer(pair): return later(pair.one)
        @kernel
        def later(x): return shifted(x) * SCALE
    """,
}
SCRIPT = "from toy.outer import *; print(answer(Pair(1, 5)), len(answer.stats.cache_hits))"


@pytest.fixture
def toy(write, tmp_path):
    """Runs the package after an edit, and gives its answer and whether that came from the cache."""
    paths = {name: write(f"toy/{name}.py", text) for name, text in FILES.items()}

    def run(name="__init__", old="", new="", **env):
        paths[name].write_text(paths[name].read_text().replace(old, new))
        command = [sys.executable, "-B", "-c", SCRIPT]
        shown = subprocess.check_output(command, cwd=tmp_path, env=os.environ | env, text=True).split()
        return int(shown[0]), shown[1] == "1"

    return run


def test_a_kernel_is_compiled_again_exactly_when_something_that_it_uses_changes(toy):
    assert toy() == (202, False)
    assert toy("unrelated", "hello", "hi") == (202, True)
    assert toy("inner", "100", "200") == (402, False)
    assert toy("constants", "2", "3") == (603, False)
    assert toy("constants", '("one", int), ("other", int)', '("other", int), ("one", int)') == (615, False)


def test_a_kernel_runs_where_no_cache_can_be_written(toy, write):
    # A file in the way stops even the superuser, whom permissions do not.
    blocked = str(write("toy/__pycache__", ""))
    assert toy(HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR=blocked) == (202, False)
