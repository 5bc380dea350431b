"""A store as a log to learn from: what was shown to whom, and what followed."""

import polars as pl
from pydantic_core import from_json

from . import schema
from .answers import ID_LENGTH
from .frames import as_moment, cell_columns, scan
from .store import Store

SHOWN = "shown"  # the event of an item that nothing followed
_NEEDED = ("user", "item", "event")


def impression_log(store: Store) -> pl.DataFrame:
    """A row for each event, and one with the event `shown` for each shown item that had none; by time.

    The columns are user, item, event, rating (if there is any), position (from 1), answer and time, and then
    one for each key of the profile as it was at that time. An attribute named like one of the last four takes
    its place. Somebody without a name is the visitor, or else is a user of their own at each visit.
    """
    events = _read(store, "events", "time", "answer", "user_id", "item", "event", "rating")
    answers = _read(store, "answers", "id", "time", "user_id", "visitor", "items", "profile")
    reporters = events.drop_nulls("user_id").group_by(id="answer").agg(reporter=pl.last("user_id"))
    answers = answers.join(reporters, "id", "left", maintain_order="left").select(
        "time",
        pl.col("profile").cast(pl.Categorical),
        answer="id",
        user=pl.coalesce("user_id", "reporter", "visitor-" + pl.col("visitor"), "visit-" + pl.col("id")),
        item=pl.col("items").str.json_decode(pl.List(pl.String)),
    )
    shown = answers.with_columns(position=pl.int_ranges(1, pl.col("item").list.len() + 1, dtype=pl.Int16))
    shown = shown.filter(pl.col("item").list.len() > 0).explode("item", "position")
    if (answers["answer"].str.len_bytes() > ID_LENGTH).any():
        shown = shown.filter(pl.struct(pl.col("answer").str.head(ID_LENGTH), "item").is_first_distinct())
    pair = ["answer", "item"]
    followed = shown.join(events.drop("user_id"), pair, "left", suffix="_event", maintain_order="left_right")
    followed = followed.with_columns(
        pl.col("event").fill_null(SHOWN), time=pl.coalesce("time_event", "time")
    ).drop("time_event")
    loose = events.join(answers, "answer", "anti").drop_nulls("user_id").rename({"user_id": "user"})
    log = pl.concat([followed, _with_nearest_profile(store, loose, answers)], how="diagonal")
    log = log.sort("time", maintain_order=True)
    rated = ["rating"] if log["rating"].count() else []
    return log.select(*_NEEDED, *rated, "position", "answer", as_moment("time")).with_columns(
        _attributes(log["profile"])
    )


def _read(store: Store, table: str, *names: str) -> pl.DataFrame:
    return pl.concat(scan(store.database, getattr(schema, table), *names)).drop("seq")


def _with_nearest_profile(store: Store, events: pl.DataFrame, answers: pl.DataFrame) -> pl.DataFrame:
    """Events that have no answer get the profile of the user's answer nearest in time, or the stored one."""
    stored = _read(store, "users", "id", "cells").select(user="id", stored="cells")
    profiles = answers.select("user", "time", "profile").sort("time")
    return (
        events.sort("time", maintain_order=True)
        .join_asof(profiles, on="time", by="user", strategy="nearest", check_sortedness=False)
        .join(stored, "user", "left", maintain_order="left")
        .with_columns(profile=pl.coalesce("profile", pl.col("stored").cast(pl.Categorical)))
        .drop("stored")
    )


def _attributes(profiles: pl.Series) -> list[pl.Series]:
    """Each distinct profile is parsed once."""
    distinct = profiles.drop_nulls().unique(maintain_order=True)
    rows = profiles.to_physical().replace_strict(
        distinct.to_physical(), pl.int_range(len(distinct), eager=True), default=None, return_dtype=pl.Int64
    )
    columns = cell_columns([from_json(each) for each in distinct])
    return [each.gather(rows) for each in columns if each.name not in (*_NEEDED, "history")]
