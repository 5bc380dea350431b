"""Giving the document its types from the JSON Schema, and checking its shape in an expert's words."""

import json
import re
from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import Any

from jsonschema import Draft7Validator, ValidationError

from ..text import fold, fold_name, listing, near_miss, quote, suggest
from .nodes import Node, Path, written_twice
from .scalars import read_boolean, read_number
from .source import BUNDLED, Source
from .typos import bullet_hint, list_slip

Schema = dict[str, Any]


def schema_text() -> str:
    return (BUNDLED / "schema.json").read_text(encoding="utf-8")


@cache
def _schema() -> Schema:
    """The schema with its references written out, which makes validation several times faster."""
    whole: Schema = json.loads(schema_text())

    def expand(part: Any) -> Any:
        if not isinstance(part, dict):
            return part
        shared = whole["definitions"][part["$ref"].rpartition("/")[2]] if "$ref" in part else {}
        return {
            key: expand(value) for key, value in (shared | part).items() if key not in ("$ref", "definitions")
        }

    expanded: Schema = expand(whole)
    return expanded


def typed_document(source: Source) -> dict[str, Any]:
    """The document as plain data. A part of the wrong shape is reported and becomes None."""
    document: dict[str, Any] = _typed(source, source.root, _schema(), ())
    for error in list(Draft7Validator(_schema()).iter_errors(document)):
        path = tuple(error.absolute_path)
        code, message, hint = _WORDINGS[str(error.validator)](error, _title(path))
        source.report(code, path, message, hint)
        if error.validator != "required":
            _blank(document, path)
    return document


def _kinds(schema: Schema) -> list[str]:
    kinds = schema.get("type", [])
    return [kinds] if isinstance(kinds, str) else kinds


def _typed(source: Source, node: Node, schema: Schema, path: Path) -> Any:
    kinds = _kinds(schema)
    if schema.get("title") == "words":
        _check_words(source, node, path)
    if isinstance(node.value, str):
        return _scalar(node.value, schema, kinds)
    if isinstance(node.value, list) and "array" in kinds:
        return [_typed(source, part, schema["items"], (*path, i)) for i, part in enumerate(node.value)]
    if isinstance(node.value, dict) and "object" in kinds:
        if "propertyNames" in schema:
            node.value = _without_strays(source, node.value, path, "text")
        if "properties" in schema:
            node.value = _known_keys(source, node.value, schema["properties"], path)
        rest = schema.get("additionalProperties") or {}
        if "number" in _kinds(rest):
            node.value = _without_strays(source, node.value, path, "number")
        return {
            key: _typed(source, part, schema.get("properties", {}).get(key, rest), (*path, key))
            for key, part in node.value.items()
        }
    return node.plain()


def _check_words(source: Source, node: Node, path: Path) -> None:
    """YAML takes a mistyped list for one odd value, which would then match nothing."""
    parts = node.value if isinstance(node.value, list) else [node]
    for part in parts:
        if isinstance(part.value, str) and part.value:
            lines = part.file.lines[part.start.line : part.end.line + 1]
            if slip := list_slip(part.value, lines, part.start.column, alone=len(parts) == 1):
                source.report_at("syntax", path, part.place, *slip)
                return


def _scalar(text: str, schema: Schema, kinds: list[str]) -> Any:
    if not text or (text.lower() == "null" and "string" not in kinds):
        for kind, nothing in (("null", None), ("array", list[Any]()), ("object", dict[str, Any]())):
            if kind in kinds:
                return nothing
    for kind, read in (("number", read_number), ("integer", read_number), ("boolean", read_boolean)):
        if kind in kinds:
            try:
                return read(text)
            except ValueError:
                continue
    return next((word for word in schema.get("enum", ()) if word == fold(text)), text)


def _known_keys(source: Source, entries: dict[str, Node], keys: Schema, path: Path) -> dict[str, Node]:
    """A misspelt key is reported and then read as meant, so that one slip gives one problem."""
    if entries.keys() <= keys.keys():
        return entries
    spellings = {fold_name(key): key for key in keys}
    known: dict[str, Node] = {}
    unfilled = ""
    for written, node in entries.items():
        key = spellings.get(fold_name(written))
        if key is None:
            message = f"{quote(written)} is not a key of {_title(path)}"
            hint = stray_hint(node) or _key_hint(written, node, keys, path, unfilled)
            source.report("unknown-key", (*path, written), message, hint, key=True)
            key = next(
                iter(get_close_matches(fold(written), keys.keys() - entries.keys(), n=1, cutoff=0.75)), None
            )
        if key is not None and known.setdefault(key, node) is not node:
            source.problems.append(written_twice(key, known[key], node))
        if key is not None:
            unfilled = "" if node.value else key
    return known


def _key_hint(written: str, node: Node, keys: Schema, path: Path, unfilled: str) -> str:
    """`unfilled` is the key above, if nothing stands under it."""
    if hint := near_miss(written, keys):
        return hint
    if unfilled:
        return f"if it belongs under {quote(unfilled)}, indent it further"
    hint = suggest(written, keys)
    if path and (not node.value or (isinstance(node.value, dict) and node.value.keys() & keys.keys())):
        return f"if it is no part of {_title(path)}, indent it less; or else {hint}"
    return hint


def _without_strays(source: Source, entries: dict[str, Node], path: Path, wanted: str) -> dict[str, Node]:
    strays = {key: hint for key, node in entries.items() if (hint := stray_hint(node))}
    for key, hint in strays.items():
        source.report("syntax", (*path, key), f"{quote(key)} has no {wanted}", hint, key=True)
    return {key: node for key, node in entries.items() if key not in strays}


def stray_hint(node: Node) -> str:
    """The hint for a key that is really the tail of a value, or a pair that lacks its space."""
    if node.value != "" or node.key is None:
        return ""
    place = node.key.place
    if ":" in str(node.key.value):
        return "put a space after the colon"
    if "=" in str(node.key.value):
        return 'write ":" in place of "="'
    if (
        place.text[: place.column - 1].rstrip().endswith(",")
        and ":" not in place.text[place.column - 1 + place.width :][:1]
    ):
        return "inside { }, a comma ends a value: put text in quotes, and write decimals with a point"
    return ""


def _title(path: Path) -> str:
    if not path:
        return "a knowledge base"
    if "ratings" in path[2:3] and len(path) == 5:
        return f"the rating of {quote(path[-1])}"
    return f"an entry of {quote(path[-2])}" if isinstance(path[-1], int) else quote(path[-1])


def _blank(document: Any, path: Path) -> None:
    for step in path[:-1]:
        document = document and document[step]
    if document:
        document[path[-1]] = None


_KIND_WORDS = {
    "object": "name: value pairs",
    "array": "a list",
    "string": "text",
    "number": "a number",
    "integer": "a whole number",
    "boolean": "true or false",
    "null": "null",
}


def _found(value: Any) -> str:
    if isinstance(value, dict | list):
        return "name: value pairs" if isinstance(value, dict) else "a list"
    return "nothing" if value in ("", None) else quote(f"{value:g}" if isinstance(value, float) else value)


def _example(error: ValidationError) -> str:
    schema: Any = error.schema
    return f"for example: {json.dumps(schema['examples'][0])}" if "examples" in schema else ""


def _wrong_type(error: ValidationError, title: str) -> tuple[str, str, str]:
    schema: Any = error.schema
    wanted = listing((_KIND_WORDS[kind] for kind in _kinds(schema)), "or")
    hint = _example(error)
    if percent := re.fullmatch(r"(-?\d+) ?%", str(error.instance)):
        hint = f"write {int(percent[1]) / 100:g}"
    elif _kinds(schema) == ["string"] and isinstance(error.instance, dict):
        hint = 'put text that holds a ":" in quotes'
    elif _kinds(schema) == ["array"] and isinstance(error.instance, dict):
        hint = bullet_hint(next(iter(error.instance), "")) or 'start each entry with "- "'
    elif _kinds(schema) == ["object"] and isinstance(error.instance, list):
        hint = f'write it without "- " or [ ]; {hint}'.removesuffix("; ")
    return "type", f"{title} must be {wanted}, but is {_found(error.instance)}", hint


def _out_of_range(error: ValidationError, title: str) -> tuple[str, str, str]:
    schema: Any = error.schema
    words = {"minimum": "at least", "exclusiveMinimum": "above", "maximum": "at most"}
    bounds = " and ".join(f"{word} {schema[key]}" for key, word in words.items() if key in schema)
    return (
        "range",
        f"{title} is {error.instance:g}, which is out of range",
        f"write a number that is {bounds}",
    )


def _not_a_choice(error: ValidationError, title: str) -> tuple[str, str, str]:
    choices: Any = error.validator_value
    return "type", f"{title} cannot be {_found(error.instance)}", suggest(str(error.instance), choices)


def _incomplete(error: ValidationError, title: str) -> tuple[str, str, str]:
    wanted: Any = error.validator_value
    missing = [quote(key) for key in wanted if key not in error.instance]  # type: ignore[operator]
    hint = _example(error)
    if isinstance(error.instance, dict) and error.instance.keys() == {"probability"}:
        hint = 'if it belongs to the trigger above, put spaces in place of its "-"'
    return "missing", f"{title} needs {listing(missing)}", hint


def _wrong_length(error: ValidationError, title: str) -> tuple[str, str, str]:
    amount = (
        "is empty"
        if not error.instance
        else "has too many entries"
        if error.validator == "maxItems"
        else "has too few entries"
    )
    return "missing", f"{title} {amount}", _example(error)


def _not_a_language(error: ValidationError, title: str) -> tuple[str, str, str]:
    hint = "write a code such as en or pt-BR"
    if "propertyNames" in error.schema_path:
        hint = f'put text that holds a ":" in quotes; or for a language, {hint}'
    return "type", f"in {title}, {_found(error.instance)} is not a language", hint


def _other_version(error: ValidationError, title: str) -> tuple[str, str, str]:
    message = f"this release of Grundy reads version {error.validator_value}, not {_found(error.instance)}"
    return "version", message, f"upgrade Grundy, or write version: {error.validator_value}"


_WORDINGS: dict[str, Callable[[ValidationError, str], tuple[str, str, str]]] = {
    "type": _wrong_type,
    "enum": _not_a_choice,
    "pattern": _not_a_language,
    "const": _other_version,
    "required": _incomplete,
    **dict.fromkeys(("minimum", "exclusiveMinimum", "maximum"), _out_of_range),
    **dict.fromkeys(("minItems", "maxItems", "minLength"), _wrong_length),
}
