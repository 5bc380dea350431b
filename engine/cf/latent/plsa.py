"""`plsa`: each person is a mix P(z|u) of latent tastes z, fitted by EM."""

from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...tables.interactions import Histories
from ..config import Factors, Iterations
from ..forms import FormConfig, TwoForms
from .em import Tastes
from .factorisation import Factorised, OverBaseline, item_vectors

_VARIANCE = 0.5  # of standardised ratings within one taste
_PRIOR = 8  # ratings, shared evenly among the tastes, that every mix is credited with
_DAMPING = 2  # ratings of 0 that each taste's mean for an item is credited with
_SPREAD_DAMPING = 10  # ratings of the usual spread that each person is credited with


class PlsaConfig(FormConfig):
    factors: Factors = 32
    iterations: Iterations = 20
    tempering: Annotated[float, Field(gt=0, le=1)] = 0.85  # β, of the form with likes


class PlsaOfLikes(Factorised[PlsaConfig]):
    """P(i|u) = Σ P(z|u) · P(i|z). Each like is shared among the tastes as P(z|u) · P(i|z)^β."""

    def fit(self) -> None:
        likes, options = self.training.liked(self.like).binary(), self.config
        mixes = np.ones((likes.height, options.factors), np.float32)
        rng = np.random.default_rng(options.seed)
        self.vectors = rng.exponential(size=(len(self.items), options.factors)).astype(np.float32) ** 2
        for _ in range(options.iterations):
            counts = self._tempered().expect(likes, likes.values, mixes)[0]
            self.vectors = counts / np.maximum(counts.sum(axis=0), 1e-30)

    def _tempered(self) -> Tastes:
        # The floor keeps a taste open to an item, and the arithmetic away from slow subnormal numbers.
        floored = np.where(self.vectors.any(axis=1, keepdims=True), np.maximum(self.vectors, 1e-12), 0)
        return Tastes(floored**self.config.tempering, 0, 0)

    @cached_property
    def tastes(self) -> Tastes:
        return self._tempered()

    def people(self, histories: Histories) -> Array:
        likes = histories.liked(self.like)
        return self.tastes.fold_in(likes, likes.values)

    def shares(self, history: Histories) -> tuple[Array, Array]:
        likes = history.liked(self.like)
        return likes.columns, self.tastes.shares(likes, likes.values)


class PlsaOfRatings(OverBaseline[PlsaConfig]):
    """P(x|u, i) = Σ P(z|u) · N(x; μ(i, z), σ²), where x is a deviation from the baseline over u's spread.

    The vectors are the means μ, and r(u, i) = b(u, i) + spread(u) · Σ P(z|u) · μ(i, z).
    """

    def fit(self) -> None:
        opinions, options = self.fit_biases(), self.config
        opinions = opinions._replace(weights=np.ones_like(opinions.weights))
        squares = np.square(self.biases.deviations(opinions)[0].values)
        self.variance = np.array([squares.mean(dtype=np.float64) if squares.any() else 1.0])
        ratings = self._standardised(opinions)[0]
        # From a random start EM is slow to tell tastes apart; the SVD's poles are apart already.
        axes = item_vectors(ratings, len(self.items), -(-options.factors // 2), 2, options.seed)
        poles = np.stack([axes, -axes], axis=2).reshape(len(axes), -1)[:, : options.factors]
        self.vectors = np.zeros((len(axes), options.factors), np.float32)
        self.vectors[:, : poles.shape[1]] = poles * (0.5 * axes.shape[1] ** 0.5)
        mixes = np.ones((ratings.height, options.factors), np.float32)
        for _ in range(options.iterations):
            counts, sums = self.tastes.expect(ratings, opinions.weights, mixes)
            self.vectors = sums / (counts + _DAMPING)

    @property
    def tastes(self) -> Tastes:
        return Tastes(self.vectors, _VARIANCE, _PRIOR / self.config.factors)

    def _standardised(self, opinions: Histories) -> tuple[CSR, Array]:
        """The standardised ratings, and each person's spread."""
        gaps = self.biases.deviations(opinions)[0]
        squares = gaps.row_sums(np.square(gaps.values)) + _SPREAD_DAMPING * self.variance
        spreads = np.sqrt(squares / (gaps.lengths + _SPREAD_DAMPING))
        return gaps.with_values(gaps.values / gaps.per_entry(spreads)), spreads

    def people(self, histories: Histories) -> Array:
        ratings, spreads = self._standardised(histories)
        return np.multiply(self.tastes.fold_in(ratings, histories.weights), spreads[:, None])

    def shares(self, history: Histories) -> tuple[Array, Array]:
        ratings, spreads = self._standardised(history)
        return history.items, self.tastes.shares(ratings, history.weights) * spreads

    def get_state(self) -> State:
        return super().get_state() | {"variance": self.variance}

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        self.variance = state.numbers("variance", 1, dtype=np.float64, within=(1e-100, 1e30))


class Plsa(TwoForms[PlsaConfig]):
    name = "plsa"
    config_type = PlsaConfig
    likes_form, ratings_form = PlsaOfLikes, PlsaOfRatings
