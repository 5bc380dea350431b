"""The sources' scores for some people, weighed as the policy says, and their sum."""

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.hashing import Keys
from ..threads import lazy
from .adjustments import Adjustment, adjustments
from .model import AdviceModel
from .regression import SLOPE, logistic
from .requests import Requests


class Blend:
    """Rated and unrated items have weights of their own, so each range of items is scored apart."""

    def __init__(self, model: AdviceModel, requests: Requests) -> None:
        self.model, self.requests, self.queries = model, requests, requests.queries
        rated, size, decisions = model.items.rated, len(model.items), requests.decisions
        #: The rated items, and the others.
        self.ranges = slice(0, rated), slice(rated, size)
        #: [range, person, term]
        self.weights = decisions[0].weights[:, None]
        if len(decisions) > 1:
            self.weights = np.stack([each.weights for each in decisions], 1)
        #: Whether the sum stands for log-odds, and a score is the chance that they give.
        self.calibrated = model.knowledge.goal == "liked" and rated > 0

    def speaking(self, kind: int) -> list[str]:
        """The sources that have a weight for somebody, in one range of items."""
        decisions, items = self.requests.decisions, self.ranges[kind]
        named = {name for each in {own.speaking[kind] for own in decisions} for name in each}
        return [name for name in self.model.ensemble.spans if name in named and items.start < items.stop]

    def part(self, source: str, kind: int) -> Floats:
        """[person, item of a range]: what a source adds."""
        ensemble = self.model.ensemble
        weights = self.weights[kind, :, ensemble.spans[source]]
        return ensemble.sources[source].score(self.queries, weights, self.ranges[kind])

    @lazy
    def parts(self) -> list[dict[str, Floats]]:
        """For each range, what each source adds."""
        return [{source: self.part(source, kind) for source in self.speaking(kind)} for kind in (0, 1)]

    @lazy
    def open(self) -> Mask:
        """[person, item]: what is allowed, and not in the history. With `repeat`, not among its dislikes."""
        open_, known = (
            np.array([each.allowed for each in self.requests.eligibilities]),
            self.queries.histories,
        )
        if self.model.knowledge.offers.repeat:
            known = known.where(self.queries.scale.opinions(known.values) < 0)
        open_[known.row_indices(), known.columns] = False
        return open_

    @lazy
    def sums(self) -> Floats:
        """[person, item]"""
        sums = np.zeros((self.queries.count, len(self.model.items)), self.weights.dtype)
        for items, parts in zip(self.ranges, self.parts, strict=True):
            own = sums[:, items]
            for part in parts.values():
                own += part
        # Rounding makes equal items tie, whatever the order of the sum.
        return sums if self.model.items.rated else sums.round(12)

    @lazy
    def scores(self) -> Floats:
        """[person, item]: the sums; under goal: liked, the chances."""
        if not self.calibrated:
            return self.sums
        items = np.arange(len(self.model.items))[None]
        return logistic(self._intercepts(items) + SLOPE * self.sums)

    @lazy
    def keys(self) -> Keys:
        return self.requests.keys()

    @lazy
    def adjustments(self) -> list[Adjustment]:
        return adjustments(self)

    @lazy
    def totals(self) -> Floats:
        """[person, item]: the scores with their adjustments, by which lists are made."""
        return sum((each.parts for each in self.adjustments), self.scores)

    def _intercepts(self, items: Ints) -> Floats:
        both = np.array([each.intercepts for each in self.requests.decisions], np.float32)
        return np.where(items < self.model.items.rated, both[:, :1], both[:, 1:])

    def shares(self, items: Ints) -> tuple[dict[str, Floats], Floats | None, Floats | None]:
        """For the items [person, place]: what each source adds to their scores.

        Under goal: liked, a score is a base chance plus these parts. The two other results are then that
        base, and the factor that turned each part of the log-odds into a part of the chance.
        """
        rows, rated = np.arange(len(items))[:, None], self.model.items.rated
        is_rated = items < rated
        if is_rated.all():
            shares = {source: part[rows, items] for source, part in self.parts[0].items()}
        else:
            shares = {}
            for parts, inside, first in zip(self.parts, (is_rated, ~is_rated), (0, rated), strict=True):
                for source, part in parts.items():
                    shares[source] = shares.get(source, 0) + part[rows, (items - first) * inside] * inside
        if not self.calibrated:
            return shares, None, None
        base, factors = self.factors(items)
        return {source: part * factors for source, part in shares.items()}, base, factors

    def factors(self, items: Ints) -> tuple[Floats, Floats]:
        """Under goal: liked, the last two results of `shares`."""
        rows = np.arange(self.queries.count)[:, None]
        base, sums = logistic(self._intercepts(items)), self.sums[rows, items]
        factors = SLOPE * base * (1 - base)
        np.divide(self.scores[rows, items] - base, sums, out=factors, where=np.abs(sums) > 1e-4)
        return base, factors
