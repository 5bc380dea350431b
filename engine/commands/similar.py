"""`grundy similar`."""

import click

from . import models, options
from .terminal import say, show_json, show_table


@click.command("similar")
@click.argument("source", type=options.FILE)
@click.option("--user", "users", multiple=True, help="A user; give two to compare them.")
@click.option("--item", "chosen", multiple=True, help="An item; give two to compare them.")
@models.count
@models.with_data
@options.as_json
def command(
    data: models.RatingsSource, users: tuple[str, ...], chosen: tuple[str, ...], n: int, as_json: bool
) -> None:
    """List the users or items nearest to one, or compare two.

    SOURCE is a file of ratings, or a model that `grundy fit` saved. With --half-life, recent interest
    is shown beside long-term interest. Choose the measure with --set, such as similarity=pearson.
    """
    if bool(users) == bool(chosen) or len(users or chosen) > 2:
        raise click.UsageError("give one or two of --user, or one or two of --item")
    from ..cf.neighbours.similar import compare
    from ..tables.interactions import Interactions

    interactions = data.saved.interactions if data.saved else Interactions.read(data.ratings)
    ids = interactions.users if users else interactions.items
    first, *other = users or [data.titles.item(typed, ids.codes) for typed in chosen]
    found = compare(interactions, ids, first, other[0] if other else None, n, data.options).to_dicts()
    if chosen and data.titles:
        found = [{"item": row["item"], "name": data.titles[row["item"]]} | row for row in found]
    if as_json:
        show_json(found)
    elif found:
        show_table(list(found[0]), [[_cell(value) for value in row.values()] for row in found])
    else:
        say(f"No {ids.kind} is similar to this one.")


def _cell(value: object) -> object:
    return "unknown" if value is None else f"{value:.3f}" if isinstance(value, float) else value
