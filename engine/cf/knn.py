"""`user-knn` and `item-knn`.

With ratings: r(u, i) = b(u, i) + Σ w · (r − b) / (Σ w + damping^ρ), over the k most similar users who
rated i, or the k most similar items that u rated. With likes only: Σ w. Here w = similarity^ρ,
ρ is the amplification, and only positive similarities count.
"""

from abc import abstractmethod
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..threads import in_parallel
from .attributes import Attributes
from .averages import ITEM_DAMPING, USER_DAMPING, Biases, need_ratings
from .feedback import Feedback, Histories
from .model import Model
from .options import Amount, Count, Form, Table
from .reasons import Reasons, largest
from .similarity import Comparer, SimilarityOptions
from .sparse import Array, Rows, group
from .stored import Parts, Stored
from .voting import vote

Power = Annotated[float, Field(gt=0, le=10)]


class NeighbourOptions(SimilarityOptions):
    k: Count = 40
    keep: Count = 1000  # neighbours are sought among so many of the most similar
    form: Form = "auto"
    center: Literal["baseline", "mean"] = "baseline"
    amplification: Power = 1
    damping: Amount = 0.1
    items: Table = None  # attributes, to fill gaps with
    fill: Count = 20  # gaps filled for each user


class Neighbourhood(Model[NeighbourOptions]):
    attributes: Attributes | None = None

    def __init__(self, feedback: Feedback, options: NeighbourOptions) -> None:
        super().__init__(feedback, options)
        self.predicts_ratings = options.form == "ratings" or (options.form == "auto" and feedback.graded)
        self.damping = options.damping**options.amplification if self.predicts_ratings else None

    @property
    @abstractmethod
    def mean_dampings(self) -> tuple[float, float]:
        """The dampings of items' and of users' biases under which the baseline is a plain mean."""

    @property
    def dampings(self) -> tuple[float, float]:
        return self.mean_dampings if self.options.center == "mean" else (ITEM_DAMPING, USER_DAMPING)

    def learn(self) -> None:
        if self.predicts_ratings:
            need_ratings(self.feedback, "form=ratings")
        self.biases = Biases.learn(self.evidence(self.training).rated(), len(self.items), *self.dampings)
        if self.options.items is not None:
            self.attributes = Attributes.read(self.options.items, self.items).within(len(self.items))

    def evidence(self, histories: Histories) -> Histories:
        if self.predicts_ratings:
            return self.feedback.opinions(histories)
        likes = histories.where(histories.ratings >= self.like)
        return likes._replace(ratings=np.ones_like(likes.ratings))

    def votes(self, evidence: Histories) -> tuple[Rows, Array]:
        """What each rating says about an item, and each person's bias."""
        if self.predicts_ratings:
            return self.biases.deviations(evidence)
        return evidence.rated(), np.zeros(evidence.height, np.float32)

    def profiles(self, evidence: Histories) -> Rows:
        """The users' rows as they are compared."""
        if self.attributes is not None:
            evidence = self.attributes.fill_gaps(evidence, self.options.fill)
        rows = self.votes(evidence)[0] if self.options.on_deviations else evidence.rated()
        gap = np.float32(self.options.default_rating or 0)  # what a rating fades into
        return (
            rows
            if self.options.half_life is None
            else rows.holding(gap + (rows.values - gap) * evidence.weights)
        )

    def amplified(self, similar: Rows) -> Rows:
        power = self.options.amplification
        return similar if power == 1 else similar.holding(similar.values**power)

    def rating(self, verdicts: Array, own: Array, items: Array | slice) -> Array:
        return verdicts + own + self.biases.levels[items] if self.predicts_ratings else verdicts

    def shares(
        self, similar: Rows, row: int, voters: Array, votes: Array, weights: Array
    ) -> tuple[Array, Array]:
        """The neighbours among some voters, and what each adds to the score."""
        near, similarities = similar.row(row)
        shared, ours, theirs = np.intersect1d(near, voters, assume_unique=True, return_indices=True)
        strengths = similarities[ours] * weights[theirs]
        chosen = np.argsort(-strengths, kind="stable")[: self.options.k]
        total = 1 if self.damping is None else strengths[chosen].sum() + self.damping
        return shared[chosen], strengths[chosen] * votes[theirs[chosen]] / total

    def parts(self) -> Parts:
        return self.biases.parts()

    def adopt(self, stored: Stored) -> None:
        self.biases = Biases.adopt(stored, len(self.items), self.dampings[1])


class UserKnnOptions(NeighbourOptions):
    k: Count = 50
    keep: Count = 5000


class UserKnn(Neighbourhood):
    """Stores no similarities: a history is compared with everybody when it is asked about."""

    name = "user-knn"
    options_type = UserKnnOptions
    mean_dampings = np.inf, 0

    def learn(self) -> None:
        super().learn()
        self._index()

    def _index(self) -> None:
        evidence = self.evidence(self.training)
        self.comparer = Comparer(self.profiles(evidence), len(self.items), self.options)
        self.raters = self.votes(evidence)[0].transposed(len(self.items))

    def _similar(self, evidence: Histories) -> Rows:
        return self.amplified(self.comparer.nearest(self.profiles(evidence), self.options.keep))

    def _verdicts(self, histories: Histories, pairs: Rows | None) -> tuple[Array, Array]:
        evidence = self.evidence(histories)
        found = vote(
            self._similar(evidence),
            self.raters,
            None,
            pairs,
            len(self.teachers),
            self.options.k,
            self.damping,
        )
        return found, self.votes(evidence)[1]

    def scores(self, histories: Histories) -> Array:
        verdicts, own = self._verdicts(histories, None)
        return self.rating(verdicts.reshape(-1, len(self.items)), own[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        def work(start: int, stop: int) -> Array:
            asked = pairs.between(start, stop)
            verdicts, own = self._verdicts(histories.between(start, stop), asked)
            return self.rating(verdicts, asked.spread(own), asked.columns)

        return np.concatenate(in_parallel(work, histories.height, 128))

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        similar, reasons = self._similar(self.evidence(history)), []
        for raters, votes in map(self.raters.row, codes):
            users, shares = self.shares(similar, 0, raters, votes, np.ones_like(votes))
            reasons.append(largest("user", self.users.names, self.teachers[users], shares, most))
        return reasons

    def parts(self) -> Parts:
        return super().parts() | (self.attributes.parts() if self.attributes else {})

    def adopt(self, stored: Stored) -> None:
        super().adopt(stored)
        if stored.has("features"):
            self.attributes = Attributes.adopt(stored).within(len(self.items))
        self._index()


class ItemKnnOptions(NeighbourOptions):
    k: Count = 30
    amplification: Power = 1.5


class ItemKnn(Neighbourhood):
    name = "item-knn"
    options_type = ItemKnnOptions
    mean_dampings = 0, np.inf

    def learn(self) -> None:
        super().learn()
        profiles = self.profiles(self.evidence(self.training)).transposed(len(self.items))
        comparer = Comparer(profiles, len(self.teachers), self.options)
        self.similar = self.amplified(comparer.nearest(profiles, self.options.keep, own=True))

    def _verdicts(self, similar: Rows, histories: Histories, pairs: Rows | None) -> tuple[Array, Array]:
        evidence = self.evidence(histories)
        votes, own = self.votes(evidence)
        weights = None if (evidence.weights == 1).all() else evidence.weights
        return vote(similar, votes, weights, pairs, len(self.items), self.options.k, self.damping), own

    def scores(self, histories: Histories) -> Array:
        verdicts, own = self._verdicts(self.similar, histories, None)
        return self.rating(verdicts.reshape(len(self.items), -1).T.copy(), own[:, None], slice(None))

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        starts, order = group(pairs.columns, len(self.items))
        people, scores = pairs.owners(), np.empty(len(order), np.float32)
        scores[order], own = self._verdicts(
            self.similar, histories, Rows(starts, people[order], pairs.values)
        )
        return self.rating(scores, own[people], pairs.columns)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        evidence = self.evidence(history)
        votes = self.votes(evidence)[0].values
        shares = (self.shares(self.similar, code, evidence.items, votes, evidence.weights) for code in codes)
        return [largest("item", self.items.names, items, weights, most) for items, weights in shares]

    def parts(self) -> Parts:
        return super().parts() | {"similar": self.similar}

    def adopt(self, stored: Stored) -> None:
        super().adopt(stored)
        self.similar = stored.rows("similar", len(self.items), len(self.items))
