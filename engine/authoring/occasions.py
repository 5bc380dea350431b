"""Who the rows of a feedback table are about. An occasion is a user with the attributes of a row."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..api.knowledge_base import KnowledgeBase
from ..errors import InputError
from ..inference.people import People, read_people
from ..tables import Table
from ..text import counted
from .verdicts import rows_of


def find_occasions(
    kb: KnowledgeBase, table: Table, users: pl.Series, spare: Iterable[str]
) -> tuple[People, NDArray[np.int32], list[str]]:
    """The occasions, each row's place among them (−1 if nothing is known of its user), and notes.

    A `spare` column that is named like an attribute holds over the users table, and `profile` replaces it.
    """
    everyone, profile = kb.users.everyone, table.find("profile")
    named = [column for column in spare if kb.reader.keys.find(column) not in (None, "user", "history")]
    if users.is_empty():
        return People(0, {}, users), np.zeros(0, np.int32), []
    if not (profile or named):
        if everyone is None or everyone.ids is None:
            raise InputError(
                f"{table.name}: it does not say who these people are; name their table with --users"
            )
        return everyone, rows_of(users, everyone.ids), []
    carried = table.frame.select(profile or named)
    keys = pl.DataFrame({str(at): cells for at, cells in enumerate([users, *carried])})
    first = keys.with_row_index().select(pl.col("index").min().over(keys.columns)).to_series()
    firsts, places = np.unique(first.to_numpy(), return_inverse=True)
    own, ids = replace(table, frame=carried).take(pl.Series(firsts)), users.gather(firsts)
    stored = np.full(len(ids), -1) if everyone is None or everyone.ids is None else rows_of(ids, everyone.ids)
    if profile:
        people, told = _profiles(kb, own, profile, ids)
        return people, np.where((told | (stored >= 0))[places], places, -1).astype(np.int32), []
    people, notes = replace(read_people(kb.reader, own), ids=ids), []
    if everyone is not None:
        people = people.filled_from(everyone.take(stored))
        if strangers := ids.filter(stored < 0).n_unique():
            lacking = counted(strangers, "user")
            notes = [f"{table.name}: the users table lacks {lacking}, so only their rows describe them"]
    return people, places.astype(np.int32), notes


def _profiles(
    kb: KnowledgeBase, table: Table, column: str, ids: pl.Series
) -> tuple[People, NDArray[np.bool_]]:
    """A row without a profile takes its user's latest, or else the users table's. Flags say who has one."""
    cells, profiles = table.mappings(column), []
    latest = {user: cell for user, cell in zip(ids, cells, strict=True) if cell is not None}
    for row, (user, cell) in enumerate(zip(ids, cells, strict=True)):
        raw = cell if cell is not None else latest[user] if user in latest else kb.users.find(user) or {}
        # An attribute that has since left the knowledge base is like an unused column.
        raw = {key: raw[key] for key in raw if kb.reader.keys.find(key)} if isinstance(raw, dict) else raw
        try:
            profiles.append(kb.reader.read(raw))
        except InputError as error:
            raise table.error(column, row, str(error)) from None
    return replace(kb.people(profiles), ids=ids), np.array([user in latest for user in ids])
