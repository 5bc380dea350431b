"""What the ratings teach: one linear estimate of the chance that a person likes an item, in four steps.

    popular   the share of all people who like it
    peers     + what being in each stereotype adds to that, by ridge regression
    tastes    + what the person's likes add to those two (see tastes.py)
    answers   + what their other answers add to those three, by Gaussian conditioning

Each step is fitted when it is first needed. The columns are the rated items ("likes it"), and then
the well-known items once more ("knows it, but does not like it").
"""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..numeric.blas import one_blas_thread
from .arrays import Array
from .record import LIKE, UNKNOWN, Histories, Record
from .tastes import Tastes, learn_tastes

MOST_CELLS = 2**25  # of any one fitted array
MOST_TEACHERS = 100_000
MOST_GROUPS, MOST_TASTES, MOST_WELL_KNOWN = 256, 128, 200
FEW_PEERS = 5  # fewer tell nothing, and one of them could be told from the advice
GROUP_RIDGE, ANSWER_RIDGE = 50.0, 20.0  # in people who show no effect


class Peers(NamedTuple):
    sizes: Array  # for each stereotype, how many of its members have ratings
    groups: Array  # the stereotypes that are learned about
    members: Array  # [teacher, group]
    effects: Array  # [group, column]


class Experience:
    def __init__(
        self, record: Record, stereotypes: list[str], members: Callable[[], Mapping[str, Array]]
    ) -> None:
        """`members` tells, for a stereotype, which of the record's users it fits."""
        self.record, self.stereotypes, self._members = record, stereotypes, members
        everybody, self.rated = record.histories, len(record.items)
        self.fans = np.bincount(everybody.items[everybody.opinions == LIKE], minlength=self.rated)
        raters = np.bincount(everybody.items, minlength=self.rated)
        self.well_known = np.argsort(-raters, kind="stable")[: self._room(MOST_WELL_KNOWN, copies=2)]
        #: For each rated item its place among the well-known, or −1.
        self.places = np.full(self.rated, -1)
        self.places[self.well_known] = np.arange(len(self.well_known))
        self.width, users = self.rated + len(self.well_known), len(record.users)
        self.teachers = np.sort(np.random.default_rng(0).permutation(users)[:MOST_TEACHERS])

    def _room(self, wanted: int, copies: int = 1) -> int:
        return max(
            1,
            min(wanted, MOST_CELLS // (copies * max(self.rated, min(len(self.record.users), MOST_TEACHERS)))),
        )

    @cached_property
    def _lessons(self) -> Histories:
        """The columns that hold for each teacher."""
        known = self.record.histories
        known = known if len(self.teachers) == len(self.record.users) else known.take(self.teachers)
        known = known.where((known.opinions == LIKE) | (self.places >= 0)[known.items])
        passed = (self.rated + self.places).astype(np.int32)[known.items]
        return known._replace(items=np.where(known.opinions == LIKE, known.items, passed))

    @cached_property
    def _targets(self) -> Any:
        return self._lessons.matrix(self.width)

    def _covariances(self, features: Array) -> Array:
        """Σ over teachers of feature × (column − its mean), as [feature, column]."""
        sums = (self._targets.T @ features.astype(np.float32)).T
        return np.ascontiguousarray(sums - np.outer(features.sum(0, dtype=float), self.shares), np.float32)

    def _by_groups(self, members: Array, sums: Array) -> Array:
        gram = members.T.astype(float) @ members + GROUP_RIDGE * np.eye(members.shape[1])
        return np.asarray(np.linalg.inv(gram) @ sums, np.float32)

    def _beyond_groups(self, features: Array) -> tuple[Array, Array, Array]:
        """The features' means, the groups' effects on them, and what those two leave unexplained."""
        members, means = self.peers.members, features.mean(0, dtype=float).astype(np.float32)
        effects = self._by_groups(members, members.T @ (features - means))
        return means, effects, features - means - members @ effects

    @cached_property
    def shares(self) -> Array:
        return (np.bincount(self._lessons.items, minlength=self.width) / len(self.teachers)).astype(
            np.float32
        )

    @cached_property
    def peers(self) -> Peers:
        found, nobody = self._members(), np.zeros(len(self.record.users), bool)
        fitting = [found.get(name, nobody)[self.teachers] for name in self.stereotypes]
        sizes = np.array([each.sum() for each in fitting], np.int64)
        telling = np.flatnonzero((sizes >= FEW_PEERS) & (sizes < len(self.teachers)))
        groups = np.sort(telling[np.argsort(-sizes[telling], kind="stable")[: self._room(MOST_GROUPS)]])
        members = np.array([fitting[group] for group in groups], np.float32)
        members = members.reshape(len(groups), len(self.teachers)).T
        sums = self._covariances(members) if len(groups) else np.zeros((0, self.width))
        return Peers(sizes, groups, members, self._by_groups(members, sums))

    @cached_property
    def tastes(self) -> Tastes:
        likes = self._lessons.where(self._lessons.opinions == LIKE)
        with one_blas_thread():
            return learn_tastes(
                likes, self.rated, self._room(MOST_TASTES), self._beyond_groups, self._covariances
            )

    @cached_property
    def panel(self) -> Array:
        """[teacher, column]: who likes each well-known item, and then who knows it without liking it."""
        lessons, size = self._lessons, len(self.well_known)
        columns = np.append(self.places, size + np.arange(size))[lessons.items]
        panel = np.zeros((len(self.teachers), 2 * size + 1), bool)  # the last column takes all other items
        panel[lessons.owners(), columns] = True
        return panel[:, :-1]

    @cached_property
    def echoes(self) -> Array:
        """[panel's column, column]: how the two vary together, beyond what the groups explain."""
        with one_blas_thread():
            return self._covariances(self._beyond_groups(self.panel.astype(np.float32))[2])

    def answers(self, items: Array, opinions: Array, groups: Array, taste: Array, likes: int) -> "Answers":
        """What one person's answers on well-known items add to the other steps."""
        places, size = self.places[items], len(self.well_known)
        columns = np.append(items, self.rated + places)
        rows = np.append(places, size + places)
        expected = self.shares[columns] + groups @ self.peers.effects[:, columns]
        loadings = self.tastes.loadings[:, columns]
        shared = loadings.T * self.tastes.trust(np.array([likes]))[0]  # what the likes have told already
        among = self.echoes[np.ix_(rows, columns)].astype(float) - shared @ loadings
        surprise = np.append(opinions == LIKE, (opinions != LIKE) & (opinions != UNKNOWN)) - expected
        surprise -= taste @ loadings
        pulls = np.linalg.solve(among + ANSWER_RIDGE * np.eye(len(columns)), surprise).astype(np.float32)
        return Answers(items, opinions, rows, pulls, shared * pulls[:, None])

    def effects(self, answers: "Answers", items: Array) -> Array:
        """[answer, item]: what each answer adds to these items."""
        both = self.echoes[np.ix_(answers.rows, items)] * answers.pulls[:, None]
        both -= answers.told @ self.tastes.loadings[:, items]
        effects: Array = both.reshape(2, len(answers.items), len(items)).sum(0)
        return effects


class Answers(NamedTuple):
    """Each answer has two entries, as in the panel: the likes come first."""

    items: Array
    opinions: Array
    rows: Array  # by entry, its row of the echoes
    pulls: Array  # by entry, that row's weight
    told: Array  # [entry, taste]: how much of it the tastes hold already
