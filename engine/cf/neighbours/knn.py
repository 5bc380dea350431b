"""What `user-knn` and `item-knn` share.

With ratings: r(u, i) = b(u, i) + Σ w · (r − b) / (Σ w + damping^ρ), over the k most similar users who
rated i, or the k most similar items that u rated. With likes only: Σ w. Here w = similarity^ρ,
ρ is the amplification, and only positive similarities count.
"""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...tables.interactions import Histories, Interactions
from ..base import Recommender
from ..baselines.biases import Biases
from ..config import Amount, Count, TableOption
from ..content.features import ItemFeatures
from ..forms import FormConfig
from .similarity import SimilarityConfig

Power = Annotated[float, Field(gt=0, le=10)]


class NeighbourConfig(FormConfig, SimilarityConfig):
    k: Count = 40
    keep: Count | None = None  # neighbours are sought among so many of the most similar
    amplification: Power = 1
    damping: Amount = 0.1
    items: TableOption = None  # attributes, to fill gaps with
    fill: Count = 20  # gaps filled for each user


class Neighbourhood(Recommender[NeighbourConfig]):
    kind: ClassVar[str]  # who the neighbours are
    attributes: ItemFeatures | None = None

    def __init__(self, interactions: Interactions, options: NeighbourConfig) -> None:
        super().__init__(interactions, options)
        self.predicts_ratings = options.form == "ratings"
        self.dampings = options.dampings(self.kind)
        self.damping = options.damping**options.amplification if self.predicts_ratings else None

    def fit(self) -> None:
        self.biases = Biases.fit(self.evidence(self.training).rated(), len(self.items), *self.dampings)
        if self.config.items is not None:
            self.attributes = ItemFeatures.read(self.config.items, self.items).within(len(self.items))

    def evidence(self, histories: Histories) -> Histories:
        return (
            self.interactions.opinions(histories)
            if self.predicts_ratings
            else histories.only_likes(self.like)
        )

    def votes(self, evidence: Histories) -> tuple[CSR, Array]:
        """What each rating says about an item, and each person's bias."""
        if self.predicts_ratings:
            return self.biases.deviations(evidence)
        return evidence.rated(), np.zeros(evidence.height, np.float32)

    def profiles(self, evidence: Histories) -> CSR:
        """The users' rows as they are compared."""
        if self.attributes is not None:
            evidence = self.attributes.fill_gaps(evidence, self.config.fill)
        rows = self.votes(evidence)[0] if self.config.on_deviations else evidence.rated()
        return self.config.faded(rows, evidence.weights)

    def amplified(self, similar: CSR) -> CSR:
        """In place, since the similarities can be the largest array of all."""
        if self.config.amplification != 1:
            np.power(similar.values, self.config.amplification, out=similar.values)
        return similar

    def rating(self, verdicts: Array, own: Array, items: Array | slice) -> Array:
        return verdicts + own + self.biases.levels[items] if self.predicts_ratings else verdicts

    def shares(
        self, similar: CSR, row: int, voters: Array, votes: Array, weights: Array
    ) -> tuple[Array, Array]:
        """The neighbours among some voters, and what each adds to the score."""
        near, similarities = similar.row(row)
        shared, ours, theirs = np.intersect1d(near, voters, assume_unique=True, return_indices=True)
        strengths = similarities[ours] * weights[theirs]
        chosen = np.argsort(-strengths, kind="stable")[: self.config.k]
        total = 1 if self.damping is None else strengths[chosen].sum() + self.damping
        return shared[chosen], strengths[chosen] * votes[theirs[chosen]] / total

    def get_state(self) -> State:
        return self.biases.get_state()

    def set_state(self, state: StateReader) -> None:
        self.biases = Biases.from_state(state, len(self.items), self.dampings[1])
