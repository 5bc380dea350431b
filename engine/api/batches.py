"""What `grundy batch` does to each part of a table of profiles, here or on a cluster."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from ..advice.batches import lists_for
from ..advice.withheld import Withheld, WithheldTotals
from ..inference.batch import infer_all
from ..inference.people import People
from ..threads import in_pipeline
from .knowledge_base import KnowledgeBase


@dataclass(frozen=True)
class Part:
    frame: pl.DataFrame
    attributes: frozenset[str]  # those that the table has a column for
    profiles: int
    without_stereotype: int
    unknown_items: frozenset[str]  # what the histories name, though it is no item
    unknown_users: list[str]
    withheld: WithheldTotals


@dataclass
class BatchTotals:
    """What is worth saying of a whole batch, gathered part by part."""

    absent_attributes: list[str]  # those that no part has a column for
    profiles: int = 0
    without_stereotype: int = 0
    unknown_items: set[str] = field(default_factory=set)
    unknown_users: dict[str, None] = field(default_factory=dict)  # in order
    withheld: WithheldTotals = field(default_factory=WithheldTotals)

    @classmethod
    def empty(cls, kb: KnowledgeBase) -> "BatchTotals":
        return cls([name for name, each in kb.knowledge.attributes.items() if each.type != "event"])

    def add(self, part: Part) -> None:
        self.absent_attributes = [name for name in self.absent_attributes if name not in part.attributes]
        self.profiles += part.profiles
        self.without_stereotype += part.without_stereotype
        self.unknown_items |= part.unknown_items
        self.unknown_users |= dict.fromkeys(part.unknown_users)
        self.withheld.add(part.withheld)

    def to_dict(self) -> dict[str, object]:
        kept = {key: getattr(self, key) for key in ("profiles", "without_stereotype", "absent_attributes")}
        return kept | {"unknown_users": len(self.unknown_users)}


@dataclass(frozen=True)
class Job:
    """It is pickled to the workers of a cluster, with whatever it has compiled and read."""

    kb: KnowledgeBase
    top: int = 0
    reasons: bool = False

    def part(self, people: People) -> Part:
        models = infer_all(self.kb.compiled_for_frames, people, details=True)
        frame = models.frame(people.ids, details=True)
        unfitted = int((frame["stereotypes"].list.len() == 0).sum())
        attributes = frozenset(people.columns)
        if not self.top:
            unknown = list(people.absent)
            return Part(frame, attributes, len(people), unfitted, frozenset(), unknown, WithheldTotals())
        unknown = self.kb.advice.unknown_users([] if people.ids is None else people.ids.to_list())
        # The same result serves the lists, unless it leaves out values of a wide facet.
        inferred = models if models.compiled is self.kb.compiled else self.kb.compiled
        lists, unknown_items, withheld = lists_for(self.kb.advice, people, inferred, self.top, self.reasons)
        first = frame.get_column_index("forbidden") + 1
        advice = _by_person(lists, len(people)).hstack(_withheld_columns(withheld))
        frame = frame[:, :first].hstack(advice).hstack(frame[:, first:])
        return Part(
            frame,
            attributes,
            len(people),
            unfitted,
            frozenset(unknown_items),
            unknown,
            WithheldTotals.of(withheld),
        )

    def run(self, profiles: Path) -> Iterator[tuple[Part, float]]:
        """The parts in order, each with the share that is done."""
        return in_pipeline(lambda read: (self.part(read[0]), read[1]), self.kb.scan_people(profiles))


def _by_person(lists: pl.DataFrame, count: int) -> pl.DataFrame:
    """A row for each person, with a list in each column."""
    plurals = {"item": "items", "score": "scores", "source": "sources", "why": "reasons"}
    gathered = lists.with_columns(pl.col("score").round(6)).group_by("row").all()
    rows = pl.DataFrame({"row": range(count)}, {"row": pl.Int64}).join(
        gathered, "row", "left", maintain_order="left"
    )
    return rows.drop("row").fill_null([]).rename(plurals, strict=False)


def _withheld_columns(withheld: list[Withheld]) -> pl.DataFrame:
    """A row for each person. People share their summaries, so each distinct one is worded once."""
    distinct = {id(each): each for each in withheld}
    rows = [
        (each.count, [group.phrase for group in each.groups], list(each.unchecked))
        for each in distinct.values()
    ]
    schema = {"withheld": pl.Int64(), "withheld_why": pl.List(pl.String), "unchecked": pl.List(pl.String)}
    places = {key: place for place, key in enumerate(distinct)}
    return pl.DataFrame(rows, schema, orient="row")[
        pl.Series([places[id(each)] for each in withheld], dtype=pl.UInt32)
    ]
