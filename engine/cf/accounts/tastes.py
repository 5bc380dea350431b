"""Joining an account's communities of likes into tastes, each of which gets a shelf.

The lift of two groups of likes is how often other users like an item of each, over how often they would by
chance. One person's interests mostly have a lift near 1 or above. Two groups are separate tastes only if
theirs is lower than nearly any found within the accounts of the ratings.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from .communities import graph_of, item_graph_of, split


class TasteSettings(NamedTuple):
    prior: float = 5  # pairs added to the observed and the expected, so that little evidence splits nothing
    split_share: float = 0.15  # of the accounts in the ratings, which are mostly single people
    sample: int = 300  # accounts on which that share is measured, to about ±2 points
    min_likes: int = 5  # of those accounts; shorter ones seldom split, whatever the threshold
    lowest: float = 0.3  # a lift under this is two tastes, however many accounts have it
    highest: float = 0.8  # and a lift over this is too near chance to be


TASTES = TasteSettings()
BLOCK = 256  # communities compared with all others at a time


class Lifts:
    """Measures lift in some training likes."""

    def __init__(self, likes: CSR, width: int) -> None:
        self.fans = likes.binary().transposed(width).to_scipy(likes.height)
        sizes = likes.lengths.astype(np.float64)
        self.chance = float(sizes @ (sizes - 1)) / max(sizes.sum(), 1) ** 2  # that two likes have one user

    def tastes(self, communities: CSR, threshold: float) -> Ints:
        """The taste of each of one account's communities.

        From the largest down, each joins the taste with which its lift is highest, if that reaches
        `threshold`, and otherwise starts a taste.
        """
        order = np.argsort(-communities.lengths, kind="stable")
        tastes = np.zeros(len(order), np.int64)
        for at, (observed, expected) in enumerate(self._pairs(communities.take(order))):
            if at:
                lifts = _lift(np.bincount(tastes[:at], observed), np.bincount(tastes[:at], expected))
                tastes[at] = lifts.argmax() if lifts.max() >= threshold else len(lifts)
        return tastes[np.argsort(order)]

    def lowest(self, communities: CSR) -> float:
        """The highest threshold at which an account has a single taste."""
        pairs = self._pairs(communities.take(np.argsort(-communities.lengths, kind="stable")))
        return float(min(_lift(observed.sum(), expected.sum()) for observed, expected in pairs))

    def _pairs(self, communities: CSR) -> Iterator[tuple[Floats, Floats]]:
        """For each community and each before it: pairs of likes with one fan, observed and expected."""
        counts = (communities.binary().to_scipy(self.fans.shape[0]) @ self.fans).astype(np.float64)
        overlaps = counts.sum(axis=0)
        if overlaps.max(initial=0) == len(communities.columns):  # the account itself proves nothing
            counts.data[counts.indices == overlaps.argmax()] = 0
        sizes, transposed = counts.sum(axis=1), counts.T.tocsr()
        for first in range(0, communities.height, BLOCK):
            for at, observed in enumerate((counts[first : first + BLOCK] @ transposed).toarray(), first):
                yield observed[:at], self.chance * sizes[at] * sizes[:at]


def fitted_threshold(likes: CSR, width: int) -> float:
    """The threshold at which `split_share` of some held-out accounts have more than one taste."""
    long_enough = np.flatnonzero(likes.lengths >= TASTES.min_likes)
    if not (size := min(TASTES.sample, len(long_enough) // 4)):
        return TASTES.highest
    sample = np.random.default_rng(0).choice(long_enough, size, replace=False)
    others = likes.take(np.setdiff1d(np.arange(likes.height), sample))
    lifts, found = Lifts(others, width), split(item_graph_of(others, width), likes.take(sample))
    lowest = [
        lifts.lowest(found.communities.take(np.flatnonzero(found.accounts == each))) for each in range(size)
    ]
    return float(np.quantile(lowest, TASTES.split_share).clip(TASTES.lowest, TASTES.highest))


def _lift(observed: Floats | Ints, expected: Floats | Ints) -> Floats:
    return (observed + TASTES.prior) / (expected + TASTES.prior)


def ranked_likes(item_graph: CSR, likes: CSR, communities: CSR, tastes: Ints) -> list[Ints]:
    """The likes of each taste; first those that the taste's other likes point to most."""
    taste_of = np.empty(len(likes.columns), np.int64)
    taste_of[np.searchsorted(likes.columns, communities.columns)] = tastes[communities.row_indices()]
    edges = graph_of(item_graph, likes).edges.trimmed()
    inside = taste_of[edges.row_indices()] == taste_of[edges.columns]
    received = np.bincount(edges.columns[inside], edges.values[inside], len(taste_of))
    return np.split(likes.columns[np.lexsort((-received, taste_of))], np.cumsum(np.bincount(taste_of))[:-1])
