"""Items' attributes as sparse TF-IDF vectors of features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from ...errors import InputError
from ...numeric.archive import SHARES, State, StateReader, require
from ...numeric.arrays import Floats
from ...numeric.csr import CSR
from ...numeric.topn import top_n
from ...ragged import starts_of
from ...tables.ids import match_ids
from ...tables.index import IdIndex
from ...tables.interactions import Histories
from ...tables.reading import TableSource, read_table
from ...tables.table import Table
from ...text import TRUTHS

_BANDS = 5  # of a number with many values
_WORDY = 4  # values with more words than this, on average, are read word by word


def item_table(source: TableSource, encoding: str | None = None) -> tuple[Table, str]:
    """A table of items, and its column of ids: in a file without a header, the first."""
    table = source if isinstance(source, Table) else read_table(source, encoding=encoding, name="the items")
    return table, table.id_column("item") or (table.need("item") if table.named else table.frame.columns[0])


@dataclass(frozen=True)
class ContentFeatures:
    """Each item's features, weighted by log(1 + items / items that have it) and scaled to length 1."""

    items: IdIndex
    features: IdIndex
    vectors: CSR

    @classmethod
    def read(
        cls, source: TableSource, rated: IdIndex, columns: Sequence[str] | None = None
    ) -> "ContentFeatures":
        """The rated items keep their codes, and the table's other items follow them."""
        table, key = item_table(source)
        ids = match_ids(table.ids(key), rated.series, table.name).ids
        unrated = rated.find(ids) < 0
        if unrated.all():
            raise InputError(
                f"{table.name}: none of its items is in the ratings; do their ids match?", "items"
            )
        items = IdIndex("item", pl.concat([rated.series, ids.filter(unrated).unique().sort()]))
        chosen = (
            [table.need(name) for name in columns]
            if columns
            else [c for c in table.frame.columns if c != key]
        )
        pairs = pl.concat([_NO_PAIRS, *_pairs(table, pl.Series(items.find(ids)), chosen)]).unique()
        pairs = pairs.filter(pl.len().over("feature") > 1).sort(
            "code", "feature"
        )  # one item's alone links nothing
        if pairs.is_empty():
            raise InputError(f"{table.name}: no two items share an attribute's value", "items")
        features, codes = IdIndex.encode("feature", pairs["feature"])
        weights = np.log1p(ids.n_unique() / np.bincount(codes))[codes]
        rows = CSR.of(starts_of(np.bincount(pairs["code"], minlength=len(items))), codes)
        return cls(
            items, features, rows.with_values(weights / rows.per_entry(np.sqrt(rows.row_sums(weights**2))))
        )

    def head(self, count: int) -> "ContentFeatures":
        """The first items only."""
        require(count <= len(self.items), "vectors")
        return ContentFeatures(
            IdIndex("item", self.items.series[:count]), self.features, self.vectors.between(0, count)
        )

    @cached_property
    def _matrix(self) -> csr_array:
        return self.vectors.to_scipy(len(self.features))

    def profiles(self, histories: CSR) -> Floats:
        """Σ value × the item's features, for each history."""
        return histories.times_sparse(self.vectors, len(self.features))

    def similarities_to(self, histories: CSR) -> Floats:
        """Σ over a history's items j of value(j) · cos(j, i), for each item i."""
        return np.ascontiguousarray((self._matrix @ self.profiles(histories).T).T)

    @property
    def block_size(self) -> int:
        """How many histories' scores to hold at a time."""
        return max(1, 2**21 // max(len(self.items), len(self.features)))

    def fill_gaps(self, histories: Histories, count: int) -> Histories:
        """With guessed ratings for the `count` unrated items most like each user's rated ones.

        A guess is the mean of the user's ratings, weighted by the cosines between the items' features.
        """
        pieces = [(histories.rated().row_indices(), histories.items, histories.ratings, histories.weights)]
        for start in range(0, histories.height, self.block_size):
            rows = histories.between(start, min(start + self.block_size, histories.height)).rated()
            similarities, sums = self.similarities_to(rows.binary()), self.similarities_to(rows)
            similarities[rows.row_indices(), rows.columns] = 0
            codes, scores = top_n(similarities, min(count, len(self.items)))
            users, ranks = np.nonzero(scores > 0)
            guesses = sums[users, codes[users, ranks]] / scores[users, ranks]
            pieces.append((users + start, codes[users, ranks], guesses, np.ones_like(guesses)))
        users, items, ratings, weights = (np.concatenate(each) for each in zip(*pieces, strict=True))
        order = np.lexsort((items, users))
        starts = starts_of(np.bincount(users, minlength=histories.height))
        return Histories(starts, items[order].astype(np.uint32), ratings[order], weights[order])

    def get_state(self) -> State:
        return {"catalogue": self.items.names, "features": self.features.names, "vectors": self.vectors}

    @classmethod
    def from_state(cls, state: StateReader) -> "ContentFeatures":
        items = IdIndex("item", state.names("catalogue"))
        features = IdIndex("feature", state.names("features"))
        return cls(items, features, state.csr("vectors", len(items), len(features), SHARES))


_NO_PAIRS = pl.DataFrame(schema={"code": pl.Int64, "feature": pl.String})


def _pairs(table: Table, codes: pl.Series, columns: Sequence[str]) -> Iterator[pl.DataFrame]:
    """For each column, which item has which feature."""
    for column in columns:
        cells = pl.DataFrame({"code": codes, "value": table.sets(column)}).explode("value").drop_nulls()
        value = pl.col("value")
        spellings = cells["value"].str.to_lowercase()
        numbers = spellings.cast(pl.Float64, strict=False)
        label = pl.lit("" if not table.named and numbers.is_null().all() else f"{column.strip()}: ")
        if spellings.is_in(list(TRUTHS)).all():
            yes = spellings.is_in([word for word, truth in TRUTHS.items() if truth])
            yield cells.filter(yes).select("code", feature=pl.lit(column.strip()))
        elif not numbers.has_nulls() and numbers.n_unique() > 2 * _BANDS:
            band = (numbers.rank("min") - 1) * _BANDS // len(numbers)
            yield _banded(cells.with_columns(band=band, number=numbers), column.strip())
        else:
            if spellings.str.count_matches(r"\w+").sum() > _WORDY * len(spellings) and not _are_links(
                spellings
            ):
                cells = cells.with_columns(value.str.extract_all(r"\w{3,}")).explode("value").drop_nulls()
            yield cells.select("code", feature=label + value.min().over(value.str.to_lowercase()))


def _banded(cells: pl.DataFrame, name: str) -> pl.DataFrame:
    ordered = pl.col("value").sort_by("number", "value")
    return cells.select(
        "code", feature=pl.lit(f"{name}: ") + (ordered.first() + " to " + ordered.last()).over("band")
    )


def _are_links(values: pl.Series) -> bool:
    return 2 * values.str.contains("://").sum() > len(values)
