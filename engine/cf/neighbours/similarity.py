"""How alike two profiles are. A profile is a user's ratings of items, or an item's ratings by users."""

from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from ...numeric.arrays import Array, Floats
from ...numeric.csr import CSR
from ...threads import in_parallel
from ..baselines.biases import Dampings
from ..config import Amount, DataConfig, Rating
from ..kernels import add_row, column_buffers, helper, kernel, select_top, span, touched_columns


class SimilarityConfig(DataConfig):
    similarity: Literal["centered", "cosine", "pearson"] = "centered"
    center: Literal["baseline", "mean"] = "baseline"  # what deviations are measured from
    overlap: Annotated[int, Field(ge=0, le=10**9)] = 0  # full confidence from so many shared ratings
    shrinkage: Amount = 0
    iuf: bool = False  # inverse user frequency
    default_rating: Rating | None = None

    @property
    def on_deviations(self) -> bool:
        """Whether profiles are to hold deviations, or else the ratings themselves."""
        return self.similarity != "cosine" and self.default_rating is None

    def dampings(self, kind: str) -> Dampings:
        """Those of the baseline from which the deviations of users or of items are measured."""
        if self.center == "baseline":
            return Dampings()
        return Dampings(np.inf, 0) if kind == "user" else Dampings(0, np.inf)

    def faded(self, profiles: CSR, weights: Floats) -> CSR:
        """With age, a rating fades into what a gap holds."""
        if self.half_life is None:
            return profiles
        gap = np.float32(self.default_rating or 0)
        return profiles.with_values(gap + (profiles.values - gap) * weights)


class _Formula(NamedTuple):
    """The config, as the kernel takes it."""

    plain: bool  # the dot product of scaled profiles is all that is needed
    union: bool
    pearson: bool
    default: float
    overlap: float
    shrinkage: float


class SimilarityIndex:
    """Finds, for any profile, the similar ones among those it was made with.

    With x and y the two profiles' values, and every sum weighted by f = log(n / nⱼ) under `iuf`:
      cosine, centered   Σ xy / √(Σ x² · Σ y²), the squares summed over each whole profile
      pearson            the same, with all three sums over the shared ratings
      default_rating     the cosine, or else the correlation, over the union, with the default in the gaps
    times min(shared, overlap) / overlap, and shared / (shared + shrinkage).
    """

    def __init__(self, profiles: CSR, width: int, config: SimilarityConfig) -> None:
        union = config.default_rating is not None
        pearson = config.similarity != "cosine" if union else config.similarity == "pearson"
        plain = not (union or pearson or config.overlap or config.shrinkage)
        default = float(config.default_rating or 0)
        self.formula = _Formula(
            plain, union, pearson, default, float(config.overlap), float(config.shrinkage)
        )
        self.iuf = np.ones(width, np.float32)
        if config.iuf:
            raters = np.maximum(np.bincount(profiles.columns, minlength=width), 1)
            self.iuf[:] = np.log(max(1, np.count_nonzero(profiles.lengths)) / raters)
        scaled, self.moments = self._prepared(profiles)
        self.index = scaled.transposed(width)

    def _prepared(self, profiles: CSR) -> tuple[CSR, Floats]:
        """The values as the kernel multiplies them, and Σ f, Σ fx and Σ fx² of each profile."""
        values, f = profiles.values - np.float32(self.formula.default), self.iuf.take(profiles.columns)
        weighted = f * values
        moments = np.zeros((profiles.height, 3))
        moments[:, 2] = profiles.row_sums(weighted * values)
        if self.formula.union:
            moments[:, 0], moments[:, 1] = profiles.row_sums(f), profiles.row_sums(weighted)
        if self.formula.plain:
            values *= profiles.per_entry(np.where(moments[:, 2] > 0, moments[:, 2], 1) ** -0.5)
        return profiles.with_values(values), moments

    def nearest(self, profiles: CSR, keep: int | None, exclude_self: bool = False) -> CSR:
        """The `keep` highest positive similarities of each profile, in code order; None keeps all but 0.

        With `exclude_self`, the profiles are those it was made with, and none is its own neighbour.
        """
        count = len(self.moments)
        per_row = count if keep is None else min(keep, count)

        def work(start: int, stop: int) -> CSR:
            found = CSR.allocate(stop - start, (stop - start) * per_row)
            asked, moments = self._prepared(profiles.between(start, stop))
            sums = np.zeros(count, np.float32), np.zeros((0 if self.formula.plain else count, 5))
            others = self.index, self.moments, self.iuf, self.formula
            _compare(
                asked,
                moments,
                *others,
                keep or 0,
                start if exclude_self else count,
                found,
                *sums,
                *column_buffers(count),
            )
            return found.trimmed()

        return CSR.stack(in_parallel(work, profiles.height, max(1, min(256, 2**21 // per_row))))


@kernel
def _compare(
    asked: CSR, moments: Array, index: CSR, their_moments: Array, iuf: Array, formula: _Formula,
    keep: int, first: int, found: CSR, products: Array, sums: Array,
    bitmap: Array, codes: Array, weights: Array,
) -> None:  # fmt: skip
    """For each asked row, sum over its shared columns with every other row, and keep the most similar."""
    for row in range(len(moments)):
        for place in span(asked, row):
            link, x = asked.columns[place], asked.values[place]
            if formula.plain:
                add_row(products, index, link, iuf[link] * x)
                continue
            f = np.float64(iuf[link])
            for at in span(index, link):
                y, shared = index.values[at], sums[index.columns[at]]
                shared[0] += f * x * y
                shared[1] += f * x * x
                shared[2] += f * y * y
                shared[3] += f
                shared[4] += 1
        size = touched_columns(index, asked.columns[asked.starts[row] : asked.starts[row + 1]], bitmap, codes)
        for at in range(size):
            other = codes[at]
            if formula.plain:
                weights[at], products[other] = products[other], 0
            else:
                weights[at] = _similarity(sums[other], moments[row], their_moments[other], formula)
                sums[other] = 0
            if other == first + row:
                weights[at] = 0
        end = found.starts[row]
        for at in range(select_top(codes, weights, size, keep) if keep else size):
            found.columns[end], found.values[end] = codes[at], weights[at]
            end += abs(weights[at]) > 1e-6  # less is rounding
        found.starts[row + 1] = end


@helper
def _similarity(shared: Array, own: Array, their: Array, formula: _Formula) -> float:
    xy, xx, yy, count = shared[0], own[2], their[2], shared[4]
    if formula.union:  # the values are less the default, so that the gaps hold 0
        n, x, y, d = own[0] + their[0] - shared[3], own[1], their[1], formula.default
        if formula.pearson:
            xy, xx, yy = xy - x * y / n, xx - x * x / n, yy - y * y / n
        else:
            xy, xx, yy = xy + d * (x + y + d * n), xx + d * (2 * x + d * n), yy + d * (2 * y + d * n)
    elif formula.pearson:
        xx, yy = shared[1], shared[2]
    if not (count and xx > 1e-6 * own[2] and yy > 1e-6 * their[2]):  # less is rounding
        return 0.0
    confidence = min(count / formula.overlap, 1) * count / (count + formula.shrinkage)
    return confidence * min(xy / np.sqrt(xx * yy), 1.0)  # type: ignore[no-any-return]
