"""The highest scores of each row of a dense array."""

from collections.abc import Callable

import numpy as np

from .arrays import Floats, Ints

MIN_GROUPS = 128  # of columns; with more, the threshold is tighter but dearer to find
FEW_CELLS = 4096  # up to so many, forming groups costs more than it saves
FEW_CANDIDATES = 8  # for each place; up to so many are simply sorted


def top_n(scores: Floats, n: int, draws: Callable[[Ints, Ints], Floats] | None = None) -> tuple[Ints, Floats]:
    """The columns and values of each row's `n` highest scores, best first.

    Of equals the lower column wins; or the lower of the `draws`, uniform in [0, 1) by row and column.
    NaN and −∞ are never chosen: a list that runs out ends in columns of −1 with scores of −∞.
    """
    height, width = scores.shape
    cells = (scores >= _thresholds(scores, n)).ravel().nonzero()[0]
    rows, columns = np.divmod(cells, max(width, 1))
    if draws and len(rows) > height * FEW_CANDIDATES * (n + 4):
        rows, columns = _thinned(scores, rows, columns, draws(rows, columns), n)
    order = np.lexsort((falling := -scores[rows, columns], rows))
    found = -falling[order]
    if draws and np.count_nonzero(found[1:] == found[:-1]):
        order = np.lexsort((draws(rows, columns), falling, rows))
    if height == 1 and len(order) >= n:
        return columns[None, order[:n]], found[None, :n]
    ranks = np.arange(len(rows)) - rows.searchsorted(rows)
    kept = ranks < n
    rows, ranks = rows[kept], ranks[kept]
    best, values = np.full((height, n), -1), np.full((height, n), -np.inf, scores.dtype)
    best[rows, ranks], values[rows, ranks] = columns[order[kept]], found[kept]
    return best, values


def _thinned(scores: Floats, rows: Ints, columns: Ints, draws: Floats, n: int) -> tuple[Ints, Ints]:
    """Of the many that tie for a row's last place, only those with low draws need sorting."""
    found, sizes = scores[rows, columns], np.bincount(rows)
    lowest = np.minimum.reduceat(found, (sizes.cumsum() - sizes)[sizes > 0]).repeat(sizes[sizes > 0])
    tied = np.bincount(rows, found == lowest)
    kept = (found > lowest) | (draws * tied[rows] < 2 * n + 16)
    kept |= (np.bincount(rows, kept) < n)[rows]
    return rows[kept], columns[kept]


def _thresholds(scores: Floats, n: int) -> Floats:
    """For each row, a finite score that its top `n` reach, and few others.

    The n-th highest of the maxima of groups of columns is one, and is far cheaper than a whole partition.
    """
    (height, width), groups, lowest = scores.shape, max(MIN_GROUPS, 2 * n), np.finfo(scores.dtype).min
    if not 0 < n < width:
        return np.full((height, 1), lowest)
    if width > groups and scores.size > FEW_CELLS:
        scores = np.fmax.reduce(
            scores[:, : width - width % groups].reshape(height, width // groups, groups), 1
        )
    finite = np.fmax(scores, lowest)
    finite.partition(-n, axis=1)
    return finite[:, -n, None]
