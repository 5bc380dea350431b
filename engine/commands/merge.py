"""grundy merge"""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..files import write_text
from ..text import counted, quote
from . import options
from .outputs import check_output
from .terminal import say, show, show_json, show_table

if TYPE_CHECKING:
    from ..authoring.merge.voting import Disagreement


def _weights(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[float]:
    weights = [click.FLOAT(word, _option, _context) for each in given for word in each.split(",")]
    if not all(0 < weight < math.inf for weight in weights):
        raise click.BadParameter(f"{quote(','.join(given))} must be numbers above 0, as in 2,1,1")
    return weights


@click.command()
@click.argument("bases", nargs=-1, required=True, metavar="KB KB [KB…]")
@click.option(
    "-o", "--output", type=options.FILE, metavar="FILE", help="The YAML to write; without it, a dry run."
)
@click.option(
    "--weights", multiple=True, metavar="2,1,…", callback=_weights, help="A weight per expert, in order."
)
@click.option(
    "--quorum",
    type=click.FloatRange(0, 1),
    default=0.5,
    show_default=True,
    help="The share of the votes that keeps a thing.",
)
@click.option(
    "--average",
    type=click.Choice(["median", "mean"]),
    help="Of numbers.  [default: median; with weights, mean]",
)
@click.option(
    "--top", type=click.IntRange(1), default=30, show_default=True, help="How many disagreements to show."
)
@options.force
@options.as_json
def command(
    bases: tuple[str, ...],
    output: Path | None,
    weights: list[float],
    top: int,
    force: bool,
    as_json: bool,
    **rules: Any,
) -> None:
    """Join several experts' knowledge, and list where they disagree."""
    from ..authoring.merge import merge

    if len(bases) < 2:
        raise click.UsageError("name at least two knowledge bases")
    if weights and len(weights) != len(bases):
        raise click.BadParameter(
            f"give {len(bases)} weights, one for each knowledge base", param_hint="--weights"
        )
    if output and output.is_dir():
        raise click.BadParameter(f"{output} is a folder; name a YAML file", param_hint="--output")
    check_output(output, force)
    merged = merge(bases, weights, path=output or "merged.yaml", **rules)
    if output:
        write_text(output, merged.text)
    if as_json:
        show_json({"output": output and str(output), **merged.to_dict()})
    else:
        _show_agenda(merged.agenda, top)
    kept = counted(len(merged.knowledge.stereotypes), "stereotype")
    say(
        f"Wrote {kept} to {output}."
        if output
        else f"{kept} would stay. Nothing was written; pass -o FILE for that."
    )


def _show_agenda(agenda: list["Disagreement"], top: int) -> None:
    if not agenda:
        show("The experts agree on everything.")
        return
    shown = [
        each for at, each in enumerate(agenda) if at < top or each.kind in ("ban", "require", "triggers")
    ]
    rows = ((f"{each.size:.2f}", each.kind, each.subject, each.sides, each.outcome) for each in shown)
    show_table(("size", "kind", "about", "views", "outcome"), rows, counted(len(agenda), "disagreement"))
    if len(shown) < len(agenda):
        show(f"… and {len(agenda) - len(shown):,} smaller; --top {len(agenda)} shows them all.")
