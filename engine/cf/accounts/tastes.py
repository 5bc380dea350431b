"""Joining the strands of one account into the tastes that head its shelves."""

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from .strands import graph_of

_BLOCK = 256  # strands compared with all others at a time


def tastes_of(neighbours: CSR, strands: CSR, alike: float) -> Array:
    """Each strand's taste. Two are one taste if they would be recommended much the same.

    From the largest down, a strand joins the taste whose `ib` scores have the highest cosine with
    its own, if that is at least `alike`, and otherwise starts a taste.
    """
    order, width = np.argsort(-strands.lengths, kind="stable"), neighbours.height
    scores = (strands.take(order).to_scipy(width) @ neighbours.to_scipy(width)).astype(np.float64)
    turned, tastes, squares = scores.T.tocsr(), np.zeros(len(order), np.int64), np.zeros(len(order))
    for first in range(0, len(order), _BLOCK):
        for strand, products in enumerate((scores[first : first + _BLOCK] @ turned).toarray(), first):
            dots = np.bincount(tastes[:strand], products[:strand], strand + 1)
            cosines = dots / np.sqrt(np.maximum(squares[: strand + 1] * products[strand], 1e-300))
            taste = tastes[strand] = cosines.argmax() if cosines.max() >= alike else strand
            squares[taste] += 2 * dots[taste] + products[strand]
    return np.unique(tastes, return_inverse=True)[1][np.argsort(order)]


def ranked_likes(bonds: CSR, likes: CSR, strands: CSR, tastes: Array) -> list[Array]:
    """The likes of each taste; first those that the taste's other likes point to most."""
    taste_of = np.empty(len(likes.columns), np.int64)
    taste_of[np.searchsorted(likes.columns, strands.columns)] = tastes[strands.row_indices()]
    edges = graph_of(bonds, likes).edges.trimmed()
    inside = taste_of[edges.row_indices()] == taste_of[edges.columns]
    received = np.bincount(edges.columns[inside], edges.values[inside], len(taste_of))
    return np.split(likes.columns[np.lexsort((-received, taste_of))], np.cumsum(np.bincount(taste_of))[:-1])
