"""The attributes and facets of the merged knowledge."""

from collections.abc import Collection, Mapping
from typing import Any

from ...errors import InputError
from ...frames.declarations import given
from ...frames.nodes import Path
from ...frames.vocabulary import Attribute, Facet, Valued
from ...text import fold, fold_name, listing, quote
from .voting import STAKES, Expert, Panel, by_name, plurality

Spec = dict[str, Any]


def merge_attributes(panel: Panel, used: Collection[str], facets: Collection[str]) -> dict[str, Spec]:
    """`used` holds the folded names of those that a condition needs."""
    return {
        name: _attribute(panel, name, versions, facets)
        for name, versions in panel.gathered(lambda knowledge: knowledge.attributes).items()
        if panel.vote(
            "attribute",
            ("attributes", name),
            versions,
            panel.experts,
            "a condition uses it" * (fold_name(name) in used),
        )
    }


def _attribute(
    panel: Panel, name: str, versions: Mapping[Expert, Attribute], facets: Collection[str]
) -> Spec:
    """It takes every answer that any expert's version takes, and is sensitive if anybody says so."""
    path, kinds, each = ("attributes", name), {own.type for own in versions.values()}, versions.values()
    if len(kinds) > 1 and kinds not in ({"choice", "text"}, {"number", "event"}):
        told = listing(f"{own.type} for {expert.name}" for expert, own in versions.items())
        raise InputError(f"the attribute {quote(name)} is {told}; give it one type, or two names", name)
    written = _written("attributes", versions)
    spec: Spec = {
        "type": panel.choose(
            "setting", (*path, "type"), {expert: own.type for expert, own in versions.items()}
        )
    }
    if "text" in kinds:
        spec["type"] = "text"
    elif not any(own.open for own in each) and spec["type"] in ("choice", "set"):
        spec["values"] = list(_values(versions))
    elif spec["type"] == "choice":
        spec["values"] = "from_data"
    for key, widest in (("min", min), ("max", max)):
        if spec["type"] == "number" and all(key in own for own in written.values()):
            spec[key] = widest(own[key] for own in written.values())
    spec |= {
        "sensitive": any(own.sensitive for own in each),
        "context": any(own.context for own in each),
        "aliases": _aliases(panel, path, versions, spec),
    }
    spec |= _other_keys(panel, path, written, {*spec, "values", "min", "max"})
    spec["labels"] = _labels(spec)
    if fold_name(spec.get("likes", "")) not in map(fold_name, facets):
        spec.pop("likes", None)
    return {key: part for key, part in spec.items() if part or key in ("min", "max")}


def merge_facets(panel: Panel) -> dict[str, Spec]:
    """A facet with a ban keeps all its values, since a ban cannot be checked on an undeclared one."""
    banned = {
        fold_name(ban.facet)
        for expert in panel.experts
        for stereotype in expert.knowledge.stereotypes.values()
        for ban in stereotype.forbids
    }
    merged = {}
    for name, versions in panel.gathered(lambda knowledge: knowledge.facets).items():
        needed = "the facet has a ban" * (fold_name(name) in banned)
        if panel.vote("facet", ("facets", name), versions, panel.experts, needed):
            merged[name] = _facet(panel, name, versions, needed)
    return {name: spec for name, spec in merged.items() if spec.get("values") or spec.get("bands")}


def _facet(panel: Panel, name: str, versions: Mapping[Expert, Facet], needed: str) -> Spec:
    path, written = ("facets", name), _written("facets", versions)
    bands = {expert: own.get("bands") for expert, own in written.items()}
    spec: Spec = {"bands": panel.choose("setting", (*path, "bands"), bands)}
    _refuse_to_move_bans(name, versions, spec["bands"], bands)
    if not spec["bands"] and any(own.open for own in versions.values()):
        spec["values"] = "from_data"
    elif not spec["bands"]:
        held = _values(versions)
        spec["values"] = [
            value for value in held if panel.vote("value", (*path, value), held[value], versions, needed)
        ]
    exclusive = {expert: own.exclusive for expert, own in versions.items()}
    weights = {expert: own.weight for expert, own in versions.items()}
    spec |= {
        "exclusive": panel.choose("setting", (*path, "exclusive"), exclusive),
        "aliases": _aliases(panel, path, versions, spec),
    }
    weight = panel.number("weight", (*path, "weight"), weights, 3 * max(weights.values()))
    others = _other_keys(panel, path, written, {*spec, "values", "weight"})
    spec["labels"] = _labels(spec | others)
    others.pop("labels", None)
    return (
        {key: part for key, part in spec.items() if part}
        | others
        | ({} if weight == 1 else {"weight": weight})
    )


def _refuse_to_move_bans(
    name: str, versions: Mapping[Expert, Facet], chosen: Spec | None, bands: Mapping[Expert, Spec | None]
) -> None:
    def edges(spec: Spec | None, value: str) -> object:
        return spec and {fold(band): ends for band, ends in spec.items()}.get(fold(value), "absent")

    for expert, facet in versions.items():
        for stereotype in expert.knowledge.stereotypes.values():
            for ban in stereotype.forbids:
                if ban.facet == facet.name and edges(bands[expert], ban.value) != edges(chosen, ban.value):
                    raise InputError(
                        f"{expert.knowledge.source.place(ban.path)}: {expert.name} bans {quote(ban.value)}, "
                        f"but the bands of {name} that win the vote would change what that means; "
                        "agree on the bands first"
                    )


def _written(section: str, versions: Mapping[Expert, Valued]) -> dict[Expert, Spec]:
    return {expert: given(expert.knowledge.document[section][own.name]) for expert, own in versions.items()}


def _values(versions: Mapping[Expert, Valued]) -> dict[str, dict[Expert, None]]:
    return by_name({expert: dict.fromkeys(own.values) for expert, own in versions.items()}, fold)


def _other_keys(panel: Panel, path: Path, written: Mapping[Expert, Spec], settled: set[str]) -> Spec:
    """The keys of a declaration that have no rule of their own: each as most of those who give it have it."""
    stated = by_name(written)
    kinds = dict.fromkeys(("ask", "description", "label", "labels"), "wording")
    return {
        key: panel.choose(kinds.get(key, "setting"), (*path, key), views)
        for key, views in stated.items()
        if key not in settled
    }


def _labels(spec: Spec) -> Spec:
    """Those of the values that won the vote."""
    listed = spec.get("bands") or spec.get("values", "from_data")
    labels = spec.get("labels", {}).items()
    return {
        value: text for value, text in labels if listed == "from_data" or fold(value) in map(fold, listed)
    }


def _aliases(panel: Panel, path: Path, versions: Mapping[Expert, Valued], spec: Spec) -> dict[str, list[str]]:
    """Everybody's. A spelling that is a value itself, or that stands for two, is put on the agenda."""
    listed = spec.get("bands") or spec.get("values")
    spelt = {fold(value): value for value in _values(versions)}
    kept = spelt.keys() if listed in (None, "from_data") else set(map(fold, listed))
    meant = {
        expert: {
            alias: fold(value)
            for value, aliases in own.aliases.items()
            for alias in aliases
            if fold(value) in kept
        }
        for expert, own in versions.items()
    }
    aliases: dict[str, list[str]] = {}
    for alias, views in by_name(meant, fold).items():
        value = None if fold(alias) in kept else views[plurality(views)[0]]
        if value:
            aliases.setdefault(spelt[value], []).append(alias)
        if set(views.values()) != {value}:
            shown = {expert: f"stands for {spelt[view]}" for expert, view in views.items()}
            outcome = f"stands for {spelt[value]}" if value else "a value of its own"
            panel.note(STAKES["alias"], "alias", (*path, alias), shown, outcome)
    return aliases
