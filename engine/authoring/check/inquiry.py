"""What every check works with: the knowledge, its circuit, and a way to ask for people."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeVar

from ...errors import Problem
from ...frames.knowledge import Knowledge
from ...frames.nodes import Path
from ..logic.chances import Chances
from ..logic.conclusions import Conclusions
from ..logic.search import Search
from ..logic.simulation import Example
from ..logic.solver import Verdict
from ..logic.space import Space
from .codes import CODES

K = TypeVar("K", bound=Hashable)
Questions = Mapping[K, tuple[int, Path]]  # a literal, and the part of the YAML that it is about


def finding(
    knowledge: Knowledge,
    code: str,
    path: Path,
    message: str,
    mend: str = "",
    stereotypes: Iterable[str] = (),
    example: Mapping[str, Any] | None = None,
) -> Problem:
    """The stereotype at `path` is named first, unless `stereotypes` places it."""
    own = [str(path[1])] if path[0] == "stereotypes" and len(path) > 1 else []
    place = knowledge.source.place(path, key=isinstance(path[-1], str) and path[-1] != "when")
    named = tuple(dict.fromkeys([*stereotypes, *own]))
    return Problem(code, place, message, mend, CODES[code].severity, named, example)


class Inquiry:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge, self.space = knowledge, Space(knowledge)
        self.logic = Conclusions(self.space, knowledge)
        self.chances, self.search = Chances(self.logic), Search(self.logic)
        self.given_up: list[Problem] = []

    def impossible(self, code: str, questions: Questions[K]) -> list[K]:
        """The questions whose literal is on for nobody."""
        found = self.search.people(literal for literal, _ in questions.values())
        self._own_up(code, questions, found)
        return [key for key, (literal, _) in questions.items() if found[literal] is Verdict.NOBODY]

    def shown(self, code: str, questions: Questions[K]) -> dict[K, Example]:
        """An example for each question whose literal is on for somebody."""
        found = self.search.examples(literal for literal, _ in questions.values())
        self._own_up(code, questions, found)
        examples = {key: found[literal] for key, (literal, _) in questions.items()}
        return {key: example for key, example in examples.items() if isinstance(example, Example)}

    def _own_up(self, code: str, questions: Questions[K], found: Mapping[int, object]) -> None:
        for path in dict.fromkeys(
            path for each, path in questions.values() if found[each] is Verdict.GAVE_UP
        ):
            self.give_up(code, path)

    def give_up(self, code: str, path: Path) -> None:
        message = f'it was too hard to decide whether "{code}" applies here'
        self.given_up.append(
            finding(self.knowledge, "gave-up", path, message, "simplify the triggers involved")
        )
