"""`lsa`: latent semantic analysis, the truncated SVD of the user × item matrix (PureSVD)."""

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.svd import truncated_svd
from ...tables.interactions import Histories
from ..config import Factors, Iterations, Positive
from ..forms import FormConfig, TwoForms
from .factorisation import BiasedFactorisation, Factorisation, item_vectors


class LsaConfig(FormConfig):
    factors: Factors = 24  # few factors generalise, and many only give the history back
    iterations: Iterations = 4  # of the randomised SVD
    regularization: Positive = 8  # λ, which keeps a short history of ratings near the baseline


class LsaOfLikes(Factorisation[LsaConfig]):
    """score = x · V · Vᵀ, for a history x of likes and the likes' SVD U · S · Vᵀ."""

    def fit(self) -> None:
        likes, config = self.training.liked(self.like).binary(), self.config
        self.vectors = truncated_svd(
            likes.to_scipy(len(self.items)), config.factors, config.iterations, config.seed
        )[0]

    def fold_in(self, histories: Histories) -> Floats:
        return histories.liked(self.like).times_dense(self.vectors)

    def fold_in_terms(self, history: Histories) -> tuple[Ints, Floats]:
        _, items, weights = history.liked(self.like)
        return items, self.vectors[items] * weights[:, None]


class LsaOfRatings(BiasedFactorisation[LsaConfig]):
    """The vectors are V · S, from the SVD of the deviations d from the baseline.

    A history is folded in by ridge regression on the items it rated, so that a gap does not count
    as an average rating: p = (QᵀQ + λI)⁻¹ · Qᵀd, where Q holds those items' vectors.
    """

    def fit(self) -> None:
        opinions, config = self.fit_biases(), self.config
        deviations = self.biases.deviations(opinions)[0]
        self.vectors = item_vectors(
            deviations, len(self.items), config.factors, config.iterations, config.seed
        )

    def _system(self, items: Ints, weights: Floats) -> tuple[Floats, Floats]:
        """QᵀQ + λI and Q, both under the weights."""
        vectors = self.vectors.take(items, axis=0)
        weighted = vectors * weights[:, None]
        gram = weighted.T @ vectors
        gram.flat[:: len(gram) + 1] += self.config.regularization + 1e-6 * gram.trace()  # never singular
        return gram, weighted

    def fold_in(self, histories: Histories) -> Floats:
        deviations = self.biases.deviations(histories)[0]
        vectors = np.empty((histories.height, self.vectors.shape[1]))
        weights = deviations.with_values(histories.weights)
        for user in range(histories.height):
            gram, weighted = self._system(*weights.row(user))
            vectors[user] = np.linalg.solve(gram, deviations.row(user)[1] @ weighted)
        return vectors

    def fold_in_terms(self, history: Histories) -> tuple[Ints, Floats]:
        gram, weighted = self._system(history.items, history.weights)
        deviations = self.biases.deviations(history)[0].values
        return history.items, np.linalg.solve(gram, weighted.T * deviations).T


class Lsa(TwoForms[LsaConfig]):
    name = "lsa"
    config_type = LsaConfig
    likes_form, ratings_form = LsaOfLikes, LsaOfRatings
