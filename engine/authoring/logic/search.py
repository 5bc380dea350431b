"""Finding a person for whom a literal is on: among samples first, and then with the solver."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

from ...inference.circuit import NEVER
from .conclusions import Conclusions
from .sampling import Sampler
from .simulation import CROWD, Example, Simulation, examples_of
from .solver import Solver, Verdict
from .space import Person

FULLY_KNOWN = 128


class Search:
    """Ask many questions at once: one pass over the circuit then serves them all."""

    def __init__(self, *versions: Conclusions) -> None:
        self.space = versions[0].space
        self.sampler = Sampler(self.space, [version.circuit for version in versions])
        specialists = [(), *self.sampler.specialists(), *self.sampler.specialists()]
        blends = self.sampler.blends(specialists, 2 * len(specialists))
        people = {*specialists, *blends, *self.sampler.fully_known(FULLY_KNOWN)}
        self.sample = sorted(people, key=lambda person: (len(person), person))

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.space)

    @cached_property
    def stranger(self) -> Example:
        """The person of whom nothing is known."""
        return next(examples_of(self.space, [()]))

    def crowds(self) -> Iterator[Simulation]:
        """The sample, those of whom least is known first."""
        for start in range(0, len(self.sample), CROWD):
            yield Simulation(self.space, self.sample[start : start + CROWD])

    def people(self, literals: Iterable[int]) -> dict[int, Person | Verdict]:
        found: dict[int, Person | Verdict] = {NEVER: Verdict.NOBODY}
        pending = sorted(set(literals) - {NEVER})
        for crowd in self.crowds():
            found |= {each: person for each in pending if (person := crowd.first(each)) is not None}
            if not (pending := [each for each in pending if each not in found]):
                break
        solved = {literal: self.solver.person([literal]) for literal in pending}
        self.sample += dict.fromkeys(each for each in solved.values() if isinstance(each, tuple))
        return found | solved

    def examples(self, literals: Iterable[int]) -> dict[int, Example | Verdict]:
        """Like `people`, but with whole numbers where they will do, and with no needless answer."""
        found = self.people(literals)
        verdicts = {literal: each for literal, each in found.items() if isinstance(each, Verdict)}
        people = self._shrunk(
            {
                literal: self._whole(literal, each)
                for literal, each in found.items()
                if isinstance(each, tuple)
            }
        )
        examples = self._examples(people.values())
        return {**verdicts, **{literal: examples[person] for literal, person in people.items()}}

    def _examples(self, people: Iterable[Person]) -> dict[Person, Example]:
        return {each.person: each for each in examples_of(self.space, list(dict.fromkeys(people)))}

    def _whole(self, literal: int, person: Person) -> Person:
        if self.space.fractions.isdisjoint(person):
            return person
        rounder = self.solver.person([literal, *(2 * wire ^ 1 for wire in self.space.fractions)])
        return person if isinstance(rounder, Verdict) else rounder

    def _shrunk(self, people: Mapping[int, Person]) -> dict[int, Person]:
        settled, pending = dict(people), list(people)
        while pending:
            askers: dict[Person, list[int]] = {}
            for literal in pending:
                for lesser in self._lessers(settled[literal]):
                    askers.setdefault(lesser, []).append(literal)
            smaller: dict[int, Person] = {}
            for example in examples_of(self.space, list(askers)):
                smaller |= {literal: example.person for literal in askers[example.person] if example[literal]}
            settled |= smaller
            pending = list(smaller)
        return settled

    def _lessers(self, person: Person) -> Iterator[Person]:
        """The person, less one attribute or one member of a set."""
        slot_of = self.space.slot_of
        for wire in person:
            slot = slot_of[wire]
            gone = (wire,) if slot.is_member(wire) else slot.wires
            yield tuple(each for each in person if each not in gone)
