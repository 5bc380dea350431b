"""Proportional re-ranking, on its own and as the option `shared` of any method."""

import numpy as np
import pytest

import grundy
from grundy.cf.accounts.sharing import SHARING, share_out
from grundy.numeric.csr import CSR

HISTORY = [f"pop{item:02}" for item in range(12)] + ["metal00", "metal01", "metal02", "metal03"]


def as_fans(matrix):
    return CSR.of(np.append(0, matrix.sum(axis=1).cumsum()), matrix.nonzero()[1])


def test_the_order_follows_the_formula_on_any_scale_of_scores():
    rng = np.random.default_rng(0)
    matrix, scores = rng.random((40, 500)) < 0.1, np.append(1 + np.sort(rng.random(29))[::-1] / 10, 0)
    sizes = np.sqrt(matrix.sum(axis=1))
    common = matrix[10:].astype(float) @ matrix[:10].T
    squares, total = (common / np.outer(sizes[10:], sizes[:10])) ** 2, common.sum(axis=1, keepdims=True)
    shares = (total**2 * squares / squares.sum(axis=1, keepdims=True) + 400 / 10) / (total**2 + 400)
    expected = []
    for _ in range(12):
        worth = (scores - scores[-1]) * (shares @ (1 / (1 + 10 * shares[expected].sum(axis=0))))
        expected.append(max(set(range(30)) - set(expected), key=worth.__getitem__))
    assert expected != list(range(12))
    for given in scores, 3 + scores / 10, 50 * scores - 80:
        assert share_out(np.arange(10, 40), given, np.arange(10), as_fans(matrix), 12).tolist() == expected


def test_without_evidence_and_past_the_candidates_the_order_stays():
    size = SHARING.candidates + 20
    fans, scores = as_fans(np.zeros((size + 3, 5), bool)), -np.arange(size, dtype=float)
    assert share_out(np.arange(3, size + 3), scores, np.arange(3), fans, 999).tolist() == list(range(size))
    assert share_out(np.arange(0), scores[:0], np.arange(3), fans, 5).tolist() == []


@pytest.mark.parametrize("method", ["ib", "ease", "item-knn", "user-knn"])
def test_a_shared_list_serves_the_taste_that_the_plain_one_leaves_out(genres, method):
    plain, shared = (grundy.fit(method, genres, shared=each) for each in (False, True))
    assert all(each.item.startswith("pop") for each in plain.recommend(HISTORY, 6))
    assert any(each.item.startswith("metal") for each in shared.recommend(HISTORY, 6))
    assert sorted(shared.recommend(HISTORY, 99)) == sorted(plain.recommend(HISTORY, 99))
    assert shared.recommend(HISTORY, 30)[:6] == shared.recommend(HISTORY, 6)
    assert shared.recommend_many("u7")["item"].to_list() == [each.item for each in shared.recommend_to("u7")]


def test_a_method_for_accounts_refuses_the_option(genres):
    with pytest.raises(grundy.InputError, match="has its own way to share"):
        grundy.fit("household", genres, shared=True)
