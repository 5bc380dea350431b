"""What the numbers in a rating column mean."""

from dataclasses import dataclass
from math import ceil, floor

import polars as pl


@dataclass(frozen=True)
class Scale:
    """From `like` up a rating is a like, and from `dislike` down a dislike. With no `like`, all are likes."""

    low: float = 1
    high: float = 1
    like: float | None = None
    dislike: float | None = None
    counts: bool = False  # plays or purchases, not opinions
    unrated: float | None = None  # the value that means "had it, gave no rating"


def rating_scale(ratings: pl.DataFrame) -> Scale:
    """The top quarter of a scale is a like, and the bottom quarter a dislike."""
    if "rating" not in ratings.columns or ratings.is_empty():
        return Scale()
    tally = ratings["rating"].cast(pl.Float64).value_counts(name="rows").drop_nulls().sort("rating")
    values, shares = tally["rating"], tally["rows"] / tally["rows"].sum()
    low, high, median = values[0], values[-1], values.filter(shares.cum_sum() >= 0.5)[0]
    step = next((step for step in (1, 0.5) if (values % step == 0).all()), None)
    if low == high > 0:
        return Scale(low, high)
    if low == 0 and 5 < high <= 10 and shares[0] > 1 / 3 and _rise_after_zero(values, shares):
        return Scale(low, high, unrated=0)
    if low >= 0 and (high > 100 or (step == 1 and _dwindle(tally, median))):
        return Scale(low, high, like=values[1] if low == 0 else None, counts=True)
    bottom, top = min(low, 1 if high > 1 else 0), max(high, 1)
    like, dislike = top - (top - bottom) / 4, bottom + (top - bottom) / 4
    if step:
        like, dislike = ceil(like / step) * step, floor(dislike / step) * step
    return Scale(low, high, float(like), float(dislike))


def _dwindle(tally: pl.DataFrame, median: float) -> bool:
    """Whether small numbers prevail, as among counts. On a range as short as 1 to 5 it takes many rows."""
    values, rows = tally["rating"], tally["rows"]
    if values[-1] > 5:
        return bool(median <= values[-1] / 5)
    return values[0] == median == 1 and len(rows) > 2 and rows[0] >= 100 and rows.is_sorted(descending=True)


def _rise_after_zero(values: pl.Series, shares: pl.Series) -> bool:
    """Opinions gather in the upper half of a scale, whereas counts dwindle."""
    return bool(shares.filter(values > values[-1] / 2).sum() > (1 - shares[0]) / 2)


def like_threshold(ratings: pl.DataFrame) -> float | None:
    """The lowest rating that is a like by default; None if every row is one."""
    return rating_scale(ratings).like
