"""The report on a store: each version's and each stereotype's rates, and which version is better."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..metrics.sequential import SequentialSettings, difference_of_rates
from .outcomes import VERSION, Outcomes

Row = Mapping[str, Any]
Outcome = Literal["A", "B", "mixed", "unclear"]


@dataclass(frozen=True)
class EventRate:
    count: int  # of events
    answers: int  # with at least one
    rate: float  # their share of all answers


@dataclass(frozen=True)
class VersionRates:
    """One knowledge base, for as long as it served alone or against one rival."""

    variant: str | None
    knowledge: str
    rival: str | None
    revision: str  # the latest
    first: str
    last: str
    people: int
    answers: int
    events: dict[str, EventRate]
    stereotypes: list["StereotypeRates"]


@dataclass(frozen=True)
class StereotypeRates:
    stereotype: str | None  # None for people whom none fits
    answers: int
    events: dict[str, EventRate]


@dataclass(frozen=True)
class RateDifference:
    """B's rate of one kind of event less A's, with its bounds if there are people enough."""

    event: str
    a: float
    b: float
    low: float | None
    high: float | None
    better: Literal["A", "B"] | None

    def __str__(self) -> str:
        ahead, behind = (self.a, self.b) if self.better == "A" else (self.b, self.a)
        return f"{self.event} follows {ahead:.1%} of {self.better}'s answers against {behind:.1%}"


@dataclass(frozen=True)
class VersionComparison:
    a: str  # the hash of the knowledge
    b: str
    outcome: Outcome
    verdict: str
    differences: list[RateDifference]


@dataclass(frozen=True)
class StoreReport:
    verdict: str
    outcome: Outcome | None  # None if the latest version has no rival
    answers: int
    versions: list[VersionRates]  # the latest first
    comparisons: list[VersionComparison]
    unattributed: dict[str, int]


def store_report(outcomes: Outcomes, weights: Mapping[str, float]) -> StoreReport:
    """`weights` tell which kinds of event are good (above 0) and which bad."""
    rows = outcomes.versions().sort("last", descending=True).to_dicts()
    rounds: dict[tuple[str, str | None], list[Row]] = {}
    for row in rows:
        pair = (row["rival"], row["knowledge"]) if row["variant"] == "B" else (row["knowledge"], row["rival"])
        rounds.setdefault(pair, []).append(row)
    for versions in rounds.values():
        versions.sort(key=lambda row: row["variant"] or "")
    comparisons = [_compare(outcomes, weights, a, b, both) for (a, b), both in rounds.items() if b]
    stereotypes = outcomes.sums_by_stereotype(*VERSION).sort(
        "answers", "stereotype", descending=[True, False]
    )
    by_version = stereotypes.rows_by_key(VERSION, named=True)
    latest = comparisons[0] if rows and rows[0]["rival"] else None
    return StoreReport(
        latest.verdict if latest else _without_rival(rows, comparisons),
        latest.outcome if latest else None,
        len(outcomes.answers),
        [
            _version(row, by_version[tuple(row[name] for name in VERSION)], outcomes.kinds)
            for versions in rounds.values()
            for row in versions
        ],
        comparisons,
        dict(outcomes.unattributed),
    )


def event_rates(sums: Row, kinds: Sequence[str]) -> dict[str, EventRate]:
    return {
        kind: EventRate(sums[f"#{kind}"], sums[f"+{kind}"], sums[f"+{kind}"] / sums["answers"])
        for kind in kinds
    }


def _version(row: Row, stereotypes: Sequence[Row], kinds: Sequence[str]) -> VersionRates:
    return VersionRates(
        **{name: row[name] for name in (*VERSION, "revision", "people", "answers")},
        **{end: row[end].isoformat(timespec="seconds") for end in ("first", "last")},
        events=event_rates(row, kinds),
        stereotypes=[
            StereotypeRates(each["stereotype"], each["answers"], event_rates(each, kinds))
            for each in stereotypes
        ],
    )


def _without_rival(rows: Sequence[Row], comparisons: Sequence[VersionComparison]) -> str:
    if not rows:
        return "No answer has been logged yet."
    if comparisons:
        return f"One version serves now. In the last comparison: {comparisons[0].verdict}"
    return "One version serves, so there is nothing to compare; see --variant of grundy serve."


def _compare(
    outcomes: Outcomes, weights: Mapping[str, float], a: str, b: str, versions: Sequence[Row]
) -> VersionComparison:
    judged = [kind for kind in outcomes.kinds if weights.get(kind, 1)] if len(versions) == 2 else []
    differences = []
    for kind in judged:
        first, second = (outcomes.trials(version, kind) for version in versions)
        bounds = difference_of_rates(first, second, len(judged))
        low, high = bounds or (None, None)
        is_clear = bounds is not None and not bounds.low <= 0 <= bounds.high
        favours_b = (second.rate > first.rate) == (weights.get(kind, 1) > 0)
        better: Literal["A", "B"] = "B" if favours_b else "A"
        differences.append(
            RateDifference(kind, first.rate, second.rate, low, high, better if is_clear else None)
        )
    return VersionComparison(a, b, *_verdict(differences), differences)


def _verdict(differences: Sequence[RateDifference]) -> tuple[Outcome, str]:
    settings = SequentialSettings()
    if not differences or differences[0].low is None:
        return "unclear", (
            f"Too early to tell: each version needs {settings.fewest_people} people. "
            'Those with the same profile and no "user" or "visitor" count as one.'
        )
    clear = [each for each in differences if each.better]
    winners = {each.better for each in clear if each.better}
    shown = "; ".join(map(str, clear))
    sure = f"({1 - settings.error_rate:.0%} sure, however often you look)"
    if not winners:
        return "unclear", "No clear difference between A and B yet."
    if len(winners) > 1:
        return "mixed", f"Each version is better at something: {shown} {sure}."
    (winner,) = winners
    return winner, f"{winner} is better: {shown} {sure}."
