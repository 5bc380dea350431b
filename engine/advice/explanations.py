"""Why these sources spoke, and why an item is or is not offered."""

from collections.abc import Iterator
from typing import Any

from ..inference.experta_run import Run
from ..inference.explanations import Explanation, figure, why_banned
from ..inference.facts import Counts
from ..recommendation import Reason, in_words
from ..text import counted, listing
from .holdout import INTERVIEW
from .offers import Offers
from .ranking import Lists
from .reasons import Explainer
from .settings import SETTINGS

_OPINIONS = {1: "like it", 0: "know it already", -1: "dislike it", None: "do not know it"}


def why_sources(offers: Offers) -> Explanation:
    decision, ensemble, liked = offers.decision, offers.model.ensemble, offers.blend.calibrated
    fit = ensemble.weights(decision.segment) if offers.items.rated else None
    measure = "Brier score" if liked else "nDCG@10"
    sources: dict[str, dict[str, Any]] = {}
    for source, (weight, why, basis) in decision.choices.items():
        entry = sources[source] = {"weight": weight, "why": why}
        if source in ensemble.spans and weight:
            span = ensemble.spans[source]
            pairs = zip(ensemble.terms[span], decision.weights[0, span].tolist(), strict=True)
            entry["terms"] = {term.name: each for term, each in pairs if each}
        if basis == "fitted" and fit and source in fit.measured:
            entry["without"] = without = fit.measured[source].without
            entry["why"] = f"without it the {measure} is {without:.3f}" if weight else "it did not help"
        elif basis == "fitted":
            entry["why"] = (
                "too few held-out people could test it" if weight else "it adds nothing under this goal"
            )
    speaking = [source for source, entry in sources.items() if entry["weight"]]
    details = [
        f"{each} weighs {figure(sources[each]['weight'])}: {sources[each]['why']}." for each in speaking
    ]
    details += [f"{each} is silent: {sources[each]['why']}." for each in sources if each not in speaking]
    data: dict[str, Any] = {"sources": sources}
    if fit and fit.people:
        who = f"{counted(fit.people, 'held-out person', 'held-out people')} {_told(decision.segment, liked)}"
        details.insert(0, f"The weights were fitted on {who}. Their {measure} is {fit.quality:.3f}.")
        data["measured"] = {"people": fit.people, "measure": measure, "value": fit.quality}
    summary = f"The advice comes from {listing(speaking)}." if speaking else "No source has anything to say."
    return Explanation("sources", "sources", summary, tuple(details), data)


def _told(segment: int, liked: bool) -> str:
    starts, what = SETTINGS.segment_starts, "ratings" if liked else "likes"
    if segment in (0, INTERVIEW):
        return "who answered an interview" if segment else "without a history"
    if segment + 1 == len(starts):
        return f"who told most of their {what}"
    return f"who told up to {starts[segment + 1] - 1} {what}"


def item_values(offers: Offers, item: int) -> list[tuple[str, str]]:
    """The facet values about which `why_item` reads facts from its run of the rules."""
    if offers.place(item) is None:
        return offers.eligibility.bans_on(item)
    beliefs, index = offers.queries.beliefs[0], offers.model.knowledge.value_index
    return [value for value in offers.items.values_of(item) if beliefs[index[value]]]


def why_item(offers: Offers, run: Run, item: int) -> Explanation:
    id_, eligibility = offers.items.ids[item], offers.eligibility
    title = id_ if (name := offers.items.titles[id_]) == id_ else f"{name} ({id_})"
    if (place := offers.place(item)) is None:
        if offers.blend.open[0, item]:
            summary = f"{title} may be offered, but no list has room for it."
            return Explanation("item", id_, summary, (*_crowded_out(offers, item),), {"offered": False})
        opinions = offers.opinions()
        if offers.model.knowledge.offers.repeat:
            opinions = {code: opinion for code, opinion in opinions.items() if opinion == -1}
        seen = (
            [f"It is in the person's history: they {_OPINIONS[opinions[item]]}."] if item in opinions else []
        )
        bans = [sentence for ban in eligibility.bans_on(item) for sentence in why_banned(run, *ban)]
        details = (*eligibility.obstacles(item), *seen, *bans)
        return Explanation("item", id_, f"{title} is not offered.", details, {"offered": False})
    ranking, own = offers.ranking, slice(place - 1, place)
    shared = {person: (source, reasons[own]) for person, (source, reasons) in ranking.shared.items()}
    explainer = Explainer(offers.blend, Lists(ranking.items[:, own], ranking.scores[:, own], shared))
    score, source = float(ranking.scores[0, place - 1]), explainer.names[explainer.sources[0, 0]]
    told = {each: reasons for each, (reasons,) in explainer.reasons(0, [0.0]).items()}
    because = [reason for reasons in told.values() for reason in reasons]
    terms = [term for each, reasons in told.items() for term in _terms(offers, explainer, run, each, reasons)]
    for adjuster, reason in explainer.adjusted(0, 0, 0.0):
        because.append(reason)
        terms.append(f"{adjuster} adds {figure(round(reason.weight, 7))}: {in_words([reason])}.")
    if explainer.base is not None:
        because.append(Reason("none", "the base chance of a like", base := float(explainer.base[0, 0])))
        terms.insert(0, f"The base chance of a like adds {figure(base)}.")
    for _, reasons in shared.values():
        if reasons and reasons[0]:
            because = list(reasons[0])
            terms.insert(0, f"{source} chose it {in_words(because, offers.items.titles.__getitem__)}.")
        elif reasons:
            terms.insert(0, f"{source} chose it for this place, so that each taste has its part of the list.")
    offered = (ranking.items >= 0).sum()
    summary = f"{title} is number {place:,} of {offered:,}, with a score of {figure(round(score, 7))}."
    data = {"offered": True, "place": place, "score": score, "source": source}
    details = (*(terms or ["Nothing that is known speaks for or against it."]), *eligibility.assurances(item))
    return Explanation(
        "item", id_, summary, details, data | {"because": [each._asdict() for each in because]}
    )


def _crowded_out(offers: Offers, item: int) -> Iterator[str]:
    """The rules of `variety` that leave no room for an item, with the better items that took it."""
    requirements, items, ranking = offers.model.filter.requirements, offers.items, offers.ranking.items[0]
    quotas = requirements and requirements.quotas
    assert quotas
    for quota in sorted(quotas.of(items.rows[item]), key=quotas.labels.__getitem__):
        rivals = [each for each in ranking[ranking >= 0].tolist() if quota in quotas.of(items.rows[each])]
        if len(rivals) >= quotas.limits[quota]:
            names, most = (items.titles[items.ids[each]] for each in rivals), counted(len(rivals), "item")
            rule = f"A list may have only {most} with {quotas.labels[quota]}"
            yield f"{rule}, and it has {listing(names, most=5)}."


def _terms(
    offers: Offers, explainer: Explainer, run: Run, source: str, reasons: list[Reason]
) -> Iterator[str]:
    if source not in ("stereotypes", "person"):
        if part := float(explainer.shares[source][0, 0]):
            words = in_words(reasons, offers.items.titles.__getitem__)
            yield f"{source} adds {figure(part)}" + (f": {words}." if words else ".")
        return
    values, queries = offers.model.training.values, offers.queries
    codes, shares = values.matrix.row(explainer.lists.items[0, 0])
    own = {values.labels[code]: (code, float(share)) for code, share in zip(codes, shares, strict=True)}
    beliefs = queries.stated if source == "person" and queries.stated is not None else queries.beliefs
    for reason in reasons:
        code, share = own[reason.name]
        (facet, value), belief = values.values[code], float(beliefs[0, code])
        voices = listing((fact["stereotype"] for fact in run.find(Counts, facet=facet, value=value)), most=5)
        whose = "the person says so" if source == "person" else f"from {voices or 'an added rule'}"
        weight = figure(reason.weight / (belief * share))
        product = f"belief {figure(belief)} × share {figure(share)}" + f" × weight {weight}" * (weight != "1")
        yield f"{reason.name} adds {product} = {figure(reason.weight)} ({whose})."
