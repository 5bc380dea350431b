"""Triggers as a circuit of AND gates, which the kernel evaluates for 64 people at once.

A wire is an input or a gate. A literal is twice a wire's number, plus 1 if it is negated. Each
condition has two literals, "surely true" and "surely false"; with neither on, it is unknown.
"""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from typing import Any

from ..frames.conditions import And, Atom, Compare, Condition, Fits, Has, Known, Not, OneOf, Or
from ..frames.knowledge import Knowledge
from ..frames.vocabulary import Attribute

NEVER, EVER = 0, 1  # the literals of wire 0, which is always off


@dataclass
class Inputs:
    """One attribute's input wires, from `first` on. None is on while it is unknown.

    A number has one per stretch between its `cuts`: the lowest is first, and each cut starts the next.
    Any other has one per value in `wires`, and `first` stands for the rest. On a set, `first` is on
    whenever the set is known.
    """

    first: int
    cuts: list[float] = field(default_factory=list)
    wires: dict[Any, int] = field(default_factory=dict)  # by folded value

    @property
    def stop(self) -> int:
        return self.first + 1 + len(self.cuts) + len(self.wires)


def _above(number: float) -> float:
    return math.nextafter(number, math.inf)


def _stretches(atom: Atom) -> tuple[list[tuple[float, float]], bool]:
    """The half-open stretches in which a test of a number holds, or (if the flag is set) fails."""
    if isinstance(atom, OneOf):
        return [(number, _above(number)) for number in sorted(atom.values)], False
    assert isinstance(atom, Compare)
    low = _above(atom.number) if atom.op in (">", "<=") else atom.number
    high = _above(atom.number) if atom.op in ("==", "!=") else math.inf
    return [(low, high)], atom.op in ("<", "<=", "!=")


class Gates:
    width: int  # the number of input wires
    gates: dict[tuple[int, int], int]  # in the order of their wires

    def both(self, one: int, other: int) -> int:
        low, high = sorted((one, other))
        if low == NEVER or low == high ^ 1:
            return NEVER
        if low in (EVER, high):
            return high
        return self._gate(low, high)

    def _gate(self, low: int, high: int) -> int:
        return self.gates.setdefault((low, high), 2 * (self.width + len(self.gates)))

    def all(self, literals: Iterable[int]) -> int:
        return reduce(self.both, literals, EVER)

    def any(self, literals: Iterable[int]) -> int:
        return self.all(literal ^ 1 for literal in literals) ^ 1


class Logic(Gates):
    """Conditions as gates, whatever the inputs stand for."""

    claims: dict[str, int]  # the wires of `is`
    rejects: dict[str, int]  # and of `is_not`

    def tested(self, test: Atom | Known, truth: bool) -> int:
        raise NotImplementedError

    def fit(self, knowledge: Knowledge) -> None:
        self._fits: dict[tuple[str, bool], int] = {}
        for name, condition in knowledge.fitted.items():
            self._fits |= {(name, truth): self.surely(condition, truth) for truth in (True, False)}

    def surely(self, condition: Condition, truth: bool = True) -> int:
        """The literal that is on where the condition has this truth."""
        match condition:
            case Atom() | Known():
                return self.tested(condition, truth)
            case And(operands) | Or(operands):
                join = self.all if isinstance(condition, And) == truth else self.any
                return join([self.surely(operand, truth) for operand in operands])
            case Not(operand):
                return self.surely(operand, not truth)
            case Fits(stereotype):
                return self._fits[stereotype, truth]
        return EVER if truth else NEVER


class Circuit(Logic):
    def __init__(self, knowledge: Knowledge) -> None:
        self.attributes = knowledge.attributes
        atoms = defaultdict(list)
        for stereotype in knowledge.stereotypes.values():
            for part in (part for trigger in stereotype.triggers for part in trigger.when.walk()):
                if isinstance(part, Atom):
                    atoms[part.attribute].append(part)
        self.width = 1
        self.inputs = {name: self._inputs(each, atoms[name]) for name, each in self.attributes.items()}
        self.claims = {name: self.width + at for at, name in enumerate(knowledge.stereotypes)}
        self.rejects = {name: wire + len(self.claims) for name, wire in self.claims.items()}
        self.width += 2 * len(self.claims)
        self.gates = {}
        self._on_when_idle: set[int] = set()
        self._from = {name: self._ladder(name) for name, each in self.attributes.items() if each.numeric}
        self._known = {name: self._knows(each) for name, each in self.attributes.items()}
        self.fit(knowledge)

    def _inputs(self, attribute: Attribute, atoms: list[Any]) -> Inputs:
        inputs = Inputs(self.width)
        if attribute.numeric:
            bounds = {bound for atom in atoms for stretch in _stretches(atom)[0] for bound in stretch}
            inputs.cuts = sorted(bounds - {math.inf})
        else:
            values = {
                value for atom in atoms for value in ([atom.member] if isinstance(atom, Has) else atom.values)
            }
            inputs.wires = {value: inputs.first + 1 + at for at, value in enumerate(sorted(values))}
        self.width = inputs.stop
        return inputs

    def _ladder(self, name: str) -> dict[float, int]:
        """For each cut, the literal of "at least this"."""
        inputs, ladder = self.inputs[name], {math.inf: NEVER}
        literal = NEVER
        for at, cut in reversed(list(enumerate([-math.inf, *inputs.cuts]))):
            literal = self.any([literal, 2 * (inputs.first + at)])
            # An event that nobody mentions is 0, with no wire on.
            ladder[cut] = EVER if self.attributes[name].type == "event" and cut <= 0 else literal
        return ladder

    def _knows(self, attribute: Attribute) -> int:
        inputs = self.inputs[attribute.name]
        if attribute.numeric:
            return self._from[attribute.name][-math.inf]
        return self.any(
            2 * wire
            for wire in range(inputs.first, inputs.first + 1 if attribute.type == "set" else inputs.stop)
        )

    def _gate(self, low: int, high: int) -> int:
        gate = super()._gate(low, high)
        if self._idle(low) and self._idle(high):
            self._on_when_idle.add(gate)
        return gate

    def _idle(self, literal: int) -> bool:
        """Whether it is on while no input is."""
        return (literal & ~1 in self._on_when_idle) ^ bool(literal & 1)

    def tested(self, test: Atom | Known, truth: bool) -> int:
        known = self._known[test.attribute]
        if isinstance(test, Known):
            return known ^ (not truth)
        literal = self._holds(test) ^ (not truth)
        return self.both(known, literal) if self._idle(literal) else literal

    def _holds(self, atom: Any) -> int:
        if at_least := self._from.get(atom.attribute):
            stretches, fails = _stretches(atom)
            return self.any([self.both(at_least[low], at_least[high] ^ 1) for low, high in stretches]) ^ fails
        wires = self.inputs[atom.attribute].wires
        return self.any(
            2 * wires[value] for value in ([atom.member] if isinstance(atom, Has) else sorted(atom.values))
        )
