"""What was edited, in the domain's words. Order, layout and comments are no edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import NamedTuple, TypeVar

from ...frames.knowledge import Knowledge, Stereotype, TriggerFrame
from ...frames.scalars import show_number
from ...frames.texts import LocalizedText
from ...frames.vocabulary import Valued
from ...text import listing, quote

K = TypeVar("K")
V = TypeVar("V")

_DETAILED = ("version", "contradictions", "attributes", "lists", "facets", "stereotypes", "require", "tests")


class KnowledgeEdit(NamedTuple):
    kind: str  # stereotype, attribute, facet, list, requirement, test or setting
    name: str
    text: str

    def __str__(self) -> str:
        return f"{self.kind} {self.name}: {self.text}"


def renames(old: Knowledge, new: Knowledge) -> dict[str, str]:
    """From old names to new, where a stereotype left and one with the same triggers and ratings came."""

    def content(each: Stereotype) -> tuple[frozenset[object], ...]:
        triggers = frozenset(trigger[:2] for trigger in each.triggers)
        return triggers, frozenset(_ratings(each).items()), frozenset(_bans(each))

    came = {content(each): name for name, each in new.stereotypes.items() if name not in old.stereotypes}
    left = {content(each): name for name, each in old.stereotypes.items() if name not in new.stereotypes}
    return {name: came[key] for key, name in left.items() if key in came and any(key)}


def edits(old: Knowledge, new: Knowledge) -> Iterator[KnowledgeEdit]:
    for text in _changed("", old.policy, new.policy):
        yield KnowledgeEdit("setting", "contradictions", text)
    for key in sorted((old.document.keys() | new.document.keys()) - set(_DETAILED)):
        if old.document.get(key) != new.document.get(key):
            yield KnowledgeEdit("setting", key, _kind_of_edit(old.document.get(key), new.document.get(key)))
    yield from _declarations("attribute", old.attributes, new.attributes)
    for name, had, has in _paired(old.lists, new.lists):
        texts = [_kind_of_edit(had, has)] if had is None or has is None else _members("", had, has)
        yield from (KnowledgeEdit("list", name, text) for text in texts)
    yield from _declarations("facet", old.facets, new.facets)
    yield from _StereotypeEdits(old, new).edits()
    required = ({each.condition: each.condition.text for each in own.requirements} for own in (old, new))
    for _, before, after in _paired(*required):
        if before is None or after is None:
            yield KnowledgeEdit("requirement", f"[{before or after}]", _kind_of_edit(before, after))
    for name, was, now in _paired(_tests(old), _tests(new)):
        if was != now:
            yield KnowledgeEdit("test", quote(name), _kind_of_edit(was, now))


def _paired(old: Mapping[K, V], new: Mapping[K, V]) -> Iterator[tuple[K, V | None, V | None]]:
    return ((key, old.get(key), new.get(key)) for key in {**new, **old})


def _kind_of_edit(before: object, after: object) -> str:
    return "added" if before is None else "removed" if after is None else "changed"


def _shown(value: object) -> str:
    if isinstance(value, LocalizedText):
        return _shown(value.written)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value in (None, "", float("inf"), -float("inf")) or value == {} or value == frozenset():
        return "none"
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_shown(each)}" for key, each in value.items()) + "}"
    if isinstance(value, tuple | frozenset):
        return "[" + ", ".join(map(_shown, value if isinstance(value, tuple) else sorted(value))) + "]"
    return show_number(value) if isinstance(value, float) else str(value)


def _changed(what: str, before: object, after: object) -> Iterator[str]:
    if before != after:
        yield f"{what} {_shown(before)} → {_shown(after)}".strip()


def _members(
    what: str, before: Iterable[str], after: Iterable[str], verbs: tuple[str, str] = ("gains", "loses")
) -> Iterator[str]:
    for verb, members in zip(verbs, (set(after) - set(before), set(before) - set(after)), strict=True):
        if members:
            yield " ".join(filter(None, [verb, what, listing(sorted(members))]))


def _declarations(kind: str, old: Mapping[str, Valued], new: Mapping[str, Valued]) -> Iterator[KnowledgeEdit]:
    for name, before, after in _paired(old, new):
        if before is None or after is None:
            yield KnowledgeEdit(kind, name, _kind_of_edit(before, after))
            continue
        texts = [] if before.open and after.open else [*_members("", before.values, after.values)]
        for key in (each.name for each in fields(before) if each.compare and each.name != "values"):
            texts += _changed(
                "takes any value:" if key == "open" else key, getattr(before, key), getattr(after, key)
            )
        yield from (KnowledgeEdit(kind, name, text) for text in texts)


def _tests(knowledge: Knowledge) -> dict[str, list[object]]:
    named: dict[str, list[object]] = {}
    for test in knowledge.document.get("tests", ()):
        named.setdefault(test.get("name", "without a name"), []).append(test)
    return named


def _ratings(stereotype: Stereotype) -> dict[str, float]:
    return {f"{facet}.{value}": rating for facet, value, rating, _ in stereotype.ratings}


def _bans(stereotype: Stereotype) -> list[str]:
    return [f"{ban.facet}.{ban.value}" for ban in stereotype.forbids]


class _StereotypeEdits:
    def __init__(self, old: Knowledge, new: Knowledge) -> None:
        self.old, self.new, self.renames = old, new, renames(old, new)

    def now(self, names: Iterable[str]) -> list[str]:
        return [self.renames.get(name, name) for name in names]

    def edits(self) -> Iterator[KnowledgeEdit]:
        before_by_name = dict(zip(self.now(self.old.stereotypes), self.old.stereotypes.values(), strict=True))
        for name, before, after in _paired(before_by_name, self.new.stereotypes):
            yield from (KnowledgeEdit("stereotype", name, text) for text in self.texts(before, after))

    def texts(self, before: Stereotype | None, after: Stereotype | None) -> Iterator[str]:
        if before is None or after is None:
            yield _kind_of_edit(before, after)
            if after is None:
                return
            before = Stereotype(after.name, after.description, (), 0.0, (), (), (), (), frozenset(), {})
        if before.name != after.name:
            yield f"renamed from {before.name}"
        yield from _members(
            "", self.now(before.parents), after.parents, ("is a kind of", "is no longer a kind of")
        )
        yield from _changed("priority", before.priority, after.priority)
        declared = [*self.now(before.contradicts), *after.contradicts]
        opponents = (
            self.now(self.old.opponents.get(before.name, ())),
            self.new.opponents.get(after.name, ()),
        )
        ended, begun = ([name for name in each if name in declared] for each in opponents)
        yield from _members("", ended, begun, ("contradicts", "no longer contradicts"))
        yield from _triggers(before.triggers, after.triggers)
        for value, was, now in _paired(_ratings(before), _ratings(after)):
            if was is None or now is None:
                yield f"no longer rates {value}" if now is None else f"rates {value} {_shown(now)}"
            else:
                yield from _changed(f"rates {value}", was, now)
        yield from _members("", _bans(before), _bans(after), ("forbids", "no longer forbids"))
        for key in ("label", "description", "locked", "accept"):
            yield from _changed(key, getattr(before, key), getattr(after, key))


def _triggers(before: tuple[TriggerFrame, ...], after: tuple[TriggerFrame, ...]) -> Iterator[str]:
    gone, come = _lacking(before, after), _lacking(after, before)
    for was in list(gone):
        alike = [each for each in come if each.when == was.when or each.when.text == was.when.text]
        if now := next(iter(alike or (come if len(gone) == len(come) else [])), None):
            gone.remove(was)
            come.remove(now)
            # With the same text, it is a list or a name in it that changed, and that is told there.
            if not alike:
                yield f"trigger [{was.when.text}] → [{now.when.text}]"
            yield from _changed(f"probability of [{now.when.text}]", was.probability, now.probability)
    yield from (f"loses the trigger [{each.when.text}]" for each in gone)
    yield from (
        f"gains the trigger [{each.when.text}], probability {_shown(each.probability)}" for each in come
    )


def _lacking(triggers: tuple[TriggerFrame, ...], others: tuple[TriggerFrame, ...]) -> list[TriggerFrame]:
    spare, lacking = Counter(each[:2] for each in others), []
    for trigger in triggers:
        spare[trigger[:2]] -= 1
        if spare[trigger[:2]] < 0:
            lacking.append(trigger)
    return lacking
