"""The truncated SVD, by randomised subspace iteration (Halko, Martinsson and Tropp, 2011)."""

from typing import TYPE_CHECKING

import numpy as np

from .arrays import Floats
from .blas import one_blas_thread

if TYPE_CHECKING:
    from scipy.sparse import csr_array

OVERSAMPLING = 8  # directions beyond the rank, which make the wanted ones converge sooner


@one_blas_thread()
def truncated_svd(
    matrix: "Floats | csr_array", rank: int, iterations: int = 4, seed: int = 0
) -> tuple[Floats, Floats]:
    """V (columns × rank) and the singular values s, largest first, where matrix ≈ U · diag(s) · Vᵀ.

    Both are float32. A matrix of lower rank gives fewer columns.
    """
    # The basis spans the shorter side, where it is cheap to keep orthogonal.
    is_wide = matrix.shape[0] <= matrix.shape[1]
    wide = matrix if is_wide else matrix.T
    size = min(rank + OVERSAMPLING, wide.shape[0])
    basis: Floats = np.random.default_rng(seed).standard_normal((wide.shape[0], size), np.float32)
    for _ in range(iterations):
        basis = wide @ (wide.T @ basis)
        basis = basis @ whitening(_gram(basis)).astype(np.float32)  # far quicker than QR
    image = wide.T @ basis
    squares, rotation = _eigenpairs(_gram(image))
    values, rotation = np.sqrt(squares[:rank]).astype(np.float32), rotation[:, :rank].astype(np.float32)
    left = basis @ rotation if is_wide else image @ (rotation / values)
    return np.asarray(matrix.T @ (left / values), np.float32), values


def whitening(gram: Floats, tolerance: float = 1e-12) -> Floats:
    """W with Wᵀ · gram · W = I, less the directions whose eigenvalue is under `tolerance` × the largest."""
    squares, directions = _eigenpairs(gram, tolerance)
    return directions / np.sqrt(squares)


def _gram(vectors: Floats) -> Floats:
    exact = vectors.astype(np.float64)
    return exact.T @ exact


def _eigenpairs(gram: Floats, tolerance: float = 1e-12) -> tuple[Floats, Floats]:
    """The eigenvalues that are more than rounding, largest first, and their vectors."""
    squares, directions = np.linalg.eigh(gram.astype(np.float64))
    kept = np.flatnonzero(squares > tolerance * squares.max(initial=0))[::-1]
    return squares[kept], directions[:, kept]
