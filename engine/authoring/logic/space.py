"""All the people whom attributes can describe, as the input wires of a circuit.

Claims and rejections are left out: with `is`, nearly anything can be made active.
"""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate, islice
from operator import or_
from typing import Any

from ...frames.conditions import Atom, Compare, Has, Known, OneOf
from ...frames.knowledge import Knowledge
from ...frames.vocabulary import Attribute
from ...inference.circuit import EVER, NEVER, Gates, Logic
from ...text import fold
from .answers import REFUSED, reading, telling_answers

Person = tuple[int, ...]  # the wires that are on, in order
Mask = int  # some of an attribute's answers, one bit each
SILENCE, ANSWERED = 0b01, 0b10  # no answer; a set that is known


class Slot:
    """One attribute's answers. Answer 0 is silence, which has no wire; answer k has wire `base + k`.

    At most one wire is on, except on a set: its answer 1 says that it is known, and the rest are members.
    """

    def __init__(self, declared: Sequence[Attribute], atoms: Sequence[Atom], base: int) -> None:
        self.name, self.base = declared[0].name, base
        self.several = all(each.type == "set" for each in declared)
        self.answers: list[Any] = [None, *([[]] if self.several else []), *telling_answers(declared, atoms)]
        self.wires = range(base + 1, base + len(self.answers))

    def answer(self, wire: int) -> Any:
        return self.answers[wire - self.base]

    def is_member(self, wire: int) -> bool:
        return self.several and wire > self.base + 1


class Space(Gates):
    """Versions of a knowledge base share one space, so that they can be compared person by person."""

    def __init__(self, *versions: Knowledge) -> None:
        declared, atoms = defaultdict(list), defaultdict(list)
        for knowledge in versions:
            for name, attribute in knowledge.attributes.items():
                declared[name].append(attribute)
            for trigger in (each for own in knowledge.stereotypes.values() for each in own.triggers):
                for atom in (part for part in trigger.when.walk() if isinstance(part, Atom)):
                    atoms[atom.attribute].append(atom)
        self.width, self.gates = 1, {}
        self.slots: dict[str, Slot] = {}
        for name in declared:
            self.slots[name] = Slot(declared[name], atoms[name], self.width - 1)
            self.width = self.slots[name].wires.stop
        self._operands = [(NEVER, NEVER)] * self.width
        self.slot_of = {wire: slot for slot in self.slots.values() for wire in slot.wires}
        self._from = {name: self._ladder(slot) for name, slot in self.slots.items()}
        #: The literal of wires that do describe a person.
        self.sound = self.any(each for slot in self.slots.values() for each in self._clashes(slot)) ^ 1
        self.fractions = {wire for wire, slot in self.slot_of.items() if isinstance(slot.answer(wire), float)}

    def _ladder(self, slot: Slot) -> list[int]:
        """For each answer, the literal of "this one or a later one"."""
        wires = (2 * wire for wire in reversed(slot.wires))
        return [*accumulate(wires, lambda later, wire: self.any([later, wire]), initial=NEVER), EVER][::-1]

    def _clashes(self, slot: Slot) -> list[int]:
        later = self._from[slot.name][2:]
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

    def among(self, slot: Slot, mask: Mask) -> int:
        """The literal of "one of these answers is given"."""
        if slot.several:
            given = (2 * wire for wire in slot.wires if mask >> wire - slot.base & 1)
            return self.any([2 * slot.wires[0] ^ 1 if mask & SILENCE else NEVER, *given])
        ladder = self._from[slot.name]
        return self.any(
            2 * (slot.base + start) if start == stop - 1 > 0 else self.both(ladder[start], ladder[stop] ^ 1)
            for start, stop in (run.span() for run in re.finditer("1+", f"{mask:b}"[::-1]))
        )

    def profile(self, person: Person) -> dict[str, Any]:
        profile: dict[str, Any] = {}
        for wire in person:
            slot = self.slot_of[wire]
            answer = slot.answer(wire)
            profile[slot.name] = [*profile[slot.name], answer] if slot.is_member(wire) else answer
        return profile


class Meanings:
    """What one version of the knowledge makes of a slot's answers. What it refuses counts as silence."""

    def __init__(self, attribute: Attribute, slot: Slot) -> None:
        self.known = self.refused = 0
        self.by_value: dict[Any, Mask] = defaultdict(int)
        for at, answer in enumerate(slot.answers):
            if (value := reading(attribute, answer)) is REFUSED:
                self.refused |= 1 << at
                value = reading(attribute, None)
            if value is not None:
                self.known |= 1 << at
                for each in value if isinstance(value, frozenset) else [value]:
                    self.by_value[fold(each) if isinstance(each, str) else each] |= 1 << at
        self.numbers = sorted(self.by_value) if attribute.numeric else []
        self.below = list(accumulate(map(self.by_value.__getitem__, self.numbers), or_, initial=0))

    def holding(self, atom: Atom) -> Mask:
        if isinstance(atom, OneOf):
            return sum(self.by_value.get(value, 0) for value in atom.values)
        if isinstance(atom, Has):
            return self.by_value.get(atom.member, 0)
        assert isinstance(atom, Compare)
        below = self.below[bisect_left(self.numbers, atom.number)]
        through = self.below[bisect_right(self.numbers, atom.number)]
        stretches = {-1: below, 0: through ^ below, 1: self.known ^ through}
        return sum(mask for sign, mask in stretches.items() if Compare("", atom.op, 0).holds(sign))


class Triggers(Logic):
    """One version's conditions, as gates of a space."""

    def __init__(self, space: Space, knowledge: Knowledge) -> None:
        self.space, self.knowledge, self.width, self.gates = space, knowledge, space.width, space.gates
        self.claims = self.rejects = dict.fromkeys(knowledge.stereotypes, 0)  # the wire that is never on
        self.meanings = {
            name: Meanings(attribute, space.slots[name]) for name, attribute in knowledge.attributes.items()
        }
        self._tested: dict[tuple[Atom | Known, bool], int] = {}
        self.fit(knowledge)

    def answers(self, test: Atom | Known, truth: bool) -> Mask:
        """The answers that give a test this truth; of a set, those that help to."""
        meanings, slot = self.meanings[test.attribute], self.space.slots[test.attribute]
        if isinstance(test, Known):
            known = ANSWERED if slot.several else meanings.known
            return known if truth else SILENCE if slot.several else known ^ (1 << len(slot.answers)) - 1
        holding = meanings.holding(test)
        return holding if truth else ANSWERED if slot.several else meanings.known ^ holding

    def tested(self, test: Atom | Known, truth: bool) -> int:
        if (literal := self._tested.get((test, truth))) is None:
            slot = self.space.slots[test.attribute]
            if slot.several and not truth:
                answered = EVER if isinstance(test, Known) else 2 * slot.wires[0]
                literal = self.both(answered, self.tested(test, True) ^ 1)
            else:
                literal = self.space.among(slot, self.answers(test, truth))
            self._tested[test, truth] = literal
        return literal

    def accepts(self) -> int:
        """The literal of the people whose every answer this version can read."""
        refused = (
            self.space.among(self.space.slots[name], own.refused) for name, own in self.meanings.items()
        )
        return self.any(refused) ^ 1
