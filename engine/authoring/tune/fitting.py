"""One version of the knowledge, and the fit of its ratings and probabilities to observations."""

from collections.abc import Collection, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...frames.knowledge import Knowledge
from ...frames.profile import ProfileReader
from ...inference.batch_conditions import BatchEvaluator
from ...inference.compiled import Compiled
from ...inference.compiler import Compilation
from ...inference.credit import with_ratings
from ...numeric.arrays import Floats, Ints, Mask
from ..estimates import BeliefModel
from ..observations import BeliefCells, Observations, summed
from .numbers import Key, RatingKey, TriggerKey, numbers_of, with_numbers
from .settings import SETTINGS

FAINT = 1e-3  # stands for a rating of 0, which the compiled tables would leave out
LEAST = 0.01  # the weakest rating that two decimals can hold


@dataclass(frozen=True)
class Priors:
    """What holds each number back: the expert's number, and earlier feedback whose rows are not at hand."""

    stated: dict[Key, float]
    earlier: Mapping[Key, Floats] = field(default_factory=dict)  # answers, weight, and weight × their number

    def earlier_of(self, keys: Sequence[Key]) -> Floats:
        return np.array([self.earlier.get(key, (0.0, 0.0, 0.0)) for key in keys]).reshape(-1, 3).T

    def of(self, keys: Sequence[Key], expert: Floats) -> tuple[Floats, Floats]:
        """Centres and weights, given the weight of the expert's numbers."""
        (_, weights, pulls), stated = self.earlier_of(keys), np.array([self.stated[key] for key in keys])
        return (expert * stated + pulls) / (expert + weights), expert + weights


class TriggerSlopes(NamedTuple):
    """How beliefs depend on some triggers' probabilities, through the entries of a model's credit."""

    model: BeliefModel
    entries: Ints  # those whose probability comes from these triggers
    reach: sparse.csr_array  # [one of the entries, trigger]: 1 where the trigger fires
    starts: Ints  # by cell: its first row in `reach`

    def parts(self, numbers: Floats) -> tuple[Floats, sparse.csr_array, sparse.csr_array]:
        """From ratings and then probabilities: the beliefs, their slopes in the ratings, and in `reach`."""
        credit, reach = self.model.credit, self.reach
        ratings, chances = np.split(numbers, [len(self.model.written)])
        doubts, probabilities = np.maximum(1 - chances, 1e-6), credit.data.copy()
        probabilities[self.entries] = 1 - (left := np.exp(reach @ np.log(doubts)))
        beliefs, slopes = self.model.beliefs(ratings, probabilities)
        leverage = slopes.data[self.entries] * ratings[credit.indices[self.entries]] * left / (1 - left)
        data = (leverage.repeat(np.diff(reach.indptr)) / doubts[reach.indices]).astype(np.float32)
        return beliefs, slopes, sparse.csr_array((data, reach.indices, reach.indptr), reach.shape)

    def by_cell(self, slopes: sparse.csr_array) -> sparse.csr_array:
        shape = len(self.starts) - 1, slopes.shape[1]
        return sparse.csr_array((slopes.data, slopes.indices, slopes.indptr[self.starts]), shape)

    def beliefs(self, numbers: Floats) -> tuple[Floats, sparse.csr_array, sparse.csr_array]:
        beliefs, ratings, triggers = self.parts(numbers)
        return beliefs, ratings, self.by_cell(triggers)


class KnowledgeFit:
    """Knowledge, compiled and applied to some cells."""

    def __init__(self, knowledge: Knowledge, cells: BeliefCells, like: "KnowledgeFit | None" = None) -> None:
        """`like` has the same hierarchy."""
        self.knowledge, self.cells, self.numbers = knowledge, cells, numbers_of(knowledge)
        self.compilation: Compilation = Compilation(knowledge, like.compilation.derived if like else None)
        self.compiled = Compiled(ProfileReader(knowledge), self.compilation)
        self.lineage, order = self.compilation.derived.lineage, self.compilation.order
        #: Both in the order of the compiled tables.
        self.ratings = [
            RatingKey(name, *rating[:2]) for own in self.compilation.rated for name, rating in own
        ]
        self.triggers = [TriggerKey(name, at) for name in order for at in self.compilation.triggers[name]]

    def _without(self, *cached: str) -> "KnowledgeFit":
        other = copy(self)
        for name in cached:
            vars(other).pop(name, None)
        return other

    def on(self, cells: BeliefCells) -> "KnowledgeFit":
        """The same knowledge on other cells, of which nothing is computed yet."""
        other = self._without("model", "beliefs", "evaluator")
        other.cells = cells
        return other

    def roughly(self, numbers: Mapping[Key, float]) -> "KnowledgeFit":
        """With other numbers, as if the same ratings still counted for whom, and as probably."""
        other = self._without("beliefs")
        other.numbers = self.numbers | dict(numbers)
        return other

    def exactly(self) -> "KnowledgeFit":
        """It is compiled again only if the numbers may have changed which ratings count, or how probably."""
        written = numbers_of(self.knowledge)
        changes = {key: number for key, number in self.numbers.items() if number != written.get(key)}
        knowledge = with_numbers(self.knowledge, changes)
        if any(isinstance(key, TriggerKey) or reorders(self.knowledge, knowledge, key) for key in changes):
            return KnowledgeFit(knowledge, self.cells, self)
        other = self._without()
        other.knowledge, other.compiled = knowledge, with_ratings(self.compiled, self.vector(self.ratings))
        return other

    def vector(self, keys: Sequence[Key]) -> Floats:
        return np.array([self.numbers[key] for key in keys], float)

    @cached_property
    def model(self) -> BeliefModel:
        return BeliefModel(self.compiled, self.cells)

    @cached_property
    def beliefs(self) -> Floats:
        if "model" in vars(self):
            return self.model.beliefs(self.vector(self.ratings))[0]
        return self.cells.beliefs(self.compiled)

    @cached_property
    def evaluator(self) -> BatchEvaluator:
        return BatchEvaluator(self.knowledge, self.cells.people)

    def fires(self, key: TriggerKey, **supposed: int) -> Mask:
        """By cohort. `supposed` makes some tests, by their text, TRUE or FALSE."""
        return self.evaluator.fires(
            self.knowledge.stereotypes[key.stereotype].triggers[key.trigger].when, **supposed
        )

    def inherited(self, key: RatingKey) -> float | None:
        """The rating that holds for a stereotype's people if it has none of its own."""
        above = [key._replace(stereotype=name) for name in self.lineage[key.stereotype][1:]]
        found = [(len(self.lineage[each.stereotype]), each) for each in above if each in self.numbers]
        return self.numbers[max(found)[1]] if found else None

    def unlocked(self) -> Mask:
        """By cell. Errors elsewhere come from a lock or a stated preference, and are to be left alone."""
        locked = [self.knowledge.stereotypes[key.stereotype].locks(*key[1:]) for key in self.ratings]
        return np.asarray(self.model.open & (self.model.credit @ np.array(locked, np.float32) == 0))

    def trigger_slopes(self, keys: Sequence[TriggerKey]) -> TriggerSlopes:
        """`keys` holds all the triggers of each of its stereotypes."""
        rows = {name: at for at, name in enumerate(self.compilation.order, 1)}
        places = [rows[key.stereotype] for key in keys], np.arange(len(keys))
        owned = sparse.csr_array((np.ones(len(keys), bool), places), (len(rows) + 1, len(keys)))
        entries = np.flatnonzero((np.diff(owned.indptr) > 0)[self.model.sources])
        reach, starts = owned[self.model.sources[entries]], np.searchsorted(entries, self.model.credit.indptr)
        cohorts = self.cells.cohorts.repeat(np.diff(reach.indptr[starts]))
        reach.data = np.array([self.fires(key) for key in keys])[reach.indices, cohorts]
        reach.eliminate_zeros()
        return TriggerSlopes(self.model, entries, reach, starts)

    def prior(self, priors: Priors, triggers: Sequence[TriggerKey] = ()) -> tuple[Floats, Floats]:
        """Centres and weights, for the ratings and then these triggers."""
        expert = np.append(
            self.model.expert_weights(SETTINGS.expert_answers), [SETTINGS.expert_answers] * len(triggers)
        )
        return priors.of([*self.ratings, *triggers], expert)

    def step(
        self, observations: Observations, priors: Priors, free: Collection[Key], steps: int, settling: bool
    ) -> "KnowledgeFit":
        """With those `free` numbers that have answers `roughly` at their best.

        In `settling`, a rating that was fitted before keeps its sign. Weak ones would cross 0 by chance in
        every fit, and each crossing starts or ends conflicts, which undoes the fit of the others.
        """
        names = {key.stereotype for key in free if isinstance(key, TriggerKey)}
        triggers = [key for key in self.triggers if key.stereotype in names]
        keys: list[Key] = [*self.ratings, *triggers]
        answers = np.append(summed(observations.counts[0], self.model.credit, 0), np.ones(len(triggers)))
        start, loose = self.vector(keys), np.array([key in free for key in keys], bool) & (answers > 0)
        lowest = np.repeat([-1, SETTINGS.min_probability], [len(self.ratings), len(triggers)])
        held = settling & (start != [priors.stated[key] for key in keys]) & (lowest < 0)
        lowest = np.minimum(np.where(held & (start > 0), LEAST, lowest), start)
        highest = np.maximum(np.where(held & (start < 0), -LEAST, 1), start)
        bounds = np.where(loose, lowest, start), np.where(loose, highest, start)
        predict = (self.trigger_slopes(triggers) if triggers else self.model).beliefs
        best = observations.fit(predict, start, self.prior(priors, triggers), bounds, steps).tolist()
        return self.roughly({keys[at]: off_zero(best[at]) for at in np.flatnonzero(loose)})


def reorders(old: Knowledge, new: Knowledge, key: RatingKey) -> bool:
    """Whether a rating has come, gone or changed its sign, or its exclusive facet has other favourites."""

    def standing(knowledge: Knowledge) -> tuple[list[float], frozenset[str] | None]:
        stereotype = knowledge.stereotypes[key.stereotype]
        signs = [np.sign(each.rating) for each in stereotype.ratings if each[:2] == key[1:]]
        return signs, stereotype.favourites(key.facet) if knowledge.facets[key.facet].exclusive else None

    return standing(old) != standing(new)


def off_zero(number: float) -> float:
    return min(max(float(number), -1.0), 1.0) if abs(number) >= FAINT else FAINT
