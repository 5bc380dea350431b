"""From YAML to frames, with every problem reported at once."""

import os
import pathlib
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any, TypeVar

from ..errors import KnowledgeError, Place
from ..text import fold, quote, suggest
from .answer_guard import answer_guards
from .conditions import Always, Condition
from .declarations import (
    entries,
    given,
    read_attribute,
    read_data_file,
    read_facet,
    refuse_twins,
    resolve,
    words,
)
from .expectations import read_tests
from .hierarchy import settle_fits, settle_hierarchy
from .knowledge import Ban, Knowledge, Rating, Requirement, Stereotype, TriggerFrame
from .nodes import Path
from .offers import Boost, ListRules, Variety
from .scalars import Names
from .scope import ConditionError, Scope
from .source import Source, locate, read_source
from .sources import FACTS, Weighing
from .syntax import parse_condition
from .texts import LocalizedText
from .validation import typed_document
from .vocabulary import Facet, Valued

V = TypeVar("V", bound=Valued)


def load_knowledge(name: str | os.PathLike[str], texts: dict[pathlib.Path, str] | None = None) -> Knowledge:
    """Read a file, a folder or a bundled name. `texts` stand in for the files they name."""
    home = pathlib.Path(name) if texts and pathlib.Path(name) in texts else locate(name)
    source = read_source(home, texts)
    knowledge = _Loader(source).knowledge(home.resolve().stem)
    read_tests(knowledge)
    if source.problems:
        raise KnowledgeError(source.problems)
    guards = answer_guards(knowledge)
    attributes = {name: replace(each, guard=guards.get(name)) for name, each in knowledge.attributes.items()}
    return replace(knowledge, attributes=attributes)


class _Loader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.document = given(typed_document(source))
        self.facets = {name: read_facet(source, name, spec) for name, spec in self.section("facets")}
        self.facet_names = Names(self.facets, "a facet")
        self.mentioned: dict[str, dict[str, str]] = {name: {} for name in self.facets}
        self.attributes = {
            name: read_attribute(source, name, spec, self.facet_names)
            for name, spec in self.section("attributes")
        }
        self.lists = {
            name: tuple(word for word, _ in words(spec, ())) for name, spec in self.section("lists")
        }
        self.names = Names(self.document.get("stereotypes", ()), "a stereotype")
        self.scope = Scope(self.attributes, self.lists, self.names)

    def section(self, section: str) -> list[tuple[str, Any]]:
        named = self.document.get(section, {})
        refuse_twins(self.source, ((name, (section, name)) for name in named))
        return list(named.items())

    def knowledge(self, default_name: str) -> Knowledge:
        specs = {name: given(spec) for name, spec in self.section("stereotypes")}
        stereotypes = {name: self.stereotype(name, spec) for name, spec in specs.items()}
        ranked = {name for name, spec in specs.items() if "priority" in spec}
        self.scope.items = True
        requirements = tuple(
            Requirement(self.condition(text, path), path)
            for text, path in entries(self.document.get("require"), ("require",))
        )
        offers = self.list_rules(given(self.document.get("offers")))
        conditions = [each.condition for each in requirements] + [each.condition for each in offers.boosts]
        return Knowledge(
            name=self.document.get("name", default_name),
            label=LocalizedText.of(self.document.get("label")),
            description=LocalizedText.of(self.document.get("description")),
            policy=self.document.get("contradictions", "priority"),
            goal=self.document.get("goal", "picked"),
            attributes={
                name: _with_mentioned(attribute, self.scope.mentioned[name])
                for name, attribute in self.attributes.items()
                if attribute
            },
            lists=self.lists,
            facets={
                name: _with_mentioned(facet, set(self.mentioned[name].values()))
                for name, facet in self.with_taste(stereotypes.values()).items()
            },
            stereotypes=settle_hierarchy(self.source, stereotypes, ranked),
            requirements=requirements,
            offers=offers,
            sources=tuple(
                self.weighing(*each) for each in entries(self.document.get("sources"), ("sources",))
            ),
            data={
                role: read_data_file(self.source, spec, ("data", role))
                for role, spec in given(self.document.get("data")).items()
            },
            feedback=given(self.document.get("feedback")),
            fitted=settle_fits(self.source, stereotypes, conditions),
            used_lists=frozenset(self.scope.used_lists),
            document=self.document,
            source=self.source,
        )

    def with_taste(self, stereotypes: Collection[Stereotype]) -> dict[str, Facet]:
        """The facets. By default, one that is banned somewhere and rated nowhere is no taste."""
        rated = [(each.facet, each.path) for stereotype in stereotypes for each in stereotype.ratings]
        rated += [
            (each.likes, ("attributes", name, "likes"))
            for name, each in self.attributes.items()
            if each and each.likes
        ]
        for facet, path in rated:
            if not self.facets[facet].taste:
                message = f"{facet} has taste: false, so it is for bans only"
                self.source.report("type", path, message, "remove this, or the facet's taste:", key=True)
        banned = {ban.facet for stereotype in stereotypes for ban in stereotype.forbids}
        only_banned = banned - {facet for facet, _ in rated}
        return {
            name: replace(self.facets[name], taste=given(spec).get("taste", name not in only_banned))
            for name, spec in self.document.get("facets", {}).items()
        }

    def stereotype(self, name: str, spec: dict[str, Any]) -> Stereotype:
        path = ("stereotypes", name)
        locked = spec.get("locked") or []
        return Stereotype(
            name=name,
            label=LocalizedText.of(spec.get("label")),
            description=LocalizedText.of(spec.get("description")),
            parents=self.references(self.names, spec.get("is_a"), (*path, "is_a")),
            priority=spec.get("priority", 0.0),
            contradicts=self.references(self.names, spec.get("contradicts"), (*path, "contradicts")),
            triggers=tuple(
                self.trigger(*entry) for entry in entries(spec.get("triggers"), (*path, "triggers"))
            ),
            ratings=tuple(self.ratings(spec.get("ratings"), (*path, "ratings"))),
            forbids=tuple(self.bans(spec.get("forbids"), (*path, "forbids"))),
            locked=locked is True or frozenset(self.locks(locked, (*path, "locked"))),
            accept=given(spec.get("accept")),
        )

    def references(self, names: Names, written: Any, path: Path) -> tuple[str, ...]:
        found = (resolve(self.source, names, *word) for word in words(written, path))
        return tuple(dict.fromkeys(filter(None, found)))

    def locks(self, written: Any, path: Path) -> Iterator[str | tuple[str, str]]:
        for word, place in words(written, path):
            before, _, after = word.partition(".")
            if after and not self.facet_names.find(word) and (facet := self.facet_names.find(before)):
                if value := self.value(facet, after, place, key=False):
                    yield facet, value
            elif facet := resolve(self.source, self.facet_names, word, place):
                yield facet

    def trigger(self, written: Any, path: Path) -> TriggerFrame:
        spec = given(written)
        when = self.condition(spec["when"], (*path, "when")) if "when" in spec else Always()
        return TriggerFrame(when, spec.get("probability", 1.0), path)

    def list_rules(self, spec: dict[str, Any]) -> ListRules:
        variety, boosts = (
            [(given(each), path) for each, path in entries(spec.get(key), ("offers", key))]
            for key in ("variety", "boosts")
        )
        return ListRules(
            spec.get("repeat", False),
            tuple(
                Variety(each["by"], int(each.get("at_most", 1)), (*path, "by"))
                for each, path in variety
                if "by" in each
            ),
            tuple(
                Boost(self.condition(each["when"], (*path, "when")), each.get("by", 1.0), (*path, "when"))
                for each, path in boosts
                if "when" in each
            ),
        )

    def weighing(self, written: Any, path: Path) -> Weighing:
        weights, scope = given(written), Scope(FACTS, {}, Names((), "a stereotype that the policy can name"))
        when = weights.pop("when", None)
        return Weighing(when and self.condition(when, (*path, "when"), scope), weights)

    def condition(self, text: str, path: Path, scope: Scope | None = None) -> Condition:
        condition: Condition = Always()
        scope = scope or self.scope
        try:
            condition = parse_condition(text, scope)
        except ConditionError as error:
            scope.errors.append(error)
        for fault in scope.errors:
            self.source.report_at(
                fault.code, path, self.place_within(path, text, fault), fault.message, fault.hint
            )
        scope.errors.clear()
        return condition

    def place_within(self, path: Path, text: str, fault: ConditionError) -> Place:
        """Finds the fault by its letters, since quoting and folding shift the offsets."""
        node, letters = self.source.root.at(path), text[fault.start : fault.stop]
        wanted = re.compile(re.escape(letters))
        skipped = len(wanted.findall(text, 0, fault.start))
        for line in (
            range(node.start.line, min(node.end.line + 1, len(node.file.lines))) if letters.strip() else ()
        ):
            for match in wanted.finditer(
                node.file.lines[line], node.start.column * (line == node.start.line)
            ):
                if (skipped := skipped - 1) < 0:
                    return node.file.place(line, match.start(), len(letters))
        return node.place

    def by_facet(self, written: Any, path: Path) -> Iterator[tuple[str, Any, Path]]:
        refuse_twins(self.source, ((name, (*path, name)) for name in written or ()))
        for name, spec in given(written).items():
            if facet := resolve(self.source, self.facet_names, name, (*path, name), key=True):
                yield facet, spec, (*path, name)

    def value(self, name: str, written: str, path: Path, key: bool) -> str | None:
        facet = self.facets[name]
        if facet.open:
            return facet.find(written) or self.mentioned[name].setdefault(fold(written), written)
        if (value := facet.find(written)) is None:
            hint = suggest(written, facet.values)
            self.source.report("unknown-name", path, f"{quote(written)} is not a value of {name}", hint, key)
        return value

    def ratings(self, written: Any, path: Path) -> list[Rating]:
        found = []
        for facet, spec, here in self.by_facet(written, path):
            named = [(self.value(facet, word, (*here, word), key=True), word) for word in spec]
            refuse_twins(self.source, ((value, (*here, word)) for value, word in named if value is not None))
            found += [
                Rating(facet, value, spec[word] or 0.0, (*here, word)) for value, word in named if value
            ]
        return found

    def bans(self, written: Any, path: Path) -> Iterator[Ban]:
        for facet, spec, here in self.by_facet(written, path):
            if self.source.root.at(here).value == "":
                hint = "list the values that are never to be offered, or remove this line"
                self.source.report("missing", here, f"no value of {facet} is named here", hint, key=True)
            for word, place in words(spec, here):
                if value := self.value(facet, word, place, key=False):
                    yield Ban(facet, value, place)


def _with_mentioned(declared: V, mentioned: set[str]) -> V:
    if not declared.open:
        return declared
    spelt = {fold(value): value for value in (*sorted(mentioned, reverse=True), *declared.values)}
    return replace(declared, values=tuple(spelt[key] for key in sorted(spelt)))
