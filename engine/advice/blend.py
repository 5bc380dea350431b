"""Each source's scores for some people, weighed as the policy says, and the lists that follow."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ..frames.sources import SOURCES
from ..recommendation import Recommendation
from ..threads import lazy
from .arrays import Array, best
from .clients import Clients
from .counsel import Counsel
from .experience import Answers
from .leanings import Leanings
from .policy import ACCOUNT_SOURCES, LONG_HISTORY, Situation
from .record import LIKE

MOST_ANSWERS = 50  # other than likes, that are heeded
NOTICEABLE = 0.1  # of what popularity adds: a source that adds less gets no credit for the item


class Lists(NamedTuple):
    """[person, place]"""

    items: Array  # −1 where a list has ended
    scores: Array
    sources: Array  # places in SOURCES
    turns: dict[int, list[Recommendation]]  # for a shared account, the head of its list


class Blend:
    def __init__(self, counsel: Counsel, clients: Clients) -> None:
        self.counsel, self.clients, self.stock = counsel, clients, counsel.stock
        self.experience, self.count = counsel.experience, len(clients.shared)
        known = clients.histories
        rated = known.where(known.items < self.stock.rated)
        self.likes = rated.where(rated.opinions == LIKE)
        well_known = self.experience.places[rated.items] >= 0 if self.experience else False
        self.other_answers = rated.where((rated.opinions != LIKE) & well_known)
        self.verdicts = list(map(counsel.policy.verdict, self._situations()))
        self.weights = dict(
            zip(SOURCES, np.array([each.weights for each in self.verdicts]).T[:, :, None], strict=True)
        )
        self.answers: dict[int, Answers] = {}  # filled with `parts`

    @lazy
    def parts(self) -> dict[str, Array]:
        """[person, item] for each source that speaks. Those from the ratings end after the rated items."""
        makers = {
            "stereotypes": self._by_beliefs,
            "peers": self._by_peers,
            "cf": self._by_history,
            "content": self._by_content,
            "popular": self._by_popularity,
        }
        return {source: make() for source, make in makers.items() if self.weights[source].any()}

    def _situations(self) -> list[Situation]:
        clients, known = self.clients, self.clients.histories
        counts, sizes, groups = clients.active.sum(1), np.zeros(1, int), np.zeros(0, int)
        if self.experience:
            sizes, groups = self.experience.peers[:2]
        self.groups = clients.active[:, groups].astype(np.float32)
        smallest = np.where(clients.active, sizes, 2**40).min(1, initial=2**40) * (counts > 0)
        columns: tuple[Any, ...] = (
            known.where(known.opinions == LIKE).lengths,
            known.lengths,
            counts,
            smallest,
            clients.shared,
            clients.beliefs.any(1),
            self.groups.any(1),
            self.likes.lengths,
            self.other_answers.lengths,
        )
        return list(map(Situation, *(column.tolist() for column in columns)))

    @lazy
    def leanings(self) -> Leanings:
        return Leanings.of(self.clients, self.stock)

    def vectors(self, source: str) -> tuple[Array, Array]:
        """The weighted beliefs by which a source scores the rated items, and the others."""
        weights = self.weights[source]
        raised = np.maximum(weights, self.counsel.holdings.level) * (weights > 0)
        if source == "content":
            return self.leanings.shown * weights, self.leanings.shown * raised
        said = self.leanings.stated * np.maximum(weights, 1) * (weights > 0)
        return said + self.leanings.inferred * weights, said + self.leanings.inferred * raised

    def _by_beliefs(self) -> Array:
        return self.stock.scores(*self.vectors("stereotypes"))

    def _by_content(self) -> Array:
        return self.stock.scores(*self.vectors("content"))

    def _weighed(self, source: str, rows: Array) -> Array:
        weighed: Array = np.multiply(rows, self.weights[source], dtype=np.float32)
        return weighed

    def _by_popularity(self) -> Array:
        assert self.experience
        return self._weighed("popular", self.experience.shares[: self.stock.rated])

    def _by_peers(self) -> Array:
        assert self.experience
        part: Array = (
            self._weighed("peers", self.groups) @ self.experience.peers.effects[:, : self.stock.rated]
        )
        return part

    def _by_history(self) -> Array:
        assert self.experience
        experience, likes, weights = self.experience, self.likes.lengths, self.weights["cf"]
        tastes = experience.tastes.of(self.likes, self.groups)
        part: Array = self._weighed("cf", tastes) @ experience.tastes.loadings[:, : self.stock.rated]
        # Beside a long history they add next to nothing, and cost a system of equations for each person.
        heeded = (self.other_answers.lengths > 0) & (likes < LONG_HISTORY) & (weights[:, 0] > 0)
        for person in np.flatnonzero(heeded).tolist():
            items, opinions = self.other_answers.row(person)
            kept = np.argsort(experience.places[items])[:MOST_ANSWERS]
            answers = experience.answers(
                items[kept], opinions[kept], self.groups[person], tastes[person], likes[person]
            )
            self.answers[person] = answers
            part[person] += weights[person] * answers.effects.sum(0)
        return part

    @lazy
    def open(self) -> Array:
        """[person, item]: what is allowed, and not in the history."""
        open_ = np.array([each.allowed for each in self.clients.screenings])
        open_[self.clients.histories.owners(), self.clients.histories.items] = False
        return open_

    def lists(self, n: int, among: Array | None = None, only: Collection[str] = SOURCES) -> Lists:
        """The best `n` for everybody. `only` leaves the other sources out, for experiments."""
        n, open_ = min(n, len(self.stock)), self.open if among is None else self.open & among
        scores = np.zeros(open_.shape, np.float32 if self.stock.rated else np.float64)
        for part in (part for source, part in self.parts.items() if source in only):
            scores[:, : part.shape[1]] += part
        if not self.stock.rated:
            scores = scores.round(12)  # so that equal items tie, whatever the order of the sum
        np.copyto(scores, -np.inf, where=~open_)
        items = best(scores, n)
        lists = Lists(items, np.take_along_axis(scores, items, 1).astype(float), self._credit(items), {})
        for person in np.flatnonzero(self.clients.shared).tolist():
            self._take_turns(lists, person, open_[person])
        return lists

    def at(self, source: str, items: Array, people: slice = slice(None)) -> Array:
        """What a source adds to each person's row of items."""
        if (part := self.parts.get(source)) is None:
            return np.zeros(items.shape)
        within = items < part.shape[1]
        added: Array = part[people][np.arange(len(items))[:, None], items * within] * within
        return added

    def _credit(self, items: Array) -> Array:
        """The source that lifts each item most; popularity only where none does so noticeably."""
        popular = self.at("popular", items)
        sources = np.where(popular > 0, SOURCES.index("popular"), SOURCES.index("stereotypes"))
        most = NOTICEABLE * popular
        for source in (source for source in self.parts if source != "popular"):
            lift = self.at(source, items)
            sources[lift > most] = SOURCES.index(source)
            most = np.maximum(most, lift)
        return sources

    def _take_turns(self, lists: Lists, person: int, open_: Array) -> None:
        """The account's tastes fill the list as far as they can; the blend's items follow."""
        source = max(ACCOUNT_SOURCES, key=lambda each: self.weights[each][person, 0])
        if not self.weights[source][person, 0]:
            return
        n = lists.items.shape[1]
        head = lists.turns[person] = self.counsel.accounts.recommend(
            source, self.likes.row(person)[0], open_, n
        )
        taken = [self.stock.codes[offer.item] for offer in head]
        rest = ~np.isin(lists.items[person], taken)
        firsts: tuple[Any, ...] = (
            taken,
            [offer.score for offer in head],
            [SOURCES.index(source)] * len(head),
        )
        for column, first in zip(lists[:3], firsts, strict=True):
            column[person] = np.append(first, column[person, rest])[:n]
