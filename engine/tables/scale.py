"""The rating scale: what the numbers in a rating column mean, and which of them are likes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, inf, isfinite, nan, nextafter
from numbers import Real
from typing import Literal, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ..errors import InputError
from ..text import fold, quote
from .cells import BadCell, refuse

DeclaredScale: TypeAlias = "Scale | Sequence[float] | Literal['counts', 'likes'] | None"

_DECLARE = "declare the scale, as in scale: [1, 5] or scale: counts (--scale 1 5, --scale counts)"


@dataclass(frozen=True)
class Scale:
    """From `like` up a rating is a like, and from `dislike` down a dislike.

    Bare likes and counts hold no dislikes, so they have no `dislike`. The default is a table of bare likes.
    """

    low: float = 1
    high: float = 1
    like: float = 1
    dislike: float | None = None
    counts: bool = False  # plays or purchases, not opinions
    unrated: float | None = None  # the value that means "had it, gave no rating"
    known: bool = True  # false with neither ratings nor a declaration: then only words can be read

    @classmethod
    def between(cls, low: float, high: float, step: float | None = None) -> "Scale":
        """The top quarter is a like and the bottom quarter a dislike, each rounded outwards to `step`."""
        like, dislike = high - (high - low) / 4, low + (high - low) / 4
        if step:
            like, dislike = ceil(like / step) * step, floor(dislike / step) * step
        return cls(low, high, float(like), float(dislike))

    @classmethod
    def of_feedback(cls, weights: Mapping[str, float]) -> "Scale":
        """For events whose ratings are their kinds' weights: above 0 is a like, and below it a dislike."""
        like = min((weight for weight in weights.values() if weight > 0), default=1)
        dislike = max((weight for weight in weights.values() if weight < 0), default=None)
        low, high = min(0, *weights.values()), max(like, *weights.values())
        return cls(low, high, like, dislike, counts=dislike is None)

    @property
    def graded(self) -> bool:
        """Whether ratings are opinions, unlike counts or bare likes."""
        return self.low < self.high and not self.counts

    @property
    def best(self) -> float:
        """The rating that the word `like` stands for."""
        return self.high if self.graded else self.like

    @property
    def worst(self) -> float:
        """The rating that the word `dislike` stands for."""
        return self.low if self.dislike is not None else min(self.low, 0) - 1

    def liking(self, like: float | None) -> "Scale":
        """With another like threshold. No like is also a dislike."""
        if like is None:
            return self
        if not isinstance(like, Real):
            raise InputError(f'"like" is the lowest rating that is a like, such as 4; not {like!r}', "like")
        if not like <= (inf if self.counts else self.high):
            raise InputError(
                f"nothing is a like from {like:g} up: the highest rating is {self.high:g}", "like"
            )
        keeps_dislikes = self.dislike is not None and like > self.low
        dislike = min(self.dislike or 0, nextafter(like, -inf)) if keeps_dislikes else None
        return replace(self, like=float(like), dislike=dislike)

    def opinions(self, ratings: ArrayLike) -> NDArray[np.int8]:
        """1 for each like, −1 for each dislike, and 0 for the rest and for NaN."""
        values = np.asarray(ratings)
        liked = values >= self.like
        disliked = ~liked & (values <= (self.worst if self.dislike is None else self.dislike))
        return liked.astype(np.int8) - disliked

    def rating(self, given: object, item: str = "") -> float:
        """A rating in a history: a number on this scale, `like` or `dislike` (or True or False)."""
        said = fold(given) if isinstance(given, str) else given
        if isinstance(said, bool | np.bool_) or said in ("like", "dislike"):
            return self.best if said in (True, "like") else self.worst
        try:
            number = float(said.replace(",", ".") if isinstance(said, str) else said)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            number = nan
        if isfinite(number):
            if self.known and (number >= 0 if self.counts else self.low <= number <= self.high):
                return self.worst if self.counts and number == 0 else number
            if (self.dislike is None or not self.known) and number in (0, -1):  # a dislike on any scale
                return self.worst
        subject = f"the rating {quote(f'{given:g}' if isinstance(given, float) else given)}"
        subject += f" of {quote(item)}" if item else ""
        if not self.known:
            raise InputError(
                f'{subject} has no scale to be read on; say "like" or "dislike", or declare the scale, as in '
                "data: {ratings: {scale: [1, 5]}}",
                "history",
            )
        raise InputError(
            f'{subject} is off the scale ({self}); give one on it, "like" or "dislike"', "history"
        )

    def __str__(self) -> str:
        return "counts" if self.counts else f"{self.low:g} to {self.high:g}" if self.graded else "likes only"


#: For histories where there are no ratings and no declared scale.
NO_SCALE = Scale(-1, 1, like=1, dislike=-1, known=False)


def rating_scale(
    ratings: pl.DataFrame | None, scale: DeclaredScale = None, like: float | None = None
) -> Scale:
    """The scale of a frame's column "rating": as declared, or else inferred where only one is plausible.

    A rating off the declared scale, and ratings that fit several scales, raise InputError.
    """
    rated = ratings is not None and "rating" in ratings.columns
    values = (
        ratings["rating"].cast(pl.Float64) if ratings is not None and rated else pl.Series(dtype=pl.Float64)
    )
    if scale is None and ratings is None:
        return NO_SCALE
    if ratings is not None and not rated:
        return Scale()
    found = _inferred(values) if scale is None else _declared(scale, values)
    return found.liking(like)


def _declared(scale: DeclaredScale, values: pl.Series) -> Scale:
    match scale:
        case Scale():
            return scale
        case "likes":
            refuse(values != 1, values, '{} is a rating, but the scale is "likes"')
            return Scale()
        case "counts":
            refuse(values < 0, values, "{} is negative, so it is no count")
            return _counts(values)
        case [low, high] if isinstance(low, Real) and isinstance(high, Real) and 0 < high - low < inf:
            step = _step(pl.Series([float(low), float(high)]).append(values.unique()))
            found = Scale.between(float(low), float(high), step)
            refuse(~values.is_between(found.low, found.high), values, f"{{}} is off the scale ({found})")
            return found
    raise InputError(
        f'"scale" is the lowest and highest rating, as in [1, 5], or counts or likes; not {scale}', "scale"
    )


def _counts(values: pl.Series) -> Scale:
    counts = values.drop_nulls().to_numpy()
    like = float(counts[counts > 0].min(initial=1))
    return Scale(float(counts.min(initial=like)), float(counts.max(initial=like)), like, counts=True)


def _step(values: pl.Series) -> float | None:
    return next((step for step in (1, 0.5) if (values % step == 0).all()), None)


def _tally(ratings: pl.Series) -> list[pl.Series]:
    """The distinct values, ascending, and how many rows have each."""
    return ratings.drop_nulls().alias("value").value_counts(name="rows").sort("value").get_columns()


def unrated_mark(ratings: pl.Series) -> float | None:
    """A value that is too common for a slip, and stands apart as a code for "not rated" does.

    That is the only negative one beside marks, a 9 or 99 far above them, or a 0 that outnumbers the low ones.
    """
    values, rows = _tally(ratings)
    if len(values) < 3:
        return None
    low, high, usual = values[0], values[-1], max(10, 0.05 * ratings.count())
    if low < 0 <= values[1] and max(high, -low) > 2 and low != -high and rows[0] > 1:
        return float(low)
    if high in (9, 99, 999) and 0 < 1.8 * values[-2] <= high and rows[-1] >= usual:
        return float(high)
    lower, upper = rows.filter(values.is_between(0, high / 2, "right")), rows.filter(values > high / 2)
    if low == 0 and 4 <= high <= 10 and rows[0] >= usual and lower.sum() < min(rows[0], upper.sum()):
        return 0
    return None


def _inferred(ratings: pl.Series) -> Scale:
    values, rows = _tally(ratings)
    if values.is_empty():
        return Scale()
    low, high, total = values[0], values[-1], float(rows.sum())
    if low == high > 0:
        return Scale(low, high, like=low)

    def share(among: pl.Series) -> float:
        return float(rows.filter(among).sum()) / total

    # Book-Crossing's habit: many zeros for "read, not rated", and marks that gather in the upper half.
    zeros = share(values == 0)
    if low == 0 and 5 < high <= 10 and zeros > 1 / 3 and share(values > high / 2) > (1 - zeros) / 2:
        return Scale(low, high, like=0, unrated=0)
    # Counts are mostly small, with a long tail. So are marks with a slip, but those have few distinct values.
    skewed = low >= 0 and high > 5 and share(values <= high / 5) >= 0.5
    dwindling = rows.filter(values > 0).head(4).is_sorted(descending=True) and not 80 < high <= 100
    if skewed and (values > 10).sum() >= 10 and (dwindling or (values > 100).sum() >= 5):
        return _counts(values)
    if (mark := unrated_mark(ratings)) is not None:
        rest = values.filter(values != mark)
        refuse(
            ratings == mark,
            ratings,
            f'{{}} may stand for "not rated"; declare the scale without it, as in scale: [{rest[0]:g}, '
            f"{rest[-1]:g}] (--scale {rest[0]:g} {rest[-1]:g}), or with it if it is a rating",
        )
    _refuse_strays(ratings, total)
    maybe_counts = (
        (high > 100 and low >= 0)
        or (skewed and (high > 10 or share(values > high / 2) < 0.2))
        or (len(rows) == high > 2 and rows.is_sorted(descending=True) and rows[0] >= max(100, total / 2))
    )
    if maybe_counts or (low, high) == (1, 2):
        cause = (
            "counts, such as plays, or low marks" if maybe_counts else "the whole scale, or low marks on it"
        )
        raise BadCell(None, f"ratings from {low:g} to {high:g} may be {cause}; {_DECLARE}")
    rare_zeros = low == 0 and 4 <= high <= 10 and zeros < 0.02  # they do not move the thresholds
    bottom = 1 if rare_zeros else min(low, 1 if high > 1 else 0)
    return replace(Scale.between(bottom, max(high, 1), _step(values)), low=min(low, bottom))


def _refuse_strays(ratings: pl.Series, total: float) -> None:
    """A few ratings beyond the end of a usual scale may be slips, or may show that the scale is longer."""
    cause = f"{{}} lies outside the range of nearly all other ratings; correct it, or {_DECLARE}"
    for top in (1, 2, 5, 10, 100):
        beyond = ratings > top
        if top < 5:
            few = max(total >= 20, 0.02 * total)
        else:  # more of them are suspect when a wide gap parts them from the rest
            few = max(total >= 4, (0.2 if (ratings.filter(beyond) >= 2 * top).all() else 0.05) * total)
        if beyond.sum() <= few:
            refuse(beyond, ratings, cause)
            break
    if (ratings.abs() > 2).any() and (ratings < 0).sum() <= max(total >= 4, 0.05 * total):
        refuse(ratings < 0, ratings, cause)
