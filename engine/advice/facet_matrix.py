"""The sparse matrix of items by facet values, in the codes of the item index."""

from typing import TYPE_CHECKING, Self

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.csr import CSR, MAX_DENSE_CELLS
from ..text import quote
from ..threads import lazy
from .item_index import ItemIndex
from .settings import SETTINGS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MAX_DENSE_VALUES = 256  # the work grows with the square, and rarer values seldom go together
BLOCK_ITEMS = 128  # transposed at a time, so that what is read stays in the cache
DENSE_GAIN = 12  # cells for each entry, up to which a dense product is the faster
RIDGE = 20.0  # in items that show no effect


def label(name: str, value: str) -> str:
    """Such as "genre: folk". A value with a comma is quoted, since reasons are listed with commas."""
    return f"{name}: {quote(value) if ',' in value else value}"


def _transposed(by_item: Floats) -> Floats:
    """From [item, person] to [person, item], with each row in one piece."""
    if by_item.shape[1] == 1:
        return by_item.T
    by_person = np.empty(by_item.shape[::-1], by_item.dtype)
    for start in range(0, len(by_item), BLOCK_ITEMS):
        by_person[:, start : start + BLOCK_ITEMS] = by_item[start : start + BLOCK_ITEMS].T
    return by_person


class FacetMatrix:
    """An item outside the catalogue has an empty row. Facets that are for bans only have no entries."""

    def __init__(self, matrix: CSR, values: tuple[tuple[str, str], ...]) -> None:
        self.matrix, self.values = matrix, values
        self._ranges: dict[tuple[int, int], csr_array] = {}

    @classmethod
    def of(cls, items: ItemIndex) -> Self:
        """Each entry is the value's share in the item's score (see `Catalogue`)."""
        if (catalogue := items.catalogue) is None:
            return cls(CSR.allocate(len(items), 0), ())
        starts, places = items.entries(np.arange(len(items)))
        # Without ratings the catalogue's score is the whole score, and equal items must tie exactly.
        shares: Floats = (
            catalogue.shares[places].astype(np.float32) if items.rated else catalogue.shares[places]
        )
        matrix = CSR(starts, catalogue.values[places].astype(np.uint32), shares)
        return cls(matrix, catalogue.knowledge.values)

    @lazy
    def counts(self) -> Ints:
        """For each value, the items that have it."""
        return np.bincount(self.matrix.columns, minlength=len(self.values))

    @lazy
    def tfidf(self) -> "FacetMatrix":
        """With rare values weighing more, and each row of length 1. A value of one item likens it to none."""
        matrix = self.matrix
        rarity = (1 + np.log((1 + matrix.height) / (1 + self.counts))) * (self.counts > 1)
        weights = np.sqrt(matrix.values) * rarity[matrix.columns]
        norms = np.sqrt(matrix.per_entry(matrix.row_sums(weights**2)))
        return FacetMatrix(matrix.with_values(weights / np.maximum(norms, 1e-12)), self.values)

    @lazy
    def binary(self) -> "FacetMatrix":
        return FacetMatrix(self.matrix._replace(values=np.ones_like(self.matrix.values)), self.values)

    @lazy
    def commonest(self) -> Ints:
        """The values that enough items have for a dense matrix of them to be worth its size."""
        return np.argsort(-self.counts, kind="stable")[: min(MAX_DENSE_VALUES, (self.counts > 1).sum())]

    def dense(self, chosen: Ints) -> Floats:
        """[item, chosen value]: 1 where the item has it. No item has the value −1."""
        places = np.full(len(self.values) + 1, -1)
        places[chosen] = np.arange(len(chosen))
        places = places[self.matrix.columns]
        having = np.zeros((self.matrix.height, len(chosen)), np.float32)
        having[self.matrix.row_indices()[places >= 0], places[places >= 0]] = 1
        return having

    @lazy
    def ridge(self) -> "FacetRidge":
        return FacetRidge(self)

    @lazy
    def labels(self) -> list[str]:
        return [label(*each) for each in self.values]

    def slots(self, items: Ints) -> tuple[Ints, Mask]:
        """[item, slot]: the positions of some items' entries, padded to one length, and which are real."""
        lengths = self._lengths.take(items)
        slots = np.arange(max(lengths.tolist()))
        return self.matrix.starts.take(items)[:, None] + slots, slots < lengths[:, None]

    @lazy
    def _lengths(self) -> Ints:
        return self.matrix.lengths

    @lazy
    def _by_value(self) -> Floats | None:
        """[value, item], if a dense matrix is small or mostly filled enough."""
        cells = self.matrix.height * len(self.values)
        most = max(MAX_DENSE_CELLS, min(DENSE_GAIN * len(self.matrix.columns), SETTINGS.max_cells))
        return self.matrix.dense(len(self.values)).T.copy() if cells <= most else None

    def scores(self, profiles: Floats, items: slice) -> Floats:
        """[person, item]: each row of `profiles` [person, value] times the rows of a range of items."""
        profiles = profiles.astype(self.matrix.values.dtype, copy=False)
        if self._by_value is not None:
            return profiles @ self._by_value[:, items]
        if (key := (items.start, items.stop)) not in self._ranges:
            self._ranges[key] = self.matrix.between(*key).to_scipy(len(self.values))
        return _transposed(self._ranges[key] @ profiles.T)

    def totals(self, histories: CSR) -> Floats:
        """[person, value]: the sum of each person's items' rows, each times its number in `histories`."""
        if histories.height == 1 and self._by_value is not None:
            return (self._by_value.take(histories.columns, 1) @ histories.values)[None]
        rows, width = self.matrix.take(histories.columns), len(self.values)
        lengths = rows.lengths
        amounts = histories.values.repeat(lengths) * rows.values
        cells = rows.columns
        if histories.height > 1:
            cells = cells + (histories.row_indices().astype(np.int64) * width).repeat(lengths)
        totals = np.bincount(cells, amounts, histories.height * width).astype(float, copy=False)
        return totals.reshape(histories.height, width)


class FacetRidge:
    """Ridge regression of something about the items on their values: (FᵀF + λI)⁻¹ · Fᵀy.

    F is the 0/1 matrix of items by values. Beyond the commonest values FᵀF is taken to be diagonal.
    """

    def __init__(self, values: FacetMatrix) -> None:
        self.common, having = values.commonest, values.dense(values.commonest)
        self.inverse = np.linalg.inv(having.T @ having + RIDGE * np.eye(len(self.common))).astype(np.float32)
        self.diagonal = (1 / (values.counts + RIDGE)).astype(np.float32)
        self.diagonal[self.common] = 0
        #: For each item, how much of its own y is in its fitted value.
        self.leverages = np.vecdot(having @ self.inverse, having)
        self.leverages += values.matrix.row_sums(self.diagonal[values.matrix.columns])

    def solve(self, sums: Floats) -> Floats:
        """[row, value]: the coefficients, given Fᵀy in each row."""
        coefficients = sums * self.diagonal
        coefficients[:, self.common] = sums[:, self.common] @ self.inverse
        return coefficients
