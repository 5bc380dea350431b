"""One facet of a catalogue: a column of values, a column of numbers in bands, or a 0/1 column per value."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..frames.knowledge import Knowledge
from ..frames.vocabulary import Facet
from ..tables import Table
from ..text import TRUTHS, fold_name


class Cells(NamedTuple):
    """Pairs of a row and a value as written, and the rows whose values are unknown."""

    column: str
    rows: NDArray[np.int64]
    written: pl.Series
    unknown: NDArray[np.bool_]
    lacking: tuple[str, ...] = ()  # values without a 0/1 column


def listed_cells(table: Table, column: str, facet: Facet) -> Cells:
    lists = table.sets(column, facet.spellings)
    rows = np.repeat(np.arange(len(table)), lists.list.len().fill_null(0).to_numpy())
    written = lists.explode(empty_as_null=False, keep_nulls=False)
    return Cells(column, rows, written, lists.is_null().to_numpy())


def read_cells(table: Table, facet: Facet, knowledge: Knowledge) -> Cells | None:
    if (column := table.find(facet.name)) is None:
        return _flagged(table, facet, knowledge)
    if not facet.bands or any(map(facet.find, table.texts(column, facet.spellings).drop_nulls().head(1))):
        return listed_cells(table, column, facet)
    numbers = table.numbers(column).to_numpy()
    holds = {name: (low <= numbers) & (numbers < high) for name, (low, high) in facet.bands.items()}
    return _from_flags(column, holds, np.isnan(numbers))


def _flagged(table: Table, facet: Facet, knowledge: Knowledge) -> Cells | None:
    """A value's column is headed `facet.value`, or `value` alone if that can mean nothing else."""
    claims = Counter(
        fold_name(word) for each in knowledge.facets.values() for word in (each.name, *each.spellings)
    )
    prefix = re.compile(rf"\s*{re.escape(facet.name)}\s*[.:=_ ]\s*(.+)", re.IGNORECASE)
    columns = {}
    for column in table.frame.columns:
        prefixed = prefix.fullmatch(column)
        if prefixed and (facet.find(prefixed[1]) or (facet.open and _holds_flags(table, column))):
            columns[prefixed[1]] = column
    for spelling in facet.spellings:
        if claims[fold_name(spelling)] == 1 and (bare := table.find(spelling)) and _holds_flags(table, bare):
            columns[spelling] = bare
    if not columns:
        return None
    flags = {written: table.booleans(column) for written, column in columns.items()}
    unknown = np.any([flag.is_null().to_numpy() for flag in flags.values()], axis=0)
    cells = _from_flags(
        facet.name, {written: flag.fill_null(False).to_numpy() for written, flag in flags.items()}, unknown
    )
    return cells._replace(lacking=tuple(set(facet.values) - set(map(facet.find, columns))))


def _holds_flags(table: Table, column: str) -> bool:
    """Whether most cells are a yes or a no; the odd one out is then reported as a bad cell."""
    cells = table.texts(column).drop_nulls().str.to_lowercase()
    return 2 * cells.is_in(list(TRUTHS)).sum() >= len(cells)


def _from_flags(column: str, holds: dict[str, NDArray[np.bool_]], unknown: NDArray[np.bool_]) -> Cells:
    values, rows = np.nonzero(np.array(list(holds.values())))
    return Cells(column, rows, pl.Series(list(holds), dtype=pl.String).gather(values), unknown)
