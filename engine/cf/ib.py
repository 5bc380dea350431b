"""`ib`: item-based top-N, after Deshpande and Karypis."""

import numpy as np

from ..recommendation import Reason
from .cooccurrence import cosine_neighbours
from .feedback import Histories
from .model import Model, Reasons
from .options import Count, Options
from .products import add_row, times_sparse
from .ranking import empty_lists, offer, offer_all, settle
from .sparse import Array, Rows, f32, i64, lean_kernel, span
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
            nearest.values[:] /= nearest.spread(nearest.totals(nearest.values))
        self.neighbours = nearest

    def scores(self, histories: Histories) -> Array:
        scores = times_sparse(histories.liked(self.like), self.neighbours, len(self.items))
        np.copyto(scores, np.nan, where=scores == 0)
        return scores

    @property
    def block(self) -> int:
        return 256

    def top_block(self, histories: Histories, n: int, allowed: Array) -> tuple[Array, Array]:
        codes, scores = empty_lists(histories.height, n)
        _top(
            *histories,
            self.like,
            *self.neighbours,
            allowed,
            np.zeros(len(allowed), np.float32),
            codes,
            scores,
        )
        return codes, scores

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        causes, weights = empty_lists(len(codes), max(1, min(most, len(history.items))))
        slots = np.zeros(len(self.items), np.uint32)
        _explain(*history[1:], self.like, *self.neighbours, codes.astype(np.int64), slots, causes, weights)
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


# These take arrays, since Numba needs microseconds to tell the type of a named tuple.


@lean_kernel
def _top(
    starts: Array, items: Array, ratings: Array, weights: Array, like: float,
    near_starts: Array, near: Array, similarities: Array,
    allowed: Array, sums: Array, codes: Array, scores: Array,
) -> None:  # fmt: skip
    neighbours = Rows(near_starts, near, similarities)
    for person in range(len(codes)):
        own, work = range(starts[person], starts[person + 1]), 0
        for place in own:
            if ratings[place] >= like:
                add_row(sums, neighbours, items[place], weights[place])
                work += near_starts[items[place] + 1] - near_starts[items[place]]
        for place in own:
            sums[items[place]] = 0
        if 8 * work > len(sums):
            offer_all(codes[person], scores[person], sums, allowed, f32(0))
            sums[:] = 0
        else:  # in a wide catalogue, visit only what was touched
            for place in own:
                for at in span(neighbours, items[place]):
                    score, sums[near[at]] = sums[near[at]], 0
                    if score >= scores[person, 0] and score > 0 and allowed[near[at]]:
                        offer(codes[person], scores[person], i64(near[at]), score)
        settle(codes[person], scores[person])


@lean_kernel
def _explain(
    items: Array, ratings: Array, weights: Array, like: float,
    near_starts: Array, near: Array, similarities: Array,
    codes: Array, slots: Array, causes: Array, shares: Array,
) -> None:  # fmt: skip
    neighbours = Rows(near_starts, near, similarities)
    for row in range(len(codes)):
        slots[codes[row]] = row + 1
    for place in range(len(items)):
        if ratings[place] >= like:
            for at in span(neighbours, items[place]):
                slot = slots[near[at]]
                if slot:
                    offer(
                        causes[slot - 1],
                        shares[slot - 1],
                        i64(items[place]),
                        weights[place] * similarities[at],
                    )
    for row in range(len(codes)):
        settle(causes[row], shares[row])
