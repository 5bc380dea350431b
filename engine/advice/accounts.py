"""Lists for shared accounts, from the numeric companion. Only they need its compiled kernels."""

from collections.abc import Mapping
from typing import cast

import numpy as np
import polars as pl

from ..cf.accounts.damib import ALL_REASONS, AccountMethod, DamibCover
from ..cf.methods import fit, restore
from ..recommendation import Recommendation
from ..tables.ids import codes_in
from .arrays import Array
from .record import LIKE, Record

MOST_TURNS = 100  # places of a list that the tastes share


class Accounts:
    def __init__(self, record: Record, saved: Mapping[str, Array]) -> None:
        self.household = cast(AccountMethod, restore(saved) if saved else fit("household", _likes(record)))
        self.methods = {
            "household": self.household,
            "damib-cover": DamibCover.from_neighbours(self.household),
        }
        #: The record's code of each of the methods' items, which are those that somebody likes.
        self.codes = codes_in(record.items, self.household.items.series)
        self.liked = np.zeros(len(record.items), bool)
        self.liked[self.codes] = True
        self.ids = record.items

    def recommend(self, source: str, likes: Array, open_: Array, n: int) -> list[Recommendation]:
        """`likes` are codes of the record, and `open_` is a mask of them."""
        method, known = self.methods[source], self.ids.gather(likes[self.liked[likes]]).to_list()
        if not (known and n):
            return []
        n = min(n, MOST_TURNS, len(self.codes))
        return method.recommendations(method.history(known), n, open_[self.codes], ALL_REASONS)


def _likes(record: Record) -> pl.DataFrame:
    likes = record.histories.where(record.histories.opinions == LIKE)
    return pl.DataFrame(
        {"user": record.users.gather(likes.owners()), "item": record.items.gather(likes.items)}
    )
