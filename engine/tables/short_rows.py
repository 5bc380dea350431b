"""Rows of text with too few cells. The last may have been left off, or one before, which moves the rest."""

import re
from collections import Counter
from collections.abc import Sequence

from .header import Row

_NUMBER = re.compile(r"\W*\d[\d\W]*")  # also a price or a date


def doubtful_cells(rows: Sequence[Row], width: int) -> dict[int, int]:
    """By the place of each short row whose cells may have moved: the first column that is in doubt.

    A cell is in its place if the whole rows have its like in that column, and in none from which it could
    have moved. So are the cells before it, unless one plainly belongs further on. Cells are alike if they are
    numbers, start with the same value, or each occur only once, as names and notes do.
    """
    width = min(width, max(map(len, rows), default=0))
    if not (short := {at: row for at, row in enumerate(rows) if 1 < len(row) < width}):
        return {}
    values = {cell: _value(cell) for cell in {cell for row in rows for cell in row}}
    counts = Counter(values[cell] for row in rows for cell in row[1:])
    kinds = {cell: value if value == "0" or counts[value] > 1 else None for cell, value in values.items()}
    whole = (row for row in rows if len(row) >= width)
    columns = [{kinds[cell] for cell in cells if cell} for cells in zip(*whole, strict=False)]

    def first_doubt(row: Row) -> int:
        first = 1
        for at, cell in enumerate(row[1:], 1):
            own, *later = (kinds[cell] in column for column in columns[at : at + width - len(row) + 1])
            if cell and own and not any(later):
                first = at + 1
            elif cell and not own and any(later) and kinds[cell]:
                break
        return first

    return {place: first for place, row in short.items() if any(row[(first := first_doubt(row)) :])}


def _value(cell: str) -> str:
    return "0" if _NUMBER.fullmatch(cell) else re.split("[|;,]", cell, maxsplit=1)[0].strip().lower()
