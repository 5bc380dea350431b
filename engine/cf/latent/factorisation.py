"""What `lsa` and `plsa` share: a vector for each item, and one for each history, found without a refit."""

from abc import abstractmethod
from functools import cached_property

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Array, Floats
from ...numeric.csr import CSR
from ...numeric.svd import truncated_svd
from ...tables.interactions import Histories
from ...threads import in_parallel
from ..base import Reasons, Recommender, largest_reasons
from ..baselines.biases import Biases
from ..forms import F


class Factorised(Recommender[F]):
    """score(u, i) = u's vector · vectors[i]. A vector of zeros means that nothing is known."""

    vectors: Array

    @abstractmethod
    def people(self, histories: Histories) -> Array:
        """The vector of each history."""

    @abstractmethod
    def shares(self, history: Histories) -> tuple[Array, Array]:
        """A history's items, and what each adds to its vector."""

    def left(self, histories: Histories) -> Array:
        return _or_nan(self.people(histories))

    @cached_property
    def right(self) -> Array:
        return _or_nan(self.vectors)

    @cached_property
    def _columns(self) -> Array:
        return self.right.T.copy()

    def scores(self, histories: Histories) -> Array:
        return np.asarray(self.left(histories) @ self._columns)

    def pair_scores(self, histories: Histories, pairs: CSR) -> Array:
        left, rows = self.left(histories), pairs.row_indices()

        def work(start: int, stop: int) -> Floats:
            return np.vecdot(left[rows[start:stop]], self.right[pairs.columns[start:stop]])

        return np.concatenate(in_parallel(work, len(rows), 2**15))

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        items, shares = self.shares(history)
        return [
            largest_reasons("item", self.items.names, items, row, most)
            for row in self.vectors[codes] @ shares.T
        ]

    def get_state(self) -> State:
        return {"vectors": self.vectors}

    def set_state(self, state: StateReader) -> None:
        self.vectors = state.numbers("vectors", len(self.items), None)


class OverBaseline(Factorised[F]):
    """r(u, i) = b(u, i) + u's vector · vectors[i]."""

    def fit_biases(self) -> Histories:
        """Returns the opinions to learn the vectors from."""
        opinions = self.interactions.opinions(self.training)
        self.biases = Biases.fit(opinions.rated(), len(self.items))
        return opinions

    def left(self, histories: Histories) -> Array:
        opinions = self.interactions.opinions(histories)
        known = np.where(opinions.rated().lengths > 0, 1, np.nan)
        return np.column_stack([self.people(opinions), self.biases.own(opinions), known]).astype(np.float32)

    @cached_property
    def right(self) -> Array:
        known = np.where(self.biases.counts > 0, 1, np.nan)
        return np.column_stack([self.vectors, known, self.biases.levels]).astype(np.float32)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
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


def _or_nan(vectors: Array) -> Array:
    if not vectors.shape[1]:
        return np.full((len(vectors), 1), np.nan, np.float32)
    return np.where(vectors.any(axis=1, keepdims=True), vectors, np.nan).astype(np.float32, copy=False)
