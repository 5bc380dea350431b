"""The shared numeric parts, against dense NumPy."""

import numpy as np
import pytest
from scipy.sparse import csr_array

from grundy.numeric.csr import CSR
from grundy.numeric.svd import truncated_svd
from grundy.numeric.topn import top_n


def random_matrix(height, width, density=0.2):
    rng = np.random.default_rng(height)
    dense = ((rng.random((height, width)) < density) * rng.normal(size=(height, width))).astype(np.float32)
    sparse = csr_array(dense)
    return dense, CSR.of(sparse.indptr, sparse.indices, sparse.data)


@pytest.mark.parametrize("width", [0, 1, 7, 128, 129, 1000])
@pytest.mark.parametrize("n", [0, 1, 10, 100])
def test_top_n_is_a_stable_sort_without_the_missing(width, n):
    scores = np.random.default_rng(width).integers(-20, 20, (6, width)).astype(np.float32)
    scores[scores < -10], scores[0], scores[1, 3:] = np.nan, np.nan, -np.inf
    for row, columns, values in zip(scores, *top_n(scores, n), strict=True):
        best = sorted(np.flatnonzero(np.isfinite(row)), key=lambda column: -row[column])[:n]
        assert columns.tolist() == best + [-1] * (n - len(best))
        assert values.tolist() == row[best].tolist() + [-np.inf] * (n - len(best))


@pytest.mark.parametrize("height", [0, 1, 5, 700])
def test_products_and_the_transpose(height):
    (left, sparse_left), (right, sparse_right) = random_matrix(height, 300), random_matrix(300, 200)
    np.testing.assert_allclose(sparse_left.times_dense(right), left @ right, atol=1e-4)
    np.testing.assert_allclose(sparse_left.times_sparse(sparse_right, 200), left @ right, atol=1e-4)
    np.testing.assert_array_equal(sparse_left.transposed(300).operand(height), left.T)


@pytest.mark.parametrize("shape", [(40, 90), (90, 40)])
@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_the_svd_finds_the_leading_subspace_and_stops_at_the_rank(shape, form):
    rng = np.random.default_rng(0)
    matrix = (rng.normal(size=(shape[0], 6)) @ rng.normal(size=(6, shape[1]))).astype(np.float32)
    _, values, directions = np.linalg.svd(matrix)
    vectors, found = truncated_svd(form(matrix), 4)
    np.testing.assert_allclose(found, values[:4], rtol=1e-4)
    np.testing.assert_allclose(abs(directions[:4] @ vectors), np.eye(4), atol=1e-3)
    assert truncated_svd(form(matrix), 20)[0].shape == (shape[1], 6)


@pytest.mark.parametrize(("height", "density"), [(50, 0.2), (3000, 0.2), (3000, 0.01)])
def test_cross_products_are_the_transpose_times_the_other(height, density):
    (one, sparse), (other, second) = random_matrix(height, 30), random_matrix(height, 200, density)
    np.testing.assert_allclose(sparse.cross_products(30, second, 200), one.T @ other, atol=1e-3)
