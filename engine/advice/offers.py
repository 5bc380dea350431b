"""Advice for one person."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..frames.profile import Preferences, Profile
from ..inference.model import Model, by_facet
from ..recommendation import Reason, Recommendation, in_short
from ..threads import lazy
from .blend import Blend
from .corrections import corrected_beliefs
from .model import AdviceModel
from .ranking import Lists, list_length, rank
from .reasons import Explainer
from .requests import one_request
from .withheld import Recommendations

FAINTEST = 0.005  # a corrected belief that would read 0.00 is left out
Ids = Iterable[object] | None


class Offers:
    def __init__(self, model: AdviceModel, profile: Profile, inferred: Model, stated: Preferences) -> None:
        self.model, self.items = model, model.items
        #: What the history names, though it is no item.
        self.unknown_items: list[str] = []
        requests = one_request(model, profile, inferred, stated, self.unknown_items)
        self.queries, (self.eligibility,), self.decision = requests[:3]
        self.blend = Blend(model, requests)
        #: The profile's `user`, if no table has that id.
        self.unknown_user = profile.user and next(iter(model.unknown_users([profile.user])), None)

    def top(self, n: int, among: Ids = None, exclude: Ids = None) -> Recommendations:
        wanted, unknown = (None, []) if among is None else self.items.mask(among, "among")
        if exclude is not None:
            unwanted, strange = self.items.mask(exclude, "exclude")
            wanted, unknown = ~unwanted if wanted is None else wanted & ~unwanted, unknown + strange
        lists = rank(self.blend, list_length(n), wanted)
        found = [] if lists.are_empty else Explainer(self.blend, lists).recommendations(0)
        withheld = partial(self.eligibility.summary, wanted)
        return Recommendations(found, withheld, self.unknown_items + unknown)

    @lazy
    def ranking(self) -> Lists:
        """Of everything that may be offered."""
        return rank(self.blend, len(self.items))

    def place(self, item: int) -> int | None:
        """From 1; None if the item is withheld."""
        return next(iter((np.flatnonzero(self.ranking.items[0] == item) + 1).tolist()), None)

    def next_item(self, skipped: Collection[str] = ()) -> str | None:
        """Of the well-known items the most telling; where none is left, the head of the list."""
        open_, interview = self.blend.open[0].copy(), self.model.interview
        open_[self.queries.histories.columns] = False
        open_[[self.items.codes[item] for item in skipped if item in self.items.codes]] = False
        item = (
            interview.next_item(*self.queries.histories.row(0), self.model.scale, open_)
            if interview
            else None
        )
        if item is None:
            item = next(iter(rank(self.blend, 1, open_).items[0].tolist()), -1)
        return self.items.ids[item] if item >= 0 else None

    @lazy
    def corrected_beliefs(self) -> dict[str, dict[str, float]] | None:
        """None unless the history corrects any."""
        queries = self.queries
        if self.items.catalogue is None or not len(queries.histories.columns):
            return None
        corrected = np.add(*corrected_beliefs(queries, self.items, self.model.training.values))
        if np.allclose(corrected, queries.beliefs, rtol=0, atol=1e-9):
            return None
        beliefs = (corrected if queries.stated is None else corrected + queries.stated)[0].round(6)
        values = self.model.knowledge.values
        kept = by_facet(
            (values[code][0], (values[code][1], float(beliefs[code])))
            for code in np.flatnonzero(np.abs(beliefs) >= FAINTEST)
        )
        return {facet: dict(held) for facet, held in kept.items()}

    def opinions(self) -> dict[int, int | None]:
        """For each item of the history: 1 for a like, −1 for a dislike, None if it is not known, else 0."""
        items, ratings = self.queries.histories.row(0)
        opinions = np.where(np.isnan(ratings), None, self.model.scale.opinions(ratings))  # type: ignore[call-overload]
        return dict(zip(items.tolist(), opinions.tolist(), strict=True))

    def entry(self, offer: Recommendation, said: Sequence[Reason] = ()) -> dict[str, Any]:
        """A recommendation as plain data, with the item's name and its reasons in words."""
        (item, score, source, because), title = offer, self.items.titles.__getitem__
        return {
            "item": item,
            "name": title(item),
            "score": score,
            "source": source,
            "because": [{"kind": kind, "name": name, "weight": weight} for kind, name, weight in because],
            "why": in_short(offer, title, said),
        }

    def report(self, n: int, among: Ids = None, exclude: Ids = None) -> dict[str, Any]:
        """`recommendations`, `withheld` and any `corrected_beliefs`, `unknown_items` or `unknown_user`."""
        return self.report_of(self.top(n, among, exclude), n)

    def report_of(self, top: Recommendations, n: int) -> dict[str, Any]:
        extras = {
            "corrected_beliefs": self.corrected_beliefs,
            "unknown_items": top.unknown_items,
            "unknown_user": self.unknown_user,
        }
        withheld = {"withheld": top.withheld.to_dict()} if n else {}
        listed = {"recommendations": list(map(self.entry, top)), **withheld}
        return listed | {key: extra for key, extra in extras.items() if extra}
