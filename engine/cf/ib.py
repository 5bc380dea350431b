"""`ib`: item-based top-N, after Deshpande and Karypis."""

import numpy as np

from ..recommendation import Reason
from .cooccurrence import cosine_neighbours
from .feedback import Histories
from .model import Model, Reasons
from .options import Count, Options
from .ranking import empty_lists, offer, settle
from .sparse import Array, Rows, kernel
from .stored import Parts, Stored, require


class ItemBasedOptions(Options):
    k: Count = 200
    normalize: bool = True  # false: plain cosine


class ItemBased(Model[ItemBasedOptions]):
    """score(i) = Σ over liked j of sim(j, i).

    sim(j, i) = cos(j, i) / Σ over l in KNN(j) of cos(j, l) for i in KNN(j), the k items nearest to j.
    Row j of `neighbours` holds KNN(j) in code order, with sim(j, ·), which is always positive.
    """

    name = "ib"
    options_type = ItemBasedOptions

    def learn(self) -> None:
        nearest = cosine_neighbours(self.training.liked(self.like), len(self.items), self.options.k)
        if self.options.normalize:
            sums = nearest.totals(nearest.values)
            nearest = nearest.holding(nearest.values / np.repeat(sums, np.diff(nearest.starts)))
        self.neighbours = nearest

    def scores(self, histories: Histories) -> Array:
        scores = np.zeros((histories.height, len(self.items)), np.float32)
        _add_up(histories.liked(self.like), self.neighbours, scores)
        scores[scores == 0] = np.nan
        return scores

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        likes = history.liked(self.like)
        causes, weights = empty_lists(len(codes), max(1, min(most, len(likes.columns))))
        _explain(likes, self.neighbours, codes.astype(np.int64), causes, weights)
        names = self.items.names
        return [
            tuple(
                Reason("item", names[cause], weight)
                for cause, weight in zip(*pair, strict=True)
                if cause >= 0
            )
            for pair in zip(causes.tolist(), weights.tolist(), strict=True)
        ]

    def parts(self) -> Parts:
        return {"neighbours": self.neighbours}

    def adopt(self, stored: Stored) -> None:
        self.neighbours = stored.rows("neighbours", len(self.items), len(self.items))
        require((self.neighbours.values > 0).all(), "neighbours")


@kernel
def _add_up(likes: Rows, neighbours: Rows, scores: Array) -> None:
    for person in range(len(scores)):
        for place in range(likes.starts[person], likes.starts[person + 1]):
            item = likes.columns[place]
            for near in range(neighbours.starts[item], neighbours.starts[item + 1]):
                scores[person, neighbours.columns[near]] += likes.values[place] * neighbours.values[near]


@kernel
def _explain(likes: Rows, neighbours: Rows, codes: Array, causes: Array, weights: Array) -> None:
    for row in range(len(codes)):
        for place in range(len(likes.columns)):
            item = likes.columns[place]
            for near in range(neighbours.starts[item], neighbours.starts[item + 1]):
                if neighbours.columns[near] == codes[row]:
                    offer(
                        causes[row],
                        weights[row],
                        np.int64(item),
                        likes.values[place] * neighbours.values[near],
                    )
        settle(causes[row], weights[row])
