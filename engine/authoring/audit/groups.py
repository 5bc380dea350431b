"""People, divided by one attribute."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...frames.scalars import show_number
from ...frames.vocabulary import Attribute, show_value
from ...inference.crowd import Crowd
from ...text import fold
from ..tune.answers import Flags, Indices

MOST_GROUPS = 12
MOST_NUMBERS = 7  # with more, numbers go into quarters
OTHER, UNKNOWN = "(other)", "(unknown)"


def _distinct(crowd: Crowd, attribute: Attribute) -> tuple[list[Any], Indices]:
    values, places = crowd.distinct(attribute.name)
    return values.tolist() if attribute.numeric else values, places


class Division:
    """Its groups are drawn from the population. With a set, somebody can be in several."""

    def __init__(self, attribute: Attribute, population: Crowd, sizes: Indices) -> None:
        self.attribute = attribute
        values, places = _distinct(population, attribute)
        people = np.bincount(places + 1, sizes, len(values) + 1)[1:]
        known = dict(enumerate(values))
        self.cuts: list[float] = []
        if attribute.numeric and len(known) > MOST_NUMBERS:
            numbers, weights = list(known.values()), people[list(known)]
            quartiles = np.quantile(numbers, [0.25, 0.5, 0.75], weights=weights, method="inverted_cdf")
            self.cuts = sorted(set(quartiles.tolist()))
        counts, self.labels = Counter[Any](), dict[Any, str]()
        for at, value in sorted(known.items(), key=lambda each: each[1]):
            for key, label in self._keys(value):
                counts[key] += people[at]
                self.labels.setdefault(key, label)
        commonest = sorted(counts, key=lambda key: (-counts[key], key))[:MOST_GROUPS]
        self.labels = {
            key: self.labels[key] for key in (sorted(commonest) if attribute.numeric else commonest)
        }

    def _keys(self, value: Any) -> list[tuple[Any, str]]:
        if self.cuts:
            band = int(np.searchsorted(self.cuts, value))
            low, high = ("", *map(show_number, self.cuts), "")[band : band + 2]
            return [
                (band, f"over {low}" * bool(low) + ", " * bool(low and high) + f"up to {high}" * bool(high))
            ]
        if isinstance(value, float | bool):
            return [(value, show_value(value))]
        return [(fold(each), each) for each in ([value] if isinstance(value, str) else sorted(value))]

    def groups(self, crowd: Crowd) -> Iterator[tuple[str, Flags]]:
        """Each group's name, and who of the crowd is in it."""
        values, places = _distinct(crowd, self.attribute)
        keys = [{key for key, _ in self._keys(value)} for value in values]
        rest = places >= 0
        for key, label in self.labels.items():
            members = np.array([*(key in own for own in keys), False])[places]
            rest &= ~members
            yield label, members
        yield from ((OTHER, rest), (UNKNOWN, places < 0))
