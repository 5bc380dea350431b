"""Synthetic knowledge of any size, with 20 attributes and 8 facets, and all-distinct profiles for it."""

import random
from pathlib import Path
from typing import Any

import yaml

NUMBERS = [f"n{at}" for at in range(6)]
CHOICES = [f"c{at}" for at in range(8)]
BOOLEANS = [f"b{at}" for at in range(3)]
WORDS = ["red", "green", "blue", "amber", "black", "white"]
ATTRIBUTES: dict[str, Any] = {
    **{name: {"type": "number", "min": 0, "max": 100} for name in NUMBERS},
    **{name: {"type": "choice", "values": list(WORDS)} for name in CHOICES},
    **{name: {"type": "boolean"} for name in BOOLEANS},
    "job": {"type": "text"},
    "hobbies": {"type": "set", "values": list(WORDS)},
    "visits": {"type": "event"},
}
VALUES = [f"v{at}" for at in range(6)]


def _test(rng: random.Random, name: str) -> str:
    low = rng.randrange(5, 70)
    if name in NUMBERS:
        return rng.choice([f"{name} < {low + 10}", f"{name} >= {low + 10}", f"{low} < {name} <= {low + 30}"])
    if name in BOOLEANS:
        return rng.choice([name, f"not {name}"])
    if name == "hobbies":
        return f'"{rng.choice(WORDS)}" in hobbies'
    if name == "visits":
        return f"visits >= {rng.randrange(1, 5)}"
    return name + " in [" + ", ".join(f'"{word}"' for word in rng.sample(WORDS, rng.randint(1, 3))) + "]"


def knowledge(size: int, tangled: bool = False, seed: int = 0) -> dict[str, Any]:
    """About one stereotype in six fits a person.

    `tangled` adds inheritance, priorities, contradictions, exclusive facets and bans.
    """
    rng = random.Random(seed)
    facets = {f"f{at}": {"values": list(VALUES), "exclusive": tangled and at < 3} for at in range(8)}
    stereotypes: dict[str, Any] = {}
    roots: dict[str, str] = {}
    for at in range(size):
        name = roots[f"s{at}"] = f"s{at}"
        stereotype = stereotypes[name] = {
            "triggers": [
                {
                    "when": " and ".join(
                        _test(rng, each) for each in rng.sample(list(ATTRIBUTES), rng.randint(2, 3))
                    ),
                    "probability": rng.randrange(3, 11) / 10,
                }
                for _ in range(rng.choice([1, 1, 2]))
            ],
            "ratings": {
                facet: {
                    value: rng.choice([1, 1, 1, -1]) * rng.randrange(1, 10) / 10
                    for value in rng.sample(VALUES, 2)
                }
                for facet in rng.sample(list(facets), 2)
            },
        }
        if not tangled:
            continue
        if at >= size // 5:
            stereotype["is_a"] = [parent := f"s{rng.randrange(at)}"]
            roots[name] = roots[parent]
        if "is_a" not in stereotype or rng.random() < 0.3:
            stereotype["priority"] = rng.randrange(5)
        if at and rng.random() < 0.1 and roots[other := f"s{rng.randrange(at)}"] != roots[name]:
            stereotype["contradicts"] = [other]
        if rng.random() < 0.03:
            stereotype["forbids"] = {"f7": [rng.choice(VALUES)]}
    return {
        "version": 1,
        "name": "generated",
        "attributes": ATTRIBUTES,
        "facets": facets,
        "stereotypes": stereotypes,
    }


def write(folder: Path, size: int, tangled: bool = False, seed: int = 0) -> Path:
    path = folder / f"generated-{size}{'-tangled' * tangled}-{seed}.yaml"
    document = knowledge(size, tangled, seed)
    path.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None), "utf-8")
    return path


def profiles(count: int, seed: int = 1) -> list[dict[str, Any]]:
    """Everything is known of each. Half of the numbers are whole, and the others never repeat."""
    rng = random.Random(seed)
    return [
        {
            **{name: rng.randrange(101) if at % 2 else rng.random() * 100 for at, name in enumerate(NUMBERS)},
            **{name: rng.choice(WORDS) for name in CHOICES},
            **{name: rng.random() < 0.5 for name in BOOLEANS},
            "job": rng.choice([*WORDS, "clerk", "nurse"]),
            "hobbies": rng.sample(WORDS, rng.randrange(4)),
            "visits": rng.randrange(6),
        }
        for _ in range(count)
    ]
