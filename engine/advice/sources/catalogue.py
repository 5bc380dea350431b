"""What the sources share that match a profile of facet values with the catalogue."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...threads import lazy
from ..facet_matrix import FacetMatrix
from ..queries import Queries
from .base import ItemReasons, KnowledgeSource, ScoreTerm
from .causes import largest_causes


class CatalogueSource(KnowledgeSource):
    """score(i) = profile · values(i) × (w₁ + w₂ √(the share who like i)).

    Facets cannot tell a good item from an obscure one, so the second term lets a match count for more
    where the item is popular. A source may have several such pairs of terms, each with its own `matrices`
    entry for values(i) and its own profile.
    """

    kind: ClassVar[str]  # of its reasons
    needs_catalogue = True
    terms: Sequence[ScoreTerm] = (
        ScoreTerm("match", picked=0.01, liked=0.1, unrated=0.05, plain=1),
        ScoreTerm("match × √popularity", picked=0.1),
    )

    def fit(self) -> None:
        shares = self.training.shares
        self.matrices: list[FacetMatrix] = [self.training.values]
        self.scales = np.array([np.ones_like(shares), np.sqrt(shares)])

    @abstractmethod
    def profiles(self, queries: Queries) -> list[Floats]:
        """For each of the matrices, [person, facet value]."""

    def _scales(self, weights: Floats) -> list[tuple[int, Floats]]:
        """For each pair of terms that counts, its place and the factor of each item's match."""
        pairs = weights.reshape(-1, 2)[: len(self.matrices)]
        return [(at, own @ self.scales) for at, own in enumerate(pairs) if own.any()]

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        scores, profiles = None, queries.once(self.profiles)
        for at, scales in self.once(self._scales, weights):
            part = self.matrices[at].scores(profiles[at], items)
            part *= scales[items]
            scores = part if scores is None else scores + part
        return np.zeros((1, items.stop - items.start), np.float32) if scores is None else scores

    def explain(
        self, queries: Queries, person: int, weights: Floats, items: Ints, bars: list[float]
    ) -> ItemReasons:
        values, profiles = self.training.values, queries.once(self.profiles)
        places, filled = values.slots(items)
        columns, parts = values.matrix.columns.take(places, mode="clip"), None
        for at, scales in self.once(self._scales, weights):
            part = self.matrices[at].matrix.values.take(places, mode="clip") * filled
            part *= profiles[at][person].take(columns)
            part *= scales.take(items)[:, None]
            parts = part if parts is None else parts + part
        if parts is None:
            return [[] for _ in bars]
        # Without ratings the parts are exact, and rounding keeps equal ones in the order of their values.
        exact = parts if self.training.items.rated else parts.round(12)
        return largest_causes(self._causes, columns, exact, bars, most=None)

    @lazy
    def _causes(self) -> list[tuple[str, str]]:
        return [(self.kind, label) for label in self.training.values.labels]
