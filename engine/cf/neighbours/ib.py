"""`ib`: item-based top-N recommendation (Deshpande and Karypis, 2004)."""

from itertools import pairwise, repeat

import numpy as np

from ...numeric.archive import SHARES, State, StateReader
from ...numeric.arrays import Array, Floats, Ints, Mask
from ...numeric.csr import CSR
from ...recommendation import Reason
from ...tables.interactions import Histories
from ..base import Reasons, Recommender
from ..config import Count, MethodConfig
from ..kernels import (
    add_row,
    column_buffers,
    entry,
    kernel,
    select_top,
    sort_descending,
    span,
    touched_columns,
)
from .cooccurrence import cosine_neighbours


class ItemBasedConfig(MethodConfig):
    k: Count = 200  # neighbours for each item, as in the paper on shared accounts
    normalize: bool = True  # so that every like has the same say; false gives plain cosine


class ItemBased(Recommender[ItemBasedConfig]):
    """score(i) = Σ over liked j of sim(j, i).

    sim(j, i) = cos(j, i) / Σ over l in KNN(j) of cos(j, l) for i in KNN(j), the k items nearest to j.
    Row j of `neighbours` holds KNN(j) in code order, with sim(j, ·), which is always positive.
    """

    name = "ib"
    config_type = ItemBasedConfig

    def fit(self) -> None:
        nearest = cosine_neighbours(self.training.liked(self.like), len(self.items), self.config.k)
        if self.config.normalize:
            nearest.values[:] /= nearest.per_entry(nearest.row_sums(nearest.values))
        self.neighbours = nearest

    def scores(self, histories: Histories) -> Floats:
        scores = histories.liked(self.like).times_sparse(self.neighbours, len(self.items))
        np.copyto(scores, np.nan, where=scores == 0)
        return scores

    @property
    def block_size(self) -> int:
        return 256

    def top_block(self, histories: Histories, n: int, allowed: Mask) -> tuple[Ints, Floats]:
        """Visits only the neighbours of the likes, which in a wide catalogue are few of the items."""
        codes = np.full((histories.height, n), -1)
        scores = np.full((histories.height, n), -np.inf, np.float32)
        likes, sums = histories.liked(self.like), np.zeros(len(allowed), np.float32)
        _top(
            likes,
            histories.rated(),
            self.neighbours,
            allowed,
            sums,
            *column_buffers(len(sums)),
            codes,
            scores,
        )
        return codes, scores

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        likes, most = history.liked(self.like), min(most, len(history.items))
        causes, terms, starts = _largest_terms(likes, self.neighbours, np.asarray(codes, np.int64), most)
        names = map(self.items.names.__getitem__, causes.tolist())
        reasons = tuple(map(Reason, repeat("item"), names, terms.tolist()))
        return [reasons[start:stop] for start, stop in pairwise(starts.tolist())]

    def get_state(self) -> State:
        return {"neighbours": self.neighbours}

    def set_state(self, state: StateReader) -> None:
        self.neighbours = state.csr("neighbours", len(self.items), len(self.items), SHARES)


@kernel
def _top(
    likes: CSR, seen: CSR, neighbours: CSR, allowed: Array,
    sums: Array, bitmap: Array, items: Array, values: Array, codes: Array, scores: Array,
) -> None:  # fmt: skip
    """Fill `codes` and `scores` with the top of each row of likes @ neighbours."""
    for user in range(len(codes)):
        for at in span(likes, user):
            add_row(sums, neighbours, likes.columns[at], likes.values[at])
        for at in span(seen, user):
            sums[seen.columns[at]] = 0
        liked = likes.columns[likes.starts[user] : likes.starts[user + 1]]
        size = touched_columns(neighbours, liked, bitmap, items)
        for at in range(size):
            values[at], sums[items[at]] = sums[items[at]] * allowed[items[at]], 0
        size = select_top(items, values, size, codes.shape[1])
        sort_descending(items, values, size)
        for rank in range(size):
            codes[user, rank], scores[user, rank] = items[rank], values[rank]


@kernel
def _largest_terms(likes: CSR, neighbours: CSR, codes: Array, most: int) -> tuple[Array, Array, Array]:
    """For item after item, the `most` likes that add most to it, their terms, and where each item starts."""
    count, starts = len(likes.columns), np.zeros(len(codes) + 1, np.int64)
    causes, terms = np.empty(len(codes) * count, np.uint32), np.empty(len(codes) * count, np.float32)
    for at in range(count):
        for row in range(len(codes)):
            causes[row * count + at] = likes.columns[at]
            terms[row * count + at] = likes.values[at] * entry(neighbours, likes.columns[at], codes[row])
    for row in range(len(codes)):
        own, weights = causes[row * count :], terms[row * count :]
        size = select_top(own, weights, count, most)
        sort_descending(own, weights, size)
        for at in range(size):
            causes[starts[row] + at], terms[starts[row] + at] = own[at], weights[at]
        starts[row + 1] = starts[row] + size
    return causes[: starts[-1]], terms[: starts[-1]], starts
