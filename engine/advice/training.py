"""What the knowledge sources learn from."""

from typing import Self

import numpy as np

from ..frames.sources import Goal
from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.csr import CSR
from ..tables.scale import Scale
from ..threads import lazy
from .facet_matrix import FacetMatrix
from .item_index import ItemIndex
from .raters import Raters
from .settings import SETTINGS

RATE_DAMPING = 3  # ratings at the overall rate of likes, added to each item's own
GRADE_DAMPING = 10  # the same for its mean rating, which is only used to take the item out of a rating
UNRATED_LIKES = 0.3  # what an item without any likes is taken to have


class TrainingSet:
    """Some users' ratings, with the items. Without ratings it has no users.

    Item codes are those of `items`: the first `items.rated` are in the ratings, the most rated first.
    """

    def __init__(
        self, goal: Goal, scale: Scale, items: ItemIndex, values: FacetMatrix, raters: Raters, users: Ints
    ) -> None:
        self.goal, self.scale, self.items, self.values, self.raters = goal, scale, items, values, raters
        #: Their codes among all the raters, ascending.
        self.users = users
        #: [user, item]: one rating for each pair.
        self.histories = raters.histories.take(users)
        #: The rows of `occasions` among those of all the raters.
        self.rows = np.flatnonzero(np.isin(raters.owners, users))
        #: [occasion, item]: every rating that counts. An occasion is a user in one situation.
        self.occasions = raters.occasions.take(self.rows) if raters.has_occasions else self.histories

    def without(self, users: Ints, items: Mask | None) -> Self:
        """As if these users, and these items, had no ratings."""
        kept = np.setdiff1d(self.users, users)
        part = type(self)(self.goal, self.scale, self.items, self.values, self.raters, kept)
        if items is not None:
            part.histories, part.occasions = (
                each.where(~items[each.columns]) for each in (part.histories, part.occasions)
            )
        return part

    @lazy
    def likes(self) -> CSR:
        """[user, item]"""
        return self.histories.where(self.histories.values >= self.scale.like).binary()

    @lazy
    def liked(self) -> Mask:
        """For each entry of `occasions`."""
        return self.occasions.values >= self.scale.like

    def tally(self, amounts: Floats | Mask | None = None) -> Floats:
        """For each item, the sum of an amount that is given for each entry of `occasions`."""
        return np.bincount(self.occasions.columns, amounts, len(self.items)).astype(np.float32)

    @lazy
    def rating_counts(self) -> Floats:
        return self.tally()

    @lazy
    def like_counts(self) -> Floats:
        return self.tally(self.liked)

    @lazy
    def like_rate(self) -> float:
        """The share of the ratings that are likes."""
        return float(self.liked.sum() / max(len(self.liked), 1))

    @lazy
    def like_rates(self) -> Floats:
        """The same for each item, damped."""
        return (self.like_counts + RATE_DAMPING * self.like_rate) / (self.rating_counts + RATE_DAMPING)

    @lazy
    def shares(self) -> Floats:
        """For each item, the share of all occasions on which it was liked, smoothed so that none is 0."""
        return (self.rating_counts * self.like_rates + UNRATED_LIKES) / max(self.occasions.height, 1)

    def grades(self, ratings: Floats) -> Floats:
        """Ratings from 0 for the worst to 1 for the best."""
        scale = self.scale
        grades = (
            (ratings - scale.worst) / (scale.best - scale.worst) if scale.graded else ratings >= scale.like
        )
        return grades.astype(np.float32)

    @lazy
    def mean_grade(self) -> float:
        return float(self.grades(self.occasions.values).sum() / max(len(self.liked), 1))

    @lazy
    def item_biases(self) -> Floats:
        """How far each item's grades lie above the mean, damped."""
        deviations = self.grades(self.occasions.values) - self.mean_grade
        return self.tally(deviations) / (self.rating_counts + GRADE_DAMPING)

    def residuals(self, histories: CSR) -> tuple[CSR, Floats]:
        """Each grade less the mean and the biases of its item and its user; and each user's bias."""
        known = histories.where(~np.isnan(histories.values))
        deviations = self.grades(known.values) - self.mean_grade - self.item_biases[known.columns]
        biases = (known.row_sums(deviations) / (known.lengths + RATE_DAMPING)).astype(np.float32)
        return known.with_values(deviations - known.per_entry(biases)), biases

    @lazy
    def panel(self) -> CSR:
        """[user, 2 × well-known item]: who likes each, and then who knows it without liking it."""
        known = self.histories.where(self.histories.columns < self.well_known)
        return CSR.of(known.starts, known.columns + self.well_known * (known.values < self.scale.like))

    @property
    def well_known(self) -> int:
        """How many items an interview may ask about."""
        return min(SETTINGS.well_known, self.items.rated)
