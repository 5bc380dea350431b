"""Greedy subgroup discovery: the groups that differ most from the wider ones, and what each believes.

Two groups rate the same value only if one lies within the other or nobody can be in both. So exactly one
rating counts for any person and value, and each belief is a shrunk frequency, never a union of several.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ...numeric.arrays import Floats, Ints, Mask
from ...numeric.blas import one_blas_thread
from .attributes import BinnedAttribute
from .behaviour import Behaviour
from .regions import Region
from .settings import SETTINGS
from .splits import SplitSide, Splitter

_MEDIAN_SQUARE = 0.455  # of z-scores by chance alone


class Subgroup:
    """A candidate, or once it is chosen a stereotype."""

    def __init__(self, side: SplitSide, members: Ints, taste: Floats, unexplained: float) -> None:
        self.region, self.sums, self.inflation = side
        self.members = members
        #: The sum of its members' tastes, and their number, less what the chosen groups explain of each.
        self.taste, self.unexplained = taste, unexplained
        self.beliefs: dict[int, float] = {}
        values = len(self.sums.answers)
        self.free = np.ones(values, bool)  # what it may still rate
        self.inherited = np.zeros(values)  # what is believed of its members so far,
        self.wider = np.full(values, np.inf)  # and on how many verdicts that rests

    @property
    def shifts(self) -> Floats:
        """From the inherited belief, for each value that distinguishes it and is free; else 0."""
        return self._shrunk_gaps[0] * self.free

    @property
    def gains(self) -> Floats:
        """What each of those shifts would gain, in squared z-scores."""
        return self._shrunk_gaps[1] * self.free

    @cached_property
    def _shrunk_gaps(self) -> tuple[Floats, Floats]:
        """A gap is shrunk as by James and Stein: by how far chance explains the group's gaps as a whole,
        unless it stands out by itself."""
        answers = self.sums.answers
        gap = self.sums.mean - self.inherited
        own_noise = self.sums.variance / np.maximum(answers, 1e-9)
        outside = np.maximum(1 - answers / self.wider, 0.2)  # the wider group's mean holds this group's
        noise = own_noise * outside * self.inflation
        squares = gap**2 / noise
        real = max(0, _median(squares[answers > 0]) / _MEDIAN_SQUARE - 1) * _median(noise[answers > 0])
        shifts = gap * np.maximum(
            real / (real + noise), 1 - SETTINGS.outlier_square / np.maximum(squares, SETTINGS.outlier_square)
        )
        shifts *= (squares > max(1, SETTINGS.min_z_share**2 * squares.max())) & (
            np.abs(shifts) >= SETTINGS.min_shift
        )
        # The two sides of a split have one z-score; a power just below 1 lets the smaller go first.
        return shifts, shifts**2 / (own_noise * outside**0.9)

    @property
    def taste_gain(self) -> float:
        """What it adds to predicting the items that people like, less the cost of reading its trigger."""
        explained = float(self.taste @ self.taste) / self.unexplained if self.unexplained >= 1 else 0.0
        cost: float = SETTINGS.min_gain * SETTINGS.gain_per_condition ** (self.region.length - 1)
        return SETTINGS.taste_weight * max(0.0, explained - 2 * len(self.taste)) - cost

    def update_for(self, other: "Subgroup", values: list[int]) -> None:
        if not values or self.region.apart_from(other.region):
            return
        if self is not other and self.region.within(other.region):
            vars(self).pop("_shrunk_gaps", None)
            self.wider[values] = other.sums.answers[values]
            self.inherited[values] = [other.beliefs[value] for value in values]
        else:
            self.free[values] = False


def _median(numbers: Floats) -> float:
    """The lower of two middle ones. NumPy's own takes ten times as long on so few."""
    return float(np.sort(numbers)[(len(numbers) - 1) // 2]) if len(numbers) else 0.0


def choose_groups(
    features: Sequence[BinnedAttribute], behaviour: Behaviour, most: int, min_support: int | None
) -> list[Subgroup]:
    """Everyone, and then the groups that stand out: `most` in all, of `min_support` users or more."""
    fewest = min_support or max(
        SETTINGS.min_support, int(SETTINGS.min_support_share * len(np.unique(behaviour.users)))
    )
    with one_blas_thread():
        return _GreedySearch(Splitter(features, behaviour, fewest)).run(most)


class _GreedySearch:
    def __init__(self, splitter: Splitter) -> None:
        self.splitter, self.tastes = splitter, splitter.behaviour.tastes
        self.chosen: list[Subgroup] = []
        self.known: dict[Region, Subgroup] = {}
        self.opposites: dict[Region, list[Region]] = {}
        self.split: set[Region] = set()
        self.claims: list[tuple[Subgroup, list[int]]] = []
        # Orthonormal rows that span the chosen groups' memberships, and the tastes along each.
        self.basis = np.zeros((0, len(self.tastes)), np.float32)
        self.explained = np.zeros((0, self.tastes.shape[1]))

    def run(self, most: int) -> list[Subgroup]:
        everyone = self.consider(self.splitter.side(Region(), self.splitter.rows.sum(0, dtype=np.float64)))
        sums = everyone.sums
        overall = sums.total.sum() / max(1, sums.answers.sum())
        self.claim(
            everyone,
            sums.answers > 0,
            (sums.total + SETTINGS.prior_verdicts * overall) / (sums.answers + SETTINGS.prior_verdicts),
        )
        self.choose(everyone)
        while step := self.next_step(room=len(self.chosen) < most):
            group, values = step
            self.claim(group, values, group.inherited + group.shifts)
            if group not in self.chosen:
                self.choose(group)
        return self.chosen

    def next_step(self, room: bool) -> tuple[Subgroup, Mask] | None:
        """The group that gains most, and the values for which no rival would do far better."""
        groups = list(self.known.values()) if room else self.chosen
        gains = np.array([group.gains for group in groups])
        extra = np.array([0.0 if group in self.chosen else group.taste_gain for group in groups])
        gains *= (gains.sum(1) + extra > 0)[:, None]
        totals = gains.sum(1) + extra
        for at in np.argsort(-totals, kind="stable")[: (totals > 0).sum()]:
            region = groups[at].region
            rivals = [not (region.apart_from(each.region) or each.region.within(region)) for each in groups]
            values = (gains[at] > 0) & (2 * gains[at] >= gains[rivals].max(0, initial=0))
            if gains[at] @ values + extra[at] > 0:
                return groups[at], values
        return None

    def claim(self, group: Subgroup, rated: Mask, beliefs: Floats) -> None:
        values = np.flatnonzero(rated).tolist()
        group.beliefs |= dict(zip(values, beliefs[rated].tolist(), strict=True))
        self.claims.append((group, values))
        for other in self.known.values():
            other.update_for(group, values)

    def choose(self, group: Subgroup) -> None:
        self.chosen.append(group)
        self.explain(group)
        taken = [each.region for each in self.chosen]
        for region in (group.region, *self.opposites.get(group.region, ())):
            for one, other in () if region in self.split else self.splitter.sides(region, taken):
                for side, opposite in ((one, other), (other, one)):
                    self.consider(side)
                    self.opposites.setdefault(side.region, []).append(opposite.region)
            self.split.add(region)

    def explain(self, group: Subgroup) -> None:
        """Takes from the candidates what this group says about tastes, as in forward regression."""
        if group.unexplained < 1:
            return
        axis = -self.basis[:, group.members].sum(1) @ self.basis
        axis[group.members] += 1
        axis /= np.linalg.norm(axis)
        along = axis @ self.tastes
        self.basis, self.explained = np.vstack([self.basis, axis]), np.vstack([self.explained, along])
        for other in self.known.values():
            overlap = float(axis[other.members].sum())
            other.taste, other.unexplained = other.taste - overlap * along, other.unexplained - overlap**2

    def consider(self, side: SplitSide) -> Subgroup:
        if side.region not in self.known:
            inside = side.region.holds(len(self.tastes))
            marks, members = inside.astype(np.float32), np.flatnonzero(inside).astype(np.int32)
            overlaps = self.basis @ marks
            taste = marks @ self.tastes - overlaps @ self.explained
            group = Subgroup(side, members, taste, float(len(members) - overlaps @ overlaps))
            for other, values in self.claims:
                group.update_for(other, values)
            self.known[side.region] = group
        return self.known[side.region]
