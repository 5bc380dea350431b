"""The people in the data: the users table, with the events table tallied into it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from ..errors import InputError
from ..frames.profile import ProfileReader
from ..frames.scalars import Names
from ..inference.people import People, read_people
from ..tables import Table
from ..tables.ids import IdMatch, match_ids
from ..text import listing, quote
from .data import Data


def distinct_ids(table: Table, column: str) -> pl.Series:
    ids = table.ids(column)
    if (again := ~ids.is_first_distinct()).any():
        row = again.arg_true()[0]
        raise table.error(
            column, row, f"{quote(ids[row])} is the id of an earlier row too; give each one row"
        )
    return ids


def numbered_users(
    table: Table, source: object, linked: Iterable[object], attributes: Iterable[str]
) -> pl.Series:
    """Ids for a table without an id column.

    Row numbers in place of ids under an unknown header would give people each other's `linked` rows.
    """
    ids, first = table.row_ids(), table.leading_key(besides=attributes)
    apart = any(each is not None and str(each) != str(source) for each in linked)
    if apart and first and len(table) > 1 and not table.texts(first).equals(ids):
        raise InputError(
            f'{table.name}: there is no column "user" to link it to the other tables. If '
            f"{quote(first)} holds the ids, head it so, or write rename: {{{first}: user}} under data:",
            "user",
        )
    return ids


def refuse_other_numbering(unmatched: pl.Series, rows: int, name: str, where: str) -> None:
    """Row numbers cannot stand for ids that count from 0, or run past the last row."""
    if len(numbers := unmatched.cast(pl.Int64, strict=False).drop_nulls().sort()):
        raise InputError(
            f'{name}: there is no column "user", so its rows count as users 1 to {rows}; but there is a user '
            f'{numbers[0]} in {where}, so people would be mixed up; add a column "user" with their ids',
            "user",
        )


class Users:
    def __init__(self, data: Data, reader: ProfileReader) -> None:
        self.data, self.reader = data, reader
        self._numbered_table = ""  # its name, if the users table has no ids

    @cached_property
    def everyone(self) -> People | None:
        """The users table. Rows without an id column are numbered from 1."""
        if (table := self.data.table("users")) is None:
            return None
        people = read_people(self.reader, table)
        key = table.id_column("user", besides=self.reader.keys.names)
        ids = distinct_ids(table, key) if key else self._numbered(table)
        self._numbered_table = "" if key else table.name
        tally = self._tally
        if (
            tally is not None
            and len(tally)
            and len(self._match(tally["user"], ids, "the events").unmatched) == len(tally)
            and len(ids)
        ):
            raise InputError(
                f"no user of the events is in {table.name}: they have ids such as "
                f"{quote(tally['user'].min())}, and it has ids such as {quote(ids[0])}"
            )
        return self._with_events(replace(people, ids=ids))

    def match(self, ids: pl.Series, where: str) -> IdMatch | None:
        """The users of the table called `where`, matched to the users table if there is one."""
        known = self.everyone.ids if self.everyone is not None else None
        return None if known is None else self._match(ids, known, where)

    def _match(self, ids: pl.Series, known: pl.Series, where: str) -> IdMatch:
        match = match_ids(ids, known, where)
        if self._numbered_table:
            refuse_other_numbering(match.unmatched, len(known), self._numbered_table, where)
        return match

    def _numbered(self, table: Table) -> pl.Series:
        own, others = self.data.source("users"), [self.data.source("ratings"), self.data.source("events")]
        return numbered_users(table, own, others, self.reader.keys.names)

    def read(self, table: Table) -> People:
        return self._with_events(read_people(self.reader, table))

    def _with_events(self, people: People) -> People:
        if people.ids is None or (tally := self._tally) is None:
            return people
        if (match := match_ids(tally["user"], people.ids, "the events")).respelled:
            tally = tally.with_columns(user=match.ids).group_by("user").sum()
        counts = people.ids.to_frame("user").join(tally, on="user", how="left", maintain_order="left")
        columns = dict(people.columns)
        for name in tally.columns[1:]:
            columns[name] = counts[name].fill_null(0.0) + (
                columns[name].fill_null(0.0) if name in columns else 0.0
            )
        return replace(people, columns=columns)

    def find(self, user: str) -> dict[str, Any] | None:
        """What the tables say about one user, as a plain profile."""
        if self.everyone is not None and (row := self._rows.get(user)) is not None:
            return self.everyone.profile(row)
        if self._tally is None:
            return None
        return next(self._tally.filter(pl.col("user") == user).iter_rows(named=True), None)

    @cached_property
    def _rows(self) -> dict[str, int]:
        assert self.everyone is not None and self.everyone.ids is not None
        return {user: row for row, user in enumerate(self.everyone.ids)}

    @cached_property
    def _tally(self) -> pl.DataFrame | None:
        """How often each user did what. Events that the knowledge does not declare are left out."""
        if (table := self.data.table("events")) is None:
            return None
        names = Names(self.reader.events, "an event")
        users = table.ids(table.log_column("user"))
        log = pl.DataFrame({"user": users, "event": table.texts(table.need("event", "action"), names.names)})
        written = log["event"].drop_nulls().unique().sort().to_list()
        meant = {name: [each for each in written if names.find(each) == name] for name in names.names}
        if written and not any(meant.values()):
            declared = listing(names.names, "or") or "none is"
            raise InputError(
                f"{table.name}: it has {listing(map(quote, written))}, but no declared event ({declared})"
            )
        counts = (
            pl.col("event").is_in(own).sum().cast(pl.Float64).alias(name) for name, own in meant.items()
        )
        return log.group_by("user").agg(*counts)
