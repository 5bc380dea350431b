"""Follows the store's logs, and keeps the counts that the click model is fitted on."""

import hashlib
import struct
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import polars as pl
import sqlalchemy as sa
from pydantic_core import from_json, to_json

from ...advice.online.counts import ClickCounts
from ...store import Store, schema
from ...store.frames import scan
from ...tables.ids import codes_in
from .events import EventKinds

_CHECKPOINT, _FIRST_ITEMS = "counts", "first items"
_HEADER = struct.Struct("<16sqq")  # the meaning of events, and how far the answers and the events were read
_ANSWER = ("id", "items", "stereotypes", "details")
_EVENT = ("answer", "item", "event", "rating")


class Progress(NamedTuple):
    """The counts of the logs up to two numbers."""

    meaning: bytes = b""  # a hash of the events' weights and the rating scale
    answers: int = 0
    events: int = 0
    counts: ClickCounts = ClickCounts()


class LogReader:
    """Each call reads only what is new. Where the weights of events have changed, it starts again."""

    def __init__(self, store: Store) -> None:
        self.store, self.progress = store, Progress()
        self._saved = self.progress

    def first_items(self, ids: Iterable[str]) -> frozenset[str]:
        """The catalogue with which the store was first used, which is `ids` if that is now."""
        if (kept := self.store.checkpoint(_FIRST_ITEMS)) is None:
            self.store.save_checkpoint(_FIRST_ITEMS, kept := to_json(list(ids)))
        return frozenset(from_json(kept))

    def resume(self, kinds: Sequence[EventKinds]) -> None:
        """Go on from the checkpoint, unless the counts at hand already go by these weights."""
        meaning = repr(
            [(sorted(each.weights.items()), each.scale.like, each.scale.dislike) for each in kinds[:1]]
        )
        digest = hashlib.blake2b(meaning.encode(), digest_size=16).digest()
        if digest != self.progress.meaning:
            kept, progress = self.store.checkpoint(_CHECKPOINT) or b"", Progress(digest)
            if kept.startswith(digest):
                _, answers, events = _HEADER.unpack_from(kept)
                progress = Progress(digest, answers, events, ClickCounts.from_bytes(kept[_HEADER.size :]))
            self.progress = self._saved = progress

    def save(self) -> None:
        if (progress := self.progress) is not self._saved:
            self.store.save_checkpoint(_CHECKPOINT, _HEADER.pack(*progress[:3]) + progress.counts.to_bytes())
            self._saved = progress

    def read(self, kinds: Sequence[EventKinds], going_on: Callable[[], bool] = lambda: True) -> None:
        """Up to the end of the logs. `going_on` is asked between parts."""
        self.resume(kinds)
        parts = scan(self.store.database, schema.events, *_EVENT, after=self.progress.events)
        # The answers are read after the end of the events is fixed, so no click precedes its impression.
        events: pl.DataFrame | None = next(parts)
        for answers in scan(self.store.database, schema.answers, *_ANSWER, after=self.progress.answers):
            if not going_on():
                return
            if len(answers):
                shown, members = _impressions(answers)
                counts = self.progress.counts.plus(
                    shown.with_columns(shown=1.0, before=0.0, after=0.0), members
                )
                self.progress = self.progress._replace(answers=answers["seq"][-1], counts=counts)
        while events is not None and going_on():
            if len(events):
                counts = self._with_events(events, kinds)
                self.progress = self.progress._replace(events=events["seq"][-1], counts=counts)
            events = next(parts, None)

    def _with_events(self, events: pl.DataFrame, kinds: Sequence[EventKinds]) -> ClickCounts:
        counts, read, last = self.progress.counts, self.progress.events, events["seq"][-1]
        if len(unprompted := events.filter(pl.col("answer").is_null())):
            opinions = _weighed(unprompted, kinds).select("item", unprompted=pl.col("weight").sign())
            counts = counts.plus_unprompted(opinions)
        if not (ids := events["answer"].drop_nulls().unique().to_list()):
            return counts
        # The reward of an impression is the sum of the weights of its kinds of event, and at least 0.
        known = self._rows(schema.events, "answer", ids, "seq", *_EVENT).filter(pl.col("seq") <= last)
        known = _weighed(known.sort("seq"), kinds)

        def reward(among: pl.Expr) -> pl.Expr:
            latest = pl.col("event").filter(among).is_last_distinct()
            return pl.col("weight").filter(among).filter(latest).sum().clip(0)

        rewards = known.group_by("answer", "item").agg(
            before=reward(pl.col("seq") <= read), after=reward(pl.col("seq") <= last)
        )
        for page in self.store.database.pages(ids):  # answers are large
            shown, members = _impressions(self._rows(schema.answers, "id", page, *_ANSWER))
            counts = counts.plus(shown.join(rewards, ["answer", "item"]).with_columns(shown=0.0), members)
        return counts

    def _rows(self, table: sa.Table, key: str, ids: Sequence[str], *names: str) -> pl.DataFrame:
        database, types = self.store.database, {name: table.c[name].type.python_type for name in names}
        query = sa.select(*(table.c[name] for name in names))
        query = query.where(table.c[key].in_(sa.bindparam("ids", expanding=True)))
        rows = [tuple(row.values()) for page in database.pages(ids) for row in database.rows(query, ids=page)]
        return pl.DataFrame(rows, types, orient="row")


def _weighed(events: pl.DataFrame, kinds: Sequence[EventKinds]) -> pl.DataFrame:
    """With a column `weight`, by the first version that knows the kind."""

    def weight(kind: str, rating: float | None) -> float:
        return next((each for each in kinds if each.names.find(kind)), kinds[0]).weight(kind, rating)

    distinct = events.select("event", "rating").unique()
    weights = distinct.with_columns(
        weight=pl.Series([weight(*row) for row in distinct.rows()], dtype=pl.Float64)
    )
    return events.join(weights, ["event", "rating"], nulls_equal=True, maintain_order="left")


def _impressions(answers: pl.DataFrame) -> tuple[pl.DataFrame, list[dict[str, float]]]:
    """A row for each shown item, and the distinct sets of stereotypes, to which its `person` points.

    An item without a prior, as in a refreshed list, teaches nothing.
    """
    sets = answers["stereotypes"].unique()
    lists = answers.select(
        answer="id",
        person=codes_in(sets, answers["stereotypes"]),
        item=pl.col("items").str.json_decode(pl.List(pl.String)),
        score=pl.col("details").str.extract(r'^\{"priors":(\[[^\]]*\])').str.json_decode(pl.List(pl.Float64)),
    ).filter(pl.col("score").list.len() > 0)
    places = pl.int_ranges(pl.col("item").list.len())
    shown = lists.with_columns(position=places).explode("item", "score", "position").drop_nulls("score")
    return shown, list(map(from_json, sets.to_list()))
