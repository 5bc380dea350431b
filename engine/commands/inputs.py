"""The knowledge base and the person, as every command takes them."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..text import quote
from . import options
from .terminal import say

if TYPE_CHECKING:
    from ..api.knowledge_base import KnowledgeBase

Command = Callable[..., None]
_TABLES = {
    "items": "The catalogue: an id, an optional name, and a column per facet.",
    "users": "People: an id, and a column per attribute.",
    "ratings": "What users thought of items: user, item, rating.",
    "events": "What users did: user, event.",
}


def tables(*roles: str) -> Callable[[Command], Command]:
    """Adds --data, --encoding and an option per role. The command gets `tables`, the keywords of `load`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(**given: Any) -> None:
            command(tables={key: given.pop(key) for key in ("data", "encoding", *roles)}, **given)

        added = [
            click.option(
                "--data", type=options.FILE, metavar="FOLDER", help="Where the files under data: are."
            ),
            *(
                click.option(f"--{role}", type=options.FILE, metavar="FILE", help=_TABLES[role])
                for role in roles
            ),
            options.encoding,
        ]
        for option in reversed(added):
            option(gathered)
        return gathered

    return decorate


def person(command: Command) -> Command:
    """Adds --profile, --user and --set. The command gets `person`, to call with a knowledge base."""

    @click.option("--profile", type=options.FILE, metavar="FILE", help="What is known, as JSON or YAML.")
    @click.option("--user", metavar="ID", help="Somebody in the data.")
    @click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        help="Such as age=27, is=student or prefers.budget.low=1.",
    )
    @wraps(command)
    def gathered(profile: Path | None, user: str | None, settings: tuple[str, ...], **given: Any) -> None:
        if malformed := [setting for setting in settings if "=" not in setting]:
            raise click.BadParameter(
                f"{quote(malformed[0])} is not KEY=VALUE, as in age=27", param_hint="--set"
            )
        command(person=lambda kb: _profile(kb, profile, user, settings), **given)

    return gathered


def _profile(
    kb: "KnowledgeBase", file: Path | None, user: str | None, settings: tuple[str, ...]
) -> dict[str, Any]:
    from ..frames.profile_file import read_profile_file

    profile = read_profile_file(file, kb.reader) if file else {}
    if user is not None:
        profile["user"] = kb.profile({"user": user}).user
    for written, _, value in (setting.partition("=") for setting in settings):
        key, *inner = [written] if kb.reader.keys.find(written) else written.split(".", 2)
        key = kb.reader.key(key)
        if key == "history" and inner:
            inner = [".".join(inner)]
        if inner and len(inner) != {"prefers": 2, "history": 1}.get(key):
            raise InputError(f"--set {written}: write age=27, prefers.FACET.VALUE=1 or history.ITEM=5", key)
        holder = profile
        for step in [key, *inner][:-1]:
            holder[step] = holder.get(step) or {}
            if not isinstance(holder := holder[step], dict):
                raise InputError(
                    f"--set {written}: {key} is a plain list already, so it takes no ratings", key
                )
        holder[[key, *inner][-1]] = value
    return profile


def mention_catalogue(kb: "KnowledgeBase") -> None:
    """Reads the catalogue, so that a fault in it shows before any question, and says what it left unused."""
    for note in kb.requirements.catalogue.notes if kb.requirements else ():
        say(f"note: {note}")
