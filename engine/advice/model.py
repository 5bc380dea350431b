"""All that advice draws on, whoever asks."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from ..errors import InputError
from ..frames.knowledge import Knowledge
from ..tables import read_table
from ..tables.scale import Scale
from ..text import quote
from .catalogue import Catalogue
from .data import Data
from .ensemble import BUILT_IN, Ensemble, SourceType
from .facet_matrix import FacetMatrix
from .filtering import CandidateFilter
from .interview import Interview
from .item_index import ItemIndex
from .linking import linked_ratings
from .policy import ACCOUNT_SOURCES, Policy
from .raters import Raters
from .ratings import CodedRatings
from .requirements import Requirements
from .settings import SETTINGS
from .training import TrainingSet
from .users import KnownUsers, Users

if TYPE_CHECKING:
    from .accounts import Accounts
    from .online.model import ClickModel


class AdviceModel:
    """Thread-safe. Each part is fitted when it is first needed, or by `fit`."""

    #: What was learned while serving. A live advisor replaces it on its own copy of the model.
    clicks: "ClickModel | None" = None

    def __init__(
        self,
        users: Users,
        requirements: Requirements | None,
        ratings: CodedRatings | None,
        added: Sequence[SourceType] = (),
    ) -> None:
        """`added` makes a program's own sources."""
        self.knowledge = knowledge = users.reader.knowledge
        self.ratings, self.raters = ratings, Raters(ratings, users)
        self.scale: Scale = ratings.interactions.scale if ratings else users.data.scale()
        catalogue = requirements.catalogue if requirements else _items_as_values(knowledge, ratings)
        self.items = ItemIndex(ratings.interactions.items.names if ratings else [], catalogue)
        self.filter = CandidateFilter(knowledge, self.items, requirements)
        sample = np.random.default_rng(0).permutation(self.raters.histories.height)[: SETTINGS.max_users]
        values = FacetMatrix.of(self.items)
        self.training = TrainingSet(
            knowledge.goal, self.scale, self.items, values, self.raters, np.sort(sample)
        )
        if ratings and knowledge.goal == "liked" and not 0 < self.training.like_rate < 1:
            raise InputError(
                "goal: liked needs ratings with both likes and others, but "
                f"{'all' if self.training.like_rate else 'none'} of these are likes; use goal: picked",
                "goal",
            )
        added = [*(_methods_named(knowledge) if ratings else ()), *added]
        self.ensemble = Ensemble(self.training, added, _silenced(knowledge))
        self.policy = Policy(knowledge.sources, self.ensemble)
        #: Those that a recommendation can name.
        self.source_names = [*self.ensemble.spans, *ACCOUNT_SOURCES]
        if len(set(self.source_names)) < len(BUILT_IN) + len(added) + len(ACCOUNT_SOURCES):
            raise InputError("sources: each needs a name that no other source has", "sources")
        #: What is worth telling the user, though no error.
        self.notes: list[str] = []

    def fit(self) -> None:
        """Fit every part now, so that no later request waits for one."""
        if self.ratings:
            self.ensemble.fit(self.ensemble.has_unrated)

    def plain_rating(self, liked: bool) -> float | str:
        """What to put in a history for a plain like or dislike: an end of the scale, if it has ends."""
        if self.scale.graded and self.scale.known:
            return self.scale.best if liked else self.scale.worst
        return "like" if liked else "dislike"

    def user_code(self, user: str | None) -> int:
        """Their row in the ratings, or −1."""
        return (
            self.ratings.interactions.users.codes.get(user, -1) if self.ratings and user is not None else -1
        )

    def unknown_users(self, ids: Iterable[str | None]) -> list[str]:
        """The ids that no table has, if there is a table of people at all. A near miss is an error."""
        absent = self.raters.users.absent(ids)
        if absent and self.ratings:
            return self._known_raters.absent(absent)
        return absent if absent and self.raters.users.has_table else []

    @cached_property
    def _known_raters(self) -> KnownUsers:
        assert self.ratings
        return KnownUsers(self.ratings.interactions.users.series)

    @cached_property
    def interview(self) -> Interview | None:
        return Interview.fit(self.training) if self.training.like_rate else None

    @cached_property
    def accounts(self) -> "Accounts":
        from .accounts import Accounts

        return Accounts(self.training)


def load_advice(
    data: Data, requirements: Requirements | None, users: Users, added: Sequence[SourceType] = ()
) -> AdviceModel:
    """From the tables of a knowledge base, where a saved advisor may stand in for the ratings."""
    model_of = partial(AdviceModel, users, requirements, added=added)
    if (fitted := data.given.get("fitted")) is not None:
        from .saving import restore

        if "ratings" in data.given or not isinstance(fitted, str | os.PathLike):
            raise InputError("fitted must be a file, and holds its own ratings: give it or ratings, not both")
        model = restore(fitted, model_of)
    elif (linked := linked_ratings(data, requirements.catalogue if requirements else None, users)) and (
        ratings := CodedRatings.read(linked.ratings, users.reader)
    ):
        model = model_of(ratings)
        collapsed = "" if ratings.situations.width else linked.ratings.collapsed()
        model.notes += filter(None, [collapsed, _strangers(ratings, users)])
    else:
        return model_of(None)
    items = model.items
    if not (items.catalogue and len(items.catalogue)) or (items.rows[: items.rated] >= 0).any():
        return model
    if "items" in data.given and not data.given.keys() & {"ratings", "fitted"}:
        return model_of(None)  # they are the ratings of the catalogue that was replaced
    raise InputError(
        f"no item of the ratings is in {items.catalogue.table.name}: they have ids such as "
        f"{quote(items.ids[0])}, and it has ids such as {quote(items.ids[-1])}"
    )


def _strangers(ratings: CodedRatings, users: Users) -> str:
    """Ratings by people who are not in the users table are of use, but it may be a slip."""
    raters, everyone = ratings.interactions.users.series, users.everyone
    if not everyone or everyone.ids is None or raters.is_in(everyone.ids.implode()).any():
        return ""
    return (
        "no user of the ratings is in the users table, so there are no peers: they have ids such as "
        f"{quote(raters[0])}, and it has ids such as {quote(everyone.ids[0])}"
    )


def _items_as_values(knowledge: Knowledge, ratings: CodedRatings | None) -> Catalogue | None:
    """Knowledge whose facet `item` has the items themselves as values needs no catalogue."""
    if ratings is None or "item" not in knowledge.facets:
        return None
    items = pl.DataFrame({"item": ratings.interactions.items.series})
    return Catalogue(read_table(items, name="the ratings"), knowledge)


def _methods_named(knowledge: Knowledge) -> list[SourceType]:
    """The methods of the numeric companion to which the expert gives a weight."""
    named = {name for entry in knowledge.sources for name, weight in entry.weights.items() if weight}
    if not (named := named - {each.name for each in BUILT_IN} - set(ACCOUNT_SOURCES)):
        return []
    from .sources.method import MethodSource

    return [partial(MethodSource, name=name) for name in sorted(named)]


def _silenced(knowledge: Knowledge) -> frozenset[str]:
    """The sources that the expert turns off for everybody. The others' weights are fitted without them."""
    weights = [(when, name, weight) for when, own in knowledge.sources for name, weight in own.items()]
    off = {name for when, name, weight in weights if when is None and not weight}
    return frozenset(off - {name for when, name, weight in weights if when and weight})
