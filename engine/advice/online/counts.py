"""How often each item was shown and chosen: by everybody, and within each stereotype.

These sums are all that the click model needs. Their number is bounded by stereotypes × items, they do not
depend on the order of events, and a late click only adds to them.
"""

import io
from dataclasses import dataclass, field

import polars as pl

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

    def plus(self, impressions: pl.DataFrame, members: pl.DataFrame) -> "ClickCounts":
        """With new impressions, or with changes to the rewards of old ones.

        `impressions` has the columns answer, item, position (from 0), score, shown (1 if it is new, else 0),
        and the reward `before` and `after`. `members` has answer, stereotype and probability.
        """
        shown, position, before, after = map(pl.col, ("shown", "position", "before", "after"))
        rows = impressions.lazy().select(
            "answer",
            "item",
            "shown",
            stratum=8 * (2 * pl.col("score")).round() + (position + 1).log(2).ceil().clip(0, 7),
            score=shown * pl.col("score"),
            depth=shown * position.log1p(),
            chosen=after.sign() - before.sign(),
            reward=after - before,
            square=after**2 - before**2,
        )
        within = rows.join(members.lazy(), "answer").select(
            "stereotype", "item", pl.col(_SUMS[:-1]) * pl.col("probability"), stratum=0
        )
        return self._added(rows.drop("answer"), within)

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
