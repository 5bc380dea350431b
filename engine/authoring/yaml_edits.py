"""Edits of YAML text at the places of its nodes, which leave every other character as it is."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import yaml

from ..frames.nodes import Node
from ..frames.quoting import yaml_scalar
from .writing import WIDTH

_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_PROPERTIES = re.compile(r"(?:[&!]\S*\s+)*")  # an anchor or a tag, which a node's place includes
_OPENING = re.compile(r"""["']|[|>][^\r\n]*|""")
_FILLER = re.compile(r"(?:\s|#[^\r\n]*)*")


class TextEdit(NamedTuple):
    start: int
    stop: int
    text: str


def _position(node: Node) -> tuple[str, int, int, int, int, int]:
    return node.file.name, node.start.line, node.start.column, node.end.line, node.end.column, node.depth


def _parts(node: Node) -> list[Node]:
    if isinstance(node.value, str):
        return []
    return list(node.value.values() if isinstance(node.value, dict) else node.value)


class Aliased:
    """The nodes of a document that stand for several places, so that an edit of one would change all."""

    def __init__(self, root: Node) -> None:
        self.uses = Counter(map(_position, self._walk(root)))

    def _walk(self, node: Node) -> Iterator[Node]:
        yield node
        for part in _parts(node):
            yield from self._walk(part)

    def __contains__(self, node: Node) -> bool:
        return self.uses[_position(node)] > 1


class YamlText:
    """The text that some nodes were parsed from. Edits that do not overlap can be applied together."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *(found.end() for found in _BREAK.finditer(text)), len(text)]
        self.newline = found[0] if (found := re.search("\r\n|[\r\n]", text)) else "\n"

    def edited(self, edits: Iterable[TextEdit]) -> str:
        pieces, at = [], 0
        for start, stop, text in sorted(edits):
            pieces += [self.text[at:start], text]
            at = stop
        return "".join([*pieces, self.text[at:]])

    def rewrite(self, node: Node, written: str) -> TextEdit:
        """Put other YAML in a scalar's place."""
        first, last = self._start(node), self._offset(node.end)
        return TextEdit(first, last, written if first < last else f" {written}")

    def rewrite_collection(self, node: Node, written: str) -> TextEdit:
        """Put other YAML in the place of a key's list or mapping. The comments within it follow that."""
        assert node.key
        first = self.text.index(":", self._offset(node.key.end)) + 1
        last = self._offset(node.end) if self.is_flow(node) else self._end_of_block(node)
        comments = re.findall(r"(?<=\s)#[^\r\n]*", self.text[first:last])
        return TextEdit(first, last, f" {written}" + ("  " + self.newline.join(comments) if comments else ""))

    def replace(self, node: Node, new: str, start: int = 0, stop: int | None = None) -> TextEdit:
        """Replace a scalar's value, or a stretch of it, whatever its quotes and line breaks."""
        value = node.value
        assert isinstance(value, str)
        first, last = self._start(node), self._offset(node.end)
        if not value:
            return self.rewrite(node, new)
        stop = len(value) if stop is None else stop
        opening = self._match(_OPENING, first)
        raw = self.text[opening:last]
        style = self.text[first:opening]
        spelt = [_escaped(letter, style) for letter in value]
        places, at = [], 0
        for letter in spelt:
            at = at if letter.isspace() else raw.find(letter, at)
            if at < 0:  # it is written with escapes of its own
                return self.rewrite(node, yaml_scalar(value[:start] + new + value[stop:]))
            places.append(opening + at)
            at += 0 if letter.isspace() else len(letter)
        end = places[stop - 1] + len(spelt[stop - 1].strip()) if stop else places[0]
        end = places[stop] if value[start:stop][-1:].isspace() and stop < len(value) else end
        return TextEdit(places[start] if start < stop else end, end, _escaped(new, style))

    def append(self, collection: Node, entry: str) -> TextEdit:
        """Add `key: value` to a mapping, or a value to a list. Further lines of `entry` keep their indent."""
        first, parts = self._start(collection), _parts(collection)
        if self.is_flow(collection):
            if not parts:
                return TextEdit(first + 1, first + 1, entry)
            end = max(self._offset(part.end) for part in parts)
            if end < first:  # all are aliases, whose places are their anchors'
                return TextEdit(first + 1, first + 1, f"{entry}, ")
            return TextEdit(end, end, f",{self._gap(first, end, len(entry))}{entry}")
        indent = self.newline + " " * (first - self._line_start(first))
        dash = "- " if isinstance(collection.value, list) else ""
        end = self._end_of_block(collection)
        return TextEdit(end, end, indent + dash + entry.replace("\n", indent))

    def _gap(self, opening: int, at: int, width: int) -> str:
        """What goes before a further entry between brackets: a space, or a new line if this one is full."""
        start = self._line_start(at)
        if at - start + width < WIDTH:
            return " "
        margin = self._match(re.compile("[ -]*"), start) - start
        return self.newline + " " * (margin + 2 * (start <= opening))

    def remove(self, collection: Node, part: Node) -> list[TextEdit]:
        """Remove an entry of a mapping or a list. Comments beside it stay."""
        first, last = self._offset((part.key or part).start), self._offset(part.end)
        if part.depth and not self.is_flow(part):
            last = self._end_of_block(part)
        if self.is_flow(collection):
            return self._remove_from_flow(first, last)
        if isinstance(collection.value, list):
            first = self.text.rindex("-", 0, first)
        return [self._with_line(first, last)]

    def is_flow(self, node: Node) -> bool:
        return self.text.startswith(("{", "["), self._start(node))

    def _remove_from_flow(self, first: int, last: int) -> list[TextEdit]:
        after = self._match(_FILLER, last)
        if self.text[after] == "," and not self.text[last:after].strip():
            return [self._with_line(first, after + 1)]
        if self.text[after] == ",":
            return [TextEdit(first, last, ""), TextEdit(after, after + 1, "")]
        before = self.text[self._line_start(first) : first].rstrip()
        if before.endswith(","):
            return [TextEdit(self._line_start(first) + len(before) - 1, last, "")]
        return [self._with_line(first, last)]  # YAML allows the comma that is left above

    def _with_line(self, first: int, last: int) -> TextEdit:
        """Remove a stretch, the spaces after it, and its line if nothing else stands there."""
        last = self._match(re.compile(r"[ \t]*"), last)
        start, ending = self._line_start(first), _BREAK.match(self.text, last)
        if not self.text[start:first].strip() and (ending or last == len(self.text)):
            return TextEdit(start, ending.end() if ending else last, "")
        return TextEdit(first, last, "")

    def _end_of_block(self, node: Node) -> int:
        """The end of its last line with content. The parser's mark stands at whatever comes next."""
        line = min(node.end.line, len(self.starts) - 2)
        while True:
            stop = min(self.starts[line + 1], self._offset(node.end))
            content = self.text[self.starts[line] : stop].rstrip("\r\n")
            if content.strip() and not content.lstrip().startswith("#"):
                return self.starts[line] + len(content)
            line -= 1

    def _offset(self, mark: yaml.Mark) -> int:
        return self.starts[mark.line] + mark.column

    def _start(self, node: Node) -> int:
        return self._match(_PROPERTIES, self._offset(node.start))

    def _line_start(self, at: int) -> int:
        return self.starts[bisect_right(self.starts, at, hi=len(self.starts) - 1) - 1]

    def _match(self, pattern: re.Pattern[str], at: int) -> int:
        found = pattern.match(self.text, at)
        return found.end() if found else at


def _escaped(text: str, quote: str) -> str:
    if quote == '"':
        return text.replace("\\", "\\\\").replace('"', '\\"')
    return text.replace("'", "''") if quote == "'" else text
