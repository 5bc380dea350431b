"""What each source has to say for the items of one person's list."""

import numpy as np

from ..frames.sources import SOURCES
from ..recommendation import Reason, Recommendation
from ..text import counted
from .arrays import Array
from .blend import BY_CATALOGUE, Blend
from .lists import Lists
from .record import UNKNOWN

MOST_CAUSES = 3  # of one kind, among stereotypes or the items of a history
TRIFLE = 0.02  # of an item's score, beside ratings
_ANSWERS = ("unfamiliar", "passed", "passed", "item")  # the kind of reason for each opinion, from UNKNOWN up
NOTHING = Reason("none", "nothing that is known speaks for or against it", 0.0)
UNLIKED = Reason("none", "nobody who rated it liked it", 0.0)


class Reasons:
    def __init__(self, blend: Blend, person: int) -> None:
        self.blend, self.person, self.stock, self.experience = blend, person, blend.stock, blend.experience
        self.weights = dict(zip(SOURCES, blend.verdicts[person].weights, strict=True))

    def offers(self, lists: Lists) -> list[Recommendation]:
        """The person's list. Reasons come source by source, first those of the source that is named."""
        person, screening = self.person, self.blend.clients.screenings[self.person]
        items = lists.items[person][lists.items[person] >= 0]
        head = [
            offer._replace(because=(*offer.because, *screening.unchecked(item)))
            for offer, item in zip(lists.turns.get(person, ()), items.tolist(), strict=False)
        ]
        rest = slice(len(head), len(items))
        scores, sources = lists.scores[person, rest].tolist(), lists.sources[person, rest].tolist()
        bars = [TRIFLE * abs(score) * bool(self.stock.rated) for score in scores]
        told = {source: self.of(source, items[rest], bars) for source in lists.heard if self.weights[source]}
        orders = {
            first: [told[each] for each in sorted(told, key=first.__ne__)]
            for first in map(SOURCES.__getitem__, set(sources))
        }
        for place, item in enumerate(items[rest].tolist()):
            source = SOURCES[sources[place]]
            because = [reason for reasons in orders[source] for reason in reasons[place]]
            because = because or [UNLIKED if source == "popular" else NOTHING]
            head.append(
                Recommendation(
                    self.stock.ids[item], scores[place], source, (*because, *screening.unchecked(item))
                )
            )
        return head

    def of(self, source: str, items: Array, bars: list[float]) -> list[list[Reason]]:
        """For each item, the contributions that are larger than its bar, the most favourable first."""
        if source in BY_CATALOGUE:
            return self._from_catalogue(source, items, bars)
        tellers = {"peers": self._from_peers, "cf": self._from_history, "popular": self._from_popularity}
        rated = [item < self.stock.rated for item in items.tolist()]
        if all(rated):
            return tellers[source](items, bars)
        told = tellers[source](items * rated, bars)
        return [reasons if known else [] for reasons, known in zip(told, rated, strict=True)]

    def _from_catalogue(self, source: str, items: Array, bars: list[float]) -> list[list[Reason]]:
        catalogue, stock = self.stock.catalogue, self.stock
        kind = "trait" if source == "content" else "belief"
        assert catalogue
        both = self.blend.vectors[source][:, self.person]
        # The shares of an item add up to 1 at most, so no term is larger than this.
        vectors, reach = both.tolist(), np.abs(both).max(1, initial=0).tolist()
        return [
            catalogue.reasons(kind, stock.rows[item], vectors[item >= stock.rated], bar)
            if reach[item >= stock.rated] > bar and stock.rows[item] >= 0
            else []
            for item, bar in zip(items.tolist(), bars, strict=True)
        ]

    def _from_popularity(self, items: Array, bars: list[float]) -> list[list[Reason]]:
        assert self.experience
        everybody = counted(len(self.experience.record.users), "person", "people")
        pairs = zip(
            self.experience.fans[items].tolist(),
            self.blend.part("popular")[self.person, items].tolist(),
            strict=True,
        )
        return [[Reason("share", f"{fans:,} of {everybody}", part)] if fans else [] for fans, part in pairs]

    def _from_peers(self, items: Array, bars: list[float]) -> list[list[Reason]]:
        assert self.experience
        peers, own = self.experience.peers, self.blend.groups[self.person].nonzero()[0]
        names = [self.experience.stereotypes[group] for group in peers.groups[own].tolist()]
        return _largest("peers", names, self.weights["peers"] * peers.effects[own[:, None], items].T, bars)

    def _from_history(self, items: Array, bars: list[float]) -> list[list[Reason]]:
        assert self.experience
        ids, weight, likes = self.stock.ids, self.weights["cf"], self.blend.sampled_likes.row(self.person)[0]
        told: list[list[Reason]] = [[] for _ in items]
        if len(likes):
            pulls = weight * self.experience.tastes.pulls(likes, self.blend.groups[self.person], items)
            # In a long history every pull is small, so the largest are named however small they are.
            told = _largest("item", [ids[like] for like in likes.tolist()], pulls, [0.0] * len(bars))
        if answers := self.blend.answers.get(self.person):
            effects = self.experience.effects(answers, items)
            kinds = np.array(_ANSWERS)[answers.opinions - UNKNOWN]
            for kind in dict.fromkeys(_ANSWERS):
                own = kinds == kind
                names = [ids[item] for item in answers.items[own].tolist()]
                more = _largest(kind, names, weight * effects[own].T, bars)
                told = [
                    sorted(first + second, key=lambda each: -each.weight)
                    for first, second in zip(told, more, strict=True)
                ]
        return told


def _largest(kind: str, names: list[str], shares: Array, bars: list[float]) -> list[list[Reason]]:
    """`shares` is [item, cause]."""
    order = (-shares).argsort(axis=1, kind="stable")[:, :MOST_CAUSES].tolist()
    new = tuple.__new__  # spares a Python call for each reason
    return [
        [new(Reason, (kind, names[cause], own[cause])) for cause in causes if abs(own[cause]) > bar]
        for causes, own, bar in zip(order, shares.tolist(), bars, strict=True)
    ]
