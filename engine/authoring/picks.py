"""Purchases and clicks as a loss on beliefs: a Poisson regression on what was available or shown.

    picks ~ exposure × position effect × item effect × the occasion's level × exp(slope × the item's score)

The score is the advisor's: the weighted mean belief in the item's values. For purchases the level is free,
which gives the multinomial logit. For shown items it has a gamma prior around that of the people who fit the
same stereotypes. So passing over a whole list counts, but a group that clicks more on anything has no taste.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse, special

from ..api.knowledge_base import KnowledgeBase
from ..inference.batch import infer_all
from ..inference.people import stated_preferences
from ..numeric.arrays import Floats, Ints, Mask
from .cohorts import in_parts
from .feedback import Feedback
from .observations import USUAL_VARIANCE, BeliefCells, Observations, summed, tastes


@dataclass(frozen=True)
class PickSettings:
    #: A belief of 1 in a facet of average weight makes an item e² ≈ 7 times as likely to be picked.
    slope: float = 2.0
    #: The shape of the gamma prior: people's readiness to click differs by about a half.
    level_shape: float = 4.0
    #: One person's picks resemble each other, so that ten of them tell about as much as five people's.
    correlation: float = 0.1
    #: Rows for which a fit takes seconds. Beyond that, the items that were not picked are sampled,
    max_rows: int = 300_000
    #: at least so many for each occasion.
    min_alternatives: int = 20
    #: Positions past this one share its effect.
    max_position: int = 30
    #: Standard errors by which a value must stand out among its items' popularities to count as a taste.
    min_popularity_z: float = 3.0


SETTINGS = PickSettings()


@dataclass(frozen=True)
class Picks(Observations):
    """A row is an item that a person could pick."""

    design: sparse.csr_array  # [row, cell]: the log rate that a belief of 1 adds
    picked: Floats
    exposures: Floats  # how many displays or available items the row stands for
    position_effects: Floats  # 1 on average
    item_effects: Floats
    strata: Ints  # the same for those who fit the same stereotypes
    trust: Floats  # below 1 where its user picked much
    shape: float  # of the prior on a person's level; 0 leaves it free

    @classmethod
    def of(cls, kb: KnowledgeBase, feedback: Feedback) -> Self:
        knowledge, items = kb.knowledge, feedback.items
        rows = _available(kb, feedback) if feedback.displays is None else displays(feedback)
        users, item, picked, exposures = (
            rows[each].to_numpy() for each in ("user", "item", "picked", "seen")
        )
        shares = np.ones(len(items.rows)) if kb.catalogue is None else kb.catalogue.shares
        facets = {knowledge.values[value][0] for value in np.unique(items.values)}
        scores = (
            SETTINGS.slope * shares * tastes(knowledge)[items.values] * (len(facets) if kb.catalogue else 1)
        )
        has = sparse.csr_array((scores, (items.rows, items.values)), (len(items.ids), items.count))
        has.eliminate_zeros()
        own = has[item]
        cells, cell = BeliefCells.of(
            knowledge, feedback.people, users.repeat(np.diff(own.indptr)), own.indices
        )
        design = sparse.csr_array((own.data, cell, own.indptr), (len(users), len(cells)))
        owners = feedback.owners[users]
        trust = 1 / (1 + SETTINGS.correlation * np.maximum(np.bincount(owners, picked)[owners] - 1, 0))
        shape = 0.0 if feedback.displays is None else SETTINGS.level_shape
        none, strata = np.ones(len(users)), np.zeros(len(users), int)
        plain = cls(cells, users, design, picked, exposures, none, none, strata, trust, shape)
        if not design.nnz:
            return plain
        plain = replace(plain, strata=_strata(kb, cells)[cells.cohort_of[users]])
        score = design @ cells.beliefs(kb.compiled)
        return plain._with_effects(has.sign(), item, rows["position"].to_numpy(), score)

    def _with_effects(self, has: sparse.csr_array, items: Ints, positions: Ints, score: Floats) -> Self:
        """With what position and popularity explain, from a ridge regression.

        Items are random effects, whose spread is found by MacKay's updates. The values and the present score
        are in the regression so that tastes are not mistaken for either. A value keeps its effect out of the
        result only if its items agree on it, so one bestseller makes nothing a taste.
        """
        size, last = has.shape[0], SETTINGS.max_position
        parts = [sparse.eye_array(size, format="csr")[items], has[items], score[:, None]]
        parts.append(sparse.eye_array(last + 1, format="csr")[positions])
        model = replace(self, design=sparse.hstack(list(map(sparse.csr_array, parts)), "csr"))
        effects, spread = np.zeros(width := model.design.shape[1]), 0.7
        identity, bounds = sparse.eye_array(width, format="csr"), (effects - 8, effects + 8)
        for _ in range(4):
            prior = np.zeros(width), USUAL_VARIANCE / np.where(np.arange(width) < size, spread**2, 1)
            effects = model.fit(lambda each: (each, identity), effects, prior, bounds, 40)
            known = model.weights(effects)[:size]
            determined = (known / (known + prior[1][:size])).sum()
            spread = max(math.sqrt(effects[:size] @ effects[:size] / max(determined, 1e-9)), 0.01)
        values = effects[size : size + has.shape[1]]
        tasted = np.abs(values) * np.sqrt(has.sum(0)) >= SETTINGS.min_popularity_z * spread
        of_items, of_positions = (
            effects[:size] + has @ (values * ~tasted),
            np.exp(effects[-last - 1 :][positions]),
        )
        of_positions /= np.average(of_positions, weights=self.exposures)
        return replace(self, position_effects=of_positions, item_effects=np.exp(of_items)[items])

    @property
    def answers(self) -> Floats:
        return self.picked

    def _with_rows(self, cells: BeliefCells, kept: Mask) -> Self:
        columns = "users", "picked", "exposures", "position_effects", "item_effects", "strata", "trust"
        rows = {name: getattr(self, name)[kept] for name in columns}
        return replace(self, cells=cells, design=self.design[kept][:, : len(cells)], **rows)

    @cached_property
    def _totals(self) -> Floats:
        return np.bincount(self.users, self.picked * self.trust) + self.shape

    def _in_stratum(self, figures: Floats) -> Floats:
        return np.bincount(self.strata, figures).astype(float)[self.strata]

    def _rates(self, beliefs: Floats) -> tuple[Floats, Floats, Floats]:
        """By row, the rate at the usual level and the picks expected; by person, what the rates sum to."""
        rates = (
            self.trust
            * self.exposures
            * self.position_effects
            * self.item_effects
            * np.exp(self.design @ beliefs)
        )
        rates *= (self._in_stratum(self.picked * self.trust) + 1e-9) / self._in_stratum(rates)
        sums = np.bincount(self.users, rates) + self.shape + 1e-300
        return rates, rates * (self._totals / sums)[self.users], sums

    @cached_property
    def counts(self) -> Floats:
        """Answers are the picks made and expected. A pick is a like, and what was passed over is neutral."""
        chance = self._rates(np.zeros(len(self.cells)))[1] / self.trust
        rows = self.picked + chance, self.picked, self.exposures - self.picked, 0 * chance, chance
        return summed(np.array(rows), self.design, 0)

    def residuals(self, beliefs: Floats) -> tuple[float, Floats]:
        (rates, expected, sums), picked = self._rates(beliefs), self.picked * self.trust
        loss = self._totals @ np.log(sums) - picked @ np.log(rates)
        excess = picked - expected
        excess -= (
            rates * self._in_stratum(excess) / self._in_stratum(rates)
        )  # the usual level follows the beliefs
        return 2 * USUAL_VARIANCE * float(loss), USUAL_VARIANCE * (excess @ self.design)

    def weights(self, beliefs: Floats) -> Floats:
        expected, totals = self._rates(beliefs)[1], np.maximum(self._totals, 1e-9)
        rows = np.arange(len(expected))
        by_person = sparse.csr_array((expected, (self.users, rows)), (len(totals), len(rows))) @ self.design
        variances = summed(expected, self.design, 2) - summed(1 / totals, by_person, 2)
        # A value that all of a stratum's items have tells nothing. The regression of effects has no cells.
        if self.shape and self.design.shape[1] == len(self.cells):
            variances = np.minimum(variances, summed(expected, self.design, 2) * (1 - self._shares(expected)))
        return USUAL_VARIANCE * np.maximum(variances, 0)

    def _shares(self, expected: Floats) -> Floats:
        """By cell: the share of its stratum's expected picks that have its value."""
        cells, strata = self.cells, np.zeros(len(self.cells.people) + 1, int)
        strata[cells.cohort_of[self.users]] = self.strata
        strata, width = strata[cells.cohorts], int(cells.values.max(initial=0)) + 1
        pairs = np.unique(strata * width + cells.values, return_inverse=True)[1]
        having = np.bincount(pairs, summed(expected, self.design, 0))[pairs]
        return having / (np.bincount(self.strata, expected, 1)[strata] + 1e-9)

    def errors(self, beliefs: Floats) -> tuple[Floats, Floats]:
        """The Poisson deviance. That of purchases is taken within each person's own total."""
        rates, expected, _ = self._rates(beliefs)
        errors = (
            2 * USUAL_VARIANCE * special.kl_div(self.picked * self.trust, rates if self.shape else expected)
        )
        return errors, summed(errors, self.design, 0)


def _strata(kb: KnowledgeBase, cells: BeliefCells) -> Ints:
    """By cohort: a number for its set of active stereotypes."""
    parts = in_parts(cells.people, kb.compiled.values + len(kb.compiled.stereotypes))
    sets = [np.packbits(infer_all(kb.compiled, part, True).probabilities.T > 0, 1) for _, part in parts]
    return np.unique(np.vstack(sets), axis=0, return_inverse=True)[1]


def displays(feedback: Feedback) -> pl.DataFrame:
    """Columns user, item, position (from 0), and how often the item was `seen` and `picked` there.

    A click may replace the row of its display, or follow it. Picks from outside any list are left out.
    """
    assert feedback.displays is not None
    rating, position, keys = pl.col("rating"), pl.col("position"), ["user", "item", "answer"]
    rows = feedback.displays.with_columns(
        user=feedback.users, item=feedback.subjects, rating=feedback.ratings
    )
    rows = rows.with_columns(position.forward_fill().backward_fill().over(keys)).drop_nulls("position")
    picked = (rating > 0).sum() * (rating.min() >= 0)
    rows = rows.group_by(*keys, "position", maintain_order=True).agg(picked=picked, seen=(rating == 0).sum())
    # An item that was clicked and then bought was picked once.
    most = pl.when((pl.col("seen") > 0) | pl.col("answer").is_not_null()).then(pl.col("seen").clip(1))
    return rows.with_columns(pl.min_horizontal("picked", most).cast(pl.Float64)).with_columns(
        (position - position.min()).clip(0, SETTINGS.max_position).cast(pl.Int64),
        seen=pl.max_horizontal("seen", "picked", 1.0),
    )


def _available(kb: KnowledgeBase, feedback: Feedback) -> pl.DataFrame:
    """The same columns for purchases: each buyer's picks, and the other items that they may be offered.

    An item that they may not be offered now, such as one out of stock, is left out even if they picked it.
    """
    liked, size = feedback.where(feedback.scale.opinions(feedback.ratings) > 0), len(feedback.items.ids)
    bought = sparse.csr_array(
        (np.ones(len(liked), bool), (liked.users, liked.subjects)), (len(liked.people), size)
    )
    buyers, rng = np.unique(liked.users), np.random.default_rng(0)
    most = max(SETTINGS.max_rows // max(len(buyers), 1), SETTINGS.min_alternatives)
    codes = np.array(
        [kb.advice.items.codes[item] for item in feedback.items.ids] if kb.catalogue else [], int
    )
    parts = [np.zeros((4, 0))]
    for rows, people in in_parts(feedback.people.take(buyers), size + len(kb.knowledge.stereotypes)):
        allowed = np.ones((len(people), size), bool)
        if kb.catalogue:
            stated, models = stated_preferences(kb.reader, people), infer_all(kb.compiled, people, True)
            stated = np.zeros((len(people), 0)) if stated is None else stated
            allowed = np.array([each.allowed for each in kb.advice.filter.for_batch(people, models, stated)])
            allowed = allowed[:, codes]
        for user, own, picked in zip(buyers[rows], allowed, bought[buyers[rows]].toarray(), strict=True):
            picks, others = np.flatnonzero(own & picked), np.flatnonzero(own & ~picked)
            some = rng.choice(others, most, replace=False) if len(others) > most else others
            if len(picks):
                sizes = [len(picks), len(some)]
                flags, seen = np.repeat([[1, 0], [1, len(others) / max(len(some), 1)]], sizes, 1)
                parts.append(np.array([np.full(len(seen), user), np.append(picks, some), flags, seen]))
    found = pl.DataFrame(dict(zip(("user", "item", "picked", "seen"), np.hstack(parts), strict=True)))
    return found.with_columns(pl.col("user", "item").cast(pl.Int64), position=0)
