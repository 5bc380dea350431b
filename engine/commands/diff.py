"""grundy diff"""

import json
from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import click

from ..text import counted, listing
from . import inputs, options
from .terminal import show, show_json, show_table

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions
    from ..authoring.diff import Difference
    from ..authoring.diff.impact import Impact

MOST_SHOWN = 20


@click.command("diff")
@click.argument("old")
@click.argument("new")
@inputs.tables("users", "items", "ratings", "events")
@click.option(
    "--top", type=click.IntRange(1), default=5, show_default=True, help="How many items to compare."
)
@click.option("--all", "everything", is_flag=True, help=f"Show more than {MOST_SHOWN} edits and examples.")
@options.as_json
def command(old: str, new: str, tables: "LoadOptions", top: int, everything: bool, as_json: bool) -> None:
    """Tell what an edit does, with an example of each change.

    With --users, it counts the people who get other stereotypes, beliefs or top items.
    """
    from ..authoring.diff import diff

    difference = diff(old, new, top=top, **tables)
    if as_json:
        show_json(difference.to_dict())
        return
    most = None if everything else MOST_SHOWN
    _show_edits(difference, most)
    _show_behaviour(difference, most)
    if difference.impact:
        _show_impact(difference.impact, top)


def _show_groups(groups: Sequence[tuple[str, list[str]]], most: int | None) -> None:
    for heading, lines in groups[:most]:
        show("\n    ".join([f"  {heading}", *lines]))
    if hidden := len(groups) - len(groups[:most]):
        show(f"  … and {hidden:,} more; --all lists them")


def _show_edits(difference: "Difference", most: int | None) -> None:
    show("Edits:" if difference.edits else "No edits.")
    grouped = groupby(difference.edits, lambda edit: f"{edit.kind} {edit.name}")
    _show_groups([(subject, [edit.text for edit in own]) for subject, own in grouped], most)


def _show_behaviour(difference: "Difference", most: int | None) -> None:
    examples = defaultdict(list)
    for change in difference.changes:
        unread = f" (one version cannot read {listing(change.unread)})" if change.unread else ""
        examples[f"for {json.dumps(change.example, ensure_ascii=False)}{unread}"].append(str(change))
    if examples:
        show("\nChanges in behaviour, with an example of each:")
        _show_groups(list(examples.items()), most)
    if difference.undecided:
        subjects = listing(f"{name} ({kind})" for kind, name in difference.undecided)
        show(f"\nIt was too hard to decide whether these change: {subjects}.")
    elif not examples and difference.caveats:
        show("\nNo change of stereotypes, beliefs or bans was found.")
    elif not examples:
        show("\nStereotypes, beliefs and bans stay the same, whatever a person's attributes.")
    for caveat in difference.caveats:
        show(f"Note: {caveat}.")


def _show_impact(impact: "Impact", top: int) -> None:
    show(f"\nOf {counted(impact.people, 'person', 'people')}:")
    counts = {"stereotypes": impact.stereotypes, "beliefs": impact.beliefs, "bans": impact.forbidden}
    for noun, count in counts.items():
        show(f"  {count:,} get different {noun}")
    if impact.top_items is not None:
        among = f" of a sample of {impact.top_items_among:,}" * (impact.top_items_among != impact.people)
        show(f"  {impact.top_items:,}{among} get different items in their top {top}")
    for verb, tally in (("gain", impact.gained), ("lose", impact.lost)):
        if tally:
            show(f"  They {verb} {listing(f'{name} ({count:,})' for name, count in tally.items())}")
    if impact.shifts:
        rows = (
            (each.value, f"{each.old:z.2f}", f"{each.new:z.2f}", f"{each.people:,}", each.user)
            for each in impact.shifts
        )
        show("")
        show_table(["belief", "old", "new", "people", "such as"], rows, "The largest shifts:")
