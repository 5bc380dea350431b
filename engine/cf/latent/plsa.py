"""`plsa`: probabilistic latent semantic analysis (Hofmann, 2004), fitted by EM.

Each user is a mixture P(z|u) of latent classes z.
"""

from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...tables.interactions import Histories
from ..config import Factors, Iterations
from ..forms import FormConfig, TwoForms
from .em import LatentClasses
from .factorisation import BiasedFactorisation, Factorisation, item_vectors


class GaussianPriors(NamedTuple):
    """What keeps the form with ratings from overfitting. All but the variance count imaginary ratings."""

    variance: float = 0.5  # of standardised ratings within one class: half of their whole variance
    mixture: float = 8  # spread evenly over the classes, for each user
    mean: float = 2  # ratings of 0, for each item and class
    spread: float = 10  # ratings of the usual spread, for each user


PRIORS = GaussianPriors()


class PlsaConfig(FormConfig):
    factors: Factors = 32  # latent classes
    iterations: Iterations = 20  # of EM
    tempering: Annotated[float, Field(gt=0, le=1)] = 0.85  # β; below 1 it curbs overfitting of likes


class PlsaOfLikes(Factorisation[PlsaConfig]):
    """P(i|u) = Σ P(z|u) · P(i|z). Each like is shared among the classes as P(z|u) · P(i|z)^β."""

    def fit(self) -> None:
        likes, config = self.training.liked(self.like).binary(), self.config
        mixtures = np.ones((likes.height, config.factors), np.float32)
        rng = np.random.default_rng(config.seed)
        self.vectors = rng.exponential(size=(len(self.items), config.factors)).astype(np.float32) ** 2
        for _ in range(config.iterations):
            counts = self._tempered().e_step(likes, likes.values, mixtures)[0]
            self.vectors = counts / np.maximum(counts.sum(axis=0), 1e-30)

    def _tempered(self) -> LatentClasses:
        # The floor keeps a class open to an item, and the arithmetic away from slow subnormal numbers.
        floored = np.where(self.vectors.any(axis=1, keepdims=True), np.maximum(self.vectors, 1e-12), 0)
        return LatentClasses(floored**self.config.tempering, 0, 0)

    @cached_property
    def classes(self) -> LatentClasses:
        return self._tempered()

    def fold_in(self, histories: Histories) -> Floats:
        likes = histories.liked(self.like)
        return self.classes.fold_in(likes, likes.values)

    def fold_in_terms(self, history: Histories) -> tuple[Ints, Floats]:
        likes = history.liked(self.like)
        return likes.columns, self.classes.posteriors(likes, likes.values)


class PlsaOfRatings(BiasedFactorisation[PlsaConfig]):
    """P(x|u, i) = Σ P(z|u) · N(x; μ(i, z), σ²), where x is a deviation from the baseline over u's spread.

    The vectors are the means μ, and r(u, i) = b(u, i) + spread(u) · Σ P(z|u) · μ(i, z).
    """

    def fit(self) -> None:
        opinions, config = self.fit_biases(), self.config
        opinions = opinions._replace(weights=np.ones_like(opinions.weights))
        squares = np.square(self.biases.deviations(opinions)[0].values)
        self.variance = np.array([squares.mean(dtype=np.float64) if squares.any() else 1.0])
        ratings = self._standardised(opinions)[0]
        # From a random start EM is slow to tell classes apart; the SVD's poles are apart already.
        axes = item_vectors(ratings, len(self.items), -(-config.factors // 2), 2, config.seed)
        poles = np.stack([axes, -axes], axis=2).reshape(len(axes), -1)[:, : config.factors]
        self.vectors = np.zeros((len(axes), config.factors), np.float32)
        self.vectors[:, : poles.shape[1]] = poles * (0.5 * axes.shape[1] ** 0.5)
        mixtures = np.ones((ratings.height, config.factors), np.float32)
        for _ in range(config.iterations):
            counts, sums = self.classes.e_step(ratings, opinions.weights, mixtures)
            self.vectors = sums / (counts + PRIORS.mean)

    @property
    def classes(self) -> LatentClasses:
        return LatentClasses(self.vectors, PRIORS.variance, PRIORS.mixture / self.config.factors)

    def _standardised(self, opinions: Histories) -> tuple[CSR, Floats]:
        """The standardised ratings, and each user's spread."""
        residuals = self.biases.deviations(opinions)[0]
        squares = residuals.row_sums(np.square(residuals.values)) + PRIORS.spread * self.variance
        spreads = np.sqrt(squares / (residuals.lengths + PRIORS.spread))
        return residuals.with_values(residuals.values / residuals.per_entry(spreads)), spreads

    def fold_in(self, histories: Histories) -> Floats:
        ratings, spreads = self._standardised(histories)
        return np.multiply(self.classes.fold_in(ratings, histories.weights), spreads[:, None])

    def fold_in_terms(self, history: Histories) -> tuple[Ints, Floats]:
        ratings, spreads = self._standardised(history)
        return history.items, self.classes.posteriors(ratings, history.weights) * spreads

    def get_state(self) -> State:
        return super().get_state() | {"variance": self.variance}

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        self.variance = state.numbers("variance", 1, dtype=np.float64, within=(1e-100, 1e30))


class Plsa(TwoForms[PlsaConfig]):
    name = "plsa"
    config_type = PlsaConfig
    likes_form, ratings_form = PlsaOfLikes, PlsaOfRatings
