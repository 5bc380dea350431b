"""Saving a consultation's profile, without losing what the person wrote themselves."""

import json
from collections.abc import Mapping
from pathlib import Path

from ..errors import InputError
from ..files import encoded_like, read_text, replacing
from ..frames.nodes import Node, parse_yaml
from ..frames.profile import ProfileReader
from ..frames.profile_file import MOST_BYTES, write_profile_file
from ..frames.quoting import yaml_scalar
from .writing import flow_text
from .yaml_edits import YamlText

PlainProfile = Mapping[str, object]


class ProfileSaver:
    """Writes a session's profile to `path`, as often as it changes.

    `given` is the profile that the session began with. With `resumed`, that came from `path` itself, and
    a YAML file is edited in place, so that its comments and layout stay.
    """

    def __init__(self, path: Path, reader: ProfileReader, given: PlainProfile, resumed: bool) -> None:
        self.path, self.reader, self.given = path, reader, given
        in_place = resumed and path.suffix.lower() in (".yaml", ".yml")
        self.original = read_text(path, MOST_BYTES) if in_place else None

    def save(self, profile: PlainProfile) -> None:
        # A situation is no trait, so it stays only where the person wrote it into this file.
        passing = {name for name, each in self.reader.knowledge.attributes.items() if each.context}
        passing -= set(map(self.reader.key, _entries(_root(self.original)))) if self.original else set()
        profile = self._with_dates({key: each for key, each in profile.items() if key not in passing})
        if self.original is None:
            return write_profile_file(self.path, profile)
        with replacing(self.path, private=True) as draft:
            draft.write_bytes(encoded_like(self._edited(self.original, profile), self.path))
        return None

    def _with_dates(self, profile: PlainProfile) -> PlainProfile:
        """A year of birth stays in place of the age that it gave, which would go out of date."""
        kept = dict(profile)
        for key, attribute in self.reader.dated:
            if (date := self.given.get(key)) is None:
                continue
            if self.given.get(attribute.name) is not None:
                kept[key] = date
            elif self.reader.read({key: date}).to_dict().get(attribute.name) == profile.get(attribute.name):
                kept = {key: date} | {name: each for name, each in kept.items() if name != attribute.name}
        return kept

    def _edited(self, text: str, profile: PlainProfile) -> str:
        written = {self.reader.key(key): (key, node.plain()) for key, node in _entries(_root(text)).items()}
        for key, (spelling, value) in written.items():
            # An empty list or a count of 0 is left out of a profile, and means the same.
            if not self._same(key, value, profile.get(key)):
                text = _set(text, (), spelling, profile.get(key))
        for key, new in profile.items():
            if key not in written:
                text = _set(text, (), key, new)
        if self.reader.read(_root(text).plain()) != self.reader.read(profile):
            raise InputError(
                f"{self.path}: the answers cannot be added to this file; save under another name"
            )
        return text

    def _same(self, key: str, one: object, other: object) -> bool:
        return self.reader.read({key: one}) == self.reader.read({key: other})


def _root(text: str) -> Node:
    root = parse_yaml(text, "", [])
    assert root is not None
    return root


def _entries(node: Node) -> dict[str, Node]:
    return node.value if isinstance(node.value, dict) else {}


def _set(text: str, path: tuple[str, ...], key: str, value: object) -> str:
    """The text in which the mapping at `path` has this entry. Only what differs is rewritten."""
    mapping, editor = _root(text).at(path), YamlText(text)
    if (old := _entries(mapping).get(key)) is None:
        return editor.edited([editor.append(mapping, f"{yaml_scalar(key)}: {flow_text(value)}")])
    if isinstance(old.value, str) and old.start.line == old.end.line:
        unchanged = old.value in (value, json.dumps(value, default=str))
        return text if unchanged else editor.edited([editor.rewrite(old, flow_text(value))])
    if isinstance(old.value, dict) and isinstance(value, Mapping) and old.value.keys() <= value.keys():
        for inner, part in value.items():
            text = _set(text, (*path, key), inner, part)
        return text
    return editor.edited([editor.rewrite_collection(old, flow_text(value))])
