"""`lsa`: the truncated SVD of the user-item matrix."""

import numpy as np

from .factors import Factorised, Factors, OverBaseline, Rounds
from .feedback import Histories
from .forms import FormOptions, TwoForms
from .options import Positive
from .products import times_dense
from .sparse import Array
from .svd import item_vectors, right_factors


class LsaOptions(FormOptions):
    factors: Factors = 24
    iterations: Rounds = 4
    regularization: Positive = 8  # of the form with ratings


class LsaOfLikes(Factorised[LsaOptions]):
    """score = x · V · Vᵀ, for a history x of likes and the likes' SVD U · S · Vᵀ."""

    def learn(self) -> None:
        likes, options = self.training.liked(self.like).ones(), self.options
        self.vectors = right_factors(
            likes, len(self.items), options.factors, options.iterations, options.seed
        )[0]

    def people(self, histories: Histories) -> Array:
        return times_dense(histories.liked(self.like), self.vectors)

    def shares(self, history: Histories) -> tuple[Array, Array]:
        _, items, weights = history.liked(self.like)
        return items, self.vectors[items] * weights[:, None]


class LsaOfRatings(OverBaseline[LsaOptions]):
    """The vectors are V · S, from the SVD of the deviations d from the baseline.

    A history is folded in by ridge regression on the items it rated, so that a gap does not count
    as an average rating: p = (QᵀQ + λI)⁻¹ · Qᵀd, where Q holds those items' vectors.
    """

    def learn(self) -> None:
        opinions, options = self.learn_biases(), self.options
        deviations = self.biases.deviations(opinions)[0]
        self.vectors = item_vectors(
            deviations, len(self.items), options.factors, options.iterations, options.seed
        )

    def _system(self, items: Array, weights: Array) -> tuple[Array, Array]:
        """QᵀQ + λI and Q, both under the weights."""
        vectors = self.vectors.take(items, axis=0)
        weighted = vectors * weights[:, None]
        gram = weighted.T @ vectors
        gram.flat[:: len(gram) + 1] += self.options.regularization + 1e-6 * gram.trace()  # never singular
        return gram, weighted

    def people(self, histories: Histories) -> Array:
        deviations = self.biases.deviations(histories)[0]
        people, weights = (
            np.empty((histories.height, self.vectors.shape[1])),
            deviations.holding(histories.weights),
        )
        for person in range(histories.height):
            gram, weighted = self._system(*weights.row(person))
            people[person] = np.linalg.solve(gram, deviations.row(person)[1] @ weighted)
        return people

    def shares(self, history: Histories) -> tuple[Array, Array]:
        gram, weighted = self._system(history.items, history.weights)
        deviations = self.biases.deviations(history)[0].values
        return history.items, np.linalg.solve(gram, weighted.T * deviations).T


class Lsa(TwoForms[LsaOptions]):
    name = "lsa"
    options_type = LsaOptions
    likes_form, ratings_form = LsaOfLikes, LsaOfRatings
