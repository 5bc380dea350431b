"""What every command shows things with: results on stdout, progress and messages on stderr."""

import json
import os
import re
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress


def interactive() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def harmless(text: str) -> str:
    """Users' text without the control characters that would steer a terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def console(stderr: bool = False) -> "Console":
    """Strings print as they are, never as Rich markup; style them with `rich.text.Text`."""
    from rich.console import Console

    class PlainConsole(Console):
        def render(self, *args: Any, **kwargs: Any) -> Any:
            for piece in super().render(*args, **kwargs):
                yield piece if piece.control else piece._replace(text=harmless(piece.text))

    stream = sys.stderr if stderr else sys.stdout
    out = PlainConsole(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if stream.isatty() else 140
    )
    if out.is_dumb_terminal and stream.isatty() and all(size := os.get_terminal_size(stream.fileno())):
        out.size = size  # Rich takes any such terminal for 80 wide
    return out


def say(message: str) -> None:
    click.echo(harmless(message), err=True)


def show(result: str) -> None:
    click.echo(harmless(result))


def show_json(result: object) -> None:
    narrow = not (sys.stdout.encoding or "").lower().startswith("utf")
    click.echo(json.dumps(result, indent=2, ensure_ascii=narrow, allow_nan=False))


def show_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    from rich import box
    from rich.table import Column, Table

    columns = [Column(header, overflow="fold") for header in headers]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(str, row))
    out = console()
    if title:
        out.print(title, style="bold")
    out.print(table)


def progress() -> "Progress":
    """Progress bars, which show only in a terminal."""
    from rich.progress import Progress

    return Progress(console=console(stderr=True), transient=True, disable=not sys.stderr.isatty())
