"""`item-mean` and `baseline`, and the biases from which other methods measure deviations."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...numeric.archive import COUNTS, RATINGS, State, StateReader
from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...recommendation import Reason
from ...tables.interactions import Histories
from ...text import counted
from ..base import Reasons, Recommender
from ..config import Amount, MethodConfig

ITEM_DAMPING, USER_DAMPING = 3.0, 5.0


@dataclass(frozen=True)
class Biases:
    """b(u, i) = level(i) + bias(u), where bias(u) = Σ (r − level) / (count + damping) over u's history."""

    levels: Array  # the mean rating plus the item's bias
    counts: Array  # of each item's ratings
    damping: float

    @classmethod
    def fit(
        cls, ratings: CSR, width: int, item_damping: float = ITEM_DAMPING, damping: float = USER_DAMPING
    ) -> "Biases":
        """Ridge regression, by a few rounds of solving for items and for users in turn."""
        mean = ratings.values.mean(dtype=np.float64) if len(ratings.values) else 0
        pattern, values = ratings.binary().to_scipy(width), ratings.to_scipy(width)
        everyone = np.ones(ratings.height, np.float32)
        counts, own = everyone @ pattern, ratings.row_sums(ratings.values) - mean * ratings.lengths
        sums, users = everyone @ values - mean * counts, np.zeros(ratings.height)
        for _ in range(4):
            items = (sums - users.astype(np.float32) @ pattern) / np.maximum(counts + item_damping, 1)
            users = (own - pattern @ items.astype(np.float32)) / np.maximum(ratings.lengths + damping, 1)
        return cls((mean + items).astype(np.float32), counts, damping)

    def own(self, histories: Histories) -> Array:
        """Each person's bias."""
        rows, weights = histories.rated(), histories.weights
        gaps = rows.row_sums(weights * (rows.values - self.levels.take(rows.columns)))
        return (gaps / np.maximum(rows.row_sums(weights) + self.damping, 1e-30)).astype(np.float32)

    def deviations(self, histories: Histories) -> tuple[CSR, Array]:
        """The ratings less their baselines, and each person's bias."""
        rows, own = histories.rated(), self.own(histories)
        gaps = rows.values - self.levels.take(rows.columns) - rows.per_entry(own)
        gaps[abs(gaps) < 1e-6 * abs(rows.values)] = 0  # rounding would pass for an opinion once scaled
        return rows.with_values(gaps), own

    def get_state(self) -> State:
        return {"levels": self.levels, "counts": self.counts}

    @classmethod
    def from_state(cls, state: StateReader, width: int, damping: float = USER_DAMPING) -> "Biases":
        return cls(
            state.numbers("levels", width, within=RATINGS),
            state.numbers("counts", width, within=COUNTS),
            damping,
        )


class BaselineConfig(MethodConfig):
    item_damping: Amount = ITEM_DAMPING
    user_damping: Amount = USER_DAMPING


class Baseline(Recommender[BaselineConfig]):
    """r(u, i) = μ + bias(i) + bias(u)."""

    name = "baseline"
    config_type: ClassVar[type[MethodConfig]] = BaselineConfig
    predicts_ratings = True

    @property
    def dampings(self) -> tuple[float, float]:
        return self.config.item_damping, self.config.user_damping

    def fit(self) -> None:
        self.need_ratings(self.name)
        self.biases = Biases.fit(
            self.interactions.opinions(self.training).rated(), len(self.items), *self.dampings
        )

    def _levels(self) -> Array:
        return np.where(self.biases.counts > 0, self.biases.levels, np.nan)

    def _own(self, histories: Histories) -> Array:
        return self.biases.own(self.interactions.opinions(histories))

    def scores(self, histories: Histories) -> Array:
        return np.add.outer(self._own(histories), self._levels())

    def pair_scores(self, histories: Histories, pairs: CSR) -> Array:
        return np.add(pairs.per_entry(self._own(histories)), self._levels()[pairs.columns])

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        own = float(self._own(history)[0])
        bias = [Reason("bias", "own bias", own)] if own and most > 1 else []
        found = zip(self.biases.counts[codes].tolist(), self.biases.levels[codes].tolist(), strict=True)
        return [(Reason("mean", counted(int(count), "rating"), level), *bias) for count, level in found]

    def get_state(self) -> State:
        return self.biases.get_state()

    def set_state(self, state: StateReader) -> None:
        self.biases = Biases.from_state(state, len(self.items), self.dampings[1])


class ItemMean(Baseline):
    """r(u, i) = the mean of i's ratings."""

    name = "item-mean"
    config_type = MethodConfig

    @property
    def dampings(self) -> tuple[float, float]:
        return 0, np.inf
