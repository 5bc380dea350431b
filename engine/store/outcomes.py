"""What followed the answers in a store: rates of events by version, by stereotype and by day.

A rate is the share of answers on which at least one event of a kind was reported.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl
from pydantic_core import from_json

from ..metrics.sequential import Trials
from . import schema
from .answers import ID_LENGTH
from .frames import as_moment, scan
from .impressions import SHOWN
from .store import Store

VERSION = ("variant", "knowledge", "rival")  # the columns that tell one version in service from another


@dataclass(frozen=True)
class Outcomes:
    """`answers` has a row for each, with the number of its events of each of `kinds` in a column "#kind"."""

    answers: pl.DataFrame
    kinds: Sequence[str]
    unattributed: Mapping[str, int]  # by kind, the events that name no answer, or one that has expired

    def sums(self, *by: str | pl.Expr) -> pl.DataFrame:
        """For each group: `answers`, and by kind the events ("#kind") and the answers with any ("+kind")."""
        return self.answers.group_by(*by).agg(*self._sums, answers=pl.len().cast(pl.Int64))

    def sums_by_stereotype(self, *by: str | pl.Expr) -> pl.DataFrame:
        """The same for each `stereotype`. An answer counts for all that were active; null stands for none."""
        sums = self.sums("stereotypes", *by)
        groups = sums.columns[1 : 1 + len(by)]
        active = sums["stereotypes"].unique()
        names = pl.Series(
            "stereotype", [list(from_json(each)) or [None] for each in active], pl.List(pl.String)
        )
        named = sums.join(pl.DataFrame([active, names]).explode("stereotype"), "stereotypes")
        return named.drop("stereotypes").group_by("stereotype", *groups).sum()

    def trials(self, version: Mapping[str, object], kind: str) -> Trials:
        people = self._by_person.filter(pl.col(name).eq_missing(version[name]) for name in VERSION)
        return Trials(*(people[name].cast(pl.Float64).to_numpy() for name in ("answers", f"+{kind}")))

    def versions(self) -> pl.DataFrame:
        """The sums by version, with its `people`, its `first` and `last` time and its latest `revision`."""
        people = self._by_person.group_by(VERSION).agg(
            pl.exclude("person").sum(), people=pl.len().cast(pl.Int64)
        )
        spans = self.answers.group_by(VERSION).agg(
            pl.last("revision"), first=as_moment("time").min(), last=as_moment("time").max()
        )
        return people.join(spans, VERSION, nulls_equal=True)

    @cached_property
    def _by_person(self) -> pl.DataFrame:
        return self.sums(*VERSION, "person")

    @property
    def _sums(self) -> list[pl.Expr]:
        columns = [(kind, pl.col(f"#{kind}").cast(pl.Int64)) for kind in self.kinds]
        return [
            each for kind, count in columns for each in (count.sum(), count.sign().sum().alias(f"+{kind}"))
        ]


def read_outcomes(store: Store, declared: Sequence[str] = (), since: float = 0) -> Outcomes:
    """Of the answers from the time `since` on. The `declared` kinds are there even if none has happened."""
    parts = scan(store.database, schema.events, "answer", "event", "time")
    # Hashes of the ids take a quarter of their memory, and 64 bits hardly ever collide.
    events = pl.concat(
        part.select(
            pl.col("answer").str.head(ID_LENGTH).hash(),
            pl.col("event").cast(pl.Categorical),
            new=pl.col("time") >= since,
        )
        for part in parts
    )
    texts = (*VERSION, "revision", "stereotypes")
    answers = pl.concat(
        part.filter(pl.col("id").str.len_bytes() <= ID_LENGTH).select(
            "time", "person", pl.col(texts).cast(pl.Categorical), answer=pl.col("id").hash()
        )
        for part in scan(store.database, schema.answers, "id", "time", "person", *texts)
    )
    seen = sorted(events["event"].unique().cast(pl.String))
    kinds = [kind for kind in dict.fromkeys([*declared, *seen]) if kind != SHOWN]
    counts = events.group_by("answer").agg(
        (pl.col("event") == kind).sum().alias(f"#{kind}") for kind in kinds
    )
    loose = (
        events.filter("new", pl.col("event") != SHOWN).join(answers, "answer", "anti")["event"].value_counts()
    )
    joined = answers.filter(pl.col("time") >= since).join(counts, "answer", "left", maintain_order="left")
    return Outcomes(
        joined.drop("answer").with_columns(pl.col(f"#{kind}").fill_null(0) for kind in kinds),
        kinds,
        dict(sorted(loose.iter_rows())),
    )
