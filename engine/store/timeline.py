"""Answers and events over time, by version and by stereotype."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import polars as pl

from .outcomes import Outcomes

UNITS = {"minute": 60, "hour": 3600, "day": 86_400, "week": 7 * 86_400}  # in seconds
MOST_PERIODS = 120  # more would be thinner than a chart can show


@dataclass(frozen=True)
class AnswerSeries:
    """For each period: the answers, and by kind of event those that it followed."""

    name: str | None
    answers: list[int]
    followed: dict[str, list[int]]


@dataclass(frozen=True)
class Timeline:
    unit: str
    periods: list[str]  # when each begins
    versions: list[AnswerSeries]  # A, which is also a version that served alone; and B
    stereotypes: list[AnswerSeries]  # the commonest first; None for people whom none fits


def timeline(outcomes: Outcomes, since: float) -> Timeline:
    """Of the answers from the time `since` on, in the finest unit that fits their span."""
    outcomes = replace(outcomes, answers=outcomes.answers.filter(pl.col("time") >= since))
    if outcomes.answers.is_empty():
        return Timeline("day", [], [], [])
    start, end = outcomes.answers.select(start=pl.min("time"), end=pl.max("time")).row(0)
    unit = next((name for name, seconds in UNITS.items() if end - start < seconds * MOST_PERIODS), "week")
    numbers = range(int(start // UNITS[unit]), int(end // UNITS[unit]) + 1)
    period = ((pl.col("time") // UNITS[unit]).cast(pl.Int64) - numbers.start).alias("period")
    by_version = outcomes.sums(pl.col("variant").cast(pl.String).fill_null("A"), period)
    versions = _series(by_version, "variant", len(numbers), outcomes.kinds)
    stereotypes = _series(outcomes.sums_by_stereotype(period), "stereotype", len(numbers), outcomes.kinds)
    return Timeline(
        unit,
        [datetime.fromtimestamp(number * UNITS[unit], UTC).isoformat() for number in numbers],
        sorted(versions, key=lambda each: each.name or ""),
        sorted(stereotypes, key=lambda each: (-sum(each.answers), each.name or "")),
    )


def _series(sums: pl.DataFrame, key: str, periods: int, kinds: Sequence[str]) -> list[AnswerSeries]:
    def filled(part: pl.DataFrame, column: str) -> list[int]:
        return pl.zeros(periods, pl.Int64, eager=True).scatter(part["period"], part[column]).to_list()

    return [
        AnswerSeries(name, filled(part, "answers"), {kind: filled(part, f"+{kind}") for kind in kinds})
        for (name,), part in sums.group_by(key)
    ]
