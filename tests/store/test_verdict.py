"""The verdict's error rate and power, by simulation: people return and differ, and somebody keeps looking."""

import numpy as np
import pytest

from grundy.metrics.sequential import Trials, difference_of_rates

VISITS, RUNS = 12_000, 100
LOOKS = np.unique(np.geomspace(40, VISITS, 60).astype(int))


def group(rng, rate, people, skew):
    """The Trials at each look. Some people come far more often than others, and each has their own rate."""
    activity = rng.lognormal(0, skew, people)
    who = rng.choice(people, VISITS, p=activity / activity.sum())
    succeeded = rng.random(VISITS) < rng.beta(2 * rate, 2 * (1 - rate), people)[who]
    for look in LOOKS:
        counts, successes = np.bincount(who[:look]), np.bincount(who[:look], succeeded[:look])
        yield Trials(counts[counts > 0].astype(float), successes[counts > 0])


def ever_declared(rates, people, skew, seed, judge=difference_of_rates):
    """The shares of runs in which the first group, and the second, was called better at any look."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(RUNS):
        looks = zip(*(group(rng, rate, people, skew) for rate in rates), strict=True)
        bounds = np.array([each for pair in looks if (each := judge(*pair))])
        found.append([(bounds[:, 1] < 0).any(), (bounds[:, 0] > 0).any()])
    return np.mean(found, axis=0)


@pytest.mark.parametrize(
    ("rate", "people", "skew"),
    [(0.3, 5000, 0), (0.3, 100, 1), (0.3, 1000, 2), (0.02, 1000, 1), (0.05, 40, 1)],
)
def test_equal_versions_are_seldom_called_different(rate, people, skew):
    assert ever_declared((rate, rate), people, skew, seed=people).sum() <= 0.05


def test_the_simulation_would_fool_a_test_that_takes_visits_for_independent():
    def by_visit(*groups):
        ones = (np.ones(int(each.counts.sum())) for each in groups)
        return difference_of_rates(
            *(
                Trials(n, n * (n.cumsum() <= each.successes.sum()))
                for n, each in zip(ones, groups, strict=True)
            )
        )

    assert ever_declared((0.3, 0.3), 100, 1, seed=1, judge=by_visit).sum() > 0.3


def test_a_better_version_is_found():
    wrong, right = ever_declared((0.3, 0.35), 5000, 1, seed=2)
    assert (wrong, right >= 0.8) == (0, True)
