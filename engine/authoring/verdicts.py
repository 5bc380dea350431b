"""How ratings of items become each user's verdict on facet values: like 1, neutral 0, dislike −1.

A rating is a like, a dislike or neither by its scale. The verdict on a value is the one nearest to the mean
of these over the user's items that have the value; a mean of ±0.5 goes away from neutral.

Plays, purchases and bare likes hold no dislikes. There a user likes a value if it makes up at least as much
of their items as of everybody's, and is otherwise neutral, even on a value they never touched.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ..advice.catalogue import Catalogue
from ..tables.ids import codes_in
from ..tables.scale import Scale

Codes = NDArray[np.integer[Any]]

# Adding this to each opinion lets one sum carry both how many there were and their total.
_ONE_ITEM = 2**32


class ItemValuePairs(NamedTuple):
    """Item `ids[rows[k]]` has value `values[k]`, one of `count`. No pair occurs twice."""

    ids: Sequence[str] | pl.Series
    rows: Codes
    values: Codes
    count: int  # type: ignore[assignment]

    @classmethod
    def of(cls, catalogue: Catalogue) -> "ItemValuePairs":
        """Values are numbered as in `knowledge.values`."""
        return cls(catalogue.ids, catalogue.rows, catalogue.values, len(catalogue.knowledge.values))


class VerdictMatrix(NamedTuple):
    """User `users[k]` gives value `values[k]` the verdict `verdicts[k]`; sorted by user, then by value.

    Where `silence_is_neutral`, a user with any verdict is neutral on each value not listed for them.
    Otherwise their verdict on it is unknown.
    """

    users: NDArray[np.int64]
    values: NDArray[np.int64]
    verdicts: NDArray[np.int8]
    shape: tuple[int, int]  # how many users and values there are
    silence_is_neutral: bool = False

    def of_users(self, users: NDArray[np.int64]) -> "VerdictMatrix":
        """The verdicts of these users, who are given in order and are numbered anew."""
        kept = np.isin(self.users, users)
        numbers, shape = np.searchsorted(users, self.users[kept]), (len(users), self.shape[1])
        return VerdictMatrix(numbers, self.values[kept], self.verdicts[kept], shape, self.silence_is_neutral)

    def on_values(self, wanted: NDArray[np.bool_]) -> "VerdictMatrix":
        """The verdicts on the flagged values, with the silent neutral ones spelt out."""
        kept = wanted[self.values]
        users, values, verdicts = self.users[kept], self.values[kept], self.verdicts[kept]
        if not self.silence_is_neutral:
            return VerdictMatrix(users, values, verdicts, self.shape)
        speakers, columns = np.unique(self.users), np.flatnonzero(wanted)
        table = np.zeros((len(speakers), len(columns)), np.int8)
        table[np.searchsorted(speakers, users), np.searchsorted(columns, values)] = verdicts
        return VerdictMatrix(
            speakers.repeat(len(columns)), np.tile(columns, len(speakers)), table.ravel(), self.shape
        )

    def dense(self) -> NDArray[np.float32]:
        """A row per user and a column per value, with NaN for unknown."""
        table = np.full(self.shape, np.nan, np.float32)
        if self.silence_is_neutral:
            table[self.users] = 0
        table[self.users, self.values] = self.verdicts
        return table


def rows_of(ids: pl.Series, known: Sequence[str] | pl.Series) -> NDArray[np.int32]:
    """Each id's place among the distinct ids `known`, or −1."""
    return codes_in(pl.Series(known, dtype=pl.String), ids).astype(np.int32)


def coded_verdicts(
    users: Codes, rows: Codes, ratings: NDArray[Any], scale: Scale, user_count: int, items: ItemValuePairs
) -> VerdictMatrix:
    """User `users[k]` gave `ratings[k]` to the item in row `rows[k]`. Codes of −1 are left out."""
    one_sided = scale.dislike is None
    opinions, kept = scale.opinions(ratings), (users >= 0) & (rows >= 0)
    if one_sided:
        kept &= opinions > 0
    if not kept.all():
        users, rows, opinions = users[kept], rows[kept], opinions[kept]
    sums = _sums(users, rows, opinions, user_count, items)
    counts = (sums.data + _ONE_ITEM // 2) // _ONE_ITEM
    totals, values = sums.data - counts * _ONE_ITEM, sums.indices.astype(np.int64)
    owners = np.repeat(np.arange(user_count), np.diff(sums.indptr))
    if not one_sided:
        verdicts = np.sign(totals) * (2 * np.abs(totals) >= counts)
    else:
        own_items, everybodys = np.bincount(users, minlength=user_count), np.bincount(values, counts)
        alone = np.bincount(items.values, minlength=items.count) == 1  # then having it is all one can do
        verdicts = alone[values] | (counts * len(users) >= everybodys[values] * own_items[owners])
    return VerdictMatrix(owners, values, verdicts.astype(np.int8), (user_count, items.count), one_sided)


def _sums(
    users: Codes, rows: Codes, opinions: NDArray[np.int8], user_count: int, items: ItemValuePairs
) -> Any:
    # Built by hand, as SciPy's own conversion sorts each user's items, which the product does not need.
    order = slice(None) if (users[1:] >= users[:-1]).all() else pl.Series(users).arg_sort().to_numpy()
    starts = np.searchsorted(users[order], np.arange(user_count + 1, dtype=users.dtype)).astype(np.int32)
    marked = opinions[order] + np.int64(_ONE_ITEM)
    rated = sparse.csr_array((marked, rows[order], starts), shape=(user_count, len(items.ids)))
    pairs = items.rows.astype(np.int32), items.values.astype(np.int32)
    has = sparse.csr_array((np.ones(len(items.rows), np.int64), pairs), shape=(len(items.ids), items.count))
    sums = rated @ has
    sums.sort_indices()
    return sums
