"""Items for a person, from all the knowledge sources."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ..advice.screening import Screening
from ..errors import InputError
from ..recommendation import Recommendation
from ..text import listing, quote

if TYPE_CHECKING:
    from ..tables import TableSource
    from .knowledge_base import KnowledgeBase


class Advisor:
    """Thread-safe. Each table is optional, and replaces the one that the knowledge base names."""

    def __init__(
        self,
        kb: "KnowledgeBase",
        *,
        items: "TableSource | None" = None,
        ratings: "TableSource | None" = None,
        users: "TableSource | None" = None,
        events: "TableSource | None" = None,
    ) -> None:
        self.kb = kb.with_tables(items=items, ratings=ratings, users=users, events=events)

    def recommend(
        self, profile: Mapping[str, Any], n: int = 10, among: Iterable[object] | None = None
    ) -> list[Recommendation]:
        """The best `n` items that the person may be offered. An id in `among` that is no item is an error."""
        kb, person = self.kb, self.kb.profile(profile)
        if kb.requirements is None:
            return []
        model, catalogue = kb.infer(person), kb.requirements.catalogue
        case = kb.knowledge.case(person.attributes)
        screening = Screening(kb.requirements, case, model.forbidden, kb.reader.stated(person))
        wanted = set(catalogue.ids if among is None else map(str, among))
        if unknown := sorted(wanted - catalogue.index.keys()):
            raise InputError(f"among: there is no item {listing(map(quote, unknown), 'or')}", "among")
        wanted -= set(person.history)
        beliefs = catalogue.vector(model.beliefs)
        scores = catalogue.scores(beliefs)
        rows = [row for row in np.flatnonzero(screening.allowed).tolist() if catalogue.ids[row] in wanted]
        return [
            Recommendation(
                catalogue.ids[row],
                float(scores[row]),
                "stereotypes",
                (*catalogue.reasons(row, beliefs), *screening.unchecked(row)),
            )
            for row in sorted(rows, key=lambda row: (-scores[row], catalogue.ids[row]))[:n]
        ]

    def next_item(self, profile: Mapping[str, Any]) -> str | None:
        """The id of the item most worth asking about; None if none is left."""
        return next((offer.item for offer in self.recommend(profile, 1)), None)

    def title(self, item: str) -> str:
        """An item's name, or its id if it has none."""
        catalogue = self.kb.catalogue
        return catalogue.names[catalogue.index[item]] if catalogue and item in catalogue.index else item

    def entry(self, offer: Recommendation) -> dict[str, Any]:
        """A recommendation as plain data, with the item's name."""
        because = [reason._asdict() for reason in offer.because]
        return offer._asdict() | {"name": self.title(offer.item), "because": because}
