"""Finding a knowledge base's files, and reading them as one document."""

import os
import pathlib
from dataclasses import dataclass, field
from importlib import resources

from ..errors import InputError, KnowledgeError, Place, Problem
from ..files import read_text
from ..text import fold, listing, quote, suggest
from .nodes import Node, Path, add_entry, parse_yaml

MOST_BYTES = 16 * 2**20
MOST_PROBLEMS = 500
BUNDLED = pathlib.Path(str(resources.files("grundy.knowledge")))


@dataclass
class Source:
    """The document, and the problems found in it so far."""

    root: Node
    files: tuple[pathlib.Path, ...]
    problems: list[Problem] = field(default_factory=list)

    def place(self, path: Path, key: bool = False) -> Place:
        """Where the value at `path` stands, or its key."""
        node = self.root.at(path)
        return (
            node.key if node.key and (key or not node.value or node.start.line != node.end.line) else node
        ).place

    def report(self, code: str, path: Path, message: str, hint: str = "", key: bool = False) -> None:
        self.report_at(code, path, self.place(path, key), message, hint)

    def report_at(self, code: str, path: Path, place: Place, message: str, hint: str) -> None:
        about = (str(path[1]),) if len(path) > 1 and path[0] == "stereotypes" else ()
        self.problems.append(Problem(code, place, message, hint, stereotypes=about))
        if len(self.problems) >= MOST_PROBLEMS:
            enough = Problem("limit", place, f"stopped after {MOST_PROBLEMS} problems")
            raise KnowledgeError([*self.problems, enough])


def bundled_names() -> list[str]:
    return sorted(
        {path.relative_to(BUNDLED).parts[0].removesuffix(".yaml") for path in BUNDLED.rglob("*.yaml")}
    )


def is_bundled(home: pathlib.Path) -> bool:
    return home.resolve().is_relative_to(BUNDLED.resolve())


def locate(name: str | os.PathLike[str]) -> pathlib.Path:
    """The file or folder meant by a path or a bundled name. A user's own files come first."""
    path = pathlib.Path(name)
    if os.path.isfile(path) or (os.path.isdir(path) and yaml_files(path)):  # noqa: PTH112, PTH113 (these never raise)
        return path
    if str(name) in bundled_names():
        return next(BUNDLED.glob(f"{name}*"))
    if os.path.isdir(path):  # noqa: PTH112
        raise KnowledgeError([Problem("unreadable", Place(str(name)), "this folder holds no .yaml file")])
    nearby = [str(path.with_name(near.name)) for near in path.parent.glob("*.y*ml")] if path.name else []
    hint = suggest(str(name), [*nearby, *bundled_names()])
    message = f"there is no such file, folder or bundled knowledge base ({listing(bundled_names())})"
    raise KnowledgeError([Problem("unreadable", Place(str(name)), message, hint)])


def yaml_files(home: pathlib.Path) -> list[pathlib.Path]:
    if not home.is_dir():
        return [home]
    return sorted(
        path
        for path in home.rglob("*")
        if path.suffix.lower() in (".yaml", ".yml")
        and not any(part.startswith(".") for part in path.relative_to(home).parts)
    )


def read_source(home: pathlib.Path, texts: dict[pathlib.Path, str] | None = None) -> Source:
    """`texts` stand in for the files they name, so that an edit can be tried before it is written."""
    files = yaml_files(home)
    problems: list[Problem] = []
    roots, broken = [], False
    for path in files:
        try:
            text = texts[path] if texts and path in texts else read_text(path, MOST_BYTES)
            if root := _read_root(text, str(path), problems):
                roots.append(root)
        except InputError as error:
            broken = True
            problems.append(Problem("unreadable", Place(str(path)), str(error).removeprefix(f"{path}: ")))
        except KnowledgeError as error:
            broken = True
            problems.extend(error.problems)
    if not roots and not broken:
        problems.append(
            Problem("missing", Place(str(home)), "there is nothing in it", '"grundy init" writes a starter')
        )
    if broken or not roots:
        raise KnowledgeError(problems)
    for root in roots[1:]:
        _join(roots[0], root, problems)
    return Source(roots[0], tuple(files), problems)


def _read_root(text: str, name: str, problems: list[Problem]) -> Node | None:
    root = parse_yaml(text, name, problems)
    if root is not None and not isinstance(root.value, dict):
        message = "a knowledge base is made of sections such as attributes:, facets: and stereotypes:"
        raise KnowledgeError([Problem("type", root.place, message, '"grundy init" writes a starter')])
    return root


def _join(whole: Node, part: Node, problems: list[Problem]) -> None:
    assert isinstance(whole.value, dict) and isinstance(part.value, dict)
    spelt = {fold(name): name for name in whole.value}
    for name, section in part.value.items():
        name = spelt.get(fold(name), name)
        known = whole.value.setdefault(name, section)
        if known is section or not section.value or known.value == section.value:
            continue
        if not known.value:
            whole.value[name] = section
        elif isinstance(known.value, dict) and isinstance(section.value, dict):
            for key, entry in section.value.items():
                add_entry(known.value, key, entry, problems)
        elif isinstance(known.value, list) and isinstance(section.value, list):
            known.value = known.value + section.value
        else:
            message = f"{quote(name)} differs from what {known.place} says"
            problems.append(Problem("duplicate", section.place, message, "keep it in one file only"))
