"""The candidate filter: which items a person may be offered. It binds every knowledge source."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..frames.conditions import FALSE, TRUE, UNKNOWN, Case, attributes_in, fitted_in
from ..frames.knowledge import Knowledge
from ..frames.profile import Preferences, Profile
from ..inference.crowd import answers_in
from ..inference.model import by_facet
from ..recommendation import Reason
from .item_index import ItemIndex
from .requirements import Requirements

if TYPE_CHECKING:
    from ..inference.batch import Models
    from ..inference.people import People

Values = frozenset[tuple[str, str]]
MOST_REMEMBERED = 2**24  # items, over all the results that are kept


class CandidateFilter:
    """People with the same bans, dislikes and answers to the requirements share one cached result."""

    def __init__(self, knowledge: Knowledge, stock: ItemIndex, requirements: Requirements | None) -> None:
        self.knowledge, self.stock, self.requirements = knowledge, stock, requirements
        conditions = [each.condition for each in knowledge.requirements]
        if any(map(fitted_in, conditions)):
            conditions += knowledge.fitted.values()
        #: Those that the requirements read.
        self.attributes = sorted({name for each in conditions for name in attributes_in(each)})
        self.of = lru_cache(min(4096, MOST_REMEMBERED // (len(stock) + 1)))(self._screening)

    def __reduce__(self) -> tuple[Any, ...]:
        return CandidateFilter, (self.knowledge, self.stock, self.requirements)

    def _screening(self, answers: tuple[Any, ...], banned: Values, disliked: Values) -> "Eligibility":
        """`answers` go with `attributes`; None is unknown."""
        known = {name: each for name, each in zip(self.attributes, answers, strict=True) if each is not None}
        return Eligibility(self, self.knowledge.case(known), banned, disliked)

    def for_profile(
        self, profile: Profile, forbidden: Mapping[str, Iterable[str]], stated: Preferences
    ) -> "Eligibility":
        """`forbidden` holds the banned values by facet, and `stated` what the person says they like."""
        return self.of(
            tuple(map(profile.attributes.get, self.attributes)),
            frozenset((facet, value) for facet, values in forbidden.items() for value in values),
            frozenset(value for value, rating in stated.items() if rating < 0),
        )

    def for_batch(self, people: "People", models: "Models", stated: NDArray[Any]) -> list["Eligibility"]:
        """One for each person. `stated` is [person, facet value], NaN where they say nothing."""
        columns = []
        for name in self.attributes:
            cells = answers_in(people.columns[name]) if name in people.columns else [None] * len(people)
            is_event = self.knowledge.attributes[name].type == "event"
            columns.append([cell or 0.0 for cell in cells] if is_event else cells)
        answers = list(zip(*columns, strict=True)) or [()] * len(people)
        banned = _value_sets(models.banned.T, models.compiled.bans)
        return list(map(self.of, answers, banned, _value_sets(stated < 0, list(self.knowledge.values))))


def _value_sets(holds: NDArray[np.bool_], values: list[tuple[str, str]]) -> list[Values]:
    members: list[list[tuple[str, str]]] = [[] for _ in holds]
    for person, value in zip(*(each.tolist() for each in np.nonzero(holds)), strict=True):
        members[person].append(values[value])
    return list(map(frozenset, members))


class Eligibility:
    """Withholds what is banned, may be banned, is disliked outright, or fails a requirement."""

    def __init__(self, screen: CandidateFilter, case: Case, banned: Values, disliked: Values) -> None:
        self.stock, self.requirements, self.case = screen.stock, screen.requirements, case
        self.banned, self.disliked, self.forbidden = banned, disliked, by_facet(sorted(banned))
        #: Like `allowed`, by the stock's codes.
        self.truths = [(each, self._truths(each)) for each, _ in screen.knowledge.requirements]
        self.allowed = self._harmless()
        for _, truths in self.truths:
            self.allowed &= truths != FALSE

    def _truths(self, condition: Any) -> Any:
        if self.requirements is None:
            return np.broadcast_to(self.case.truth(condition), len(self.stock))
        return np.append(self.requirements.truths(self.case, condition), np.int8(UNKNOWN))[self.stock.rows]

    def _harmless(self) -> Any:
        if (catalogue := self.stock.catalogue) is None:
            return np.full(len(self.stock), not self.banned)
        withheld = np.zeros(len(catalogue), bool)
        for value in self.banned | self.disliked:
            withheld[catalogue.having(*value)] = True
            withheld |= catalogue.doubts(*value).unknown
        return ~np.append(withheld, True)[self.stock.rows]

    def unchecked(self, item: int) -> list[Reason]:
        return [
            Reason("unchecked", each.text, 0.0) for each, truths in self.truths if truths[item] == UNKNOWN
        ]

    def _held(self, item: int) -> list[tuple[str, str]]:
        catalogue, row = self.stock.catalogue, self.stock.rows[item]
        return [
            each
            for each in sorted(self.banned | self.disliked)
            if catalogue and row in catalogue.having(*each)
        ]

    def bans_on(self, item: int) -> list[tuple[str, str]]:
        return [value for value in self._held(item) if value in self.banned]

    def obstacles(self, item: int) -> Iterator[str]:
        """Why an item is withheld, in sentences."""
        catalogue, row = self.stock.catalogue, self.stock.rows[item]
        if catalogue is not None and row < 0:
            yield "It is in the ratings, but not in the catalogue."
            return
        for facet, value in self._held(item):
            if (facet, value) in self.banned:
                yield f"It has {facet}: {value}, which is banned."
            elif (facet, value) in self.disliked:
                yield f"It has {facet}: {value}, which the person dislikes."
        for facet, values in self.forbidden.items():
            if catalogue is None or any(catalogue.doubts(facet, each).unknown[row] for each in values):
                yield f"Its {facet} is unknown, so the ban on {', '.join(values)} cannot be checked."
        yield from self._requirements(item, FALSE, "It fails")

    def assurances(self, item: int) -> Iterator[str]:
        yield from self._requirements(item, TRUE, "It meets")
        yield from self._requirements(item, UNKNOWN, "Not checked:")

    def _requirements(self, item: int, truth: int, verb: str) -> Iterator[str]:
        requirements, row = self.requirements, self.stock.rows[item]
        for condition, truths in self.truths:
            if truths[item] == truth:
                evidence = requirements and requirements.evidence(self.case, condition, row)
                yield f"{verb} [{condition.text}]" + (f": {evidence}." if evidence else ".")
