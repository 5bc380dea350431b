"""`grundy recommend` with a knowledge base."""

from collections.abc import Sequence

from ..api.knowledge_base import KnowledgeBase
from . import inputs
from .display import show_offers
from .terminal import console, say, show_json


def advise(
    base: KnowledgeBase, person: inputs.PersonOptions, liked: Sequence[str], rated: Sequence[tuple[str, str]],
    n: int, among: Sequence[str], exclude: Sequence[str], as_json: bool,
) -> None:  # fmt: skip
    inputs.need_items(base)
    session, items = base.session(person.profile(base)), base.advice.items

    def item(typed: str) -> str:
        return items.ids[items.need(items.titles.item(typed.strip(), items.codes))]

    if liked or rated:
        session.rate({item(typed): rating for typed, rating in rated}, liked=list(map(item, liked)))

    def named(typed: str) -> str:
        """What names no item stays as it is, to be reported."""
        return items.titles.find(typed := typed.strip()) or items.titles.having(typed) or typed

    offers = session.offers.top(n, list(map(named, among)) or None, list(map(named, exclude)) or None)
    inputs.mention_unknown(offers.unknown_items, [session.offers.unknown_user])
    if as_json:
        show_json(list(map(session.offers.entry, offers)))
        for line in offers.withheld.lines():
            say(line)
    else:
        show_offers(console(), offers, items.titles)
