"""Declarations that have no effect. These checks need no SAT search."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from ...errors import Problem
from ...frames.conditions import attributes_in, terms_in
from ...frames.expectations import read_tests
from ...frames.knowledge import Knowledge
from .analysis import Analysis
from .codes import finding
from .conflicts import rating_words


def unused(analysis: Analysis) -> Iterator[Problem]:
    knowledge = analysis.knowledge
    stereotypes = knowledge.stereotypes.values()
    required = [each.condition for each in knowledge.item_conditions]
    conditions = [*(trigger.when for each in stereotypes for trigger in each.triggers), *required]
    liking = {each.name: each.likes for each in knowledge.attributes.values() if each.likes}
    attributes = {*liking, *(name for condition in conditions for name in attributes_in(condition))}
    columns = (term.value for condition in required for term in terms_in(condition) if term.origin == "item")
    facets = {
        *liking.values(),
        *(rating.facet for each in stereotypes for rating in each.ratings),
        *(ban.facet for each in stereotypes for ban in each.forbids),
        *map(knowledge.facet_names.find, [*columns, *(each.column for each in knowledge.offers.variety)]),
    }
    if (ratings := knowledge.data.get("ratings")) and ratings.file:  # the advisor learns from these
        attributes.update(
            name for name, each in knowledge.attributes.items() if each.context or "users" in knowledge.data
        )
        facets.update(knowledge.facets if "items" in knowledge.data else ())
    yield from _unused(knowledge, "attribute", knowledge.attributes.keys() - attributes, "no condition tests")
    yield from _unused(knowledge, "list", knowledge.lists.keys() - knowledge.used_lists, "no condition uses")
    yield from _unused(knowledge, "facet", knowledge.facets.keys() - facets, "no stereotype rates or forbids")


def _unused(knowledge: Knowledge, kind: str, names: Iterable[str], cause: str) -> Iterator[Problem]:
    for name in names:
        yield finding(
            knowledge, "unused", (f"{kind}s", name), f"{cause} the {kind} {name}", "use it, or remove it"
        )


def needless_zeros(analysis: Analysis) -> Iterator[Problem]:
    for name, stereotype in analysis.knowledge.stereotypes.items():
        inherited = {rating[:2] for _, rating in analysis.logic.derived.overrides[name]}
        for rating in stereotype.ratings:
            if not rating.rating and rating[:2] not in inherited:
                message = (
                    f"{rating_words((name, rating))} is 0, and there is no inherited rating for it to cancel"
                )
                yield finding(analysis.knowledge, "unused", rating.path, message, "remove it")


def band_gaps(analysis: Analysis) -> Iterator[Problem]:
    for name, facet in analysis.knowledge.facets.items():
        for below, above in pairwise(sorted(facet.bands, key=facet.bands.__getitem__)):
            if (end := facet.bands[below][1]) < (start := facet.bands[above][0]):
                message = f"no band of {name} holds the numbers from {end:g} up to {start:g}"
                hint = f"a band stops short of its second number, so let {below} end at {start:g}"
                yield finding(analysis.knowledge, "band-gap", ("facets", name, "bands", below), message, hint)


def empty_tests(analysis: Analysis) -> Iterator[Problem]:
    for test in read_tests(analysis.knowledge):
        if not test.expectations:
            hint = 'to say that stereotypes are not active, list them under "absent"'
            message = "this test expects nothing, so it cannot fail"
            yield finding(analysis.knowledge, "empty-test", (*test.path, "expect"), message, hint)
