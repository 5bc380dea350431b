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
        self.model, self.requests = model, requests
        self.queries, self.decision, rated = requests.queries, requests.decision, model.items.rated
        #: The rated items, and the others.
        self.ranges = slice(0, rated), slice(rated, len(model.items.ids))
        #: Whether the sum stands for log-odds, and a score is the chance that they give.
        self.calibrated = model.knowledge.goal == "liked" and rated > 0

    @lazy
    def parts(self) -> list[dict[str, Floats]]:
        """For each range, what each source adds: [person, item], or one row for everybody."""
        sources = self.model.ensemble.sources
        parts: list[dict[str, Floats]] = [{}, {}]
        for found, items, speaking in zip(parts, self.ranges, self.decision.speaking, strict=True):
            for name, weights in speaking.items():
                part = sources[name].score(self.queries, weights, items)
                found[name] = part if part.ndim == 2 else part[None]
        return parts

    @lazy
    def open(self) -> Mask:
        """[person, item]: what is allowed, and not in the history. With `repeat`, not among its dislikes."""
        open_ = np.array([each.allowed for each in self.requests.eligibilities])
        if len((known := self.queries.histories).columns):
            if self.model.knowledge.offers.repeat:
                known = known.where(self.queries.scale.opinions(known.values) < 0)
            open_[known.row_indices() if len(open_) > 1 else 0, known.columns] = False
        return open_

    @lazy
    def sums(self) -> Floats:
        """[person, item]"""
        sums = np.empty((self.queries.count, self.ranges[1].stop), self.decision.weights.dtype)
        for items, parts in zip(self.ranges, self.parts, strict=True):
            if items.start < items.stop:
                addends: list[Floats | int] = [*parts.values(), *[0] * (2 - len(parts))]
                own = np.add(addends[0], addends[1], out=sums[:, items])
                for part in addends[2:]:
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
        return np.where(items < self.model.items.rated, *map(np.float32, self.decision.intercepts))

    def shares(self, items: Ints) -> tuple[dict[str, Floats], Floats | None, Floats | None]:
        """For the items [person, place]: what each source adds to their scores.

        Under goal: liked, a score is a base chance plus these parts. The two other results are then that
        base, and the factor that turned each part of the log-odds into a part of the chance.
        """
        rated, (of_rated, of_others) = self.model.items.rated, self.parts
        if not rated or rated == self.ranges[1].stop or items.max() < rated:
            shares = {name: _at(part, items) for name, part in (of_rated if rated else of_others).items()}
        else:
            shares = {
                name: np.zeros(items.shape)
                for name in self.model.ensemble.spans
                if name in of_rated | of_others
            }
            for parts, inside, first in ((of_rated, items < rated, 0), (of_others, items >= rated, rated)):
                for name, part in parts.items():
                    shares[name] += _at(part, (items - first) * inside) * inside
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


def _at(part: Floats, items: Ints) -> Floats:
    """Each person's own of the items [person, place]."""
    return part.take(items) if len(part) == 1 else np.take_along_axis(part, items, 1)
