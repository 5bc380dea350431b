"""CSV and its dialects. Polars parses regular blocks of text, and the csv module the rest."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from statistics import median_low

import polars as pl

from ..errors import InputError, InputWarning
from ..text import counted, listing, quote
from .header import SAMPLE, Header, Layout, Row, find_header
from .numbers import decimal_mark
from .short_rows import doubtful_cells
from .table import Table
from .textfile import LONGEST_ROW

SEPARATORS = ("\t", "::", ";", ",", "|", " ")
ROWS_PER_SLIP = 10  # if more than one row in so many is too long, the file is misread as a whole
_UNIT = "\x1f"  # parsers take one byte, so this stands in for other separators, and for none

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))


def read_delimited(blocks: Iterator[tuple[str, float]], name: str, layout: Layout) -> Iterator[Table]:
    text, progress = next(blocks, ("\n", 1))
    if hint := re.match(r'"?sep=(.)"?.*\n', text, re.IGNORECASE):
        text = "\n" + text[hint.end() :]
    if text.startswith("```"):  # pasted with its Markdown fence
        text = re.sub(r"(?m)^```.*", "", text)
    size = SAMPLE + (layout.header or 0)
    lines = text.split("\n", 20 * size)[:-1]
    separator = layout.separator or (hint[1] if hint else _separator(lines, name, layout))
    sample = list(islice(_rows(lines, separator), size))
    header = find_header([row for row, _ in sample], layout, name)
    cells = pl.Series([cell for row, _ in sample[header.skip :] for cell in row], dtype=pl.String)
    decimal = decimal_mark(cells) or ("?" if separator == ";" else "")
    if decimal == separator:  # a quoted "1,2" may as well be a set
        decimal = "?"
    first = header.skip + 1
    # In `pie,milk,nuts,` under three headers, a comma within one cell may have moved the others.
    lengths = [len(row) for row, _ in sample[header.skip :] if any(row)] or [0]
    longest = max(len(header.names), median_low(lengths)) if layout.doubt_padding else LONGEST_ROW
    body = text.split("\n", sample[header.skip - 1][1])[-1] if header.skip else text
    for block, done in chain([(body, progress)], blocks):
        frame, long_rows = _parse_quickly(block, separator, header), dict[int, Row]()
        if frame is None or (layout.doubt_padding and _has_short_row(block, separator, frame)):
            rows = [row for row, _ in _rows(block.split("\n")[:-1], separator)]
            if layout.doubt_padding:
                _mark_moved_cells(rows, header, name, first, separator, layout)
            frame, long_rows = _parse_leniently(rows, header, first, longest)
        slips = [at for at, row in long_rows.items() if any(row[frame.width :]) or not layout.bear_long_rows]
        if len(slips) > layout.bear_long_rows * max(1, frame.height // ROWS_PER_SLIP):
            number, length = slips[0], len(long_rows[slips[0]])
            raise InputError(
                f"{name}, row {number}: {length} cells, but the table has {counted(frame.width, 'column')}; "
                f"put double quotes around a cell that holds {quote(separator)}, "
                'or say how to read the file with "separator" and "header"'
            )
        table = header.table(frame, name, first, progress=done, decimal=decimal)
        yield replace(table, long_rows=tuple(long_rows))
        first += frame.height


def _separator(lines: list[str], name: str, layout: Layout) -> str:
    """The one that brings out most known names, and then gives most rows the same number of cells.

    csv.Sniffer is misled by titles and decimal commas. Neither it nor CleverCSV knows `::` or spaces.
    """

    def merit(separator: str) -> tuple[int, float, bool]:
        rows = [row for row, _ in islice(_rows(lines, separator), SAMPLE) if any(row)]
        width, count = max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(1, 0))
        if separator == " ":  # a last resort, and only between numbers: words are not cells
            return 0, 0.01 if width > 1 and all(row[-1][-1:].isdigit() for row in rows[1:]) else -1, False
        hits = max((layout.hits(row) for row in rows[:10] if len(row) > 1), default=0)
        return hits, count / len(rows) if width > 1 else 0, width == len(layout.columns or ())

    lines = lines[(layout.header or 1) - 1 :]
    top = "\n".join(lines[:SAMPLE]).lstrip()
    merits = {separator: merit(separator) for separator in SEPARATORS if separator in top}
    hits, share, _ = best = max(merits.values(), default=(0, 0, False))
    if not hits and (share <= 0 or (layout.hits([top.partition("\n")[0].strip('"')]) and not layout.columns)):
        return _UNIT
    decimal_commas = not re.search(r"\D,|,\D", top) and ";" in merits
    first, *rivals = (each for each in merits if merits[each] == best)
    if first in ";," and rivals and not (rivals == [","] and decimal_commas):
        raise InputError(
            f"{name}: its cells may be separated by {quote(first)} or by {quote(rivals[0])}; "
            'say which with "separator"',
            "separator",
        )
    return first


def _rows(lines: list[str], separator: str) -> Iterator[tuple[Row, int]]:
    """Each row's stripped cells, and how many lines have been read. A stray quote is a plain character."""
    mark, at = separator if len(separator) == 1 else _UNIT, 0
    while at < len(lines):
        row: Iterable[str] = lines[at].split(None if separator == " " else separator) or [""]
        if '"' in lines[at]:
            rest = (lines[line].replace(separator, mark) + "\n" for line in range(at, len(lines)))
            reader = csv.reader(rest, delimiter=mark, skipinitialspace=True, strict=True)
            try:
                row = [cell.replace(mark, separator) for cell in next(reader)]
                at += reader.line_num - 1
            except csv.Error:
                cells = re.findall(rf'( *"[^"]*" *|.*?){re.escape(separator)}', lines[at] + separator)
                row = (re.sub(r'^ *"([^"]*)" *$', r"\1", cell) for cell in cells)
        at += 1
        yield [cell.strip() for cell in row], at


def _parse_quickly(text: str, separator: str, header: Header) -> pl.DataFrame | None:
    """None unless the block is so regular that Polars cannot misread it."""
    if separator == " " or (len(separator.encode()) > 1 and ('"' in text or _UNIT in text)):
        return None
    if len(separator.encode()) > 1:
        text, separator = text.replace(separator, _UNIT), _UNIT
    if '"' in text:
        mark = rf"\x{ord(separator):02x}"
        regular = rf'\A(?:(?:"(?:[^"]|"")*"|[^"\n{mark}]*)[\n{mark}])*\z'
        if not pl.Series([text]).str.contains(regular).item():
            return None
    numbers = [str(at) for at in range(len(header.names))]
    try:
        data = f"{separator.join(numbers)}\n{text}".encode()
        return pl.read_csv(data, separator=separator, schema=dict.fromkeys(numbers, pl.String))
    except pl.exceptions.PolarsError:
        return None


def _has_short_row(text: str, separator: str, frame: pl.DataFrame) -> bool:
    """Of a block that Polars has parsed, which makes a blank of a missing cell."""
    if not frame[:, -1].has_nulls():
        return False
    lines = pl.Series([text]).str.replace_all('"[^"]*"', "").str.split("\n").explode()
    return lines.str.count_matches(separator, literal=True).is_between(1, frame.width - 2).any()


def _mark_moved_cells(
    rows: list[Row], header: Header, name: str, first: int, separator: str, layout: Layout
) -> None:
    """Cells that may stand in the wrong column are unknown where slips are borne, and else an error."""
    headed = max((at for at, top in enumerate(header.cells, 1) if top), default=len(header.names))
    if not (doubts := doubtful_cells(rows, headed)):
        return
    place, column = next(iter(doubts.items()))
    numbers = listing((first + at for at in doubts), most=5)
    cause = (
        f"{name}, {'rows' if len(doubts) > 1 else 'row'} {numbers}: too few cells, so "
        f"{quote(rows[place][column])} may not belong under {quote(header.names[column])}"
    )
    hint = f"write a {quote(separator)} for each blank cell, also at the end of a row"
    if not layout.bear_long_rows:
        raise InputError(f"{cause}; {hint}")
    warnings.warn(f"{cause}, and such cells count as unknown; {hint}", InputWarning, stacklevel=2)
    for place, column in doubts.items():
        rows[place][column:] = "?" * (headed - column)


def _parse_leniently(
    rows: list[Row], header: Header, first: int, longest: int
) -> tuple[pl.DataFrame, dict[int, Row]]:
    """The cells, and each row that has too many, by its number."""
    width, long_rows = len(header.names), {}
    cells: list[str] = []
    for number, row in enumerate(rows, first):
        if any(row[width:]) or (len(row) > longest and any(row)):
            long_rows[number] = row
            row = [row[0], *"?" * (width - 1)]
        cells += row[:width] + [""] * (width - len(row))
    flat = pl.Series(cells, dtype=pl.String).replace("", None)
    return pl.DataFrame({str(at): flat.gather_every(width, at) for at in range(width)}), long_rows
