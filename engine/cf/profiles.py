"""Comparing users with users, and items with items."""

from typing import Any

import numpy as np
import polars as pl

from ..errors import InputError
from .averages import Biases
from .feedback import Feedback, Histories
from .ids import Ids
from .model import Model, whole_number
from .products import times_sparse
from .similarity import Comparer, SimilarityOptions
from .sparse import Array, Rows


def similar(
    ratings: Any, user: object = None, item: object = None, to: object = None, n: int = 10, **options: Any
) -> pl.DataFrame:
    """The `n` users nearest to `user`, or items nearest to `item`; or, with `to`, just that other one.

    The columns are the id, `similarity` (null where it cannot be told) and `shared`, the number of
    ratings in common. With a `half_life` that is the long-term similarity, and a further column `recent`
    compares short-term interests and sets the order. A fitted model can stand for its ratings.
    """
    if (user is None) == (item is None):
        raise InputError("name either a user or an item to compare")
    feedback = ratings.feedback if isinstance(ratings, Model) else Feedback.read(ratings)
    ids, first = (feedback.users, user) if item is None else (feedback.items, item)
    return compare(feedback, ids, first, to, n, options)


def compare(
    feedback: Feedback, ids: Ids, first: object, to: object, n: int, options: dict[str, Any]
) -> pl.DataFrame:
    # Among items, centring favours the obscure.
    usual = {"center": "mean", "similarity": "cosine" if ids.kind == "item" else "centered"}
    settings, own = SimilarityOptions.parse("similar", usual | options), ids.code(first)
    profiles = _Profiles(feedback, settings, ids.kind)
    lasting = feedback.histories._replace(weights=np.ones_like(feedback.histories.weights))
    columns = {"similarity": profiles.similarities(lasting, own)}
    if settings.half_life is not None:
        columns["recent"] = profiles.similarities(feedback.faded(settings.half_life), own)
    if to is None:
        nearness = columns.get("recent", columns["similarity"])
        order = np.argsort(-nearness, kind="stable")
        others = order[(nearness[order] > 0) & (order != own)][: whole_number("n", n)]
    else:
        others = np.array([ids.code(to)])
    shared = profiles.shared(own)
    told = {name: np.where(shared > 0, column, np.nan)[others] for name, column in columns.items()}
    return pl.DataFrame({ids.kind: ids.series.gather(others), **told, "shared": shared[others]}).fill_nan(
        None
    )


class _Profiles:
    """Opinions where the data has them, or else likes; by user or by item."""

    def __init__(self, feedback: Feedback, options: SimilarityOptions, kind: str) -> None:
        self.feedback, self.options, self.by_item = feedback, options, kind == "item"
        self.graded = feedback.graded and options.like is None
        self.like = feedback.like if options.like is None or not feedback.rated else options.like
        self.dampings = options.dampings(kind)
        self.width = len(feedback.users if self.by_item else feedback.items)

    def _rows(self, histories: Histories) -> Rows:
        evidence = self.feedback.opinions(histories) if self.graded else histories.only_likes(self.like)
        rows = evidence.rated()
        if self.graded and self.options.on_deviations:
            rows = Biases.learn(rows, len(self.feedback.items), *self.dampings).deviations(evidence)[0]
        rows = self.options.faded(rows, evidence.weights)
        return rows.transposed(len(self.feedback.items)) if self.by_item else rows

    def similarities(self, histories: Histories, own: int) -> Array:
        rows = self._rows(histories)
        found = Comparer(rows, self.width, self.options).nearest(rows.between(own, own + 1), None)
        similarities = np.zeros(rows.height)
        similarities[found.columns] = found.values.clip(-1, 1)
        return similarities

    def shared(self, own: int) -> Array:
        rows = self._rows(self.feedback.histories).ones()
        counts: Array = times_sparse(rows.between(own, own + 1), rows.transposed(self.width), rows.height)[0]
        return counts.astype(np.int64)
