"""grundy batch"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..text import counted, listing
from . import inputs, options
from .outputs import check_output
from .terminal import progress, say, show_json

if TYPE_CHECKING:
    import polars as pl

    from ..api.knowledge_base import LoadOptions


@click.command()
@click.argument("kb")
@click.argument("profiles", type=options.FILE)
@click.option(
    "-o", "--output", type=options.FILE, required=True, metavar="OUT", help="A .csv, .parquet or .jsonl file."
)
@click.option("--top", type=click.IntRange(1), metavar="N", help="Add each person's N best items.")
@click.option("--reasons", is_flag=True, help="With --top, add each item's reasons in words.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster, such as tcp://HOST:8786.")
@inputs.tables("items", "users", "ratings", "events")
@options.force
@options.as_json
def command(
    kb: str,
    profiles: Path,
    output: Path,
    top: int | None,
    reasons: bool,
    scheduler: str | None,
    tables: "LoadOptions",
    force: bool,
    as_json: bool,
) -> None:
    """Infer the stereotypes, bans and beliefs of everybody in a table.

    OUT has a row for each profile, in order: its id, the lists stereotypes and forbidden, and a column
    facet.value for each belief. --top adds the lists items, scores and sources, how many items were
    withheld and why, and the requirements that went unchecked. With --scheduler, an OUT
    without an ending is a new folder, in which the workers write Parquet files.
    """
    from ..api.batches import BatchTotals, Job
    from ..files import new_folder
    from ..tables import write_table

    if reasons and not top:
        raise click.UsageError("--reasons needs --top, such as --top 10")
    if scheduler:
        options.need_extra("dask", "distributed")
        from ..api.cluster import run_on_cluster
    in_parts = scheduler and not output.suffix
    check_output(None if in_parts else output, force)
    base = inputs.load(kb, tables)
    if top:
        inputs.need_items(base)
        base.advice.ensemble.start_fitting_cf()
    totals = BatchTotals.empty(base)

    def parts(folder: Path | None = None) -> Iterator["pl.DataFrame"]:
        job = Job(base, top or 0, reasons)
        done = run_on_cluster(job, profiles, scheduler, folder) if scheduler else job.run(profiles)
        with progress() as bars:
            bar = bars.add_task("Inferring", total=1)
            for part, share in done:
                totals.add(part)
                yield part.frame
                bars.update(bar, completed=share)

    if in_parts:
        with new_folder(output) as draft:
            list(parts(draft))
    else:
        write_table(parts(), output)
    inputs.mention_unknown(sorted(totals.unknown_items), list(totals.unknown_users))
    if as_json:
        show_json({"output": str(output), **totals.to_dict(), **(totals.withheld.to_dict() if top else {})})
        return
    if absent := totals.absent_attributes:
        say(f"note: {profiles} has no column for {listing(absent)}, so these are unknown for everybody")
    for line in totals.withheld.lines():
        say(line)
    written, unfitted = counted(totals.profiles, "profile"), totals.without_stereotype
    say(f"Wrote {written} to {output}; no stereotype fits {unfitted:,} of them.")
