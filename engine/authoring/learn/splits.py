"""Splits of a group by one more condition, with Bonferroni-corrected tests that the sides differ.

Where users have several cases, those are not independent. Squared z-scores are then divided by Moulton's
design effect, which is largest for an attribute that never changes within a user.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from math import comb, log
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from ...numeric.arrays import Floats, Ints, Mask
from .attributes import BinnedAttribute
from .behaviour import Behaviour
from .regions import Region, as_bits, as_flags
from .settings import SETTINGS

TESTS = 3  # of each split: on its most telling value, on leniency, and on taste


class VerdictSums(NamedTuple):
    """The verdicts of some people. The last axis of each part runs over the values."""

    answers: Floats
    total: Floats
    decided: Floats  # likes and dislikes

    @property
    def mean(self) -> Floats:
        return self.total / np.maximum(self.answers, 1.0)

    @property
    def variance(self) -> Floats:
        return (self.decided - self.total * self.mean + SETTINGS.prior_verdicts) / (
            self.answers + SETTINGS.prior_verdicts
        )


class SplitSide(NamedTuple):
    region: Region
    sums: VerdictSums
    inflation: Floats  # by value: how many times the variance of a mean exceeds that of independent cases


@dataclass
class Splitter:
    features: Sequence[BinnedAttribute]
    behaviour: Behaviour
    fewest: int  # users on each side

    def __post_init__(self) -> None:
        seen = self.behaviour
        ones = np.ones((len(seen.known), 1), np.float32)
        self.rows = np.hstack(
            [seen.known, seen.verdicts, np.abs(seen.verdicts), seen.leniency, seen.tastes, ones]
        )
        self.values = seen.known.shape[1]
        count, sizes = len(seen.users), np.bincount(seen.users)
        self.cases_each = count / np.count_nonzero(sizes)
        self.effects, self.constancy = (
            np.ones(self.values + 1 + seen.tastes.shape[1]),
            dict.fromkeys(self.features, 0.0),
        )
        if self.cases_each > 1:
            by_user = sparse.csr_array((np.ones(count), (seen.users, np.arange(count))))
            residuals = (seen.verdicts - seen.verdicts.sum(0) / seen.known.sum(0).clip(1)) * seen.known
            outcomes = np.hstack([residuals, seen.leniency - seen.leniency.mean()])
            self.effects = (((by_user @ outcomes) ** 2).sum(0) / (outcomes**2).sum(0).clip(1e-9)).clip(1)
            self.constancy = {each: _constancy(each, seen.users) for each in self.features}

    def inflation(self, features: Iterable[BinnedAttribute]) -> Floats:
        """The design effect of a comparison by these attributes: on each value, and then on the tastes."""
        constancy = max(map(self.constancy.__getitem__, features), default=1.0)
        return np.asarray(1 + (self.effects - 1) * constancy)

    def side(self, region: Region, sums: Floats) -> SplitSide:
        return SplitSide(region, self.sums(sums), self.inflation(region.bins)[: self.values])

    def sums(self, sums: Floats) -> VerdictSums:
        return VerdictSums(*np.split(sums[..., : 3 * self.values], 3, axis=-1))

    def sides(self, region: Region, taken: Sequence[Region]) -> Iterator[tuple[SplitSide, SplitSide]]:
        """Each feature's best split, and those in line with the regions `taken`, so that groups nest."""
        members = np.flatnonzero(region.holds(len(self.rows)))
        features = [
            feature
            for feature in self.features
            if feature in region.bins or len(region.bins) < SETTINGS.max_conditions
        ]
        if len(members) < 2 * self.fewest:
            return
        rows = self.rows[members]
        spread = rows[:, 3 * self.values : -1].var(0).clip(0.05)
        for feature in features:
            marks = (np.ones(len(members), np.float32), feature.bins[members], np.arange(len(members) + 1))
            by_bin = (sparse.csc_array(marks, (feature.size + 1, len(members))) @ rows)[:-1].astype(
                np.float64
            )
            whole = region.bins.get(feature, feature.whole)
            lines = {other.bins[feature] & whole for other in taken if feature in other.bins}
            for bins, inside in self._splits(feature, by_bin, whole, lines, spread):
                yield (
                    self.side(region.narrowed(feature, bins), inside),
                    self.side(region.narrowed(feature, whole & ~bins), by_bin.sum(0) - inside),
                )

    def _splits(
        self, feature: BinnedAttribute, by_bin: Floats, whole: int, lines: set[int], spread: Floats
    ) -> Iterator[tuple[int, Floats]]:
        candidates, rivals = self._candidates(feature, by_bin, whole, lines)
        people = candidates @ by_bin[:, -1]
        large_enough = np.minimum(people, by_bin[:, -1].sum() - people) >= self.fewest * (
            1 + (self.cases_each - 1) * self.constancy[feature]
        )
        if not large_enough.any():
            return
        candidates, inside = candidates[large_enough], candidates[large_enough] @ by_bin
        evidence, significance = self._compare(
            inside, by_bin.sum(0) - inside, spread, self.inflation([feature])
        )
        real = np.flatnonzero(
            significance > rivals[large_enough] + log(TESTS * len(self.features) / SETTINGS.false_alarms)
        )
        for place, way in enumerate(
            real[np.argsort(2 * rivals[large_enough][real] - evidence[real], kind="stable")]
        ):
            bins = as_bits(candidates[way])
            if place == 0 or bins in lines or whole & ~bins in lines:
                yield bins, inside[way]

    def _candidates(
        self, feature: BinnedAttribute, by_bin: Floats, whole: int, lines: set[int]
    ) -> tuple[Mask, Floats]:
        """The bins on one side of each split worth trying, and the log of how many it was picked from."""
        allowed, places = as_flags(whole, feature.size), np.arange(feature.size)
        held = np.flatnonzero(by_bin[:, -1])
        if feature.kind != "choice":
            # Neighbouring thresholds part nearly the same people, so many count as few.
            return allowed & (places < held[1:, None]), np.full(
                len(held[1:]), log(np.clip(len(held) - 1, 1, 20))
            )
        held = held[held < len(feature.values)]
        lists = {1 << at for at in held.tolist()} | {
            bins for bins in lines if not bins >> len(feature.values)
        }
        order = held[self._order(by_bin[held])].tolist() if len(held) > 3 else []
        for end in (order, order[::-1]):
            lists |= {
                sum(1 << at for at in end[:length])
                for length in range(2, min(SETTINGS.max_listed, len(end) // 2) + 1)
            }
        candidates = np.array([as_flags(bins, feature.size) for bins in sorted(lists)], bool).reshape(
            -1, feature.size
        )
        return candidates, np.log(
            [max(1.0, comb(len(held), length)) for length in candidates.sum(1).tolist()]
        )

    def _order(self, by_bin: Floats) -> Ints:
        """The bins along the axis on which they differ most, the rare ones drawn towards the middle."""
        sums, people, tastes = self.sums(by_bin), by_bin[:, -1:], by_bin[:, 3 * self.values : -1]
        overall = self.sums(by_bin.sum(0))
        residuals = (sums.total - sums.answers * overall.mean) / np.sqrt(overall.variance)
        excess = np.hstack([residuals, tastes - people * tastes.sum(0) / people.sum()])
        axis = np.linalg.svd(excess / np.sqrt(people), full_matrices=False)[2][0]
        return np.argsort(excess @ axis / (people[:, 0] + self.fewest))

    def _compare(
        self, inside: Floats, outside: Floats, spread: Floats, inflation: Floats
    ) -> tuple[Floats, Floats]:
        """How far the sides differ, as a sum of squared z-scores, and −log of the chance of that by luck."""
        one, other, both = self.sums(inside), self.sums(outside), self.sums(inside + outside)
        noise = sum(
            np.maximum(side.variance, both.variance) / side.answers.clip(1e-9) for side in (one, other)
        )
        verdicts = (one.mean - other.mean) ** 2 / (noise * inflation[: self.values])
        few, rest = inside[:, -1:], outside[:, -1:]
        gap = inside[:, 3 * self.values : -1] / few - outside[:, 3 * self.values : -1] / rest
        squares = gap**2 / (inflation[self.values :] * spread * (1 / few + 1 / rest))
        tempered = squares / (1 + 2 / np.sqrt(np.minimum(few, rest)))  # a small group's mean has long tails
        chances = (
            special.chdtrc(1, verdicts.max(1)) * self.values,
            special.chdtrc(1, tempered[:, 0]),
            special.chdtrc(max(1, len(spread) - 1), tempered[:, 1:].sum(1)),
        )
        return (verdicts - 1).clip(0).sum(1) + squares.sum(1), -np.log(np.min(chances, axis=0).clip(1e-300))


def _constancy(feature: BinnedAttribute, users: Ints) -> float:
    """Cohen's kappa between two known cases of one user: 1 if it never changes, 0 if it does at random."""
    known = feature.bins < feature.size
    counts = sparse.csr_array(
        (np.ones(known.sum()), (users[known], feature.bins[known])), (users.max() + 1, feature.size)
    )
    sizes, total = counts.sum(1), max(known.sum(), 1)
    pairs, by_chance = (sizes**2).sum() - total, ((counts.sum(0) / total) ** 2).sum()
    agreeing = ((counts.data**2).sum() - total) / max(pairs, 1)
    return float(np.clip((agreeing - by_chance) / max(1 - by_chance, 1e-9), 0, 1))
