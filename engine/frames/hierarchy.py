"""How stereotypes hang together: priorities, cycles, depth, and descent from two that contradict."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter

from ..errors import KnowledgeError
from ..text import quote
from .conditions import Condition, Or, fitted_in
from .knowledge import Stereotype, opponents
from .source import Source

MOST_ANCESTRIES = 50_000  # pairs of a stereotype and one of its ancestors


def settle_hierarchy(
    source: Source, stereotypes: Mapping[str, Stereotype], ranked: set[str]
) -> dict[str, Stereotype]:
    """The stereotypes, with those not among the `ranked` given their parents' priority."""
    parents = {name: set(each.parents) for name, each in stereotypes.items()}
    settled, against = dict(stereotypes), opponents(stereotypes.values())
    lineages: dict[str, set[str]] = {}
    torn: set[str] = set()
    total = 0
    for name in _in_order(source, parents, "is_a", "descends from itself"):
        lineage = lineages[name] = {name}.union(*(lineages[parent] for parent in parents[name]))
        if (total := total + len(lineage) - 1) > MOST_ANCESTRIES:
            message = f"the stereotypes have more than {MOST_ANCESTRIES:,} ancestors between them"
            source.report("limit", ("stereotypes", name), message, "make the hierarchy flatter", key=True)
            raise KnowledgeError(source.problems)
        if name not in ranked and parents[name]:
            settled[name] = replace(
                settled[name], priority=max(settled[each].priority for each in parents[name])
            )
        clashes = [(one, other) for one in lineage for other in against.get(one, frozenset()) & lineage]
        if clashes and torn.isdisjoint(parents[name]):
            _report_clash(source, name, *min(clashes))
        if clashes:
            torn.add(name)
    return settled


def _report_clash(source: Source, name: str, one: str, other: str) -> None:
    if one == other:
        source.report(
            "contradiction",
            ("stereotypes", name, "contradicts"),
            f"{quote(name)} contradicts itself",
            "remove it",
        )
        return
    if name in (one, other):
        message = (
            f"{quote(name)} descends from {quote(other if name == one else one)}, and the two contradict"
        )
    else:
        message = f"{quote(name)} descends from both {quote(one)} and {quote(other)}, which contradict"
    source.report(
        "contradiction", ("stereotypes", name, "is_a"), message, "remove the parent, or the contradiction"
    )


def settle_fits(
    source: Source, stereotypes: Mapping[str, Stereotype], others: Iterable[Condition]
) -> dict[str, Condition]:
    """What each fits(…) stands for, with those it relies on before it."""
    whole = {name: Or(tuple(trigger.when for trigger in each.triggers)) for name, each in stereotypes.items()}
    uses = {name: fitted_in(condition) for name, condition in whole.items()}
    used = set[str]().union(*uses.values(), *map(fitted_in, others))
    order = _in_order(source, uses, "triggers", "relies on itself through fits(…)")
    return {name: whole[name] for name in order if name in used}


def reachable(starts: Iterable[str], steps: Callable[[str], Iterable[str]]) -> set[str]:
    """The starts, and all that any number of steps leads to."""
    found = set(starts)
    pending = list(found)
    while pending:
        fresh = set(steps(pending.pop())) - found
        found |= fresh
        pending += fresh
    return found


def _in_order(source: Source, links: dict[str, set[str]], key: str, fault: str) -> list[str]:
    """The names, each after those it links to. Every cycle is reported, and cut from `links`."""
    while True:
        try:
            return list(
                TopologicalSorter({name: sorted(links[name]) for name in sorted(links)}).static_order()
            )
        except CycleError as error:
            cycle = error.args[1][::-1]
            shown = cycle if len(cycle) < 12 else [*cycle[:9], "…", cycle[-1]]
            message = f"{quote(cycle[0])} {fault}: {' → '.join(shown)} is a cycle"
            source.report("cycle", ("stereotypes", cycle[0], key), message, "remove one of these links")
            links[cycle[0]].remove(cycle[1])
