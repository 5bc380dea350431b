"""How a person's history corrects the beliefs, so that they can outgrow their stereotypes.

    corrected = (2 × belief + likes − dislikes) / (2 + items judged with the value + other likes / 4)

The last term only wears down a positive sum: somebody who keeps choosing other things is less keen than
was thought, but that is no sign that they have come to like what they were thought to dislike.
"""

import numpy as np

from ..numeric.arrays import Floats
from .facet_matrix import FacetMatrix
from .item_index import ItemIndex
from .queries import Queries

BELIEF_WORTH = 2  # in judged items
PASSED_OVER = 0.25  # what a like of an item without the value counts for


def corrected_beliefs(queries: Queries, items: ItemIndex, values: FacetMatrix) -> tuple[Floats, Floats]:
    """[person, facet value]: what is left of the stereotypes' beliefs, and what the history adds.

    Both are 0 for the values that the person speaks of, which nothing corrects.
    """
    known, beliefs = queries.histories, queries.beliefs
    judged = known.where(~np.isnan(known.values) & (items.rows[known.columns] >= 0))
    if not len(judged.columns):
        return beliefs, np.zeros_like(beliefs)
    opinions = queries.scale.opinions(judged.values)
    balance, count, likes = (
        values.binary.totals(judged.with_values(each))
        for each in (opinions, np.ones(len(opinions)), opinions > 0)
    )
    others = judged.row_sums(opinions > 0)[:, None] - likes
    worth = BELIEF_WORTH + count + PASSED_OVER * others * (BELIEF_WORTH * beliefs + balance > 0)
    shown = balance / worth
    return BELIEF_WORTH * beliefs / worth, shown if queries.is_stated is None else shown * ~queries.is_stated
