"""Finding an expert's facet value among the merged ones."""

from collections.abc import Mapping
from typing import Any, TypeVar

from ...frames.scalars import Names
from ...text import fold
from .panel import Expert

T = TypeVar("T")
Value = tuple[str, str]  # a facet, and one of its values


class Values:
    def __init__(self, facets: Mapping[str, Mapping[str, Any]]) -> None:
        self.facets = Names(facets, "a facet")
        self.open = {name for name, spec in facets.items() if spec.get("values") == "from_data"}
        self.spelt = {
            (name, fold(value)): value
            for name, spec in facets.items()
            for value in (
                spec.get("aliases", ()) if name in self.open else spec.get("bands") or spec["values"]
            )
        }
        for name, spec in facets.items():
            for value, aliases in spec.get("aliases", {}).items():
                self.spelt |= {(name, fold(alias)): value for alias in aliases}

    def find(self, facet: str, value: str) -> Value | None:
        """None if it was voted out."""
        if (name := self.facets.find(facet)) in self.open:
            self.spelt.setdefault((name, fold(value)), value)
        return (name, found) if name and (found := self.spelt.get((name, fold(value)))) else None

    def is_known_to(self, expert: Expert, value: Value) -> bool:
        name = expert.knowledge.facet_names.find(value[0])
        if name is None:
            return False
        facet = expert.knowledge.facets[name]
        return (
            facet.open
            or bool(facet.find(value[1]))
            or any(self.find(name, own) == value for own in facet.values)
        )


def nested(by_value: Mapping[Value, T]) -> dict[str, dict[str, T]]:
    by_facet: dict[str, dict[str, T]] = {}
    for (facet, value), entry in by_value.items():
        by_facet.setdefault(facet, {})[value] = entry
    return by_facet
