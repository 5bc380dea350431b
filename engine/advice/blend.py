"""Each source's scores for some people, weighed as the policy says."""

from itertools import compress
from typing import Any

import numpy as np

from ..frames.sources import SOURCES
from ..threads import lazy
from .arrays import Array
from .clients import Clients
from .counsel import Counsel
from .experience import Answers
from .leanings import Leanings
from .policy import LONG_HISTORY, Situation
from .record import LIKE, Histories

BY_CATALOGUE, BY_RATINGS = ("stereotypes", "content"), ("peers", "cf", "popular")
MOST_ANSWERS = 50  # on well-known items, that are heeded one by one
FAINT = 0.01  # of the top share: a catalogue's source that weighs less speaks only for unrated items


class Blend:
    def __init__(self, counsel: Counsel, clients: Clients) -> None:
        self.counsel, self.clients, self.stock = counsel, clients, counsel.stock
        self.experience, self.count = counsel.experience, len(clients.shared)
        known = clients.histories
        liked, places = known.opinions == LIKE, counsel.places[known.items]
        self.likes = known.where(liked & (known.items < self.stock.rated))
        self.well_known = places >= 0  # for each entry of the histories
        self.other_answers = known.how_many(self.well_known & ~liked)
        self.verdicts = list(map(counsel.policy.verdict, self._situations(known.how_many(liked))))
        weights = np.array([each.weights for each in self.verdicts])
        self.weights = dict(zip(SOURCES, weights.T[:, :, None], strict=True))
        self.speaking = list(compress(SOURCES, weights.max(0).tolist()))
        self.faint = FAINT * counsel.holdings.top_share
        self.answers: dict[int, Answers] = {}  # filled with the part of cf
        self._parts: dict[str, Array] = {}

    def _situations(self, likes: Array) -> list[Situation]:
        clients, counts = self.clients, self.clients.active.sum(1)
        sizes, groups = self.experience.peers[:2] if self.experience else (np.zeros(1, int), np.zeros(0, int))
        self.groups = clients.active[:, groups].astype(np.float32)
        columns: tuple[Any, ...] = (
            likes,
            clients.histories.lengths,
            counts,
            np.where(clients.active, sizes, 2**40).min(1, initial=2**40) * (counts > 0),
            clients.shared,
            clients.beliefs.any(1),
            self.groups.any(1),
            self.likes.lengths,
            self.other_answers,
        )
        return list(map(Situation, *[column.tolist() for column in columns]))

    @lazy
    def open(self) -> Array:
        """[person, item]: what is allowed, and not in the history."""
        open_ = np.array([each.allowed for each in self.clients.screenings])
        open_[self.clients.histories.owners(), self.clients.histories.items] = False
        return open_

    def part(self, source: str) -> Array:
        """[person, item]: what a source adds. Those that draw on ratings end after the rated items."""
        if source not in self._parts:
            by_ratings = {"peers": self._by_peers, "cf": self._by_history, "popular": self._by_popularity}
            self._parts[source] = (
                by_ratings[source]() if source in by_ratings else self.stock.scores(*self.vectors[source])
            )
        return self._parts[source]

    @lazy
    def leanings(self) -> Leanings:
        return Leanings.of(self.clients, self.stock)

    @lazy
    def vectors(self) -> dict[str, Array]:
        """[2, person, facet value]: the weighted beliefs that score the rated items, and the others."""
        vectors = {}
        for source, beliefs in zip(BY_CATALOGUE, (self.leanings.inferred, self.leanings.shown), strict=True):
            weights = self.weights[source]
            # At best, an item that nobody rated is taken for as good as the best tenth of the others.
            raised = np.maximum(weights, self.counsel.holdings.good_share) * (weights > 0)
            vectors[source] = beliefs * np.array([weights * (weights >= self.faint), raised])
        weights = self.weights["stereotypes"]
        vectors["stereotypes"] += self.leanings.stated * np.maximum(weights, 1) * (weights > 0)
        return vectors

    @lazy
    def ceiling(self) -> float:
        """If the catalogue's sources add nothing to rated items, the most that they give another; else ∞."""
        strongest = max(float(self.weights[source].max()) for source in BY_CATALOGUE)
        if strongest >= self.faint or self.clients.stated.any():
            return np.inf
        return max(self.faint, self.counsel.holdings.good_share)

    def _weighed(self, source: str, rows: Array) -> Array:
        weighed: Array = np.multiply(rows, self.weights[source], dtype=np.float32)
        return weighed

    def _by_popularity(self) -> Array:
        assert self.experience
        return self._weighed("popular", self.experience.shares[: self.stock.rated])

    def _by_peers(self) -> Array:
        assert self.experience
        effects = self.experience.peers.effects[:, : self.stock.rated]
        part: Array = self._weighed("peers", self.groups) @ effects
        return part

    @lazy
    def _heeded(self) -> dict[int, bool]:
        """Whose answers on well-known items count one by one, and whether their likes are among those.

        Beside a long history, answers add next to nothing. If all likes are of well-known items, they were
        probably asked for too, and are no random sample.
        """
        heeded = ((self.other_answers > 0) & (self.likes.lengths < LONG_HISTORY)).nonzero()[0]
        if not len(heeded):
            return {}
        interviewed = (
            self.clients.histories.how_many(self.well_known) == self.likes.lengths + self.other_answers
        )
        return dict(zip(heeded.tolist(), interviewed[heeded].tolist(), strict=True))

    @lazy
    def sampled_likes(self) -> Histories:
        interviewed = [person for person, asked in self._heeded.items() if asked]
        return self.likes.where(~np.isin(self.likes.owners(), interviewed)) if interviewed else self.likes

    def _by_history(self) -> Array:
        assert self.experience
        experience, likes = self.experience, self.sampled_likes
        tastes = experience.tastes.of(likes, self.groups)
        for person, interviewed in self._heeded.items():
            items, opinions = self.clients.histories.row(person)
            places = self.counsel.places[items]
            kept = ((places >= 0) & (interviewed | (opinions != LIKE))).nonzero()[0]
            kept = kept[places[kept].argsort()[:MOST_ANSWERS]]
            known = self.groups[person], tastes[person], len(likes.row(person)[0])
            self.answers[person] = experience.answers(items[kept], opinions[kept], *known)
            tastes[person] -= self.answers[person].told.sum(0)
        part: Array = self._weighed("cf", tastes) @ experience.tastes.loadings[:, : self.stock.rated]
        for person, answers in self.answers.items():
            pulls = answers.pulls * np.float32(self.weights["cf"][person, 0])
            part[person] += pulls @ experience.echoes[answers.rows, : self.stock.rated]
        return part
