"""`content`: items like those a person liked, by their attributes alone."""

import numpy as np

from ..errors import InputError
from .attributes import Attributes
from .feedback import Histories
from .model import Model
from .options import Options, Table
from .reasons import Reasons, largest
from .sparse import Array, Rows
from .stored import Parts, Stored, require


class ContentOptions(Options):
    items: Table = None
    attributes: tuple[str, ...] | str | None = None  # the columns to use; by default all


class Content(Model[ContentOptions]):
    """score(i) = Σ over rated j of s(j) · cos(j, i) / Σ |s(j)|, with cosines between features.

    s is 1 for a like, and falls from 0 at the like threshold to −1 at the lowest rating. The items
    that nobody rated come after the others in `items`.
    """

    name = "content"
    options_type = ContentOptions

    def learn(self) -> None:
        if self.options.items is None:
            raise InputError("content needs a table of the items' attributes: give it as items", "items")
        columns = self.options.attributes
        columns = tuple(columns.split(",")) if isinstance(columns, str) else columns
        self.attributes = Attributes.read(self.options.items, self.items, columns)
        self.items = self.attributes.items

    @property
    def block(self) -> int:
        return min(super().block, self.attributes.step())

    def _signed(self, histories: Histories) -> Rows:
        shortfall = (self.like - histories.ratings) / max(self.like - self.ends[0], 1e-6)
        signs = np.where(shortfall <= 0, 1, -np.minimum(shortfall, 1)) * histories.weights
        rows = histories.rated()
        return rows.holding(signs / rows.spread(rows.totals(abs(signs))))

    def scores(self, histories: Histories) -> Array:
        scores = self.attributes.affinities(self._signed(histories))
        np.copyto(scores, np.nan, where=scores == 0)
        return scores

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        taste, names = self.attributes.tastes(self._signed(history))[0], self.attributes.features.names
        vectors = map(self.attributes.vectors.row, codes)
        return [
            largest("feature", names, features, weights * taste[features], most)
            for features, weights in vectors
        ]

    def parts(self) -> Parts:
        return self.attributes.parts()

    def adopt(self, stored: Stored) -> None:
        self.attributes = Attributes.adopt(stored)
        require(self.attributes.items.names[: len(self.items)] == self.items.names, "catalogue")
        self.items = self.attributes.items
