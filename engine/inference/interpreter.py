"""The eight steps in plain Python, on the static relations that the Experta rules derive.

It is slower than the kernel, but needs no Numba, so a consultation starts quickly; and it also finds the
unknown triggers and the ties, from which questions are chosen. A set of people is one integer with a bit
for each, so the same code serves one person and a whole table of them.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import TypeVar

from ..frames.knowledge import Knowledge
from ..frames.profile import Preferences, Profile
from ..threads import lazy
from .derived import Stated, static_relations
from .model import Model, belief_from, build_model, tidy, union_of
from .run import BaseRun, OpenStereotype, OpenTie
from .triggers import TriggerLiterals, trigger_circuit

K = TypeVar("K")
Bitsets = Mapping[str, int]  # for some stereotypes, a set of people


class Resolution:
    """Steps 1 to 6: for whom each stereotype is kept or active, and for whom each rating counts.

    It is given the people who have a true trigger of each stereotype, who claim it, and who reject it.
    Empty sets are left out of the results.
    """

    def __init__(self, knowledge: Knowledge, triggered: Bitsets, claims: Bitsets, rejects: Bitsets) -> None:
        self.knowledge, self.relations, self._rejects = knowledge, static_relations(knowledge), rejects
        self.claimed = {name: left for name, who in claims.items() if (left := who & ~self.removed(name))}
        self.kept: dict[str, int] = {}
        self.active: dict[str, int] = {}
        self._keep(self.claimed)
        self._ranks_as_claimed = dict(self.active)
        for level in self._by_rank(triggered):
            self._keep(
                {name: who & ~self.removed(name) & ~self._opposed(name) for name, who in level.items()}
            )

    def removed(self, name: str) -> int:
        """Those who reject the stereotype or an ancestor."""
        return _any(self._rejects, self.relations.lineage[name]) if self._rejects else 0

    def _opposed(self, name: str) -> int:
        return _any(self.active, self.relations.opposes[name])

    def _by_rank(self, people: Bitsets) -> Iterator[Bitsets]:
        """Split by the stereotypes' rank, the highest first."""
        rank = self.knowledge.rank
        for _, names in groupby(sorted(people, key=rank, reverse=True), rank):
            yield {name: people[name] for name in names}

    def _keep(self, candidates: Bitsets) -> None:
        for name, who in candidates.items():
            if who:
                self.kept[name] = self.kept.get(name, 0) | who
                for ancestor in self.relations.lineage[name]:
                    self.active[ancestor] = self.active.get(ancestor, 0) | who

    @lazy
    def counts(self) -> dict[Stated, int]:
        """Steps 5 and 6."""
        relations, claimed, as_claimed = self.relations, self.claimed, self._ranks_as_claimed
        overridden: dict[Stated, int] = defaultdict(int)
        for heir, who in self.active.items():
            for stated in relations.overrides[heir]:
                overridden[stated] |= who & (claimed.get(heir, 0) | ~claimed.get(stated[0], 0))

        counts: dict[Stated, int] = {}
        outranked: dict[Hashable, int] = defaultdict(int)  # by side: who keeps a rival of higher rank
        others = {name: who & ~as_claimed.get(name, 0) for name, who in self.active.items()}
        for level in (as_claimed, *self._by_rank(others)):
            held: dict[Hashable, int] = defaultdict(int)
            for name, who in level.items():
                for rating in self.knowledge.stereotypes[name].ratings:
                    sides = relations.sides[stated := (name, rating)]
                    if sides and (left := who & ~overridden.get(stated, 0) & ~_any(outranked, sides)):
                        counts[stated] = counts.get(stated, 0) | left
                        for side in sides:
                            held[side] |= left
            for side, who in held.items():
                for rival in relations.against[side]:
                    outranked[rival] |= who
        return counts


def _any(people: Mapping[K, int], keys: Iterable[K]) -> int:
    union = 0
    for key in keys:
        union |= people.get(key, 0)
    return union


class InterpretedRun(BaseRun):
    """The conclusions about one person."""

    def __init__(self, knowledge: Knowledge, profile: Profile, stated: Preferences) -> None:
        super().__init__(knowledge, profile, stated)
        circuit = trigger_circuit(knowledge)
        self._triggers, self._on = circuit.triggers, circuit.evaluate(profile)
        self._own: dict[str, list[float]] = {}  # the probabilities of the true triggers
        self._unknown: dict[str, list[TriggerLiterals]] = {}
        for name, triggers in self._triggers.items():
            for trigger in triggers:
                if self._on[trigger.true]:
                    self._own.setdefault(name, []).append(trigger.probability)
                elif self._on[trigger.unknown]:
                    self._unknown.setdefault(name, []).append(trigger)
        triggered, claims, rejects = (
            dict.fromkeys(each, 1) for each in (self._own, profile.claims, profile.rejects)
        )
        self._steps = Resolution(knowledge, triggered, claims, rejects)
        self._lineage = self._steps.relations.lineage
        self._undecided = [name for name in self._unknown if not self._steps.removed(name)]
        self._certain_bans = {ban for name in triggered | claims for ban in self._bans(name, certain=True)}

    def _own_probability(self, name: str) -> float:
        return 1.0 if name in self._steps.claimed else union_of(self._own.get(name, ()))

    def _bans(self, name: str, certain: bool) -> list[tuple[str, str]]:
        """Step 8, for a stereotype that applies (`certain`) or is undecided."""
        return [
            (ban.facet, ban.value)
            for ancestor in self._lineage[name]
            for ban in self.knowledge.stereotypes[ancestor].forbids
            if certain or ancestor in self._own or ancestor in self._unknown or not self._triggers[ancestor]
        ]

    def model(self) -> Model:
        active: dict[str, float] = {}
        for name in self._steps.kept:
            own = tidy(self._own_probability(name))
            for ancestor in self._lineage[name]:
                active[ancestor] = max(active.get(ancestor, 0.0), own)
        weights: dict[tuple[str, str], list[float]] = defaultdict(list)
        for name, rating in self._steps.counts:
            weights[rating.facet, rating.value].append(active[name] * rating.rating)
        chosen = {facet for (facet, _), rating in self.stated.items() if rating > 0}
        settled = {facet for facet in chosen if self.knowledge.facets[facet].exclusive}
        beliefs = {
            value: min(belief_from(own), 0.0) if value[0] in settled else belief_from(own)
            for value, own in weights.items()
        }
        bans = self._certain_bans.union(*(self._bans(name, certain=False) for name in self._undecided))
        return build_model(self.knowledge, active, beliefs | self.stated, bans)

    def open_stereotypes(self) -> Iterator[OpenStereotype]:
        for name in self._undecided:
            if self._own_probability(name) != 1:
                bans = [ban for ban in self._bans(name, certain=False) if ban not in self._certain_bans]
                triggers = [
                    (
                        each.probability,
                        [attribute for attribute, literal in each.waits_for.items() if self._on[literal]],
                    )
                    for each in self._unknown[name]
                ]
                yield OpenStereotype(name, self._lineage[name], triggers, bans)

    def ties(self) -> Iterator[OpenTie]:
        if self.knowledge.policy == "union":
            return
        relations, kept = self._steps.relations, sorted(self._steps.kept)
        first_heir = {ancestor: name for name in reversed(kept) for ancestor in self._lineage[name]}
        for name in kept:
            for other in first_heir.keys() & relations.opposes[name]:
                yield OpenTie(tuple(sorted([name, first_heir[other]])))
        sides: dict[Hashable, list[Stated]] = defaultdict(list)
        for stated in sorted(self._steps.counts):
            for side in relations.sides[stated]:
                sides[side].append(stated)
        for side, own in sides.items():
            for rival, theirs in (sides[other][0] for other in relations.against[side] if other in sides):
                for name, rating in own:
                    value = rating.value if rating.rating * theirs.rating < 0 else None
                    yield OpenTie(tuple(sorted([name, rival])), rating.facet, value)
