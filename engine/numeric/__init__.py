"""Array types, sparse matrices, SVD, top-N and saved arrays. Nothing here imports Numba."""
