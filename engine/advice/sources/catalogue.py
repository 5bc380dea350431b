"""What the sources share that match a profile of facet values with the catalogue."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...recommendation import Reason
from ..facet_matrix import FacetMatrix
from ..queries import Queries
from .base import ItemReasons, KnowledgeSource, ScoreTerm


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

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        scores = None
        for values, profiles, own in self._pairs(queries, weights):
            part = values.scores(profiles, items)
            part *= own @ self.scales[:, items]
            scores = part if scores is None else scores + part
        return np.zeros((queries.count, items.stop - items.start), np.float32) if scores is None else scores

    def _pairs(self, queries: Queries, weights: Floats) -> Iterator[tuple[FacetMatrix, Floats, Floats]]:
        """The matrix, the profiles and the weights of each pair of terms that counts."""
        for at, profiles in enumerate(queries.once(self.profiles)):
            if np.count_nonzero(own := weights[..., 2 * at : 2 * at + 2]):
                yield self.matrices[at], profiles, own

    def explain(self, queries: Queries, person: int, weights: Floats, items: Ints) -> ItemReasons:
        matrix, labels = self.training.values.matrix, self.training.values.labels
        starts, places = matrix.positions(items)
        columns, scales = (
            matrix.columns.take(places),
            self.scales.take(items.repeat(starts[1:] - starts[:-1]), 1),
        )
        parts = np.zeros(len(places))
        for values, profiles, own in self._pairs(queries, weights):
            parts += values.matrix.values.take(places) * profiles[person].take(columns) * (own @ scales)
        terms = list(zip((-parts.round(12)).tolist(), columns.tolist(), strict=True))
        return [
            [Reason(self.kind, labels[value], -part) for part, value in sorted(terms[start:stop]) if part]
            for start, stop in pairwise(starts.tolist())
        ]
