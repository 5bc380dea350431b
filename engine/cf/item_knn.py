"""`item-knn`: what a user made of the most similar items."""

import numpy as np

from .feedback import Histories
from .forms import TwoForms
from .knn import Neighbourhood, NeighbourOptions, Power
from .options import Count
from .reasons import Reasons, largest
from .similarity import Comparer
from .sparse import Array, Rows, group
from .stored import Parts, Stored
from .voting import vote


class ItemKnnOptions(NeighbourOptions):
    k: Count = 30
    amplification: Power = 1.5


class ItemNeighbourhood(Neighbourhood):
    kind = "item"

    def learn(self) -> None:
        super().learn()
        profiles = self.profiles(self.evidence(self.training)).transposed(len(self.items))
        comparer = Comparer(profiles, len(self.teachers), self.options)
        self.similar = self.amplified(comparer.nearest(profiles, self.options.keep, own=True))

    def _verdicts(self, similar: Rows, histories: Histories, pairs: Rows | None) -> tuple[Array, Array]:
        evidence = self.evidence(histories)
        votes, own = self.votes(evidence)
        weights = None if (evidence.weights == 1).all() else evidence.weights
        return vote(similar, votes, weights, pairs, len(self.items), self.options.k, self.damping), own

    def scores(self, histories: Histories) -> Array:
        verdicts, own = self._verdicts(self.similar, histories, None)
        return self.rating(verdicts.reshape(len(self.items), -1).T.copy(), own[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        starts, order = group(pairs.columns, len(self.items))
        people, scores = pairs.owners(), np.empty(len(order), np.float32)
        scores[order], own = self._verdicts(
            self.similar, histories, Rows(starts, people[order], pairs.values)
        )
        return self.rating(scores, own[people], pairs.columns)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        evidence = self.evidence(history)
        votes = self.votes(evidence)[0].values
        shares = (self.shares(self.similar, code, evidence.items, votes, evidence.weights) for code in codes)
        return [largest("item", self.items.names, items, weights, most) for items, weights in shares]

    def parts(self) -> Parts:
        return super().parts() | {"similar": self.similar}

    def adopt(self, stored: Stored) -> None:
        super().adopt(stored)
        self.similar = stored.rows("similar", len(self.items), len(self.items))


class ItemKnn(TwoForms[ItemKnnOptions]):
    name = "item-knn"
    options_type = ItemKnnOptions
    likes_form = ratings_form = ItemNeighbourhood
    best_known = "ratings"
