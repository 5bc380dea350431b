"""Changes, made in the YAML's own text."""

import pathlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from itertools import zip_longest
from typing import NamedTuple

from ...frames.knowledge import Knowledge
from ...frames.nodes import Node, Path
from ...frames.quoting import yaml_scalar
from ...frames.scalars import show_number
from ...frames.source import read_source
from ...text import fold_name
from ..yaml_edits import TextEdit, YamlText
from .moves import Member, Move
from .numbers import Key, path_of

Texts = dict[pathlib.Path, str]
Subject = tuple[Key, bool]  # of a change: a number; or with True, the condition of that trigger


class YamlChange(NamedTuple):
    """A number to write (None drops the rating), or else moves to make in a trigger."""

    key: Key
    number: float | None = None
    moves: tuple[Move, ...] = ()

    @property
    def subject(self) -> Subject:
        return self.key, bool(self.moves)


class _Document:
    def __init__(self, home: pathlib.Path, texts: Texts) -> None:
        self.root = read_source(home, texts).root
        self.texts = {str(path): YamlText(text) for path, text in texts.items()}
        self.edits: dict[str, list[TextEdit]] = defaultdict(list)

    def find(self, path: Path) -> Node | None:
        """The loader takes keys such as `Ratings:` too."""
        node: Node | None = self.root
        for step in path:
            held = node.value if node else ""
            if isinstance(step, int):
                node = held[step] if isinstance(held, list) else node
            elif isinstance(held, dict):
                spelt = (held[key] for key in held if step in _KEYS and fold_name(key) == step)
                node = held.get(step) or next(spelt, None)
            else:
                node = None
        return node

    def need(self, path: Path) -> Node:
        node = self.find(path)
        assert node is not None
        return node

    def set(self, path: Path, text: str) -> None:
        """Write a value, and the keys above it that are missing."""
        steps = len(path)
        while (node := self.find(path[:steps])) is None:
            steps -= 1
        yaml, keys = self.texts[node.file.name], [yaml_scalar(str(step)) for step in path[steps:]]
        block = len(keys) > 1 and isinstance(node.value, dict) and not yaml.is_flow(node) and self._airy(node)
        for depth, key in reversed(list(enumerate(keys))):
            if depth == len(keys) - 1:
                text = f"{key}: {text}"
            else:
                text = f"{key}:\n  {text}" if block and depth == 0 else f"{key}: {{{text}}}"
        if isinstance(node.value, str):
            self.edits[node.file.name].append(yaml.replace(node, f"{{{text}}}" if keys else text))
        else:
            self.edits[node.file.name].append(yaml.append(node, text))

    def _airy(self, mapping: Node) -> bool:
        """Whether its last entry is a mapping on lines of its own, as a new one should then be."""
        assert isinstance(mapping.value, dict)
        last = [*mapping.value.values()][-1]
        return isinstance(last.value, dict) and not self.texts[last.file.name].is_flow(last)

    def remove(self, path: Path, only_if_empty: bool = False) -> None:
        if (node := self.find(path)) and not (only_if_empty and node.value):
            self.edits[node.file.name] += self.texts[node.file.name].remove(self.need(path[:-1]), node)

    def move(self, path: Path, move: Move) -> None:
        if isinstance(move, Member) and move.own_list:
            return self._edit_list(self.need(("lists", move.own_list)), move)
        node = self.need((*path, "when"))
        yaml, edits = self.texts[node.file.name], move.edits(str(node.value))
        self.edits[node.file.name] += [yaml.replace(node, new, start, stop) for start, stop, new in edits]
        return None

    def _edit_list(self, members: Node, move: Member) -> None:
        yaml, edits = self.texts[members.file.name], self.edits[members.file.name]
        if not isinstance(members.value, list):
            kept = [yaml_scalar(word) for word in (str(members.value), move.member) if word]
            edits.append(yaml.rewrite(members, f"[{', '.join(kept)}]"))
        elif move.joins:
            edits.append(yaml.append(members, yaml_scalar(move.member)))
        else:
            edits += yaml.remove(members, next(each for each in members.value if move.names(str(each.value))))


_KEYS = ("stereotypes", "lists", "ratings", "triggers", "when", "probability")
_Step = Callable[[_Document], None]


def rewritten(home: pathlib.Path, texts: Texts, knowledge: Knowledge, changes: Iterable[YamlChange]) -> Texts:
    """`knowledge` is what the texts hold. Edits that might overlap are made one after another."""
    at_once: list[_Step] = []
    in_turn: dict[str, list[_Step]] = defaultdict(list)
    # Additions come before drops, which may remove the mapping that they go into.
    for change in sorted(changes, key=lambda change: change.number is None):
        path = path_of(knowledge, change.key)
        if change.moves:
            in_turn[change.key.stereotype] += [
                partial(_Document.move, path=path[:-1], move=each) for each in change.moves
            ]
        elif change.number is None:
            removals = (
                partial(_Document.remove, path=path[:end], only_if_empty=end < 5) for end in (5, 4, 3)
            )
            in_turn[change.key.stereotype] += removals
        else:
            written = knowledge.source.root.at(path) is not knowledge.source.root.at(path[:-1])
            step = partial(_Document.set, path=path, text=show_number(change.number))
            (at_once if written else in_turn[change.key.stereotype]).append(step)
    for steps in (at_once, *zip_longest(*in_turn.values())):
        if steps:
            document = _Document(home, texts)
            for each in filter(None, steps):
                each(document)
            texts = {path: document.texts[str(path)].edited(document.edits[str(path)]) for path in texts}
    return texts
