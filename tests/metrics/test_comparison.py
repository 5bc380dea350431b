import numpy as np
import pytest

from grundy.metrics.comparison import compare_paired


def test_the_sentence_gives_direction_size_and_certainty():
    errors = compare_paired("error", [5, 7] * 10, [4, 4] * 10, counts=[2] * 20, lower_is_better=True)
    assert errors.sentence("shop predicts") == (
        "shop predicts worse than having no knowledge: error 3.000 against 2.000, which is 50% worse "
        "(95% sure: 62% worse to 38% worse; 20 people)."
    )


@pytest.mark.parametrize(
    ("scores", "baseline", "words"),
    [
        ([1, 0] * 10, [0, 1] * 10, "neither clearly better nor worse"),
        ([2, 3], [1, 1], "too few to tell: 2 people"),
        ([1] * 20, [1] * 20, "no differently from"),
        ([1] * 20, [0] * 20, "which is 1.000 better"),
        ([], [], "0 people"),
    ],
)
def test_edge_cases(scores, baseline, words):
    assert words in compare_paired("hits", scores, baseline).sentence("it does")


def test_the_interval_holds_the_true_gain_as_often_as_it_says():
    rng, held = np.random.default_rng(0), 0
    for _ in range(1000):
        ease = rng.exponential(1, 100)
        found = compare_paired("score", rng.poisson(6 * ease), rng.poisson(5 * ease))
        held += found.low <= 0.2 <= found.high
    assert 925 <= held <= 970
