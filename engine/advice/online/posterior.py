"""Fits the click model: a Bayesian logistic regression whose prior mean is the advisor's score.

    log-odds of a reward = base + trust × score − slope × log(position) + pull × asinh(unprompted likes)
                           + the effects of the item and of its facet values, for everybody
                           + the same within each of the person's stereotypes

The first two lines are fitted first, and each stereotype then to what they leave unexplained. The spread of
the effects is estimated from the counts too, and doubt is by Laplace's approximation. Only the items in the
counts take part, so the work grows with neither the catalogue nor the length of the log.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import logit

from ...numeric.arrays import Floats, Ints, Mask
from .counts import ClickCounts
from .regression import TrialGroups, posterior_mode
from .settings import ClickSettings

BASE, TRUST, SLOPE, PULL = range(4)  # places among the shared coefficients


class ItemFeatures(NamedTuple):
    """The items as the click model sees them. An effect weighs those of its values and its own."""

    codes: Mapping[str, int]
    values: Sequence[tuple[str, str]]
    shared: sparse.csr_array  # [item, facet value]
    own: Floats
    new: Mask  # those of which the advisor's score knows little

    @classmethod
    def of(
        cls,
        codes: Mapping[str, int],
        values: Sequence[tuple[str, str]],
        having: sparse.csr_array,
        new: Mask,
        settings: ClickSettings,
    ) -> "ItemFeatures":
        """Half of the variance of an item's effect is its own, and half is shared through its values."""
        counts = np.diff(having.indptr)
        shares = np.sqrt(0.5 / np.maximum(counts, 1)).repeat(counts)
        shared = sparse.csr_array((shares, having.indices, having.indptr), having.shape)
        own = np.where(new, settings.new_spread, np.sqrt(np.where(counts, 0.5, 1)))
        return cls(codes, values, shared, own, new)


class Effects(NamedTuple):
    """A row for each group of people."""

    weights: sparse.csr_array  # by facet value, and then by item
    information: sparse.csr_array  # by item
    sd: float


class _Cells(NamedTuple):
    """Rows of the counts as arrays."""

    group: Ints
    item: Ints
    covariates: Floats  # [cell, shared coefficient]
    shown: Floats
    successes: Floats


class Posterior:
    """Immutable. Its arrays are by the places of `ids`: the items that the counts and the catalogue share."""

    def __init__(self, counts: ClickCounts, items: ItemFeatures, settings: ClickSettings) -> None:
        self.settings, self.values = settings, items.values
        self.ids: list[str] = [each for each in counts.table["item"].unique().sort() if each in items.codes]
        codes = np.array([items.codes[each] for each in self.ids], int)
        own = sparse.diags_array(items.own[codes], shape=(len(codes),) * 2)
        self._features = sparse.hstack([items.shared[codes], own], format="csr")
        self._spread = self._features.power(2).sum(1)
        table = counts.table.with_columns(pl.col("item").cast(pl.Enum(self.ids), strict=False).to_physical())
        table = table.drop_nulls("item").sort("stereotype", "item", "stratum")
        self.names = names = table["stereotype"].drop_nulls().unique(maintain_order=True).to_list()
        self.groups: dict[str, int] = {name: row for row, name in enumerate(names)}
        group = table["stereotype"].cast(pl.Enum(names)).to_physical().cast(pl.Int64).fill_null(-1).to_numpy()
        item, overall = table["item"].to_numpy().astype(int), group < 0
        sums = {name: table[name].to_numpy() for name in table.columns[3:]}
        self.shown, self.chosen, self.unprompted, reward, square = (
            np.bincount(item[overall], sums[name][overall], len(codes))
            for name in ("shown", "chosen", "unprompted", "reward", "square")
        )
        #: Until something was chosen, nothing says that clicks are reported at all.
        self.informed = bool(reward.sum() > 1e-9)
        # In this unit, rewards of any size vary as clicks would.
        unit = square.sum() / reward.sum() if self.informed else 1.0

        def cells(kept: Mask) -> _Cells:
            kept = kept & (sums["shown"] > 0) & self.informed
            shown, score, depth, reward = (sums[name][kept] for name in ("shown", "score", "depth", "reward"))
            likes = np.arcsinh(self.unprompted[item[kept]])
            covariates = np.column_stack([np.ones(len(shown)), score / shown, -depth / shown, likes])
            return _Cells(
                group[kept].clip(0), item[kept], covariates, shown, np.clip(reward / unit, 0, shown)
            )

        self._fit_everybody(cells(overall))
        within = cells(~overall)
        effects = self._features @ self.everybody.weights.toarray()[0]
        offset = within.covariates @ self.coefficients + effects[within.item]
        _, self.stereotypes, _ = self._fit(within, len(names), offset, settings.stereotype_sd, np.empty(0))
        shown, successes = (
            np.bincount(within.group, each, len(names)) for each in (within.shown, within.successes)
        )
        usual, prior = shown * reward.sum() / unit / max(self.shown.sum(), 1), settings.prior_choices
        #: By stereotype: how much less its people choose than everybody does, as the log of the ratio.
        self.shortfall: Floats = np.log((usual + prior) / (successes + prior)).clip(0)

    def _fit_everybody(self, cells: _Cells) -> None:
        settings, covariates = self.settings, cells.covariates
        prior = np.array([0, settings.trust, settings.position, settings.pull])
        prior_sd = np.array([settings.base_sd, settings.trust_sd, settings.position_sd, settings.pull_sd])
        if len(covariates):
            rate = (cells.successes.sum() + 0.5) / (cells.shown.sum() + 1)
            prior[BASE] = logit(rate) - np.average(covariates @ prior, weights=cells.shown)
        shift, self.everybody, information = self._fit(
            cells, 1, covariates @ prior, settings.item_sd, prior_sd
        )
        self.coefficients: Floats = prior + shift
        #: Of each item's effect, were the shared coefficients known.
        self.variance: Floats = 1 / (
            1 / (self._spread * self.everybody.sd**2) + self.everybody.information.toarray()[0]
        )
        # The shared coefficients' covariance, with the items' effects integrated out (a Schur complement).
        weighted = covariates * information[:, None]
        cross = np.column_stack([np.bincount(cells.item, each, len(self.ids)) for each in weighted.T])
        #: [item, coefficient]: how far the item's effect falls when the coefficient rises by 1.
        self.coupling: Floats = cross * self.variance[:, None]
        precision = np.diag(prior_sd**-2) + covariates.T @ weighted - cross.T @ self.coupling
        self.covariance: Floats = np.linalg.inv(precision)

    def _fit(
        self, cells: _Cells, groups: int, offset: Floats, sd: float, shared_sd: Floats
    ) -> tuple[Floats, Effects, Floats]:
        """The shifts of the first coefficients, each group's effects, and each cell's information.

        The spread of the effects is revised once, by MacKay's fixed point.
        """
        (items, width), shared, rows = self._features.shape, len(shared_sd), len(offset)
        entries = self._features[cells.item]
        groups_of = cells.group.astype(np.int64).repeat(np.diff(entries.indptr))
        pairs, columns = np.unique(groups_of * width + entries.indices, return_inverse=True)
        features = sparse.csr_array((entries.data, columns, entries.indptr), (rows, len(pairs)))
        if shared:
            features = sparse.hstack([sparse.csr_array(cells.covariates), features], format="csr")
        trials, weights = TrialGroups(cells.shown, cells.successes, offset), np.zeros(features.shape[1])
        for last in (False, True):
            weights = posterior_mode(features, trials, np.append(shared_sd, np.full(len(pairs), sd)), weights)
            information = trials.information(features @ weights)
            by_item = sparse.csr_array((information, (cells.group, cells.item)), (groups, items))
            if not last:
                evidence, prior = by_item.data * self._spread[by_item.indices], self.settings.prior_items
                squares = weights[shared:] @ weights[shared:] + prior * sd**2
                sd = float(np.sqrt(squares / ((evidence / (evidence + sd**-2)).sum() + prior)))
        effects = sparse.csr_array((weights[shared:], divmod(pairs, max(width, 1))), (groups, width))
        return weights[:shared], Effects(effects, by_item, sd), information
