"""Options that mean the same in every command."""

import re
from collections.abc import Callable
from functools import wraps
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from ..errors import InputError

Command = Callable[..., None]
FILE = click.Path(path_type=Path)

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
force = click.option("--force", is_flag=True, help="Overwrite the output if it exists.")


def _scale(_context: click.Context, _option: click.Parameter, written: str | None) -> object:
    if written is None or written.lower() in ("counts", "likes"):
        return written and written.lower()
    ends = re.fullmatch(r"\[?(-?\d+(?:\.\d+)?) *(?:[-,: ]|\.\.|to) *(-?\d+(?:\.\d+)?)\]?", written)
    if not ends or float(ends[1]) >= float(ends[2]):
        raise click.BadParameter(
            "give the lowest rating and then the highest, as in --scale 1 5; or counts, or likes"
        )
    return float(ends[1]), float(ends[2])


def with_scale_joined(arguments: list[str]) -> list[str]:
    """`--scale 1 5` as `--scale "1 5"`: Click has no option that takes either one word or two."""
    for at in reversed(range(len(arguments) - 2)):
        ends = " ".join(arguments[at + 1 : at + 3])
        if arguments[at] == "--scale" and re.fullmatch(r"-?[\d.]*\d -?[\d.]+", ends) and ".." not in ends:
            arguments = [*arguments[: at + 1], ends, *arguments[at + 3 :]]
    return arguments


def _pairs(
    _context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, object] | None:
    pairs = [pair.rpartition("=") for each in given for pair in re.findall(r"[^=]*=[^,]*,?|.+", each)]
    read = float if option.name == "feedback" else str
    try:
        if all(key for key, _, _ in pairs):
            return {key.strip(): read(value.strip(", ")) for key, _, value in pairs} or None
    except ValueError:
        pass
    raise click.BadParameter(f"write it as {option.metavar}")


def _names(_context: click.Context, _option: click.Parameter, written: str | None) -> list[str] | None:
    return [name.strip() for name in written.split(",")] if written else None


#: What can be declared about a table, by the keyword of `read_ratings` that each option sets.
DECLARATIONS = {
    name: click.option(f"--{name}", **details)
    for name, details in dict[str, dict[str, Any]](
        scale={
            "callback": _scale,
            "metavar": "LOW HIGH",
            "help": "The ends of the rating scale; or counts, or likes.",
        },
        like={"type": float, "metavar": "RATING", "help": "The lowest rating that is a like."},
        feedback={
            "callback": _pairs,
            "multiple": True,
            "metavar": "KIND=WEIGHT,…",
            "help": "For a log of events, as in buy=1,shown=0.",
        },
        columns={
            "callback": _names,
            "metavar": "A,B,…",
            "help": "The ratings' columns, if they have no header.",
        },
        rename={
            "callback": _pairs,
            "multiple": True,
            "metavar": "OLD=NEW,…",
            "help": "Rename columns of the ratings.",
        },
        separator={"metavar": "SIGN", "help": "Between the cells of the files given; or tab, or space."},
        header={
            "type": click.IntRange(0, 1000),
            "metavar": "ROW",
            "help": "The header's row in the files given; 0 for none.",
        },
        encoding={"help": "The tables' encoding, if not UTF-8, UTF-16 or Windows-1252."},
    ).items()
}
encoding, scale = DECLARATIONS["encoding"], DECLARATIONS["scale"]


def declarations(*names: str) -> Callable[[Command], Command]:
    """Adds these DECLARATIONS, or all. The command gets `declared`, the keywords of those given."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gathered(*first: object, **given: object) -> None:
            values = {name: given.pop(name) for name in names or DECLARATIONS}
            command(*first, declared={key: each for key, each in values.items() if each is not None}, **given)

        for name in reversed(names or DECLARATIONS):
            DECLARATIONS[name](gathered)
        return gathered

    return decorate


def need_extra(extra: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(
            f'this needs the extra "{extra}"; in the folder that holds Grundy\'s pyproject.toml, run: '
            f'pip install ".[{extra}]"'
        )
