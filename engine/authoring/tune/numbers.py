"""The numbers of a knowledge base that tuning may change, by name."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from ...frames.knowledge import Knowledge, Rating, Stereotype
from ...frames.nodes import Path


class RatingKey(NamedTuple):
    stereotype: str
    facet: str
    value: str

    def __str__(self) -> str:
        return f"{self.facet}.{self.value}"


class TriggerKey(NamedTuple):
    """Names a trigger's probability."""

    stereotype: str
    trigger: int

    def __str__(self) -> str:
        return f"trigger {self.trigger + 1}"


Key = RatingKey | TriggerKey


def numbers_of(knowledge: Knowledge) -> dict[Key, float]:
    numbers: dict[Key, float] = {}
    for name, each in knowledge.stereotypes.items():
        numbers |= {TriggerKey(name, at): trigger.probability for at, trigger in enumerate(each.triggers)}
        numbers |= {RatingKey(name, facet, value): rating for facet, value, rating, _ in each.ratings}
    return numbers


def with_numbers(knowledge: Knowledge, numbers: Mapping[Key, float | None]) -> Knowledge:
    """A rating that is not there is added, and None drops one."""
    own: dict[str, dict[Key, float | None]] = defaultdict(dict)
    for key, number in numbers.items():
        own[key.stereotype][key] = number
    changed = {name: _changed(knowledge.stereotypes[name], each) for name, each in own.items()}
    return replace(knowledge, stereotypes={**knowledge.stereotypes, **changed})


def _changed(stereotype: Stereotype, numbers: Mapping[Key, float | None]) -> Stereotype:
    triggers = list(stereotype.triggers)
    ratings = {rating[:2]: rating for rating in stereotype.ratings}
    for key, number in numbers.items():
        if isinstance(key, TriggerKey):
            assert number is not None
            triggers[key.trigger] = triggers[key.trigger]._replace(probability=number)
        elif number is None:
            ratings.pop(key[1:], None)
        else:
            path = ratings[key[1:]].path if key[1:] in ratings else stereotype.path
            ratings[key[1:]] = Rating(key.facet, key.value, number, path)
    return replace(stereotype, triggers=tuple(triggers), ratings=tuple(ratings.values()))


def path_of(knowledge: Knowledge, key: Key) -> Path:
    """Where a number stands, or would stand."""
    stereotype = knowledge.stereotypes[key.stereotype]
    if isinstance(key, TriggerKey):
        return (*stereotype.triggers[key.trigger].path, "probability")
    own = {each.value: each.path for each in stereotype.ratings if each.facet == key.facet}
    if own:
        return own.get(key.value) or (*next(iter(own.values()))[:-1], key.value)
    written = (knowledge.document["stereotypes"][key.stereotype] or {}).get("ratings") or ()
    facet = next((name for name in written if knowledge.facet_names.find(name) == key.facet), key.facet)
    return (*stereotype.path, "ratings", facet, key.value)
