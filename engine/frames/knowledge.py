"""The frames of a knowledge base: immutable, checked, and with every name resolved."""

import pathlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

from ..errors import InputError
from ..text import fold, fold_name, listing, quote, suggest
from .conditions import Case, Condition
from .nodes import Path
from .offers import ListRules
from .operators import Value
from .scalars import Names
from .source import Source
from .sources import Goal, Weighing
from .texts import NO_TEXT, LocalizedText, language_tag
from .vocabulary import Attribute, Facet


class TriggerFrame(NamedTuple):
    when: Condition
    probability: float
    path: Path  # for Source.place


class Rating(NamedTuple):
    facet: str
    value: str
    rating: float
    path: Path


class Ban(NamedTuple):
    facet: str
    value: str
    path: Path


class Requirement(NamedTuple):
    condition: Condition
    path: Path


@dataclass(frozen=True)
class Stereotype:
    name: str
    description: LocalizedText
    parents: tuple[str, ...]
    priority: float
    contradicts: tuple[str, ...]
    triggers: tuple[TriggerFrame, ...]
    ratings: tuple[Rating, ...]
    forbids: tuple[Ban, ...]
    locked: frozenset[str | tuple[str, str]] | Literal[True]  # facets and (facet, value), or all of it
    accept: Mapping[str, str]  # a finding's code, and why it is fine
    label: LocalizedText = NO_TEXT  # without one, it is never named to visitors

    @property
    def path(self) -> Path:
        return ("stereotypes", self.name)

    def locks(self, facet: str, value: str) -> bool:
        return self.locked is True or facet in self.locked or (facet, value) in self.locked

    def favourites(self, facet: str) -> frozenset[str]:
        """Its top-rated values of a facet, if it likes any."""
        return self._favourites.get(facet, frozenset())

    @cached_property
    def _favourites(self) -> dict[str, frozenset[str]]:
        likes = sorted((rating for rating in self.ratings if rating.rating > 0), key=lambda like: like.rating)
        top = {like.facet: like.rating for like in likes}
        values = defaultdict(list)
        for like in likes:
            if like.rating == top[like.facet]:
                values[like.facet].append(like.value)
        return {facet: frozenset(found) for facet, found in values.items()}


@dataclass(frozen=True)
class DataFile:
    """How to read one of the users' tables."""

    file: str  # empty where only the scale of ratings is declared
    folder: pathlib.Path  # what `file` is relative to
    columns: tuple[str, ...] | None = None
    rename: Mapping[str, str] = field(default_factory=dict)
    join: tuple["DataFile", ...] = ()
    encoding: str | None = None
    optional: bool = False  # the knowledge is of use without it
    separator: str | None = None
    header: int | None = None  # its row, counted from 1; 0 if there is none
    scale: tuple[float, ...] | Literal["counts", "likes"] | None = None
    like: float | None = None


@dataclass(frozen=True, eq=False)
class Knowledge:
    name: str
    label: LocalizedText  # the title of the visitors' page
    description: LocalizedText
    policy: Literal["priority", "ask", "union"]
    goal: Goal
    attributes: Mapping[str, Attribute]
    lists: Mapping[str, tuple[str, ...]]
    facets: Mapping[str, Facet]
    stereotypes: Mapping[str, Stereotype]
    requirements: tuple[Requirement, ...]
    offers: ListRules
    sources: tuple[Weighing, ...]
    data: Mapping[str, DataFile]
    feedback: Mapping[str, float]  # the weight of each kind of event
    fitted: Mapping[str, Condition]  # what each fits(…) stands for, with those it relies on before it
    used_lists: frozenset[str]
    document: Mapping[str, Any]  # as written, with its scalars typed
    source: Source

    def case(self, attributes: Mapping[str, Value]) -> Case:
        return Case(attributes, self.fitted)

    def rank(self, stereotype: str) -> float:
        """Its rank unless it is claimed: under `ask` and `union` all tie."""
        return self.stereotypes[stereotype].priority if self.policy == "priority" else 0.0

    @cached_property
    def languages(self) -> tuple[str, ...]:
        """Those that its texts are given in. The first is that of the texts that are given once."""
        valued = [*self.attributes.values(), *self.facets.values()]
        texts = [self.label, self.description, *(each.ask for each in self.attributes.values())]
        texts += [text for each in valued for text in (each.label, each.description, *each.labels.values())]
        texts += [text for each in self.stereotypes.values() for text in (each.label, each.description)]
        found = [tag for text in texts for tag in text.languages]
        main = self.document.get("language") or (found[0] if found and "en" not in found else "en")
        return tuple(dict.fromkeys([language_tag(main), *found]))

    @cached_property
    def item_conditions(self) -> tuple[Requirement, ...]:
        """All the conditions that may speak of an item: the requirements, and then those of the boosts."""
        return (*self.requirements, *(Requirement(each.condition, each.path) for each in self.offers.boosts))

    @cached_property
    def stereotype_names(self) -> Names:
        return Names(self.stereotypes, "a stereotype")

    @cached_property
    def facet_names(self) -> Names:
        return Names(self.facets, "a facet")

    @cached_property
    def values(self) -> tuple[tuple[str, str], ...]:
        """Every (facet, value), in the order of the columns of beliefs."""
        return tuple((facet.name, value) for facet in self.facets.values() for value in facet.values)

    @cached_property
    def value_index(self) -> dict[tuple[str, str], int]:
        return {value: index for index, value in enumerate(self.values)}

    def values_named(self, written: str) -> list[tuple[str, str]]:
        """What "facet.value", "facet: value" or a value alone may mean."""
        wanted = fold_name(written)
        whole = [pair for pair in self.values if wanted in (fold_name(sign.join(pair)) for sign in ".: ")]
        exact = [pair for pair in whole if ".".join(pair) == written]
        return exact or whole or [pair for pair in self.values if fold_name(pair[1]) == wanted]

    def value_named(self, written: str) -> tuple[str, str]:
        if len(meant := self.values_named(written)) == 1:
            return meant[0]
        if meant:
            raise InputError(
                f"{quote(written)} could be {listing(map('.'.join, meant), 'or')}; say which", written
            )
        hint = suggest(written, [value for _, value in self.values])
        raise InputError(f"{quote(written)} is not a value of any facet; {hint}", written)

    @cached_property
    def opponents(self) -> dict[str, frozenset[str]]:
        """Whom each is declared to contradict, by either side."""
        return opponents(self.stereotypes.values())

    @cached_property
    def favourites(self) -> dict[str, frozenset[frozenset[str]]]:
        """For each exclusive facet, the distinct sets of top-rated values among the stereotypes."""
        return {
            name: frozenset(filter(None, (each.favourites(name) for each in self.stereotypes.values())))
            for name, facet in self.facets.items()
            if facet.exclusive
        }

    def with_values(self, found: Mapping[str, Iterable[str]]) -> "Knowledge":
        """The same knowledge, with the values that a catalogue has for its `from_data` facets."""
        facets = dict(self.facets)
        for name, values in found.items():
            spelt = {fold(value): value for value in (*sorted(values, reverse=True), *facets[name].values)}
            facets[name] = replace(facets[name], values=tuple(spelt[key] for key in sorted(spelt)))
        return replace(self, facets=facets)


def opponents(stereotypes: Iterable[Stereotype]) -> dict[str, frozenset[str]]:
    found = defaultdict(set)
    for stereotype in stereotypes:
        for other in stereotype.contradicts:
            found[stereotype.name].add(other)
            found[other].add(stereotype.name)
    return {name: frozenset(others) for name, others in found.items()}
