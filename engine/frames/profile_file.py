"""Profiles on disk, as JSON or YAML."""

import json
import pathlib
import re
from collections.abc import Mapping
from typing import Any

import yaml

from ..errors import InputError, KnowledgeError, Problem
from ..files import read_text, write_text
from .nodes import parse_yaml
from .profile import ProfileReader
from .scalars import is_unknown

MOST_BYTES = 4 * 2**20
_PAIR = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)


def read_profile_file(path: pathlib.Path, reader: ProfileReader) -> dict[str, Any]:
    """The checked content of a profile file. JSON is read as the YAML that it is, which gives places."""
    text = read_text(path, MOST_BYTES)
    problems: list[Problem] = []
    try:
        root = parse_yaml(_as_yaml(text), str(path), problems)
    except KnowledgeError as error:
        problems += error.problems
    if problems:
        raise InputError(
            "\n".join(f"{each.place}: {each.message}\n{each.place.excerpt(each.hint)}" for each in problems)
        )
    if root is None:
        raise InputError(f"{path}: the file is empty; a profile with nothing known is written {{}}")
    told: dict[str, Any] = root.plain()
    try:
        reader.read(told)
    except InputError as error:
        keys = [key for key in told if error.field in (key, reader.keys.find(key))] if error.field else []
        node = root.at((*keys[:1],))
        raise InputError(f"{(node.key or node).place}: {error}", error.field) from None
    return {reader.key(key): value for key, value in told.items()}


def history_in_words(history: object) -> dict[str, str | None] | None:
    """The migration of a history that 0.1.0 saved where the knowledge has no scale; None for any other.

    It wrote every rating with a decimal point, and meant the first of −1 to 1, 1 to 5 and 1 to 10 that holds
    the highest. A middling rating becomes None, which says nothing too, and still excludes the item.
    """
    if not isinstance(history, Mapping):
        return None
    written = {item: str(each) for item, each in history.items() if not is_unknown(each)}
    if not written or not all(re.fullmatch(r"-?\d+\.\d+", each) for each in written.values()):
        return None
    ratings = {item: float(each) for item, each in written.items()}
    highest = max(ratings.values())
    like, dislike = (0.5, 0) if highest <= 1 else (4, 2) if highest <= 5 else (8, 3)
    words = {item: "like" for item, each in ratings.items() if each >= like}
    words |= {item: "dislike" for item, each in ratings.items() if each <= dislike}
    return {item: words.get(item) for item in history}


def _as_yaml(text: str) -> str:
    """JSON spells rare characters as surrogate pairs, which YAML does not know."""
    return _PAIR.sub(lambda pair: str(json.loads(f'"{pair[0]}"')), text)


def write_profile_file(path: pathlib.Path, profile: Mapping[str, Any]) -> None:
    """As YAML if the name ends so, and else as JSON. A new file is for its owner only."""
    if path.suffix.lower() in (".yaml", ".yml"):
        text = yaml.safe_dump(dict(profile), allow_unicode=True, sort_keys=False, default_flow_style=False)
    else:
        text = json.dumps(profile, indent=2, ensure_ascii=False) + "\n"
    write_text(path, text, private=True)
