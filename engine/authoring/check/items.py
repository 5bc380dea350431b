"""Checks of the knowledge against its catalogue: bans and likings of values that no item has."""

from collections import defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...api.knowledge_base import KnowledgeBase
from ...errors import InputError, Problem
from ...frames.knowledge import Knowledge
from ...frames.nodes import Path
from ...text import listing, quote, suggest
from .codes import finding
from .requirements import unmatched, unread_by_boosts
from .withheld import withheld_rows

if TYPE_CHECKING:
    from ...advice.catalogue import Catalogue


def unreadable(knowledge: Knowledge, error: InputError) -> Problem:
    return Problem("catalogue", knowledge.source.place(_catalogue_path(knowledge), key=True), str(error))


def _catalogue_path(knowledge: Knowledge) -> Path:
    return ("data", "items") if "items" in knowledge.data else ("facets",)


def catalogue_findings(kb: KnowledgeBase) -> Iterator[Problem]:
    try:
        requirements = kb.requirements
    except InputError as error:
        yield unreadable(kb.knowledge, error)
        return
    if requirements is None:
        return
    catalogue = requirements.catalogue
    yield from (
        finding(kb.knowledge, "catalogue", _catalogue_path(kb.knowledge), note) for note in catalogue.notes
    )
    present = {facet: catalogue.stocked(facet) for facet in catalogue.facets}
    yield from withheld_rows(requirements)
    yield from unmatched(requirements)
    yield from unread_by_boosts(requirements)
    yield from _idle_bans(catalogue, present)
    yield from _likes_without_items(catalogue, present)


def _idle_bans(catalogue: "Catalogue", present: dict[str, list[str]]) -> Iterator[Problem]:
    """Bans of `from_data` values that no item has. Nothing else would catch a misspelling there."""
    knowledge = catalogue.knowledge
    for name, stereotype in knowledge.stereotypes.items():
        for facet, value, path in stereotype.forbids:
            if knowledge.facets[facet].open and value not in present[facet]:
                message = (
                    f"{name} forbids {quote(value)}, but no item has that {facet}, so it withholds nothing"
                )
                yield finding(knowledge, "idle-ban", path, message, suggest(value, present[facet]))


def _likes_without_items(catalogue: "Catalogue", present: dict[str, list[str]]) -> Iterator[Problem]:
    knowledge = catalogue.knowledge
    liked_by: dict[tuple[str, str], dict[str, Path]] = defaultdict(dict)
    for name, stereotype in knowledge.stereotypes.items():
        for facet, value, rating, path in stereotype.ratings:
            if rating > 0 and facet in present:
                liked_by[facet, value][name] = path
    for (facet, value), paths in liked_by.items():
        if value not in present[facet]:
            message = f"no item has {facet}.{value}, which is liked by {listing(paths, most=5)}"
            hint = suggest(value, present[facet]) if knowledge.facets[facet].open else "add such an item"
            yield finding(knowledge, "not-in-catalogue", next(iter(paths.values())), message, hint, paths)
