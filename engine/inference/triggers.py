"""All the triggers' three-valued truths for one person, from a circuit that is evaluated in plain Python."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..frames.conditions import Atom, Condition, Fits, IsKnown
from ..frames.knowledge import Knowledge
from ..frames.profile import Profile
from .circuit import NEVER, Circuit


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


def trigger_circuit(knowledge: Knowledge) -> TriggerCircuit:
    """Built once for each knowledge base."""
    if knowledge not in _CIRCUITS:
        _CIRCUITS[knowledge] = TriggerCircuit(knowledge)
    return _CIRCUITS[knowledge]
