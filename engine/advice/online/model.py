"""The click model on a catalogue: what the evidence and exploration add to one person's scores.

The model sees a score as asinh(its standard deviations from the person's mean), since scores have a long
tail and log-odds do not. Its corrections are mapped back, so that without evidence no score moves.
Items are explored by an upper confidence bound whose width differs from person to person (RandUCB).
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...numeric.arrays import Floats, Mask
from ...numeric.hashing import mix, uniform
from ...text import counted, listing
from .posterior import BASE, PULL, TRUST, Effects, ItemFeatures, Posterior


class ScoreScale(NamedTuple):
    """Between one person's scores and the model's."""

    mean: float
    sd: float

    @classmethod
    def of(cls, scores: Floats) -> "ScoreScale":
        """Where all scores are equal, a tenth of a full belief stands in for their spread."""
        sd = float(scores.std(dtype=float)) if len(scores) else 0
        return cls(float(scores.sum(dtype=float)) / max(len(scores), 1), sd if sd > 1e-7 else 0.1)

    def inward(self, scores: Floats) -> Floats:
        return np.arcsinh((scores - self.mean) / self.sd)

    def outward(self, seen: Floats, within: Floats) -> Floats:
        """The inverse. Beyond the range of `within` it goes on straight, to keep scores in proportion."""
        inside = seen.clip(within.min(), within.max())
        scores: Floats = self.mean + self.sd * (np.sinh(inside) + (seen - inside) * np.cosh(inside))
        return scores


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
        #: [item, fitted item]
        self._placed = sparse.csr_array((np.ones(len(codes)), (codes, places)), (size, len(posterior.ids)))
        own = self._placed * items.own[:, None]
        self._features = sparse.hstack([_in_columns(items, posterior), own], format="csr")
        self._shown, self._chosen, self._unprompted, information = (
            self._placed @ each
            for each in (
                posterior.shown,
                posterior.chosen,
                posterior.unprompted,
                posterior.everybody.information.toarray()[0],
            )
        )
        self._effects = self._features @ posterior.everybody.weights.toarray()[0]
        likes = np.arcsinh(self._unprompted)
        self._pulls = likes * max(posterior.coefficients[PULL], 0)
        # The doubt about an item's log-odds at the top of a list is a + b × score + c × score².
        spread = items.own**2 + 0.5 * (np.diff(items.shared.indptr) > 0)
        others = -(self._placed @ posterior.coupling)
        others[:, [BASE, PULL]] += np.column_stack([np.ones(size), likes])
        moved = others @ posterior.covariance
        variance = 1 / (1 / (spread * posterior.everybody.sd**2) + information) + (moved * others).sum(1)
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

    def correct(
        self, scores: Floats, personal: Floats, stereotypes: Mapping[str, float], open_: Mask, key: int
    ) -> Correction:
        """For a person with these scores of all the items, of which their own words and history gave the
        part `personal`. `open_` marks what they may be offered, and `key` decides what is explored.
        """
        posterior, settings, scale = self.posterior, self.settings, ScoreScale.of(scores)
        seen, zeros = scale.inward(scores), np.zeros(len(scores))
        width, turn = uniform(np.add(mix(self._salt + np.uint64(key)), np.arange(2, dtype=np.uint64)))
        within, variance = self._within(stereotypes)
        constant, linear, square = self._doubt
        bonus = np.sqrt(np.maximum(variance + constant + seen * (linear + seen * square), 0))
        bonus *= 2 * width * self._optimism * posterior.informed
        # While the scores deserve some trust, they keep their size and the rest is measured against them.
        trust = posterior.coefficients[TRUST]
        unit, distrust = max(trust, settings.least_trust), zeros
        if trust < unit:
            distrust = (trust - unit) * np.arcsinh(
                (scores - personal - np.mean(scores - personal)) / scale.sd
            )
        parts = np.array([distrust, self._effects, within, self._pulls, bonus - bonus.min()]) / unit
        total = seen + parts.sum(0)
        if turn < settings.trial_share and len(untried := np.flatnonzero(self._untried & open_)):
            item = untried[total[untried].argmax()]
            parts[-1, item] += (lift := total[open_].max() - total[item] + 0.01)
            total[item] += lift
        # Each part takes its share of the change on the advisor's scale.
        change = total - seen
        slopes = scale.sd * np.cosh(seen)
        np.divide(scale.outward(total, seen) - scores, change, out=slopes, where=np.abs(change) > 1e-3)
        return Correction(*(parts * slopes))

    def _within(self, stereotypes: Mapping[str, float]) -> tuple[Floats, Floats]:
        """Each item's effect within these stereotypes, and its variance."""
        (effects, information, sd, _), groups = self.posterior.stereotypes, self.posterior.groups
        rows = np.array([groups[name] for name in stereotypes if name in groups], int)
        chances = np.array([chance for name, chance in stereotypes.items() if name in groups], float)
        # Where a stereotype does far worse than others, what it was not shown may be far better.
        sd = (self.settings.shortfall_doubt * chances * self.posterior.shortfall[rows]).max(initial=sd)
        # Stereotypes overlap, so their effects neither add up in full nor merely repeat each other.
        weights = chances / np.sqrt(max(sum(stereotypes.values()), 1))
        effect, known = (matrix[rows].T @ weights for matrix in (effects, information))
        return self._features @ effect, bool(stereotypes) / (sd**-2 + self._placed @ known)

    def cause(self, kind: str, item: int, favours: bool, stereotypes: Mapping[str, float]) -> str:
        """The evidence behind one part of a `Correction`, in words."""
        posterior, sign, more = self.posterior, 1 if favours else -1, "more" if favours else "less"
        shown, times = self._shown[item], counted(round(self._shown[item]), "time")
        match kind:
            case "distrust":
                return "the knowledge counts less, as people's choices did not bear it out"
            case "chosen" if sign * self._split(posterior.everybody, [0], item)[1][0] > 0:
                return f"chosen {more} often than expected ({self._chosen[item]:,.0f} of {times})"
            case "chosen":
                return f"items like it are chosen {more} often than expected"
            case "chosen_among":
                known = [name for name in stereotypes if name in posterior.groups]
                whole, own = self._split(
                    posterior.stereotypes, [posterior.groups[name] for name in known], item
                )
                parts = (sign * whole * [stereotypes[name] for name in known]).tolist()
                first = sorted((at for at, part in enumerate(parts) if part > 0), key=lambda at: -parts[at])[
                    :2
                ]
                subject = "" if all(sign * own[at] > 0 for at in first) else "items like it are "
                return f"{subject}chosen {more} often among {listing(known[at] for at in first)}"
            case "unprompted":
                return f"{'liked' if favours else 'disliked'} by people who found it themselves"
        if self._untried[item]:
            return "it is new"
        return "it is not yet sure how well it does" if shown else "it was never shown"

    def _split(self, effects: Effects, groups: list[int], item: int) -> tuple[Floats, Floats]:
        """An item's effect in each group, and the part that is its own and not of its facet values."""
        features, keys = self._features, effects.keys
        if not len(keys):
            return np.zeros(len(groups)), np.zeros(len(groups))
        row = slice(*features.indptr[item : item + 2])
        columns = features.indices[row]
        wanted = np.array(groups, np.int64)[:, None] * features.shape[1] + columns
        places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        parts = features.data[row] * effects.weights.data[places] * (keys[places] == wanted)
        return parts.sum(1), parts[:, columns >= len(self.posterior.values)].sum(1)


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
