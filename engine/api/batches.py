"""What `grundy batch` does to each part of a table of profiles, here or on a cluster."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from ..inference.people import People
from ..threads import ahead
from .knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class Part:
    frame: pl.DataFrame
    attributes: frozenset[str]  # those that the table has a column for
    profiles: int
    without_stereotype: int


@dataclass(frozen=True)
class Job:
    """It is pickled to the workers of a cluster, with whatever it has compiled and read."""

    kb: KnowledgeBase

    def part(self, people: People) -> Part:
        frame = self.kb.frame(people, details=True)
        unfitted = int((frame["stereotypes"].list.len() == 0).sum())
        return Part(frame, frozenset(people.columns), len(people), unfitted)

    def run(self, profiles: Path) -> Iterator[tuple[Part, float]]:
        """The parts in order, each with the share that is done."""
        return ((self.part(people), share) for people, share in ahead(self.kb.scan_people(profiles)))
