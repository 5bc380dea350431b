"""Lists for shared accounts. Only they need SciPy on small data, or for `damib-cover` Numba."""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..cf.accounts.sharing import SHARING, share_out
from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.topn import top_n
from ..recommendation import Reason
from .training import TrainingSet

if TYPE_CHECKING:
    from ..cf.base import AnyRecommender

MAX_TURNS = 100  # places of a list that `damib-cover` fills


class Accounts:
    def __init__(self, training: TrainingSet) -> None:
        self.training, self.fans = training, training.likes.transposed(len(training.items))

    def household(self, scores: Floats, likes: Ints, open_: Mask, n: int) -> Ints:
        """The advisor's own best items, reordered so that each of the account's tastes gets its part."""
        (items,), (best,) = top_n(np.where(open_, scores, -np.inf)[None], max(n, SHARING.candidates))
        items, best = items[items >= 0], best[items >= 0]
        chosen: Ints = items[share_out(items, best, likes, self.fans, min(n, SHARING.candidates))]
        return chosen

    @cached_property
    def _damib_cover(self) -> "AnyRecommender":
        from ..cf.methods import fit

        assert self.training.raters.ratings
        return fit("damib-cover", self.training.raters.ratings.interactions)

    def damib_cover(self, likes: Ints, open_: Mask, n: int) -> tuple[Ints, list[tuple[Reason, ...]]]:
        """That method's list, with the likes that explain each item."""
        from ..cf.accounts.damib import ALL_REASONS

        method, items = self._damib_cover, self.training.items
        history, n = method.history([items.ids[item] for item in likes]), min(n, MAX_TURNS, items.rated)
        offers = method.recommendations(history, n, open_[: items.rated], ALL_REASONS) if n else []
        return np.array([items.codes[each.item] for each in offers], np.int64), [
            each.because for each in offers
        ]
