"""grundy check"""

import sys
from typing import Any

import click

from . import inputs, options
from .terminal import show, show_json


@click.command("check")
@click.argument("kb")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@inputs.tables("items")
@options.as_json
def command(kb: str, strict: bool, tables: dict[str, Any], as_json: bool) -> None:
    """Find mistakes in a knowledge base."""
    from ..authoring.check import check

    report = check(kb, **tables)
    if as_json:
        show_json([finding.to_dict() for finding in report.findings])
    else:
        show("\n".join(map(str, report.findings)) or "No problems.")
    sys.exit(report.fails(strict))
