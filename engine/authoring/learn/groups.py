"""Choosing the groups, the most telling first, and what each believes.

Two groups rate the same value only if one lies within the other or nobody can be in both. So exactly one
rating counts for any person and value, and each belief is a shrunk frequency, never a union of several.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from .behaviour import Behaviour
from .regions import Region
from .splits import DOUBT, Numbers, Side, Splitter
from .traits import Trait

SMALLEST_GROUP = 8
SMALLEST_SHARE = 0.005
ALONE = 7.0  # the squared z-score from which a value stands out by itself
LEAST_SHIFT = 0.015  # from the inherited belief
LEAST_SHARE = 0.12  # of the group's largest z-score
LEAST_GAIN = 5.0  # of a group with one condition, in squared z-scores
PER_CONDITION = 6.0  # each further condition must gain so many times more
TASTE_WEIGHT = 2.0

_MEDIAN_SQUARE = 0.455  # of z-scores by chance alone


class Group:
    """A candidate, or once it is chosen a stereotype."""

    def __init__(self, side: Side, members: NDArray[np.int32], taste: Numbers, novelty: float) -> None:
        self.region, self.tally = side
        self.members = members
        #: The sum of its members' tastes, and their number, less what the chosen groups explain of each.
        self.taste, self.novelty = taste, novelty
        self.beliefs: dict[int, float] = {}
        values = len(self.tally.voters)
        self.free = np.ones(values, bool)  # what it may still rate
        self.inherited = np.zeros(values)  # what is believed of its members so far,
        self.wider = np.full(values, np.inf)  # and on how many verdicts that rests

    @property
    def shifts(self) -> Numbers:
        """From the inherited belief, for each value that distinguishes it and is free; else 0."""
        return self._departures[0] * self.free

    @property
    def gains(self) -> Numbers:
        """What each of those shifts would gain, in squared z-scores."""
        return self._departures[1] * self.free

    @cached_property
    def _departures(self) -> tuple[Numbers, Numbers]:
        """A gap is shrunk as by James and Stein: by how far chance explains the group's gaps as a whole,
        unless it stands out by itself."""
        voters = self.tally.voters
        gap, own_noise = self.tally.mean - self.inherited, self.tally.variance / np.maximum(voters, 1e-9)
        outside = np.maximum(1 - voters / self.wider, 0.2)  # the wider group's mean holds this group's
        noise = own_noise * outside
        squares = gap**2 / noise
        real = max(0, _median(squares[voters > 0]) / _MEDIAN_SQUARE - 1) * _median(noise[voters > 0])
        shifts = gap * np.maximum(real / (real + noise), 1 - ALONE / np.maximum(squares, ALONE))
        shifts *= (squares > max(1, LEAST_SHARE**2 * squares.max())) & (np.abs(shifts) >= LEAST_SHIFT)
        # The two sides of a split have one z-score; a power just below 1 lets the smaller go first.
        return shifts, shifts**2 / (own_noise * outside**0.9)

    @property
    def head_start(self) -> float:
        """What it adds to predicting the items that people like, less the cost of reading its trigger."""
        explained = float(self.taste @ self.taste) / self.novelty if self.novelty >= 1 else 0.0
        cost: float = LEAST_GAIN * PER_CONDITION ** (self.region.length - 1)
        return TASTE_WEIGHT * max(0.0, explained - 2 * len(self.taste)) - cost

    def make_way_for(self, other: "Group", values: list[int]) -> None:
        if not values or self.region.apart_from(other.region):
            return
        if self is not other and self.region.within(other.region):
            vars(self).pop("_departures", None)
            self.wider[values] = other.tally.voters[values]
            self.inherited[values] = [other.beliefs[value] for value in values]
        else:
            self.free[values] = False


def _median(numbers: Numbers) -> float:
    """The lower of two middle ones. NumPy's own takes ten times as long on so few."""
    return float(np.sort(numbers)[(len(numbers) - 1) // 2]) if len(numbers) else 0.0


class Limits(NamedTuple):
    most: int  # groups, with everyone
    min_support: int | None


def choose_groups(traits: Sequence[Trait], behaviour: Behaviour, limits: Limits) -> list[Group]:
    """Everyone, and then the groups that stand out."""
    fewest = limits.min_support or max(SMALLEST_GROUP, int(SMALLEST_SHARE * len(behaviour.known)))
    with threadpool_limits(1):
        return _Search(Splitter(traits, behaviour, fewest)).run(limits.most)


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
        overall = tally.total.sum() / max(1, tally.voters.sum())
        self.claim(everyone, tally.voters > 0, (tally.total + DOUBT * overall) / (tally.voters + DOUBT))
        self.choose(everyone)
        while step := self.next_step(room=len(self.chosen) < most):
            group, values = step
            self.claim(group, values, group.inherited + group.shifts)
            if group not in self.chosen:
                self.choose(group)
        return self.chosen

    def next_step(self, room: bool) -> tuple[Group, NDArray[np.bool_]] | None:
        """The group that gains most, and the values for which no rival would do far better."""
        groups = list(self.known.values()) if room else self.chosen
        gains = np.array([group.gains for group in groups])
        extra = np.array([0.0 if group in self.chosen else group.head_start for group in groups])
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
            marks, members = inside.astype(np.float32), np.flatnonzero(inside).astype(np.int32)
            overlaps = self.basis @ marks
            taste = marks @ self.tastes - overlaps @ self.explained
            group = Group(side, members, taste, float(len(members) - overlaps @ overlaps))
            for other, values in self.claims:
                group.make_way_for(other, values)
            self.known[side.region] = group
        return self.known[side.region]
