"""`item-knn`: what a user made of the most similar items."""

from functools import cached_property

import numpy as np

from .feedback import Histories
from .forms import TwoForms
from .knn import Neighbourhood, NeighbourOptions, Power
from .options import Count
from .reasons import Reasons, largest
from .similarity import Comparer
from .sparse import Array, Rows, group
from .stored import Parts, Stored
from .voting import vote, vote_on_all

# A rating is predicted for any item, however far from the user's, whereas a list needs only the near ones.
KEEP_FOR_RATINGS, KEEP_FOR_LIKES = 1000, 200


class ItemKnnOptions(NeighbourOptions):
    k: Count = 30
    amplification: Power = 1.5


class ItemNeighbourhood(Neighbourhood):
    kind = "item"

    def learn(self) -> None:
        super().learn()
        profiles = self.profiles(self.evidence(self.training)).transposed(len(self.items))
        comparer = Comparer(profiles, len(self.teachers), self.options)
        keep = self.options.keep or (KEEP_FOR_RATINGS if self.predicts_ratings else KEEP_FOR_LIKES)
        self.similar = self.amplified(comparer.nearest(profiles, keep, own=True))

    @cached_property
    def _says(self) -> Rows:
        """Row j holds the items that have j as a neighbour."""
        return self.similar.transposed(len(self.items))

    def scores(self, histories: Histories) -> Array:
        evidence = self.evidence(histories)
        votes, own = self.votes(evidence)
        verdicts = vote_on_all(self._says, votes, evidence.weights, self.options.k, self.damping)
        return self.rating(verdicts, own[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        evidence = self.evidence(histories)
        votes, own = self.votes(evidence)
        weights = None if (evidence.weights == 1).all() else evidence.weights
        starts, order = group(pairs.columns, len(self.items))
        people, scores = pairs.owners(), np.empty(len(order), np.float32)
        asked = Rows(starts, people[order], pairs.values)
        scores[order] = vote(
            self.similar, votes, weights, asked, len(self.items), self.options.k, self.damping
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
        self.similar = stored.rows("similar", len(self.items), len(self.items), (0, 2))


class ItemKnn(TwoForms[ItemKnnOptions]):
    name = "item-knn"
    options_type = ItemKnnOptions
    likes_form = ratings_form = ItemNeighbourhood
    best_known = "ratings"
