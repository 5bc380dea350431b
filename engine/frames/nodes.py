"""YAML as a tree of text that remembers where each piece stood.

Scalars stay text, since their types come from their declarations. The tree is built from the
parser's events, so that deep nesting and alias bombs are refused before they cost anything.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from ..errors import KnowledgeError, Place, Problem
from ..text import quote
from .typos import syntax_problem

LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
MOST_DEPTH = 32
TOO_DEEP = f"this is nested more than {MOST_DEPTH} levels deep"
MOST_REPEATED = 200_000  # entries that aliases may add

# Quotes that a word processor has curled, around the whole of a value.
_CURLED = re.compile("[“„”]([^“„”]+)[”“]|‘([^‘’]+)’")

Step = str | int
Path = tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class File:
    name: str
    lines: list[str]

    def place(self, line: int, column: int, width: int = 1) -> Place:
        """From a line and a column that count from 0."""
        return Place(self.name, line + 1, column + 1, width, "".join(self.lines[line : line + 1]))


@dataclass(slots=True, eq=False)
class Node:
    value: "str | list[Node] | dict[str, Node]"
    file: File
    start: Any  # the parser's marks: line and column, from 0
    end: Any
    key: "Node | None" = None
    size: int = 1
    depth: int = 0

    @property
    def place(self) -> Place:
        one_line = self.end.line == self.start.line
        width = self.end.column - self.start.column if one_line else 1
        return self.file.place(self.start.line, self.start.column, max(width, 1))

    def at(self, path: Path) -> "Node":
        """The node at `path`, or the nearest one above it."""
        node = self
        for step in path:
            if isinstance(node.value, dict) and isinstance(step, str) and step in node.value:
                node = node.value[step]
                continue
            if not (isinstance(node.value, list) and isinstance(step, int) and step < len(node.value)):
                break
            node = node.value[step]
        return node

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: node.plain() for key, node in self.value.items()}
        return [node.plain() for node in self.value] if isinstance(self.value, list) else self.value


def parse_yaml(text: str, name: str, problems: list[Problem]) -> Node | None:
    """The tree of a file, or None if it is empty. Duplicate keys go to `problems`; bad syntax raises."""
    file = File(name, re.split("\r\n|[\r\n\x85\u2028\u2029]", text))
    events = yaml.parse(text.replace("\xa0", " "), Loader=LOADER)  # pasted text brings no-break spaces
    try:
        return _Composer(file, events, problems).document()
    except yaml.MarkedYAMLError as error:
        problem = syntax_problem(file.place, error)
        if "nesting" in str(error.problem):  # the scanner looks ahead, so it can meet its limit before ours
            problem = Problem("limit", problem.place, TOO_DEEP)
        raise KnowledgeError([problem]) from None
    except yaml.reader.ReaderError as error:
        stray = chr(error.character) if isinstance(error.character, int) else error.character
        line = next((number for number, line in enumerate(file.lines) if stray in line), 0)
        place = file.place(line, max(file.lines[line].find(stray), 0))
        raise KnowledgeError(
            [Problem("syntax", place, "there is an invisible control character", "delete it")]
        ) from None


class _Composer:
    def __init__(self, file: File, events: Iterator[Any], problems: list[Problem]) -> None:
        self.file, self.events, self.problems = file, events, problems
        self.anchors: dict[str, Node] = {}
        self.repeated = 0

    def document(self) -> Node | None:
        root = None
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                node = self.node(event, 0)
                if root is not None and node.value:
                    raise self.refusal(
                        event, "syntax", "a second document starts here", 'remove the "---" above'
                    )
                root = node if node.value != "" else root
        return root

    def node(self, event: Any, depth: int) -> Node:
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self.alias(event, depth)
        if kind is yaml.ScalarEvent:
            text = event.value if event.style else _unquoted(event.value)
            node = Node(text, self.file, event.start_mark, event.end_mark)
        else:
            node = self.collection(event, depth)
        if event.tag and event.tag != "tag:yaml.org,2002:str":
            raise self.refusal(
                event, "syntax", 'text cannot start with "!"', 'put it in quotes, or write "not"'
            )
        if event.anchor:
            self.anchors[event.anchor] = node
        return node

    def collection(self, start: Any, depth: int) -> Node:
        self.check_depth(start, depth)
        parts = []
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            parts.append(self.node(event, depth + 1))
        node = Node(parts, self.file, start.start_mark, event.end_mark)
        node.size += sum(part.size for part in parts)
        node.depth = 1 + max((part.depth for part in parts), default=0)
        if type(start) is yaml.MappingStartEvent:
            node.value = self.entries(parts)
        return node

    def entries(self, parts: list[Node]) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        merging = False
        for key, value in zip(parts[::2], parts[1::2], strict=True):
            value.key = key
            if not isinstance(key.value, str):
                hint = "put the name in quotes, or remove the extra brackets"
                self.problems.append(Problem("syntax", key.place, "a name is expected here", hint))
            elif key.value == "<<":
                if merging:
                    hint = "write them as one, <<: [*first, *second], where the first wins"
                    self.problems.append(Problem("duplicate", key.place, '"<<" is written twice here', hint))
                merging = True
                for base in value.value if isinstance(value.value, list) else [value]:
                    if not isinstance(base.value, dict):
                        raise KnowledgeError([Problem("syntax", base.place, '"<<" takes name: value pairs')])
                    merged = base.value | merged
            else:
                add_entry(entries, key.value.strip(), value, self.problems)
        return merged | entries

    def alias(self, event: Any, depth: int) -> Node:
        if (node := self.anchors.get(event.anchor)) is None:
            raise self.refusal(
                event, "syntax", f"no &{event.anchor} stands above", 'put text that starts with "*" in quotes'
            )
        self.repeated += node.size
        if self.repeated > MOST_REPEATED:
            raise self.refusal(event, "limit", f"aliases repeat more than {MOST_REPEATED:,} entries")
        self.check_depth(event, depth + node.depth)
        return Node(node.value, node.file, node.start, node.end, None, node.size, node.depth)

    def check_depth(self, event: Any, depth: int) -> None:
        if depth > MOST_DEPTH:
            raise self.refusal(event, "limit", TOO_DEEP)

    def refusal(self, event: Any, code: str, message: str, hint: str = "") -> KnowledgeError:
        place = self.file.place(event.start_mark.line, event.start_mark.column)
        return KnowledgeError([Problem(code, place, message, hint)])


def _unquoted(text: str) -> str:
    if not text.isascii() and (curled := _CURLED.fullmatch(text)):
        return curled[1] or curled[2]
    return "" if text == "~" else text


def add_entry(entries: dict[str, Node], name: str, node: Node, problems: list[Problem]) -> None:
    if (first := entries.setdefault(name, node)) is not node:
        problems.append(written_twice(name, first, node))


def written_twice(name: str, first: Node, again: Node) -> Problem:
    before, here = (first.key or first).place, (again.key or again).place
    where = f"on line {before.line}" if before.file == here.file else f"at {before}"
    return Problem(
        "duplicate",
        here,
        f"{quote(name)} is written twice; the first is {where}",
        "join the two, or rename one",
    )
