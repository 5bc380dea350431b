"""`item-mean` and `baseline`, and the biases from which other methods measure deviations."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from ...numeric.archive import COUNTS, RATINGS, State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...recommendation import Reason
from ...tables.interactions import Histories
from ...text import counted
from ..base import Reasons, Recommender
from ..config import Amount, MethodConfig


class BaselineConfig(MethodConfig):
    """A bias is damped as if so many more ratings had been average, so that a few cannot make it large."""

    item_damping: Amount = 3.0
    user_damping: Amount = 5.0


class Dampings(NamedTuple):
    """Of items' and of users' biases. ∞ on one side leaves plain means on the other."""

    item: float = BaselineConfig.model_fields["item_damping"].default
    user: float = BaselineConfig.model_fields["user_damping"].default


USUAL_DAMPINGS = Dampings()


@dataclass(frozen=True)
class Biases:
    """The baseline b(u, i) = mean(i) + bias(u), with bias(u) = Σ (r − mean(i)) / (count + damping)."""

    item_means: Floats  # the global mean plus the item's bias
    counts: Floats  # of each item's ratings
    damping: float

    @classmethod
    def fit(cls, ratings: CSR, width: int, dampings: Dampings = USUAL_DAMPINGS) -> "Biases":
        """Ridge regression, by a few rounds of solving for items and for users in turn."""
        mean = ratings.values.mean(dtype=np.float64) if len(ratings.values) else 0
        pattern, values = ratings.binary().to_scipy(width), ratings.to_scipy(width)
        everyone = np.ones(ratings.height, np.float32)
        counts, user_sums = everyone @ pattern, ratings.row_sums(ratings.values) - mean * ratings.lengths
        item_sums, users = everyone @ values - mean * counts, np.zeros(ratings.height)
        for _ in range(4):
            items = (item_sums - users.astype(np.float32) @ pattern) / np.maximum(counts + dampings.item, 1)
            users = (user_sums - pattern @ items.astype(np.float32)) / np.maximum(
                ratings.lengths + dampings.user, 1
            )
        return cls((mean + items).astype(np.float32), counts, dampings.user)

    def user_biases(self, histories: Histories) -> Floats:
        """Each user's bias."""
        rows, weights = histories.rated(), histories.weights
        residuals = rows.row_sums(weights * (rows.values - self.item_means.take(rows.columns)))
        return np.asarray(residuals / np.maximum(rows.row_sums(weights) + self.damping, 1e-30), np.float32)

    def deviations(self, histories: Histories) -> tuple[CSR, Floats]:
        """The ratings less their baselines, and each user's bias."""
        rows, biases = histories.rated(), self.user_biases(histories)
        residuals = rows.values - self.item_means.take(rows.columns) - rows.per_entry(biases)
        rounding = abs(residuals) < 1e-6 * abs(rows.values)  # it would pass for an opinion once scaled
        residuals[rounding] = 0
        return rows.with_values(residuals), biases

    def get_state(self) -> State:
        return {"levels": self.item_means, "counts": self.counts}

    @classmethod
    def from_state(cls, state: StateReader, width: int, dampings: Dampings = USUAL_DAMPINGS) -> "Biases":
        return cls(
            state.numbers("levels", width, within=RATINGS),
            state.numbers("counts", width, within=COUNTS),
            dampings.user,
        )


class Baseline(Recommender[BaselineConfig]):
    """r(u, i) = μ + bias(i) + bias(u)."""

    name = "baseline"
    config_type: ClassVar[type[MethodConfig]] = BaselineConfig
    predicts_ratings = True

    @property
    def dampings(self) -> Dampings:
        return Dampings(self.config.item_damping, self.config.user_damping)

    def fit(self) -> None:
        self.need_ratings(self.name)
        self.biases = Biases.fit(
            self.interactions.opinions(self.training).rated(), len(self.items), self.dampings
        )

    def _item_means(self) -> Floats:
        return np.where(self.biases.counts > 0, self.biases.item_means, np.nan)

    def _user_biases(self, histories: Histories) -> Floats:
        return self.biases.user_biases(self.interactions.opinions(histories))

    def scores(self, histories: Histories) -> Floats:
        return np.add.outer(self._user_biases(histories), self._item_means())

    def pair_scores(self, histories: Histories, pairs: CSR) -> Floats:
        return np.add(pairs.per_entry(self._user_biases(histories)), self._item_means()[pairs.columns])

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        own = float(self._user_biases(history)[0])
        bias = [Reason("bias", "own bias", own)] if own and most > 1 else []
        found = zip(self.biases.counts[codes].tolist(), self.biases.item_means[codes].tolist(), strict=True)
        return [(Reason("mean", counted(int(count), "rating"), mean), *bias) for count, mean in found]

    def get_state(self) -> State:
        return self.biases.get_state()

    def set_state(self, state: StateReader) -> None:
        self.biases = Biases.from_state(state, len(self.items), self.dampings)


class ItemMean(Baseline):
    """r(u, i) = the mean of i's ratings."""

    name = "item-mean"
    config_type = MethodConfig

    @property
    def dampings(self) -> Dampings:
        return Dampings(0, np.inf)
