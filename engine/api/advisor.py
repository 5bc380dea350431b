"""Items for a person, from all the knowledge sources."""

import copy
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args

from ..advice.model import load_advice
from ..advice.offers import Ids, Offers
from ..advice.ranking import list_length
from ..advice.withheld import Recommendations, WithheldTotals
from ..errors import InputError, UnknownIdWarning, WithheldWarning
from ..files import refuse_input
from ..frames.profile import Profile
from ..frames.sources import Goal
from ..text import as_id, listing, quote
from .loaded import LoadedKnowledge
from .revision import input_paths
from .session import Session

if TYPE_CHECKING:
    import polars as pl

    from ..advice.ensemble import SourceType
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
        goal: Goal | None = None,
        sources: "Sequence[SourceType]" = (),
    ) -> None:
        """`fitted` is a file that `save` wrote; it stands in for the ratings. `goal` overrides the YAML's.

        `sources` are a program's own subclasses of `grundy.KnowledgeSource`.
        """
        if isinstance(kb, str | os.PathLike):
            raise InputError(f"load the knowledge first: Advisor(grundy.load({quote(kb)}))", "kb")
        self.kb = kb.with_tables(items=items, ratings=ratings, users=users, events=events, fitted=fitted)
        if goal not in (None, *get_args(Goal)):
            raise InputError(f"goal: it is picked or liked, not {quote(goal)}", "goal")
        if goal and goal != kb.knowledge.goal:
            data = self.kb.data
            self.kb = type(kb)(replace(data, knowledge=replace(data.knowledge, goal=goal)))
        if sources:
            self.kb = own = copy.copy(self.kb)
            own.advice = load_advice(own.data, own.requirements, own.users, sources)
        self.advice = self.kb.advice

    def fit(self) -> None:
        """Fit everything now. Otherwise each part is fitted when a request first needs it."""
        self.advice.fit()

    def offers(self, profile: Mapping[str, Any] | Profile) -> Offers:
        person = self.kb.profile(profile)
        return Offers(self.advice, person, self.kb.infer(person), self.kb.reader.stated(person))

    def recommend(
        self, profile: Mapping[str, Any], n: int = 10, among: Ids = None, exclude: Ids = None
    ) -> Recommendations:
        """The best `n` items that the person may be offered. An id that is no item gives a warning."""
        offers = self.offers(profile)
        top = offers.top(n, among, exclude)
        _warn_of(top.unknown_items, [offers.unknown_user] if offers.unknown_user else [])
        return top

    def recommend_many(
        self, profiles: "TableSource | Iterable[Mapping[str, Any]]", n: int = 10, reasons: bool = False
    ) -> "pl.DataFrame":
        """The columns row (from 0), the id if there is one, item, score, source and, with `reasons`, why."""
        from ..advice.batches import lists_for

        people = self.kb.people(profiles)
        unknown_users = [] if people.ids is None else self.advice.unknown_users(people.ids.to_list())
        lists, unknown_items, withheld = lists_for(
            self.advice, people, self.kb.compiled, list_length(n), reasons
        )
        _warn_of(unknown_items, unknown_users)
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
        return self.advice.items.titles[as_id(item)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write what was fitted from the ratings, for `fitted=`."""
        from ..advice.saving import save

        refuse_input(path, input_paths(self.kb.data))
        save(self.advice, path)


def _warn_of(unknown_items: list[str], unknown_users: list[str]) -> None:
    for lack, ids in (
        ("there is no item", unknown_items),
        ("user: no table has the id", unknown_users),
    ):
        if ids:
            named = listing(map(quote, dict.fromkeys(ids)), "or", most=6)
            warnings.warn(f"{lack} {named}", UnknownIdWarning, stacklevel=3)
