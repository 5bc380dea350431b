"""From the document to attributes, facets and data files."""

import math
import pathlib
from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

from ..text import TRUTHS, fold, fold_name, listing, quote, suggest
from .attribute_types import ATTRIBUTE_TYPES
from .knowledge import DataFile
from .nodes import Path, written_twice
from .scalars import Names
from .source import Source
from .texts import LocalizedText
from .validation import stray_hint
from .vocabulary import Attribute, Facet

RESERVED = ("is", "is_not", "prefers", "history", "user", "shared")


def given(spec: Mapping[str, Any] | None) -> dict[str, Any]:
    """The entries that have the right shape; the others are reported already."""
    return {key: value for key, value in (spec or {}).items() if value is not None}


def entries(value: Any, path: Path) -> Iterator[tuple[Any, Path]]:
    """The entries of a list with their paths. One entry may be written without brackets."""
    if isinstance(value, list):
        yield from ((entry, (*path, index)) for index, entry in enumerate(value) if entry is not None)
    elif value is not None:
        yield value, path


def words(value: Any, path: Path) -> Iterator[tuple[str, Path]]:
    """The words of a list; without brackets, commas part them."""
    for entry, place in entries(value, path):
        yield from ((word.strip(), place) for word in (entry.split(",") if place == path else [entry]))


def resolve(source: Source, names: Names, written: str, path: Path, key: bool = False) -> str | None:
    if (name := names.find(written)) is None:
        hint = stray_hint(source.root.at(path)) or suggest(written, names.names)
        source.report("unknown-name", path, f"{quote(written)} is not {names.noun}", hint, key)
    return name


def refuse_twins(source: Source, named: Iterator[tuple[str, Path]]) -> None:
    """Names that differ only in case are one name written twice."""
    first: dict[str, Path] = {}
    for name, path in named:
        if not name:
            source.report("missing", path, "a name is missing here", key=True)
        elif fold(name) in first:
            source.problems.append(
                written_twice(name, source.root.at(first[fold(name)]), source.root.at(path))
            )
        first.setdefault(fold(name), path)


def _valued(source: Source, spec: dict[str, Any], path: Path, is_open: bool) -> dict[str, Any]:
    listed = [] if spec.get("values") == "from_data" else list(words(spec.get("values"), (*path, "values")))
    listed += [(band, (*path, "bands", band)) for band in spec.get("bands", ()) if not listed]
    refuse_twins(source, iter(listed))
    values = {fold(value): value for value, _ in listed}
    aliases = {}
    spellings: list[tuple[str, Path]] = []
    for written, others in given(spec.get("aliases")).items():
        here = (*path, "aliases", written)
        if is_open or (spec.get("type") == "boolean" and fold(written) in TRUTHS):
            values.setdefault(fold(written), written)
        if (value := values.get(fold(written))) is None:
            hint = suggest(written, values.values() or ("true", "false"))
            source.report(
                "unknown-name", here, f"{quote(written)} is not a value of {path[-1]}", hint, key=True
            )
            continue
        own = {
            fold(alias): (alias, place)
            for alias, place in entries(others, here)
            if fold(alias) != fold(value)
        }
        spellings += own.values()
        aliases[value] = tuple(alias for alias, _ in own.values())
    refuse_twins(
        source, iter([*{fold(value): (value, place) for value, place in listed}.values(), *spellings])
    )
    labels = _labels(source, spec, path, values, is_open)
    return {
        "name": path[-1],
        "description": LocalizedText.of(spec.get("description")),
        "label": LocalizedText.of(spec.get("label")),
        "labels": labels,
        "values": tuple(values.values()),
        "aliases": aliases,
        "distinct": {
            value: tuple(word for word, _ in entries(others, ()))
            for value, others in given(spec.get("distinct")).items()
        },
        "open": is_open,
    }


def _labels(
    source: Source, spec: dict[str, Any], path: Path, values: dict[str, str], is_open: bool
) -> dict[str, LocalizedText]:
    """By folded value; those of a boolean are under yes and no. An open one gains the `values` it labels."""
    labels, written = {}, given(spec.get("labels"))
    refuse_twins(source, ((value, (*path, "labels", value)) for value in written))
    for value, text in written.items():
        if spec.get("type") == "boolean" and fold(value) in TRUTHS:
            labels["yes" if TRUTHS[fold(value)] else "no"] = LocalizedText.of(text)
        elif is_open or fold(value) in values:
            values.setdefault(fold(value), value)
            labels[fold(value)] = LocalizedText.of(text)
        else:
            message = f"{quote(value)} is not a value of {path[-1]}"
            hint = stray_hint(source.root.at(here := (*path, "labels", value)))
            source.report("unknown-name", here, message, hint or suggest(value, values.values()), key=True)
    return labels


def read_facet(source: Source, name: str, written: dict[str, Any] | None) -> Facet:
    path, spec = ("facets", name), given(written)
    if written is not None and not written.keys() & {"values", "bands"}:
        hint = "add values: [short, long], values: from_data, or bands:"
        source.report("missing", path, f"the facet {quote(name)} has no values", hint, key=True)
    if "values" in spec and "bands" in spec:
        source.report(
            "duplicate", (*path, "values"), "the bands are the values already", "remove this line", key=True
        )
    # A facet whose values are at fault takes any, so that its ratings raise no further alarm.
    is_open = spec.get("values", "from_data") == "from_data" and "bands" not in spec
    return Facet(
        **_valued(source, spec, path, is_open),
        exclusive=spec.get("exclusive", False),
        weight=spec.get("weight", 1.0),
        taste=spec.get("taste", True),
        bands=_bands(source, given(spec.get("bands")), (*path, "bands")),
    )


def _bands(source: Source, spec: dict[str, Any], path: Path) -> dict[str, tuple[float, float]]:
    bands = {
        name: (-math.inf if low is None else low, math.inf if high is None else high)
        for name, (low, high) in spec.items()
    }
    for name, (low, high) in bands.items():
        if low >= high:
            source.report(
                "range", (*path, name), f"the band {quote(name)} is empty", "write the lower bound first"
            )
    for below, above in pairwise(sorted(bands, key=bands.__getitem__)):
        if bands[below][1] > bands[above][0]:
            message = f"the bands {quote(below)} and {quote(above)} overlap"
            source.report("range", (*path, above), message, "let one start where the other ends")
    return bands


def read_attribute(
    source: Source, name: str, written: dict[str, Any] | None, facets: Names
) -> Attribute | None:
    path, spec = ("attributes", name), given(written)
    if fold_name(name) in map(fold_name, RESERVED):
        source.report(
            "duplicate",
            path,
            f"{quote(name)} has its own meaning in a profile",
            "choose another name",
            key=True,
        )
    if (kind := spec.get("type")) is None:
        return None
    for key in list(spec):
        if (
            kinds := [name for name, each in ATTRIBUTE_TYPES.items() if key in each.keys]
        ) and kind not in kinds:
            message = f"{quote(key)} does not go with type: {kind}"
            source.report(
                "type", (*path, key), message, f"remove it, or make the type {listing(kinds, 'or')}", key=True
            )
            del spec[key]
    if kind == "choice" and written is not None and "values" not in written:
        source.report(
            "missing", path, f"the choice {quote(name)} has no values", "add values: [a, b]", key=True
        )
    low, high = spec.get("min", 0.0 if kind == "event" else -math.inf), spec.get("max", math.inf)
    if low > high:
        source.report("range", (*path, "min"), "min is above max", "swap them")
    is_open = ATTRIBUTE_TYPES[kind].sort in ("text", "set") and spec.get("values", "from_data") == "from_data"
    return ATTRIBUTE_TYPES[kind](
        **_valued(source, spec, path, is_open),
        ask=LocalizedText.of(spec.get("ask")),
        sensitive=spec.get("sensitive", False),
        context=spec.get("context", False),
        min=low,
        max=high,
        years_since=spec.get("years_since"),
        likes=resolve(source, facets, spec["likes"], (*path, "likes")) if "likes" in spec else None,
    )


def read_data_file(source: Source, written: Any, path: Path) -> DataFile:
    spec: dict[str, Any] = {"file": written} if isinstance(written, str) else given(written)
    if isinstance(written, dict) and not written.keys() & {"file", "scale"} and "join" not in path:
        source.report("missing", path, f'{quote(path[-1])} needs "file"')
    return DataFile(
        file=spec.get("file", ""),
        folder=pathlib.Path(source.root.at(path).file.name).parent,
        columns=tuple(spec["columns"]) if "columns" in spec else None,
        rename=given(spec.get("rename")),
        join=tuple(read_data_file(source, *side) for side in entries(spec.get("join"), (*path, "join"))),
        encoding=spec.get("encoding"),
        optional=spec.get("optional", False),
        separator=spec.get("separator"),
        header=int(spec["header"]) if "header" in spec else None,
        scale=_scale(source, spec, path),
        like=spec.get("like"),
    )


def _scale(source: Source, spec: dict[str, Any], path: Path) -> Any:
    of_ratings = path == ("data", "ratings")
    for key in () if of_ratings else spec.keys() & {"scale", "like"}:
        source.report("unknown-key", (*path, key), f"only ratings have a {quote(key)}", "remove it", key=True)
    written = spec.get("scale")
    scale: Any = fold(written) if isinstance(written, str) else written and tuple(written)
    rising = isinstance(scale, tuple) and len(scale) == 2 and (None in scale or scale[0] < scale[1])
    if not rising and scale not in (None, "counts", "likes"):
        hint = "write the lowest and the highest rating, as in [1, 5], or counts, or likes"
        source.report("type", (*path, "scale"), "this is not a scale", hint)
    elif rising and None not in scale and not scale[0] <= spec.get("like", scale[0]) <= scale[1]:
        source.report("range", (*path, "like"), "this is off the scale")
    return scale
