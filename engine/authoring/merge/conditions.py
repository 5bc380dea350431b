"""Telling whether experts' conditions are the same, and carrying one over with its meaning."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field, replace
from itertools import count

from ...frames.conditions import Atom, Condition, Fits, IsKnown, Junction, Not, Reference, attributes_in
from ...frames.knowledge import Stereotype
from ...frames.scalars import Names
from ...text import fold, fold_name
from ..writing import in_backticks
from .voting import Expert


def meaning(condition: Condition) -> Hashable:
    """A key that is equal where conditions differ only in spelling, order, or the names of lists."""
    match condition:
        case Atom() | IsKnown():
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

    def written_out(reference: Reference) -> str | None:
        return f"[{', '.join(expert.knowledge.lists[reference.name])}]" if reference.kind == "list" else None

    return " | ".join(_rewritten(each.when, written_out) for each in stereotype.triggers) or "none"


def _rewritten(condition: Condition, replacement: Callable[[Reference], str | None]) -> str:
    """Its text on one line, with each reference replaced, unless its replacement is None."""
    pieces, end = [], 0
    for reference in sorted(condition.references, key=lambda each: each.start):
        if (text := replacement(reference)) is not None:
            pieces += [condition.source[end : reference.start], text]
            end = reference.stop
    return " ".join("".join([*pieces, condition.source[end:]]).split())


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

        def replacement(reference: Reference) -> str | None:
            if reference.kind == "list":
                return in_backticks(self._listed(expert, reference.name))
            if fold_name(reference.name) in self.stereotypes and not exactly:
                return None
            triggers = knowledge.stereotypes[reference.name].triggers
            either = " or ".join(self.carried(expert, each.when, exactly) for each in triggers)
            return f"({either or 'not always'})"

        return _rewritten(condition, replacement)

    def _listed(self, expert: Expert, name: str) -> str:
        """A list whose name is taken by a different one gets the expert's name too."""
        members, names = expert.knowledge.lists[name], Names(self.lists, "a list")
        for number in count():
            option = f"{name}_{expert.name}_{number}".removesuffix("_1") if number else name
            option = names.find(option) or option.replace("`", "")
            if set(map(fold, self.lists.setdefault(option, list(members)))) == set(map(fold, members)):
                break
        return option
