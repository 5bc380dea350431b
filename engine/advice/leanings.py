"""How a person's history corrects the beliefs, so that they can outgrow their stereotypes.

    corrected = (2 × belief + likes − dislikes) / (2 + items judged with the value + other likes / 4)

The last term only wears down a positive sum: somebody who keeps choosing other things is less keen than
was thought, but that is no sign that they have come to like what they were thought to dislike.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Array
from .clients import Clients
from .item_index import ItemIndex
from .record import LIKE, UNKNOWN

BELIEF_WORTH = 2  # in judged items
PASSED_OVER = 0.25  # what a like of an item without the value counts for


class Leanings(NamedTuple):
    """[person, facet value]. The three add up to the corrected beliefs."""

    stated: Array  # which nothing corrects
    inferred: Array  # what is left of the stereotypes' beliefs
    shown: Array  # what the history adds

    @classmethod
    def of(cls, clients: Clients, stock: ItemIndex) -> "Leanings":
        stated = clients.beliefs * clients.stated
        inferred, known = clients.beliefs - stated, clients.histories
        judged = known.where((known.opinions != UNKNOWN) & (stock.rows >= 0)[known.items])
        if not len(judged.items):
            return cls(stated, inferred, np.zeros_like(stated))
        liked = judged.opinions == LIKE
        balance, count, likes = stock.tally(judged, judged.opinions, np.ones(len(liked)), liked)
        others = judged.how_many(liked)[:, None] - likes
        worth = BELIEF_WORTH + count + PASSED_OVER * others * (BELIEF_WORTH * inferred + balance > 0)
        return cls(stated, BELIEF_WORTH * inferred / worth, ~clients.stated * balance / worth)

    @property
    def corrected(self) -> Array:
        corrected: Array = self.stated + self.inferred + self.shown
        return corrected
