"""The full `grundy check`, beside the time that PyYAML's C loader needs for the same file."""

import random
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from grundy.authoring.check import check

from . import generated
from .timing import duration, side_by_side, table

TARGET = 30
Document = dict[str, Any]


def deep(size: int) -> Document:
    """Chains of 20 generations."""
    document, rng = generated.knowledge(size), random.Random(1)
    for at, stereotype in enumerate(document["stereotypes"].values()):
        stereotype |= {"is_a": [f"s{at - 1}"] if at % 20 else [], "priority": rng.randrange(5)}
    return document


def quarrelsome(size: int) -> Document:
    """Each contradicts five others."""
    document, rng = generated.knowledge(size), random.Random(2)
    for at, stereotype in enumerate(document["stereotypes"].values()):
        others = [f"s{other}" for other in rng.sample(range(size), 5) if other != at]
        stereotype |= {"contradicts": others, "priority": rng.randrange(5)}
    return document


def ranked(size: int) -> Document:
    """Tangled, and no two have the same priority."""
    document = generated.knowledge(size, tangled=True)
    for stereotype, priority in zip(
        document["stereotypes"].values(), random.Random(3).sample(range(size), size), strict=True
    ):
        stereotype["priority"] = priority
    return document


SHAPES: dict[str, Callable[[int], Document]] = {
    "flat": generated.knowledge,
    "tangled": lambda size: generated.knowledge(size, tangled=True),
    "deep": deep,
    "quarrelsome": quarrelsome,
    "ranked": ranked,
}


def row(folder: Path, shape: str, size: int) -> list[object]:
    path = folder / f"{shape}-{size}.yaml"
    text = yaml.safe_dump(SHAPES[shape](size), sort_keys=False, default_flow_style=None)
    path.write_text(text, "utf-8")
    reports = []
    parsing = side_by_side({"parse": lambda: yaml.load(text, yaml.CSafeLoader)}, rounds=3)["parse"]
    checking = side_by_side({"check": lambda: reports.append(check(path))}, 3 if size < 1000 else 1)["check"]
    codes, ratio = [finding.code for finding in reports[0].findings], checking / parsing
    verdict = "met" if ratio <= TARGET else "missed"
    timings = [duration(parsing), duration(checking), f"{ratio:.1f}×", f"{TARGET}×: {verdict}"]
    return [shape, f"{size:,}", f"{len(codes):,}", codes.count("gave-up"), *timings]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(Path(folder), shape, size) for shape in SHAPES for size in (200, 2000)]
    headers = ["shape", "stereotypes", "findings", "gave up", "PyYAML", "check", "ratio", "target"]
    yield "check", table(headers, rows)
