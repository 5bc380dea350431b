"""All that advice draws on, whoever asks. Thread-safe; each part is fitted when it is first needed."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from ..frames.knowledge import Knowledge
from ..tables import read_table
from ..tables.ids import codes_in
from .arrays import Array
from .catalogue import Catalogue
from .experience import Experience
from .filtering import CandidateFilter
from .interview import Interview
from .item_index import ItemIndex
from .membership import members
from .policy import Holdings, Policy
from .record import Marks, Record
from .requirements import Requirements
from .users import KnownUsers, Users

if TYPE_CHECKING:
    from .accounts import Accounts


class Counsel:
    def __init__(
        self, knowledge: Knowledge, requirements: Requirements | None, users: Users, record: Record | None
    ) -> None:
        self.knowledge, self.users, self.record = knowledge, users, record
        catalogue = requirements.catalogue if requirements else _items_as_values(knowledge, record)
        self.stock = ItemIndex(record.items.to_list() if record else [], catalogue)
        self.screen = CandidateFilter(knowledge, self.stock, requirements)
        self.numbers = {name: number for number, name in enumerate(knowledge.stereotypes)}
        self.experience = Experience(record, list(self.numbers), self._members) if record else None
        #: Each item's place among the well-known, or −1.
        self.places = np.full(len(self.stock), -1)
        self.places[: self.stock.rated] = self.experience.places if self.experience else -1
        self.saved_accounts: Mapping[str, Array] = {}
        #: What is worth telling the user, though no error.
        self.notes: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        return {name: part for name, part in vars(self).items() if name not in ("policy", "interview")}

    def _members(self) -> dict[str, Array]:
        """Whom among the record's users each stereotype fits."""
        assert self.record
        if (everyone := self.users.everyone) is None or everyone.ids is None:
            return {}
        rows = codes_in(everyone.ids, self.record.users)
        return {
            name: np.append(fits, False)[rows] for name, fits in members(self.knowledge, everyone).items()
        }

    def user_code(self, user: str | None) -> int:
        """Their row in the record, or −1."""
        return self.record.user_codes.get(user, -1) if self.record and user is not None else -1

    def unknown_users(self, users: Iterable[str | None]) -> list[str]:
        """The ids that no table has, if there is a table of people at all. A near miss is an error."""
        absent = self.users.absent(users)
        if absent and self.record:
            return self._raters.absent(absent)
        return absent if absent and self.users.has_table else []

    @cached_property
    def _raters(self) -> KnownUsers:
        assert self.record
        return KnownUsers(self.record.users)

    def marks(self, history: Mapping[str, float | None]) -> Marks:
        return self.record.marks if self.record else Marks.guessed(history.values())

    @cached_property
    def holdings(self) -> Holdings:
        catalogue = self.stock.catalogue is not None
        if self.experience is None:
            return Holdings(catalogue, 0, 0.0, 0.0)
        on_offer = (self.stock.rows[: self.stock.rated] >= 0) | (not catalogue)
        shares = self.experience.shares[: self.stock.rated][on_offer]
        top_share, good_share = np.quantile(shares if len(shares) else [0.0], [1, 0.9]).tolist()
        return Holdings(catalogue, int(self.experience.fans.sum()), top_share, good_share)

    @cached_property
    def policy(self) -> Policy:
        return Policy(self.knowledge.sources, self.holdings)

    @cached_property
    def interview(self) -> Interview | None:
        return Interview(self.experience) if self.experience and self.holdings.likes else None

    @cached_property
    def accounts(self) -> "Accounts":
        from .accounts import Accounts

        assert self.record
        return Accounts(self.record, self.saved_accounts)


def _items_as_values(knowledge: Knowledge, record: Record | None) -> Catalogue | None:
    """Knowledge whose facet `item` has the items themselves as values needs no catalogue."""
    if record is None or "item" not in knowledge.facets:
        return None
    return Catalogue(read_table(pl.DataFrame({"item": record.items}), name="the ratings"), knowledge)
