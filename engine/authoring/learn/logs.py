"""A joined log, taken apart: which columns describe the user, which the item, and which the situation."""

from collections.abc import Collection, Sequence

import polars as pl

from ...tables import Table
from .settings import SETTINGS


def _cells(table: Table, column: str) -> pl.Series:
    cells = table.frame[column]
    return cells.hash() if cells.dtype.is_nested() else table.texts(column)


def constant_columns(table: Table, ids: pl.Series, columns: Sequence[str]) -> dict[str, float]:
    """The columns that keep one value for each id, each with the share of the ids for which that holds.

    Only ids with several filled cells can show it.
    """
    found = {}
    for column in columns:
        cells = pl.DataFrame({"id": ids, "cell": _cells(table, column)}).drop_nulls()
        counts = (
            cells.group_by("id").agg(rows=pl.len(), values=pl.n_unique("cell")).filter(pl.col("rows") > 1)
        )
        if (
            len(counts)
            and (share := int((counts["values"] == 1).sum()) / len(counts)) >= SETTINGS.min_constancy
        ):
            found[column] = share
    return found


def one_row_each(table: Table, ids: pl.Series, columns: Collection[str]) -> Table:
    """A row for each id: the ids under their own name, and its last filled cell in each of the columns."""
    filled = [
        table.frame[name].zip_with(_cells(table, name).is_not_null(), table.frame[name].clear(len(table)))
        for name in columns
    ]
    frame = pl.DataFrame([ids, *filled]).group_by(ids.name, maintain_order=True).last(ignore_nulls=True)
    first = table.take(ids.is_first_distinct().arg_true())
    return Table(table.name, frame, first.rows, decimal=table.decimal)


def personal_columns(table: Table, columns: Sequence[str]) -> list[str]:
    """In a log without user ids, the columns that stay the same over a person's run of rows.

    From one row to the next, such a column changes less often than it would in a shuffled log, by the
    length of a run. So they are the largest set of columns with one such ratio. Empty if there are no runs.
    """
    ratios = {}
    for column in columns:
        cells = _cells(table, column)
        shares = cells.alias("cell").value_counts(normalize=True)["proportion"]
        by_chance = (len(cells) - 1) * (1 - float((shares**2).sum()))
        if by_chance >= 10:
            ratios[column] = int(cells[1:].ne_missing(cells[:-1]).sum()) / by_chance

    def alike(ratio: float) -> int:
        return sum(ratio / 1.5 <= other <= ratio * 1.5 for other in ratios.values())

    usual = max(sorted(ratio for ratio in ratios.values() if ratio < 0.55), key=alike, default=0.0)
    return [column for column, ratio in ratios.items() if ratio <= usual * 1.5] if alike(usual) > 1 else []


def numbered_people(table: Table, personal: Sequence[str]) -> pl.Series:
    """For each row, the number of its person, from 1: rows that agree in the personal columns are one."""
    if not personal:
        return table.row_ids().alias("user")
    cells = pl.DataFrame({str(at): _cells(table, column) for at, column in enumerate(personal)})
    first = pl.col("index").min().over(cells.columns)
    return cells.with_row_index().select(user=first.rank("dense").cast(pl.String)).to_series()
