"""Why these sources spoke, and why an item is or is not offered."""

from collections.abc import Iterator

import numpy as np

from ..frames.sources import SOURCES
from ..inference.explanations import Explanation, figure, why_banned
from ..inference.facts import Counts
from ..inference.live import Run
from ..recommendation import Reason, in_words
from ..text import listing
from .offers import Offers
from .record import DISLIKE, LIKE, NEUTRAL, UNKNOWN

_OPINIONS = {LIKE: "like it", NEUTRAL: "know it already", DISLIKE: "dislike it", UNKNOWN: "do not know it"}


def why_sources(offers: Offers) -> Explanation:
    choices = dict(zip(SOURCES, zip(*offers.blend.verdicts[0], strict=True), strict=True))
    speaking = [source for source, (weight, _) in choices.items() if weight]
    details = [
        f"{source} weighs {figure(weight)}: {why}." if weight else f"{source} is silent: {why}."
        for source, (weight, why) in sorted(choices.items(), key=lambda choice: not choice[1][0])
    ]
    summary = f"The advice comes from {listing(speaking)}." if speaking else "No source has anything to say."
    data = {"sources": {source: {"weight": weight, "why": why} for source, (weight, why) in choices.items()}}
    return Explanation("sources", "sources", summary, tuple(details), data)


def why_item(offers: Offers, run: Run, item: int) -> Explanation:
    id_, screening = offers.stock.ids[item], offers.screening
    title = id_ if (name := offers.stock.titles[id_]) == id_ else f"{name} ({id_})"
    if (place := offers.place(item)) is None:
        items, opinions = offers.client.histories.row(0)
        seen = [
            f"It is in the person's history: they {_OPINIONS[each]}."
            for each in opinions[items == item].tolist()
        ]
        bans = [sentence for ban in screening.bans_on(item) for sentence in why_banned(run, *ban)]
        details = (*screening.obstacles(item), *seen, *bans)
        return Explanation("item", id_, f"{title} is not offered.", details, {"offered": False})
    ranking = offers.ranking
    score, source = float(ranking.scores[0, place - 1]), SOURCES[ranking.sources[0, place - 1]]
    if place <= len(turns := ranking.turns.get(0, ())):
        because = list(turns[place - 1].because)
        terms = [f"{source} chose it {in_words(because, offers.stock.titles.__getitem__)}."]
    else:
        told = {each: offers.reasons.of(each, np.array([item]), [0.0])[0] for each in ranking.heard}
        because = [reason for reasons in told.values() for reason in reasons]
        terms = [term for each, reasons in told.items() for term in _terms(offers, run, item, each, reasons)]
    summary = (
        f"{title} is number {place:,} of {(ranking.items >= 0).sum():,}, with a score of {figure(score)}."
    )
    data = {"offered": True, "place": place, "score": score, "source": source}
    details = (*(terms or ["Nothing that is known speaks for or against it."]), *screening.assurances(item))
    return Explanation(
        "item", id_, summary, details, data | {"because": [each._asdict() for each in because]}
    )


def _terms(offers: Offers, run: Run, item: int, source: str, reasons: list[Reason]) -> Iterator[str]:
    if source == "stereotypes":
        yield from (_belief_term(offers, run, item, reason) for reason in reasons)
    elif reasons:
        part = float(offers.blend.part(source)[0, item])
        yield f"{source} adds {figure(part)}: {in_words(reasons, offers.stock.titles.__getitem__)}."


def _belief_term(offers: Offers, run: Run, item: int, reason: Reason) -> str:
    catalogue = offers.stock.catalogue
    assert catalogue
    number, share = next(
        term[1:] for term in catalogue.terms(offers.stock.rows[item]) if term[0] == reason.name
    )
    (facet, value), belief = run.knowledge.values[number], offers.client.beliefs[0, number]
    voices = listing((fact["stereotype"] for fact in run.find(Counts, facet=facet, value=value)), most=5)
    whose = "the person says so" if (facet, value) in run.stated else f"from {voices or 'an added rule'}"
    weight = figure(reason.weight / (belief * share))
    product = f"belief {figure(belief)} × share {figure(share)}" + f" × weight {weight}" * (weight != "1")
    return f"{reason.name} adds {product} = {figure(reason.weight)} ({whose})."
