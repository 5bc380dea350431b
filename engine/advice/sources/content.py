"""`content`: items whose facet values resemble those of the history."""

import numpy as np

from ...numeric.arrays import Floats
from ..corrections import corrected_beliefs
from ..queries import Queries
from .base import Term
from .catalogue import CatalogueSource

DISLIKE_WEIGHT = 0.25  # against a like's 1: even what somebody disliked was near enough for them to try
DAMPING = 3  # ratings that show no preference, added to each history


class ContentSource(CatalogueSource):
    """Rocchio's profile on TF-IDF vectors: the mean liked item, less a part of the mean disliked one.

    Under goal: liked, each item weighs by how far its rating lies above what was to be expected.
    Without ratings the profile is what the history adds to the beliefs (see `corrections`).
    """

    name = "content"
    kind = "trait"
    needs_history = True
    terms = (
        Term("match", picked=0.02, liked=1, unrated=0.1, plain=1),
        Term("match × √popularity", picked=0.03),
    )

    def fit(self) -> None:
        super().fit()
        if self.training.items.rated:
            self.values = self.values.tfidf

    def profiles(self, queries: Queries) -> Floats:
        training, known = self.training, queries.histories
        if not training.items.rated:
            return corrected_beliefs(queries, training.items, self.values)[1]
        if training.goal == "liked":
            residuals = training.residuals(known)[0]
            return self.values.totals(residuals) / (residuals.lengths + DAMPING)[:, None]
        if queries.liked.all():
            return self.values.totals(known.binary()) / np.maximum(known.lengths, 1)[:, None]
        liked, disliked = (
            each / known.per_entry(np.maximum(known.row_sums(each), 1))
            for each in (queries.liked, training.scale.opinions(known.values) < 0)
        )
        return self.values.totals(known.with_values(liked - DISLIKE_WEIGHT * disliked))
