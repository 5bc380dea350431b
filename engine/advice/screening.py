"""Which items one person may be offered. It binds every knowledge source."""

from collections.abc import Iterator, Mapping

import numpy as np

from ..frames.conditions import FALSE, TRUE, UNKNOWN, Case
from ..frames.profile import Preferences
from ..recommendation import Reason
from .requirements import Requirements


class Screening:
    """Withholds what is banned, may be banned, is disliked outright, or fails a requirement."""

    def __init__(
        self, requirements: Requirements, case: Case, forbidden: Mapping[str, list[str]], stated: Preferences
    ) -> None:
        self.requirements, self.case, self.forbidden = requirements, case, forbidden
        catalogue = self.catalogue = requirements.catalogue
        self.banned = {(facet, value) for facet, values in forbidden.items() for value in values}
        self.disliked = {value for value, rating in stated.items() if rating < 0}
        self.truths = [(each, requirements.truths(case, each)) for each in requirements.conditions]
        withheld = catalogue.having(self.banned | self.disliked)
        for facet in forbidden:
            withheld |= catalogue.unknown.get(facet, True)
        for _, truths in self.truths:
            withheld |= truths == FALSE
        #: By the catalogue's rows.
        self.allowed = np.logical_not(withheld)

    def unchecked(self, row: int) -> list[Reason]:
        return [Reason("unchecked", each.text, 0.0) for each, truths in self.truths if truths[row] == UNKNOWN]

    def bans_on(self, row: int) -> list[tuple[str, str]]:
        return [value for value in self.catalogue.values_of(row) if value in self.banned]

    def obstacles(self, row: int) -> Iterator[str]:
        """Why an item is withheld, in sentences."""
        for facet, value in self.catalogue.values_of(row):
            if (facet, value) in self.banned:
                yield f"It has {facet}: {value}, which is banned."
            elif (facet, value) in self.disliked:
                yield f"It has {facet}: {value}, which the person dislikes."
        for facet, values in self.forbidden.items():
            if facet not in self.catalogue.unknown or self.catalogue.unknown[facet][row]:
                yield f"Its {facet} is unknown, so the ban on {', '.join(values)} cannot be checked."
        yield from self._requirements(row, FALSE, "It fails")

    def assurances(self, row: int) -> Iterator[str]:
        yield from self._requirements(row, TRUE, "It meets")
        yield from self._requirements(row, UNKNOWN, "Not checked:")

    def _requirements(self, row: int, truth: int, verb: str) -> Iterator[str]:
        for condition, truths in self.truths:
            if truths[row] == truth:
                evidence = self.requirements.evidence(self.case, condition, row)
                yield f"{verb} [{condition.text}]" + (f": {evidence}." if evidence else ".")
