"""How good the lists are that a version of the knowledge offers to people whom it has not seen."""

import numpy as np
import polars as pl
from scipy import sparse

from ...api.knowledge_base import KnowledgeBase
from ...numeric.arrays import Floats, Ints, Mask
from ..cohorts import sample_rows
from ..feedback import Feedback
from ..lists import ListSettings, NewcomerLists, ndcgs
from ..observations import Observations
from ..picks import Picks, displays


class ListJudge:
    """The measure suits the feedback. It is a ratio of two sums over people, of gains and of weights.

    With a log of displays it is the click rate, by replay of those displays that the version would have made
    too; with liked items, their nDCG. That is blind to dislikes, so where they prevail, or no item is rated,
    it is how well the offered items agree with the verdicts on their values.
    """

    def __init__(self, kb: KnowledgeBase, feedback: Feedback, observations: Observations, held: Mask) -> None:
        self.feedback, self.top = feedback, ListSettings.top
        self._lists, self._liked = NewcomerLists(kb), feedback.liked_items()
        self.has_ratings = self._lists.ratings is not None or "fitted" in kb.data.given
        self._codes, people = {item: at for at, item in enumerate(feedback.items.ids)}, feedback.users
        if isinstance(observations, Picks) and feedback.displays is not None:
            shown = displays(feedback).with_columns(pl.col("seen") * observations.position_effects)
            places = shown["user"].to_numpy(), shown["item"].to_numpy()
            self._tables = [
                sparse.csr_array((shown[each].to_numpy(), places), self._shape) for each in ("picked", "seen")
            ]
            self.measure, self._score, people = "click rate", self._replayed, places[0]
        elif not kb.catalogue or (
            self._liked and (feedback.picks or feedback.scale.opinions(feedback.ratings).sum() >= 0)
        ):
            self.measure, self._score, people = (
                f"nDCG@{self.top}",
                self._ranked,
                np.array(list(self._liked), int),
            )
        else:
            said, items = feedback.verdicts(), kb.catalogue
            self._tables = [
                sparse.csr_array((said.verdicts, (said.users, said.values)), said.shape),
                sparse.csr_array((items.shares, (items.rows, items.values)), (self._shape[1], said.shape[1])),
            ]
            self.measure, self._score = "agreement with verdicts", self._agreed
        people = np.intersect1d(people, np.flatnonzero(held))
        #: The people whose lists are looked at.
        self.judged: Ints = people[sample_rows(len(people), ListSettings.max_people)]

    @property
    def _shape(self) -> tuple[int, int]:
        return len(self.feedback.people), len(self._codes)

    def scores(self, version: KnowledgeBase, held: Mask) -> Floats:
        """[gain, weight; person of the feedback], for the judged ones among those who are `held` out."""
        found = np.zeros((2, len(held)))
        if len(rows := self.judged[held[self.judged]]):
            lists = self._lists.top_items(version, self.feedback.people.take(rows), self.top)
            found[0, rows], found[1, rows] = self._score(rows, lists)
        return found

    def _discounts(self, lists: list[list[str]]) -> sparse.csr_array:
        """[person, item]: as in nDCG."""
        offers = [
            (row, self._codes[item], at)
            for row, own in enumerate(lists)
            for at, item in enumerate(own)
            if item in self._codes
        ]
        rows, items, ranks = np.array(offers, int).reshape(-1, 3).T
        return sparse.csr_array((1 / np.log2(ranks + 2), (rows, items)), (len(lists), len(self._codes)))

    def _ranked(self, rows: Ints, lists: list[list[str]]) -> tuple[Floats, Floats]:
        return ndcgs(lists, [self._liked[row] for row in rows.tolist()], self.top), np.ones(len(rows))

    def _replayed(self, rows: Ints, lists: list[list[str]]) -> tuple[Floats, Floats]:
        picked, seen = (self._discounts(lists).multiply(each[rows]).sum(1) for each in self._tables)
        return picked, seen

    def _agreed(self, rows: Ints, lists: list[list[str]]) -> tuple[Floats, Floats]:
        """From 0, where every value of every item is disliked, to 1."""
        (verdicts, shares), discounts = self._tables, self._discounts(lists)
        return ((discounts @ shares).multiply(verdicts[rows]).sum(1) + discounts.sum(1)) / 2, discounts.sum(1)
