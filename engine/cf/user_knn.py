"""`user-knn`: what the most similar users made of an item."""

import numpy as np

from ..threads import in_parallel
from .attributes import Attributes
from .feedback import Histories
from .forms import TwoForms
from .knn import Neighbourhood, NeighbourOptions
from .options import Count
from .reasons import Reasons, largest
from .similarity import Comparer
from .sparse import Array, Rows
from .stored import Parts, Stored
from .voting import vote

KEEP = 5000


class UserKnnOptions(NeighbourOptions):
    k: Count = 50


class UserNeighbourhood(Neighbourhood):
    """Stores no similarities: a history is compared with everybody when it is asked about."""

    kind = "user"

    def learn(self) -> None:
        super().learn()
        self._index()

    def _index(self) -> None:
        evidence = self.evidence(self.training)
        self.comparer = Comparer(self.profiles(evidence), len(self.items), self.options)
        self.raters = self.votes(evidence)[0].transposed(len(self.items))

    def _similar(self, evidence: Histories) -> Rows:
        return self.amplified(self.comparer.nearest(self.profiles(evidence), self.options.keep or KEEP))

    def _verdicts(self, histories: Histories, pairs: Rows | None) -> tuple[Array, Array]:
        evidence = self.evidence(histories)
        found = vote(
            self._similar(evidence),
            self.raters,
            None,
            pairs,
            len(self.teachers),
            self.options.k,
            self.damping,
        )
        return found, self.votes(evidence)[1]

    def scores(self, histories: Histories) -> Array:
        verdicts, own = self._verdicts(histories, None)
        return self.rating(verdicts.reshape(-1, len(self.items)), own[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        def work(start: int, stop: int) -> Array:
            asked = pairs.between(start, stop)
            verdicts, own = self._verdicts(histories.between(start, stop), asked)
            return self.rating(verdicts, asked.spread(own), asked.columns)

        return np.concatenate(in_parallel(work, histories.height, 128))

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        similar, reasons = self._similar(self.evidence(history)), []
        for raters, votes in map(self.raters.row, codes):
            users, shares = self.shares(similar, 0, raters, votes, np.ones_like(votes))
            reasons.append(largest("user", self.users.names, self.teachers[users], shares, most))
        return reasons

    def parts(self) -> Parts:
        return super().parts() | (self.attributes.parts() if self.attributes else {})

    def adopt(self, stored: Stored) -> None:
        super().adopt(stored)
        if stored.has("features"):
            self.attributes = Attributes.adopt(stored).within(len(self.items))
        self._index()


class UserKnn(TwoForms[UserKnnOptions]):
    name = "user-knn"
    options_type = UserKnnOptions
    likes_form = ratings_form = UserNeighbourhood
    best_known = "ratings"
