"""Bit-parallel simulation of the circuit: each wire is a big integer with one bit per person."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from .space import Assignment, ProfileSpace

PEOPLE_PER_PASS = 4096  # people per pass


class Simulation:
    def __init__(self, space: ProfileSpace, people: Sequence[Assignment]) -> None:
        self.space, self.people = space, people
        self.everyone = (1 << len(people)) - 1
        self.wires = [0] * space.width
        for at, person in enumerate(people):
            bit = 1 << at
            for wire in person:
                self.wires[wire] |= bit

    def __getitem__(self, literal: int) -> int:
        """The people for whom a literal is on."""
        if (wire := literal >> 1) >= len(self.wires):
            self.evaluate(range(len(self.wires), len(self.space.operands)))
        return self.wires[wire] ^ self.everyone if literal & 1 else self.wires[wire]

    def evaluate(self, gates: Iterable[int]) -> None:
        """These gates, in order. Those that are passed over must not be asked about."""
        wires, everyone, operands = self.wires, self.everyone, self.space.operands
        wires += [0] * (len(operands) - len(wires))
        for wire in gates:
            one, other = operands[wire]
            wires[wire] = (wires[one >> 1] ^ everyone if one & 1 else wires[one >> 1]) & (
                wires[other >> 1] ^ everyone if other & 1 else wires[other >> 1]
            )

    def fitting(self, literal: int) -> Iterator[Assignment]:
        bits = self[literal]
        while bits:
            yield self.people[(bits & -bits).bit_length() - 1]
            bits &= bits - 1


class Example:
    """One person, of whom anything in the circuit can be asked."""

    def __init__(self, simulation: Simulation, at: int) -> None:
        self.simulation, self.bit, self.person = simulation, 1 << at, simulation.people[at]

    def __getitem__(self, literal: int) -> bool:
        return bool(self.simulation[literal & ~1] & self.bit) != bool(literal & 1)

    @property
    def profile(self) -> dict[str, Any]:
        return self.simulation.space.profile(self.person)


def simulations(
    space: ProfileSpace, people: Sequence[Assignment], about: Iterable[int] | None
) -> Iterator[Simulation]:
    """Given the literals that they are `about`, they skip the gates on which these do not depend."""
    gates = None if about is None else space.behind(about)
    for start in range(0, len(people), PEOPLE_PER_PASS):
        simulation = Simulation(space, people[start : start + PEOPLE_PER_PASS])
        if gates is not None:
            simulation.evaluate(gates)
        yield simulation


def examples_of(
    space: ProfileSpace, people: Sequence[Assignment], about: Iterable[int] | None = None
) -> Iterator[Example]:
    for simulation in simulations(space, people, about):
        yield from (Example(simulation, at) for at in range(len(simulation.people)))
