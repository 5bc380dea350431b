"""The sentences that open a report: whether the best contender beats its rival, person by person."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..metrics.comparison import PairedComparison, compare_paired
from ..numeric.arrays import Floats, Ints, Mask

POPULAR, POPULAR_IN_WORDS = "popular", "offering what is popular"


class Conclusion(NamedTuple):
    method: str
    rival: str
    comparison: PairedComparison
    sentence: str

    def to_dict(self) -> dict[str, object]:
        return {"method": self.method, "rival": self.rival, **self.comparison.to_dict()}


class PersonScores:
    """One measure for each contender and person. A person who is judged in several runs has their mean."""

    def __init__(self, measure: str, people: int) -> None:
        self.measure = measure
        self._sums: dict[str, Floats] = defaultdict(lambda: np.zeros((2, people)))  # of scores, and of runs

    def add(self, label: str, people: Ints, scores: Floats | Mask) -> None:
        """`people` are distinct codes."""
        self._sums[label][:, people] += [scores, np.ones(len(people))]

    def ranked(self, labels: Iterable[str]) -> list[str]:
        """Those that have scores, the best first."""
        scored = (label for label in labels if label in self._sums and self._sums[label][1].any())
        return sorted(scored, key=lambda label: -self._sums[label][0].sum() / self._sums[label][1].sum())

    def compare(self, method: str, rival: str, claim: str, rival_in_words: str) -> Conclusion:
        own, other = self._sums[method], self._sums[rival]
        both = (own[1] > 0) & (other[1] > 0)
        found = compare_paired(self.measure, own[0, both] / own[1, both], other[0, both] / other[1, both])
        return Conclusion(method, rival, found, found.sentence(claim, rival_in_words))

    def best_against_popular(self, verb: str) -> list[Conclusion]:
        """For the best of the other methods; nothing unless popularity was scored too."""
        others = self.ranked(label for label in self._sums if label != POPULAR)
        if not others or POPULAR not in self._sums:
            return []
        subject = others[0] + ", the best method here," * (len(others) > 1)
        return [self.compare(others[0], POPULAR, f"{subject} {verb}", POPULAR_IN_WORDS)]
