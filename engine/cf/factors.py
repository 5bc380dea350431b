"""What `lsa` and `plsa` share: a vector for each item, and one for each history, found without a refit."""

from abc import abstractmethod
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import Field

from .averages import Biases
from .feedback import Histories
from .forms import Settings
from .model import Model
from .products import dots
from .reasons import Reasons, largest
from .sparse import Array, Rows
from .stored import Parts, Stored

Factors = Annotated[int, Field(ge=1, le=1000)]
Rounds = Annotated[int, Field(ge=1, le=1000)]


class Factorised(Model[Settings]):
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

    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        return dots(pairs, self.left(histories), self.right)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        items, shares = self.shares(history)
        return [largest("item", self.items.names, items, row, most) for row in self.vectors[codes] @ shares.T]

    def parts(self) -> Parts:
        return {"vectors": self.vectors}

    def adopt(self, stored: Stored) -> None:
        self.vectors = stored.numbers("vectors", len(self.items), None)


class OverBaseline(Factorised[Settings]):
    """r(u, i) = b(u, i) + u's vector · vectors[i]."""

    def learn_biases(self) -> Histories:
        """Returns the opinions to learn the vectors from."""
        opinions = self.feedback.opinions(self.training)
        self.biases = Biases.learn(opinions.rated(), len(self.items))
        return opinions

    def left(self, histories: Histories) -> Array:
        opinions = self.feedback.opinions(histories)
        known = np.where(opinions.rated().lengths > 0, 1, np.nan)
        return np.column_stack([self.people(opinions), self.biases.own(opinions), known]).astype(np.float32)

    @cached_property
    def right(self) -> Array:
        known = np.where(self.biases.counts > 0, 1, np.nan)
        return np.column_stack([self.vectors, known, self.biases.levels]).astype(np.float32)

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        return super().reasons(self.feedback.opinions(history), codes, most)

    def parts(self) -> Parts:
        return super().parts() | self.biases.parts()

    def adopt(self, stored: Stored) -> None:
        super().adopt(stored)
        self.biases = Biases.adopt(stored, len(self.items))


def _or_nan(vectors: Array) -> Array:
    if not vectors.shape[1]:
        return np.full((len(vectors), 1), np.nan, np.float32)
    return np.where(vectors.any(axis=1, keepdims=True), vectors, np.nan).astype(np.float32, copy=False)
