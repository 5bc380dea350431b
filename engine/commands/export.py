"""grundy export"""

from pathlib import Path

import click

from ..text import counted, listing
from . import options, stores
from .terminal import say, show_json


@click.command()
@click.argument("store")
@click.option("-o", "--output", type=options.FILE, metavar="FOLDER", required=True, help="A new folder.")
@click.option("--log", is_flag=True, help="Add log.csv, which learn, tune, audit and evaluate can read.")
@options.as_json
def command(store: str, output: Path, log: bool, as_json: bool) -> None:
    """Write a store's answers, events, users and items as CSV files.

    STORE is a SQLite file or a postgresql:// URL. Servers may go on using it meanwhile.
    """
    opened = stores.opened(store)
    from ..store.export import export

    counts = export(opened, output, log)
    if as_json:
        show_json({"output": str(output), "rows": counts})
    written = listing(f"{name} ({counted(count, 'row')})" for name, count in counts.items())
    say(f"Wrote {written} to {output}.")
