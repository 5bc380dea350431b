"""Finding a person for whom a literal is on: among samples first, and then with the solver."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import islice, product

from ...inference.circuit import NEVER
from .encoding import SemanticsEncoding
from .sampling import Sampler
from .simulation import Example, Simulation, examples_of, simulations
from .solver import NoWitness, Solver
from .space import Assignment

FULLY_KNOWN = 128
STRIDES = (1, 2, 4, 8)  # how many answers in a row are tried away from an example
HALVES = 6  # people kept for each half of a question that no sample answers


class WitnessSearch:
    """Ask many questions at once: one pass over the circuit then serves them all."""

    def __init__(self, *versions: SemanticsEncoding) -> None:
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

    def simulations(self, about: Iterable[int]) -> Iterator[Simulation]:
        """The sample, those of whom least is known first."""
        return simulations(self.space, self.sample, about)

    def people(self, literals: Iterable[int]) -> dict[int, Assignment | NoWitness]:
        found: dict[int, Assignment | NoWitness] = {NEVER: NoWitness.NOBODY}
        pending = sorted(set(literals) - {NEVER})
        halves: dict[int, list[Assignment]] = {half: [] for each in pending for half in self._halves(each)}
        for simulation in self.simulations(pending) if pending else ():
            found |= {
                each: person
                for each in pending
                if (person := next(simulation.fitting(each), None)) is not None
            }
            if not (pending := [each for each in pending if each not in found]):
                return found
            for half in {half for each in pending for half in self._halves(each)}:
                halves[half] += islice(simulation.fitting(half), HALVES - len(halves[half]))
        found |= {each: NoWitness.NOBODY for each in pending if self.solver.refutes(each)}
        rare = self._bred([each for each in pending if each not in found], halves)
        rare |= {
            each: self.solver.person([each]) for each in pending if each not in found and each not in rare
        }
        self.sample += dict.fromkeys(each for each in rare.values() if isinstance(each, tuple))
        return found | rare

    def _halves(self, literal: int) -> tuple[int, ...]:
        """The two literals that must both be on, if it is of that form."""
        return () if literal & 1 or literal >> 1 < self.space.width else self.space.operands[literal >> 1]

    def _bred(
        self, literals: list[int], halves: Mapping[int, list[Assignment]]
    ) -> dict[int, Assignment | NoWitness]:
        """A blend of somebody who meets one half and somebody who meets the other often meets both."""
        blends = (
            (literal, self.sampler.blend(*parents))
            for literal in literals
            if self._halves(literal)
            for parents in product(*map(halves.__getitem__, self._halves(literal)))
        )
        return {**self._holding(blends)}

    def _holding(self, trials: Iterable[tuple[int, Assignment]]) -> dict[int, Assignment]:
        """For each literal, the least known of the people tried on it, of those for whom it is on."""
        askers = defaultdict(list)
        for literal, person in trials:
            askers[person].append(literal)
        people = sorted(askers, key=len, reverse=True)
        examples = examples_of(self.space, people, {literal for own in askers.values() for literal in own})
        return {literal: each.person for each in examples for literal in askers[each.person] if each[literal]}

    def examples(self, literals: Iterable[int]) -> dict[int, Example | NoWitness]:
        """Like `people`, but with whole numbers where they will do, and with no needless answer."""
        found = self.people(literals)
        verdicts = {literal: each for literal, each in found.items() if isinstance(each, NoWitness)}
        people = self._shrunk({literal: each for literal, each in found.items() if isinstance(each, tuple)})
        people |= self._shrunk(dict(self._rounded(people)))
        examples = self._examples(people.values())
        return {**verdicts, **{literal: examples[person] for literal, person in people.items()}}

    def _examples(self, people: Iterable[Assignment]) -> dict[Assignment, Example]:
        return {each.person: each for each in examples_of(self.space, list(dict.fromkeys(people)))}

    def _rounded(self, people: Mapping[int, Assignment]) -> Iterator[tuple[int, Assignment]]:
        """For those who have a fraction, somebody with whole numbers only, if there is one."""
        whole = [2 * wire ^ 1 for wire in self.space.fractions]
        for literal, person in people.items():
            if self.space.fractions.isdisjoint(person):
                continue
            if isinstance(rounder := self.solver.person([literal, *whole]), tuple):
                yield literal, rounder

    def _shrunk(self, people: dict[int, Assignment]) -> dict[int, Assignment]:
        smaller = people
        while smaller := self._holding(
            (literal, lesser) for literal, person in smaller.items() for lesser in self._lessers(person)
        ):
            people = people | smaller
        return people

    def _lessers(self, person: Assignment) -> Iterator[Assignment]:
        """The person, less one member of a set or one attribute; to save rounds, less several too."""
        slots = [self.space.slot_of[wire] for wire in person]
        starts = [at for at, wire in enumerate(person) if not slots[at].is_member(wire)]
        for at in set(range(len(person))).difference(starts):
            yield person[:at] + person[at + 1 :]
        for at, start in enumerate(starts):
            yield person[:start]
            yield from (
                person[:start] + person[starts[at + step] :] for step in STRIDES if at + step < len(starts)
            )
