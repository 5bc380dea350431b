"""Small random knowledge bases that use every feature of the semantics, and profiles for them."""

import datetime

import yaml

ABC = ["a", "b", "c"]
TEXTS = [*ABC, "z", "Az", "zb", "ba", "cab"]  # each way to contain "a", "b" and "ab"
DAYS = [str(datetime.date.today() + datetime.timedelta(days)) for days in range(-3, 4)]
ATTRIBUTES = {
    "n": {"type": "number", "min": 0, "max": 6},
    "c": {"type": "choice", "values": ABC},
    "t": {"type": "text"},
    "h": {"type": "set", "values": ABC},
    "b": {"type": "boolean"},
    "e": {"type": "event"},
    "d": {"type": "date"},
    "fond": {"type": "set", "likes": "f1"},
}
FACETS = {f"f{at}": {"values": ABC, "exclusive": at < 2} for at in range(3)}


def condition(rng, earlier, depth=2):
    if depth and rng.random() < 0.5:
        one, other = (condition(rng, earlier, depth - 1) for _ in range(2))
        return rng.choice([f"({one} and {other})", f"({one} or {other})", f"not ({one})"])
    op, letter, low = rng.choice(["==", "!=", "<", "<=", ">", ">="]), rng.choice(ABC), rng.randrange(5)
    return rng.choice(
        [
            f"n {op} {low}",
            f"{low} < n <= {low + 2}",
            f"n in [{low}, 2.5]",
            f"e {op} {low - 1}",
            f'c {rng.choice(["==", "!="])} "{letter}"',
            f"{rng.choice('ct')} {rng.choice(['in', 'not in'])} some",
            f't == "{letter}"',
            f'"{letter}" {rng.choice(["in", "not in"])} {rng.choice(["h", "fond"])}',
            f"{rng.choice(['h', 'fond'])} overlaps {rng.choice(['some', [letter, 'b'], []])}".replace(
                "'", '"'
            ),
            f'{rng.choice("ttc")} contains "{rng.choice(["a", "b", "ab"])}"',
            f"d {op} {rng.choice([DAYS[low + 1], 'today', 'today + 2', 'today - 1'])}",
            f"d in [{DAYS[low + 1]}, {DAYS[2]}]",
            "b",
            "always",
            f"known({rng.choice(list(ATTRIBUTES))})",
            f"fits({rng.choice(earlier)})" if earlier else "not b",
        ]
    )


def some(rng, choices, most):
    return rng.sample(list(choices), rng.randint(0, min(most, len(choices))))


def knowledge(rng, size=8):
    """A document that loads: nobody descends from two that contradict."""
    stereotypes, lineages = {}, {}
    for name in (f"s{at}" for at in range(size)):
        earlier = list(stereotypes)
        parents = some(rng, earlier, rng.choice([0, 1, 2]))
        lineages[name] = {name}.union(*(lineages[parent] for parent in parents))
        stereotypes[name] = {
            "is_a": parents,
            "contradicts": [],
            "triggers": [
                {"when": condition(rng, earlier), "probability": rng.choice([0.3, 0.5, 0.9, 1])}
                for _ in range(rng.choice([0, 1, 1, 1, 2]))
            ],
            "ratings": {
                facet: {value: rng.choice([-1, -0.4, 0, 0.5, 0.5, 0.8]) for value in some(rng, ABC, 2)}
                for facet in some(rng, FACETS, 3)
            },
        }
        if rng.random() < 0.6:
            stereotypes[name]["priority"] = rng.randrange(-1, 3)
        if rng.random() < 0.25:
            stereotypes[name]["forbids"] = {rng.choice(list(FACETS)): [rng.choice(ABC)]}
    for _ in range(size // 2 + 1):
        one, other = rng.choices(list(stereotypes), k=2)
        if not any({one, other} <= lineage for lineage in lineages.values()):
            stereotypes[one]["contradicts"].append(other)
    return {
        "version": 1,
        "contradictions": rng.choice(["priority", "priority", "priority", "ask", "union"]),
        "attributes": ATTRIBUTES,
        "lists": {"some": ["a", "c"]},
        "facets": FACETS,
        "stereotypes": stereotypes,
    }


def profile(rng, names):
    known = {
        "n": rng.randrange(13) / 2,
        "c": rng.choice(ABC),
        "t": rng.choice(TEXTS),
        "d": rng.choice(DAYS),
        "h": some(rng, ABC, 3),
        "b": rng.random() < 0.5,
        "e": rng.randrange(4),
    }
    stated = {
        "fond": some(rng, [*ABC, "z"], 2),
        "is": some(rng, names, 2),
        "is_not": some(rng, names, 2),
        "prefers": {rng.choice(list(FACETS)): {rng.choice(ABC): rng.choice([-1, 0, 0.5, 1])}},
    }
    return {
        key: value
        for share, entries in ((0.75, known), (0.25, stated))
        for key, value in entries.items()
        if rng.random() < share
    }


def written(document, path):
    path.write_text(yaml.safe_dump(document, sort_keys=False), encoding="utf-8")
    return path
