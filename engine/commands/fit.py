"""`grundy fit`."""

from pathlib import Path

import click

from ..cf.methods import METHODS
from ..text import counted
from . import models, options
from .terminal import show, show_json


@click.command("fit", epilog=f"\b\nMethods:\n  {click.wrap_text(', '.join(METHODS), subsequent_indent='  ')}")
@click.argument("source", metavar="RATINGS", type=options.FILE)
@click.option("-o", "--output", type=options.FILE, required=True, help="Where to save the model.")
@models.method
@models.with_data
@options.force
@options.as_json
def command(data: models.Data, output: Path, method: str | None, force: bool, as_json: bool) -> None:
    """Fit a method of collaborative filtering to ratings, and save the model."""
    options.refuse_to_overwrite(output, force)
    model = data.fit(method)
    model.save(output)
    summary = model.summary()
    if as_json:
        show_json({**summary, "output": str(output)})
        return
    ratings, users, items = (counted(summary[f"{noun}s"], noun) for noun in ("rating", "user", "item"))
    show(f"Fitted {model.name} to {ratings} by {users} of {items}.")
    if summary["likes"] == summary["ratings"]:
        show("Every row is a like.")
    else:
        show(f"A like is {model.like:g} or more: there are {summary['likes']:,}.")
    show(f"Saved as {output}.")
