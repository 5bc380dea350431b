"""The knowledge in a visitor's words. No name that the YAML uses for itself gets through here."""

import math
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from itertools import starmap
from typing import TYPE_CHECKING

from ..api.loaded import LoadedKnowledge
from ..frames.operators import Value
from ..frames.texts import NO_TEXT, LocalizedText
from ..frames.vocabulary import Attribute, Valued, several
from ..text import TRUTHS, fold
from .languages import Language

if TYPE_CHECKING:
    from .items import ItemDisplay


def _is_answered_by_people(attribute: Attribute) -> bool:
    return not attribute.context and attribute.default is None


def _is_plain_word(name: str) -> bool:
    """A name such as age is everyday language, as max_price, tier2 and riskScore are not."""
    return name.isalpha() and (name.islower() or name.istitle())


def lacks_words(attribute: Attribute) -> bool:
    """Whether it could be asked only by an internal name."""
    has_words = attribute.ask or attribute.label or _is_plain_word(attribute.name)
    return _is_answered_by_people(attribute) and not has_words


def _as_words(value: str) -> str:
    words = value.replace("_", " ")
    return words[:1].upper() + words[1:]


class Wording:
    def __init__(self, kb: LoadedKnowledge, language: str) -> None:
        self.kb, self.knowledge, self.language = kb, kb.knowledge, Language(language)

    def text(self, text: LocalizedText) -> str:
        return text.get(self.language.tag, self.knowledge.languages[0])

    def ask(self, attribute: Attribute) -> str:
        """The question; empty if there is none for visitors."""
        if lacks_words(attribute) or not _is_answered_by_people(attribute):
            return ""
        return self.text(attribute.ask) or f"{self.text(attribute.label) or _as_words(attribute.name)}?"

    def stereotype(self, name: str) -> str:
        """Empty without a label."""
        found = self.knowledge.stereotypes.get(name)
        return self.text(found.label) if found else ""

    def label(self, owner: Valued, value: str) -> str:
        """Empty if the YAML gives none."""
        return self.text(owner.labels.get(fold(value), NO_TEXT))

    def choices(self, attribute: Attribute) -> dict[str, str]:
        """The answers to list, with their labels. Those that only triggers mention are not given away."""
        _ = self.language.gettext
        if attribute.sort == "boolean":
            return {
                key: self.label(attribute, key) or word for key, word in (("yes", _("Yes")), ("no", _("No")))
            }
        listed = (each for each in attribute.values if not attribute.open or fold(each) in attribute.labels)
        return {value: self.label(attribute, value) or _as_words(value) for value in listed}

    def _facet_words(self, name: str, value: str) -> tuple[str, str]:
        """Words for a facet and a value, as far as there are any. A value's label stands alone."""
        facet = self.knowledge.facets[name]
        owners = [facet, *(each for each in self.knowledge.attributes.values() if each.sort == "set")]
        if label := next(filter(None, (self.label(each, value) for each in owners)), ""):
            return "", label
        if facet.bands and not all(map(_is_plain_word, value.split())):
            return "", ""
        if of := self.text(facet.label) or name * _is_plain_word(name):
            return of, value.replace("_", " ")
        is_word = any(map(str.isalpha, value)) and fold(value) not in TRUTHS
        # What is banned is worth naming even so.
        return "", _as_words(value) * (is_word and (facet.open or not facet.taste))

    def facet_value(self, name: str, value: str) -> str:
        """Its label, or else as in "Price: low". It may be empty."""
        of, words = self._facet_words(name, value)
        return f"{_as_words(of)}: {words}" if of else words

    def tag(self, name: str, value: str) -> str:
        """Of an item. Without a label, only what a reason could name too: a facet may be for staff alone."""
        label = self.label(self.knowledge.facets[name], value)
        return label or (self.facet_value(name, value) if (name, value) in self._rated else "")

    @cached_property
    def _rated(self) -> set[tuple[str, str]]:
        ratings = (each for own in self.knowledge.stereotypes.values() for each in own.ratings)
        return {(each.facet, each.value) for each in ratings if each.rating > 0}

    def facet_values(self, pairs: Iterable[tuple[str, str]], most: int | None = None) -> str:
        """The first that have words, as in "price (low) and genre (drama, mystery)"."""
        found = [each for each in dict.fromkeys(starmap(self._facet_words, pairs)) if each[1]][:most]
        return self.language.listing(
            f"{of} ({', '.join(each for other, each in found if other == of)})" if of else words
            for of, words in found
        )

    def item(self, item: str) -> "ItemDisplay":
        from .items import display_of

        return display_of(self.kb.advice.items, item, self.language.tag)

    def answer(self, attribute: Attribute, value: Value) -> str:
        """An answer, as it is read back to the person."""
        _, choices = self.language.gettext, self.choices(attribute)
        if isinstance(value, bool):
            return choices["yes" if value else "no"]
        if isinstance(value, frozenset):
            return self.language.listing(sorted(choices.get(each, each) for each in value)) or _("None")
        if isinstance(value, str):
            return self.language.date(value) if attribute.sort == "date" else choices.get(value, value)
        return self.language.number(value)

    def read(self, attribute: Attribute, typed: object) -> object:
        """What a profile takes for an answer in this language: a value for a label, a number for 1.500,5."""
        if attribute.sort == "set" and typed is not None and not isinstance(typed, str):
            return [self._value(attribute, str(each)) for each in several(typed)]
        if not isinstance(typed, str):
            return typed
        if attribute.numeric:
            return typed if (number := self.language.read_number(typed)) is None else number
        return self._value(attribute, typed)

    def _value(self, attribute: Attribute, typed: str) -> str:
        """A free answer may also be the label of a facet's value, which a requirement compares it with."""
        if attribute.find(typed):
            return typed
        known = [*self.choices(attribute).items()]
        for owner in (attribute, *(self.knowledge.facets.values() if attribute.open else ())):
            known += [(key, text) for key, label in owner.labels.items() for _, text in label.versions]
        return next((value for value, label in known if fold(label) == fold(typed)), typed)

    def hint(self, attribute: Attribute) -> str:
        """What form the answer takes."""
        _, number = self.language.gettext, self.language.number
        if attribute.sort == "set":
            return (
                _("Choose all that apply.") if self.choices(attribute) else _("Put commas between several.")
            )
        if not attribute.numeric:
            return ""
        low, high = (number(each) if math.isfinite(each) else "" for each in (attribute.min, attribute.max))
        if low and high:
            return _("A number from {low} to {high}.").format(low=low, high=high)
        if low:
            return _("A number, {low} or more.").format(low=low)
        return _("A number, {high} or less.").format(high=high) if high else _("A number.")

    def refusal(self, attribute: Attribute, typed: object) -> str:
        """Why an answer was not taken."""
        _ = self.language.gettext
        if attribute.numeric:
            return " ".join([_("Please check your answer."), self.hint(attribute)])
        if attribute.sort == "date":
            return _("Please give a date, such as 2027-01-31.")
        with suppress(ValueError):
            for word in map(str, several(typed) if attribute.guard and attribute.open else ()):
                assert attribute.guard
                if not attribute.find(word) and (near := attribute.guard.near(word)):
                    meant = self.label(attribute, near[0]) or near[0]
                    return _("Do you mean “{value}”? If so, please write just that.").format(value=meant)
        return _("We could not use that answer. Please give another.")
