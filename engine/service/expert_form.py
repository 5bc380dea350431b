"""The person on the expert's page: a control for each attribute, and what the server makes of the entries."""

import json
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..api.knowledge_base import KnowledgeBase
from ..errors import InputError
from ..frames.knowledge import Knowledge
from ..frames.vocabulary import Attribute, several
from ..text import listing, near_miss, quote
from .schemas import RawProfile

MOST_CHIPS = 24  # a set with more values is typed
MOST_KNOWN_LISTED = 30

Control = Literal["text", "date", "select", "radios", "chips"]
#: Adds to a profile what a store keeps about its user.
Completion = Callable[[RawProfile], RawProfile]


def control_for(attribute: Attribute) -> Control:
    if attribute.sort == "set":
        return "text" if attribute.open or len(attribute.values) > MOST_CHIPS else "chips"
    if attribute.type == "choice" and not attribute.open:
        return "select"
    return "radios" if attribute.sort == "boolean" else "date" if attribute.sort == "date" else "text"


def field_for(knowledge: Knowledge, attribute: Attribute) -> dict[str, object]:
    """What the page needs to draw an attribute. One that counts as liking suggests its facet's values."""
    liked = knowledge.facets[attribute.likes].values if attribute.likes and attribute.open else ()
    return {
        **{key: str(getattr(attribute, key)) for key in ("name", "type", "ask", "description")},
        **{key: limit for key in ("min", "max") if math.isfinite(limit := getattr(attribute, key))},
        "control": control_for(attribute),
        "values": list(dict.fromkeys([*attribute.values, *liked])),
    }


@dataclass
class FormReading:
    """A profile in the spelling that the form can show, so that the form and the results never disagree.

    Typed text stays as it is, and may have a fault. What no control can show is dropped, with a note.
    """

    kb: KnowledgeBase
    complete: Completion
    profile: RawProfile = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # by key; with any, there are no results
    hints: dict[str, str] = field(default_factory=dict)  # by attribute: an answer that has no effect
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, kb: KnowledgeBase, raw: RawProfile, complete: Completion) -> "FormReading":
        reading = cls(kb, complete)
        for written, value in raw.items():
            if key := kb.reader.keys.find(written):
                reading._enter(key, value)
            else:
                reading.notes.append(f"{written} was dropped: the knowledge has no such attribute.")
        reading._fill_from_user()
        reading._hint_at_unknown_likes()
        return reading

    def add_fault(self, error: InputError) -> None:
        key = error.field or "profile"
        self.faults[key] = str(error).removeprefix(f"{key}: ")

    def _enter(self, key: str, value: object) -> None:
        attribute = self.kb.knowledge.attributes.get(key)
        control = attribute and control_for(attribute)
        if control in ("select", "radios", "chips") or key in ("is", "is_not", "prefers"):
            value = self._readable_part(key, value)
        try:
            plain = self.kb.reader.read({key: value}).to_dict()
        except InputError as error:
            self.add_fault(error)
            self.profile[key] = value
            return
        if dated := next((each for written, each in self.kb.reader.dated if written == key), None):
            self.profile.setdefault(dated.name, plain.get(dated.name))
        elif attribute:
            self.profile[key] = value if control == "text" or value is None else plain.get(key)
        elif key in plain:
            self.profile[key] = plain[key]

    def _readable_part(self, key: str, value: object) -> object:
        """Of a list or of `prefers`, the entries that are still accepted; of any other value, all or None."""

        def accepts(part: object) -> bool:
            try:
                self.kb.reader.read({key: part})
            except InputError as error:
                self.notes.append(f"An answer was dropped. {error}")
                return False
            return True

        if isinstance(value, list) and value:
            value = [each for each in value if accepts([each])] or None
        elif isinstance(value, Mapping) and all(isinstance(each, Mapping) for each in value.values()):
            value = {
                facet: {name: each for name, each in ratings.items() if accepts({facet: {name: each}})}
                for facet, ratings in value.items()
            }
        return value if accepts(value) else None

    def _fill_from_user(self) -> None:
        """The table's answers enter the form, where null holds the place of one that was emptied."""
        if "user" not in self.profile:
            self.profile = {key: value for key, value in self.profile.items() if value is not None}
        if "user" not in self.profile or "user" in self.faults:
            return None
        try:
            known = self.kb.profile(self.complete({"user": self.profile["user"]})).to_dict()
        except InputError as error:
            return self.add_fault(error)
        events = self.kb.reader.events
        for key, value in known.items():
            if value or key not in events:
                self.profile.setdefault(key, value)
        if not self.faults and None in self.profile.values():
            held = self.kb.profile(self.complete(self.profile)).attributes.keys() - events.keys()
            hint = "The user's own answer still counts, since a ban or a requirement depends on it."
            self.hints |= {key: hint for key in held if self.profile.get(key, "") is None}
        return None

    def _hint_at_unknown_likes(self) -> None:
        for attribute, facet in self.kb.reader.liking:
            if attribute.name in self.faults or not (
                answer := attribute.read(self.profile.get(attribute.name))
            ):
                continue
            members = sorted(map(str, several(answer))) if attribute.sort == "set" else [str(answer)]
            if unknown := [each for each in members if facet.find(each) is None]:
                named, hint = listing(map(quote, unknown), "or"), near_miss(unknown[0], facet.values)
                self.hints[attribute.name] = (
                    f"No {facet.name} is called {named}{f'; {hint}' if hint else '.'} "
                    f"Known: {listing(facet.values, most=MOST_KNOWN_LISTED) or 'none'}."
                )

    def statements(self, history: Mapping[str, str]) -> Iterator[Mapping[str, object]]:
        """All but the attributes, each in words and with its path in the profile. `history` has the words."""
        for key, value in self.profile.items():
            if key in self.kb.knowledge.attributes:
                continue
            if key in ("is", "is_not") and isinstance(value, list):
                yield from (
                    {"text": f"{key.replace('_', ' ')} {name}", "path": [key, name]} for name in value
                )
            elif key == "prefers" and isinstance(value, Mapping):
                for facet, ratings in value.items():
                    for name, rating in ratings.items():
                        yield {"text": f"{facet}: {name} = {rating:g}", "path": [key, facet, name]}
            elif key == "history" and key not in self.faults and isinstance(value, Mapping | list):
                yield from ({"text": history.get(item, item), "path": [key, item]} for item in value)
            else:
                shown = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
                yield {"text": f"{key}: {shown}", "path": [key]}
