"""`content`: items whose facet values resemble those of the history."""

import numpy as np

from ...numeric.arrays import Floats
from ...numeric.csr import CSR
from ..corrections import corrected_beliefs
from ..queries import Queries
from .base import ScoreTerm
from .catalogue import CatalogueSource

DISLIKE_WEIGHT = 0.25  # against a like's 1: even what somebody disliked was near enough for them to try
DAMPING = 3  # ratings that show no preference, added to each history


class ContentSource(CatalogueSource):
    """Two profiles of a history, in which the likes weigh 1 together.

    match   Rocchio's: the weighted sum of the items' TF-IDF vectors, where the dislikes weigh −¼
    ridge   the coefficients of a `FacetRidge` for the likes, which allows for values that go together.
            Times the mean number of likes, it is a chance of a like, whatever the size of the catalogue

    Under goal: liked, each item weighs by how far its rating lies above what was to be expected.
    Without ratings the profile is what the history adds to the beliefs (see `corrections`).
    """

    name = "content"
    kind = "trait"
    needs_history = True
    terms = (
        ScoreTerm("match", picked=0.02, liked=1, unrated=0.1, plain=1),
        ScoreTerm("match × √popularity", picked=0.03),
        ScoreTerm("ridge", unrated=1.5),
        ScoreTerm("ridge × √popularity"),
    )

    def fit(self) -> None:
        super().fit()
        if self.training.items.rated:
            self.matrices = [self.training.values.tfidf, self.training.values.binary]

    def profiles(self, queries: Queries) -> list[Floats]:
        training = self.training
        if not training.items.rated:
            return [corrected_beliefs(queries, training.items, training.values)[1]]
        weighted = self._weighted(queries)
        alone = queries.all_liked or training.goal == "liked"
        sums = training.values.binary.totals(weighted if alone else weighted.where(queries.liked))
        ridge = training.values.ridge.solve(sums) * (len(training.likes.columns) / len(training.users))
        # A reason says that the liked items have a value, so no other may speak for an item.
        return [training.values.tfidf.totals(weighted), np.where(sums > 0, ridge, np.minimum(ridge, 0))]

    def _weighted(self, queries: Queries) -> CSR:
        known = queries.histories
        if self.training.goal == "liked":
            residuals = self.training.residuals(known)[0]
            return residuals.with_values(residuals.values / residuals.per_entry(residuals.lengths + DAMPING))
        if queries.all_liked:
            return known.with_values(1 / known.per_entry(known.lengths))
        liked, disliked = (
            each / known.per_entry(np.maximum(known.row_sums(each), 1))
            for each in (queries.liked, queries.scale.opinions(known.values) < 0)
        )
        return known.with_values(liked - DISLIKE_WEIGHT * disliked)
