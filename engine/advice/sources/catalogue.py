"""What the sources share that match a profile of facet values with the catalogue."""

from abc import abstractmethod
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...recommendation import Reason
from ..item_values import ItemValues
from ..queries import Queries
from .base import ItemReasons, KnowledgeSource, Term


class CatalogueSource(KnowledgeSource):
    """score(i) = profile · values(i) × (w₁ + w₂ √(the share who like i)).

    Facets cannot tell a good item from an obscure one, so the second term lets a match count for more
    where the item is popular.
    """

    kind: ClassVar[str]  # of its reasons
    needs_catalogue = True
    terms = (
        Term("match", picked=0.01, liked=0.1, unrated=0.05, plain=1),
        Term("match × √popularity", picked=0.1),
    )

    def fit(self) -> None:
        shares = self.training.shares
        self.values: ItemValues = self.training.values
        self.scales = np.array([np.ones_like(shares), np.sqrt(shares)])

    @abstractmethod
    def profiles(self, queries: Queries) -> Floats:
        """[person, facet value]"""

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        return self.values.scores(queries.once(self.profiles), items) * (weights @ self.scales[:, items])

    def explain(self, queries: Queries, person: int, weights: Floats, items: Ints) -> ItemReasons:
        rows, labels = self.values.matrix.take(items), self.values.labels
        parts = rows.values * queries.once(self.profiles)[person, rows.columns]
        parts = parts * (weights @ self.scales[:, items]).repeat(rows.lengths)
        terms = list(zip((-parts.round(12)).tolist(), rows.columns.tolist(), strict=True))
        return [
            [Reason(self.kind, labels[value], -part) for part, value in sorted(terms[start:stop]) if part]
            for start, stop in pairwise(rows.starts.tolist())
        ]
