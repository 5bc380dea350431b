"""The search for a threshold or a list member with which a trigger would sort people better.

It is a regression stump on the partial residuals. A misplaced threshold also dilutes the ratings behind it,
so each split is judged with the trigger's effect on each value scaled to suit it.
"""

import math
from collections.abc import Iterator

import numpy as np

from ...frames.conditions import FALSE, TRUE, Atom
from ...inference.credit import with_ratings
from ...numeric.arrays import Floats, Ints, Mask
from ...text import fold
from ..observations import Observations
from .fitting import KnowledgeFit
from .limits import TuningLimits
from .moves import Member, Move, Threshold, is_listing
from .numbers import TriggerKey
from .rules import Facts
from .settings import SETTINGS

_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_ROUGH_CANDIDATES = 12  # enough to tell which triggers are worth a closer look


class SplitFinder:
    def __init__(self, fit: KnowledgeFit, observations: Observations, limits: TuningLimits) -> None:
        self.fit, self.limits, self.width, usable = fit, limits, len(fit.knowledge.values), fit.unlocked()
        for said in {"is", "is_not"} & fit.cells.people.columns.keys():  # no trigger decides for these
            usable &= (fit.cells.people.columns[said].list.len().fill_null(0) == 0).to_numpy()[
                fit.cells.cohorts
            ]
        figures = (
            observations.counts[0],
            observations.weights(fit.beliefs),
            observations.residuals(fit.beliefs)[1],
        )
        self.tables = [fit.cells.table(each * usable, self.width).T.tocsr() for each in figures]
        self.variances = observations.variances(fit.beliefs, self.width)

    def movable_tests(self, key: TriggerKey) -> list[Atom]:
        """Thresholds and lists, on the attributes that the data have."""
        knowledge, columns = self.fit.knowledge, self.fit.cells.people.columns
        when = knowledge.stereotypes[key.stereotype].triggers[key.trigger].when
        return [
            test
            for test in {part.text: part for part in when.walk() if isinstance(part, Atom)}.values()
            if test.attribute in columns and columns[test.attribute].count()
            if (test.op in _COMPARISONS and isinstance(test.constant, float))
            or (knowledge.attributes[test.attribute].type in ("choice", "text") and is_listing(test))
        ]

    def promise(self, key: TriggerKey) -> float:
        """The z of the best move if the trigger simply added its stereotype's ratings. It only ranks."""
        knowledge, lineage = self.fit.knowledge, self.fit.lineage[key.stereotype]
        ratings = next(filter(None, (knowledge.stereotypes[name].ratings for name in lineage)), ())
        values = np.array([knowledge.value_index[each[:2]] for each in ratings], int)
        effect = self.fit.numbers[key] * np.array([each.rating for each in ratings]).reshape(-1, 1)
        return max(
            (float(facts["z"]) for facts in self._best(key, values, effect, _ROUGH_CANDIDATES)), default=0.0
        )

    def facts(self, key: TriggerKey) -> Facts | None:
        """Of the trigger's best move. Its effect is found by inference with the trigger negated."""
        fit, negated = self.fit, with_ratings(self.fit.compiled, self.fit.vector(self.fit.ratings))
        negated.tables = negated.tables._replace(entries=negated.tables.entries.copy())
        negated.tables.entries[len(negated.stereotypes) + fit.triggers.index(key), 0] ^= 1
        change = fit.cells.beliefs(negated) - fit.beliefs
        values = np.unique(fit.cells.values[np.abs(change) > 1e-3])
        effect = fit.cells.table(change, self.width)[:, values].toarray().T * np.where(fit.fires(key), -1, 1)
        return max(
            self._best(key, values, effect, SETTINGS.max_candidates), key=lambda each: each["z"], default=None
        )

    def _best(self, key: TriggerKey, values: Ints, effect: Floats, most: int) -> Iterator[Facts]:
        """The best move of each test. `effect[value, cohort]` is what firing adds to a belief."""
        if not len(values):
            return
        fit, fires, sizes = self.fit, self.fit.fires(key), self.fit.cells.sizes
        answers, weights, residuals = (each[values].toarray() for each in self.tables)
        residuals += weights * effect * fires
        terms = np.vstack([effect * residuals, effect**2 * weights, effect * weights]).T
        total = np.maximum(weights.sum(1), 1e-9)
        expert = SETTINGS.expert_answers * (effect**2 * weights).sum(1) / total + 1e-18
        heard = (answers * (np.abs(effect) > 1e-3)).sum(0)
        for test in self.movable_tests(key):
            off, on = (fit.fires(key, **{test.text: truth}) for truth in (FALSE, TRUE))
            places = fit.evaluator.distinct(test.attribute)[1]
            pivotal = np.flatnonzero((off != on) & (places >= 0))
            people = np.bincount(places + 1, sizes)[1:]
            moves, holds = (self._thresholds if test.op in _COMPARISONS else self._members)(
                test, people, most
            )
            # [move, pivotal cohort]: 1 where the trigger then begins to fire, and −1 where it stops.
            flips = (holds[:, places[pivotal]] == on[pivotal]).astype(float) - fires[pivotal]
            moving, firing = (
                np.abs(flips) @ (sizes * (heard > 0))[pivotal],
                sizes @ fires + flips @ sizes[pivotal],
            )
            sides = moving, firing, sizes.sum() - firing, holds @ people, ~holds @ people
            if not (allowed := np.min(sides, axis=0) >= SETTINGS.min_people).any():
                continue
            sums = fires @ terms + np.vstack([np.zeros(terms.shape[1]), flips @ terms[pivotal]])
            pulls, squares, means = np.hsplit(sums, 3)
            plain = (pulls + expert) ** 2 / (squares + expert)
            # What everybody likes is no reason to let everybody in, so the contrast must grow too.
            contrast = (pulls - means * residuals.sum(1) / total) ** 2 / (squares - means**2 / total + expert)
            gains = np.minimum(
                *((each[1:] - each[0]) @ (1 / self.variances[values]) for each in (plain, contrast))
            )
            best = int(np.argmax(np.where(allowed, gains - 1e-9 * moving, -np.inf)))
            z = math.sqrt(max(gains[best], 0))
            yield {"answers": np.abs(flips[best]) @ heard[pivotal], "z": z, "rank": z, "detail": moves[best]}

    def _thresholds(self, test: Atom, people: Ints, most: int) -> tuple[list[Move], Mask]:
        """The moves, and [move, distinct answer] whether the test then holds. Of many cuts, round ones."""
        cuts = numbers = self.fit.evaluator.distinct(test.attribute)[0]
        if len(numbers) > most:
            spread = numbers[np.linspace(0, len(numbers) - 1, most).astype(int)]
            unit = 10 ** np.floor(np.log10(np.gradient(spread)))
            cuts = np.array([float(f"{cut:.12g}") for cut in (spread / unit).round() * unit])
        attribute = self.fit.knowledge.attributes[test.attribute]
        moves: list[Move] = [Threshold(test.text, attribute, cut) for cut in cuts.tolist()]
        return moves, _COMPARISONS[test.op](numbers, cuts[:, None])

    def _members(self, test: Atom, people: Ints, most: int) -> tuple[list[Move], Mask]:
        """The same for the commonest answers. Spellings that differ in case only are one member."""
        words, attribute = (
            self.fit.evaluator.distinct(test.attribute)[0],
            self.fit.knowledge.attributes[test.attribute],
        )
        holds, folded = np.array(list(map(test.holds, words))), np.array(list(map(fold, words)))
        common = sorted(range(len(words)), key=lambda at: (-people[at], words[at]))[:most]
        common = [at for at in common if words[at].isprintable() and not {'"', "'"} <= set(words[at])]
        own_list = self.limits.own_list(test)
        moves: list[Move] = [
            Member(test.text, attribute, words[at], not holds[at], own_list) for at in common
        ]
        return moves, holds ^ (folded == folded[common, None])
