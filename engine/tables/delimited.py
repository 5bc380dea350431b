"""CSV and its dialects. Polars parses well-formed blocks; the rest go cell by cell."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice

import polars as pl

from ..errors import InputError
from ..text import counted, quote
from .header import Header, Row, Wanted, find_header
from .numbers import decimal_mark
from .table import Table

SEPARATORS = ("\t", "::", ";", ",", "|", " ")  # the earlier wins a tie
_NO_SEPARATOR = "\x1f"  # for a table of one column
SAMPLE = 100
_QUOTED = r'"[^"]*+(?:""[^"]*+)*+"'


def read_delimited(blocks: Iterator[tuple[str, float]], name: str, wanted: Wanted) -> Iterator[Table]:
    text, progress = next(blocks, ("\n", 1))
    if hint := re.match(r'"?sep=(.)"?.*\n', text, re.IGNORECASE):
        text = "\n" + text[hint.end() :]
    if text.startswith("```"):  # pasted with its Markdown fence
        text = re.sub(r"(?m)^```.*", "", text)
    separator = hint[1] if hint else _separator(text, wanted)
    sample = list(islice(_rows(text, separator), SAMPLE))
    header = find_header([row for row, _ in sample], wanted, name)
    cells = pl.Series([cell for row, _ in sample[header.skip :] for cell in row], dtype=pl.String)
    decimal = decimal_mark(cells) or ("?" if separator == ";" else "")
    if decimal == separator:  # a quoted "1,2" may as well be a set
        decimal = "?"
    first = header.skip + 1
    body = text[sample[header.skip - 1][1] :] if header.skip else text
    for block, done in chain([(body, progress)], blocks):
        frame = _parse_quickly(block, separator, header)
        if frame is None:
            frame = _parse_leniently(block, separator, header, name, first)
        yield data_rows(frame, header, name, first, progress=done, decimal=decimal)
        first += frame.height


def data_rows(
    frame: pl.DataFrame, header: Header, name: str, first: int, *, progress: float = 1, decimal: str = ""
) -> Table:
    """The table without empty rows, and without the header where files that were joined repeat it."""
    rows: range | pl.Series = range(first, first + frame.height)
    cells = [pl.nth(at).str.strip_chars().fill_null("") for at in range(frame.width)]
    if frame.select(cells[0].is_in(["", *header.cells[:1]]).any()).item():
        idle = pl.all_horizontal(cell == "" for cell in cells)
        if header.cells:
            idle |= pl.all_horizontal(cell == top for cell, top in zip(cells, header.cells, strict=False))
        kept = frame.select(~idle).to_series()
        frame, rows = frame.filter(kept), kept.arg_true() + first
    table = Table(name, frame, rows, progress=progress, decimal=decimal, named=header.named)
    if progress == 1 and len(table) > 1:
        _refuse_footer(table)
    return table


def _refuse_footer(table: Table) -> None:
    """A total or a note beneath the table would pass for one more user or item."""
    label, *rest = ((cell or "").strip() for cell in table.frame.row(-1))
    total = any(rest) and re.fullmatch(r"(grand )?totals?:?|sum:?", label, re.IGNORECASE)
    note = len(rest) > 1 and not any(rest) and (label.count(" ") > 1 or label.startswith("#"))
    if total or note:
        raise InputError(
            f"{table.name}, row {table.rows[-1]}: {quote(label)} looks like a {'total' if total else 'note'} "
            "beneath the table; remove the row, or move it up if it is data"
        )


def _separator(text: str, wanted: Wanted) -> str:
    """The one that brings out most known names, and then gives most rows the same number of cells."""

    def merit(separator: str) -> tuple[int, float, bool]:
        rows = [row for row, _ in islice(_rows(text, separator), SAMPLE) if any(row)]
        width, count = max(Counter(map(len, rows)).items(), key=lambda pair: pair[::-1], default=(1, 0))
        hits = max((wanted.hits(row) for row in rows[:10] if len(row) > 1), default=0)
        if separator == " ":  # a last resort, and only between numbers: words are not cells
            return 0, 0.01 if width > 1 and all(row[-1][-1:].isdigit() for row in rows[1:]) else -1, False
        return hits, count / len(rows) if width > 1 else 0, width == len(wanted.columns or ())

    merits = {separator: merit(separator) for separator in SEPARATORS if separator in text[: 2**16]}
    best = max(merits, key=merits.__getitem__, default=_NO_SEPARATOR)
    hits, share, _ = merits.get(best, (0, 0, False))
    one_name = wanted.hits([text.lstrip().partition("\n")[0].strip('"')]) and not wanted.columns
    return best if hits or (share > 0 and not one_name) else _NO_SEPARATOR


def _rows(text: str, separator: str) -> Iterator[tuple[Row, int]]:
    """Each row's stripped cells, and where it ends. Quotes count only where they enclose a whole cell."""
    mark = re.escape(separator)
    pad = "" if separator == " " else " *"
    cell = re.compile(rf"(?:{pad}({_QUOTED}){pad}|(.*?))({mark}|\n)")
    start = 0
    while start < len(text):
        end = text.index("\n", start) + 1
        line = text[start:end]
        if '"' in line:
            row = []
            for match in cell.finditer(text, start):
                row.append(match[1][1:-1].replace('""', '"') if match[1] else match[2])
                if match[3] == "\n":
                    end = match.end()
                    break
        else:
            row = line.split(None if separator == " " else separator) or [""]
        yield [cell.strip() for cell in row], end
        start = end


def _parse_quickly(text: str, separator: str, header: Header) -> pl.DataFrame | None:
    """None unless the block is so regular that Polars cannot misread it."""
    if separator == " " or (len(separator.encode()) > 1 and ('"' in text or "\x1f" in text)):
        return None
    if len(separator.encode()) > 1:
        text, separator = text.replace(separator, "\x1f"), "\x1f"
    if '"' in text:
        mark = rf"\x{ord(separator):02x}"
        regular = rf'\A(?:(?:"(?:[^"]|"")*"|[^"\n{mark}]*)[\n{mark}])*\z'
        if not pl.Series([text]).str.contains(regular).item():
            return None
    numbers = [str(at) for at in range(len(header.names))]
    try:
        data = f"{separator.join(numbers)}\n{text}".encode()
        frame = pl.read_csv(data, separator=separator, schema=dict.fromkeys(numbers, pl.String))
    except pl.exceptions.PolarsError:
        return None
    frame.columns = header.names
    return frame


def _parse_leniently(text: str, separator: str, header: Header, name: str, first: int) -> pl.DataFrame:
    width = len(header.names)
    cells: list[str] = []
    for number, (row, _) in enumerate(_rows(text, separator), first):
        if any(row[width:]):
            raise InputError(
                f"{name}, row {number}: {len(row)} cells, but the table has {counted(width, 'column')}; "
                f"put double quotes around a cell that holds {quote(separator)}"
            )
        cells += row[:width] + [""] * (width - len(row))
    flat = pl.Series(cells, dtype=pl.String).replace("", None)
    return pl.DataFrame({column: flat.gather_every(width, at) for at, column in enumerate(header.names)})
