"""One name means one thing."""

import ast
from collections import defaultdict
from pathlib import Path

ENGINE = Path(__file__).parent.parent / "engine"


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path in ENGINE.rglob("*.py"):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path.relative_to(ENGINE).as_posix())
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
