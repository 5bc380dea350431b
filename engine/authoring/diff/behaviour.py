"""An example for each change in behaviour."""

from collections.abc import Iterator
from typing import Any

from ...inference.circuit import EVER
from ..logic.chances import TooManyLevels
from ..logic.search import Search
from ..logic.simulation import Example
from ..logic.solver import Verdict
from .changes import Change, Subject, Versions
from .contrast import Contrast

MOST_ROUNDS = 30  # of examples in whom the differences cancel out


class Behaviour:
    """What is in neither `changes` nor `undecided` is the same for everybody whom attributes describe."""

    def __init__(self, versions: Versions) -> None:
        self.versions = versions
        self.contrast = Contrast(versions.old.knowledge, versions.new.knowledge, versions.renames)
        self.search = Search(self.contrast.old.logic, self.contrast.new.logic)
        self.changes: dict[Subject, Change] = {}
        self._doubts = list(self.contrast.too_hard)
        self._among(self.contrast.common)
        if self.contrast.common != EVER:
            self._among(self.contrast.common ^ 1)
        for profile in self._statements():
            self.changes |= {
                key: each for key, each in versions.changes(profile).items() if key not in self.changes
            }
        self.undecided = sorted(set(self._doubts) - self.changes.keys())

    def _among(self, people: int) -> None:
        both, literals = self.contrast.space.both, self.contrast.literals
        pending = {
            subject: both(each, people) for subject, each in literals.items() if subject not in self.changes
        }
        for _ in range(MOST_ROUNDS):
            if pending:
                pending = self._round(pending)
        self._doubts += pending

    def _round(self, pending: dict[Subject, int]) -> dict[Subject, int]:
        """Gives the questions that are to be asked again, less the people who did not answer them."""
        examples, again = self.search.examples(pending.values()), {}
        shown = {
            each: self.versions.changes(each.profile)
            for each in set(examples.values())
            if isinstance(each, Example)
        }
        for subject, literal in pending.items():
            if not isinstance(example := examples[literal], Example):
                self._doubts += [subject] if example is Verdict.GAVE_UP else []
            elif subject in shown[example]:
                self.changes[subject] = shown[example][subject]
            else:
                try:
                    alike = self.contrast.circumstances(subject.name, example)
                    again[subject] = self.contrast.space.both(literal, alike ^ 1)
                except TooManyLevels:
                    self._doubts.append(subject)
        return again

    def _statements(self) -> Iterator[dict[str, Any]]:
        """People who state one thing, which the circuit leaves out: a stereotype, or a liking."""
        old, new = self.versions.old.knowledge, self.versions.new.knowledge
        yield from ({"is": [name]} for name in new.stereotypes if name in old.stereotypes)
        for knowledge in (new, old):
            for attribute in (each for each in knowledge.attributes.values() if each.likes):
                for value in knowledge.facets[str(attribute.likes)].values:
                    yield {attribute.name: [value] if attribute.type == "set" else value}
