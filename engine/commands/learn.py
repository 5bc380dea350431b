"""grundy learn"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..files import write_text
from ..text import counted, listing, quote
from . import options
from .outputs import FURTHER_INPUTS, check_output
from .terminal import interactive, say, show, show_json, show_table

if TYPE_CHECKING:
    from ..authoring.learn.groups import Group
    from ..authoring.learn.proposal import Proposal
    from ..authoring.learn.validation import Validation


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
@click.option(
    "--users", type=options.FILE, metavar="FILE", required=True, help="An id, and a column per attribute."
)
@click.option(
    "--ratings", type=options.FILE, metavar="FILE", required=True, help="User, item, rating; or a survey."
)
@click.option("--items", type=options.FILE, metavar="FILE", help="An id, a name, and a column per facet.")
@click.option(
    "-o", "--output", type=options.FILE, metavar="KB", required=True, help="The YAML file to write."
)
@click.option(
    "--most", type=click.IntRange(1, 500), default=40, show_default=True, help="How many stereotypes."
)
@click.option("--min-support", type=click.IntRange(2), help="The fewest users in one.  [default: 8, or 0.5%]")
@_list_option("--attributes", "Use only these columns of the users.")
@_list_option("--facets", "Use only these columns of the items.")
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
    "--folds", type=click.IntRange(2, 20), help="Also measure the error on so many folds of held-out users."
)
@click.option("-y", "--yes", is_flag=True, help="Keep every stereotype under its provisional name.")
@options.encoding
@options.force
@options.as_json
def command(output: Path, folds: int | None, yes: bool, force: bool, as_json: bool, **given: Any) -> None:
    """Propose stereotypes from users and their ratings."""
    from ..authoring.learn.learning import learn
    from ..authoring.learn.validation import validate

    check_output(output, force)
    proposal = learn(**given)
    held_out = validate(proposal, folds) if folds else None
    for note in proposal.evidence.notes:
        say(f"note: {note}")
    if not proposal.has_signal and given["most"] > 1:
        tried = listing(proposal.evidence.attributes.declared) or "none could be used"
        say(f"No signal: no attribute ({tried}) sets a group apart by more than chance would.")
        say("The knowledge base holds the population's average only.")
    elif interactive() and not yes and not as_json:
        proposal = _reviewed(proposal)
    write_text(output, proposal.text(output))
    if as_json:
        show_json({"output": str(output), **proposal.report(), "held_out": held_out and held_out._asdict()})
    else:
        _show(proposal, held_out)
    say(f"Wrote {counted(len(proposal.drafts), 'stereotype')} to {output}. Try: grundy consult {output}")


def _show(proposal: "Proposal", held_out: "Validation | None") -> None:
    rows = (
        (name, f"{len(draft.group.members):,}", draft.group.region.trigger, proposal.description(draft))
        for name, draft in proposal.drafts.items()
    )
    show_table(("stereotype", "users", "when", "what sets it apart"), rows)
    if held_out:
        show(
            f"\nSquared error on held-out users: {held_out.error:.4f}, against {held_out.average_error:.4f} "
            f"for the population's average.\nGain: {held_out.gain:.2%} ± {held_out.gain_standard_error:.2%}."
        )


def _reviewed(proposal: "Proposal") -> "Proposal":
    say('\nEnter keeps a stereotype, a new name renames it, "drop" drops it, and "done" keeps the rest.')
    _, *found = proposal.drafts.items()
    for number, (name, draft) in enumerate(found, 1):
        say(f"\n{number}/{len(found)}  when {draft.group.region.trigger}")
        for line in (proposal.description(draft), *proposal.support(draft).splitlines()):
            say(f"  {line}")
        if (decided := _decided(proposal, draft.group, name)) is None:
            break
        proposal = decided
    return proposal


def _decided(proposal: "Proposal", group: "Group", name: str) -> "Proposal | None":
    """None once the expert is done."""
    while (answer := click.prompt("  name", name, err=True).strip() or name).lower() != "done":
        try:
            return proposal.without(group) if answer.lower() == "drop" else proposal.renamed(group, answer)
        except InputError as error:
            say(f"  {error}")
    return None
