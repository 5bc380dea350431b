"""What `user-knn` and `item-knn` share.

With ratings: r(u, i) = b(u, i) + Σ w · (r − b) / (Σ w + damping^ρ), over the k most similar users who
rated i, or the k most similar items that u rated. With likes only: Σ w. Here w = similarity^ρ,
ρ is the amplification, and only positive similarities count.
"""

from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...tables.interactions import Histories, Interactions
from ..base import Recommender
from ..baselines.biases import Biases
from ..config import Amount, Count, TableOption
from ..content.features import ContentFeatures
from ..forms import FormConfig
from .similarity import SimilarityConfig

Power = Annotated[float, Field(gt=0, le=10)]


class KnnConfig(FormConfig, SimilarityConfig):
    k: Count = 40  # neighbours in each prediction
    keep: Count | None = None  # neighbours are sought among so many of the most similar
    amplification: Power = 1  # ρ; above 1 it favours the nearest
    damping: Amount = 0.1  # draws a prediction from weak neighbours towards the baseline
    items: TableOption = None  # attributes, to fill gaps with
    fill: Count = 20  # gaps filled for each user


class Knn(Recommender[KnnConfig]):
    kind: ClassVar[str]  # who the neighbours are
    item_features: ContentFeatures | None = None

    def __init__(self, interactions: Interactions, config: KnnConfig) -> None:
        super().__init__(interactions, config)
        self.predicts_ratings = config.form == "ratings"
        self.dampings = config.dampings(self.kind)
        self.damping = config.damping**config.amplification if self.predicts_ratings else None

    def fit(self) -> None:
        self.biases = Biases.fit(self.observed(self.training).rated(), len(self.items), self.dampings)
        if self.config.items is not None:
            self.item_features = ContentFeatures.read(self.config.items, self.items).head(len(self.items))

    def observed(self, histories: Histories) -> Histories:
        """What this form uses of some histories: the opinions, or the likes."""
        return (
            self.interactions.opinions(histories)
            if self.predicts_ratings
            else histories.only_likes(self.like)
        )

    def residuals(self, observed: Histories) -> tuple[CSR, Floats]:
        """The ratings less their baselines, and each user's bias. A like counts as 1."""
        if self.predicts_ratings:
            return self.biases.deviations(observed)
        return observed.rated(), np.zeros(observed.height, np.float32)

    def profiles(self, observed: Histories) -> CSR:
        """The users' rows as they are compared."""
        if self.item_features is not None:
            observed = self.item_features.fill_gaps(observed, self.config.fill)
        rows = self.residuals(observed)[0] if self.config.on_deviations else observed.rated()
        return self.config.faded(rows, observed.weights)

    def amplified(self, similar: CSR) -> CSR:
        """In place, since the similarities can be the largest array of all."""
        if self.config.amplification != 1:
            np.power(similar.values, self.config.amplification, out=similar.values)
        return similar

    def rating(self, aggregates: Floats, biases: Floats, items: Ints | slice) -> Floats:
        """Adds the baseline back."""
        return aggregates + biases + self.biases.item_means[items] if self.predicts_ratings else aggregates

    def terms(
        self, similar: CSR, row: int, raters: Ints, residuals: Floats, weights: Floats
    ) -> tuple[Ints, Floats]:
        """The k nearest to `row` among some raters (or rated items), and what each adds to the score."""
        near, similarities = similar.row(row)
        shared, ours, theirs = np.intersect1d(near, raters, assume_unique=True, return_indices=True)
        w = similarities[ours] * weights[theirs]
        chosen = np.argsort(-w, kind="stable")[: self.config.k]
        total = 1 if self.damping is None else w[chosen].sum() + self.damping
        return shared[chosen], w[chosen] * residuals[theirs[chosen]] / total

    def get_state(self) -> State:
        return self.biases.get_state()

    def set_state(self, state: StateReader) -> None:
        self.biases = Biases.from_state(state, len(self.items), self.dampings)
