"""The part of the knowledge that bears on one subject, so that Experta can explain it without the rest.

This is program slicing. The rules are the same, and leave the same facts about the subject as they do
on the whole knowledge base.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace

from ..frames.conditions import FALSE, TRUE
from ..frames.knowledge import Knowledge, Rating
from ..frames.profile import Profile


def slice_in_play(knowledge: Knowledge, profile: Profile) -> Knowledge:
    """What decides this person's model: the stereotypes that apply or may ban, and their ancestors."""
    known, case = knowledge.stereotypes, knowledge.case(profile.attributes)

    def in_play(name: str) -> bool:
        conditions = [trigger.when for trigger in known[name].triggers]
        if any(known[each].forbids for each in _lineage(knowledge, [name])):
            return not all(case.surely(when, False) for when in conditions)
        return any(map(case.surely, conditions))

    playing = _lineage(knowledge, [*profile.claims, *filter(in_play, known)])
    return replace(knowledge, stereotypes={name: each for name, each in known.items() if name in playing})


def slice_for(
    knowledge: Knowledge,
    profile: Profile,
    stereotypes: Collection[str] = (),
    values: Collection[tuple[str, str]] = (),
) -> Knowledge:
    """What decides for this person whether `stereotypes` are active, and the beliefs and bans on `values`."""
    known, case, wanted = knowledge.stereotypes, knowledge.case(profile.attributes), set(values)
    # On an exclusive facet, a liking of any value can override or outrank the one in question.
    exclusive = {facet for facet, _ in wanted if knowledge.facets[facet].exclusive}
    children = defaultdict(list)
    for name, stereotype in known.items():
        for parent in stereotype.parents:
            children[parent].append(name)

    def truths(name: str) -> set[int]:
        return {case.truth(trigger.when) for trigger in known[name].triggers}

    def matters(rating: Rating) -> bool:
        return rating.facet in exclusive or (rating.facet, rating.value) in wanted

    rating = [name for name, each in known.items() if any(map(matters, each.ratings))] if wanted else []
    banning = [name for name, each in known.items() if any(ban[:2] in wanted for ban in each.forbids)]
    undecided = {name for name in _closure(banning, children.__getitem__, set()) if truths(name) - {FALSE}}

    # A stereotype is active through its descendants, and each of those may be excluded by its opponents.
    judged, seen = {*stereotypes, *banning, *undecided, *profile.claims}, set[str]()
    pending = {*stereotypes, *rating, *banning}
    while pending:
        found = _closure(pending, children.__getitem__, seen)
        applying = {name for name in found if name in profile.claims or TRUE in truths(name)}
        judged |= applying
        pending = {
            other for name in _lineage(knowledge, applying) for other in knowledge.opponents.get(name, ())
        } - seen

    return replace(
        knowledge,
        stereotypes={
            name: replace(
                known[name],
                triggers=known[name].triggers if name in judged else (),
                ratings=tuple(filter(matters, known[name].ratings)),
                forbids=tuple(ban for ban in known[name].forbids if ban[:2] in wanted),
            )
            for name in _lineage(knowledge, judged)
        },
    )


def _lineage(knowledge: Knowledge, names: Iterable[str]) -> set[str]:
    return _closure(names, lambda name: knowledge.stereotypes[name].parents, set())


def _closure(start: Iterable[str], neighbours: Callable[[str], Iterable[str]], seen: set[str]) -> set[str]:
    """All that can be reached from `start` and is not yet in `seen`, to which it is added."""
    found, pending = set(), list(start)
    while pending:
        if (name := pending.pop()) not in seen:
            seen.add(name)
            found.add(name)
            pending.extend(neighbours(name))
    return found
