"""`user-knn`: what the most similar users made of an item."""

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...tables.interactions import Histories
from ...threads import in_parallel
from ..base import Reasons, largest_reasons
from ..config import Count
from ..content.features import ItemFeatures
from ..forms import TwoForms
from .aggregation import vote
from .knn import NeighbourConfig, Neighbourhood
from .similarity import Comparer

KEEP = 5000


class UserKnnConfig(NeighbourConfig):
    k: Count = 50


class UserNeighbourhood(Neighbourhood):
    """Stores no similarities: a history is compared with everybody when it is asked about."""

    kind = "user"

    def fit(self) -> None:
        super().fit()
        self._index()

    def _index(self) -> None:
        evidence = self.evidence(self.training)
        self.comparer = Comparer(self.profiles(evidence), len(self.items), self.config)
        self.raters = self.votes(evidence)[0].transposed(len(self.items))

    def _similar(self, evidence: Histories) -> CSR:
        return self.amplified(self.comparer.nearest(self.profiles(evidence), self.config.keep or KEEP))

    def _verdicts(self, histories: Histories, pairs: CSR | None) -> tuple[Array, Array]:
        evidence = self.evidence(histories)
        found = vote(
            self._similar(evidence),
            self.raters,
            None,
            pairs,
            len(self.training_users),
            self.config.k,
            self.damping,
        )
        return found, self.votes(evidence)[1]

    def scores(self, histories: Histories) -> Array:
        verdicts, own = self._verdicts(histories, None)
        return self.rating(verdicts.reshape(-1, len(self.items)), own[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: CSR) -> Array:
        def work(start: int, stop: int) -> Array:
            asked = pairs.between(start, stop)
            verdicts, own = self._verdicts(histories.between(start, stop), asked)
            return self.rating(verdicts, asked.per_entry(own), asked.columns)

        return np.concatenate(in_parallel(work, histories.height, 128))

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        similar, reasons = self._similar(self.evidence(history)), []
        for raters, votes in map(self.raters.row, codes):
            users, shares = self.shares(similar, 0, raters, votes, np.ones_like(votes))
            reasons.append(
                largest_reasons("user", self.users.names, self.training_users[users], shares, most)
            )
        return reasons

    def get_state(self) -> State:
        return super().get_state() | (self.attributes.get_state() if self.attributes else {})

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        if state.has("features"):
            self.attributes = ItemFeatures.from_state(state).within(len(self.items))
        self._index()


class UserKnn(TwoForms[UserKnnConfig]):
    name = "user-knn"
    config_type = UserKnnConfig
    likes_form = ratings_form = UserNeighbourhood
    main_form = "ratings"
