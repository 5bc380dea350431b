"""Telling whether experts' conditions are the same, and carrying one over with its meaning."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from ...frames.conditions import Atom, Condition, Fits, Junction, Known, Not, attributes_in
from ...frames.knowledge import Stereotype
from ...frames.scalars import Names
from ...text import fold, fold_name
from ..writing import in_backticks
from .voting import Expert

_NAME = r"`[^`]+`|[\w\u0300-\u036f]+"
# Quoted text comes first, so that nothing inside it passes for a reference.
_REFERENCE = re.compile(
    rf"""`[^`]+`|"[^"]*"|'[^']*'|[“„][^“”"]*[”“"]|[‘‚][^‘’']*[’‘']|«[^»]*»
    | \b(?P<sign>(?:in|within)\s+)(?P<list>{_NAME})
    | \bfits\s*\(\s*(?P<fitted>{_NAME}|"[^"]*"|'[^']*')\s*\)""",
    re.VERBOSE | re.IGNORECASE,
)


def meaning(condition: Condition) -> Hashable:
    """A key that is equal where conditions differ only in spelling, order, or the names of lists."""
    match condition:
        case Atom() | Known():
            return replace(condition, attribute=fold_name(condition.attribute))
        case Fits(stereotype):
            return "fits", fold_name(stereotype)
        case Not(operand):
            return "not", meaning(operand)
        case Junction():
            return type(condition).__name__, frozenset(map(meaning, _flattened(condition)))
    return condition


def shown_triggers(expert: Expert, stereotype: Stereotype) -> str:
    """With its lists written out, since the difference may lie in them."""

    def written_out(match: re.Match[str]) -> str:
        name = _list_in(expert, match)
        return f"{match['sign']}[{', '.join(expert.knowledge.lists[name])}]" if name else match[0]

    return " | ".join(_REFERENCE.sub(written_out, each.when.text) for each in stereotype.triggers) or "none"


def _list_in(expert: Expert, match: re.Match[str]) -> str | None:
    return match["list"] and Names(expert.knowledge.used_lists, "a list").find(match["list"].strip("`"))


def _flattened(junction: Junction) -> Iterator[Condition]:
    for part in junction.operands:
        yield from _flattened(part) if isinstance(part, type(junction)) else [part]


@dataclass
class Conditions:
    """What the conditions of the merged knowledge rely on."""

    stereotypes: set[str] = field(default_factory=set)  # those that stay, folded
    lists: dict[str, list[str]] = field(default_factory=dict)
    attributes: set[str] = field(default_factory=set)  # folded

    def carried(self, expert: Expert, condition: Condition, exactly: bool = False) -> str:
        """Its text. A fits(…) of a stereotype that is gone is written out; `exactly`, any fits(…) is."""
        knowledge = expert.knowledge
        self.attributes.update(map(fold_name, attributes_in(condition)))

        def reference(match: re.Match[str]) -> str:
            if match["fitted"] and (name := knowledge.stereotype_names.find(match["fitted"].strip("`\"'"))):
                if fold_name(name) in self.stereotypes and not exactly:
                    return match[0]
                triggers = knowledge.stereotypes[name].triggers
                either = " or ".join(self.carried(expert, each.when, exactly) for each in triggers)
                return f"({either or 'not always'})"
            if name := _list_in(expert, match):
                return match["sign"] + in_backticks(self._listed(expert, name))
            return match[0]

        return _REFERENCE.sub(reference, condition.text)

    def _listed(self, expert: Expert, name: str) -> str:
        """A list whose name is taken by a different one gets the expert's name too."""
        members, names = expert.knowledge.lists[name], Names(self.lists, "a list")
        for number in count():
            option = f"{name}_{expert.name}_{number}".removesuffix("_1") if number else name
            option = names.find(option) or option.replace("`", "")
            if set(map(fold, self.lists.setdefault(option, list(members)))) == set(map(fold, members)):
                break
        return option
