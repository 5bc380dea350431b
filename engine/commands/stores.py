"""The store, as every command takes it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from . import options

if TYPE_CHECKING:
    from ..store import Store


def option(help: str, required: bool = False) -> Callable[[options.Command], options.Command]:
    """Adds --store. It is text, since a path would mangle a URL."""
    return click.option("--store", metavar="FILE|URL", required=required, help=help)


def need_libraries() -> None:
    options.need_extra("serve", "sqlalchemy", "alembic")


def opened(location: str) -> "Store":
    """A store that exists. It is closed when the command ends."""
    need_libraries()
    from ..store import Store

    return click.get_current_context().with_resource(Store(location, create=False))
