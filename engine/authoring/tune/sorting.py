"""The search for a threshold or a list member with which a trigger would sort people better.

A misplaced threshold also dilutes the ratings behind it, so each way of sorting is judged with the
trigger's effect on each value scaled to suit it.
"""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from ...frames.conditions import FALSE, TRUE, Atom
from ...frames.knowledge import Knowledge
from ...text import fold
from .answers import Flags, Floats, Indices, Tally
from .evidence import Finding, unlocked_cells
from .fitting import EXPERT, noise
from .limits import Limits
from .moves import Member, Move, Threshold, is_listing, list_of, list_uses
from .numbers import TriggerKey
from .rules import SOLID_ANSWERS
from .trial import Trial

MOST_CANDIDATES = 128
LEAST_PEOPLE = 20  # on either side of a move; fewer could be singled out by it


def movable_tests(knowledge: Knowledge, key: TriggerKey) -> list[Atom]:
    def movable(atom: Atom) -> bool:
        if isinstance(atom.constant, float):
            return atom.op not in ("==", "!=")
        return knowledge.attributes[atom.attribute].type in ("choice", "text") and is_listing(atom)

    parts = knowledge.stereotypes[key.stereotype].triggers[key.trigger].when.walk()
    return list({part.text: part for part in parts if isinstance(part, Atom) and movable(part)}.values())


class Sorter:
    def __init__(self, trial: Trial, limits: Limits) -> None:
        self.trial, self.limits, self.answers = trial, limits, trial.answers
        self.crowd = trial.crowd
        self.variances, self.usable = noise(trial, self.answers.training), unlocked_cells(trial)
        for said in ("is", "is_not"):  # their stereotypes do not follow from triggers alone
            if (names := self.answers.people.columns.get(said)) is not None:
                self.usable &= (names.list.len().fill_null(0) == 0).to_numpy()[self.answers.cohorts]

    def findings(self, key: TriggerKey) -> Iterator[Finding]:
        """The best move of each test in a trigger, as the finding's detail."""
        knowledge = self.trial.knowledge
        when = knowledge.stereotypes[key.stereotype].triggers[key.trigger].when
        if not (atoms := movable_tests(knowledge, key)):
            return
        effect = _Effect(self.trial, key, self.crowd.fires(when), self.usable)
        if self.answers.training.answers[effect.cells].sum() < SOLID_ANSWERS:
            return
        for atom in atoms:
            ways = (self.crowd.fires(when, **{atom.text: truth}) for truth in (FALSE, TRUE))
            yield from self._best(key, atom, effect, *ways)

    @cached_property
    def _uses(self) -> Counter[str | None]:
        return list_uses(self.trial.knowledge)

    def _best(
        self, key: TriggerKey, atom: Atom, effect: "_Effect", off: Flags, on: Flags
    ) -> Iterator[Finding]:
        values, places = self.crowd.distinct(atom.attribute)
        if not (pivotal := (off != on) & (places >= 0)).any():
            return
        options = self._thresholds if isinstance(atom.constant, float) else self._members
        bins, flips, moves = options(atom, values, np.where(pivotal, places, -1))
        # Each move flips the trigger for some bins of people: it then fires for them, or no longer does.
        signs = np.where(effect.fires, -1.0, 1.0) * (bins >= 0)
        people = self.answers.sizes * effect.concerned
        moving = flips @ np.bincount(bins + 1, people, flips.shape[1] + 1)[1:]
        joining = flips @ np.bincount(bins + 1, people * signs, flips.shape[1] + 1)[1:]
        allowed = (moving >= LEAST_PEOPLE) & (people @ effect.fires + joining >= LEAST_PEOPLE)
        if not allowed.any():
            return
        gains, holds_up = effect.gains(bins, signs, flips)
        best = int(np.argmax(np.where(allowed, gains - 1e-9 * moving, -np.inf)))
        cells = effect.cells[np.append(flips[best], 0)[bins][effect.cohorts] > 0]
        training = self.answers.training
        z = math.sqrt(max(gains[best], 0) / max(training.mean(self.variances, cells), 1e-9))
        facts = {"answers": int(training.answers[cells].sum()), "z": z, "rank": z, "rivals": key.stereotype}
        yield Finding(key, cells, facts | {"holds_up": bool(holds_up[best])}, moves[best])

    def _thresholds(
        self, atom: Any, values: list[Any], places: Indices
    ) -> tuple[Indices, Floats, list[Move]]:
        numbers = np.append(values, np.nan)[places]
        cuts = np.unique([*_round_candidates(numbers[places >= 0]), atom.constant])
        bins = np.searchsorted(cuts, numbers, "right" if atom.op in (">=", "<") else "left")
        above = np.arange(len(cuts) + 1) > np.arange(len(cuts))[:, None]
        flips = above != above[np.searchsorted(cuts, atom.constant)]
        attribute = self.trial.knowledge.attributes[atom.attribute]
        moves: list[Move] = [Threshold(atom.text, attribute, cut) for cut in cuts.tolist()]
        return np.where(places >= 0, bins, -1), flips.astype(float), moves

    def _members(self, atom: Any, values: list[Any], places: Indices) -> tuple[Indices, Floats, list[Move]]:
        knowledge = self.trial.knowledge
        name = list_of(knowledge, atom)
        private = (
            name
            and self._uses[name] == 1
            and knowledge.source.root.at(("lists", name)) not in self.limits.aliased
        )
        # Spellings of a text that differ in case only are one member.
        people = np.bincount(places + 1, self.answers.sizes, len(values) + 1)[1:]
        members: dict[str, int] = {}
        moves: list[Move] = []
        bins = np.full(len(values) + 1, -1)
        for at in sorted(np.flatnonzero(people), key=lambda at: (-people[at], values[at])):
            value, joins = values[at], not atom.holds(values[at])
            writable = value.isprintable() and not ('"' in value and "'" in value)
            if (
                fold(value) not in members
                and len(members) < MOST_CANDIDATES
                and writable
                and (joins or len(atom.constant) > 1)
            ):
                members[fold(value)] = len(members)
                attribute = knowledge.attributes[atom.attribute]
                moves.append(Member(atom.text, attribute, value, joins, name if private else None))
            bins[at] = members.get(fold(value), -1)
        return bins[places], np.eye(len(moves)), moves


def _round_candidates(numbers: Floats) -> Floats:
    """The numbers themselves or, of many, round ones that spread over them."""
    distinct = np.unique(numbers)
    if len(distinct) <= MOST_CANDIDATES:
        return distinct
    spread = np.quantile(distinct, np.linspace(0, 1, MOST_CANDIDATES))
    gaps = np.maximum(np.gradient(spread), 1e-300)
    return np.array([round(cut, -math.floor(math.log10(gap))) for cut, gap in zip(spread, gaps, strict=True)])


class _Effect:
    """What a trigger's firing does to the beliefs, in the cells where it does anything."""

    def __init__(self, trial: Trial, key: TriggerKey, fires: Flags, usable: Flags) -> None:
        self.answers, self.fires = trial.answers, fires
        change = trial.flipped(key)
        self.cells = np.flatnonzero((np.abs(change) > 1e-9) & usable)
        self.cohorts = self.answers.cohorts[self.cells]
        self.concerned = np.bincount(self.cohorts, minlength=len(fires)) > 0
        present = np.bincount(self.answers.values[self.cells]) > 0
        self.values, self.width = (
            (np.cumsum(present) - 1)[self.answers.values[self.cells]],
            int(present.sum()),
        )
        self.on = fires[self.cohorts]
        self.size = np.where(self.on, -1, 1) * change[self.cells]
        self.without = trial.beliefs[self.cells] - self.on * self.size
        self.training, self.held_out = self._terms(self.answers.training), self._terms(self.answers.held_out)

    def _terms(self, tally: Tally) -> list[Floats]:
        answers = tally.answers[self.cells]
        residuals = tally.total[self.cells] - answers * self.without
        return [self.size * residuals, self.size**2 * answers, self.size * answers, residuals, answers]

    def _by_value(self, terms: Floats) -> Floats:
        return np.bincount(self.values, terms, self.width).astype(float)

    def gains(self, bins: Indices, signs: Floats, flips: Floats) -> tuple[Floats, Flags]:
        """For each move, by how much the squared errors fall; and whether they do on held-out people."""
        places, sign = (bins[self.cohorts] + 1) * self.width + self.values, signs[self.cohorts]
        flips = np.vstack([np.zeros(flips.shape[1]), flips])  # the first row leaves all as it is

        def firing(terms: Floats) -> Floats:
            """[move, value]: the sum over those for whom the trigger then fires."""
            by_bin = np.bincount(places, terms * sign, (flips.shape[1] + 1) * self.width)
            return self._by_value(terms * self.on) + flips @ by_bin.reshape(-1, self.width)[1:]

        pulls, squares, sizes = map(firing, self.training[:3])
        all_squares, _, residuals, answers = map(self._by_value, self.training[1:])
        answers = np.maximum(answers, 1)
        expert = EXPERT * all_squares / answers + 1e-18
        scales = (pulls + expert) / (squares + expert)
        plain = (scales * (pulls + expert)).sum(axis=1)
        # What everybody likes is no reason to let everybody in, so the contrast with the rest must grow too.
        contrast = (pulls - sizes * residuals / answers) ** 2 / (squares - sizes**2 / answers + expert)
        contrast = contrast.sum(axis=1)
        held = (scales * (2 * firing(self.held_out[0]) - scales * firing(self.held_out[1]))).sum(axis=1)
        return np.minimum(plain - plain[0], contrast - contrast[0])[1:], held[1:] > held[0]
