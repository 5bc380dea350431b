"""grundy serve"""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..files import read_text
from ..service.settings import VISITORS, ServerSettings
from ..text import counted, listing, quote
from . import inputs, options, stores
from .terminal import say

if TYPE_CHECKING:
    from ..api.knowledge_base import LoadOptions

SHORTEST_TOKEN = 16
_MAKE_ONE = 'make one with: python -c "import secrets; print(secrets.token_urlsafe())"'


@click.command()
@click.argument("kb")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=8000, show_default=True, help="0 picks a free one."
)
@click.option(
    "--host",
    default="127.0.0.1",
    show_default=True,
    help="Any other than loopback needs a token, or --public.",
)
@click.option(
    "--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="How many processes."
)
@click.option(
    "--token-file",
    type=options.FILE,
    metavar="FILE",
    help="Holds the token that callers must send. Or set GRUNDY_TOKEN.",
)
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name by which this server is reached.")
@click.option(
    "--allow-origin", multiple=True, metavar="URL", help="Another site whose pages may call, or embed /ask."
)
@click.option("--public", is_flag=True, help="Open the visitors' page, /ask, to anybody; close all else.")
@click.option(
    "--rate-limit",
    type=click.IntRange(1),
    metavar="N",
    help=f"With --public: requests a minute from one address.  [default: {VISITORS.per_minute}]",
)
@stores.option("Keep answers, events and changes in this SQLite file or PostgreSQL database.")
@click.option(
    "--variant", metavar="KB", help="Give half of the people this knowledge base. It needs --store."
)
@click.option(
    "--keep-days",
    type=click.FloatRange(0, 100_000, min_open=True),
    metavar="DAYS",
    help="How long the store keeps an answer.  [default: 90]",
)
@inputs.tables("items", "users", "ratings", "events")
def command(
    kb: str,
    port: int,
    host: str,
    workers: int,
    token_file: Path | None,
    allow_host: tuple[str, ...],
    allow_origin: tuple[str, ...],
    public: bool,
    rate_limit: int | None,
    store: str | None,
    variant: str | None,
    keep_days: float | None,
    tables: "LoadOptions",
) -> None:
    """Serve an HTTP API for programs, a live page for experts, and a consultation for visitors.

    Saving the YAML or a table reloads it. A broken edit leaves the last good knowledge in service.
    """
    names, origins = tuple(map(_name, allow_host)), tuple(map(_origin, allow_origin))
    settings = ServerSettings(kb, tables, host, _token(token_file), names, origins, store, variant, keep_days)
    settings = replace(settings, public=public, per_minute=rate_limit or VISITORS.per_minute)
    if rate_limit and not public:
        raise click.UsageError("--rate-limit needs --public")
    if store is None and (variant or keep_days):
        raise click.UsageError(
            f"{'--variant' if variant else '--keep-days'} needs --store, such as --store shop.db"
        )
    if not (settings.local or settings.token or public):
        raise click.UsageError(
            f"other machines can reach {quote(host)}, so it needs a token in GRUNDY_TOKEN or --token-file; "
            + _MAKE_ONE
        )
    options.need_extra("serve", "fastapi", "uvicorn", "orjson", "prometheus_client", "sqlalchemy", "alembic")
    from ..api.reloading import Reloader
    from ..consultation.wording import lacks_words
    from ..service import server

    reloader = Reloader(kb, tables)
    inputs.mention_catalogue(base := reloader.snapshot.kb)
    backend = server.open_backend(reloader, settings)
    url = server.address(listener := server.listen(host, port))
    say(f"Serving {base.name} ({counted(len(base.knowledge.stereotypes), 'stereotype')}) at {url}")
    home = reloader.watcher.home
    use = "Only /ask is open to all." if public else "Open that in a browser. Programs POST to /v1/infer."
    say(f"{use} Saving {home} reloads; Ctrl-C stops.")
    say(f"Visitors are consulted at {url}/ask")
    asked = (each.attribute for each in base.session().questions())
    if unworded := [each.name for each in asked if each and lacks_words(each)]:
        say(f'note: visitors are not asked about {listing(unworded, "or")}, for want of an "ask"')
    if backend:
        database = backend.live.store.database
        say(f"Answers are kept in {database.name} for {database.settings.keep_days:g} days.")
    if variant:
        say(f"Half of the people get {variant} (variant B); grundy report compares the two.")
    server.serve(reloader, settings, listener, workers, backend)


def _token(file: Path | None) -> str | None:
    written = read_text(file, 2**20) if file else os.environ.get("GRUNDY_TOKEN")
    if written is not None and not re.fullmatch(rf"[!-~]{{{SHORTEST_TOKEN},1000}}", written.strip()):
        raise click.UsageError(
            f"the token in {file or 'GRUNDY_TOKEN'} must be {SHORTEST_TOKEN} or more ASCII characters "
            f"without spaces; {_MAKE_ONE}"
        )
    return written and written.strip()


def _name(written: str) -> str:
    if not (match := re.fullmatch(r"([\w.-]+)(:\d+)?", written)):
        raise click.BadParameter(
            f"{quote(written)} is not a name such as api.example.org", param_hint="--allow-host"
        )
    return match[1]


def _origin(written: str) -> str:
    if not re.fullmatch(r"https?://[\w.:\[\]-]+/?", written.lower()):
        raise click.BadParameter(
            f"{quote(written)} is not a site such as https://shop.example.org", param_hint="--allow-origin"
        )
    return written.lower().rstrip("/")
