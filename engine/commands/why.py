"""grundy why"""

import json
from typing import TYPE_CHECKING

import click

from ..text import listing
from . import inputs, options, stores
from .terminal import console, show, show_json, show_table

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions


@click.command()
@click.argument("kb")
@click.argument("subject", nargs=-1)
@inputs.person
@inputs.tables("items", "users", "ratings", "events")
@click.option("--answer", metavar="ID", help="Tell why this past answer was given. It needs --store.")
@stores.option("Where the answer is logged.")
@options.as_json
def command(
    kb: str,
    subject: tuple[str, ...],
    person: inputs.PersonOptions,
    tables: "LoadOptions",
    answer: str | None,
    store: str | None,
    as_json: bool,
) -> None:
    """Explain a stereotype, a belief or an item, for one person.

    SUBJECT is a stereotype, a facet, facet.value, an item's id or name, or "sources" for the advisor's
    choice of them. Without it, the stereotypes and beliefs are explained.
    """
    if answer is not None or store is not None:
        if answer is None or store is None:
            raise click.UsageError("--answer and --store go together")
        if subject or person != inputs.PersonOptions(None, None, ()):
            raise click.UsageError("--answer tells what was logged, so it takes no subject and no profile")
        _explain_answer(store, answer, as_json)
        return
    from ..api.knowledge_base import load
    from .display import show_explanation

    base = load(kb, **tables)
    session = base.session(person.profile(base))
    explanation, withheld = session.why(" ".join(subject) or None), None
    if (not subject or explanation.kind in ("item", "sources")) and base.has_items:
        inputs.mention_unknown(session.offers.unknown_items, [session.offers.unknown_user])
        withheld = session.offers.top(0).withheld
    if as_json:
        show_json(explanation.to_dict() | ({"withheld": withheld.to_dict()} if withheld else {}))
        return
    show_explanation(console(), explanation)
    for line in withheld.lines(unchecked=explanation.kind != "item") if withheld else ():
        show(line)


def _explain_answer(store: str, answer_id: str, as_json: bool) -> None:
    opened = stores.opened(store)
    from ..store.recall import recall

    answer = recall(opened, answer_id)
    if as_json:
        show_json(answer)
        return
    version = f" (version {answer['variant']})" if answer["variant"] else ""
    show(f"Given at {answer['time']} by revision {answer['revision']}{version}.")
    sections = {
        "Profile": [
            f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in answer["profile"].items()
        ],
        "Stereotypes": [f"{name} {chance:.2f}" for name, chance in answer["stereotypes"].items()],
        "Banned": [f"{facet}: {listing(values)}" for facet, values in answer["forbidden"].items()],
    }
    for title, parts in sections.items():
        show(f"{title}: {'; '.join(parts) or 'none'}")
    rows = [
        (
            place,
            each["name"],
            each["why"],
            listing(e["event"] for e in answer["events"] if e["item"] == each["item"]),
        )
        for place, each in enumerate(answer["recommendations"], 1)
    ]
    show("")
    show_table(("", "item", "why", "what followed"), rows)
    for line in answer["withheld"]:
        show(line)
