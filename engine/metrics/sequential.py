"""The difference between two groups' rates, with an interval that holds however often one looks.

It is the asymptotic confidence sequence of a normal mixture.
One person's trials are not independent, so the standard error comes from a jackknife over people.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class SequentialSettings:
    #: The chance of ever calling two equal groups different.
    error_rate: float = 0.05
    #: People in each group before any verdict: with fewer, a standard error is itself too unsure.
    fewest_people: int = 20
    #: The effective number of trials at which the interval is tightest: a small shop's week or two.
    tightest_at: float = 3000


class Trials(NamedTuple):
    """By person: how many trials, and how many of them succeeded."""

    counts: NDArray[np.float64]
    successes: NDArray[np.float64]

    @property
    def rate(self) -> float:
        return float(self.successes.sum() / self.counts.sum())

    def jackknife_variance(self) -> float:
        without_each = (self.successes.sum() - self.successes) / (self.counts.sum() - self.counts)
        return float((len(self.counts) - 1) * without_each.var())


class Interval(NamedTuple):
    low: float
    high: float


def difference_of_rates(
    first: Trials, second: Trials, measures: int = 1, settings: SequentialSettings | None = None
) -> Interval | None:
    """Bounds on the second rate less the first; None while there are too few people.

    The error rate is shared among so many `measures` that are looked at together.
    """
    settings = settings or SequentialSettings()
    if min(len(first.counts), len(second.counts)) < settings.fewest_people:
        return None
    sizes = first.counts.sum(), second.counts.sum()
    pooled = (first.successes.sum() + second.successes.sum() + 1) / (sum(sizes) + 2)
    spread = pooled * (1 - pooled)
    # A group without a success has no variance of its own, so that of independent trials is the floor.
    variance = max(
        first.jackknife_variance() + second.jackknife_variance(), spread * sum(1 / n for n in sizes)
    )
    surprise = -2 * math.log(settings.error_rate / measures)
    information = (4 * spread / variance) * (surprise + math.log1p(surprise)) / settings.tightest_at
    margin = math.sqrt(variance * (1 + 1 / information) * (math.log1p(information) + surprise))
    difference = second.rate - first.rate
    return Interval(max(difference - margin, -1), min(difference + margin, 1))
