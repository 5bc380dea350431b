"""The highest scores of each row of a dense array."""

import numpy as np

from .arrays import Floats, Ints

MIN_GROUPS = 128  # of columns; with more, the threshold is tighter but dearer to find


def top_n(scores: Floats, n: int) -> tuple[Ints, Floats]:
    """The columns and values of each row's `n` highest scores, best first. Of equals the lower column wins.

    NaN and −∞ are never chosen: a list that runs out ends in columns of −1 with scores of −∞.
    """
    height, width = scores.shape
    rows, columns = np.divmod(np.flatnonzero(scores >= _thresholds(scores, n)), max(width, 1))
    order = np.lexsort((-scores[rows, columns], rows))
    ranks = np.arange(len(rows)) - rows.searchsorted(rows)
    kept = ranks < n
    rows, ranks, columns = rows[kept], ranks[kept], columns[order[kept]]
    best, values = np.full((height, n), -1), np.full((height, n), -np.inf, scores.dtype)
    best[rows, ranks], values[rows, ranks] = columns, scores[rows, columns]
    return best, values


def _thresholds(scores: Floats, n: int) -> Floats:
    """For each row, a finite score that its top `n` reach, and few others.

    The n-th highest of the maxima of groups of columns is one, and is far cheaper than a whole partition.
    """
    (height, width), groups = scores.shape, max(MIN_GROUPS, 2 * n)
    lowest = np.full((height, 1), np.finfo(scores.dtype).min)
    if not 0 < n < width:
        return lowest
    if width > groups:
        scores = np.fmax.reduce(
            scores[:, : width - width % groups].reshape(height, width // groups, groups), 1
        )
    return np.partition(np.fmax(scores, lowest), -n, axis=1)[:, -n, None]
