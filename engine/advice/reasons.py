"""Lists as recommendations: each item with the source that is named for it, and its reasons."""

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..recommendation import Reason, Recommendation
from .adjustments import BOOST, EVIDENCE, EXPLORATION, Adjustment
from .blend import Blend
from .ranking import Lists, credited_sources
from .settings import SETTINGS
from .sources.base import ItemReasons

NOTHING = Reason("none", "nothing that is known speaks for or against it", 0.0)
UNLIKED = Reason("none", "nobody who rated it liked it", 0.0)


class Explainer:
    def __init__(self, blend: Blend, lists: Lists) -> None:
        self.blend, self.lists, self.model = blend, lists, blend.model
        #: [person, place]: what each source adds; and under goal: liked, to which base chance.
        self.shares, self.base, self._factors = blend.shares(np.maximum(lists.items, 0))
        self._adjusted = self._adjustments() if blend.adjustments and lists.items.size else []
        credit = dict(self.shares)
        for adjustment, parts, decisive in self._adjusted:
            if adjustment.source != BOOST:
                credit[adjustment.source] = credit.get(adjustment.source, 0) + parts * decisive
        self.names = [*self.model.source_names, *(name for name in (EVIDENCE, EXPLORATION) if name in credit)]
        #: [person, place]: the source that is named, as a place in `names`.
        self.sources = credited_sources(blend, lists, credit, self.names)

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
        items, names = self.model.items, self.names
        codes = [code for code in self.lists.items[person].tolist() if code >= 0]
        scores, sources = self.lists.scores[person].tolist(), self.sources[person].tolist()
        trifle = SETTINGS.trifle * bool(items.rated)
        bars = [trifle * abs(score) for score in scores[: len(codes)]]
        told = {source: self.reasons(source, person, bars) for source in self.shares}
        shared = self.lists.shared[person][1] if person in self.lists.shared else ()
        unchecked, found = self.blend.requests.eligibilities[person].unchecked, []
        for place, code in enumerate(codes):
            source = names[sources[place]]
            because = [*shared[place]] if place < len(shared) else []
            if not because:
                first = source if source in told else "cf"  # which explains a shared account's items best
                for other, reasons in told.items():
                    because = reasons[place] + because if other == first else because + reasons[place]
            if self._adjusted:
                added = sorted(self.adjusted(person, place, bars[place]), key=lambda each: -each[1].weight)
                because = [each for own, each in added if own == source] + because
                because += [each for own, each in added if own != source]
            because = because or [UNLIKED if source == "popular" else NOTHING]
            found.append(Recommendation(items.ids[code], scores[place], source, (*because, *unchecked(code))))
        return found

    def reasons(self, source: str, person: int, bars: list[float]) -> ItemReasons:
        """For each place of a person's list that has a bar: the source's main terms, if they pass it."""
        told: ItemReasons = [[] for _ in bars]
        codes, parts = self.lists.items[person].tolist(), self.shares[source][person].tolist()
        ensemble, rated = self.model.ensemble, self.model.items.rated
        # Terms may cancel, so even a part of 0 is explained where nothing counts as a trifle.
        places = [place for place, bar in enumerate(bars) if abs(parts[place]) >= bar]
        for kind in (0, 1):
            own = [place for place in places if (codes[place] >= rated) == kind]
            if not own or source not in self.blend.requests.decisions[person].speaking[kind]:
                continue
            items: Ints = np.array([codes[place] for place in own])
            weights = self.blend.weights[kind, person, ensemble.spans[source]]
            found = ensemble.sources[source].explain(self.blend.queries, person, weights, items)
            for place, reasons in zip(own, found, strict=True):
                if self._factors is not None:
                    factor = float(self._factors[person, place])
                    reasons = [each._replace(weight=each.weight * factor) for each in reasons]
                # In a long history every term is small, so its largest are named however small they are.
                told[place] = [
                    each for each in reasons if each.kind == "item" or abs(each.weight) > bars[place]
                ]
        return told
