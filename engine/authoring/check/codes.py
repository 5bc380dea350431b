"""The stable codes of findings, in the order of the report."""

from typing import Literal, NamedTuple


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
    "idle-ban": Code("warning"),
    "unmatched": Code("warning"),
    "data": Code("warning"),
    "empty-test": Code("warning"),
    "gave-up": Code("warning"),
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
