"""The candidate filter: which items a person may be offered. It binds every knowledge source.

Bans, stated dislikes and requirements follow one rule, in `Eligibility._exclusions`: an item is withheld if
it breaks one, or if the cell that would tell cannot be read with certainty.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..frames.conditions import (
    FALSE,
    TRUE,
    Case,
    Condition,
    Not,
    RelationTerm,
    attributes_in,
    fitted_in,
    terms_in,
)
from ..frames.dates import today
from ..frames.knowledge import Knowledge
from ..frames.lookalikes import LookalikeIndex
from ..frames.operators import Value, members
from ..frames.profile import Preferences, Profile
from ..inference.batch_conditions import answers_in
from ..recommendation import Reason
from ..text import listing, quote
from ..threads import lazy
from .columns import ItemColumn, Mask, Rows
from .item_index import ItemIndex
from .requirements import Compliance, Requirements
from .withheld import Kind, Withheld, WithheldGroup

if TYPE_CHECKING:
    from ..inference.batch import Models
    from ..inference.people import People

FacetValues = frozenset[tuple[str, str]]


@dataclass(frozen=True)
class FilterSettings:
    cached_results: int = 4096  # people seldom differ in more ways than this
    cached_items: int = 2**24  # over all cached results, which keeps them to some tens of MB
    examples: int = 3  # unreadable items that a summary names for each rule; `check` lists the rows


class Exclusion(NamedTuple):
    """The items that one rule withholds."""

    kind: Kind
    rule: str
    rows: Rows  # in the catalogue
    cause: Callable[[int], str]  # for a row, what was found there


class CandidateFilter:
    """People with the same bans, dislikes and answers to the requirements share one cached Eligibility."""

    settings = FilterSettings()

    def __init__(self, knowledge: Knowledge, items: ItemIndex, requirements: Requirements | None) -> None:
        self.knowledge, self.items, self.requirements = knowledge, items, requirements
        conditions = [each.condition for each in knowledge.item_conditions]
        if any(map(fitted_in, conditions)):
            conditions += knowledge.fitted.values()
        #: Those that the requirements and the boosts read.
        self.attributes = sorted({name for each in conditions for name in attributes_in(each)})
        #: Each item's row. Without a catalogue, every item is a row of which nothing is known.
        self.rows = items.rows if items.catalogue else np.arange(len(items))
        self.size = len(items.catalogue or items)
        most = min(self.settings.cached_results, self.settings.cached_items // (len(items) + 1))
        self._cached = lru_cache(most)(self._eligibility)
        self._index = lru_cache(None)(self._lookalike_index)
        self._lookalikes = lru_cache(self.settings.cached_results)(self._find_lookalikes)
        # A look-alike fails a positive test as it is.
        self._negative = {
            id(each) for each in conditions if any(isinstance(part, Not) for part in each.walk())
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return CandidateFilter, (self.knowledge, self.items, self.requirements)

    def for_profile(
        self, profile: Profile, forbidden: Mapping[str, Iterable[str]], stated: Preferences
    ) -> "Eligibility":
        """`forbidden` holds the banned values by facet, and `stated` what the person says they like."""
        return self._cached(
            self._date(),
            tuple(map(profile.attributes.get, self.attributes)),
            frozenset([(facet, value) for facet, values in forbidden.items() for value in values]),
            frozenset([value for value, rating in stated.items() if rating < 0]),
        )

    def for_batch(
        self, people: "People", models: "Models", stated: NDArray[np.float64]
    ) -> list["Eligibility"]:
        """One for each person. `stated` is [person, facet value], NaN where they say nothing."""
        columns = []
        for name in self.attributes:
            cells = answers_in(people.columns[name]) if name in people.columns else [None] * len(people)
            default = self.knowledge.attributes[name].default
            columns.append(cells if default is None else [cell or default for cell in cells])
        answers = list(zip(*columns, strict=True)) or [()] * len(people)
        banned = _value_sets(models.banned.T, models.compiled.bans)
        disliked = _value_sets(stated < 0, self.knowledge.values)
        return list(map(partial(self._cached, self._date()), answers, banned, disliked))

    def _date(self) -> str:
        return today() if self.knowledge.item_conditions else ""

    def _eligibility(
        self, date: str, answers: tuple[Value | None, ...], banned: FacetValues, disliked: FacetValues
    ) -> "Eligibility":
        """`answers` go with `attributes`; None is unknown."""
        known = {name: each for name, each in zip(self.attributes, answers, strict=True) if each is not None}
        case = self.knowledge.case(known)
        case.today = date
        return Eligibility(self, case, banned, disliked)

    def outcomes(self, case: Case, condition: Condition) -> NDArray[np.int8]:
        """Each row's Compliance. A cell is unreadable too if it would fail, were its look-alikes meant."""
        if self.requirements is None:
            outcomes = {TRUE: Compliance.MET, FALSE: Compliance.FAILED}
            return np.full(self.size, outcomes.get(case.truth(condition), Compliance.UNANSWERED), np.int8)
        found = self.requirements.outcomes(case, condition)
        columns: dict[RelationTerm, ItemColumn] = {}
        for term, value, alike in self.lookalikes(case, condition):
            column = columns.get(term, self.requirements.columns[term])
            sets = [each if alike.isdisjoint(each) else each | {value} for each in column.members]
            columns[term] = replace(column, members=sets)
        if columns:
            doubtful = self.requirements.outcomes(case, condition, columns) < Compliance.UNANSWERED
            found[doubtful & (found != Compliance.FAILED)] = Compliance.UNREADABLE
        return found

    def lookalikes(
        self, case: Case, condition: Condition
    ) -> Iterator[tuple[RelationTerm, str, frozenset[str]]]:
        """A column, a value with which the condition compares it, and the column's look-alikes of that."""
        if self.requirements is None or id(condition) not in self._negative:
            return
        texts = (each for each in case.attributes.values() if isinstance(each, str | frozenset))
        answers = frozenset[str]().union(*map(members, texts))
        for term, values in self.requirements.comparisons(case, condition):
            found = ((value, self._lookalikes(term, value, value in answers)) for value in sorted(values))
            yield from ((term, value, alike) for value, alike in found if alike)

    def _find_lookalikes(self, term: RelationTerm, value: str, is_answer: bool) -> frozenset[str]:
        index = self._index(term)
        return frozenset(index.find_for_answer(value) if is_answer else index.find(value))

    def _lookalike_index(self, term: RelationTerm) -> LookalikeIndex:
        assert self.requirements
        catalogue = self.requirements.catalogue
        cells = () if catalogue.is_identifier(term.value) else self.requirements.columns[term].members
        return LookalikeIndex(frozenset[str]().union(*cells), catalogue.thesaurus)


def _value_sets(holds: Mask, values: Sequence[tuple[str, str]]) -> list[FacetValues]:
    """From [person, value], each person's values."""
    members: list[list[tuple[str, str]]] = [[] for _ in holds]
    for person, value in zip(*(each.tolist() for each in np.nonzero(holds)), strict=True):
        members[person].append(values[value])
    return list(map(frozenset, members))


class Eligibility:
    """What one person may be offered, and why not the rest. Items are the codes of the item index."""

    def __init__(
        self, source: CandidateFilter, case: Case, banned: FacetValues, disliked: FacetValues
    ) -> None:
        self._filter, self._catalogue, self._rows = source, source.items.catalogue, source.rows
        self.case, self.banned, self.disliked = case, banned, disliked
        self._outcomes = [(each, source.outcomes(case, each)) for each, _ in source.knowledge.requirements]
        exclusions = list(self._exclusions())
        self._rules = [(kind, rule, cause) for kind, rule, _, cause in exclusions]
        # By row, the place of the first rule that excludes it, or one more than the last.
        self._first = np.full(source.size + 1, len(exclusions), np.min_scalar_type(len(exclusions)))
        for place, exclusion in reversed(list(enumerate(exclusions))):
            self._first[exclusion.rows] = place
        #: By item. It is shared between people, so combine it with other masks and never change it.
        self.allowed: Mask = (self._first == len(exclusions))[self._rows]
        self.allows_any = bool(self.allowed.any())
        self.has_unchecked = any(Compliance.UNANSWERED.value in own for _, own in self._outcomes)

    def _exclusions(self) -> Iterator[Exclusion]:
        """All that withholds an item: first what is certain, then what cannot be checked."""
        catalogue = self._catalogue
        avoided: list[tuple[Kind, str, tuple[str, str]]] = [
            *(("banned", "the ban on", each) for each in sorted(self.banned)),
            *(("disliked", "the dislike of", each) for each in sorted(self.disliked - self.banned)),
        ]
        if catalogue:
            yield Exclusion("unlisted", "", np.array([-1]), str)
            yield from (
                Exclusion(kind, ": ".join(each), catalogue.having(*each), str) for kind, _, each in avoided
            )
        for condition, outcomes in self._outcomes:
            rows = np.flatnonzero(outcomes == Compliance.FAILED.value)
            yield Exclusion("failed", condition.text, rows, partial(self._evidence, condition))
        for _, noun, (facet, value) in avoided:
            rule = f"{noun} {facet}: {value}"
            if catalogue:
                doubts = catalogue.doubts(facet, value)
                yield Exclusion("unreadable", rule, doubts.faulty_rows, doubts.cause)
            else:
                yield Exclusion("unreadable", rule, self._rows, lambda _: "there is no catalogue")
        for condition, outcomes in self._outcomes:
            rows = np.flatnonzero(outcomes == Compliance.UNREADABLE.value)
            yield Exclusion("unreadable", f"[{condition.text}]", rows, partial(self._doubt, condition))

    def _evidence(self, condition: Condition, row: int) -> str:
        requirements = self._filter.requirements
        return requirements.evidence(self.case, condition, row) if requirements else ""

    def _doubt(self, condition: Condition, row: int) -> str:
        """Why a requirement cannot be checked for a row."""
        assert self._filter.requirements
        columns = self._filter.requirements.columns
        causes = [
            f"{quote(member)} looks like {quote(value)}"
            for term, value, alike in self._filter.lookalikes(self.case, condition)
            for member in sorted(alike & columns[term].members[columns[term].which[row]])
        ]
        for term in filter(columns.__contains__, terms_in(condition)):
            if columns[term].unknown[row]:
                causes.append(f"{term.value}: {columns[term].cause(row)}")
            elif row in columns[term].several:
                causes.append(f"{term.value}: it has several values")
        return listing(dict.fromkeys(causes))

    @lazy
    def boosted(self) -> list[Mask]:
        """For each boost, the items of which its condition is surely true."""
        source = self._filter
        outcomes = (source.outcomes(self.case, each.condition) for each in source.knowledge.offers.boosts)
        return [np.append(each == Compliance.MET.value, False)[self._rows] for each in outcomes]

    def summary(self, among: Mask | None = None) -> Withheld:
        """How many items are withheld and why, and which requirements go unchecked. `among` narrows it."""
        return self._whole_summary if among is None else self._summarise(self._rows[among])

    @lazy
    def _whole_summary(self) -> Withheld:
        return self._summarise(self._rows)

    def _summarise(self, rows: Rows) -> Withheld:
        first, groups = self._first[rows], []
        ids = self._catalogue.ids if self._catalogue else self._filter.items.ids
        counts = np.bincount(first, minlength=len(self._rules)).tolist()
        for place, ((kind, rule, cause), count) in enumerate(zip(self._rules, counts, strict=False)):
            if count:
                named = rows[first == place][: self._filter.settings.examples] if kind == "unreadable" else ()
                groups.append(WithheldGroup(kind, rule, count, {ids[row]: cause(row) for row in named}))
        offered, unanswered = rows[first == len(self._rules)], Compliance.UNANSWERED.value
        unchecked = [each.text for each, own in self._outcomes if unanswered in own[offered]]
        return Withheld(len(rows), tuple(groups), tuple(unchecked))

    def unchecked(self, item: int) -> list[Reason]:
        """The requirements that are open for an item because the person has not answered."""
        row, unanswered = self._rows[item], Compliance.UNANSWERED.value
        return [Reason("unchecked", each.text, 0.0) for each, own in self._outcomes if own[row] == unanswered]

    def bans_on(self, item: int) -> list[tuple[str, str]]:
        """The banned (facet, value) that an item has, or may have."""
        catalogue, row = self._catalogue, self._rows[item]
        return [
            each
            for each in sorted(self.banned)
            if catalogue is None
            or row in catalogue.having(*each)
            or row in catalogue.doubts(*each).faulty_rows
        ]

    def obstacles(self, item: int) -> Iterator[str]:
        """Why an item is withheld, in sentences."""
        row = int(self._rows[item])
        for kind, rule, rows, cause in self._exclusions():
            if row not in rows:
                continue
            match kind:
                case "unlisted":
                    yield "It is in the ratings, but not in the catalogue."
                case "banned":
                    yield f"It has {rule}, which is banned."
                case "disliked":
                    yield f"It has {rule}, which the person dislikes."
                case "failed":
                    yield _sentence(f"It fails [{rule}]", cause(row))
                case "unreadable":
                    yield f"It cannot be checked for {rule}, since {cause(row)}."

    def assurances(self, item: int) -> Iterator[str]:
        """For an item that is offered, how it stands to each requirement."""
        row = int(self._rows[item])
        for wanted, verb in ((Compliance.MET, "It meets"), (Compliance.UNANSWERED, "Not checked:")):
            for condition, outcomes in self._outcomes:
                if outcomes[row] == wanted:
                    yield _sentence(f"{verb} [{condition.text}]", self._evidence(condition, row))


def _sentence(claim: str, evidence: str) -> str:
    return f"{claim}: {evidence}." if evidence else f"{claim}."
