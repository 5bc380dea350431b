"""`user-knn`: the most similar users' ratings of an item (Resnick and others, 1994)."""

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...tables.interactions import Histories
from ...threads import in_parallel
from ..base import Reasons, largest_reasons
from ..config import Count
from ..content.features import ContentFeatures
from ..forms import TwoForms
from .aggregation import aggregate
from .knn import Knn, KnnConfig
from .similarity import SimilarityIndex

KEEP = 5000  # similar users kept for a history: enough that a rare item still has raters among them


class UserKnnConfig(KnnConfig):
    k: Count = 50


class UserKnnForm(Knn):
    """Stores no similarities: a history is compared with everybody when it is asked about."""

    kind = "user"

    def fit(self) -> None:
        super().fit()
        self._index()

    def _index(self) -> None:
        observed = self.observed(self.training)
        self.index = SimilarityIndex(self.profiles(observed), len(self.items), self.config)
        self.raters = self.residuals(observed)[0].transposed(len(self.items))

    def _similar(self, observed: Histories) -> CSR:
        return self.amplified(self.index.nearest(self.profiles(observed), self.config.keep or KEEP))

    def _aggregates(self, histories: Histories, pairs: CSR | None) -> tuple[Floats, Floats]:
        observed = self.observed(histories)
        found = aggregate(
            self._similar(observed),
            self.raters,
            None,
            pairs,
            len(self.training_users),
            self.config.k,
            self.damping,
        )
        return found, self.residuals(observed)[1]

    def scores(self, histories: Histories) -> Floats:
        aggregates, biases = self._aggregates(histories, None)
        return self.rating(aggregates.reshape(-1, len(self.items)), biases[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: CSR) -> Floats:
        def work(start: int, stop: int) -> Floats:
            asked = pairs.between(start, stop)
            aggregates, biases = self._aggregates(histories.between(start, stop), asked)
            return self.rating(aggregates, asked.per_entry(biases), asked.columns)

        return np.concatenate(in_parallel(work, histories.height, 128))

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        similar, reasons = self._similar(self.observed(history)), []
        for raters, residuals in map(self.raters.row, codes):
            users, terms = self.terms(similar, 0, raters, residuals, np.ones_like(residuals))
            reasons.append(largest_reasons("user", self.users.names, self.training_users[users], terms, most))
        return reasons

    def get_state(self) -> State:
        return super().get_state() | (self.item_features.get_state() if self.item_features else {})

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        if state.has("features"):
            self.item_features = ContentFeatures.from_state(state).head(len(self.items))
        self._index()


class UserKnn(TwoForms[UserKnnConfig]):
    name = "user-knn"
    config_type = UserKnnConfig
    likes_form = ratings_form = UserKnnForm
    main_form = "ratings"
