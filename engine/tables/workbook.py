"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
import zlib
from pathlib import Path

import polars as pl

from ..errors import InputError
from .delimited import SAMPLE, data_rows
from .header import Wanted, find_header
from .table import Table

MOST_BYTES = 500 * 2**20  # unpacked; a full sheet of a million rows and eight columns is less
MOST_CELLS = 50_000_000  # a sheet is held as the rectangle around its cells, blanks and all
_FAR_CELL = re.compile(rb'<c r="([A-Z]{2,3})\d+"[^>/]*>')
_FILLED_CELL = re.compile(rb'(?s).*<c r="[A-Z]+(\d{1,9})"[^>/]*>')  # the last one


def read_workbook(path: Path, name: str, wanted: Wanted) -> Table:
    """The first of the visible sheets that have most of the expected columns."""
    import fastexcel

    try:
        _refuse_huge(path, name)
        book = fastexcel.read_excel(path.read_bytes())
        heads = [
            book.load_sheet(at, header_row=None, n_rows=SAMPLE, dtypes="string") for at in book.sheet_names
        ]
        shown = [sheet for sheet in heads if sheet.visible == "visible" and sheet.height]
        if not shown:
            raise InputError(f"{name}: the file is empty")
        best = max(shown, key=lambda sheet: max(map(wanted.hits, _top_rows(pl.DataFrame(sheet)))))
        frame = pl.DataFrame(book.load_sheet(best.name, header_row=None, skip_rows=0, dtypes="string"))
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        raise InputError(f"{name}: this is not a spreadsheet, or it is damaged or has a password") from None
    name = f'{name} (sheet "{best.name}")' if len(shown) > 1 else name
    header = find_header(_top_rows(frame), wanted, name)
    frame.columns = header.names
    return data_rows(frame[header.skip :], header, name, header.skip + 1, decimal=".")


def _refuse_huge(path: Path, name: str) -> None:
    too_large = f"{name}: the spreadsheet unpacks to more than {MOST_BYTES >> 20} MB; save it as CSV"
    if path.stat().st_size > MOST_BYTES:
        raise InputError(too_large)
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_BYTES:
            raise InputError(too_large)
        # Reading a part to its end also shows up one that is larger than it claims.
        for rows, columns in (_extent(archive, part) for part in archive.infolist()):
            if rows * columns > MOST_CELLS:
                raise InputError(
                    f"{name}: a sheet spans {rows:,} rows and {columns:,} columns, which is more than "
                    f"{MOST_CELLS:,} cells; delete what stands far outside the table, or save it as CSV"
                )


def _extent(archive: zipfile.ZipFile, part: zipfile.ZipInfo) -> tuple[int, int]:
    """The last row of an xlsx sheet, and its last column if that lies beyond Z."""
    rows, letters = 0, set[bytes]()
    with archive.open(part) as file:
        tail = b""
        while block := file.read(2**22):
            block, tail = tail + block, block[-200:]
            letters.update(_FAR_CELL.findall(block))
            rows = max(rows, int(last[1])) if (last := _FILLED_CELL.match(block)) else rows
    numbers = (sum((code - 64) * 26**at for at, code in enumerate(each[::-1])) for each in letters)
    return rows, max(numbers, default=0)


def _top_rows(frame: pl.DataFrame) -> list[list[str]]:
    return [[(cell or "").strip() for cell in row] for row in frame.head(SAMPLE).rows()]
