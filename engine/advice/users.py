"""The people in the data: the users table with the events tallied into it, and finding one by id."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from ..errors import InputError, InputWarning
from ..frames.answer_guard import inherited_bans
from ..frames.conditions import attributes_in, fitted_in
from ..frames.profile import Profile, ProfileReader, as_pairs
from ..frames.scalars import Names, is_unknown
from ..inference.people import People, read_people
from ..tables import Table
from ..tables.ids import IdMatch, NearIds, codes_in, match_ids
from ..text import listing, near_miss, quote
from .data import Data

MISSPELT = 0.85  # the likeness of two names that differ by about one letter in seven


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


def near_miss_of_user(user: str, meant: str) -> str:
    found = f"nobody has the id {quote(user)}, but somebody has {quote(meant)}"
    return f"{found}; write that, or an id that differs more"


def refuse_near_misses(meant: Mapping[str, str]) -> None:
    for pair in meant.items():
        raise InputError(f"user: {near_miss_of_user(*pair)}", "user")


class KnownUsers:
    """The ids of one table, against which others are checked."""

    def __init__(self, ids: pl.Series) -> None:
        self.ids = ids

    @cached_property
    def rows(self) -> dict[str, int]:
        return {user: row for row, user in enumerate(self.ids.to_list())}

    @cached_property
    def near(self) -> NearIds:
        return NearIds(self.ids.to_list())

    def absent(self, users: Iterable[str | None]) -> list[str]:
        """Those that are not here. A near miss is an error, since that person's bans would be lost."""
        absent = [user for user in dict.fromkeys(users) if user is not None and user not in self.rows]
        refuse_near_misses(self.near.of(absent) if absent else {})
        return absent


def blank_keys(reader: ProfileReader, raw: Mapping[str, Any]) -> set[str]:
    """The keys of a checked profile that say nothing. `none` may be a declared value, or the empty set."""
    marks = {reader.key(key): value for key, value in raw.items() if is_unknown(value)}
    attributes = reader.knowledge.attributes
    return {key for key, mark in marks.items() if key not in attributes or attributes[key].read(mark) is None}


def _binding_keys(reader: ProfileReader, person: Profile) -> set[str]:
    """The keys that a requirement reads, or that bring this person a ban."""
    knowledge = reader.knowledge
    case, banning = knowledge.case(person.attributes), inherited_bans(knowledge)
    triggers = (each.when for name in banning for each in knowledge.stereotypes[name].triggers)
    conditions = [each for each in triggers if not case.surely(each, False)]  # an undecided one bans too
    conditions += [each.condition for each in knowledge.requirements]
    followed: set[str] = set()
    for condition in conditions:
        conditions += [knowledge.fitted[name] for name in fitted_in(condition) - followed]
        followed |= fitted_in(condition)
    keys = {name for condition in conditions for name in attributes_in(condition)}
    keys |= {key for key, attribute in reader.dated if attribute.name in keys}
    return keys | {"is"} if person.claims & banning.keys() else keys


def merge_profiles(reader: ProfileReader, stored: Mapping[str, Any], raw: object) -> Profile:
    """What is told, with its gaps filled from the stored profile.

    `prefers`, `is` and `is_not` add to the stored ones, and the newer word holds. A blank drops a stored key,
    unless that would lift a ban or a requirement: forms send blanks for whatever they did not ask.
    """
    told = {reader.key(key): value for key, value in as_pairs(raw).items()}
    new, blanks = reader.read(told), blank_keys(reader, told)
    if blanks:
        said = {key: value for key, value in told.items() if key not in blanks}
        blanks -= _binding_keys(reader, merge_profiles(reader, stored, said))
        told = said | dict.fromkeys(blanks)
    outdated = {each.name for key, each in reader.dated if key in told} | blanks
    kept = {key: value for key, value in stored.items() if key not in outdated}
    old = reader.read(kept)
    return replace(
        reader.read(kept | told),
        claims=(old.claims - new.rejects) | new.claims,
        rejects=(old.rejects - new.claims) | new.rejects,
        prefers=old.prefers | new.prefers,
    )


class Users:
    """Reads the users table and the events table when they are first needed."""

    def __init__(self, data: Data, reader: ProfileReader) -> None:
        self.data, self.reader = data, reader
        self._numbered_table = ""  # its name, if the users table has no ids

    @cached_property
    def everyone(self) -> People | None:
        """The users table, with the events."""
        return None if self._stored is None else self._with_events(self._stored)

    @cached_property
    def _stored(self) -> People | None:
        """The users table alone. Rows without an id column are numbered from 1."""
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
        return replace(people, ids=ids)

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
        """A table of profiles. The users table fills the gaps of those whose ids it has."""
        people, only_ids = read_people(self.reader, table), table.frame.width == 1
        # Row numbers are no proof that two tables speak of the same people.
        if people.ids is not None and self._is_apart_from(table) and (only_ids or self._has_ids):
            assert self._stored is not None and self.known is not None
            rows = codes_in(self.known.ids, people.ids)
            absent = self.absent(people.ids.filter(rows < 0).to_list())
            if (rows >= 0).any():
                people = people.filled_from(self._stored.take(rows))
            people = replace(people, absent=absent)
        return self._with_events(people)

    @property
    def has_table(self) -> bool:
        return self._source is not None

    @property
    def _has_ids(self) -> bool:
        return self._stored is not None and not self._numbered_table

    @cached_property
    def _source(self) -> object:
        """None if the file is missing, which a table of profiles may stand in for."""
        with suppress(InputError):
            return self.data.source("users")
        return None

    def _is_apart_from(self, table: Table) -> bool:
        """Whether there is a users table, and it is not this one."""
        with suppress(OSError):
            if isinstance(self._source, str | os.PathLike):
                return not Path(self._source).samefile(table.name)
        return self.has_table

    @cached_property
    def known(self) -> KnownUsers | None:
        """The ids of the users table, if there is one."""
        return None if self._stored is None or self._stored.ids is None else KnownUsers(self._stored.ids)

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
        """What the tables say about one user, as a plain profile. A near miss of an id is an error."""
        if self.everyone is not None and self.known is not None and not self.known.absent([user]):
            return self.everyone.profile(self.known.rows[user])
        if self._tally is None:
            return None
        return next(self._tally.filter(pl.col("user") == user).iter_rows(named=True), None)

    def absent(self, users: Iterable[str | None]) -> list[str]:
        """Those who are in neither the users table nor the events. A near miss of an id is an error."""
        absent = [user for user in dict.fromkeys(users) if user is not None]
        for table in self._tables if absent else ():
            absent = table.absent(absent)
        return absent

    def has(self, user: str) -> bool:
        """Whether the users table or the events have just that id."""
        return any(user in table.rows for table in self._tables)

    def near_misses(self, users: Sequence[str]) -> dict[str, str]:
        """For each of these unknown ids that has one, the id that it nearly matches."""
        return {user: meant for table in self._tables for user, meant in table.near.of(users).items()}

    @cached_property
    def _tables(self) -> list[KnownUsers]:
        tallied = None if self._tally is None else KnownUsers(self._tally["user"])
        return [table for table in (self.known if self.has_table else None, tallied) if table]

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
        self._report_undeclared(table.name, [each for each in written if not names.find(each)])
        counts = (
            pl.col("event").is_in(own).sum().cast(pl.Float64).alias(name) for name, own in meant.items()
        )
        return log.group_by("user").agg(*counts)

    def _report_undeclared(self, where: str, kinds: list[str]) -> None:
        """A likely misspelling is an error if a ban or a requirement depends on that event."""
        guarded = [name for name in self.reader.events if self.reader.knowledge.attributes[name].guard]
        for kind in kinds if guarded else ():
            if hint := near_miss(kind, guarded, cutoff=MISSPELT):
                raise InputError(
                    f"{where}: the event {quote(kind)} is not declared; {hint} If not, declare it"
                )
        if kinds:
            named = listing(map(quote, kinds), most=5)
            warnings.warn(f"{where}: undeclared events are left out: {named}", InputWarning, stacklevel=2)
