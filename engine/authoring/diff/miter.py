"""A miter: both versions in one circuit, with a literal for each way in which they may differ."""

from collections import Counter
from collections.abc import Mapping
from functools import cache

from ...frames.knowledge import Knowledge
from ...inference.circuit import NEVER, SILENCE
from ..logic.encoding import SemanticsEncoding
from ..logic.probabilities import ProbabilityEncoding, TooManyLevels
from ..logic.simulation import Example
from ..logic.space import ProfileSpace
from .changes import ChangeKey

BeliefTerm = tuple[str, float]  # a stereotype under its new name, and its rating of some value


class _EncodedVersion:
    """The literals of one version, with its stereotypes under their new names."""

    def __init__(self, space: ProfileSpace, knowledge: Knowledge, renames: Mapping[str, str]) -> None:
        self.logic = SemanticsEncoding(space, knowledge)
        self.chances = ProbabilityEncoding(self.logic)
        self.names = {renames.get(name, name): name for name in knowledge.stereotypes}
        self.active = {name: self.logic.active[own] for name, own in self.names.items()}
        self.bans = {f"{facet}.{value}": literal for (facet, value), literal in self.logic.bans.items()}
        self.terms: dict[str, dict[BeliefTerm, int]] = {}
        for (name, rating), counts in self.logic.counts.items():
            terms = self.terms.setdefault(f"{rating.facet}.{rating.value}", {})
            terms[renames.get(name, name), rating.rating] = counts

    def probability_inputs(self, name: str) -> list[tuple[int, list[tuple[float, int]]]]:
        """All on which a stereotype's probability depends."""
        logic = self.logic
        return sorted(
            (logic.kept[heir], self.chances.triggers(heir)) for heir in logic.heirs[self.names[name]]
        )


class Miter:
    """`literals` has one for each possible change. Those of stereotypes and bans are exact. That of a belief
    is true where any of its terms (a rating that counts, times its probability) differs; terms may cancel.
    """

    def __init__(self, old: Knowledge, new: Knowledge, renames: Mapping[str, str]) -> None:
        self.space = space = ProfileSpace(old, new)
        self.versions = self.old, self.new = (
            _EncodedVersion(space, old, renames),
            _EncodedVersion(space, new, {}),
        )
        self._probability_differs = cache(self._compare_probabilities)
        lone = (
            slot
            for name, slot in space.slots.items()
            if name not in old.attributes or name not in new.attributes
        )
        #: The people whom both versions can read.
        self.common = space.all(
            [
                *(each.logic.circuit.accepts() for each in self.versions),
                *(space.among(slot, SILENCE) for slot in lone),
            ]
        )
        self.literals: dict[ChangeKey, int] = {}
        self.too_hard: list[ChangeKey] = []
        self._gains_and_losses("active", "inactive", self.old.active, self.new.active)
        self._gains_and_losses("banned", "allowed", self.old.bans, self.new.bans)
        for subject in [
            *(ChangeKey("probability", name) for name in self.new.names if name in self.old.names),
            *(ChangeKey("belief", value) for value in self.new.terms | self.old.terms),
        ]:
            try:
                self.literals[subject] = self._figure_differs(subject)
            except TooManyLevels:
                self.too_hard.append(subject)

    def _gains_and_losses(self, gain: str, loss: str, old: dict[str, int], new: dict[str, int]) -> None:
        for name in new | old:
            was, now = old.get(name, NEVER), new.get(name, NEVER)
            self.literals[ChangeKey(gain, name)] = self.space.both(was ^ 1, now)
            self.literals[ChangeKey(loss, name)] = self.space.both(was, now ^ 1)

    def _figure_differs(self, subject: ChangeKey) -> int:
        if subject.kind == "belief":
            return self.new.logic.any(self._terms_differ(subject.name).values())
        active = (each.active[subject.name] for each in self.versions)
        return self.space.all([self._probability_differs(subject.name), *active])

    def _compare_probabilities(self, name: str) -> int:
        if self.old.probability_inputs(name) == self.new.probability_inputs(name):
            return NEVER
        old, new = (each.chances.ladder(each.names[name]) for each in self.versions)
        levels = sorted({*old.levels, *new.levels})
        return self.space.any(self.space.differ(old.above(level), new.above(level)) for level in levels)

    def _terms_differ(self, value: str) -> dict[BeliefTerm, int]:
        old, new = (each.terms.get(value, {}) for each in self.versions)
        differ = {term: self.space.differ(old.get(term, NEVER), new.get(term, NEVER)) for term in old | new}
        for term in (term for term in old if term in new):
            differ[term] = self.space.any(
                [differ[term], self.space.both(self._probability_differs(term[0]), new[term])]
            )
        return differ

    def same_cancellation(self, value: str, example: Example) -> int:
        """For an example whose terms differ while the belief does not: the literal of all such people."""
        differ = self._terms_differ(value)
        weighed = [term for term, literal in differ.items() if example[literal]]
        fixed = list(differ.values())
        if self._weights(self.old, value, weighed, example) != self._weights(
            self.new, value, weighed, example
        ):
            # The rest of the belief, or a stated liking, hides the difference.
            weighed = list(differ)
            liking = {
                name
                for each in self.versions
                for name, own in each.logic.knowledge.attributes.items()
                if own.likes
            }
            fixed += (2 * wire for name in sorted(liking) for wire in self.space.slots[name].wires)
        for version in self.versions:
            for term in (term for term in weighed if term in version.terms.get(value, ())):
                fixed.append(counts := version.terms[value][term])
                if example[counts]:
                    fixed += version.chances.ladder(version.names[term[0]]).around(example)
        return self.space.all(literal ^ (not example[literal]) for literal in fixed)

    @staticmethod
    def _weights(
        version: _EncodedVersion, value: str, terms: list[BeliefTerm], example: Example
    ) -> Counter[float]:
        counting = (term for term in terms if example[version.terms.get(value, {}).get(term, NEVER)])
        return Counter(
            round(version.chances.ladder(version.names[name]).level(example) * rating, 12)
            for name, rating in counting
        )
