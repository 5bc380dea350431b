"""`item-knn`: a user's ratings of the most similar items (Sarwar and others, 2001)."""

from functools import cached_property

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR, group_by
from ...tables.interactions import Histories
from ..base import Reasons, largest_reasons
from ..config import Count
from ..forms import TwoForms
from .aggregation import aggregate, aggregate_all
from .knn import Knn, KnnConfig, Power
from .similarity import SimilarityIndex

# A rating is predicted for any item, however far from the user's, whereas a list needs only the near ones.
KEEP_FOR_RATINGS, KEEP_FOR_LIKES = 1000, 200


class ItemKnnConfig(KnnConfig):
    k: Count = 30
    amplification: Power = 1.5


class ItemKnnForm(Knn):
    kind = "item"

    def fit(self) -> None:
        super().fit()
        profiles = self.profiles(self.observed(self.training)).transposed(len(self.items))
        index = SimilarityIndex(profiles, len(self.training_users), self.config)
        keep = self.config.keep or (KEEP_FOR_RATINGS if self.predicts_ratings else KEEP_FOR_LIKES)
        self.similar = self.amplified(index.nearest(profiles, keep, exclude_self=True))

    @cached_property
    def _influence(self) -> CSR:
        """Row j holds the items that have j as a neighbour."""
        return self.similar.transposed(len(self.items))

    def scores(self, histories: Histories) -> Floats:
        observed = self.observed(histories)
        residuals, biases = self.residuals(observed)
        aggregates = aggregate_all(self._influence, residuals, observed.weights, self.config.k, self.damping)
        return self.rating(aggregates, biases[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: CSR) -> Floats:
        observed = self.observed(histories)
        residuals, biases = self.residuals(observed)
        weights = None if (observed.weights == 1).all() else observed.weights
        starts, order = group_by(pairs.columns, len(self.items))
        users, scores = pairs.row_indices(), np.empty(len(order), np.float32)
        asked = CSR(starts, users[order], pairs.values)
        scores[order] = aggregate(
            self.similar, residuals, weights, asked, len(self.items), self.config.k, self.damping
        )
        return self.rating(scores, biases[users], pairs.columns)

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        observed = self.observed(history)
        residuals = self.residuals(observed)[0].values
        terms = (
            self.terms(self.similar, code, observed.items, residuals, observed.weights) for code in codes
        )
        return [largest_reasons("item", self.items.names, items, weights, most) for items, weights in terms]

    def get_state(self) -> State:
        return super().get_state() | {"similar": self.similar}

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        self.similar = state.csr("similar", len(self.items), len(self.items), (0, 2))


class ItemKnn(TwoForms[ItemKnnConfig]):
    name = "item-knn"
    config_type = ItemKnnConfig
    likes_form = ratings_form = ItemKnnForm
    main_form = "ratings"
