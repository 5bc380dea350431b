"""The hierarchy and the contradictions, as a tree, as Mermaid and as DOT."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ..frames.knowledge import Knowledge, Stereotype
from ..text import listing


def contradictions(knowledge: Knowledge) -> list[tuple[str, str]]:
    """Each declared pair once."""
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for name, stereotype in knowledge.stereotypes.items():
        for other in stereotype.contradicts:
            pairs.setdefault(frozenset([name, other]), (name, other))
    return list(pairs.values())


def _descents(knowledge: Knowledge) -> list[tuple[str, str]]:
    return [(parent, name) for name, each in knowledge.stereotypes.items() for parent in each.parents]


def as_data(knowledge: Knowledge) -> dict[str, object]:
    stereotypes = [
        {
            "name": name,
            "description": str(each.description),
            "priority": each.priority,
            "is_a": list(each.parents),
        }
        for name, each in knowledge.stereotypes.items()
    ]
    return {"stereotypes": stereotypes, "contradictions": [list(pair) for pair in contradictions(knowledge)]}


def _remarks(stereotype: Stereotype) -> list[str]:
    bans = listing((f"{ban.facet}.{ban.value}" for ban in stereotype.forbids), most=4)
    return [
        *([f"priority {stereotype.priority:g}"] if stereotype.priority else []),
        *([f"forbids {bans}"] if bans else []),
    ]


def as_tree(knowledge: Knowledge) -> str:
    """A stereotype with several parents is drawn in full under the first that is drawn."""
    children: dict[str | None, list[str]] = defaultdict(list)
    for name, stereotype in knowledge.stereotypes.items():
        for parent in stereotype.parents or [None]:
            children[parent].append(name)
    lines, drawn = [], set()
    pending = [(name, "", "") for name in reversed(children[None])]
    while pending:
        name, branch, trunk = pending.pop()
        if name in drawn:
            lines.append(f"{branch}{name}  (see above)")
            continue
        drawn.add(name)
        lines.append(branch + _leaf(knowledge, name))
        for at, child in enumerate(reversed(children[name])):
            pending.append((child, trunk + ("├── " if at else "└── "), trunk + ("│   " if at else "    ")))
    return "\n".join(lines)


def _leaf(knowledge: Knowledge, name: str) -> str:
    remarks = _remarks(knowledge.stereotypes[name])
    if opponents := knowledge.opponents.get(name):
        remarks.append(f"contradicts {listing(sorted(opponents))}")
    return f"{name}  ({'; '.join(remarks)})" if remarks else name


def as_mermaid(knowledge: Knowledge) -> str:
    """Names are labels only, so that none can be taken for a keyword."""
    ids = {name: f"s{at}" for at, name in enumerate(knowledge.stereotypes)}

    def lines() -> Iterator[str]:
        for name, stereotype in knowledge.stereotypes.items():
            yield f'{ids[name]}["{"<br>".join(map(_for_mermaid, [name, *_remarks(stereotype)]))}"]'
        yield from (f"{ids[parent]} --> {ids[name]}" for parent, name in _descents(knowledge))
        yield from (f"{ids[one]} x-.-x|contradicts| {ids[other]}" for one, other in contradictions(knowledge))

    return "\n  ".join(["flowchart LR", *lines()])


def _for_mermaid(text: str) -> str:
    """Mermaid takes a line with "direction TB" in it for that command, even between quotes."""
    return re.sub(r"[^\w .,-]|(?<=direction) ", lambda sign: f"#{ord(sign[0])};", text, flags=re.IGNORECASE)


def as_dot(knowledge: Knowledge) -> str:
    def lines() -> Iterator[str]:
        yield "rankdir=LR"
        yield "node [shape=box, style=rounded]"
        for name, stereotype in knowledge.stereotypes.items():
            yield f"{_for_dot(name)} [label={_for_dot(name, *_remarks(stereotype))}]"
        yield from (f"{_for_dot(parent)} -> {_for_dot(name)}" for parent, name in _descents(knowledge))
        style = "[label=contradicts, dir=none, style=dashed, color=red, fontcolor=red, constraint=false]"
        yield from (
            f"{_for_dot(one)} -> {_for_dot(other)} {style}" for one, other in contradictions(knowledge)
        )

    return "\n  ".join([f"digraph {_for_dot(knowledge.name)} {{", *lines()]) + "\n}"


def _for_dot(*lines: str) -> str:
    escaped = (re.sub(r'["\\]', r"\\\g<0>", line).replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
