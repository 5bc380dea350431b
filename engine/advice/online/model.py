"""The click model on a catalogue: what the evidence and exploration add to one person's scores.

Items are explored by an upper confidence bound whose width differs from person to person (RandUCB).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...numeric.arrays import Floats, Mask
from ...numeric.csr import CSR
from ...numeric.hashing import mix, uniform
from ...text import counted, listing
from .kernels import as_seen, corrections, keenest_groups
from .posterior import BASE, PULL, TRUST, ItemFeatures, Posterior

_TWO_DRAWS = np.arange(2, dtype=np.uint64)


class Correction(NamedTuple):
    """By item, in the unit of the advisor's scores. Each is named like the kind of its reason."""

    distrust: Floats  # where the scores have failed to foretell what is chosen
    chosen: Floats  # by everybody
    chosen_among: Floats  # within the person's stereotypes
    unprompted: Floats
    explored: Floats  # the benefit of the doubt


class ClickModel:
    """Immutable. The posterior may have been fitted on an earlier catalogue."""

    def __init__(self, posterior: Posterior, items: ItemFeatures, seed: int) -> None:
        self.posterior, self.items, self.settings = posterior, items, (settings := posterior.settings)
        size, codes = len(items.own), np.array([items.codes.get(each, -1) for each in posterior.ids], int)
        places, codes = np.flatnonzero(codes >= 0), codes[codes >= 0]
        placed = sparse.csr_array((np.ones(len(codes)), (codes, places)), (size, len(posterior.ids)))
        own = placed * items.own[:, None]
        features = sparse.hstack([_in_columns(items, posterior), own], format="csr")
        overall, within = posterior.everybody, posterior.stereotypes
        weights = overall.weights.toarray()[0]
        self._shown, self._chosen, self._unprompted, information = (
            placed @ each
            for each in (
                posterior.shown,
                posterior.chosen,
                posterior.unprompted,
                overall.information.toarray()[0],
            )
        )
        self._effects, self._own_effects = features @ weights, own @ weights[len(posterior.values) :]
        #: [item, feature], [stereotype, feature], [feature, stereotype] and [stereotype, item]
        self._features, self._weights, self._by_feature, self._information = map(
            _for_kernels, (features, within.weights, within.weights.T, within.information @ placed.T)
        )
        self._item_features = features
        likes = np.arcsinh(self._unprompted)
        self._pulls = likes * max(posterior.coefficients[PULL], 0)
        # The doubt about an item's log-odds at the top of a list is a + b × score + c × score².
        spread = items.own**2 + 0.5 * (np.diff(items.shared.indptr) > 0)
        others = -(placed @ posterior.coupling)
        others[:, [BASE, PULL]] += np.column_stack([np.ones(size), likes])
        moved = others @ posterior.covariance
        variance = 1 / (1 / (spread * overall.sd**2) + information) + (moved * others).sum(1)
        self._doubt = variance, 2 * moved[:, TRUST], posterior.covariance[TRUST, TRUST]
        impressions = float(posterior.shown.sum())
        passed_over = 1 - float(posterior.chosen.sum()) / max(impressions, 1)
        growth = settings.optimism_growth * np.log1p(impressions / max(10 * size, 1))
        self._optimism = settings.optimism * passed_over**2 + growth
        #: The new items that are still owed a trial.
        self._untried: Mask = items.new & (self._shown < settings.trial_impressions)
        self._salt = mix(np.array([seed % 2**64], np.uint64)) + np.uint64(
            impressions // settings.redraw_after
        )

    @property
    def is_idle(self) -> bool:
        """Whether it would leave every score as it is."""
        return not (self.posterior.informed or self._pulls.any() or self._untried.any())

    def warm_up(self) -> None:
        """Compile or load the kernels, so that no request waits for that."""
        if len(zeros := np.zeros(len(self._shown))):
            as_seen(zeros, np.arange(1))
            self.correct(zeros, zeros, {}, zeros == 0, 0)
            self.cause("chosen_among", 0, True, {})

    def correct(
        self, scores: Floats, personal: Floats, stereotypes: Mapping[str, float], open_: Mask, key: int
    ) -> Correction:
        """For a person with these scores of all the items, of which their own words and history gave the
        part `personal`. `open_` marks what they may be offered, and `key` decides what is explored.
        """
        posterior, settings, chances = self.posterior, self.settings, self._chances(stereotypes)
        width, turn = uniform(mix(self._salt + np.uint64(key)) + _TWO_DRAWS).tolist()
        # Stereotypes overlap, so their effects neither add up in full nor merely repeat each other.
        rows, scale = chances.nonzero()[0], max(sum(stereotypes.values()), 1) ** -0.5
        person = CSR.of(np.array([0, len(rows)]), rows, chances[rows] * scale)
        effect = person.times_sparse(self._weights, self._by_feature.height)[0]
        # Where a stereotype does far worse than others, what it was not shown may be far better.
        shortfall = (chances * posterior.shortfall).max(initial=0)
        sd = max(posterior.stereotypes.sd, settings.shortfall_doubt * shortfall)
        trust = posterior.coefficients[TRUST]
        parts = corrections(  # on copies, since each type of array would be compiled anew
            scores.astype(float),
            personal.astype(float),
            (self._effects, self._item_features @ effect, self._pulls),
            self._doubt,
            person.times_sparse(self._information, len(scores))[0],
            sd**-2 if stereotypes else np.inf,
            2 * width * self._optimism * posterior.informed,
            trust,
            # While the scores deserve some trust, they keep their size and the rest is measured against them.
            max(trust, settings.least_trust),
            open_.copy(),
            np.flatnonzero(self._untried if turn < settings.trial_share else ()),
        )
        return Correction(*parts)

    def _chances(self, stereotypes: Mapping[str, float]) -> Floats:
        """The probability of each stereotype that the posterior knows."""
        groups = self.posterior.groups
        chances = np.zeros(len(groups) + 1)
        chances[[groups.get(name, -1) for name in stereotypes]] = list(stereotypes.values())
        return chances[:-1]

    def cause(self, kind: str, item: int, favours: bool, stereotypes: Mapping[str, float]) -> str:
        """The evidence behind one part of a `Correction`, in words."""
        posterior, sign, more = self.posterior, 1 if favours else -1, "more" if favours else "less"
        match kind:
            case "distrust":
                return "the knowledge counts less, as people's choices did not bear it out"
            case "chosen" if sign * self._own_effects[item] > 0:
                shown = counted(round(self._shown[item]), "time")
                return f"chosen {more} often than expected ({self._chosen[item]:,.0f} of {shown})"
            case "chosen":
                return f"items like it are chosen {more} often than expected"
            case "chosen_among":
                chances = sign * self._chances(stereotypes)
                groups, is_own = keenest_groups(
                    self._features, self._by_feature, item, chances, len(posterior.values)
                )
                among = listing(posterior.names[group] for group in groups)
                return f"{'' if is_own else 'items like it are '}chosen {more} often among {among}"
            case "unprompted":
                return f"{'liked' if favours else 'disliked'} by people who found it themselves"
        if self._untried[item]:
            return "it is new"
        return "it is not yet sure how well it does" if self._shown[item] else "it was never shown"


def _for_kernels(matrix: sparse.sparray) -> CSR:
    rows = sparse.csr_array(matrix)
    return CSR.of(rows.indptr, rows.indices, rows.data)


def _in_columns(items: ItemFeatures, posterior: Posterior) -> sparse.csr_array:
    """The items' shared features by the facet values that the posterior was fitted on."""
    if items.values is posterior.values:
        return items.shared
    fitted = {value: column for column, value in enumerate(posterior.values)}
    pairs = [(own, fitted[value]) for own, value in enumerate(items.values) if value in fitted]
    rows, columns = np.array(pairs, int).reshape(-1, 2).T
    return items.shared @ sparse.csr_array(
        (np.ones(len(rows)), (rows, columns)), (len(items.values), len(fitted))
    )
