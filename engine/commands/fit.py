"""`grundy fit`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..cf.methods import METHODS
from ..text import counted
from . import inputs, models, options
from .outputs import check_output
from .terminal import show, show_json

if TYPE_CHECKING:
    from ..api.knowledge_base import KnowledgeBase, LoadOptions


@click.command("fit", epilog=f"\b\nMethods:\n  {click.wrap_text(', '.join(METHODS), subsequent_indent='  ')}")
@click.argument("source", type=options.FILE)
@click.option("-o", "--output", type=options.FILE, required=True, help="Where to save the model.")
@models.method
@models.with_data
@inputs.tables("users", "ratings", "events", besides=options.DECLARATIONS)
@options.force
@options.as_json
def command(
    data: models.RatingsSource,
    tables: "LoadOptions",
    output: Path,
    method: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Fit a method of collaborative filtering to ratings, and save the model.

    SOURCE is a file of ratings. If it is a knowledge base, its advisor is fitted, for use with --fitted.
    """
    check_output(output, force)
    if base := data.knowledge(tables, method=method, set=data.settings):
        base.advisor.save(output)
        _show_advisor(base, output, as_json)
        return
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


def _show_advisor(base: "KnowledgeBase", output: Path, as_json: bool) -> None:
    assert base.advice.ratings
    found, count = base.advice.ratings.interactions, len(base.advice.ratings.occasions.columns)
    sizes = {"rating": count, "user": len(found.users), "item": len(found.items)}
    if as_json:
        show_json(
            {"method": "advisor", **{f"{noun}s": size for noun, size in sizes.items()}, "output": str(output)}
        )
        return
    ratings, users, items = (counted(size, noun) for noun, size in sizes.items())
    show(f"Fitted the advisor of {base.name} to {ratings} by {users} of {items}.")
    show(f"Saved as {output}; use it with --fitted.")
