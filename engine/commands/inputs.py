"""The knowledge base and the person, as every command takes them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ..errors import InputError
from ..text import listing, quote
from . import options
from .options import Command
from .terminal import say

if TYPE_CHECKING:
    from ..api.knowledge_base import KnowledgeBase
    from ..frames.knowledge import Knowledge

_TABLES = {
    "items": "The catalogue: an id, an optional name, and a column per facet.",
    "users": "People: an id, and a column per attribute.",
    "ratings": "What users thought of items: user, item, rating.",
    "events": "What users did: user, event.",
}


def tables(*roles: str, besides: Collection[str] = ()) -> Callable[[Command], Command]:
    """Adds --data, an option per role, and those on how to read tables, `besides` any that the command has.

    The command gets `tables`, the keywords of `load`.
    """
    names = [*(["scale", "like"] if "ratings" in roles else []), "separator", "header", "encoding"]
    declared = {name: options.DECLARATIONS[name] for name in names if name not in besides}
    helps = {"data": "Where the files under data: are.", **{role: _TABLES[role] for role in roles}}
    if "ratings" in roles:
        helps["fitted"] = "What grundy fit saved; it stands in for the ratings."

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(*first: Any, **given: Any) -> None:
            keys = [*helps, *declared]
            command(*first, tables={key: given.pop(key) for key in keys}, **given)

        added = [
            click.option(
                f"--{key}", type=options.FILE, metavar="FOLDER" if key == "data" else "FILE", help=text
            )
            for key, text in helps.items()
        ]
        for option in reversed([*added, *declared.values()]):
            option(gathered)
        return gathered

    return decorate


def is_knowledge(source: Path) -> bool:
    """As opposed to ratings or a saved model."""
    from ..frames.source import bundled_names

    is_bundled = not source.is_file() and str(source) in bundled_names()
    return is_bundled or source.is_dir() or source.suffix.lower() in (".yaml", ".yml")


@dataclass(frozen=True)
class PersonOptions:
    """--profile, --user and --set."""

    file: Path | None
    user: str | None
    settings: tuple[str, ...]

    def profile(self, kb: "KnowledgeBase") -> dict[str, Any]:
        from ..frames.profile_file import history_in_words, read_profile_file

        profile = read_profile_file(self.file, kb.reader) if self.file else {}
        if (words := history_in_words(profile.get("history"))) and kb.has_items and not kb.advice.scale.known:
            profile["history"] = words
            say("warning: no scale is declared, so the history is read as version 0.1.0 meant it")
        if self.user is not None:
            profile["user"] = kb.profile({"user": self.user}).user
        for written, _, value in (setting.partition("=") for setting in self.settings):
            _set(kb, profile, written, value)
        if (user := kb.reader.read(profile).user) and kb.users.has_table and not kb.has_items:
            mention_unknown((), kb.users.absent([user]))  # with items, it is sought in the ratings too
        return profile


def person(command: Command) -> Command:
    """Adds --profile, --user and --set. The command gets `person`, a PersonOptions."""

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
        command(person=PersonOptions(profile, user, settings), **given)

    return gathered


def _set(kb: "KnowledgeBase", profile: dict[str, Any], written: str, value: str) -> None:
    key, *inner = [written] if kb.reader.keys.find(written) else written.split(".", 2)
    key = kb.reader.key(key)
    path = [key, ".".join(inner)] if key == "history" and inner else [key, *inner]
    if inner and len(path) != {"prefers": 3, "history": 2}.get(key):
        raise InputError(f"--set {written}: write age=27, prefers.FACET.VALUE=1 or history.ITEM=5", key)
    for step in path[:-1]:
        profile[step] = profile.get(step) or {}
        if not isinstance(profile := profile[step], dict):
            raise InputError(f"--set {written}: {key} is a plain list already, so it takes no ratings", key)
    profile[path[-1]] = value


def knowledge_of(source: str | Path) -> "Knowledge":
    """Read once for the running command, whose check of its output may need it too."""
    from ..frames.loading import load_knowledge

    read: dict[Path, Knowledge] = click.get_current_context().meta.setdefault("grundy.knowledge", {})
    if Path(source) not in read:
        read[Path(source)] = load_knowledge(source)
    return read[Path(source)]


def load(source: str | Path, keywords: Mapping[str, object]) -> "KnowledgeBase":
    """As `grundy.load`."""
    from ..advice.data import Data
    from ..api.knowledge_base import KnowledgeBase

    return KnowledgeBase(Data(knowledge_of(source)).replacing(**keywords))


def mention_catalogue(kb: "KnowledgeBase") -> None:
    """Reads the tables, so that a fault in them shows before any question, and says what was left unused."""
    for note in [*(kb.catalogue.notes if kb.catalogue else ()), *(kb.advice.notes if kb.has_items else ())]:
        say(f"note: {note}")


def need_items(kb: "KnowledgeBase") -> None:
    if not kb.has_items:
        raise InputError(f"{kb.name} has no items to offer; give a catalogue with --items, or --ratings")
    mention_catalogue(kb)


def mention_unknown(items: Sequence[str], users: Sequence[str | None]) -> None:
    """`items` are the ids that are no item; `users` are ids that no table has."""
    if any(users):
        named = listing(map(quote, users), "or", most=6)
        say(f"warning: user: the users table has no {named}, so nothing stored about them is used")
    if items:
        named = listing(map(quote, items), "or", most=6)
        say(f"warning: there is no item {named}, so that is left out")
