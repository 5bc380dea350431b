"""The truncated SVD of a sparse matrix, by randomised subspace iteration."""

import numpy as np

from .blas import one_blas_thread
from .products import times_dense
from .sparse import Array, Rows

_SPARE = 8  # extra directions, which speed up convergence


@one_blas_thread()
def right_factors(rows: Rows, width: int, rank: int, iterations: int, seed: int) -> tuple[Array, Array]:
    """V (width × at most `rank`) and the singular values s, where rows ≈ U · diag(s) · Vᵀ."""
    turned = rows.transposed(width)
    # The basis lives on the shorter side, where it is cheap to keep orthogonal.
    wide, tall = (rows, turned) if rows.height <= width else (turned, rows)
    size = min(-(-(rank + _SPARE) // 8) * 8, wide.height)  # whole vectors of eight cost no more
    basis = np.random.default_rng(seed).standard_normal((wide.height, size), np.float32)
    for _ in range(iterations):
        basis = _orthonormal(times_dense(wide, times_dense(tall, basis)))
    image = times_dense(tall, basis)
    squares, turn = _principal(image)
    values, turn = np.sqrt(squares[:rank]), turn[:, :rank]
    left = image @ (turn / values).astype(np.float32) if wide is turned else basis @ turn.astype(np.float32)
    return times_dense(turned, left / values), values.astype(np.float32)


def _orthonormal(vectors: Array) -> Array:
    """By way of the small Gram matrix, which is far quicker than QR."""
    squares, turn = _principal(vectors)
    basis: Array = vectors @ (turn / np.sqrt(squares)).astype(np.float32)
    return basis


def _principal(vectors: Array) -> tuple[Array, Array]:
    """The eigenvalues of the Gram matrix that are more than rounding, largest first, and their vectors."""
    exact = vectors.astype(np.float64)
    squares, turn = np.linalg.eigh(exact.T @ exact)
    real = np.flatnonzero(squares > 1e-12 * squares.max(initial=0))[::-1]
    return squares[real], turn[:, real]


def item_vectors(rows: Rows, width: int, rank: int, iterations: int, seed: int) -> Array:
    """V · diag(s), scaled so that the item of an average entry has length 1, whatever the ratings' scale."""
    vectors, values = right_factors(rows, width, rank, iterations, seed)
    vectors *= values / values.max(initial=0)
    spread = np.square(vectors).sum(axis=1).take(rows.columns).sum(dtype=np.float64) / max(
        1, len(rows.columns)
    )
    return vectors / np.float32(np.sqrt(spread) or 1)
