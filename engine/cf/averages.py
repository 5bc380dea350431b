"""`item-mean` and `baseline`, and the biases from which other methods measure deviations."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..errors import InputError
from ..recommendation import Reason
from ..text import counted
from .feedback import Feedback, Histories
from .model import Model
from .options import Amount, Options
from .reasons import Reasons
from .sparse import Array, Rows
from .stored import COUNTS, RATINGS, Parts, Stored

ITEM_DAMPING, USER_DAMPING = 3.0, 5.0


@dataclass(frozen=True)
class Biases:
    """b(u, i) = level(i) + bias(u), where bias(u) = Σ (r − level) / (count + damping) over u's history."""

    levels: Array  # the mean rating plus the item's bias
    counts: Array  # of each item's ratings
    damping: float

    @classmethod
    def learn(
        cls, ratings: Rows, width: int, item_damping: float = ITEM_DAMPING, damping: float = USER_DAMPING
    ) -> "Biases":
        """Ridge regression, by a few rounds of solving for items and for users in turn."""
        mean = ratings.values.mean(dtype=np.float64) if len(ratings.values) else 0
        pattern, values = ratings.ones().matrix(width), ratings.matrix(width)
        everyone = np.ones(ratings.height, np.float32)
        counts, own = everyone @ pattern, ratings.totals(ratings.values) - mean * ratings.lengths
        sums, users = everyone @ values - mean * counts, np.zeros(ratings.height)
        for _ in range(4):
            items = (sums - users.astype(np.float32) @ pattern) / np.maximum(counts + item_damping, 1)
            users = (own - pattern @ items.astype(np.float32)) / np.maximum(ratings.lengths + damping, 1)
        return cls((mean + items).astype(np.float32), counts, damping)

    def own(self, histories: Histories) -> Array:
        """Each person's bias."""
        rows, weights = histories.rated(), histories.weights
        gaps = rows.totals(weights * (rows.values - self.levels.take(rows.columns)))
        return (gaps / np.maximum(rows.totals(weights) + self.damping, 1e-30)).astype(np.float32)

    def deviations(self, histories: Histories) -> tuple[Rows, Array]:
        """The ratings less their baselines, and each person's bias."""
        rows, own = histories.rated(), self.own(histories)
        gaps = rows.values - self.levels.take(rows.columns) - rows.spread(own)
        gaps[abs(gaps) < 1e-6 * abs(rows.values)] = 0  # rounding would pass for an opinion once scaled
        return rows.holding(gaps), own

    def parts(self) -> Parts:
        return {"levels": self.levels, "counts": self.counts}

    @classmethod
    def adopt(cls, stored: Stored, width: int, damping: float = USER_DAMPING) -> "Biases":
        return cls(
            stored.numbers("levels", width, within=RATINGS),
            stored.numbers("counts", width, within=COUNTS),
            damping,
        )


def need_ratings(feedback: Feedback, what: str) -> None:
    if not feedback.rated:
        raise InputError(f'{what} needs ratings, but the data has no "rating" column; try ib, lsa or ease')


class BaselineOptions(Options):
    item_damping: Amount = ITEM_DAMPING
    user_damping: Amount = USER_DAMPING


class Baseline(Model[BaselineOptions]):
    """r(u, i) = μ + bias(i) + bias(u)."""

    name = "baseline"
    options_type: ClassVar[type[Options]] = BaselineOptions
    predicts_ratings = True

    @property
    def dampings(self) -> tuple[float, float]:
        return self.options.item_damping, self.options.user_damping

    def learn(self) -> None:
        need_ratings(self.feedback, self.name)
        self.biases = Biases.learn(
            self.feedback.opinions(self.training).rated(), len(self.items), *self.dampings
        )

    def _levels(self) -> Array:
        return np.where(self.biases.counts > 0, self.biases.levels, np.nan)

    def _own(self, histories: Histories) -> Array:
        return self.biases.own(self.feedback.opinions(histories))

    def scores(self, histories: Histories) -> Array:
        return np.add.outer(self._own(histories), self._levels())

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        return np.add(pairs.spread(self._own(histories)), self._levels()[pairs.columns])

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        own = float(self._own(history)[0])
        bias = [Reason("bias", "own bias", own)] if own and most > 1 else []
        found = zip(self.biases.counts[codes].tolist(), self.biases.levels[codes].tolist(), strict=True)
        return [(Reason("mean", counted(int(count), "rating"), level), *bias) for count, level in found]

    def parts(self) -> Parts:
        return self.biases.parts()

    def adopt(self, stored: Stored) -> None:
        self.biases = Biases.adopt(stored, len(self.items), self.dampings[1])


class ItemMean(Baseline):
    """r(u, i) = the mean of i's ratings."""

    name = "item-mean"
    options_type = Options

    @property
    def dampings(self) -> tuple[float, float]:
        return 0, np.inf
