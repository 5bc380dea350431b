"""`content`: items like those a person liked, by their attributes alone."""

import numpy as np

from ...errors import InputError
from ...numeric.archive import State, StateReader, require
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...tables.interactions import Histories
from ..base import Reasons, Recommender, largest_reasons
from ..config import MethodConfig, TableOption
from .features import ContentFeatures


class ContentConfig(MethodConfig):
    items: TableOption = None
    attributes: tuple[str, ...] | str | None = None  # the columns to use; by default all


class Content(Recommender[ContentConfig]):
    """score(i) = Σ over rated j of s(j) · cos(j, i) / Σ |s(j)|, with cosines between features.

    s is 1 for a like, and falls from 0 at the like threshold to −1 at the lowest rating. The items
    that nobody rated come after the others in `items`.
    """

    name = "content"
    config_type = ContentConfig

    def fit(self) -> None:
        if self.config.items is None:
            raise InputError("content needs a table of the items' attributes: give it as items", "items")
        columns = self.config.attributes
        columns = tuple(columns.split(",")) if isinstance(columns, str) else columns
        self.item_features = ContentFeatures.read(self.config.items, self.items, columns)
        self.items = self.item_features.items

    @property
    def block_size(self) -> int:
        return min(super().block_size, self.item_features.block_size)

    def _signed(self, histories: Histories) -> CSR:
        shortfall = (self.like - histories.ratings) / max(self.like - self.rating_range[0], 1e-6)
        signs = np.where(shortfall <= 0, 1, -np.minimum(shortfall, 1)) * histories.weights
        rows = histories.rated()
        return rows.with_values(signs / rows.per_entry(rows.row_sums(abs(signs))))

    def scores(self, histories: Histories) -> Floats:
        scores = self.item_features.similarities_to(self._signed(histories))
        np.copyto(scores, np.nan, where=scores == 0)
        return scores

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        profile = self.item_features.profiles(self._signed(history))[0]
        names = self.item_features.features.names
        vectors = map(self.item_features.vectors.row, codes)
        return [
            largest_reasons("feature", names, features, weights * profile[features], most)
            for features, weights in vectors
        ]

    def get_state(self) -> State:
        return self.item_features.get_state()

    def set_state(self, state: StateReader) -> None:
        self.item_features = ContentFeatures.from_state(state)
        require(self.item_features.items.names[: len(self.items)] == self.items.names, "catalogue")
        self.items = self.item_features.items
