"""The store, as every command takes it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from . import options
from .outputs import FURTHER_INPUTS
from .terminal import say

if TYPE_CHECKING:
    import polars as pl

    from ..api.knowledge_base import KnowledgeBase
    from ..authoring.stored import StoredLog
    from ..store import Store


def option(help: str, required: bool = False) -> Callable[[options.Command], options.Command]:
    """Adds --store. It is text, since a path would mangle a URL."""
    return click.option("--store", metavar="FILE|URL", required=required, help=help)


def opened(location: str) -> "Store":
    """A store that exists. It is closed when the command ends."""
    options.need_extra("serve", "sqlalchemy", "alembic")
    from ..store import Store

    context = click.get_current_context()
    context.meta.setdefault(FURTHER_INPUTS, []).append(Path(location))
    return context.with_resource(Store(location, create=False))


def read_log(location: str | None, rival: str, given: object, needed: bool = True) -> "StoredLog | None":
    """None without --store. `given` is the value of `rival`, the parameter for a file in its place."""
    if location is not None and given is not None:
        raise click.UsageError(f"give {rival} or --store, not both")
    if location is None:
        if needed and given is None:
            raise click.UsageError(f"Missing {rival}; or give --store")
        return None
    store = opened(location)
    from ..authoring.stored import StoredLog

    return StoredLog.read(store)


def as_feedback(log: "StoredLog", kb: "KnowledgeBase") -> tuple["KnowledgeBase", "pl.DataFrame"]:
    """The knowledge with the store's items, and the log as feedback on it."""
    rows, notes = log.feedback(kb := log.knowledge(kb))
    for note in notes:
        say(f"note: {note}")
    return kb, rows
