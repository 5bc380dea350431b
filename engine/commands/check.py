"""grundy check"""

import json
import sys
from contextlib import suppress
from itertools import groupby
from typing import TYPE_CHECKING

import click

from ..errors import Problem
from ..text import counted, listing
from . import inputs, options
from .terminal import console, say, show_json

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions
    from ..authoring.check import CheckReport

MOST_SHOWN = 5  # of one code
_STYLES = {"error": "bold red", "warning": "bold yellow", "note": "bold cyan"}


@click.command("check")
@click.argument("kb")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--watch", is_flag=True, help="Check again on every save, until Ctrl-C.")
@click.option("--all", "everything", is_flag=True, help=f"Show more than {MOST_SHOWN} findings of each kind.")
@inputs.tables("items", "users", "ratings", "events")
@options.as_json
def command(
    kb: str, strict: bool, watch: bool, everything: bool, tables: "LoadOptions", as_json: bool
) -> None:
    """Find mistakes in a knowledge base, each with a person who shows it."""
    from ..authoring.check import check

    def run() -> "CheckReport":
        report = check(kb, **tables)
        if as_json:
            show_json([each.to_dict() for part in (report.findings, report.tables) for each in part])
        else:
            _show_report(report, None if everything else MOST_SHOWN)
        return report

    if not watch:
        sys.exit(1 if run().fails(strict) else 0)
    from ..api.watching import saves

    with suppress(KeyboardInterrupt):
        for _ in saves(kb, tables):
            click.clear()
            run()
            say(f"Watching {kb}. Ctrl-C stops.")


def _show_report(report: "CheckReport", most: int | None) -> None:
    out = console()
    for (severity, code), group in groupby(report.findings, _kind):
        own = list(group)
        shown = own if severity == "error" else own[:most]
        if code:
            out.print(f"{code}: {counted(len(own), severity)}", style=_STYLES[severity])
        for finding in shown:
            out.print(_described(finding), soft_wrap=True)
        if len(own) > len(shown):
            out.print(f"… and {len(own) - len(shown):,} more; --all lists them")
        out.print()
    out.print(_summary(report))
    if report.tables:
        out.print("\nHow the tables were read", style="bold")
    for table in report.tables:
        out.print(str(table), soft_wrap=True)


def _kind(finding: Problem) -> tuple[str, str]:
    return finding.severity, "" if finding.severity == "error" else finding.code


def _described(finding: Problem) -> str:
    if finding.example is None:
        return str(finding)
    return f"{finding}\n      example: {json.dumps(finding.example, ensure_ascii=False)}"


def _summary(report: "CheckReport") -> str:
    counts = {severity: sum(each.severity == severity for each in report.findings) for severity in _STYLES}
    found = listing(counted(count, severity) for severity, count in counts.items() if count)
    return (found or "No problems") + (f"; {len(report.accepted):,} accepted." if report.accepted else ".")
