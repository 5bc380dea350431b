"""The stable codes of findings, in the order of the report, and how a finding is made."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from ...errors import Problem
from ...frames.knowledge import Knowledge
from ...frames.nodes import Path


class Code(NamedTuple):
    severity: Literal["warning", "note"]
    owners: int | None = 1  # how many of the stereotypes that a finding names may accept it; None: all


CODES = {
    "never-true": Code("warning"),
    "never-active": Code("warning"),
    "always-excluded": Code("warning"),
    "never-counts": Code("warning"),
    "inherited-loses": Code("warning", 2),
    "tie": Code("warning", None),
    "unheeded-answer": Code("warning"),
    "withheld": Code("warning"),
    "idle-ban": Code("warning"),
    "unmatched": Code("warning"),
    "data": Code("warning"),
    "empty-test": Code("warning"),
    "gave-up": Code("warning"),
    "inexact": Code("note"),
    "nobody-fits": Code("note"),
    "ban-until-known": Code("note"),
    "weaker-override": Code("note", 2),
    "tied-ratings": Code("note", None),
    "same-triggers": Code("note", None),
    "band-gap": Code("note"),
    "not-in-catalogue": Code("note"),
    "catalogue": Code("note"),
    "unused": Code("note"),
}


def finding(
    knowledge: Knowledge,
    code: str,
    path: Path,
    message: str,
    hint: str = "",
    stereotypes: Iterable[str] = (),
    example: Mapping[str, object] | None = None,
) -> Problem:
    """A problem at a path of the YAML. It names `stereotypes`, and then the one that `path` lies in."""
    own = [str(path[1])] if path[0] == "stereotypes" and len(path) > 1 else []
    place = knowledge.source.place(path, key=isinstance(path[-1], str) and path[-1] != "when")
    named = tuple(dict.fromkeys([*stereotypes, *own]))
    return Problem(code, place, message, hint, CODES[code].severity, named, example)
