"""The ratings, with their ids matched to those of the catalogue and the users table."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ..tables.ids import IdMatch, match_ids
from ..tables.ratings import Ratings
from .catalogue import Catalogue
from .data import Data
from .users import Users


class LinkedRatings(NamedTuple):
    ratings: Ratings
    matches: dict[str, IdMatch]  # for "item" and "user", where there is a table to match them to


def linked_ratings(data: Data, catalogue: Catalogue | None, users: Users) -> LinkedRatings | None:
    if (ratings := data.ratings()) is None:
        return None
    rows, matches = matched_ids(ratings.rows, catalogue, users, ratings.table.name)
    return LinkedRatings(replace(ratings, rows=rows), matches)


def matched_ids(
    rows: pl.DataFrame, catalogue: Catalogue | None, users: Users, name: str
) -> tuple[pl.DataFrame, dict[str, IdMatch]]:
    """The rows of the table called `name`, with `user` and `item` spelt as in the other tables."""
    matches = {}
    if catalogue is not None:
        matches["item"] = match_ids(rows["item"], pl.Series(catalogue.ids, dtype=pl.String), name)
    if (match := users.match(rows["user"], name)) is not None:
        matches["user"] = match
    return rows.with_columns(**{kind: match.ids for kind, match in matches.items()}), matches
