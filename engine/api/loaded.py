"""A knowledge base with its tables: what sessions and the advisor work on."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, cast

from ..advice.data import Data
from ..errors import InputError
from ..frames.knowledge import Knowledge
from ..frames.profile import CheckedPairs, Profile, ProfileReader, as_pairs
from ..inference.model import Model
from ..text import quote
from ..threads import refuse_tables_after_fork

if TYPE_CHECKING:
    import polars as pl

    from ..advice.catalogue import Catalogue
    from ..advice.model import AdviceModel
    from ..advice.requirements import Requirements
    from ..advice.users import Users
    from ..inference.compiled import Compiled
    from ..inference.people import People
    from ..tables import Table, TableSource

CELLS_PER_PART = 8_000_000  # how much of a batch's result is in memory at once


class LoadedKnowledge:
    """Immutable and thread-safe. Tables are read, and the rules compiled, when first needed."""

    def __init__(self, data: Data) -> None:
        self.data = data
        self.knowledge: Knowledge = data.knowledge
        if any(facet.open for facet in data.knowledge.facets.values()) and self._items is not None:
            from ..advice.catalogue import found_values

            self.knowledge = data.knowledge.with_values(found_values(self._items, data.knowledge))
        self.reader = ProfileReader(self.knowledge)

    def __repr__(self) -> str:
        return f"<KnowledgeBase {self.name}: {len(self.knowledge.stereotypes)} stereotypes>"

    @property
    def name(self) -> str:
        return self.knowledge.name

    def with_tables(self, **tables: "TableSource | None") -> Self:
        """The same knowledge with other items, users, ratings or events."""
        return (
            type(self)(self.data.replacing(**tables))
            if any(each is not None for each in tables.values())
            else self
        )

    @cached_property
    def _items(self) -> "Table | None":
        return self.data.table("items")

    @cached_property
    def catalogue(self) -> "Catalogue | None":
        if self._items is None:
            return None
        from ..advice.catalogue import Catalogue

        return Catalogue(self._items, self.knowledge)

    @cached_property
    def requirements(self) -> "Requirements | None":
        if self.catalogue is None:
            return None
        from ..advice.requirements import Requirements

        return Requirements(self.catalogue)

    @cached_property
    def users(self) -> "Users":
        from ..advice.users import Users

        return Users(self.data, self.reader)

    @cached_property
    def compiled(self) -> "Compiled":
        from ..inference.compiled import Compiled

        return Compiled(self.reader)

    @cached_property
    def compiled_for_frames(self) -> "Compiled":
        from ..inference.batch import without_unrated_values
        from ..inference.compiled import Compiled
        from ..inference.compiler import Compilation

        narrow = without_unrated_values(self.knowledge)
        return self.compiled if narrow is self.knowledge else Compiled(self.reader, Compilation(narrow))

    def profile(self, raw: object, in_batch: bool = False) -> Profile:
        """The checked profile. With `user`, what the tables say about that id fills its gaps.

        An id that stands alone and that nobody has is an error, unless that would fail a whole batch.
        """
        if isinstance(raw, CheckedPairs):
            return raw.checked
        profile = self.reader.read(raw)
        if profile.user is None or isinstance(raw, Profile):
            return profile
        raw = as_pairs(raw)
        if (known := self.users.find(profile.user)) is None:
            if len(raw) == 1 and not in_batch and self.advice.user_code(profile.user) < 0:
                raise InputError(f"user: nobody in the data has the id {quote(profile.user)}", "user")
            return profile
        from ..advice.users import merge_profiles

        return merge_profiles(self.reader, known, raw)

    @cached_property
    def has_items(self) -> bool:
        """Whether there is a catalogue, or ratings."""
        return (
            self.catalogue is not None
            or "fitted" in self.data.given
            or self.data.source("ratings") is not None
        )

    @cached_property
    def advice(self) -> "AdviceModel":
        from ..advice.model import load_advice

        return load_advice(self.data, self.requirements, self.users)

    def infer(self, profile: Mapping[str, Any] | Profile) -> Model:
        """The active stereotypes, beliefs and bans for one person. Raises InputError on a bad profile."""
        return self.compiled.infer(self.profile(profile))

    def people(self, profiles: "TableSource | Iterable[Mapping[str, Any]]") -> "People":
        """Many profiles, checked. A table is read as `data: users:` describes."""
        from ..inference.people import gather_people

        refuse_tables_after_fork()
        if isinstance(profiles, Mapping):
            raise InputError("this is one profile; pass a list of them, a frame or a path")
        if isinstance(profiles, str | os.PathLike) or hasattr(type(profiles), "columns"):
            table = self.data.replacing(users=cast("TableSource", profiles)).table("users")
            assert table is not None
            return self.people_in(table)
        return gather_people(self.reader, cast(Iterable[Any], profiles), partial(self.profile, in_batch=True))

    def people_in(self, table: "Table") -> "People":
        """The profiles in a table, with their gaps filled from the users table."""
        return self.users.read(table)

    def infer_many(
        self, profiles: "TableSource | Iterable[Mapping[str, Any]]", details: bool = False
    ) -> "pl.DataFrame":
        """Row for row: the id if there is one, and a column "facet.value" per value (0: no belief).

        A facet of over 1,000 values has columns only for those that a stereotype rates.
        `details` adds the lists `stereotypes` and `forbidden`.
        """
        from ..inference.batch import infer_all
        from ..tables.writing import as_text

        people = self.people(profiles)
        frame = infer_all(self.compiled_for_frames, people, details).frame(people.ids, details)
        return as_text(frame) if details else frame

    @property
    def rows_per_part(self) -> int:
        width = self.compiled_for_frames.values + len(self.knowledge.stereotypes) + 1
        return max(256, min(200_000, CELLS_PER_PART // width))

    def scan_people(self, profiles: "TableSource") -> Iterator[tuple["People", float]]:
        """A table of profiles in parts of bounded size, each with the share that is read so far."""
        for table in self.data.replacing(users=profiles).scan("users", profiles, self.rows_per_part):
            yield self.people_in(table), table.progress
