"""A text file of any size, as blocks of whole lines."""

from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path

from ..errors import InputError
from ..files import encoding_of

BLOCK = 2**23
LONGEST_ROW = 2**24


def blocks(path: Path, name: str, codec: str, size: int = BLOCK) -> Iterator[tuple[str, float]]:
    """Each block ends with a newline, and comes with the share of the file read so far."""
    total = path.stat().st_size
    try:
        with path.open("rb") as raw, TextIOWrapper(raw, codec) as file:
            while text := file.read(size):
                lines = [text, file.readline(LONGEST_ROW)]
                if len(lines[1]) == LONGEST_ROW:
                    raise InputError(f"{name}: a line is longer than the limit of {LONGEST_ROW >> 20} MB")
                # An odd number of quotes may mean that a cell goes on in the next line.
                quotes = sum(line.count('"') for line in lines if '"' in line)
                while quotes % 2 and len(lines) < 10_000 and (line := file.readline(LONGEST_ROW)):
                    lines.append(line)
                    quotes += line.count('"')
                text = "".join(lines).replace("\ufeff", "")
                if "\0" in text:
                    raise InputError(
                        f"{name}: it holds NUL bytes, so it is not text, nor is it Parquet or xlsx; "
                        "if it is UTF-16, say so with --encoding utf-16-le"
                    )
                yield text if text.endswith("\n") else text + "\n", min(1, raw.tell() / total)
    except UnicodeError:
        raise InputError(f"{name}: not all of this is text in {codec}; save it as UTF-8") from None
    except LookupError:
        raise InputError(f'"{codec}" is not an encoding; try utf-8 or cp1252', "encoding") from None


def file_encoding(path: Path) -> str:
    """Judged by the first stretch that is not ASCII, however far down that is."""
    with path.open("rb") as file:
        while data := file.read(2**20):
            if not data.isascii():
                # No character may be cut in two. Only UTF-16 has NULs, and it is whole at any even length.
                return encoding_of(data[:64] if 0 in data else data + file.readline(LONGEST_ROW))
    return "utf-8"
