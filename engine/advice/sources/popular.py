"""`popular`: what the ratings say of an item, whoever asks."""

from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...recommendation import Reason
from ...text import counted
from ..queries import Queries
from .base import ItemReasons, KnowledgeSource, ScoreTerm

DAMPING = 50  # ratings at the overall rate of likes: it takes about so many to tell an item's own rate
KEPT_REASONS = 4096  # most lists are made of the same few items


class PopularSource(KnowledgeSource):
    """Under goal: picked, the terms are

    likes      the share of people who like the item
    ratings    the share who rated it, times the overall rate of likes
    damped     the same times its own rate, damped: near `ratings` where those are few, and else `likes`
    dislikes   minus the share who dislike it
    facets     what the other items' facet values foretell of `likes`, by ridge regression

    As an item's rate of likes falls from half of the overall rate to 0, those two fade and `dislikes`
    sets in, so what nearly everybody disliked sinks below what nobody rated.

    Under goal: liked, `likes` is how far the item's damped rate of likes lies above the overall rate,
    `grades` the same for its mean rating, and `ratings` the root of the share who rated it.
    """

    name = "popular"
    terms = (
        ScoreTerm("likes", picked=0.15, liked=0.3, plain=1, least=0.02),
        ScoreTerm("ratings", picked=0.05, liked=0.05),
        ScoreTerm("dislikes", picked=0.5, least=0.5),
        ScoreTerm("grades", liked=1),
        ScoreTerm("facets", liked=0.5, unrated=0.7),
        ScoreTerm("damped likes", picked=0.7),
    )

    def fit(self) -> None:
        training = self.training
        occasions, rate = max(training.occasions.height, 1), training.like_rate
        rated = training.rating_counts / occasions
        self.dislikes = training.tally(training.scale.opinions(training.occasions.values) < 0)
        sound = np.minimum(2 * training.like_rates / max(rate, 1e-9), 1)
        damped = (training.like_counts + DAMPING * rate) / (training.rating_counts + DAMPING)
        if training.goal == "liked":
            likes, ratings = training.like_rates - rate, np.sqrt(rated) * sound
        else:
            likes, ratings = training.like_counts / occasions, rated * rate * sound
        dislikes = (sound - 1) * self.dislikes / occasions
        self.vectors = np.array(
            [likes, ratings, dislikes, training.item_biases, self._by_facets(likes), rated * damped * sound],
            np.float32,
        )

    def _by_facets(self, amounts: Floats) -> Floats:
        """For each item, its fitted value in a `FacetRidge` on all the other rated items."""
        values, rated = self.training.values, np.flatnonzero(self.training.rating_counts)
        mean, deviations = amounts[rated].sum() / max(len(rated), 1), np.zeros_like(amounts)
        deviations[rated] = amounts[rated] - mean
        sums = values.binary.totals(CSR.of(np.array([0, len(rated)]), rated, deviations[rated]))
        fitted = values.binary.scores(values.ridge.solve(sums), slice(0, len(amounts)))[0]
        leverages = values.ridge.leverages.clip(max=0.5)
        others: Floats = mean + (fitted - leverages * deviations) / (1 - leverages)
        return others

    def _weighed(self, weights: Floats) -> Floats:
        return weights @ self.vectors

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        return self.once(self._weighed, weights)[items]

    def explain(
        self, queries: Queries, person: int, weights: Floats, items: Ints, bars: list[float]
    ) -> ItemReasons:
        reasons = map(self.once(self._reasons, weights), items.tolist())
        return [[each] if abs(each.weight) > bar else [] for each, bar in zip(reasons, bars, strict=True)]

    def _reasons(self, weights: Floats) -> Callable[[int], Reason]:
        """An item's reason is the same for everybody."""
        return lru_cache(KEPT_REASONS)(partial(self._reason, self.once(self._weighed, weights)))

    def _reason(self, scores: Floats, item: int) -> Reason:
        training, part = self.training, float(scores[item])
        if item >= training.items.rated:
            return Reason("kindred", "items with the same facets", part)
        likes, dislikes, ratings = (
            training.like_counts[item],
            self.dislikes[item],
            training.rating_counts[item],
        )
        if training.goal == "liked":
            return Reason("rate", f"{likes:,.0f} of {ratings:,.0f}", part)
        if part < 0 and dislikes:
            return Reason("disliked", f"{dislikes:,.0f} of the {ratings:,.0f} who rated it", part)
        units = ("person", "people") if training.occasions.height == len(training.users) else ("occasion",)
        everybody = counted(training.occasions.height, *units)
        if not likes:
            return Reason("tried", f"{ratings:,.0f} of {everybody}, though none liked it", part)
        return Reason("share", f"{likes:,.0f} of {everybody}", part)
