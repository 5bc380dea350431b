"""The search for witnesses, people for whom a literal is true: by random simulation first, then by SAT."""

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

FULLY_KNOWN = 128  # sampled people who answer everything, since few answers refute few triggers
STRIDES = (1, 2, 4, 8)  # how many answers in a row are tried away from an example
PEOPLE_PER_CONJUNCT = 6  # people kept for each conjunct of a question that no sample answers


class WitnessSearch:
    """Takes many literals at once, since one simulation of the circuit serves them all."""

    def __init__(self, *versions: SemanticsEncoding) -> None:
        self.space = versions[0].space
        self.sampler = Sampler(self.space, [version.circuit for version in versions])
        minimal = [(), *self.sampler.minimal(), *self.sampler.minimal()]
        crossovers = self.sampler.crossovers(minimal, 2 * len(minimal))
        people = {*minimal, *crossovers, *self.sampler.fully_known(FULLY_KNOWN)}
        self.sample = sorted(people, key=lambda person: (len(person), person))

    @cached_property
    def solver(self) -> Solver:
        return Solver(self.space)

    @cached_property
    def no_answers(self) -> Example:
        """The person of whom nothing is known."""
        return next(examples_of(self.space, [()]))

    def simulations(self, about: Iterable[int]) -> Iterator[Simulation]:
        """The sample, those of whom least is known first."""
        return simulations(self.space, self.sample, about)

    def people(self, literals: Iterable[int]) -> dict[int, Assignment | NoWitness]:
        """A witness for each literal, or why there is none."""
        found: dict[int, Assignment | NoWitness] = {NEVER: NoWitness.NOBODY}
        pending = sorted(set(literals) - {NEVER})
        conjuncts: dict[int, list[Assignment]] = {
            conjunct: [] for each in pending for conjunct in self._conjuncts(each)
        }
        for simulation in self.simulations(pending) if pending else ():
            found |= {
                each: person
                for each in pending
                if (person := next(simulation.fitting(each), None)) is not None
            }
            if not (pending := [each for each in pending if each not in found]):
                return found
            for conjunct in {conjunct for each in pending for conjunct in self._conjuncts(each)}:
                conjuncts[conjunct] += islice(
                    simulation.fitting(conjunct), PEOPLE_PER_CONJUNCT - len(conjuncts[conjunct])
                )
        found |= {each: NoWitness.NOBODY for each in pending if self.solver.refutes(each)}
        rare = self._crossed([each for each in pending if each not in found], conjuncts)
        rare |= {
            each: self.solver.person([each]) for each in pending if each not in found and each not in rare
        }
        self.sample += dict.fromkeys(each for each in rare.values() if isinstance(each, tuple))
        return found | rare

    def _conjuncts(self, literal: int) -> tuple[int, ...]:
        """The two literals that must both be on, if it is of that form."""
        return () if literal & 1 or literal >> 1 < self.space.width else self.space.operands[literal >> 1]

    def _crossed(
        self, literals: list[int], conjuncts: Mapping[int, list[Assignment]]
    ) -> dict[int, Assignment | NoWitness]:
        """Witnesses by crossover: the answers of one person for each conjunct often satisfy both."""
        crossovers = (
            (literal, self.sampler.crossover(*parents))
            for literal in literals
            if self._conjuncts(literal)
            for parents in product(*map(conjuncts.__getitem__, self._conjuncts(literal)))
        )
        return {**self._holding(crossovers)}

    def _holding(self, trials: Iterable[tuple[int, Assignment]]) -> dict[int, Assignment]:
        """For each literal, the least known of the people tried on it, of those for whom it is on."""
        literals_of = defaultdict(list)
        for literal, person in trials:
            literals_of[person].append(literal)
        people = sorted(literals_of, key=len, reverse=True)
        examples = examples_of(
            self.space, people, {literal for own in literals_of.values() for literal in own}
        )
        return {
            literal: each.person for each in examples for literal in literals_of[each.person] if each[literal]
        }

    def examples(self, literals: Iterable[int]) -> dict[int, Example | NoWitness]:
        """Like `people`, but with whole numbers where they will do, and with no needless answer."""
        found = self.people(literals)
        failures = {literal: each for literal, each in found.items() if isinstance(each, NoWitness)}
        people = self._minimised(
            {literal: each for literal, each in found.items() if isinstance(each, tuple)}
        )
        people |= self._minimised(dict(self._rounded(people)))
        examples = self._examples(people.values())
        return {**failures, **{literal: examples[person] for literal, person in people.items()}}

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

    def _minimised(self, people: dict[int, Assignment]) -> dict[int, Assignment]:
        smaller = people
        while smaller := self._holding(
            (literal, reduced) for literal, person in smaller.items() for reduced in self._reductions(person)
        ):
            people = people | smaller
        return people

    def _reductions(self, person: Assignment) -> Iterator[Assignment]:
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
