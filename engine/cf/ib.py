"""`ib`: item-based top-N, after Deshpande and Karypis."""

from functools import cached_property

import numpy as np

from .cooccurrence import cosine_neighbours
from .feedback import Histories
from .model import Model, Reasons
from .options import Count, Options
from .products import add_row, times_sparse
from .ranking import clear, offer, offer_all, settle
from .reasons import split
from .sparse import Array, Rows, f32, i64, lean_kernel, span, u64
from .stored import SHARES, Parts, Stored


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
        shape = histories.height, n
        codes, scores = np.empty(shape, np.int64), np.empty(shape, np.float32)
        try:
            sums = self._spare_sums.pop()
        except IndexError:
            sums = np.zeros(len(self.items), np.float32)
        _top(*histories, self.like, *self.neighbours, allowed, sums, codes, scores)
        self._spare_sums.append(sums)
        return codes, scores

    @cached_property
    def _spare_sums(self) -> list[Array]:
        """Rows of zeros. The kernel leaves them so, and in a wide catalogue a new one costs more than it."""
        return []

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        room, codes = len(codes) * min(most, len(history.items)), np.asarray(codes, np.int64)
        ends, causes, shares = np.empty_like(codes), np.empty(room, np.int64), np.empty(room, np.float32)
        size = _explain(*history[1:], self.like, *self.neighbours, codes, ends, causes, shares)
        names = map(self.items.names.__getitem__, causes[:size].tolist())
        return split("item", names, shares.tolist(), ends.tolist())

    def parts(self) -> Parts:
        return {"neighbours": self.neighbours}

    def adopt(self, stored: Stored) -> None:
        self.neighbours = stored.rows("neighbours", len(self.items), len(self.items), SHARES)


# These take arrays, since Numba needs microseconds to tell the type of a named tuple.


@lean_kernel
def _top(
    starts: Array, items: Array, ratings: Array, weights: Array, like: float,
    near_starts: Array, near: Array, similarities: Array,
    allowed: Array, sums: Array, codes: Array, scores: Array,
) -> None:  # fmt: skip
    neighbours = Rows(near_starts, near, similarities)
    for person in range(len(codes)):
        clear(codes[person], scores[person])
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
    codes: Array, ends: Array, causes: Array, shares: Array,
) -> int:  # fmt: skip
    """Lay the reasons of all the codes end to end. Returns how many there are."""
    most, spots = len(causes) // max(1, len(codes)), ends.view(np.uint64)
    clear(causes, shares)
    for place in range(len(items) if most else 0):
        first, length = near_starts[items[place]], near_starts[items[place] + 1] - near_starts[items[place]]
        if not length or ratings[place] < like:
            continue
        spots[:] = first
        while length > 1:  # binary searches for all the codes in step, so that none waits for another
            half = length >> 1
            for row in range(len(codes)):
                spots[row] += u64(half * (near[spots[row] + u64(half)] <= codes[row]))
            length -= half
        for row in range(len(codes)):
            share, start = weights[place] * similarities[spots[row]], row * most
            if (near[spots[row]] == codes[row]) & (share > shares[start]):
                offer(causes[start : start + most], shares[start : start + most], i64(items[place]), share)
    size = 0
    for row in range(len(codes)):
        settle(causes[row * most : (row + 1) * most], shares[row * most : (row + 1) * most])
        for at in range(row * most, (row + 1) * most):
            causes[size], shares[size] = causes[at], shares[at]
            size += causes[at] >= 0
        ends[row] = size
    return size
