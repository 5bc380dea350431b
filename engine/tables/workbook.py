"""Spreadsheets: xlsx, xls and ods."""

import re
import zipfile
from collections.abc import Iterator
from io import StringIO
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import iterparse

import polars as pl

from ..errors import InputError
from .header import SAMPLE, Layout, Row, find_header
from .table import Table

MOST_BYTES = 500 * 2**20  # unpacked; a full sheet of a million rows and eight columns is less
# A sheet is held as the rectangle around its cells, at 32 bytes for each, blank or not.
# So it may span as many cells as the file has bytes, within these bounds.
MOST_CELLS = (5_000_000, 50_000_000)
_XLSX_CELL = re.compile(rb'[<:]c\s[^<>]{0,99}?\br="([A-Z]{1,9})(\d{1,9})"[^<>/]*>')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(path: Path, name: str, layout: Layout) -> Table:
    """The first of the visible sheets that have most of the expected columns."""
    import fastexcel

    def top(frame: pl.DataFrame) -> list[Row]:
        return [
            [(cell or "").strip() for cell in row] for row in frame.head(SAMPLE + (layout.header or 0)).rows()
        ]

    try:
        _refuse_huge(path, name)
        book = fastexcel.read_excel(path.read_bytes())
        heads = (
            book.load_sheet(at, header_row=None, n_rows=SAMPLE, dtypes="string") for at in book.sheet_names
        )
        shown = {
            each.name: top(pl.DataFrame(each)) for each in heads if each.visible == "visible" and each.height
        }
        if not shown:
            raise InputError(f"{name}: the file is empty")
        best = max(shown, key=lambda sheet: max(map(layout.hits, shown[sheet])))
        frame = pl.DataFrame(book.load_sheet(best, header_row=None, skip_rows=0, dtypes="string"))
    except InputError:
        raise
    except Exception:  # each parser has its own ways to fail on a damaged file
        raise InputError(f"{name}: this is not a spreadsheet, or it is damaged or has a password") from None
    name = f'{name} (sheet "{best}")' if len(shown) > 1 else name
    header = find_header(top(frame), layout, name)
    return header.table(frame[header.skip :], name, header.skip + 1, decimal=".")


def _refuse_huge(path: Path, name: str) -> None:
    """The reader aborts the process if it cannot allocate a sheet, so each is measured first."""
    size, zipped = path.stat().st_size, zipfile.is_zipfile(path)
    if zipped:
        with zipfile.ZipFile(path) as archive:
            size = sum(part.file_size for part in archive.infolist())
    if size > MOST_BYTES:
        raise InputError(
            f"{name}: the spreadsheet unpacks to more than {MOST_BYTES >> 20} MB; save it as CSV"
        )
    for rows, columns in _zipped_extents(path) if zipped else _xls_extents(path):
        if rows * columns > min(max(size, MOST_CELLS[0]), MOST_CELLS[1]):
            raise InputError(
                f"{name}: a sheet spans {rows:,} rows and {columns:,} columns, which is too many cells; "
                "delete what stands far outside the table, or save it as CSV"
            )


def _zipped_extents(path: Path) -> Iterator[tuple[int, int]]:
    """Reading a part to its end also shows up one that is larger than it claims."""
    with zipfile.ZipFile(path) as archive:
        for part in archive.infolist():
            with archive.open(part) as file:
                yield from _ods_extents(file) if part.filename == "content.xml" else _xlsx_extents(file)


def _xlsx_extents(file: IO[bytes]) -> Iterator[tuple[int, int]]:
    rows, columns, tail = 0, 0, b""
    while block := file.read(2**22):
        block, tail = tail + block, block[-200:]
        cells = _XLSX_CELL.findall(block)
        rows = max([rows, *(int(row) for _, row in cells)])
        for each in {letters for letters, _ in cells}:
            columns = max(columns, sum((code - 64) * 26**at for at, code in enumerate(each[::-1])))
        yield rows, columns


def _ods_extents(file: IO[bytes]) -> Iterator[tuple[int, int]]:
    row = column = widest = 0
    filled = False
    for _, element in iterparse(file):
        kind = element.tag.removeprefix(_ODS)
        if kind in ("table-cell", "covered-table-cell"):
            column += int(element.get(f"{_ODS}number-columns-repeated", 1))
            if len(element) or any("value" in key for key in element.attrib):
                widest, filled = max(widest, column), True
        elif kind == "table-row":
            row += int(element.get(f"{_ODS}number-rows-repeated", 1))
            if filled:
                yield row, widest
            column, filled = 0, False
            element.clear()
        elif kind == "table":
            row = widest = 0


def _xls_extents(path: Path) -> list[tuple[int, int]]:
    from xlrd import open_workbook

    with open_workbook(path, logfile=StringIO(), ragged_rows=True, encoding_override="latin-1") as book:
        return [(sheet.nrows, sheet.ncols) for sheet in book]
