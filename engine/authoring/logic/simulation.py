"""The circuit's wires for many people at once: each wire is a big integer with one bit per person."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from .space import Person, Space

CROWD = 4096  # people per pass


class Simulation:
    def __init__(self, space: Space, people: Sequence[Person]) -> None:
        self.space, self.people = space, people
        self.everyone = (1 << len(people)) - 1
        self.wires = [0] * space.width
        for at, person in enumerate(people):
            bit = 1 << at
            for wire in person:
                self.wires[wire] |= bit

    def __getitem__(self, literal: int) -> int:
        """The people for whom a literal is on."""
        if literal >> 1 >= len(self.wires):
            self._catch_up()
        return self.wires[literal >> 1] ^ self.everyone if literal & 1 else self.wires[literal >> 1]

    def _catch_up(self) -> None:
        wires, everyone = self.wires, self.everyone
        for one, other in islice(self.space.gates, len(wires) - self.space.width, None):
            wires.append(
                (wires[one >> 1] ^ everyone if one & 1 else wires[one >> 1])
                & (wires[other >> 1] ^ everyone if other & 1 else wires[other >> 1])
            )

    def fitting(self, literal: int) -> Iterator[Person]:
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


def examples_of(space: Space, people: Sequence[Person]) -> Iterator[Example]:
    for start in range(0, len(people), CROWD):
        simulation = Simulation(space, people[start : start + CROWD])
        yield from (Example(simulation, at) for at in range(len(simulation.people)))
