"""What is known about one person."""

import datetime
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError
from ..recommendation import refuse_ambiguous
from ..text import fold, quote
from .dates import date_readings, today
from .declarations import RESERVED
from .knowledge import Knowledge
from .operators import Value
from .scalars import Names, is_unknown, read_boolean, read_number, read_word, show_number
from .vocabulary import Attribute, several

# Liked items, or ratings: each a number, "like" or "dislike", or None for "doesn't know it".
History = tuple[str, ...] | Mapping[str, float | str | None]
Preferences = dict[tuple[str, str], float]

CACHED_ANSWERS = 4096  # to one attribute: people repeat each other, and a lookup beats any check
LONGEST_CACHED = 200  # letters, so that the cache stays small


@dataclass(slots=True)
class Profile:
    """A checked profile. Nothing changes it once it is made."""

    attributes: dict[str, Value] = field(default_factory=dict)  # the known ones, and every event
    claims: frozenset[str] = frozenset()
    rejects: frozenset[str] = frozenset()
    prefers: Preferences = field(default_factory=dict)
    history: History = ()
    user: str | None = None
    shared: bool = False
    visitor: str | None = None  # what tells a returning person who is in no table

    def to_dict(self) -> dict[str, Any]:
        """Plain data that reads back as the same profile."""
        prefers: dict[str, dict[str, float]] = {}
        for (facet, value), rating in self.prefers.items():
            prefers.setdefault(facet, {})[value] = rating
        history = dict(self.history) if isinstance(self.history, Mapping) else list(self.history)
        reserved = (sorted(self.claims), sorted(self.rejects), prefers, history, self.user, self.shared)
        known = {name: _plain(value) for name, value in self.attributes.items()}
        return known | {key: value for key, value in zip(RESERVED, reserved, strict=True) if value}


class CheckedPairs(dict[str, Any]):
    """A profile as plain data that is complete: no table is asked to fill its gaps. Do not change it."""

    def __init__(self, checked: Profile, unknown: Iterable[str] = ()) -> None:
        """`unknown` holds the keys that were asked about in vain."""
        super().__init__(dict.fromkeys(unknown) | checked.to_dict())
        self.checked = checked


def _plain(value: Value) -> Any:
    if isinstance(value, frozenset):
        return sorted(value)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 1e15 else value


def as_pairs(raw: Any) -> Mapping[str, Any]:
    """A profile as it is written: a mapping, or a row of a pandas frame."""
    if isinstance(raw, (dict, Mapping)):
        return raw
    if hasattr(raw, "iloc") and raw.ndim == 1:
        return dict(raw.items())
    raise InputError(f'a profile is made of name: value pairs, such as {{"age": 27}}, not {quote(raw)}')


@contextmanager
def blaming(key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise InputError(f"{key}: {error}", key) from None


class _Memo(dict[Any, Value | None]):
    """What `read` gives for the answers seen so far."""

    def __init__(self, read: Callable[[Any], Value | None]) -> None:
        self.read = read

    def __missing__(self, raw: Any) -> Value | None:
        value = self.read(raw)
        if len(self) < CACHED_ANSWERS and len(repr(raw)) <= LONGEST_CACHED:
            self[raw] = value
        return value


def _memoised(read: Callable[[Any], Value | None]) -> dict[type, Callable[[Any], Value | None]]:
    """`read` for each type of answer. Those that repeat have a memo each, since to one dict True is 1."""
    lists = _Memo(lambda members: read(list(members)))

    def read_list(raw: list[Any]) -> Value | None:
        return lists[tuple(raw)] if {str}.issuperset(map(type, raw)) else read(raw)

    memos: dict[type, Callable[[Any], Value | None]] = {
        kind: _Memo(read).__getitem__ for kind in (str, int, bool)
    }
    return defaultdict(lambda: read, {**memos, list: read_list})


class ProfileReader:
    """Checks profiles against one knowledge base."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        attributes = knowledge.attributes.values()
        self.dated = [(each.years_since, each) for each in attributes if each.years_since]
        self.liking = [(each, knowledge.facets[each.likes]) for each in attributes if each.likes]
        self.events = {each.name: each.default for each in attributes if each.default is not None}
        self.keys = Names([*knowledge.attributes, *(key for key, _ in self.dated), *RESERVED], "an attribute")
        self._readers = {each.name: _memoised(each.read) for each in attributes}
        self._reserved: dict[str, tuple[str, Callable[[Any], Any]]] = {
            "is": ("claims", self.stereotypes),
            "is_not": ("rejects", self.stereotypes),
            "prefers": ("prefers", self.preferences),
            "history": ("history", read_history),
            "user": ("user", read_word),
            "shared": ("shared", read_boolean),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the cache, which holds people's answers."""
        return ProfileReader, (self.knowledge,)

    def key(self, written: object) -> str:
        if type(written) is str and written in self.keys.names:
            return written
        try:
            return self.keys.read(written)
        except ValueError as error:
            raise InputError(str(error), str(written)) from None

    def read(self, raw: object) -> Profile:
        """Check a profile as it is written. Raises InputError, which names the key at fault."""
        if isinstance(raw, Profile):
            return raw
        pairs, known = as_pairs(raw), self.events.copy()
        if not (others := self._read_attributes(pairs, known)):
            return Profile(known)
        told: dict[str, Any] = {}
        for written in others:
            if (key := self.key(written)) in told or (key != written and key in pairs):
                raise InputError(f"{key}: it is given twice", key)
            told[key] = pairs[written]
        dated: dict[str, Value] = {}
        for key, attribute in self.dated:
            if not is_unknown(told.get(key)):
                with blaming(key):
                    dated[attribute.name] = years_since(told[key], attribute)
        self._read_attributes(told, known)
        reserved = {}
        for key, (name, read) in self._reserved.items():
            if key in told and not is_unknown(told[key]):
                with blaming(key):
                    reserved[name] = read(told[key])
        return Profile(dated | known, **reserved)

    def _read_attributes(self, pairs: Mapping[str, Any], known: dict[str, Value]) -> list[str]:
        """Add the answers to `known`. Returns the keys that are not an attribute's name as it is declared."""
        readers, others = self._readers, []
        for key, raw in pairs.items():
            if key not in readers:
                others.append(key)
                continue
            try:
                if (value := readers[key][type(raw)](raw)) is not None:
                    known[key] = value
            except ValueError as error:
                raise InputError(f"{key}: {error}", key) from None
        return others

    def stereotypes(self, raw: object) -> frozenset[str]:
        names = self.knowledge.stereotype_names
        return frozenset(map(names.read, [raw] if isinstance(raw, str) and names.find(raw) else several(raw)))

    def preferences(self, raw: object) -> Preferences:
        shape = "write it as {facet: {value: rating}}"
        if not isinstance(raw, Mapping):
            raise ValueError(shape)
        found = {}
        for written, ratings in raw.items():
            facet = self.knowledge.facets[self.knowledge.facet_names.read(written)]
            if not isinstance(ratings, Mapping | None):
                raise ValueError(shape)
            for value, rating in (ratings or {}).items():
                if not is_unknown(rating):
                    if abs(number := read_number(rating)) > 1:
                        raise ValueError(
                            f"the rating of {value} is {show_number(number)}; it must be from -1 to 1"
                        )
                    found[facet.name, facet.value(value)] = number
        return found

    def stated(self, profile: Profile) -> Preferences:
        """What the person says they like: `prefers`, over the answers that count as it."""
        liked: Preferences = {}
        for attribute, facet in self.liking:
            answer = profile.attributes.get(attribute.name, frozenset())
            for member in answer if isinstance(answer, frozenset) else [str(answer)]:
                if value := facet.find(member):
                    liked[facet.name, value] = 1.0
        return liked | profile.prefers


def _read_rating(raw: object) -> float | str | None:
    if isinstance(raw, bool):
        return "like" if raw else "dislike"
    if isinstance(raw, str) and fold(raw) in ("like", "dislike"):
        return fold(raw)
    return None if is_unknown(raw) else read_number(raw)


def read_history(raw: object) -> History:
    if isinstance(raw, Mapping):
        return {read_word(item): _read_rating(rating) for item, rating in raw.items()}
    refuse_ambiguous(raw)
    return tuple(dict.fromkeys(map(read_word, several(raw))))


def years_since(raw: object, attribute: Attribute) -> float:
    """From a year, the difference of the years; from a date, the full years since."""
    now = datetime.date.fromisoformat(today())
    try:
        years = now.year - read_number(raw)
    except ValueError:
        dates = date_readings(raw, partial=True)
        ages = {now.year - then.year - ((now.month, now.day) < (then.month, then.day)) for then in dates}
        if not ages:
            raise ValueError(f"{quote(raw)} is neither a year nor a date such as 1989-12-31") from None
        if len(ages) > 1:
            message = f"in {quote(raw)}, day and month could be swapped; write it as 1989-12-31"
            raise ValueError(message) from None
        years = ages.pop()
    if not 0 <= years < now.year - 999:
        raise ValueError(f"{quote(raw)} is not a past year with four digits")
    try:
        attribute.parse(years)
    except ValueError as error:
        raise ValueError(f"it gives {attribute.name}, and {error}") from None
    return float(years)
