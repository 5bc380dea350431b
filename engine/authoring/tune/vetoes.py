"""What can speak against the changes that were found: held-out people, their lists, `check` and the tests."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ...errors import Place, Problem
from ...frames.expectations import read_tests
from ...metrics.comparison import PairedComparison
from ...text import listing, quote
from ..check.report import logic_warnings
from ..testing import first_failures
from .files import culprits
from .fitting import reorders
from .numbers import RatingKey
from .rewriting import Subject, YamlChange
from .validation import CrossValidation

WORSE_LISTS = "the lists of held-out people may get worse"


@dataclass
class Vetoes:
    validation: CrossValidation
    #: What the expert should hear of, with the reason. What only fails on held-out people was chance.
    withheld: dict[Subject, tuple[YamlChange, str]] = field(default_factory=dict)
    #: How the lists fared with all the changes, if that was why some are withheld.
    worse_lists: PairedComparison | None = None

    def apply(self) -> None:
        """Withdraws changes until nothing speaks against the rest. Large feedback is fitted once only."""
        validation, small = self.validation, not self.validation.search.sampled
        validation.withdraw([] if small else self._harmful(), refit=True)
        while validation.proposed.changes:
            if harmful := small and self._harmful():
                validation.withdraw(harmful, refit=True)
                continue
            changes = validation.proposed.changes
            if not (reasons := self.objections(list(validation.proposed)) or self._against_lists()):
                break
            self.withheld |= {subject: (changes[subject], reason) for subject, reason in reasons.items()}
            validation.withdraw(reasons, refit=small)

    def _harmful(self) -> list[Subject]:
        facts = {
            subject: {"harm": rise / np.sqrt(variance + 1e-12), "helps": overall < 0, "moves": subject[1]}
            for subject, (_, _, rise, variance, overall) in self.validation.results().items()
            if subject in self.validation.proposed.changes
        }
        return list(self.validation.search.rules.actions("result", facts))

    def objections(self, changes: Sequence[YamlChange]) -> dict[Subject, str]:
        """Some of the changes that cannot be made together with the others, and why; none if all can."""
        return dict(self._warnings(changes)) or culprits(changes, self._broken_tests)

    def _warnings(self, changes: Sequence[YamlChange]) -> Iterator[tuple[Subject, str]]:
        """Only a move, or a rating that changes what counts for whom, can give `check` a new warning."""
        old, new = self.validation.search.start.knowledge, self.validation.tried(changes).knowledge
        suspects = [
            each.subject
            for each in changes
            if each.moves or (isinstance(each.key, RatingKey) and reorders(old, new, each.key))
        ]
        for warning in logic_warnings(new) if suspects else ():
            if (warning.code, warning.place) not in self._warned_already:
                for subject in _likeliest_causes(warning, suspects):
                    yield subject, f"check would warn that {warning.message}"

    @cached_property
    def _warned_already(self) -> set[tuple[str, Place]]:
        return {(each.code, each.place) for each in logic_warnings(self.validation.search.start.knowledge)}

    def _broken_tests(self, changes: Sequence[YamlChange]) -> str:
        broken = sorted((failing := self._failing(changes)) and failing - self._failing_already)
        return f"it breaks the test {listing((quote(name) for _, name in broken), most=3)}" if broken else ""

    def _failing(self, changes: Sequence[YamlChange]) -> set[tuple[int, str]]:
        files = self.validation.search.files
        if not (tests := read_tests(files.kb.knowledge)):
            return set()
        failures = first_failures(files.with_tables(self.validation.tried(changes).knowledge), compiled=True)
        return {
            (at, test.name) for at, (test, failure) in enumerate(zip(tests, failures, strict=True)) if failure
        }

    @cached_property
    def _failing_already(self) -> set[tuple[int, str]]:
        return self._failing([])

    def _against_lists(self) -> dict[Subject, str]:
        """All the changes, unless the lists clearly gain without one facet's, or those of triggers."""
        changes = self.validation.proposed.changes
        if not self.lists_fall((), "search"):
            return {}
        self.worse_lists, groups = self.validation.compare_lists(), dict[str, list[Subject]]()
        for subject in changes if not self.validation.search.sampled else ():
            groups.setdefault(getattr(subject[0], "facet", ""), []).append(subject)
        guilty = (each for each in groups.values() if len(groups) > 1 and not self.lists_fall(each, "lists"))
        return dict.fromkeys(next(guilty, changes), WORSE_LISTS)

    def lists_fall(self, without: Collection[Subject], chosen: str) -> bool:
        """Whether the rules refuse the rest of the changes, as `chosen` by search, lists or expert."""
        if (lists := self.validation.compare_lists(without)) is None:
            return False
        beliefs, blind = self.validation.compare_beliefs(), self.validation.lists_are_blind
        facts = {"lists": lists, "beliefs": beliefs, "blind": blind, "chosen": chosen}
        return bool(self.validation.search.rules.actions("lists", {"": facts}))


def _likeliest_causes(warning: Problem, suspects: list[Subject]) -> list[Subject]:
    """Those of the stereotypes that it names, on the value that it names; failing that, fewer demands."""

    def closeness(subject: Subject) -> tuple[bool, bool, bool]:
        key = subject[0]
        rated = isinstance(key, RatingKey)
        on_facet = not isinstance(key, RatingKey) or f" {key.facet}." in warning.message
        return on_facet, key.stereotype in warning.stereotypes, rated and f" {key}" in warning.message

    best = max(map(closeness, suspects))
    return [each for each in suspects if closeness(each) == best]
