"""Advice for one person."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from ..errors import InputError
from ..frames.profile import Preferences, Profile
from ..inference.model import Model, by_facet
from ..recommendation import Reason, Recommendation, in_short
from ..text import quote
from ..threads import lazy
from .blend import Blend
from .clients import one_client
from .counsel import Counsel
from .lists import Lists, best_lists
from .reasons import Reasons
from .withheld import Recommendations

FAINTEST = 0.005  # a corrected belief that would read 0.00 is left out


def list_length(n: object) -> int:
    if isinstance(n, bool) or not isinstance(n, int | np.integer) or n < 0:
        raise InputError(f"n must be a whole number, 0 or more, not {quote(n)}", "n")
    return int(n)


class Offers:
    def __init__(self, counsel: Counsel, profile: Profile, model: Model, stated: Preferences) -> None:
        self.counsel, self.stock, self.client = (
            counsel,
            counsel.stock,
            one_client(counsel, profile, model, stated),
        )
        self.blend = Blend(counsel, self.client)
        self.reasons, self.screening = Reasons(self.blend, 0), self.client.screenings[0]
        #: What the history names, though it is no item.
        self.strangers = self.client.strangers
        #: The profile's `user`, if no table has that id.
        self.unknown_user = next(iter(counsel.unknown_users([profile.user])), None)

    def top(self, n: int, among: Iterable[object] | None = None) -> Recommendations:
        wanted = None if among is None else self.stock.mask(among, "among")
        offers = self.reasons.offers(best_lists(self.blend, list_length(n), wanted))
        return Recommendations(offers, partial(self.screening.summary, wanted))

    @lazy
    def ranking(self) -> Lists:
        """Of everything that may be offered."""
        return best_lists(self.blend, len(self.stock))

    def place(self, item: int) -> int | None:
        """From 1; None if the item is withheld."""
        return next(iter((np.flatnonzero(self.ranking.items[0] == item) + 1).tolist()), None)

    def next_item(self, skipped: Collection[str] = ()) -> str | None:
        """Of the well-known items the most telling; where none is left, the head of the list."""
        open_ = self.blend.open[0].copy()
        open_[[self.stock.codes[item] for item in skipped if item in self.stock.codes]] = False
        interview = self.counsel.interview
        item = interview.next_item(*self.client.histories.row(0), open_) if interview else None
        if item is None:
            item = next(iter(best_lists(self.blend, 1, open_).items[0].tolist()), -1)
        return self.stock.ids[item] if item >= 0 else None

    @lazy
    def corrected_beliefs(self) -> dict[str, dict[str, float]] | None:
        """None unless the history corrects any."""
        if self.stock.catalogue is None or not len(self.client.histories.items):
            return None
        corrected = self.blend.leanings.corrected[0]
        if np.allclose(corrected, self.client.beliefs[0], rtol=0, atol=1e-9):
            return None
        held = zip(self.counsel.knowledge.values, corrected.round(6).tolist(), strict=True)
        kept = by_facet(
            (facet, (value, belief)) for (facet, value), belief in held if abs(belief) >= FAINTEST
        )
        return {facet: dict(values) for facet, values in kept.items()}

    def entry(self, offer: Recommendation, said: Sequence[Reason] = ()) -> dict[str, Any]:
        """A recommendation as plain data, with the item's name and its reasons in words."""
        titles, because = self.stock.titles, [reason._asdict() for reason in offer.because]
        words = in_short(offer, titles.__getitem__, said)
        return offer._asdict() | {"name": titles[offer.item], "because": because, "why": words}

    def report(self, n: int, among: Iterable[object] | None = None) -> dict[str, Any]:
        """`recommendations`, `withheld` and any `corrected_beliefs`, `unknown_items` or `unknown_user`."""
        extras = {
            "corrected_beliefs": self.corrected_beliefs,
            "unknown_items": self.strangers,
            "unknown_user": self.unknown_user,
        }
        top = self.top(n, among)
        listed = {"recommendations": list(map(self.entry, top)), "withheld": top.withheld.to_dict()}
        return listed | {key: extra for key, extra in extras.items() if extra}
