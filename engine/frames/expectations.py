"""The tests that a knowledge base carries: a profile, and what must be concluded about it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from ..errors import InputError
from ..text import quote, suggest
from .dates import fixed_today, read_date
from .declarations import entries, given, resolve, words
from .knowledge import Knowledge
from .nodes import Path
from .profile import ProfileReader
from .validation import stray_hint

Kind = Literal["stereotypes", "absent", "beliefs", "forbidden", "allowed", "offered", "not_offered"]
_OPPOSITES = {"stereotypes": "absent", "forbidden": "allowed", "offered": "not_offered"}


class ExpectedResult(NamedTuple):
    kind: Kind
    subject: tuple[str, ...]  # a stereotype, an item, or a facet and a value
    path: Path
    bounds: Mapping[str, float] = {}  # of a belief: equal, above, below


@dataclass(frozen=True)
class Test:
    name: str
    profile: Mapping[str, Any]
    expectations: tuple[ExpectedResult, ...]
    top: int | None  # "offered" means among this many
    path: Path
    today: str | None = None  # the date on which it is run


def read_tests(knowledge: Knowledge) -> list[Test]:
    """Faults go to the source's problems. Items, and values that come from data, are checked when run."""
    reader = _TestReader(knowledge)
    return [
        reader.test(given(spec), path) for spec, path in entries(knowledge.document.get("tests"), ("tests",))
    ]


class _TestReader:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.source = knowledge, knowledge.source
        self.profiles = ProfileReader(knowledge)

    def test(self, spec: dict[str, Any], path: Path) -> Test:
        profile, expect, here = spec.get("profile", {}), given(spec.get("expect")), (*path, "expect")
        today = self.date(spec.get("today"), (*path, "today"))
        with fixed_today(today):
            self.check_profile(profile, (*path, "profile"))
        expectations = (
            *self.stereotypes(expect, here),
            *self.beliefs(expect.get("beliefs"), (*here, "beliefs")),
            *self.bans(expect, here),
            *self.items(expect, here),
        )
        self.refuse_opposites(expectations)
        if "top" in expect and not expect.keys() & {"offered", "not_offered"}:
            message = '"top" goes with "offered" or "not_offered"'
            self.source.report("missing", (*here, "top"), message, "name some items, or remove it", key=True)
        top = int(expect["top"]) if "top" in expect else None
        name = spec.get("name", f"test {int(path[-1]) + 1}")
        return Test(name, profile, expectations, top, path, today)

    def date(self, written: object, path: Path) -> str | None:
        try:
            return None if written is None else read_date(written)
        except ValueError as error:
            cause, _, hint = str(error).partition("; ")
            self.source.report("type", path, cause, hint)
            return None

    def check_profile(self, profile: Mapping[str, Any], path: Path) -> None:
        faulty = self.knowledge.document.get("attributes", {}).keys() - self.knowledge.attributes.keys()
        told = {key: self.closed_part(key, value) for key, value in profile.items() if key not in faulty}
        while told:
            try:
                self.profiles.read(told)
                return
            except InputError as error:
                key = next(
                    key for key in reversed(told) if error.field in (key, self.profiles.keys.find(key))
                )
                unknown = self.profiles.keys.find(key) is None
                cause, _, hint = str(error).partition("; ")
                hint = stray_hint(self.source.root.at((*path, key))) or hint
                self.source.report("profile", (*path, key), cause, hint, key=unknown)
                del told[key]

    def closed_part(self, key: str, value: Any) -> Any:
        """Without the preferences that only a catalogue can vouch for."""
        if self.profiles.keys.find(key) != "prefers" or not isinstance(value, dict):
            return value
        from_data = {name for name, facet in self.knowledge.facets.items() if facet.open}
        return {
            key: own for key, own in value.items() if self.knowledge.facet_names.find(key) not in from_data
        }

    def stereotypes(self, expect: dict[str, Any], path: Path) -> Iterator[ExpectedResult]:
        for kind in ("stereotypes", "absent"):
            for word, place in words(expect.get(kind), (*path, kind)):
                if name := resolve(self.source, self.knowledge.stereotype_names, word, place):
                    yield ExpectedResult(kind, (name,), place)

    def beliefs(self, written: Any, path: Path) -> Iterator[ExpectedResult]:
        for facet, spec, here in self.by_facet(written, path):
            for word, wanted in given(spec).items():
                bounds = given(wanted) if isinstance(wanted, dict) else {"equal": wanted}
                if wanted == {} or bounds.get("above", -2) >= bounds.get("below", 2):
                    hint = "write a number, or bounds such as {above: 0.2, below: 0.6}"
                    self.source.report("range", (*here, word), "no belief lies within these bounds", hint)
                if value := self.value(facet, word, (*here, word), key=True):
                    yield ExpectedResult("beliefs", (facet, value), (*here, word), bounds)

    def bans(self, expect: dict[str, Any], path: Path) -> Iterator[ExpectedResult]:
        for kind in ("forbidden", "allowed"):
            for facet, spec, here in self.by_facet(expect.get(kind), (*path, kind)):
                for word, place in words(spec, here):
                    if value := self.value(facet, word, place, key=False):
                        yield ExpectedResult(kind, (facet, value), place)

    def items(self, expect: dict[str, Any], path: Path) -> Iterator[ExpectedResult]:
        for kind in ("offered", "not_offered"):
            for item, place in entries(expect.get(kind), (*path, kind)):
                yield ExpectedResult(kind, (item.strip(),), place)

    def by_facet(self, written: Any, path: Path) -> Iterator[tuple[str, Any, Path]]:
        for word, spec in given(written).items():
            if facet := resolve(self.source, self.knowledge.facet_names, word, (*path, word), key=True):
                yield facet, spec, (*path, word)

    def value(self, name: str, written: str, path: Path, key: bool) -> str | None:
        facet = self.knowledge.facets[name]
        if (value := facet.find(written) or (written if facet.open else None)) is None:
            hint = stray_hint(self.source.root.at(path)) or suggest(written, facet.values)
            self.source.report("unknown-name", path, f"{quote(written)} is not a value of {name}", hint, key)
        return value

    def refuse_opposites(self, expectations: tuple[ExpectedResult, ...]) -> None:
        denied = {
            (_OPPOSITES[kind], subject): kind for kind, subject, *_ in expectations if kind in _OPPOSITES
        }
        for kind, subject, path, _ in expectations:
            if other := denied.get((kind, subject)):
                message = f'{quote(subject[-1])} stands under both "{other}" and "{kind}"'
                self.source.report("contradiction", path, message, "remove one")
