"""`item-knn`: what a user made of the most similar items."""

from functools import cached_property

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Array
from ...numeric.csr import CSR, group_by
from ...tables.interactions import Histories
from ..base import Reasons, largest_reasons
from ..config import Count
from ..forms import TwoForms
from .aggregation import vote, vote_on_all
from .knn import NeighbourConfig, Neighbourhood, Power
from .similarity import Comparer

# A rating is predicted for any item, however far from the user's, whereas a list needs only the near ones.
KEEP_FOR_RATINGS, KEEP_FOR_LIKES = 1000, 200


class ItemKnnConfig(NeighbourConfig):
    k: Count = 30
    amplification: Power = 1.5


class ItemNeighbourhood(Neighbourhood):
    kind = "item"

    def fit(self) -> None:
        super().fit()
        profiles = self.profiles(self.evidence(self.training)).transposed(len(self.items))
        comparer = Comparer(profiles, len(self.training_users), self.config)
        keep = self.config.keep or (KEEP_FOR_RATINGS if self.predicts_ratings else KEEP_FOR_LIKES)
        self.similar = self.amplified(comparer.nearest(profiles, keep, own=True))

    @cached_property
    def _says(self) -> CSR:
        """Row j holds the items that have j as a neighbour."""
        return self.similar.transposed(len(self.items))

    def scores(self, histories: Histories) -> Array:
        evidence = self.evidence(histories)
        votes, own = self.votes(evidence)
        verdicts = vote_on_all(self._says, votes, evidence.weights, self.config.k, self.damping)
        return self.rating(verdicts, own[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: CSR) -> Array:
        evidence = self.evidence(histories)
        votes, own = self.votes(evidence)
        weights = None if (evidence.weights == 1).all() else evidence.weights
        starts, order = group_by(pairs.columns, len(self.items))
        people, scores = pairs.row_indices(), np.empty(len(order), np.float32)
        asked = CSR(starts, people[order], pairs.values)
        scores[order] = vote(
            self.similar, votes, weights, asked, len(self.items), self.config.k, self.damping
        )
        return self.rating(scores, own[people], pairs.columns)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        evidence = self.evidence(history)
        votes = self.votes(evidence)[0].values
        shares = (self.shares(self.similar, code, evidence.items, votes, evidence.weights) for code in codes)
        return [largest_reasons("item", self.items.names, items, weights, most) for items, weights in shares]

    def get_state(self) -> State:
        return super().get_state() | {"similar": self.similar}

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        self.similar = state.csr("similar", len(self.items), len(self.items), (0, 2))


class ItemKnn(TwoForms[ItemKnnConfig]):
    name = "item-knn"
    config_type = ItemKnnConfig
    likes_form = ratings_form = ItemNeighbourhood
    main_form = "ratings"
