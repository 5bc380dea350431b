"""Sharing any ranking among the tastes of an account, by proportional re-ranking.

Every like is a voter, as in proportional approval voting. A candidate i belongs to the likes j in the shares
a(i, j) ∝ cos(i, j)², and each place goes to the candidate with the highest

    (score(i) − the lowest candidate's score) · Σ over j of a(i, j) / (1 + served(j))

where served(j) is like j's share of the items taken so far, and 1 is an even share of one item. Where all
candidates belong to the same likes, the order stays. Where there are two tastes, the one left out gains.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR


class SharingSettings(NamedTuple):
    candidates: int = 100  # enough to hold a small taste's best; further down, the scores say little
    power: float = 2  # of the cosines; higher helps distinct tastes more, but harms similar ones


SHARING = SharingSettings()


def share_out(candidates: Ints, scores: Floats, likes: Ints, fans: CSR, n: int) -> Ints:
    """The positions in `candidates` of the `n` items to offer, in order.

    `candidates` are item codes, best first by the `scores` of any scorer: give the top `SHARING.candidates`,
    or `n` if that is more. `likes` are the account's. `fans` has a row for each item code, with a 1 for each
    user who likes it. The first item stays first, and a longer list only adds to a shorter one.
    """
    size, n = min(len(candidates), SHARING.candidates), min(n, len(candidates))
    order = np.arange(n)
    if size < 3 or len(likes) < 2:
        return order
    shares = _cosines(fans, candidates[:size], likes) ** SHARING.power
    shares[~shares.any(axis=1)] = 1  # an item that nobody likes with these belongs to all alike
    shares /= shares.sum(axis=1, keepdims=True)
    gains = scores[:size].astype(np.float64) - scores[size - 1]
    served, taken = np.zeros(len(likes)), np.zeros(size, bool)
    for rank in range(1, min(n, size)):
        taken[order[rank - 1]] = True
        served += shares[order[rank - 1]] * len(likes)
        order[rank] = np.where(taken, -1, gains * (shares @ (1 / (1 + served)))).argmax()
    return order


def _cosines(fans: CSR, first: Ints, second: Ints) -> Floats:
    """Between the fans of each of some items and those of each of some others."""
    left, right = fans.take(first), fans.take(second)
    users = int(max(left.columns.max(initial=0), right.columns.max(initial=0))) + 1
    common = right.times_sparse(left.transposed(users), left.height).T
    return common / np.sqrt(np.maximum(np.outer(left.lengths, right.lengths), 1))
