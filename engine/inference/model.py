"""What is concluded about one person."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from ..frames.knowledge import Knowledge

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

NEGLIGIBLE = 1e-12  # beliefs this close to 0 are left out
GRAIN = 1e14  # results are rounded to this many parts, so that 0.8 × 0.7 reads 0.56

T = TypeVar("T")


def union(p: float, q: float) -> float:
    return p + q - p * q


def union_of(weights: Iterable[float]) -> float:
    total = 0.0
    for weight in sorted(weights):
        total = union(total, weight)
    return total


def tidy(number: float) -> float:
    return round(number * GRAIN) / GRAIN


def belief_from(weights: Collection[float]) -> float:
    """Step 7: the union of the positive weights, less that of the negative ones."""
    return tidy(union_of(w for w in weights if w > 0) - union_of(-w for w in weights if w < 0))


class Model:
    """The active stereotypes, the beliefs and the bans."""

    stereotypes: dict[str, float]
    beliefs: dict[str, dict[str, float]]
    forbidden: dict[str, list[str]]

    def __init__(
        self,
        stereotypes: dict[str, float],
        beliefs: dict[str, dict[str, float]],
        forbidden: dict[str, list[str]],
    ) -> None:
        self.stereotypes, self.beliefs, self.forbidden = stereotypes, beliefs, forbidden

    def active(self) -> list[str]:
        """The names of the stereotypes, in any order."""
        return list(self.stereotypes)

    def belief_vector(self, knowledge: Knowledge) -> "NDArray[np.float64]":
        """In the order of `knowledge.values`."""
        import numpy as np

        vector = np.zeros(len(index := knowledge.value_index))
        for facet, held in self.beliefs.items():
            vector[[index[facet, value] for value in held]] = list(held.values())
        return vector

    def to_dict(self) -> dict[str, Any]:
        return {"stereotypes": self.stereotypes, "beliefs": self.beliefs, "forbidden": self.forbidden}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.to_dict() == other.to_dict()

    def __repr__(self) -> str:
        return f"Model(stereotypes={self.stereotypes}, beliefs={self.beliefs}, forbidden={self.forbidden})"


def build_model(
    knowledge: Knowledge,
    stereotypes: Mapping[str, float],
    beliefs: Mapping[tuple[str, str], float],
    bans: Iterable[tuple[str, str]],
) -> Model:
    """In the order in which they are shown: stereotypes by probability, beliefs as declared, bans by name."""
    held: dict[str, dict[str, float]] = {}
    for facet, value in sorted(
        beliefs.keys() & knowledge.value_index.keys(), key=knowledge.value_index.__getitem__
    ):
        if abs(beliefs[facet, value]) > NEGLIGIBLE:
            held.setdefault(facet, {})[value] = beliefs[facet, value]
    ranked = sorted(stereotypes.items(), key=lambda pair: (-pair[1], pair[0]))
    return Model(dict(ranked), held, by_facet(sorted(set(bans))))


def by_facet(pairs: Iterable[tuple[str, T]]) -> dict[str, list[T]]:
    grouped: dict[str, list[T]] = {}
    for facet, entry in pairs:
        grouped.setdefault(facet, []).append(entry)
    return grouped
