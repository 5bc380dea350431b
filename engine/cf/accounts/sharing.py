"""Sharing any ranking among the tastes of an account, by proportional re-ranking.

Every like is a voter, as in proportional approval voting. A candidate i belongs to the likes j in the shares
a(i, j) ∝ cos(i, j)², drawn towards even shares where the cosines rest on few users. Each place goes to the
candidate with the highest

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
    shrinkage: float = 20  # common fans, over all likes, that earn half trust; without it, sparse data lose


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
    shares = _shares(fans.take(candidates[:size]), fans.take(likes))
    gains = scores[:size].astype(np.float64) - scores[size - 1]
    served, taken = np.zeros(len(likes)), np.zeros(size, bool)
    for rank in range(1, min(n, size)):
        taken[order[rank - 1]] = True
        served += shares[order[rank - 1]] * len(likes)
        order[rank] = np.where(taken, -1, gains * (shares @ (1 / (1 + served)))).argmax()
    return order


def _shares(candidates: CSR, likes: CSR) -> Floats:
    """a(i, j), from the fans of the candidates and of the likes. Each row adds up to 1."""
    users = int(max(candidates.columns.max(initial=0), likes.columns.max(initial=0))) + 1
    common = likes.times_sparse(candidates.transposed(users), candidates.height).T
    shares = (common / np.sqrt(np.maximum(likes.lengths, 1))) ** SHARING.power  # i's own norm cancels
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), 1e-30)
    evidence = common.sum(axis=1, keepdims=True) ** 2
    trust = evidence / (evidence + SHARING.shrinkage**2)
    return np.asarray(trust * shares + (1 - trust) / likes.height)
