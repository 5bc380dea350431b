"""The satisfiability queries that the checks share."""

from collections.abc import Hashable, Mapping
from typing import TypeVar

from ...frames.knowledge import Knowledge
from ...frames.nodes import Path
from ..logic.encoding import SemanticsEncoding
from ..logic.probabilities import ProbabilityEncoding
from ..logic.search import WitnessSearch
from ..logic.simulation import Example
from ..logic.solver import NoWitness
from ..logic.space import ProfileSpace
from .codes import finding

K = TypeVar("K", bound=Hashable)
Questions = Mapping[K, tuple[int, Path]]  # a literal, and the part of the YAML that it is about


class Analysis:
    """A knowledge base as a Boolean circuit over all possible people, with a SAT search on it.

    A check states its questions as literals of the circuit. Those that the solver cannot decide within
    its budget become "gave-up" findings, under the `code` of the check that asked.
    """

    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.space = knowledge, ProfileSpace(knowledge)
        self.logic = SemanticsEncoding(self.space, knowledge)
        self.chances, self.search = ProbabilityEncoding(self.logic), WitnessSearch(self.logic)
        self.undecided = [
            finding(knowledge, "inexact", ("attributes", name), caveat, "add tests for the cases that matter")
            for name, caveat in self.space.inexact.items()
        ]

    def unsatisfiable(self, code: str, questions: Questions[K]) -> list[K]:
        """The keys of the questions whose literal is true for nobody."""
        found = self.search.people(literal for literal, _ in questions.values())
        self._note_undecided(code, questions, found)
        return [key for key, (literal, _) in questions.items() if found[literal] is NoWitness.NOBODY]

    def examples(self, code: str, questions: Questions[K]) -> dict[K, Example]:
        """An example person for each question whose literal is true for somebody."""
        found = self.search.examples(literal for literal, _ in questions.values())
        self._note_undecided(code, questions, found)
        examples = {key: found[literal] for key, (literal, _) in questions.items()}
        return {key: example for key, example in examples.items() if isinstance(example, Example)}

    def _note_undecided(self, code: str, questions: Questions[K], found: Mapping[int, object]) -> None:
        for path in dict.fromkeys(
            path for each, path in questions.values() if found[each] is NoWitness.GAVE_UP
        ):
            self.give_up(code, path)

    def give_up(self, code: str, path: Path) -> None:
        message = f'it was too hard to decide whether "{code}" applies here'
        self.undecided.append(
            finding(self.knowledge, "gave-up", path, message, "simplify the triggers involved")
        )
