"""grundy learn"""

from collections.abc import Sequence
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..text import counted, listing, quote
from . import options, stores
from .outputs import FURTHER_INPUTS, check_output
from .terminal import interactive, say, show, show_json, show_table

if TYPE_CHECKING:
    from ..authoring.learn.proposal import LearnedKnowledge
    from ..authoring.learn.subgroups import Subgroup


def _names(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    """Names parted by commas. @FILE stands for the first column of that file."""
    import csv

    names = [name.strip() for row in csv.reader(given, skipinitialspace=True) for name in row if name.strip()]
    return [each for name in names for each in (_listed_in(name[1:]) if name.startswith("@") else [name])]


def _listed_in(file: str) -> list[str]:
    from ..tables import read_table

    click.get_current_context().meta.setdefault(FURTHER_INPUTS, []).append(Path(file))
    return read_table(file, columns=["listed name"]).ids("listed name").to_list()


def _types(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if malformed := [each for each in given if "=" not in each]:
        raise click.BadParameter(f"{quote(malformed[0])} is not COLUMN=TYPE, as in occupation=choice")
    kinds = click.Choice(["number", "choice", "set", "boolean"])
    return {
        name: kinds(kind.strip(), _option, _context)
        for name, _, kind in (each.rpartition("=") for each in given)
    }


def _list_option(name: str, help: str) -> Any:
    return click.option(name, multiple=True, metavar="A,B,…", callback=_names, help=help)


def _join_option(kind: str) -> Any:
    help = f"More about the {kind}s, in any number of rows each."
    return click.option(
        f"--{kind}-join", f"{kind}_joins", type=options.FILE, metavar="FILE", multiple=True, help=help
    )


@click.command()
@click.option("--users", type=options.FILE, metavar="FILE", help="An id, and a column per attribute.")
@click.option(
    "--ratings",
    type=options.FILE,
    metavar="FILE",
    help="User, item, rating. A survey or a joined log needs no --users.",
)
@stores.option("Learn from what a server has kept, in place of --ratings.")
@click.option("--items", type=options.FILE, metavar="FILE", help="An id, a name, and a column per facet.")
@click.option(
    "-o", "--output", type=options.FILE, metavar="KB", required=True, help="The YAML file to write."
)
@click.option(
    "--most", type=click.IntRange(1, 500), default=40, show_default=True, help="How many stereotypes."
)
@click.option("--min-support", type=click.IntRange(2), help="The fewest users in one.  [default: 8, or 0.5%]")
@click.option("--item", metavar="COLUMN", help="The column of a log that holds the item.")
@click.option("--verdict", metavar="COLUMN", help="The column of a log that holds the rating, or yes and no.")
@_list_option("--context", "Columns of the ratings that tell the situation.")
@_list_option("--rated", "A survey's columns that are items; A..B and 1-9 are ranges.")
@_list_option("--attributes", "Use only these columns of the users.")
@_list_option("--facets", "Use only these columns of the items.")
@_list_option("--bans-only", "Declare these facets, but learn no taste for them.")
@_list_option("--without", "Leave these columns out.")
@click.option(
    "--type",
    "types",
    multiple=True,
    metavar="COLUMN=TYPE",
    callback=_types,
    help="Read an attribute as number, choice, set or boolean.",
)
@_list_option("--user-columns", "Names for a users file without a header.")
@_list_option("--item-columns", "The same for the items; @FILE reads names from a file.")
@_list_option("--rating-columns", "The same for the ratings.")
@_join_option("user")
@_join_option("item")
@click.option(
    "--folds",
    type=click.IntRange(2, 20),
    help="Measure the error on so many folds of users.  [default: up to 5]",
)
@click.option("-y", "--yes", is_flag=True, help="Keep every stereotype under its provisional name.")
@options.declarations("scale", "like", "feedback", "rename", "separator", "header", "encoding")
@options.force
@options.as_json
def command(
    output: Path,
    yes: bool,
    force: bool,
    as_json: bool,
    store: str | None,
    declared: dict[str, Any],
    **given: Any,
) -> None:
    """Propose stereotypes from users and their ratings."""
    from ..authoring.learn.learning import learn

    if log := stores.read_log(store, "--ratings", given["ratings"]):
        given["ratings"], declared["feedback"] = log.joined, log.weights | declared.get("feedback", {})
    check_output(output, force)
    asking = interactive() and not yes and not as_json
    proposal = learn(**given, **declared)
    if (
        asking
        and proposal.data.survey
        and not given["rated"]
        and (rated := _chosen_items(proposal.data.survey))
    ):
        given["rated"] = rated
        proposal = learn(**given, **declared)
    derived = proposal.derived_files(output)
    for file in derived.values():
        check_output(file, force)
    for note in proposal.notes:
        say(f"note: {note}")
    if not as_json:
        show(proposal.summary)
    if asking and proposal.has_signal:
        proposal = _reviewed(proposal)
    report = proposal.to_dict() if as_json else None
    proposal.save(output)
    if report:
        show_json({"output": str(output), **report})
    else:
        _show(proposal)
    if derived:
        say(f"Wrote the tables, as they were read, to {listing(derived.values())}.")
    say(f"Wrote {counted(len(proposal.stereotypes), 'stereotype')} to {output}. Try: grundy consult {output}")


def _show(proposal: "LearnedKnowledge") -> None:
    rows = (
        (
            name,
            f"{proposal.data.users_among(each.group.members):,}",
            each.group.region.trigger,
            proposal.description(each),
        )
        for name, each in proposal.stereotypes.items()
    )
    show("")
    show_table(("stereotype", "users", "when", "what sets it apart"), rows)


def _chosen_items(columns: Sequence[str]) -> list[str]:
    from ..authoring.learn.reading import pick

    say("These columns hold marks on one scale. Which are things that people like or dislike?")
    say(
        fill(
            ", ".join(
                f"{number}\u00a0{name}".replace(" ", "\u00a0") for number, name in enumerate(columns, 1)
            ),
            100,
        ).replace("\u00a0", " ")
    )
    while True:
        answer = click.prompt(
            "Numbers or ranges, as in 1-19,25; Enter takes all", "", show_default=False, err=True
        )
        try:
            return pick(columns, [each.strip() for each in answer.split(",") if each.strip()])
        except InputError as error:
            say(f"  {error}")


def _reviewed(proposal: "LearnedKnowledge") -> "LearnedKnowledge":
    say('\nEnter keeps a stereotype, a new name renames it, "drop" drops it, and "done" keeps the rest.')
    _, *found = proposal.stereotypes.items()
    for number, (name, learned) in enumerate(found, 1):
        say(f"\n{number}/{len(found)}  when {learned.group.region.trigger}")
        for line in (proposal.description(learned), *proposal.support(learned).splitlines()):
            say(f"  {line}")
        if (decided := _decided(proposal, learned.group, name)) is None:
            break
        proposal = decided
    return proposal


def _decided(proposal: "LearnedKnowledge", group: "Subgroup", name: str) -> "LearnedKnowledge | None":
    """None once the expert is done."""
    while (answer := click.prompt("  name", name, err=True).strip() or name).lower() != "done":
        try:
            return proposal.without(group) if answer.lower() == "drop" else proposal.renamed(group, answer)
        except InputError as error:
            say(f"  {error}")
    return None
