"""Where one more condition parts people who behave differently, by more than chance would."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import comb, log
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from .behaviour import Behaviour
from .regions import Region, as_bits, as_flags
from .traits import Trait

FALSE_ALARMS = 0.01  # the chance that a group is split when nothing parts it
TESTS = 3  # of each split: on its most telling value, on leniency, and on taste
MOST_ATTRIBUTES = 3  # in one trigger
MOST_LISTED = 4  # values in one condition
DOUBT = 2  # verdicts of the widest spread that are added to each group, lest a few agree by luck

Numbers = NDArray[np.float64]


class Tally(NamedTuple):
    """The verdicts of some people. The last axis of each part runs over the values."""

    voters: Numbers
    total: Numbers
    decided: Numbers  # likes and dislikes

    @property
    def mean(self) -> Numbers:
        return self.total / np.maximum(self.voters, 1.0)

    @property
    def variance(self) -> Numbers:
        return (self.decided - self.total * self.mean + DOUBT) / (self.voters + DOUBT)


class Side(NamedTuple):
    region: Region
    tally: Tally


@dataclass
class Splitter:
    traits: Sequence[Trait]
    behaviour: Behaviour
    fewest: int  # people on each side

    def __post_init__(self) -> None:
        seen = self.behaviour
        ones = np.ones((len(seen.known), 1), np.float32)
        self.rows = np.hstack(
            [seen.known, seen.verdicts, np.abs(seen.verdicts), seen.leniency, seen.tastes, ones]
        )
        self.values = seen.known.shape[1]

    def tally(self, sums: Numbers) -> Tally:
        return Tally(*np.split(sums[..., : 3 * self.values], 3, axis=-1))

    def sides(self, region: Region, taken: Sequence[Region]) -> Iterator[tuple[Side, Side]]:
        """For each trait the best split, and those in line with the regions `taken`, so that groups nest."""
        members = np.flatnonzero(region.holds(len(self.rows)))
        traits = [
            trait for trait in self.traits if trait in region.bins or len(region.bins) < MOST_ATTRIBUTES
        ]
        if len(members) < 2 * self.fewest:
            return
        rows = self.rows[members]
        spread = rows[:, 3 * self.values : -1].var(0).clip(0.05)
        for trait in traits:
            marks = (np.ones(len(members), np.float32), trait.bins[members], np.arange(len(members) + 1))
            by_bin = (sparse.csc_array(marks, (trait.size + 1, len(members))) @ rows)[:-1].astype(np.float64)
            whole = region.bins.get(trait, trait.whole)
            lines = {other.bins[trait] & whole for other in taken if trait in other.bins}
            for bins, inside in self._splits(trait, by_bin, whole, lines, spread):
                yield (
                    Side(region.narrowed(trait, bins), self.tally(inside)),
                    Side(region.narrowed(trait, whole & ~bins), self.tally(by_bin.sum(0) - inside)),
                )

    def _splits(
        self, trait: Trait, by_bin: Numbers, whole: int, lines: set[int], spread: Numbers
    ) -> Iterator[tuple[int, Numbers]]:
        ways, rivals = self._ways(trait, by_bin, whole, lines)
        people = ways @ by_bin[:, -1]
        roomy = np.minimum(people, by_bin[:, -1].sum() - people) >= self.fewest
        if not roomy.any():
            return
        ways, inside = ways[roomy], ways[roomy] @ by_bin
        evidence, surprise = self._compare(inside, by_bin.sum(0) - inside, spread)
        real = np.flatnonzero(surprise > rivals[roomy] + log(TESTS * len(self.traits) / FALSE_ALARMS))
        for place, way in enumerate(
            real[np.argsort(2 * rivals[roomy][real] - evidence[real], kind="stable")]
        ):
            bins = as_bits(ways[way])
            if place == 0 or bins in lines or whole & ~bins in lines:
                yield bins, inside[way]

    def _ways(
        self, trait: Trait, by_bin: Numbers, whole: int, lines: set[int]
    ) -> tuple[NDArray[np.bool_], Numbers]:
        """The bins on one side of each split worth trying, and the log of how many it was picked from."""
        allowed, places = as_flags(whole, trait.size), np.arange(trait.size)
        held = np.flatnonzero(by_bin[:, -1])
        if trait.kind != "choice":
            # Neighbouring thresholds part nearly the same people, so many count as few.
            return allowed & (places < held[1:, None]), np.full(
                len(held[1:]), log(np.clip(len(held) - 1, 1, 20))
            )
        held = held[held < len(trait.values)]
        lists = {1 << at for at in held.tolist()} | {bins for bins in lines if not bins >> len(trait.values)}
        order = held[self._order(by_bin[held])].tolist() if len(held) > 3 else []
        for end in (order, order[::-1]):
            lists |= {
                sum(1 << at for at in end[:length])
                for length in range(2, min(MOST_LISTED, len(end) // 2) + 1)
            }
        ways = np.array([as_flags(bins, trait.size) for bins in sorted(lists)], bool).reshape(-1, trait.size)
        return ways, np.log([max(1.0, comb(len(held), length)) for length in ways.sum(1).tolist()])

    def _order(self, by_bin: Numbers) -> NDArray[np.int64]:
        """The bins along the axis on which they differ most, the rare ones drawn towards the middle."""
        tally, people, tastes = self.tally(by_bin), by_bin[:, -1:], by_bin[:, 3 * self.values : -1]
        overall = self.tally(by_bin.sum(0))
        leanings = (tally.total - tally.voters * overall.mean) / np.sqrt(overall.variance)
        excess = np.hstack([leanings, tastes - people * tastes.sum(0) / people.sum()])
        axis = np.linalg.svd(excess / np.sqrt(people), full_matrices=False)[2][0]
        return np.argsort(excess @ axis / (people[:, 0] + self.fewest))

    def _compare(self, inside: Numbers, outside: Numbers, spread: Numbers) -> tuple[Numbers, Numbers]:
        """How far the sides differ, as a sum of squared z-scores, and −log of the chance of that by luck."""
        one, other, both = self.tally(inside), self.tally(outside), self.tally(inside + outside)
        noise = sum(
            np.maximum(side.variance, both.variance) / side.voters.clip(1e-9) for side in (one, other)
        )
        verdicts = (one.mean - other.mean) ** 2 / noise
        few, rest = inside[:, -1:], outside[:, -1:]
        gap = inside[:, 3 * self.values : -1] / few - outside[:, 3 * self.values : -1] / rest
        squares = gap**2 / (spread * (1 / few + 1 / rest))
        tempered = squares / (1 + 2 / np.sqrt(np.minimum(few, rest)))  # a small group's mean has long tails
        chances = (
            special.chdtrc(1, verdicts.max(1)) * self.values,
            special.chdtrc(1, tempered[:, 0]),
            special.chdtrc(max(1, len(spread) - 1), tempered[:, 1:].sum(1)),
        )
        return (verdicts - 1).clip(0).sum(1) + squares.sum(1), -np.log(np.min(chances, axis=0).clip(1e-300))
