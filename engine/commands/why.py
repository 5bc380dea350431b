from typing import Any

import click

from . import inputs, options
from .terminal import console, show_json


@click.command()
@click.argument("kb")
@click.argument("subject", nargs=-1)
@inputs.person
@inputs.tables("items", "users", "ratings", "events")
@options.as_json
def command(
    kb: str, subject: tuple[str, ...], person: inputs.Person, tables: dict[str, Any], as_json: bool
) -> None:
    """Explain a stereotype, a belief or an item, for one person.

    SUBJECT is a stereotype, a facet, facet.value, an item's id or name, or "sources" for the advisor's
    choice of them. Without it, the stereotypes and beliefs are explained.
    """
    from ..api.knowledge_base import load
    from .report import show_explanation

    base = load(kb, **tables)
    explanation = base.session(person.profile(base)).why(" ".join(subject) or None)
    if as_json:
        show_json(explanation.to_dict())
    else:
        show_explanation(console(), explanation)
