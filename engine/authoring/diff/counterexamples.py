"""An example person for each change in behaviour between two versions, by SAT search on their miter."""

from collections.abc import Iterator, Mapping

from ...inference.circuit import EVER
from ..logic.probabilities import TooManyLevels
from ..logic.search import WitnessSearch
from ..logic.simulation import Example
from ..logic.solver import NoWitness
from .changes import BehaviourChange, ChangeKey, Versions
from .miter import Miter


class CounterexampleSearch:
    """Each example that the solver proposes is confirmed by inference. Where the differences cancel out in
    it, all people like it are ruled out and the solver is asked again.

    What is in neither `changes` nor `undecided` is the same for everybody whom attributes describe.
    """

    def __init__(self, versions: Versions, max_rounds: int) -> None:
        self.versions, self.max_rounds = versions, max_rounds
        self.miter = Miter(versions.old.knowledge, versions.new.knowledge, versions.renames)
        self.search = WitnessSearch(self.miter.old.logic, self.miter.new.logic)
        self.changes: dict[ChangeKey, BehaviourChange] = {}
        self._undecided = list(self.miter.too_hard)
        self._search_among(self.miter.common)
        if self.miter.common != EVER:
            self._search_among(self.miter.common ^ 1)
        for profile in self._statements():
            self.changes |= {
                key: each for key, each in versions.changes(profile).items() if key not in self.changes
            }
        self.undecided = sorted(set(self._undecided) - self.changes.keys())

    def _search_among(self, people: int) -> None:
        both, literals = self.miter.space.both, self.miter.literals
        pending = {
            subject: both(each, people) for subject, each in literals.items() if subject not in self.changes
        }
        for _ in range(self.max_rounds):
            if pending:
                pending = self._round(pending)
        self._undecided += pending

    def _round(self, pending: dict[ChangeKey, int]) -> dict[ChangeKey, int]:
        """Records the confirmed changes. Returns the other literals, narrowed to exclude their examples."""
        examples, again = self.search.examples(pending.values()), {}
        shown = {
            each: self.versions.changes(each.profile)
            for each in set(examples.values())
            if isinstance(each, Example)
        }
        for subject, literal in pending.items():
            if not isinstance(example := examples[literal], Example):
                self._undecided += [subject] if example is NoWitness.GAVE_UP else []
            elif subject in shown[example]:
                self.changes[subject] = shown[example][subject]
            else:
                try:
                    alike = self.miter.same_cancellation(subject.name, example)
                    again[subject] = self.miter.space.both(literal, alike ^ 1)
                except TooManyLevels:
                    self._undecided.append(subject)
        return again

    def _statements(self) -> Iterator[Mapping[str, object]]:
        """People who state one thing, which the circuit leaves out: a stereotype, or a liking."""
        old, new = self.versions.old.knowledge, self.versions.new.knowledge
        yield from ({"is": [name]} for name in new.stereotypes if name in old.stereotypes)
        for knowledge in (new, old):
            for attribute in (each for each in knowledge.attributes.values() if each.likes):
                for value in knowledge.facets[str(attribute.likes)].values:
                    yield {attribute.name: [value] if attribute.type == "set" else value}
