"""Choosing the groups, the most telling first, and what each believes.

Two groups rate the same value only if one lies within the other or nobody can be in both. So exactly one
rating counts for any person and value, and each belief is a shrunk frequency, never a union of several.
"""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .regions import Region
from .splits import Numbers, Side, Splitter, Tally

LEAST_Z2 = 4.0  # a value distinguishes a group if it lies two standard errors from the wider group's belief,
LEAST_SHIFT = 0.04  # and at least this far
SHRINK = 2.0
LEAST_GAIN = 12.0  # of a group, in squared z-scores
TASTE = 1.0


@dataclass(eq=False)
class Group:
    region: Region
    tally: Tally
    members: NDArray[np.int64]
    inherited: Numbers  # the belief about each value that its members have so far
    free: NDArray[np.bool_]  # the values that it may still rate
    taste: Numbers  # the sum of its members' tastes, less what the chosen groups explain
    novelty: float  # how many of its members the chosen groups leave unexplained
    beliefs: dict[int, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.noise = self.tally.variance / self.tally.count.clip(1e-9)

    def departures(self) -> tuple[Numbers, Numbers]:
        """The squared z-score of each value that it could rate, else 0, and the shrunk shift in belief."""
        gap = self.tally.mean - self.inherited
        squares = gap**2 / self.noise
        shifts = gap * (1 - SHRINK / squares.clip(SHRINK))
        return squares * (self.free & (squares > LEAST_Z2) & (np.abs(shifts) >= LEAST_SHIFT)), shifts

    def gains(self) -> Numbers:
        """How much squared error each rating would save, in units of a verdict's usual variance."""
        squares, shifts = self.departures()
        gains: Numbers = (squares > 0) * self.tally.count * shifts**2 / 0.3
        return gains

    @property
    def taste_gain(self) -> float:
        if self.novelty < 1:
            return 0.0
        return TASTE * max(0.0, float(self.taste @ self.taste) / self.novelty - 2 * len(self.taste))

    def make_way_for(self, other: "Group", values: list[int]) -> None:
        if self.region.apart_from(other.region):
            return
        if self is not other and self.region.within(other.region):
            self.inherited[values] = [other.beliefs[value] for value in values]
        else:
            self.free[values] = False


def choose_groups(splitter: Splitter, most: int) -> list[Group]:
    """Everyone, and then the groups that stand out."""
    return _Search(splitter).run(most)


class _Search:
    def __init__(self, splitter: Splitter) -> None:
        self.splitter, self.tastes = splitter, splitter.behaviour.tastes
        self.chosen: list[Group] = []
        self.known: dict[Region, Group] = {}
        self.opposites: dict[Region, list[Region]] = {}
        self.split: set[Region] = set()
        self.claims: list[tuple[Group, list[int]]] = []
        # Orthonormal rows that span the chosen groups' memberships, and the tastes along each.
        self.basis = np.zeros((0, len(self.tastes)), np.float32)
        self.explained = np.zeros((0, self.tastes.shape[1]))

    def run(self, most: int) -> list[Group]:
        tally = self.splitter.tally(self.splitter.rows.sum(0, dtype=np.float64))
        everyone = self.consider(Side(Region(), tally))
        self.claim(everyone, tally.count > 0, tally.total / (tally.count + 1))
        self.choose(everyone)
        while step := self.next_step(room=len(self.chosen) < most):
            group, values = step
            self.claim(group, values, group.inherited + group.departures()[1])
            if group not in self.chosen:
                self.choose(group)
        return self.chosen

    def next_step(self, room: bool) -> tuple[Group, NDArray[np.bool_]] | None:
        """The group that gains most, and the values for which no rival would do far better."""
        groups = list(self.known.values()) if room else self.chosen
        gains = np.array([group.gains() for group in groups])
        fresh = [group not in self.chosen for group in groups]
        extra = np.array([group.taste_gain - LEAST_GAIN for group in groups]) * fresh
        gains *= (gains.sum(1) + extra > 0)[:, None]
        totals = gains.sum(1) + extra
        for at in np.argsort(-totals, kind="stable")[: (totals > 0).sum()]:
            region = groups[at].region
            rivals = [not (region.apart_from(each.region) or each.region.within(region)) for each in groups]
            values = (gains[at] > 0) & (2 * gains[at] >= gains[rivals].max(0, initial=0))
            if gains[at] @ values + extra[at] > 0:
                return groups[at], values
        return None

    def claim(self, group: Group, rated: NDArray[np.bool_], beliefs: Numbers) -> None:
        values = np.flatnonzero(rated).tolist()
        group.beliefs |= dict(zip(values, beliefs[rated].tolist(), strict=True))
        self.claims.append((group, values))
        for other in self.known.values():
            other.make_way_for(group, values)

    def choose(self, group: Group) -> None:
        self.chosen.append(group)
        self.explain(group)
        taken = [each.region for each in self.chosen]
        for region in (group.region, *self.opposites.get(group.region, ())):
            for one, other in () if region in self.split else self.splitter.sides(region, taken):
                for side, opposite in ((one, other), (other, one)):
                    self.consider(side)
                    self.opposites.setdefault(side.region, []).append(opposite.region)
            self.split.add(region)

    def explain(self, group: Group) -> None:
        """Takes from the candidates what this group says about tastes, as in forward regression."""
        if group.novelty < 1:
            return
        axis = -self.basis[:, group.members].sum(1) @ self.basis
        axis[group.members] += 1
        axis /= np.linalg.norm(axis)
        along = axis @ self.tastes
        self.basis, self.explained = np.vstack([self.basis, axis]), np.vstack([self.explained, along])
        for other in self.known.values():
            overlap = float(axis[other.members].sum())
            other.taste, other.novelty = other.taste - overlap * along, other.novelty - overlap**2

    def consider(self, side: Side) -> Group:
        if side.region not in self.known:
            inside = side.region.holds(len(self.tastes))
            marks, size = inside.astype(np.float32), len(side.tally.count)
            overlaps, members = self.basis @ marks, np.flatnonzero(inside)
            taste, novelty = (
                marks @ self.tastes - overlaps @ self.explained,
                len(members) - overlaps @ overlaps,
            )
            group = Group(*side, members, np.zeros(size), np.ones(size, bool), taste, float(novelty))
            for other, values in self.claims:
                group.make_way_for(other, values)
            self.known[side.region] = group
        return self.known[side.region]
