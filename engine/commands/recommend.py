"""`grundy recommend`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..recommendation import Recommendation, in_words
from ..text import counted, listing
from . import inputs, models, options
from .outputs import check_output
from .terminal import console, say, show_json, show_table

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions
    from ..cf.accounts.household import Shelf
    from ..tables.titles import Titles


@click.command("recommend")
@click.argument("source", type=options.FILE)
@click.argument("liked", nargs=-1)
@click.option(
    "--rated", type=(str, str), multiple=True, metavar="ITEM RATING", help="An item that the person rated."
)
@click.option("--user", metavar="ID", help="Somebody in the data.")
@click.option("--profile", type=options.FILE, help="With a knowledge base: what is known, as JSON or YAML.")
@click.option(
    "-o", "--output", type=options.FILE, help="Write every user's list to CSV, Parquet or JSON Lines."
)
@models.count
@click.option("--among", multiple=True, metavar="ITEM", help="Offer only such items.")
@click.option("--exclude", multiple=True, metavar="ITEM", help="Never offer this item.")
@models.method
@models.with_data
@inputs.tables("users", "ratings", "events", besides=options.DECLARATIONS)
@options.force
@options.as_json
def command(
    data: models.RatingsSource, liked: tuple[str, ...], rated: tuple[tuple[str, str], ...], user: str | None,
    output: Path | None, n: int, among: tuple[str, ...], exclude: tuple[str, ...], method: str | None,
    profile: Path | None, tables: "LoadOptions", force: bool, as_json: bool,
) -> None:  # fmt: skip
    """Recommend items, with reasons, to a known user or to somebody who LIKED some items.

    SOURCE is a knowledge base, whose advisor then draws on all its sources; --set then tells of the
    person, as in age=27. Or it is a file of ratings, or a model that `grundy fit` saved.
    An item may be given by its name, if there is a table of items.
    """
    if output is not None and inputs.is_knowledge(data.source):
        raise click.UsageError("for many people, use: grundy batch KB PROFILES --top N -o OUT")
    if base := data.knowledge(tables, method=method):
        from .advising import advise

        person = inputs.PersonOptions(profile, user, data.settings)
        advise(base, person, liked, rated, n, among, exclude, as_json)
        return
    models.refuse({"profile": profile}, f"needs a knowledge base, and {data.source} is none")
    from ..cf.accounts.household import Household

    if bool(liked or rated) + (user is not None) + (output is not None) > 1:
        raise click.UsageError("give only one of these: liked or rated items, --user, --output")
    check_output(output, force)
    model, titles = data.model(method), data.titles

    def item(typed: str) -> str:
        return titles.item(typed.strip(), model.items.codes)

    wanted: dict[str, Any] = {
        "n": n,
        "among": list(map(item, among)) or None,
        "exclude": list(map(item, exclude)),
    }
    if output is not None:
        from ..tables.writing import write_table

        write_table(lists := model.recommend_many(**wanted), output)
        users = lists["user"].n_unique()
        say(f"Wrote lists for {users:,} of {counted(len(model.users), 'user')} to {output}.")
        if as_json:
            show_json({"output": str(output), "users": users, "rows": len(lists)})
        return
    history = dict.fromkeys(map(item, liked), model.liked_rating) | {
        item(typed): rating for typed, rating in rated
    }
    found = model.recommend(history, **wanted) if user is None else model.recommend_to(user, **wanted)
    if not (found or history or among or user is not None):
        raise click.UsageError("say for whom: some liked items, --user ID, or --output FILE for everybody")
    if not found:
        say(f"{model.name} has nothing to offer here; it needs a like of an item that others like too.")
    if isinstance(model, Household):
        shelves = model.shelves(history, **wanted) if user is None else model.shelves_of(user, **wanted)
        show_shelves(found, shelves, titles, as_json)
    else:
        show_recommendations(found, titles, as_json)


def show_shelves(
    found: Sequence[Recommendation], shelves: Sequence["Shelf"], titles: "Titles", as_json: bool
) -> None:
    """A table for each taste. JSON keeps the one list, and names each item's shelf."""
    if as_json:
        places = {
            each.item: {"shelf": number, "taste": shelf.heading}
            for number, shelf in enumerate(shelves, 1)
            for each in shelf.recommendations
        }
        show_json([_as_json(each, titles) | places[each.item] for each in found])
        return
    for number, shelf in enumerate(shelves, 1):
        typical, size = listing(titles[item] for item in shelf.heading), counted(len(shelf.taste), "like")
        console().print("\n" * (number > 1) + f"Taste {number}: {typical} ({size})", style="bold")
        show_recommendations(shelf.recommendations, titles, as_json)


def show_recommendations(found: Sequence[Recommendation], titles: "Titles", as_json: bool) -> None:
    if as_json:
        show_json([_as_json(each, titles) for each in found])
    elif found:
        rows = [
            [
                rank,
                item,
                *[titles[item]] * bool(titles),
                f"{score:.3g}" if score < 100 else f"{score:,.0f}",
                in_words(because, titles.__getitem__),
            ]
            for rank, (item, score, _, because) in enumerate(found, 1)
        ]
        show_table(["#", "item", *["name"] * bool(titles), "score", f"why ({found[0].source})"], rows)


def _as_json(found: Recommendation, titles: "Titles") -> dict[str, Any]:
    return found._asdict() | {
        "because": [reason._asdict() for reason in found.because],
        "name": titles[found.item],
        "why": in_words(found.because, titles.__getitem__),
    }
