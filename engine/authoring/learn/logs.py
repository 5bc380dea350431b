"""A joined log, taken apart: which columns describe the user, which the item, and which the situation."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from ...tables import Table
from ...text import fold
from .columns import kept_marks
from .settings import SETTINGS


def _cells(table: Table, column: str) -> pl.Series:
    """The column in the form in which its cells match."""
    if table.frame[column].dtype.is_nested():
        return table.frame[column].hash()
    texts = table.texts(column, kept_marks(table, column))
    return texts.replace({each: fold(each) for each in texts.drop_nulls().unique()})


def _agreement(table: Table, ids: pl.Series, column: str) -> pl.DataFrame:
    """For each `id` with filled cells: how many `rows`, the `most` that agree, and the `index` of one."""
    cells = pl.DataFrame({"id": ids, "cell": _cells(table, column)}).with_row_index().drop_nulls()
    counts = cells.group_by("id", "cell").agg(pl.len(), pl.max("index")).sort("len", "index")
    return counts.group_by("id").agg(pl.last("index"), rows=pl.sum("len"), most=pl.max("len"))


def constant_columns(table: Table, ids: pl.Series, columns: Sequence[str]) -> dict[str, float]:
    """The columns that keep one value for each id, with Goodman and Kruskal's lambda for that.

    It is the share of wrong guesses of a cell that knowing the id saves, among ids with several filled cells.
    """
    found = {}
    for column in columns:
        repeated = _agreement(table, ids, column).filter(pl.col("rows") > 1)
        cells = _cells(table, column).filter(ids.is_in(repeated["id"].implode())).drop_nulls()
        if len(cells):
            blind = len(cells) - cells.unique_counts().sort()[-1]
            found[column] = 1 - (len(cells) - int(repeated["most"].sum())) / max(blind, 1)
    return {column: share for column, share in found.items() if share >= SETTINGS.min_constancy}


def one_row_each(table: Table, ids: pl.Series, columns: Collection[str]) -> Table:
    """A row for each id: the ids under their own name, and its commonest cell in each of the columns."""
    first = ids.is_first_distinct().arg_true()
    own = ids[first].to_frame("id")
    rows = {
        name: own.join(_agreement(table, ids, name), "id", "left", maintain_order="left") for name in columns
    }
    frame = pl.DataFrame(
        [ids[first], *(table.frame[name].gather(each["index"]) for name, each in rows.items())]
    )
    return Table(table.name, frame, table.take(first).rows, decimal=table.decimal)


def with_decimal_points(table: Table) -> Table:
    """Its parts are saved as plain CSV, where a decimal comma could be read as something else."""
    if table.decimal != ",":
        return table
    texts = (
        cells.name for cells in table.frame if cells.dtype == pl.String and cells.str.contains(r"\d,\d").any()
    )
    numbers = {name: table.numbers(name, strict=False) for name in texts}
    whole = (
        cells.alias(name) for name, cells in numbers.items() if cells.count() == table.texts(name).count()
    )
    return replace(table, frame=table.frame.with_columns(whole))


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
