"""Triggers that are true for the same people, however they are written."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...errors import Problem
from ...frames.conditions import Fits
from ...frames.nodes import Path
from ...text import listing
from ..logic.simulation import Simulation
from .analysis import Analysis
from .codes import finding


def same_triggers(analysis: Analysis, literals: Mapping[Path, int]) -> Iterator[Problem]:
    knowledge, paths = analysis.knowledge, defaultdict(list)
    triggers = (trigger for each in knowledge.stereotypes.values() for trigger in each.triggers)
    borrowed = {trigger.path for trigger in triggers if isinstance(trigger.when, Fits)}  # these cannot drift
    for path in sorted(literals, key=knowledge.source.place):
        if path not in borrowed:
            paths[literals[path]].append((*path, "when"))
    for first, *others in _equal(analysis, paths):
        if others:
            named = [str(path[1]) for path in others]
            equivalents = listing(
                (f"{path[1]} (line {knowledge.source.place(path).line})" for path in others), most=5
            )
            message = f"this trigger of {first[1]} is true for the same people as that of {equivalents}"
            hint = "keep one, or write fits(…) so that they cannot drift apart"
            yield finding(knowledge, "same-triggers", first, message, hint, [str(first[1]), *named])


def _equal(analysis: Analysis, paths: Mapping[int, list[Path]]) -> list[list[Path]]:
    """Classes of equivalent literals, by SAT sweeping: simulation splits the candidates, the solver proves
    the remaining ones equal, and its counterexamples join the next simulation."""
    equal, groups = dict(paths), [list(paths)]
    while groups := [group for group in groups if len(group) > 1]:
        for simulation in analysis.search.simulations(each for group in groups for each in group):
            groups = [part for group in groups for part in _partition(group, simulation) if len(part) > 1]
        questions = {
            (first, other): (analysis.space.differ(first, other), paths[other][0])
            for first, *others in groups
            for other in others
        }
        for first, other in analysis.unsatisfiable("same-triggers", questions):
            equal[first] = equal[first] + equal.pop(other)
        groups = [[each for each in others if each in equal] for _, *others in groups]
    return list(equal.values())


def _partition(literals: list[int], simulation: Simulation) -> list[list[int]]:
    parts = defaultdict(list)
    for literal in literals:
        parts[simulation[literal]].append(literal)
    return list(parts.values())
