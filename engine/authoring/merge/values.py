"""Finding an expert's facet value among the merged ones."""

from collections.abc import Mapping
from typing import Any

from ...frames.scalars import Names
from ...inference.model import by_facet
from ...text import fold
from .voting import Expert

FacetValue = tuple[str, str]  # a facet, and one of its values


class MergedValues:
    def __init__(self, facets: Mapping[str, Mapping[str, Any]]) -> None:
        self.facets = Names(facets, "a facet")
        self.open = {name for name, spec in facets.items() if spec.get("values") == "from_data"}
        self.exclusive = {name for name, spec in facets.items() if spec.get("exclusive")}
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

    def find(self, facet: str, value: str) -> FacetValue | None:
        """The merged spelling of an expert's value; None if it was voted out."""
        if (name := self.facets.find(facet)) in self.open:
            self.spelt.setdefault((name, fold(value)), value)
        return (name, found) if name and (found := self.spelt.get((name, fold(value)))) else None

    def is_known_to(self, expert: Expert, value: FacetValue) -> bool:
        name = expert.knowledge.facet_names.find(value[0])
        if name is None:
            return False
        facet = expert.knowledge.facets[name]
        return (
            facet.open
            or bool(facet.find(value[1]))
            or any(self.find(name, own) == value for own in facet.values)
        )


def nested(ratings: Mapping[FacetValue, float]) -> dict[str, dict[str, float]]:
    """Ratings as the YAML has them: by facet, and then by value."""
    pairs = ((facet, (value, rating)) for (facet, value), rating in ratings.items())
    return {facet: dict(own) for facet, own in by_facet(pairs).items()}
