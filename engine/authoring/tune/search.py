"""From some people's feedback to changes: evidence is gathered stage by stage, and the rules decide."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from ...errors import KnowledgeError
from ...numeric.arrays import Mask
from ..observations import Observations, summed
from .evidence import GapFinder, probability_facts, rating_facts
from .files import KnowledgeFiles
from .fitting import KnowledgeFit, Priors, off_zero
from .limits import TuningLimits
from .numbers import Key, RatingKey, with_numbers
from .rewriting import Subject, YamlChange
from .rules import Facts, TuningRules
from .settings import SETTINGS
from .splits import SplitFinder


@dataclass(frozen=True)
class ChangeSet:
    """Changes that were found together."""

    changes: dict[Subject, YamlChange]
    priors: Priors

    def __iter__(self) -> Iterator[YamlChange]:
        return iter(self.changes.values())

    def without(self, withdrawn: Collection[Subject]) -> "ChangeSet":
        return replace(
            self, changes={key: each for key, each in self.changes.items() if key not in withdrawn}
        )

    def with_numbers_of(self, fit: KnowledgeFit) -> "ChangeSet":
        fitted = (YamlChange(each.key, self._rounded(fit, each.key)) for each in self if each.number)
        return replace(self, changes=self.changes | {each.subject: each for each in fitted})

    def _rounded(self, fit: KnowledgeFit, key: Key) -> float:
        """To two decimals. A chance tie for the top of an exclusive facet would change who conflicts."""
        number, stated = round(fit.numbers[key], 2), self.priors.stated
        if isinstance(key, RatingKey) and fit.knowledge.facets[key.facet].exclusive and number != stated[key]:
            fellows = (key._replace(value=each) for each in fit.knowledge.facets[key.facet].values)
            if number > 0 and number in map(stated.get, fellows):
                number = round(number + math.copysign(0.01, stated[key] - number), 2)
        return number + 0.0

    def close_to(self, estimates: "ChangeSet") -> "ChangeSet":
        """With those of the `estimates` that hardly differ, since they are what `audit` shows."""
        pairs = ((each, estimates.changes[each.subject]) for each in self if isinstance(each.key, RatingKey))
        near = (
            other
            for own, other in pairs
            if abs((own.number or 0) - (other.number or 0)) < SETTINGS.negligible_rating
        )
        return replace(self, changes=self.changes | {each.subject: each for each in near})


class ChangeSearch:
    """Where the feedback is large, triggers and new values are sought in a sample of it."""

    def __init__(self, files: KnowledgeFiles, observations: Observations, priors: Priors) -> None:
        self.files, self.observations, self.priors, self.rules = files, observations, priors, TuningRules()
        self.start = KnowledgeFit(files.kb.knowledge, observations.cells)
        self.limits = TuningLimits(self.start.knowledge, self.start.lineage)
        stereotypes, cohorts = max(len(self.start.lineage), 1), len(observations.cells.people)
        self.sample_size = min(
            max(SETTINGS.max_pairs // stereotypes, SETTINGS.min_sample), SETTINGS.max_sample, cohorts
        )
        self.sampled = self.sample_size < cohorts
        self.rounds = 1 if self.sampled else SETTINGS.rounds
        self._steps = SETTINGS.sample_steps if self.sampled else SETTINGS.max_steps
        #: How many triggers are examined for a move, and whether that left any out.
        self.examined = max(
            SETTINGS.max_examined_pairs // max(stereotypes * self.sample_size, 1), SETTINGS.min_examined
        )
        self.passed_over = False

    def run(self, people: Mask) -> tuple[ChangeSet, KnowledgeFit, dict[Key, str]]:
        """The changes, the fit of all numbers from which they come, and the decision on each rating."""
        written, self._priors = self.start.numbers, replace(self.priors, stated=dict(self.priors.stated))
        self._sample = self.observations.only(people, self.sample_size)
        self._free: set[Key] = {key for key in self.start.ratings if not self.limits.of_number(key)}
        self._refit(self.start.on(self._sample.cells), settling=False)
        self._settle()
        changes: dict[Subject, YamlChange] = {(key, True): change for key, change in self._move().items()}
        changes |= {(key, False): YamlChange(key, written[key]) for key in self._reweigh()}
        self._add()
        fit, observations = self._fit, self._sample
        if self.sampled:
            observations = self.observations.only(people)
            fit = self._polished(fit.exactly().on(observations.cells), observations, self._priors, self._free)
        facts = rating_facts(fit, observations, self._priors, written)
        for key, each in facts.items():
            each["fixed"] = self.limits.of_number(key)
        decisions = self.rules.actions("rating", facts)
        for key, action in decisions.items():
            if action == "amend" or (action == "drop" and key in written):
                changes[key, False] = YamlChange(key, None if action == "drop" else fit.numbers[key])
        return ChangeSet(changes, self._priors).with_numbers_of(fit), fit, decisions

    def notes(self) -> Iterator[str]:
        sizes = self.observations.cells.sizes
        if self.sampled:
            yield (
                f"changes of triggers and new values were sought among {sizes[: self.sample_size].sum():,} "
                f"of the {sizes.sum():,} people; ratings were judged and fitted on everybody"
            )
        if self.passed_over:
            yield (
                f"of {len(self.start.triggers):,} triggers, the {self.examined:,} likeliest to be wrong "
                "were examined for a move; if any is changed, tune again to go on"
            )

    def applied(self, changes: Iterable[YamlChange]) -> KnowledgeFit:
        """The knowledge with just these changes, on everybody's cells."""
        return KnowledgeFit(self.files.with_changes(list(changes)), self.observations.cells, self.start)

    def refitted(self, found: ChangeSet, *groups: Mask) -> Iterator[ChangeSet]:
        """With the numbers that are best for each group of people while all else stays as it is written."""
        free = {each.key for each in found if each.number}
        fit = self.applied(found)
        for people in groups:
            fit = self._polished(fit, self.observations.only(people), found.priors, free) if free else fit
            yield found.with_numbers_of(fit)

    def _polished(
        self, fit: KnowledgeFit, rows: Observations, priors: Priors, free: set[Key]
    ) -> KnowledgeFit:
        if self.sampled:
            ratings = {key for key in free if isinstance(key, RatingKey)}
            return fit.step(rows, priors, ratings, SETTINGS.polishing_steps, settling=True)
        return fit.step(rows, priors, free, self._steps, settling=True)

    def _refit(self, fit: KnowledgeFit, settling: bool = True) -> None:
        settling &= not self.sampled  # a sample's fits are short, and leave the signs open
        self._fit = fit.exactly().step(self._sample, self._priors, self._free, self._steps, settling)

    def _settle(self) -> None:
        """A changed sign can start or end a conflict, and then the numbers are fitted once more."""
        if not self.sampled and (fit := self._fit.exactly()).model is not self._fit.model:
            self._refit(fit)

    def _decide_triggers(self, kind: str, evidence: dict[Key, Facts]) -> dict[Key, str]:
        """One for each stereotype. The record has no evidence on triggers, so it must be far outweighed."""
        ratings, surplus = self._fit.ratings, Counter[str]()
        present = summed(self._sample.counts[0], self._fit.model.credit, 0)
        for rating, answers in zip(ratings, present - 4 * self._priors.earlier_of(ratings)[0], strict=True):
            surplus[rating.stereotype] += answers
        for key, facts in evidence.items():
            facts |= {"rivals": key.stereotype, "outweighs": bool(surplus[key.stereotype] >= 0)}
        return self.rules.actions(kind, evidence)

    def _move(self) -> dict[Key, YamlChange]:
        made: dict[Key, YamlChange] = {}
        keys = [key for key in self.start.triggers if not self.limits.of_condition(key)]
        for _ in range(self.rounds):
            finder = SplitFinder(self._fit, self._sample, self.limits)
            if len(keys := list(filter(finder.movable_tests, keys))) > self.examined:
                self.passed_over, keys = True, sorted(keys, key=finder.promise, reverse=True)[: self.examined]
            evidence: dict[Key, Facts] = {key: facts for key in keys if (facts := finder.facts(key))}
            if not (chosen := self._decide_triggers("move", evidence)):
                break
            more = made | {
                key: YamlChange(key, moves=(*made.get(key, YamlChange(key)).moves, evidence[key]["detail"]))
                for key in chosen
            }
            try:
                moved = self.files.with_changes(list(more.values()))
            except KnowledgeError:
                break  # the YAML has no room for such a move
            self._refit(KnowledgeFit(with_numbers(moved, self._fit.numbers), self._sample.cells, self.start))
            made, names = more, {key.stereotype for key in chosen}
            keys = [key for key in keys if key.stereotype in names]
        return made

    def _reweigh(self) -> list[Key]:
        made: list[Key] = []
        for _ in range(self.rounds if self.start.triggers else 0):
            evidence = probability_facts(self._fit, self._sample, self._priors, self._free)
            evidence = {
                key: each
                for key, each in evidence.items()
                if key not in made and not self.limits.of_number(key)
            }
            if not (chosen := self._decide_triggers("probability", evidence)):
                break
            made, fit = [*made, *chosen], self._fit
            self._free |= {key for key, action in chosen.items() if action == "reweigh"}
            if lowered := {key for key, action in chosen.items() if action == "lower"}:
                # These probabilities take all the change they can, with the ratings back at the expert's.
                names = {key.stereotype for key in lowered}
                back: dict[Key, float] = {
                    key: off_zero(self._priors.stated[key]) for key in fit.ratings if key.stereotype in names
                }
                free = (self._free - back.keys()) | lowered
                fit = fit.roughly(back).step(self._sample, self._priors, free, self._steps, settling=False)
            self._refit(fit)
        if made:
            self._fit = self._fit.exactly()  # beliefs follow the probabilities only from here on
        return made

    def _add(self) -> None:
        finder, added = GapFinder(self._fit, self._sample, self.limits), dict[Key, float]()
        for _ in range(SETTINGS.addition_rounds):
            if not (chosen := self.rules.actions("gap", evidence := finder.facts())):
                break
            for key in chosen:
                finder.fill(key, evidence[key])
                stated = self._priors.stated.setdefault(key, self._fit.inherited(key) or 0.0)
                added[key] = off_zero(stated + evidence[key]["step"])
        if added:
            self._free |= added.keys()
            self._refit(self._fit.roughly(added), settling=False)
            self._settle()
