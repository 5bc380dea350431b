"""What `lsa` and `plsa` share: a vector for each item, and one folded in for each history."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...numeric.svd import truncated_svd
from ...tables.interactions import Histories
from ...threads import in_parallel
from ..base import Reasons, Recommender, largest_reasons
from ..baselines.biases import Biases
from ..forms import F


class Factorisation(Recommender[F]):
    """score(u, i) = fold_in(u) · vectors[i]. A vector of zeros means that nothing is known."""

    vectors: Floats

    @abstractmethod
    def fold_in(self, histories: Histories) -> Floats:
        """The vector of each history."""

    @abstractmethod
    def fold_in_terms(self, history: Histories) -> tuple[Ints, Floats]:
        """One history's items, and the term that each adds to its vector."""

    def user_factors(self, histories: Histories) -> Floats:
        """With `item_factors`, the two arrays whose product is the scores. They hold NaN for abstaining."""
        return _or_nan(self.fold_in(histories))

    @cached_property
    def item_factors(self) -> Floats:
        return _or_nan(self.vectors)

    @cached_property
    def _item_factors_transposed(self) -> Floats:
        return self.item_factors.T.copy()

    def scores(self, histories: Histories) -> Floats:
        return np.asarray(self.user_factors(histories) @ self._item_factors_transposed)

    def pair_scores(self, histories: Histories, pairs: CSR) -> Floats:
        users, rows = self.user_factors(histories), pairs.row_indices()

        def work(start: int, stop: int) -> Floats:
            items = self.item_factors[pairs.columns[start:stop]]
            return np.asarray(np.vecdot(users[rows[start:stop]], items))

        return np.concatenate(in_parallel(work, len(rows), 2**15))

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        items, terms = self.fold_in_terms(history)
        return [
            largest_reasons("item", self.items.names, items, row, most)
            for row in self.vectors[codes] @ terms.T
        ]

    def get_state(self) -> State:
        return {"vectors": self.vectors}

    def set_state(self, state: StateReader) -> None:
        self.vectors = state.numbers("vectors", len(self.items), None)


class BiasedFactorisation(Factorisation[F]):
    """r(u, i) = b(u, i) + fold_in(u) · vectors[i]. The baseline b is held in two more factors."""

    def fit_biases(self) -> Histories:
        """Returns the opinions to learn the vectors from."""
        opinions = self.interactions.opinions(self.training)
        self.biases = Biases.fit(opinions.rated(), len(self.items))
        return opinions

    def user_factors(self, histories: Histories) -> Floats:
        opinions = self.interactions.opinions(histories)
        known = np.where(opinions.rated().lengths > 0, 1, np.nan)
        return np.column_stack([self.fold_in(opinions), self.biases.user_biases(opinions), known]).astype(
            np.float32
        )

    @cached_property
    def item_factors(self) -> Floats:
        known = np.where(self.biases.counts > 0, 1, np.nan)
        return np.column_stack([self.vectors, known, self.biases.item_means]).astype(np.float32)

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        return super().reasons(self.interactions.opinions(history), codes, most)

    def get_state(self) -> State:
        return super().get_state() | self.biases.get_state()

    def set_state(self, state: StateReader) -> None:
        super().set_state(state)
        self.biases = Biases.from_state(state, len(self.items))


def item_vectors(matrix: CSR, width: int, rank: int, iterations: int, seed: int) -> Floats:
    """V · diag(s) of the SVD, scaled so that the item of an average entry has length 1."""
    vectors, values = truncated_svd(matrix.to_scipy(width), rank, iterations, seed)
    vectors *= values / values.max(initial=0)
    squares = np.square(vectors).sum(axis=1).take(matrix.columns).sum(dtype=np.float64)
    return vectors / np.float32(np.sqrt(squares / max(1, len(matrix.columns))) or 1)


def _or_nan(vectors: Floats) -> Floats:
    if not vectors.shape[1]:
        return np.full((len(vectors), 1), np.nan, np.float32)
    return np.where(vectors.any(axis=1, keepdims=True), vectors, np.nan).astype(np.float32, copy=False)
