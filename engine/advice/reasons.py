"""Lists as recommendations: each item with the source that is named for it, and its reasons."""

from itertools import compress
from operator import ge

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..recommendation import Reason, Recommendation
from .adjustments import BOOST, EVIDENCE, EXPLORATION, Adjustment
from .blend import Blend
from .ranking import Lists
from .settings import SETTINGS
from .sources.base import ItemReasons

NOTHING = Reason("none", "nothing that is known speaks for or against it", 0.0)
UNLIKED = Reason("none", "nobody who rated it liked it", 0.0)


class Explainer:
    def __init__(self, blend: Blend, lists: Lists) -> None:
        self.blend, self.lists, self.model = blend, lists, blend.model
        #: [person, place]: what each source adds; and under goal: liked, to which base chance.
        self.shares, self.base, self._factors = blend.shares(np.maximum(lists.items, 0))
        self._adjusted = self._adjustments() if blend.adjustments else []
        credit = dict(self.shares)
        for adjustment, parts, decisive in self._adjusted:
            if adjustment.source != BOOST:
                credit[adjustment.source] = credit.get(adjustment.source, 0) + parts * decisive
        #: Those that can be named. The last two stand in where no source speaks, and for a shared account.
        self.names = [*credit, "stereotypes", blend.decision.account_source]
        #: [person, place]: the source that is named, as a place in `names`.
        self.sources = self._credited(credit)
        for person, (_, reasons) in lists.shared.items():
            self.sources[person, : len(reasons)] = len(self.names) - 1

    def _credited(self, credit: dict[str, Floats]) -> Ints:
        """The source that lifts each item most.

        Popularity is named only where no other source lifts it noticeably. Where the score is below 0,
        the source that lowers it most is named.
        """
        items, scores, _ = self.lists
        if not credit:
            return np.zeros(items.shape, np.int64)
        parts = np.array(list(credit.values()))
        lifts = parts.copy()
        if "popular" in credit:
            lifts[self.names.index("popular")] *= SETTINGS.noticeable
        credited: Ints = lifts.argmax(0)
        lifted = (np.maximum.reduce(lifts) > 0) & (scores >= 0)
        if np.count_nonzero(lifted) == lifted.size:
            return credited
        idle = self.names.index("stereotypes")
        popular = self.names.index("popular") if "popular" in credit else idle
        usual = np.where(items < self.model.items.rated, popular, idle)
        return np.where(lifted, credited, np.where(parts.any(0), parts.argmin(0), usual))

    def _adjustments(self) -> list[tuple[Adjustment, Floats, Mask]]:
        """Each with its parts [person, place], and where it counts. Exploration does where an item owes it
        its place: that is, where one that ranks lower would pass it otherwise.
        """
        blend, (items, scores, _), found = self.blend, self.lists, []
        for each in blend.adjustments:
            parts = np.take_along_axis(each.parts, np.maximum(items, 0), 1)
            decisive = np.ones(parts.shape, bool)
            if each.source == EXPLORATION:
                plain = np.where(blend.open, blend.totals - each.parts, -np.inf)
                below = plain.max(1, where=blend.totals < scores.min(1, keepdims=True), initial=-np.inf)
                listed = np.column_stack([scores - parts, below])
                decisive = np.maximum.accumulate(listed[:, :0:-1], 1)[:, ::-1] > listed[:, :-1] + 1e-9
            found.append((each, parts, decisive))
        return found

    def adjusted(self, person: int, place: int, bar: float) -> list[tuple[str, Reason]]:
        """The adjustments of one score that pass a bar, each with its source. A boost always does."""
        item, found = int(self.lists.items[person, place]), []
        for (source, kind, _, cause), parts, decisive in self._adjusted:
            part, counts = float(parts[person, place]), decisive[person, place]
            if abs(part) > (0 if source != EVIDENCE and counts else bar):
                found.append((source, Reason(kind if counts else "doubt", cause(person, item), part)))
        return found

    def recommendations(self, person: int) -> list[Recommendation]:
        """Reasons come source by source, first those of the source that is named."""
        ids, codes = self.model.items.ids, [code for code in self.lists.items[person].tolist() if code >= 0]
        sources = map(self.names.__getitem__, self.sources[person].tolist())
        scores, trifle = self.lists.scores[person].tolist(), SETTINGS.trifle * bool(self.model.items.rated)
        bars = [trifle * abs(score) for score in scores[: len(codes)]]
        told = self.reasons(person, bars)
        eligibility, found = self.blend.requests.eligibilities[person], []
        shared = self.lists.shared[person][1] if person in self.lists.shared else ()
        for place, (code, score, source) in enumerate(zip(codes, scores, sources, strict=False)):
            if place < len(shared) and shared[place]:
                because = list(shared[place])
            else:
                first = source if source in told else "cf"  # which explains a shared account's items best
                because = []
                for other, reasons in told.items():
                    if other == first:
                        because[:0] = reasons[place]
                    else:
                        because += reasons[place]
            if self._adjusted:
                added = sorted(self.adjusted(person, place, bars[place]), key=lambda each: -each[1].weight)
                because[:0] = [each for own, each in added if own == source]
                because += [each for own, each in added if own != source]
            if not because:
                because.append(UNLIKED if source == "popular" else NOTHING)
            if eligibility.has_unchecked:
                because += eligibility.unchecked(code)
            found.append(Recommendation._make((ids[code], score, source, tuple(because))))
        return found

    def reasons(self, person: int, bars: list[float]) -> dict[str, ItemReasons]:
        """By source, for each place of a person's list that has a bar: the main parts, if they pass it."""
        items, rated, factors = self.lists.items[person, : len(bars)], self.model.items.rated, self._factors
        # The sources' parts are those of the log-odds, where a score is a chance.
        scaled = bars if factors is None else (bars / factors[person, : len(bars)].clip(1e-12)).tolist()
        unrated, told = [code >= rated for code in items.tolist()], {}
        for source, shares in self.shares.items():
            # Terms may cancel, so even a part of 0 is explained where nothing counts as a trifle.
            wanted = list(map(ge, map(abs, shares[person].tolist()), bars))
            found: ItemReasons = [[]] * len(bars)
            for kind in set(compress(unrated, wanted)):
                places = [place for place, own in enumerate(unrated) if own == kind and wanted[place]]
                if len(places) == len(bars):
                    found = self._explained(source, person, kind, items, scaled)
                    continue
                some = self._explained(
                    source, person, kind, items.take(places), [scaled[at] for at in places]
                )
                for place, reasons in zip(places, some, strict=True):
                    found[place] = reasons
            told[source] = found if factors is None else list(map(_scaled, found, factors[person].tolist()))
        return told

    def _explained(
        self, source: str, person: int, unrated: bool, items: Ints, bars: list[float]
    ) -> ItemReasons:
        if (weights := self.blend.decision.speaking[unrated].get(source)) is None:
            return [[] for _ in bars]
        return self.model.ensemble.sources[source].explain(self.blend.queries, person, weights, items, bars)


def _scaled(reasons: list[Reason], factor: float) -> list[Reason]:
    return [Reason(kind, name, weight * factor) for kind, name, weight in reasons]
