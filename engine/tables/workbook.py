"""Spreadsheets: xlsx, xls and ods."""

from pathlib import Path

import polars as pl

from ..errors import InputError
from .delimited import SAMPLE, data_rows
from .header import Wanted, find_header
from .table import Table


def read_workbook(path: Path, name: str, wanted: Wanted) -> Table:
    """The first of the visible sheets that have most of the expected columns."""
    import fastexcel

    try:
        book = fastexcel.read_excel(path.read_bytes())
        heads = [
            book.load_sheet(at, header_row=None, n_rows=SAMPLE, dtypes="string") for at in book.sheet_names
        ]
        shown = [sheet for sheet in heads if sheet.visible == "visible" and sheet.height]
        if not shown:
            raise InputError(f"{name}: the file is empty")
        best = max(shown, key=lambda sheet: max(map(wanted.hits, _top_rows(pl.DataFrame(sheet)))))
        frame = pl.DataFrame(book.load_sheet(best.name, header_row=None, skip_rows=0, dtypes="string"))
    except fastexcel.FastExcelError:
        raise InputError(f"{name}: this is not a spreadsheet, or it is damaged or has a password") from None
    name = f'{name} (sheet "{best.name}")' if len(shown) > 1 else name
    header = find_header(_top_rows(frame), wanted, name)
    frame.columns = header.names
    return data_rows(frame[header.skip :], header, name, header.skip + 1, decimal=".")


def _top_rows(frame: pl.DataFrame) -> list[list[str]]:
    return [[(cell or "").strip() for cell in row] for row in frame.head(SAMPLE).rows()]
