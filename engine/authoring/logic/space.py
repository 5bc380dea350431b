"""All the people whom attributes can describe, as the input wires of a circuit.

Claims and rejections are left out: with `is`, nearly anything can be made active.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import islice
from typing import Any

from ...frames.knowledge import Knowledge
from ...inference.circuit import NEVER, AnswerIndex, GateLogic, Gates, Slot, trigger_atoms
from .representatives import accepts, representatives, value_of

Assignment = tuple[int, ...]  # the wires that are on, in order


class ProfileSpace(Gates):
    """Versions of a knowledge base share one space, so that they can be compared person by person."""

    def __init__(self, *versions: Knowledge) -> None:
        declared, atoms = defaultdict(list), trigger_atoms(versions)
        for knowledge in versions:
            for name, attribute in knowledge.attributes.items():
                declared[name].append(attribute)
        self.width, self.gates = 1, {}
        self.slots: dict[str, Slot] = {}
        #: For each attribute whose answers do not stand for all, why not.
        self.inexact: dict[str, str] = {}
        for name, own in declared.items():
            answers, caveat = representatives(own, atoms[name], versions)
            several = all(each.sort == "set" for each in own)
            self.slots[name] = Slot(
                name, [None, *([[]] if several else []), *answers], several, self.width - 1
            )
            self.width = self.slots[name].wires.stop
            self.inexact |= {name: f"the analysis of {name} is not exact: {caveat}"} if caveat else {}
        self._operands = [(NEVER, NEVER)] * self.width
        self.slot_of = {wire: slot for slot in self.slots.values() for wire in slot.wires}
        #: The literal of wires that do describe a person.
        self.sound = self.any(each for slot in self.slots.values() for each in self._violations(slot)) ^ 1
        self.fractions = {wire for wire, slot in self.slot_of.items() if isinstance(slot.answer(wire), float)}

    def _violations(self, slot: Slot) -> list[int]:
        later = self.ladder(slot)[2:]
        if slot.several:
            return [self.both(2 * slot.wires[0] ^ 1, later[0])]
        return [self.both(2 * wire, rest) for wire, rest in zip(slot.wires, later, strict=True)]

    @property
    def operands(self) -> list[tuple[int, int]]:
        """By wire."""
        if missing := self.width + len(self.gates) - len(self._operands):
            self._operands += reversed([*islice(reversed(self.gates), missing)])
        return self._operands

    def behind(self, literals: Iterable[int]) -> list[int]:
        """The gates on which these depend, in order."""
        operands, needed = self.operands, bytearray(len(self.operands))
        for literal in literals:
            needed[literal >> 1] = 1
        gates, wire = [], len(needed)
        while (wire := needed.rfind(1, self.width, wire)) >= 0:
            one, other = operands[wire]
            needed[one >> 1] = needed[other >> 1] = 1
            gates.append(wire)
        return gates[::-1]

    def differ(self, one: int, other: int) -> int:
        return self.any([self.both(one, other ^ 1), self.both(one ^ 1, other)])

    def profile(self, person: Assignment) -> dict[str, Any]:
        profile: dict[str, Any] = {}
        for wire in person:
            slot = self.slot_of[wire]
            answer = slot.answer(wire)
            profile[slot.name] = [*profile[slot.name], answer] if slot.is_member(wire) else answer
        return profile


class TriggerEncoding(GateLogic):
    """One version's conditions, as gates of a space. An answer that it refuses counts as silence."""

    def __init__(self, space: ProfileSpace, knowledge: Knowledge) -> None:
        self.knowledge, self.width, self.gates = knowledge, space.width, space.gates
        self.claims = self.rejects = dict.fromkeys(knowledge.stereotypes, 0)  # the wire that is never on
        indexes = {
            name: AnswerIndex(value_of(attribute, answer) for answer in space.slots[name].answers)
            for name, attribute in knowledge.attributes.items()
        }
        super().__init__(knowledge, space.slots, indexes)

    def accepts(self) -> int:
        """The literal of the people whose every answer this version can read."""
        refused = []
        for name, attribute in self.knowledge.attributes.items():
            slot = self.slots[name]
            mask = sum(1 << at for at, answer in enumerate(slot.answers) if not accepts(attribute, answer))
            refused.append(self.among(slot, mask))
        return self.any(refused) ^ 1
