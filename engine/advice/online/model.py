"""The click model: a Bayesian logistic regression whose prior mean is the advisor's score.

    log-odds of a reward = base + trust × score − slope × log(position)
                           + the effects of the item and of its facet values, for everybody
                           + the same within each of the person's stereotypes

The first two lines are fitted first, and each stereotype then to what they leave unexplained. Doubt is by
Laplace's approximation, and items are explored by an upper confidence bound of random width (RandUCB), so
that the people who come between two fits do not all try the same item.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import logit

from ...numeric.arrays import Floats, Ints
from .counts import Counts
from .regression import Trials, posterior_mode
from .settings import ClickSettings


class Correction(NamedTuple):
    """What the evidence adds to each item's standardised score, in the same unit."""

    trust: Floats  # for how well the scores have foretold rewards
    everybody: Floats
    stereotypes: Floats
    exploration: Floats  # the benefit of the doubt


class _Cells(NamedTuple):
    """Rows of the counts as arrays."""

    group: Ints
    item: Ints
    covariates: Floats  # 1, the mean score, and minus the mean depth
    shown: Floats
    successes: Floats


class _Effects(NamedTuple):
    """A row for each group of people."""

    weights: sparse.csr_array  # by item feature
    information: sparse.csr_array  # by item
    sd: float


class ClickModel:
    """Immutable. `values` has a row for each of the `items`, with a 1 for each of its facet values."""

    def __init__(
        self, counts: Counts, items: Sequence[str], values: sparse.csr_array, settings: ClickSettings
    ) -> None:
        self.settings, self._features = settings, _item_features(values)
        table = counts.table.join(
            pl.DataFrame({"item": items}, {"item": pl.String}).with_row_index("row"), "item"
        )
        table = table.filter(pl.col("shown") > 0)
        everybody, within = (table.filter(pl.col("stereotype").is_null() == side) for side in (True, False))
        names = within["stereotype"].unique().sort()
        self._groups = {name: row for row, name in enumerate(names)}
        # In this unit, rewards of any size vary as clicks would.
        squares, total = everybody.select("square", "reward").sum().row(0)
        unit = squares / total if total > 1e-9 else 1.0
        cells = _cells(everybody, np.zeros(len(everybody), int), unit)
        self._fit_everybody(cells)
        self._fit_stereotypes(_cells(within, names.search_sorted(within["stereotype"]).to_numpy(), unit))
        per_item = cells.shown.sum() / max(len(items), 1)
        self._optimism = settings.optimism + settings.optimism_growth * np.log1p(per_item / 10)

    def correct(
        self, scores: Floats, stereotypes: Mapping[str, float], rng: np.random.Generator
    ) -> Correction:
        """For a person with these standardised scores of all the items, and these stereotypes."""
        known = {self._groups[name]: weight for name, weight in stereotypes.items() if name in self._groups}
        rows, weights = list(known), np.fromiter(known.values(), float)
        # Stereotypes overlap, so their effects neither add up in full nor merely repeat each other.
        weights /= np.sqrt(max(sum(stereotypes.values()), 1))
        effects, information, sd = self._within
        within = self._features @ (weights @ effects[rows])
        variance = self._variance + 1 / (sd**-2 + weights @ information[rows])
        shared = np.stack([1 - self._explained[:, 0], scores - self._explained[:, 1], -self._explained[:, 2]])
        variance += ((self._covariance @ shared) * shared).sum(axis=0)
        bonus = np.sqrt(variance) * rng.uniform(0, 2 * self._optimism) * self._informed
        parts = (self._shared[1] - self.settings.trust) * scores, self._item_effects, within, bonus
        return Correction(*(part / self.settings.trust for part in parts))

    def _fit_everybody(self, cells: _Cells) -> None:
        settings, covariates = self.settings, cells.covariates
        prior = np.array([0, settings.trust, settings.position])
        prior_sd = np.array([settings.base_sd, settings.trust_sd, settings.position_sd])
        self._informed = bool(len(covariates))
        if self._informed:
            rate = (cells.successes.sum() + 0.5) / (cells.shown.sum() + 1)
            prior[0] = logit(rate) - np.average(covariates @ prior, weights=cells.shown)
        shift, effects, information = self._fit(cells, 1, covariates @ prior, settings.item_sd, prior_sd)
        self._shared = prior + shift
        self._item_effects = self._features @ effects.weights.toarray()[0]
        self._variance = 1 / (effects.sd**-2 + effects.information.toarray()[0])
        # The shared coefficients' covariance, with the items' effects integrated out (a Schur complement).
        weighted = covariates * information[:, None]
        cross = np.zeros((len(self._variance), 3))
        np.add.at(cross, cells.item, weighted)
        self._explained = cross * self._variance[:, None]
        precision = np.diag(prior_sd**-2) + covariates.T @ weighted - cross.T @ self._explained
        self._covariance = np.linalg.inv(precision)

    def _fit_stereotypes(self, cells: _Cells) -> None:
        offset = cells.covariates @ self._shared + self._item_effects[cells.item]
        _, self._within, _ = self._fit(
            cells, len(self._groups), offset, self.settings.stereotype_sd, np.empty(0)
        )

    def _fit(
        self, cells: _Cells, groups: int, offset: Floats, sd: float, shared_sd: Floats
    ) -> tuple[Floats, _Effects, Floats]:
        """The shifts of the first covariates, each group's effects, and each cell's information.

        The spread of the effects is estimated too, by MacKay's fixed point.
        """
        (items, width), shared = self._features.shape, len(shared_sd)
        entries = self._features[cells.item].tocoo()
        pairs, columns = np.unique(
            cells.group[entries.row].astype(np.int64) * width + entries.col, return_inverse=True
        )
        own = sparse.csr_array((entries.data, (entries.row, columns)), (len(offset), len(pairs)))
        features = sparse.hstack([sparse.csr_array(cells.covariates[:, :shared]), own], format="csr")
        trials, expected = Trials(cells.shown, cells.successes, offset), sd
        weights = np.zeros(features.shape[1])
        for last in (False, True):
            if len(offset):
                weights = posterior_mode(features, trials, np.append(shared_sd, np.full(len(pairs), sd)))
            information = trials.information(features @ weights)
            by_item = sparse.csr_array((information, (cells.group, cells.item)), (groups, items))
            if not last:
                determined = (by_item.data / (by_item.data + sd**-2)).sum()
                squares = weights[shared:] @ weights[shared:] + self.settings.prior_items * expected**2
                sd = float(np.sqrt(squares / (determined + self.settings.prior_items)))
        effects = sparse.csr_array((weights[shared:], divmod(pairs, width)), (groups, width))
        return weights[:shared], _Effects(effects, by_item, sd), information


def _item_features(values: sparse.csr_array) -> sparse.csr_array:
    """Rows of length 1: half of an item's effect is its own, and half is shared through its facet values."""
    counts = np.diff(values.indptr)
    shared = sparse.diags_array(np.sqrt(0.5 / np.maximum(counts, 1))) @ values
    return sparse.hstack([shared, sparse.diags_array(np.sqrt(np.where(counts, 0.5, 1)))], format="csr")


def _cells(table: pl.DataFrame, group: Ints, unit: float) -> _Cells:
    shown, score, depth, reward = table.select("shown", "score", "depth", "reward").to_numpy().T
    covariates = np.column_stack([np.ones(len(shown)), score / shown, -depth / shown])
    return _Cells(group, table["row"].to_numpy(), covariates, shown, np.clip(reward / unit, 0, shown))
