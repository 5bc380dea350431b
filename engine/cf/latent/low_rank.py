"""`low-rank`: popularity, corrected by latent factors that suit any length of history."""

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...tables.interactions import Histories
from ..base import Reasons, Recommender, largest_reasons
from ..config import Factors, Iterations, MethodConfig, Positive
from .factors import LatentFactors


class LowRankConfig(MethodConfig):
    factors: Factors = 128
    damping: Positive = 30  # in likes
    iterations: Iterations = 3


class LowRank(Recommender[LowRankConfig]):
    """score(i) = the share of users who like i + what the history adds to that (see `LatentFactors`)."""

    name = "low-rank"
    config_type = LowRankConfig

    def fit(self) -> None:
        likes, config, width = self.training.liked(self.like).binary(), self.config, len(self.items)
        self.shares = (np.bincount(likes.columns, minlength=width) / likes.height).astype(np.float32)
        self.factors = LatentFactors.fit(
            likes, width, config.factors, config.damping, config.iterations, config.seed
        )

    def scores(self, histories: Histories) -> Floats:
        likes = histories.liked(self.like)
        likes = likes.where(self.shares[likes.columns] > 0)
        scores = self.factors.positions(likes) @ self.factors.loadings
        scores += np.where(self.shares > 0, self.shares, np.nan)
        scores[likes.lengths == 0] = np.nan
        return scores

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        likes = history.liked(self.like)
        _, items, weights = likes.where(self.shares[likes.columns] > 0)
        factors = self.factors
        pulls = factors.coordinates[items] * weights[:, None] * factors.shrinkage(weights.sum(keepdims=True))
        # Each like takes an equal part of the item's popularity, so that the terms add up to the score.
        terms = pulls @ factors.loadings[:, codes] + self.shares[codes] / max(len(items), 1)
        return [largest_reasons("item", self.items.names, items, row, most) for row in terms.T]

    def get_state(self) -> State:
        return self.factors.get_state() | {"shares": self.shares}

    def set_state(self, state: StateReader) -> None:
        self.shares = state.numbers("shares", len(self.items), within=(0, 1))
        self.factors = LatentFactors.from_state(state, len(self.items))
