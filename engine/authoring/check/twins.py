"""Triggers that are true for the same people, however they are written."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...errors import Problem
from ...frames.conditions import Fits
from ...frames.nodes import Path
from ...text import listing
from ..logic.simulation import Simulation
from .inquiry import Inquiry, finding


def same_triggers(inquiry: Inquiry, literals: Mapping[Path, int]) -> Iterator[Problem]:
    knowledge, paths = inquiry.knowledge, defaultdict(list)
    triggers = (trigger for each in knowledge.stereotypes.values() for trigger in each.triggers)
    borrowed = {trigger.path for trigger in triggers if isinstance(trigger.when, Fits)}  # these cannot drift
    for path in sorted(literals, key=knowledge.source.place):
        if path not in borrowed:
            paths[literals[path]].append((*path, "when"))
    for first, *others in _equal(inquiry, paths):
        if others:
            named = [str(path[1]) for path in others]
            twins = listing(
                (f"{path[1]} (line {knowledge.source.place(path).line})" for path in others), most=5
            )
            message = f"this trigger of {first[1]} is true for the same people as that of {twins}"
            mend = "keep one, or write fits(…) so that they cannot drift apart"
            yield finding(knowledge, "same-triggers", first, message, mend, [str(first[1]), *named])


def _equal(inquiry: Inquiry, paths: Mapping[int, list[Path]]) -> list[list[Path]]:
    """Those that no sample tells apart are put to the solver, whose answers join the sample."""
    equal, groups = dict(paths), [list(paths)]
    while groups := [group for group in groups if len(group) > 1]:
        for crowd in inquiry.search.crowds(each for group in groups for each in group):
            groups = [part for group in groups for part in _parted(group, crowd) if len(part) > 1]
        questions = {
            (first, other): (inquiry.space.differ(first, other), paths[other][0])
            for first, *others in groups
            for other in others
        }
        for first, other in inquiry.impossible("same-triggers", questions):
            equal[first] = equal[first] + equal.pop(other)
        groups = [[each for each in others if each in equal] for _, *others in groups]
    return list(equal.values())


def _parted(literals: list[int], crowd: Simulation) -> list[list[int]]:
    parts = defaultdict(list)
    for literal in literals:
        parts[crowd[literal]].append(literal)
    return list(parts.values())
