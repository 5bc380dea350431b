"""Random people who are made to satisfy triggers. As likely witnesses, they spare the solver most work."""

import random
from collections.abc import Sequence

from ...frames.conditions import And, Atom, Condition, Fits, IsKnown, Not, Or
from ...inference.circuit import ANSWERED, SILENCE, Mask
from .space import Assignment, ProfileSpace, TriggerEncoding

Domains = dict[str, Mask]  # the answers that each attribute may still have
MOST_STEPS = 200  # per condition, since fits(…) can unfold without bound


class Sampler:
    def __init__(self, space: ProfileSpace, versions: Sequence[TriggerEncoding]) -> None:
        self.space, self.random = space, random.Random(0)
        self.conditions = [
            (version, trigger.when)
            for version in versions
            for stereotype in version.knowledge.stereotypes.values()
            for trigger in stereotype.triggers
        ]
        self.whole = {
            name: sum(1 << wire - slot.base for wire in slot.wires if wire not in space.fractions)
            for name, slot in space.slots.items()
        }
        self._answers: dict[tuple[int, bool], Mask] = {}
        self._wires: dict[tuple[str, Mask], list[int]] = {}

    def minimal(self) -> list[Assignment]:
        """For each trigger, somebody of whom no more is known than it needs."""
        return [self._person(self._domains(*each)) for each in self.conditions]

    def crossovers(self, people: Sequence[Assignment], count: int) -> list[Assignment]:
        """People who have the answers of two others."""
        return [self.crossover(*self.random.choices(people, k=2)) for _ in range(count)]

    def crossover(self, one: Assignment, other: Assignment) -> Assignment:
        slot_of = self.space.slot_of
        taken = {slot_of[wire] for wire in one if not slot_of[wire].several}
        return tuple(sorted({*one, *(wire for wire in other if slot_of[wire] not in taken)}))

    def fully_known(self, count: int) -> list[Assignment]:
        slots = self.space.slots.values()
        return [
            self._person(
                {
                    slot.name: self.whole[slot.name]
                    & (self.random.getrandbits(64) | ANSWERED if slot.several else -1)
                    for slot in slots
                }
            )
            for _ in range(count)
        ]

    def _domains(self, version: TriggerEncoding, condition: Condition) -> Domains:
        """The answers that make a condition true, along one random branch of each disjunction."""
        domains: Domains = {}
        pending, steps = [(condition, True)], 0
        while pending and (steps := steps + 1) < MOST_STEPS:
            part, truth = pending.pop()
            if isinstance(part, Atom | IsKnown):
                if (key := (id(part), truth)) not in self._answers:
                    self._answers[key] = version.answers(part, truth)
                name, wanted = part.attribute, self._answers[key]
                several = self.space.slots[name].several
                domains[name] = domains.get(name, 0) | wanted if several else domains.get(name, -1) & wanted
            elif isinstance(part, Not):
                pending.append((part.operand, not truth))
            elif isinstance(part, Fits):
                pending.append((version.knowledge.fitted[part.stereotype], truth))
            elif isinstance(part, And | Or) and part.operands:
                every = isinstance(part, And) == truth
                pending += (
                    (each, truth)
                    for each in (part.operands if every else [self.random.choice(part.operands)])
                )
        return domains

    def _person(self, domains: Domains) -> Assignment:
        """Somebody with a random answer from each domain; no answer, where that will do."""
        person: list[int] = []
        for name, mask in domains.items():
            slot = self.space.slots[name]
            if (wires := self._wires.get((name, mask))) is None:
                digits = f"{mask & self.whole[name]:b}"[::-1]
                wires = self._wires[name, mask] = [
                    slot.base + at for at, on in enumerate(digits) if on == "1"
                ]
            if wires and not mask & SILENCE:
                person += {slot.wires[0], *wires} if slot.several else [self.random.choice(wires)]
        return tuple(sorted(person))
