from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..text import counted, listing
from . import inputs, options
from .terminal import progress, say, show_json

if TYPE_CHECKING:
    import polars as pl


@click.command()
@click.argument("kb")
@click.argument("profiles", type=options.FILE)
@click.option(
    "-o", "--output", type=options.FILE, required=True, metavar="OUT", help="A .csv, .parquet or .jsonl file."
)
@inputs.tables("items", "ratings", "events")
@options.force
@options.as_json
def command(
    kb: str, profiles: Path, output: Path, tables: dict[str, Any], force: bool, as_json: bool
) -> None:
    """Infer the stereotypes, bans and beliefs of everybody in a table.

    OUT has a row for each profile, in order: its id, the lists stereotypes and forbidden, and a column
    facet.value for each belief.
    """
    from ..api.knowledge_base import load
    from ..tables import write_table
    from ..threads import ahead

    options.refuse_to_overwrite(output, force)
    base = load(kb, **tables)
    absent = [name for name, each in base.knowledge.attributes.items() if each.type != "event"]
    counts = {"profiles": 0, "without_stereotype": 0}

    def parts() -> Iterator["pl.DataFrame"]:
        with progress() as bars:
            bar = bars.add_task("Inferring", total=1)
            for people, share in ahead(base.scan_people(profiles)):
                frame = base.frame(people, details=True)
                absent[:] = [name for name in absent if name not in people.columns]
                counts["profiles"] += len(people)
                counts["without_stereotype"] += int((frame["stereotypes"].list.len() == 0).sum())
                yield frame
                bars.update(bar, completed=share)

    write_table(parts(), output)
    if as_json:
        show_json({"output": str(output), **counts, "absent_attributes": absent})
        return
    if absent:
        say(f"note: {profiles} has no column for {listing(absent)}, so these are unknown for everybody")
    written, unfitted = counts.values()
    say(f"Wrote {counted(written, 'profile')} to {output}; no stereotype fits {unfitted:,} of them.")
