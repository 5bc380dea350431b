"""`grundy recommend` with a knowledge base."""

from collections.abc import Sequence

from ..api.knowledge_base import KnowledgeBase
from . import inputs
from .report import show_offers
from .terminal import console, say, show_json


def advise(
    base: KnowledgeBase, person: inputs.Person, liked: Sequence[str], rated: Sequence[tuple[str, float]],
    n: int, among: Sequence[str], exclude: Sequence[str], as_json: bool,
) -> None:  # fmt: skip
    inputs.need_items(base)
    session, stock = base.session(person.profile(base)), base.counsel.stock

    def item(typed: str) -> str:
        return stock.ids[stock.need(stock.titles.item(typed.strip(), stock.codes))]

    if liked or rated:
        session.rate({item(typed): rating for typed, rating in rated}, liked=list(map(item, liked)))
    inputs.mention_unknown(session.offers.strangers, [session.offers.unknown_user])
    wanted = set(map(item, among) if among else stock.ids) - set(map(item, exclude))
    offers = session.offers.top(n, wanted if among or exclude else None)
    if as_json:
        show_json(list(map(session.offers.entry, offers)))
        for line in offers.withheld.lines():
            say(line)
    else:
        show_offers(console(), offers, stock.titles)
