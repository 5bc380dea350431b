"""How good some top-N lists are. Each measure is a mean over the people who have something relevant."""

from typing import NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.csr import CSR
from .errors import mean


class Hits(NamedTuple):
    found: Mask  # for each person and place: whether the item is relevant
    relevant: Ints  # for each person: how many items are

    @classmethod
    def of(cls, lists: Ints, truth: CSR) -> "Hits":
        """`lists` has a row of item codes for each row of `truth`; a negative code is an empty place."""
        judged = np.flatnonzero(truth.lengths)
        return cls(truth.find(judged[:, None], lists[judged]) >= 0, truth.lengths[judged])

    def ndcgs(self) -> Floats:
        """By person: Σ over hits of 1 / log2(rank + 1), over the same sum for the best list possible."""
        gains = 1 / np.log2(np.arange(self.found.shape[1]) + 2)
        return np.asarray(self.found @ gains / np.cumsum(gains)[np.minimum(self.relevant, len(gains)) - 1])

    def ndcg(self) -> float:
        return mean(self.ndcgs())

    def recall(self) -> float:
        return mean(self.found.sum(axis=1) / self.relevant)

    def hit_rate(self) -> float:
        return mean(self.found.sum(axis=1) > 0)


def catalogue_coverage(lists: Ints, items: int) -> float:
    """The share of all items that are on somebody's list."""
    return len(np.unique(lists[lists >= 0])) / items
