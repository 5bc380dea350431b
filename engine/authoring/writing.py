"""A knowledge document as YAML that people can read and edit, with comments."""

import os
import pathlib
import re
import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from ..frames.nodes import Path
from ..frames.quoting import yaml_scalar
from ..frames.scalars import show_number
from ..frames.syntax import KEYWORDS

WIDTH = 100
Collection = Mapping[str, object] | list[object]

_PROSE = re.compile(r"(?!.*(: | #))[^\W\d].*[^\s:]")  # a sentence that needs no quotes on a line of its own


def yaml_text(document: Mapping[str, object], comments: Mapping[Path, str]) -> str:
    """Each comment stands above the entry at its path; the one at `()` heads the file."""
    lines = [*_comment(comments.get((), ""), ""), *_Writer(comments).entries(document, (), "")]
    return "\n".join(lines) + "\n"


def relative_path(file: str | os.PathLike[str], folder: pathlib.Path) -> str:
    """How a knowledge base in `folder` names a file: relatively where the two lie in one project."""
    path, folder = pathlib.Path(file).expanduser().absolute(), folder.resolve()
    path = path.parent.resolve() / path.name
    near = any(path.is_relative_to(home) for home in (folder, *folder.parents[:-1][:2]))
    return pathlib.Path(os.path.relpath(path, folder) if near else path).as_posix()


def in_quotes(value: str) -> str:
    """A value as a condition spells it."""
    return f"'{value}'" if '"' in value else f'"{value}"'


def in_backticks(name: str) -> str:
    """A name as a condition spells it."""
    is_plain = re.fullmatch(r"[^\W\d]\w*", name) and name.lower() not in KEYWORDS
    return name if is_plain else f"`{name}`"


@dataclass(frozen=True)
class _Writer:
    comments: Mapping[Path, str]

    def entries(self, mapping: Mapping[str, object], path: Path, indent: str) -> Iterator[str]:
        for at, (key, value) in enumerate(mapping.items()):
            section = not path and isinstance(value, Mapping | list)
            if at and (section or path == ("stereotypes",)):
                yield ""
            yield from _comment(self.comments.get((*path, key), ""), indent)
            yield from self.entry(f"{indent}{yaml_scalar(key)}:", value, (*path, key), indent + "  ")

    def entry(self, head: str, value: object, path: Path, indent: str) -> Iterator[str]:
        if not value or not isinstance(value, Mapping | list):
            yield f"{head} {_sentence(value) if isinstance(value, str) else flow_text(value)}"
        elif self.is_compact(head, value, path):
            yield from _wrapped(head, value, indent)
        elif isinstance(value, Mapping):
            yield head
            yield from self.entries(value, path, indent)
        else:
            yield head
            for at, item in enumerate(value):
                yield from _comment(self.comments.get((*path, at), ""), indent)
                yield from self.item(item, (*path, at), indent)

    def item(self, value: object, path: Path, indent: str) -> Iterator[str]:
        if isinstance(value, Mapping) and value:
            first, *rest = self.entries(value, path, indent + "  ")
            yield from (f"{indent}- {first.lstrip()}", *rest)
        else:
            yield from self.entry(f"{indent}-", value, path, indent + "  ")

    def is_compact(self, head: str, value: Collection, path: Path) -> bool:
        """Whether it goes between brackets: words and numbers do, and so do short declarations."""
        steps = value if isinstance(value, Mapping) else range(len(value))
        if len(path) == 1 or any((*path, step) in self.comments for step in steps):
            return False
        if isinstance(value, list):
            return not any(isinstance(part, Mapping | list) for part in value)
        if path[0] in ("attributes", "facets", "data") and len(f"{head} {flow_text(value)}") <= WIDTH:
            return True
        return len(path) > 2 and all(isinstance(part, int | float) for part in value.values())


def _wrapped(head: str, value: Collection, indent: str) -> list[str]:
    if len(whole := f"{head} {flow_text(value)}") <= WIDTH:
        return [whole]
    opening, closing = "{}" if isinstance(value, Mapping) else "[]"
    first, *rest = _parts(value)
    lines = [f"{head} {opening}{first}"]
    for part in rest:
        if len(lines[-1]) + len(part) + 3 > WIDTH:
            lines[-1] += ","
            lines.append(indent + part)
        else:
            lines[-1] += f", {part}"
    return [*lines[:-1], lines[-1] + closing]


def _parts(value: Collection) -> list[str]:
    if isinstance(value, Mapping):
        return [f"{yaml_scalar(key)}: {flow_text(part)}" for key, part in value.items()]
    return [flow_text(part) for part in value]


def flow_text(value: object) -> str:
    """Plain data as YAML on one line."""
    if isinstance(value, Mapping | list):
        return ("{%s}" if isinstance(value, Mapping) else "[%s]") % ", ".join(_parts(value))
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    return yaml_scalar(value) if isinstance(value, str) else show_number(cast(float, value) + 0.0)


def _sentence(text: str) -> str:
    return text if " " in text and text.isprintable() and _PROSE.fullmatch(text) else yaml_scalar(text)


def _comment(text: str, indent: str) -> Iterator[str]:
    for paragraph in text.splitlines():
        printable = "".join(each if each.isprintable() else " " for each in paragraph)
        for line in textwrap.wrap(printable, WIDTH - len(indent) - 2, break_on_hyphens=False):
            yield f"{indent}# {line}"
