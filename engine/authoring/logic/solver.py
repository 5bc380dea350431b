"""SAT solving with Minisat, on the Tseitin encoding of those gates that a question needs."""

from collections.abc import Iterable, Sequence
from enum import Enum

from pysat.solvers import Minisat22

from .simulation import Simulation
from .space import Assignment, ProfileSpace

CONFLICTS = 50_000  # per question; halved each time it runs out, so that many hard ones cannot add up
FEWEST_CONFLICTS = 200


class NoWitness(Enum):
    """Why no person was found: there provably is none, or the solver ran out of budget."""

    NOBODY = "nobody"
    GAVE_UP = "gave up"


class Solver:
    def __init__(self, space: ProfileSpace) -> None:
        self.space, self.solver, self.budget = space, Minisat22(), CONFLICTS
        self.variables = {wire: wire + 1 for wire in range(space.width)}
        self.no_answers = Simulation(space, [()])
        self.solver.add_clause([-1])
        self.solver.add_clause([self._term(space.sound)])
        self._set_phases(range(space.width))

    def person(self, literals: Sequence[int]) -> Assignment | NoWitness:
        """Somebody for whom all the literals are on."""
        terms = [self._term(literal) for literal in literals]
        self.solver.conf_budget(self.budget)
        if (solved := self.solver.solve_limited(terms)) is None:
            self.budget = max(self.budget // 2, FEWEST_CONFLICTS)
            return NoWitness.GAVE_UP
        if not solved:
            return NoWitness.NOBODY
        return tuple(term - 1 for term in self.solver.get_model()[: self.space.width] if term > 0)

    def refutes(self, literal: int) -> bool:
        """Whether it is plain, without any search, that the literal is on for nobody."""
        return not self.solver.propagate([self._term(literal)])[0]

    def _term(self, literal: int) -> int:
        if literal >> 1 not in self.variables:
            self._encode(literal >> 1)
        return -self.variables[literal >> 1] if literal & 1 else self.variables[literal >> 1]

    def _encode(self, top: int) -> None:
        operands, variables, add = self.space.operands, self.variables, self.solver.add_clause
        fresh, pending = [], [top]
        while pending:
            if (wire := pending.pop()) not in variables:
                variables[wire] = len(variables) + 1
                fresh.append(wire)
                pending += (operand >> 1 for operand in operands[wire])
        for wire in fresh:
            gate, (one, other) = variables[wire], map(self._term, operands[wire])
            add([-gate, one])
            add([-gate, other])
            add([gate, -one, -other])
        self._set_phases(fresh)

    def _set_phases(self, wires: Iterable[int]) -> None:
        """Have the solver guess that nothing is known, so that it finds people with few answers."""
        self.solver.set_phases([self.variables[wire] * (2 * self.no_answers[2 * wire] - 1) for wire in wires])
