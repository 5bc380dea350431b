"""What `user-knn` and `item-knn` share.

With ratings: r(u, i) = b(u, i) + Σ w · (r − b) / (Σ w + damping^ρ), over the k most similar users who
rated i, or the k most similar items that u rated. With likes only: Σ w. Here w = similarity^ρ,
ρ is the amplification, and only positive similarities count.
"""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from .attributes import Attributes
from .averages import Biases
from .feedback import Feedback, Histories
from .forms import FormOptions
from .model import Model
from .options import Amount, Count, Table
from .similarity import SimilarityOptions
from .sparse import Array, Rows
from .stored import Parts, Stored

Power = Annotated[float, Field(gt=0, le=10)]


class NeighbourOptions(FormOptions, SimilarityOptions):
    k: Count = 40
    keep: Count | None = None  # neighbours are sought among so many of the most similar
    amplification: Power = 1
    damping: Amount = 0.1
    items: Table = None  # attributes, to fill gaps with
    fill: Count = 20  # gaps filled for each user


class Neighbourhood(Model[NeighbourOptions]):
    kind: ClassVar[str]  # who the neighbours are
    attributes: Attributes | None = None

    def __init__(self, feedback: Feedback, options: NeighbourOptions) -> None:
        super().__init__(feedback, options)
        self.predicts_ratings = options.form == "ratings"
        self.dampings = options.dampings(self.kind)
        self.damping = options.damping**options.amplification if self.predicts_ratings else None

    def learn(self) -> None:
        self.biases = Biases.learn(self.evidence(self.training).rated(), len(self.items), *self.dampings)
        if self.options.items is not None:
            self.attributes = Attributes.read(self.options.items, self.items).within(len(self.items))

    def evidence(self, histories: Histories) -> Histories:
        return self.feedback.opinions(histories) if self.predicts_ratings else histories.only_likes(self.like)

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
        return self.options.faded(rows, evidence.weights)

    def amplified(self, similar: Rows) -> Rows:
        """In place, since the similarities can be the largest array of all."""
        if self.options.amplification != 1:
            np.power(similar.values, self.options.amplification, out=similar.values)
        return similar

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
