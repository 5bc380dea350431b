"""Triggers, stereotypes and ratings that apply to nobody, and people whom no stereotype fits."""

from collections.abc import Iterator

from ...errors import Problem
from ...frames.conditions import IsKnown
from ...inference.circuit import SILENCE
from ...inference.derived import Stated
from ...text import listing
from ..logic.simulation import Example
from .analysis import Analysis
from .codes import finding
from .conflicts import rating_words, winners
from .equivalence import same_triggers


def unreachable(analysis: Analysis) -> Iterator[Problem]:
    """Triggers that are never true, stereotypes that are never active, and ratings that never count.

    One mistake gives one finding: the ratings of a stereotype that is never active are skipped.
    """
    knowledge, logic = analysis.knowledge, analysis.logic
    triggers = {
        trigger.path: (fired, (*trigger.path, "when"))
        for name, stereotype in knowledge.stereotypes.items()
        for trigger, fired in zip(stereotype.triggers, logic.fired[name], strict=True)
    }
    false = analysis.unsatisfiable("never-true", triggers)
    for path in false:
        message = f"this trigger of {path[1]} can never be true"
        hint = 'look for "and" in place of "or", and for numbers out of range'
        yield finding(knowledge, "never-true", (*path, "when"), message, hint)
    yield from same_triggers(analysis, {path: triggers[path][0] for path in triggers.keys() - set(false)})

    paths = {name: each.path for name, each in knowledge.stereotypes.items()}
    unkept = analysis.unsatisfiable(
        "always-excluded", {name: (logic.kept[name], paths[name]) for name in paths}
    )
    excluded = analysis.examples(
        "always-excluded", {name: (logic.triggered[name], paths[name]) for name in unkept}
    )
    inactive = set(
        analysis.unsatisfiable("never-active", {name: (logic.active[name], paths[name]) for name in unkept})
    )
    yield from (_always_excluded(analysis, name, example) for name, example in excluded.items())
    yield from (_never_active(analysis, name) for name in inactive - excluded.keys())

    ratings = {
        stated: (on, stated[1].path) for stated, on in logic.counts.items() if stated[0] not in inactive
    }
    idle = analysis.unsatisfiable("never-counts", ratings)
    examples = analysis.examples(
        "never-counts", {each: (logic.active[each[0]], each[1].path) for each in idle}
    )
    yield from (_never_counts(analysis, stated, example) for stated, example in examples.items())


def _always_excluded(analysis: Analysis, name: str, example: Example) -> Problem:
    logic = analysis.logic
    opponents = (heir for other in logic.derived.opposes[name] for heir in logic.heirs[other])
    winner = max((each for each in opponents if example[logic.kept[each]]), key=analysis.knowledge.rank)
    message = (
        f"{name} is always excluded: whoever triggers it also fits a stronger opponent, such as {winner}"
    )
    hint = f"raise its priority above {analysis.knowledge.rank(winner):g}, or separate their triggers"
    path = ("stereotypes", name)
    return finding(
        analysis.knowledge, "always-excluded", path, message, hint, [name, winner], example.profile
    )


def _never_active(analysis: Analysis, name: str) -> Problem:
    stereotype = analysis.knowledge.stereotypes[name]
    own = "none of its triggers can be true" if stereotype.triggers else "it has no triggers"
    heirs = "no descendant can be active" if len(analysis.logic.heirs[name]) > 1 else "it has no descendants"
    message = f"{name} can never be active, unless a person claims it: {own}, and {heirs}"
    return finding(
        analysis.knowledge, "never-active", stereotype.path, message, "give it a trigger that can be true"
    )


def _never_counts(analysis: Analysis, stated: Stated, example: Example) -> Problem:
    logic, (name, rating) = analysis.logic, stated
    if example[logic.stands[stated]]:
        other = next(winners(logic, stated, example))[0]
        fate, hint = "outranked", f"give {name} a higher priority, or remove the rating"
    else:
        other = next(heir for heir in logic.overriders[stated] if example[logic.active[heir]])
        fate, hint = "overridden", f"remove it, or give {name} a trigger that reaches other people"
    message = f"{rating_words(stated)} never counts: it is always dropped, in the example {fate} by {other}"
    return finding(
        analysis.knowledge, "never-counts", rating.path, message, hint, [name, other], example.profile
    )


def nobody_fits(analysis: Analysis) -> Iterator[Problem]:
    knowledge, logic = analysis.knowledge, analysis.logic
    known = analysis.space.all(logic.circuit.surely(IsKnown(name)) for name in knowledge.attributes)
    left_out = analysis.space.both(known, logic.any(logic.triggered.values()) ^ 1)
    for example in analysis.examples("nobody-fits", {"all": (left_out, ("stereotypes",))}).values():
        message = "no stereotype fits some people, even when everything is known about them"
        hint = 'a stereotype with "when: always" would give them a default'
        profile = {name: example.profile.get(name, 0) for name in knowledge.attributes}
        yield finding(knowledge, "nobody-fits", ("stereotypes",), message, hint, example=profile)


def bans_until_known(analysis: Analysis) -> Iterator[Problem]:
    """Bans that hold for a person of whom nothing is known, and that an answer (not an event) can lift."""
    knowledge, space, no_answers = analysis.knowledge, analysis.space, analysis.search.no_answers
    events = (space.slots[name] for name, each in knowledge.attributes.items() if each.type == "event")
    uneventful = space.all(space.among(slot, SILENCE) for slot in events)
    lifted = {
        name: (space.both(uneventful, in_force ^ 1), ("stereotypes", name, "forbids"))
        for name, in_force in analysis.logic.in_force.items()
        if no_answers[in_force]
    }
    for name, example in analysis.examples("ban-until-known", lifted).items():
        banned = listing(f"{ban.facet}.{ban.value}" for ban in knowledge.stereotypes[name].forbids)
        needed = list(example.profile)
        message = (
            f"{name}'s ban on {banned} holds for everyone until more is known, such as {listing(needed)}"
        )
        hint = f'if that is too cautious, put "known({needed[0]}) and" before each test of {needed[0]}'
        yield finding(knowledge, "ban-until-known", lifted[name][1], message, hint, example={})
