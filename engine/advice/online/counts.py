"""How often each item was shown and chosen: by everybody, and within each stereotype.

These sums are all that the click model needs. Their number is bounded by stereotypes × items, they do not
depend on the order of events, and a late click only adds to them.
"""

import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl
from scipy import sparse

from ...ragged import starts_of
from ...tables.ids import codes_in

_KEYS = {"stereotype": pl.String(), "item": pl.String(), "stratum": pl.Int16()}
_OUTCOMES = ("chosen", "reward", "square")
_SUMS = ("shown", "score", "depth", *_OUTCOMES, "unprompted")
_SCHEMA = pl.Schema(_KEYS | dict.fromkeys(_SUMS, pl.Float64()))


@dataclass(frozen=True)
class ClickCounts:
    """A row for each item and stereotype; `stereotype` is null for everybody.

    `shown` counts impressions, weighed by the stereotype's probability. `score`, `depth` (the log of the
    position), `chosen` (1 if there is a reward), `reward` and `square` (of the reward) are sums over them.
    Everybody's impressions are also kept apart by `stratum`, a range of positions and scores, which tells
    those two effects from the item's own. `unprompted` is the likes less the dislikes that name no answer.
    """

    table: pl.DataFrame = field(default_factory=_SCHEMA.to_frame)

    def plus(self, impressions: pl.DataFrame, members: Sequence[Mapping[str, float]]) -> "ClickCounts":
        """With new impressions, or with changes to the rewards of old ones.

        `impressions` has the columns item, position (from 0), score, shown (1 if it is new, else 0), the
        reward `before` and `after`, and person: a place in `members`, who are stereotypes' probabilities.
        """
        shown, position, before, after = map(pl.col, ("shown", "position", "before", "after"))
        rows = impressions.select(
            "person",
            "item",
            "shown",
            stratum=8 * (2 * pl.col("score")).round() + (position + 1).log(2).ceil().clip(0, 7),
            score=shown * pl.col("score"),
            depth=shown * position.log1p(),
            chosen=after.sign() - before.sign(),
            reward=after - before,
            square=after**2 - before**2,
        )
        return self._added(rows.drop("person").lazy(), *_within_stereotypes(rows, members))

    def plus_unprompted(self, opinions: pl.DataFrame) -> "ClickCounts":
        """`opinions` has the columns item and unprompted, which is 1 for a like and −1 for a dislike."""
        return self._added(opinions.lazy().with_columns(stratum=0))

    def _added(self, *parts: pl.LazyFrame) -> "ClickCounts":
        both = pl.concat([self.table.lazy(), *parts], how="diagonal_relaxed")
        return ClickCounts(both.cast(_SCHEMA).group_by(*_KEYS).sum().collect())

    def to_bytes(self) -> bytes:
        self.table.write_parquet(file := io.BytesIO())
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "ClickCounts":
        return cls(pl.read_parquet(data, schema=_SCHEMA))


def _within_stereotypes(rows: pl.DataFrame, members: Sequence[Mapping[str, float]]) -> Iterator[pl.LazyFrame]:
    """Each sum as a product of [stereotype, person] and [person, item]. A join would hold every triple."""
    names = pl.Series(list(chain.from_iterable(members)), dtype=pl.String)
    stereotypes, items = names.unique(), rows["item"].unique()
    chances = np.fromiter(chain.from_iterable(each.values() for each in members), float)
    starts = starts_of(np.fromiter(map(len, members), int))
    membership = sparse.csr_array(
        (chances, codes_in(stereotypes, names), starts), (len(members), len(stereotypes))
    ).T.tocsr()
    places = rows["person"].to_numpy(), codes_in(items, rows["item"])
    for name in (name for name in _SUMS[:-1] if (rows[name] != 0).any()):
        by_person = sparse.csr_array((rows[name].to_numpy(), places), (len(members), len(items)))
        sums = (membership @ by_person).tocoo()
        yield pl.LazyFrame(
            {"stereotype": stereotypes[sums.row], "item": items[sums.col], "stratum": 0, name: sums.data}
        )
