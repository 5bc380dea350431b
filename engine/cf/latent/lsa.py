"""`lsa`: the truncated SVD of the user-item matrix."""

import numpy as np

from ...numeric.arrays import Array
from ...numeric.svd import truncated_svd
from ...tables.interactions import Histories
from ..config import Factors, Iterations, Positive
from ..forms import FormConfig, TwoForms
from .factorisation import Factorised, OverBaseline, item_vectors


class LsaConfig(FormConfig):
    factors: Factors = 24
    iterations: Iterations = 4
    regularization: Positive = 8  # of the form with ratings


class LsaOfLikes(Factorised[LsaConfig]):
    """score = x · V · Vᵀ, for a history x of likes and the likes' SVD U · S · Vᵀ."""

    def fit(self) -> None:
        likes, options = self.training.liked(self.like).binary(), self.config
        self.vectors = truncated_svd(
            likes.to_scipy(len(self.items)), options.factors, options.iterations, options.seed
        )[0]

    def people(self, histories: Histories) -> Array:
        return histories.liked(self.like).times_dense(self.vectors)

    def shares(self, history: Histories) -> tuple[Array, Array]:
        _, items, weights = history.liked(self.like)
        return items, self.vectors[items] * weights[:, None]


class LsaOfRatings(OverBaseline[LsaConfig]):
    """The vectors are V · S, from the SVD of the deviations d from the baseline.

    A history is folded in by ridge regression on the items it rated, so that a gap does not count
    as an average rating: p = (QᵀQ + λI)⁻¹ · Qᵀd, where Q holds those items' vectors.
    """

    def fit(self) -> None:
        opinions, options = self.fit_biases(), self.config
        deviations = self.biases.deviations(opinions)[0]
        self.vectors = item_vectors(
            deviations, len(self.items), options.factors, options.iterations, options.seed
        )

    def _system(self, items: Array, weights: Array) -> tuple[Array, Array]:
        """QᵀQ + λI and Q, both under the weights."""
        vectors = self.vectors.take(items, axis=0)
        weighted = vectors * weights[:, None]
        gram = weighted.T @ vectors
        gram.flat[:: len(gram) + 1] += self.config.regularization + 1e-6 * gram.trace()  # never singular
        return gram, weighted

    def people(self, histories: Histories) -> Array:
        deviations = self.biases.deviations(histories)[0]
        people, weights = (
            np.empty((histories.height, self.vectors.shape[1])),
            deviations.with_values(histories.weights),
        )
        for person in range(histories.height):
            gram, weighted = self._system(*weights.row(person))
            people[person] = np.linalg.solve(gram, deviations.row(person)[1] @ weighted)
        return people

    def shares(self, history: Histories) -> tuple[Array, Array]:
        gram, weighted = self._system(history.items, history.weights)
        deviations = self.biases.deviations(history)[0].values
        return history.items, np.linalg.solve(gram, weighted.T * deviations).T


class Lsa(TwoForms[LsaConfig]):
    name = "lsa"
    config_type = LsaConfig
    likes_form, ratings_form = LsaOfLikes, LsaOfRatings
