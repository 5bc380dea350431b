"""What is still open about one person, found without Experta, which is too slow to run after every answer.

A circuit gives the triggers' three-valued truths, and the Boolean formulas give the bans and the ties.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..frames.conditions import Atom, Condition, Fits, IsKnown
from ..frames.knowledge import Knowledge
from ..frames.profile import Preferences, Profile
from .circuit import NEVER, Circuit
from .derived import Stated
from .formulas import Formulas
from .model import Model, belief_from, build_model, tidy, union_of
from .run import BaseRun, OpenStereotype, OpenTie


class TriggerLiterals(NamedTuple):
    probability: float
    true: int
    unknown: int
    #: For each attribute, the literal of "it is unknown, and no junction around it is decided yet".
    waits_for: dict[str, int]


class TriggerCircuit(Circuit):
    """Beside each trigger's truth, it gives the attributes that keep it undecided, as `Case.wants` does."""

    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__(knowledge)
        self._fits_wait_for: dict[str, dict[str, int]] = {}
        for name, condition in knowledge.fitted.items():
            self._fits_wait_for[name] = self._waits_for(condition)
        #: By stereotype, in order of name.
        self.triggers = {
            name: [
                TriggerLiterals(probability, self.surely(when), self._unknown(when), self._waits_for(when))
                for when, probability, _ in stereotype.triggers
            ]
            for name, stereotype in sorted(knowledge.stereotypes.items())
        }

    def _unknown(self, condition: Condition) -> int:
        return self.both(self.surely(condition) ^ 1, self.surely(condition, False) ^ 1)

    def _waits_for(self, condition: Condition) -> dict[str, int]:
        if isinstance(condition, Atom):
            return {condition.attribute: self.test(IsKnown(condition.attribute), False)}
        if isinstance(condition, Fits):
            return self._fits_wait_for[condition.stereotype]
        found: dict[str, int] = {}
        for part in condition.parts:
            for attribute, literal in self._waits_for(part).items():
                found[attribute] = self.any([found.get(attribute, NEVER), literal])
        undecided = self._unknown(condition)
        return {attribute: self.both(undecided, literal) for attribute, literal in found.items()}

    def evaluate(self, profile: Profile) -> list[bool]:
        """The value of each literal. Claims and rejections play no part."""
        on = [False, True] * self.width
        for name, value in profile.attributes.items():
            for wire in self.inputs[name].wires_of(value):
                on[2 * wire : 2 * wire + 2] = True, False
        for one, other in self.gates:
            on += (True, False) if on[one] and on[other] else (False, True)
        return on


_CIRCUITS: WeakKeyDictionary[Knowledge, TriggerCircuit] = WeakKeyDictionary()


class FormulaRun(BaseRun):
    """The model, the undecided stereotypes and the ties of one person, as Experta's `Run` would give them."""

    def __init__(self, knowledge: Knowledge, profile: Profile, stated: Preferences) -> None:
        super().__init__(knowledge, profile, stated)
        if (circuit := _CIRCUITS.get(knowledge)) is None:
            circuit = _CIRCUITS[knowledge] = TriggerCircuit(knowledge)
        self._on = circuit.evaluate(profile)
        self._true: dict[str, list[float]] = defaultdict(list)  # the probabilities of the true triggers
        self._unknown: dict[str, list[TriggerLiterals]] = defaultdict(list)
        for name, triggers in circuit.triggers.items():
            for trigger in triggers:
                if self._on[trigger.true]:
                    self._true[name].append(trigger.probability)
                elif self._on[trigger.unknown]:
                    self._unknown[name].append(trigger)
        given = (dict.fromkeys(each, 1) for each in (self._true, profile.claims, profile.rejects))
        self._formulas = Formulas(knowledge, *given)

    def model(self) -> Model:
        formulas, chances, weights = self._formulas, dict[str, float](), defaultdict(list)
        for name in formulas.inheritance.kept:
            own = 1.0 if formulas.claimed[name] else tidy(union_of(self._true[name]))
            chances |= {each: max(own, chances.get(each, 0.0)) for each in formulas.derived.lineage[name]}
        for (name, rating), counts in formulas.resolution.counts.items():
            if counts:
                weights[rating.facet, rating.value].append(chances[name] * rating.rating)
        facets = self.knowledge.facets
        chosen = {
            facet for (facet, _), rating in self.stated.items() if rating > 0 and facets[facet].exclusive
        }
        beliefs = {value: belief_from(own) for value, own in weights.items()}
        beliefs = {value: each for value, each in beliefs.items() if each < 0 or value[0] not in chosen}
        certain, pending = self._bans()
        return build_model(self.knowledge, chances, beliefs | self.stated, certain.union(*pending.values()))

    def _bans(self) -> tuple[set[tuple[str, str]], dict[str, list[tuple[str, str]]]]:
        """Those that are certain, and those that each undecided stereotype keeps in force."""
        certain: set[tuple[str, str]] = set()
        pending: dict[str, list[tuple[str, str]]] = defaultdict(list)
        possible = dict.fromkeys([*self._true, *self._unknown], 1)
        for name, ancestor, applies, undecided in self._formulas.forbidding(possible):
            bans = [(ban.facet, ban.value) for ban in self.knowledge.stereotypes[ancestor].forbids]
            if applies:
                certain.update(bans)
            elif undecided:
                pending[name] += bans
        return certain, pending

    def open_stereotypes(self) -> Iterator[OpenStereotype]:
        formulas, (certain, pending) = self._formulas, self._bans()
        for name, triggers in self._unknown.items():
            if formulas.removed(name) or formulas.claimed[name] or union_of(self._true.get(name, ())) == 1:
                continue
            waiting = [
                (each.probability, [attribute for attribute, on in each.waits_for.items() if self._on[on]])
                for each in triggers
            ]
            bans = [ban for ban in pending[name] if ban not in certain]
            yield OpenStereotype(name, formulas.derived.lineage[name], waiting, bans)

    def ties(self) -> Iterator[OpenTie]:
        if self.knowledge.policy == "union":
            return
        derived, kept = self._formulas.derived, sorted(self._formulas.inheritance.kept)
        first_heir = {ancestor: name for name in reversed(kept) for ancestor in derived.lineage[name]}
        for name in kept:
            for other in first_heir.keys() & derived.opposes[name]:
                yield OpenTie(tuple(sorted([name, first_heir[other]])))
        sides: dict[Hashable, list[Stated]] = defaultdict(list)
        for stated in sorted(each for each, counts in self._formulas.resolution.counts.items() if counts):
            for side in derived.sides[stated]:
                sides[side].append(stated)
        for side, own in sides.items():
            for rival, theirs in (sides[other][0] for other in derived.against[side] if other in sides):
                for name, rating in own:
                    value = rating.value if rating.rating * theirs.rating < 0 else None
                    yield OpenTie(tuple(sorted([name, rival])), rating.facet, value)
