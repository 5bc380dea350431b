"""Array work that needs neither Numba nor, on small data, SciPy: a consultation must start at once."""

from typing import Any

import numpy as np

from ..ragged import Array as Array
from ..ragged import owners

MOST_DENSE = 2**19  # cells of a sparse matrix that is simply held whole
_STRIPES = 128
_LOWEST = float(np.finfo(np.float32).min)  # above −∞


def matrix(starts: Array, columns: Array, values: Array, width: int) -> Any:
    """Compressed rows as something to multiply with."""
    height = len(starts) - 1
    if height * width > MOST_DENSE:
        from scipy.sparse import csr_array

        return csr_array((values, columns, starts.astype(np.int32)), shape=(height, width))
    dense = np.zeros((height, width), values.dtype)
    dense[owners(starts), columns] = values
    return dense


def best(scores: Array, n: int) -> Array:
    """The columns of each row's `n` highest scores above −∞, then −1. Of equals the lower column wins."""
    height, width = scores.shape
    bars: Any = _LOWEST
    if 0 < n < width:
        # The n-th highest of the stripes' maxima is a bar that at least n columns reach, and few more.
        striped = width > _STRIPES >= 2 * n
        tops = (
            scores[:, : width - width % _STRIPES].reshape(height, -1, _STRIPES).max(1) if striped else scores
        )
        bars = np.maximum(bars, np.partition(tops, -n, axis=1)[:, -n, None])
    rows, columns = np.divmod((scores >= bars).ravel().nonzero()[0], max(width, 1))
    columns = columns[np.lexsort((-scores[rows, columns], rows))]
    ranks = np.arange(len(rows)) - rows.searchsorted(rows)
    lists, kept = np.full((height, n), -1), ranks < n
    lists[rows[kept], ranks[kept]] = columns[kept]
    return lists
