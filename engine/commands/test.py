"""grundy test"""

import sys
from itertools import groupby
from textwrap import indent
from typing import TYPE_CHECKING

import click

from ..text import counted, listing
from . import inputs, options
from .terminal import show, show_json

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions
    from ..authoring.testing import CoverageItem, TestReport

MOST_SHOWN = 5


@click.command("test")
@click.argument("kb")
@click.option("--all", "everything", is_flag=True, help="List all that no test reaches.")
@inputs.tables("items", "users", "ratings", "events")
@options.as_json
def command(kb: str, everything: bool, tables: "LoadOptions", as_json: bool) -> None:
    """Run the tests that a knowledge base carries."""
    from ..api.knowledge_base import load
    from ..authoring.testing import run_tests

    results = run_tests(load(kb, **tables))
    if as_json:
        show_json(results.to_dict())
    elif results.tests:
        _show_results(results, None if everything else MOST_SHOWN)
    else:
        show('There are no tests. Write some under "tests:", or use: grundy consult KB --save-test NAME')
    sys.exit(0 if results.passed else 1)


def _show_results(results: "TestReport", most: int | None) -> None:
    for test in results.failed:
        show(f"FAILED: {test.name}")
        for failure in test.failures:
            show(indent(str(failure), "  "))
        for line in test.withheld.lines() if test.withheld else ():
            show(f"  {line}")
        show("")
    # An item that cannot be read passes "not_offered" for the wrong reason.
    for test in results.tests:
        if test.passed and test.withheld and test.withheld.unreadable:
            show(f"note: {test.name}\n{indent(str(test.withheld), '  ')}\n")
    _show_unreached("trigger", results.triggers, most)
    _show_unreached("rating", results.ratings, most)
    failed = f", {len(results.failed):,} failed" if results.failed else ""
    show(f"{counted(len(results.tests) - len(results.failed), 'test')} passed{failed}.")


def _show_unreached(noun: str, parts: "tuple[CoverageItem, ...]", most: int | None) -> None:
    if not (unreached := [part for part in parts if not part.reached]):
        return
    show(f"No test reaches {len(unreached):,} of {counted(len(parts), noun)}:")
    groups = [list(own) for _, own in groupby(unreached, lambda part: part.stereotype)]
    for own in groups[:most]:
        texts = listing((f"[{part.text}]" if noun == "trigger" else part.text for part in own), most=len(own))
        show(f"  {own[0].place}: {own[0].stereotype}: {texts}")
    if hidden := len(groups) - len(groups[:most]):
        show(f"  and those of {counted(hidden, 'more stereotype')}; --all lists them")
    show("")
