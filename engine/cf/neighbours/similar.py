"""`grundy.similar`: the nearest users to a user, or items to an item."""

import numpy as np
import polars as pl

from ...errors import InputError
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...tables.index import IdIndex
from ...tables.interactions import Histories, Interactions
from ...tables.reading import TableSource
from ..base import AnyRecommender, Recommender, whole_number
from ..baselines.biases import Biases
from .similarity import SimilarityConfig, SimilarityIndex


def similar(
    ratings: TableSource | Interactions | AnyRecommender,
    user: object = None,
    item: object = None,
    to: object = None,
    n: int = 10,
    **options: object,
) -> pl.DataFrame:
    """The `n` users nearest to `user`, or items nearest to `item`; or, with `to`, just that other one.

    The columns are the id, `similarity` (null where it cannot be told) and `shared`, the number of
    ratings in common. With a `half_life` that is the long-term similarity, and a further column `recent`
    compares short-term interests and sets the order. A fitted model can stand for its ratings.
    """
    if (user is None) == (item is None):
        raise InputError("name either a user or an item to compare")
    source = ratings.interactions if isinstance(ratings, Recommender) else ratings
    config = SimilarityConfig.parse("similar", options)
    interactions = Interactions.read(source, config.scale, config.like)
    ids, first = (interactions.users, user) if item is None else (interactions.items, item)
    return compare(interactions, ids, first, to, n, options)


def compare(
    interactions: Interactions, ids: IdIndex, first: object, to: object, n: int, options: dict[str, object]
) -> pl.DataFrame:
    # Among items, centring favours the obscure.
    usual = {"center": "mean", "similarity": "cosine" if ids.kind == "item" else "centered"}
    settings, own = SimilarityConfig.parse("similar", usual | options), ids.code(first)
    profiles = _Profiles(interactions, settings, ids.kind)
    lasting = interactions.histories._replace(weights=np.ones_like(interactions.histories.weights))
    columns = {"similarity": profiles.similarities(lasting, own)}
    if settings.half_life is not None:
        columns["recent"] = profiles.similarities(interactions.faded(settings.half_life), own)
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

    def __init__(self, interactions: Interactions, options: SimilarityConfig, kind: str) -> None:
        self.interactions, self.config, self.by_item = interactions, options, kind == "item"
        self.graded = interactions.scale.graded and options.like is None
        self.like = interactions.like if options.like is None or not interactions.rated else options.like
        self.dampings = options.dampings(kind)
        self.width = len(interactions.users if self.by_item else interactions.items)

    def _rows(self, histories: Histories) -> CSR:
        observed = self.interactions.opinions(histories) if self.graded else histories.only_likes(self.like)
        rows = observed.rated()
        if self.graded and self.config.on_deviations:
            rows = Biases.fit(rows, len(self.interactions.items), self.dampings).deviations(observed)[0]
        rows = self.config.faded(rows, observed.weights)
        return rows.transposed(len(self.interactions.items)) if self.by_item else rows

    def similarities(self, histories: Histories, own: int) -> Floats:
        rows = self._rows(histories)
        found = SimilarityIndex(rows, self.width, self.config).nearest(rows.between(own, own + 1), None)
        similarities = np.zeros(rows.height)
        similarities[found.columns] = found.values.clip(-1, 1)
        return similarities

    def shared(self, own: int) -> Ints:
        rows = self._rows(self.interactions.histories).binary()
        counts: Floats = rows.between(own, own + 1).times_sparse(rows.transposed(self.width), rows.height)[0]
        return counts.astype(np.int64)
