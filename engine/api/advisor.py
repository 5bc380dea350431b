"""Items for a person, from all the knowledge sources."""

import os
import warnings
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from ..advice.offers import Offers, list_length
from ..advice.withheld import Recommendations, WithheldTotals
from ..errors import InputError, UnknownIdWarning, WithheldWarning
from ..text import as_id, listing, quote
from .loaded import LoadedKnowledge
from .session import Session

if TYPE_CHECKING:
    import polars as pl

    from ..inference.explanations import Explanation
    from ..tables import TableSource


class Advisor:
    """Thread-safe. Each table is optional, and replaces the one that the knowledge base names."""

    def __init__(
        self,
        kb: LoadedKnowledge,
        *,
        items: "TableSource | None" = None,
        ratings: "TableSource | None" = None,
        users: "TableSource | None" = None,
        events: "TableSource | None" = None,
        fitted: str | os.PathLike[str] | None = None,
    ) -> None:
        """`fitted` is a file that `save` wrote. It stands in for the ratings."""
        if isinstance(kb, str | os.PathLike):
            raise InputError(f"load the knowledge first: Advisor(grundy.load({quote(kb)}))", "kb")
        self.kb = kb.with_tables(items=items, ratings=ratings, users=users, events=events, fitted=fitted)
        self.counsel = self.kb.counsel

    def offers(self, profile: Mapping[str, Any]) -> Offers:
        person = self.kb.profile(profile)
        return Offers(self.counsel, person, self.kb.infer(person), self.kb.reader.stated(person))

    def recommend(
        self, profile: Mapping[str, Any], n: int = 10, among: Iterable[object] | None = None
    ) -> Recommendations:
        """The best `n` items that the person may be offered. An id in `among` that is no item is an error."""
        offers = self.offers(profile)
        _warn_of(offers.strangers, [offers.unknown_user] if offers.unknown_user else [])
        return offers.top(n, among)

    def recommend_many(
        self, profiles: "TableSource | Iterable[Mapping[str, Any]]", n: int = 10, reasons: bool = False
    ) -> "pl.DataFrame":
        """The columns row (from 0), the id if there is one, item, score, source and, with `reasons`, why."""
        from ..advice.crowds import lists_for

        people = self.kb.people(profiles)
        unknown_users = [] if people.ids is None else self.counsel.unknown_users(people.ids.to_list())
        lists, strangers, withheld = lists_for(
            self.counsel, self.kb.compiled, people, list_length(n), reasons
        )
        _warn_of(strangers, unknown_users)
        if doubts := "\n".join(WithheldTotals.of(withheld).lines(only_doubts=True)):
            warnings.warn(doubts, WithheldWarning, stacklevel=2)
        return (
            lists
            if people.ids is None
            else lists.insert_column(1, people.ids.gather(lists["row"]).alias("user"))
        )

    def next_item(self, profile: Mapping[str, Any]) -> str | None:
        """The id of the item most worth asking about; None if none is left."""
        return self.offers(profile).next_item()

    def why(self, profile: Mapping[str, Any], item: object = None) -> "Explanation":
        """Why an item is or is not offered; without one, why these sources speak."""
        session = Session(self.kb, profile)
        return session.why_sources() if item is None else session.why_item(item)

    def title(self, item: object) -> str:
        """An item's name, or its id if it has none."""
        return self.counsel.stock.titles[as_id(item)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what was fitted from the ratings, for `fitted=`."""
        from ..advice.saving import save

        save(self.counsel, path)


def _warn_of(strangers: list[str], unknown_users: list[str]) -> None:
    for lack, ids in (("history: there is no item", strangers), ("user: no table has the id", unknown_users)):
        if ids:
            named = listing(map(quote, dict.fromkeys(ids)), "or", most=6)
            warnings.warn(f"{lack} {named}", UnknownIdWarning, stacklevel=3)
