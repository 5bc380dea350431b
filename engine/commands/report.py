"""grundy report"""

import time
from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from ..text import counted, listing
from . import options, stores
from .terminal import show, show_json, show_table

if TYPE_CHECKING:
    from ..store.report import EventRate, RateDifference, StoreReport, VersionRates

VERSIONS_SHOWN = 10


@click.command()
@click.argument("kb")
@stores.option("Where the answers and events are.", required=True)
@click.option(
    "--days", type=click.FloatRange(0, min_open=True), help="Only the answers of so many last days."
)
@options.as_json
def command(kb: str, store: str, days: float | None, as_json: bool) -> None:
    """Show what followed the answers, by version and by stereotype, and which version is better.

    The `feedback` of KB tells which events are good and which are bad.
    """
    from ..frames.loading import load_knowledge

    knowledge, opened = load_knowledge(kb), stores.opened(store)
    from ..store.outcomes import read_outcomes
    from ..store.report import store_report

    since = time.time() - days * 86_400 if days else 0
    outcomes = read_outcomes(opened, list(knowledge.feedback), since)
    report = store_report(outcomes, {**opened.weights(), **knowledge.feedback})
    if as_json:
        show_json(asdict(report))
    else:
        _show(report, list(outcomes.kinds))


def _show(report: "StoreReport", kinds: list[str]) -> None:
    show(report.verdict)
    if report.comparisons and (differences := report.comparisons[0].differences):
        show("")
        show_table(("event", "A", "B", "B less A, in points", "better"), map(_difference, differences))
    if versions := report.versions[:VERSIONS_SHOWN]:
        show("")
        headers = ("version", "from", "to", "people", "answers", *kinds)
        show_table(headers, map(_version, versions), "By version")
        if older := len(report.versions) - len(versions):
            show(f"--json has {counted(older, 'older version')} too.")
        latest = [each for each in versions[:2] if {each.knowledge, each.rival} == _pair(versions[0])]
        rows = [
            (each.stereotype or "(none)", _name(version), f"{each.answers:,}", *_rates(each.events))
            for version in latest
            for each in version.stereotypes
        ]
        order = list(dict.fromkeys(row[0] for row in rows))
        show("")
        rows.sort(key=lambda row: order.index(row[0]))
        show_table(("stereotype", "version", "answers", *kinds), rows, "By stereotype")
        show("\nA rate is the share of answers with such an event; the number of events is in brackets.")
    if report.unattributed:
        counts = listing(f"{count:,} {kind}" for kind, count in report.unattributed.items())
        show(f"Not counted, since they name no answer or one that has expired: {counts}.")


def _pair(version: "VersionRates") -> set[str | None]:
    return {version.knowledge, version.rival}


def _name(version: "VersionRates") -> str:
    return f"{version.variant or ''} {version.knowledge[:8]}".strip()


def _rates(events: Mapping[str, "EventRate"]) -> list[str]:
    return [f"{each.rate:.1%} ({each.count:,})" for each in events.values()]


def _version(version: "VersionRates") -> tuple[str, ...]:
    counts = f"{version.people:,}", f"{version.answers:,}"
    return _name(version), version.first[:10], version.last[:10], *counts, *_rates(version.events)


def _difference(each: "RateDifference") -> tuple[str, ...]:
    size = f"{100 * (each.b - each.a):+.1f}"
    if each.low is not None and each.high is not None:
        size += f" (from {100 * each.low:+.1f} to {100 * each.high:+.1f})"
    return each.event, f"{each.a:.1%}", f"{each.b:.1%}", size, each.better or "unclear"
