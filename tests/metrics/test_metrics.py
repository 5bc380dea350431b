from math import isnan, log2

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grundy.metrics.accounts import identifiability, member_recall, served
from grundy.metrics.errors import coverage, mae, rmse
from grundy.metrics.ranking import Hits, catalogue_coverage
from grundy.numeric.csr import CSR


def sets(*rows):
    return CSR.of(
        np.cumsum([0, *map(len, rows)]), np.array([item for row in rows for item in row], np.uint32)
    )


def test_an_abstention_lowers_the_coverage_and_not_the_error():
    predicted, actual = np.array([4, np.nan, 1, 3]), np.array([5, 1, 4, 3])
    assert rmse(predicted, actual) == pytest.approx((10 / 3) ** 0.5)
    assert mae(predicted, actual) == pytest.approx(4 / 3)
    assert coverage(predicted) == 0.75


def test_without_a_prediction_there_is_no_error():
    assert isnan(rmse(np.array([np.nan]), np.array([3]))) and isnan(coverage(np.array([])))


@given(
    st.lists(st.tuples(st.permutations(range(7)), st.integers(0, 4), st.sets(st.integers(0, 6))), min_size=1)
)
def test_ranking_measures_equal_their_definitions(people):
    lists = [order[:length] + [-1] * (4 - length) for order, length, _ in people]
    hits = Hits.of(np.array(lists), sets(*(sorted(truth) for *_, truth in people)))
    expected = [
        (
            sum(1 / log2(rank + 2) for rank, item in enumerate(items) if item in truth)
            / sum(1 / log2(rank + 2) for rank in range(min(4, len(truth)))),
            len(truth & set(items)) / len(truth),
            bool(truth & set(items)),
        )
        for items, (*_, truth) in zip(lists, people, strict=True)
        if truth
    ]
    means = np.mean(expected, axis=0) if expected else [np.nan] * 3
    assert [hits.ndcg(), hits.recall(), hits.hit_rate()] == pytest.approx(means, nan_ok=True)


def test_an_empty_place_offers_nothing():
    assert catalogue_coverage(np.array([[0, 2], [2, -1]]), 8) == 0.25


def test_a_member_recalls_the_share_of_their_own_list():
    own = np.array([[1, 2], [3, -1], [7, 8], [5, 4]])
    found = member_recall(np.array([[2, 1, 9, -1], [4, 3, 0, 6]]), np.array([[0, 1], [3, 2]]), own)
    assert found.tolist() == [[1, 0], [0.5, 0]]


def test_a_member_is_served_by_one_hidden_like_and_counts_only_with_one():
    lists, members = np.array([[4, 2, -1], [0, 1, 3]]), np.array([[0, 2], [1, 3]])
    assert served(lists, members, sets([2, 9], [4], [], [1, 3])).tolist() == [True, False, True]


def test_ident_is_the_largest_share_that_one_member_likes():
    likes, pooled = sets([0, 1], [5], [1, 2, 3], [6]), sets([0, 1, 2, 3], [5, 6])
    subsets = sets([3, 1], [0, 3, 2], [6, 5], [])
    assert identifiability(subsets, np.array([[0, 2], [1, 3]]), pooled, likes).tolist() == [1, 2 / 3, 0.5]
