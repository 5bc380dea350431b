"""How often each item was shown and chosen: by everybody, and within each stereotype.

These sums are all that the click model needs. Their number is bounded by stereotypes × items, they do not
depend on the order of events, and a late click only adds to them.
"""

import io
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import polars as pl

_KEYS = {"stereotype": pl.String(), "item": pl.String(), "stratum": pl.Int16()}
_SUMS = ("shown", "score", "depth", "reward", "square")
_SCHEMA = pl.Schema(_KEYS | dict.fromkeys(_SUMS, pl.Float64()))


class Impression(NamedTuple):
    """One item in one answer."""

    item: str
    position: int  # from 0
    score: float  # the advisor's, in standard deviations above the mean of the person's candidates
    stereotypes: Mapping[str, float]  # the person's, with their probabilities


@dataclass(frozen=True)
class Counts:
    """A row for each item and stereotype; `stereotype` is null for everybody.

    `shown` counts impressions, weighed by the stereotype's probability. `score`, `depth` (the log of the
    position), `reward` and `square` (of the reward) are sums over them. Everybody's impressions are also kept
    apart by `stratum`, a range of positions and scores, which tells those two effects from the item's own.
    """

    table: pl.DataFrame = field(default_factory=_SCHEMA.to_frame)

    def plus(
        self, shown: Iterable[Impression], rewarded: Iterable[tuple[Impression, float, float]]
    ) -> "Counts":
        """With new impressions, and with changes of reward: an impression, its old reward and its new one."""
        rows = [row for each in shown for row in _rows(each, 1, 0, 0)]
        rows += [row for each, old, new in rewarded for row in _rows(each, 0, new - old, new**2 - old**2)]
        if not rows:
            return self
        both = pl.concat([self.table, pl.DataFrame(rows, _SCHEMA, orient="row")])
        return Counts(both.group_by(*_KEYS, maintain_order=True).sum())

    def to_bytes(self) -> bytes:
        self.table.write_parquet(file := io.BytesIO())
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Counts":
        return cls(pl.read_parquet(data, schema=_SCHEMA))


def _rows(impression: Impression, shown: int, reward: float, square: float) -> list[tuple[object, ...]]:
    item, position, score, stereotypes = impression
    sums = shown, shown * score, shown * math.log1p(position), reward, square
    stratum = 8 * round(2 * math.asinh(score)) + min(position.bit_length(), 7)
    return [
        (None, item, stratum, *sums),
        *((name, item, 0, *(weight * each for each in sums)) for name, weight in stereotypes.items()),
    ]
