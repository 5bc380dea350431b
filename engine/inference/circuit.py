"""Triggers as a circuit of AND gates, which the kernel evaluates for 64 people at once.

A wire is an input or a gate. A literal is twice a wire's number, plus 1 if it is negated. Each
condition has two literals, "surely true" and "surely false"; with neither on, it is unknown.
"""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from itertools import accumulate
from operator import or_
from typing import Any

from ..frames.conditions import Atom, IsKnown, Logic, atoms_in, resolved
from ..frames.dates import Today
from ..frames.knowledge import Knowledge
from ..frames.operators import OPERATORS, Value, members, overlaps
from ..frames.vocabulary import Attribute

NEVER, EVER = 0, 1  # the literals of wire 0, which is always off
Mask = int  # some of a slot's answers, one bit each
SILENCE, ANSWERED = 0b01, 0b10  # no answer; a set that is known


class Slot:
    """One attribute's input wires, for a few answers that stand for all.

    Answer 0 is silence, which has no wire; answer k has wire `base + k`. At most one wire is on, unless
    the attribute takes `several` values: then answer 1 says that it is known, and the rest are members.
    """

    def __init__(self, name: str, answers: Sequence[object], several: bool, base: int) -> None:
        self.name, self.answers, self.several, self.base = name, answers, several, base
        self.wires = range(base + 1, base + len(answers))
        self.ladder: list[int] = []  # see Gates.ladder

    def answer(self, wire: int) -> object:
        return self.answers[wire - self.base]

    def is_member(self, wire: int) -> bool:
        return self.several and wire > self.base + 1


class AnswerIndex:
    """Finds the answers of a slot for which an atom holds, given the value of each (None: unknown)."""

    def __init__(self, values: Iterable[Value | None]) -> None:
        self.known: Mask = 0
        self.by_member: dict[Any, Mask] = defaultdict(int)
        for at, value in enumerate(values):
            if value is not None:
                self.known |= 1 << at
                for member in members(value):
                    self.by_member[member] |= 1 << at

    @cached_property
    def _ordered(self) -> tuple[list[Any], list[Mask]]:
        """The values in order, and the answers below each."""
        values = sorted(self.by_member)
        return values, list(accumulate(map(self.by_member.__getitem__, values), or_, initial=0))

    def holding(self, atom: Atom) -> Mask:
        """Any operator can be tried on each value; orders and memberships are looked up, which is faster."""
        operator = OPERATORS[atom.op]
        if operator.sorts is None:
            (values, below), constant = self._ordered, resolved(atom.constant)
            less, at_most = below[bisect_left(values, constant)], below[bisect_right(values, constant)]
            by_sign = {-1: less, 0: at_most ^ less, 1: self.known ^ at_most}
            return sum(mask for sign, mask in by_sign.items() if operator.holds(sign, 0))
        found = atom.constant if operator.holds is overlaps else filter(atom.holds, self.by_member)
        return reduce(or_, (self.by_member.get(member, 0) for member in found), 0)


class Gates:
    """An and-inverter graph with structural hashing. Its methods take and return literals."""

    width: int  # the number of input wires
    gates: dict[tuple[int, int], int]  # in the order of their wires

    def both(self, one: int, other: int) -> int:
        low, high = sorted((one, other))
        if low == NEVER or low == high ^ 1:
            return NEVER
        if low in (EVER, high):
            return high
        return self.gates.setdefault((low, high), 2 * (self.width + len(self.gates)))

    def all(self, literals: Iterable[int], /) -> int:
        return reduce(self.both, literals, EVER)

    def any(self, literals: Iterable[int], /) -> int:
        return self.all(literal ^ 1 for literal in literals) ^ 1

    def ladder(self, slot: Slot) -> list[int]:
        """The order encoding of a slot: for each answer, the literal of "this one or a later one"."""
        if not slot.ladder:
            wires = (2 * wire for wire in reversed(slot.wires))
            rungs = accumulate(wires, lambda later, wire: self.any([later, wire]), initial=NEVER)
            slot.ladder = [*rungs, EVER][::-1]
        return slot.ladder

    def among(self, slot: Slot, mask: Mask) -> int:
        """The literal of "one of these answers is given"."""
        runs = [run.span() for run in re.finditer("1+", f"{mask:b}"[::-1])]
        if slot.several:
            given = (2 * (slot.base + at) for start, stop in runs for at in range(max(start, 1), stop))
            return self.any([2 * slot.wires[0] ^ 1 if mask & SILENCE else NEVER, *given])
        return self.any(
            2 * (slot.base + start)
            if start == stop - 1 > 0
            else self.both(self.ladder(slot)[start], self.ladder(slot)[stop] ^ 1)
            for start, stop in runs
        )


class GateLogic(Gates, Logic[int]):
    """Conditions as gates over slots. The kernel and the SAT solver differ only in the slots' answers."""

    claims: dict[str, int]  # the wires of `is`
    rejects: dict[str, int]  # and of `is_not`

    def __init__(
        self, knowledge: Knowledge, slots: Mapping[str, Slot], indexes: Mapping[str, AnswerIndex]
    ) -> None:
        self.slots, self.indexes = slots, indexes
        self._tests: dict[tuple[Atom | IsKnown, bool], int] = {}
        super().__init__(knowledge.fitted)

    def answers(self, test: Atom | IsKnown, truth: bool) -> Mask:
        """The answers that give a test this truth; of a set, those that help to."""
        index, slot = self.indexes[test.attribute], self.slots[test.attribute]
        known = ANSWERED if slot.several else index.known
        if isinstance(test, IsKnown):
            return known if truth else SILENCE if slot.several else known ^ (1 << len(slot.answers)) - 1
        return index.holding(test) if truth else known if slot.several else known ^ index.holding(test)

    def test(self, test: Atom | IsKnown, truth: bool) -> int:
        if (literal := self._tests.get((test, truth))) is None:
            slot = self.slots[test.attribute]
            if slot.several and not truth and isinstance(test, Atom):
                literal = self.refuted(test)
            else:
                literal = self.among(slot, self.answers(test, truth))
            self._tests[test, truth] = literal
        return literal

    def refuted(self, atom: Atom) -> int:
        return self.both(self.test(IsKnown(atom.attribute), True), self.test(atom, True) ^ 1)


@dataclass
class Inputs:
    """How the kernel's input wires encode one attribute, from wire `first` on. Unknown switches none on.

    A number has a wire per interval between its `cuts`: the lowest is first, and each cut starts the next.
    Any other has one per value in `wires`, and `first` stands for the rest; on a set, `first` is on whenever
    the set is known. An atom that these cannot decide has a wire in `tests`, which is on where it holds.
    """

    first: int
    cuts: list[float] = field(default_factory=list)
    wires: dict[Value, int] = field(default_factory=dict)  # by folded value
    tests: dict[Atom, int] = field(default_factory=dict)

    @property
    def stop(self) -> int:
        return self.first + 1 + len(self.cuts) + len(self.wires) + len(self.tests)

    @property
    def varies(self) -> bool:
        """Whether a value's wires depend on today's date, and so must not be cached."""
        return any(isinstance(atom.constant, Today) for atom in self.tests)

    def wires_of(self, value: Value | None) -> tuple[int, ...]:
        """Those that a value switches on."""
        if value is None:
            return ()
        if isinstance(value, float):
            return (self.first + bisect_right(self.cuts, value),)
        wires = [self.wires.get(member, self.first) for member in members(value)]
        wires += [wire for atom, wire in self.tests.items() if atom.holds(value)]
        return (self.first, *wires) if isinstance(value, frozenset) else tuple(wires)


class Circuit(GateLogic):
    """The triggers for the kernel. `today` is applied to the inputs, so a circuit never goes out of date."""

    def __init__(self, knowledge: Knowledge) -> None:
        self.width, self.gates = 1, {}
        self.inputs: dict[str, Inputs] = {}
        atoms, slots, indexes = trigger_atoms([knowledge]), {}, {}
        for name, attribute in knowledge.attributes.items():
            inputs = self.inputs[name] = _inputs(attribute, atoms[name], self.width)
            rest = -math.inf if attribute.numeric else frozenset[str]()
            values = [attribute.default, rest, *inputs.cuts, *inputs.wires]
            slots[name] = Slot(name, values, attribute.sort == "set", inputs.first - 1)
            indexes[name], self.width = AnswerIndex(values), inputs.stop
        self.claims = {name: self.width + at for at, name in enumerate(knowledge.stereotypes)}
        self.rejects = {name: wire + len(self.claims) for name, wire in self.claims.items()}
        self.width += 2 * len(self.claims)
        super().__init__(knowledge, slots, indexes)

    def test(self, test: Atom | IsKnown, truth: bool) -> int:
        if isinstance(test, Atom) and (wire := self.inputs[test.attribute].tests.get(test)):
            return 2 * wire if truth else self.refuted(test)
        return super().test(test, truth)


def trigger_atoms(versions: Iterable[Knowledge]) -> dict[str, list[Atom]]:
    """The distinct atoms of all triggers, by attribute; [] for an attribute that has none."""
    stereotypes = (each for knowledge in versions for each in knowledge.stereotypes.values())
    triggers = (trigger for each in stereotypes for trigger in each.triggers)
    atoms = defaultdict(list)
    for atom in dict.fromkeys(atom for trigger in triggers for atom in atoms_in(trigger.when)):
        atoms[atom.attribute].append(atom)
    return atoms


def _inputs(attribute: Attribute, atoms: list[Atom], first: int) -> Inputs:
    if attribute.numeric:
        return Inputs(first, sorted({cut for atom in atoms for cut in _cuts(atom)} - {math.inf}))
    listings = {atom for atom in atoms if OPERATORS[atom.op].holds is overlaps}
    values = sorted({value for atom in listings for value in atom.constant})
    others = (atom for atom in atoms if atom not in listings)
    return Inputs(
        first,
        wires={value: wire for wire, value in enumerate(values, first + 1)},
        tests={atom: wire for wire, atom in enumerate(others, first + 1 + len(values))},
    )


def _cuts(atom: Atom) -> Iterable[float]:
    """The numbers at which an atom's truth changes, going upwards."""
    constants = atom.constant if isinstance(atom.constant, frozenset) else [atom.constant]
    near = (cut for constant in constants for cut in (constant, math.nextafter(constant, math.inf)))
    return (cut for cut in near if atom.holds(cut) != atom.holds(math.nextafter(cut, -math.inf)))
