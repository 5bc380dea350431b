"""People, divided into groups by one attribute."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ...frames.vocabulary import Attribute, show_value
from ...inference.people import People
from ...text import fold
from .settings import SETTINGS

OTHER, UNKNOWN = "(other)", "(unknown)"


def column_of(people: People, attribute: Attribute) -> pl.Series:
    """All unknown if the table lacks it."""
    cells = people.columns.get(attribute.name, pl.repeat(None, len(people), eager=True, dtype=pl.Float64))
    return cells.fill_null(0.0) if attribute.type == "event" else cells


def shown(attribute: Attribute, cell: float | bool | str | list[str]) -> str:
    return cell if isinstance(cell, str) else show_value(frozenset(cell) if isinstance(cell, list) else cell)


class Grouping:
    """The groups of a population: its commonest values, or quarters. With a set, one can be in several."""

    def __init__(self, attribute: Attribute, population: People) -> None:
        self.attribute, cells = attribute, column_of(population, attribute).drop_nulls()
        self.cuts: list[float] = []
        if cells.dtype == pl.Float64 and cells.n_unique() > SETTINGS.max_numbers:
            self.cuts = np.unique(np.quantile(cells, [0.25, 0.5, 0.75], method="inverted_cdf")).tolist()
        counts = self._memberships(population).group_by("key").agg(pl.len(), pl.col("cell").min())
        commonest = counts.sort("len", "key", descending=[True, False]).head(SETTINGS.max_groups)
        ordered = commonest.sort("key") if cells.dtype == pl.Float64 else commonest
        self.labels = {key: self._label(key, cell) for key, _, cell in ordered.iter_rows()}

    def _memberships(self, people: People) -> pl.DataFrame:
        """A row for each person and known value: `index`, the `cell`, and the `key` of its group."""
        rows = column_of(people, self.attribute).to_frame("cell").with_row_index()
        rows = (
            rows.explode("cell", empty_as_null=False) if rows["cell"].dtype == pl.List else rows
        ).drop_nulls()
        if (cells := rows["cell"]).dtype in (pl.Float64, pl.Boolean):
            return rows.with_columns(key=pl.Series(np.searchsorted(self.cuts, cells)) if self.cuts else cells)
        cells = cells.cast(pl.String)
        folded = {each: fold(each) for each in cells.unique()}
        return rows.with_columns(cell=cells, key=cells.replace(folded))

    def _label(self, key: int, cell: float | bool | str) -> str:
        if not self.cuts:
            return shown(self.attribute, cell)
        low, high = ("", *(shown(self.attribute, cut) for cut in self.cuts), "")[key : key + 2]
        return ", ".join([f"over {low}"] * bool(low) + [f"up to {high}"] * bool(high))

    def groups(self, people: People) -> Iterator[tuple[str, NDArray[np.bool_]]]:
        """Each group's name, and which of these people are in it."""
        rows, known = self._memberships(people), column_of(people, self.attribute).is_not_null().to_numpy()
        rest = known.copy()
        for key, label in self.labels.items():
            members = np.zeros(len(people), bool)
            if len(rows):
                members[rows["index"].filter(rows["key"] == key).to_numpy()] = True
            rest &= ~members
            yield label, members
        yield from ((OTHER, rest), (UNKNOWN, ~known))
