"""grundy why"""

from typing import TYPE_CHECKING

import click

from . import inputs, options
from .terminal import console, show, show_json

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions


@click.command()
@click.argument("kb")
@click.argument("subject", nargs=-1)
@inputs.person
@inputs.tables("items", "users", "ratings", "events")
@options.as_json
def command(
    kb: str, subject: tuple[str, ...], person: inputs.PersonOptions, tables: "LoadOptions", as_json: bool
) -> None:
    """Explain a stereotype, a belief or an item, for one person.

    SUBJECT is a stereotype, a facet, facet.value, an item's id or name, or "sources" for the advisor's
    choice of them. Without it, the stereotypes and beliefs are explained.
    """
    from ..api.knowledge_base import load
    from .report import show_explanation

    base = load(kb, **tables)
    session = base.session(person.profile(base))
    explanation, withheld = session.why(" ".join(subject) or None), None
    if base.has_items and (not subject or explanation.kind in ("item", "sources")):
        inputs.mention_unknown(session.offers.unknown_items, [session.offers.unknown_user])
        withheld = session.offers.top(0).withheld
    if as_json:
        show_json(explanation.to_dict() | ({"withheld": withheld.to_dict()} if withheld else {}))
        return
    show_explanation(console(), explanation)
    for line in withheld.lines(unchecked=explanation.kind != "item") if withheld else ():
        show(line)
