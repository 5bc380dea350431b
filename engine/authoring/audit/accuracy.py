"""Beliefs against verdicts: how far off they are, and which ratings the verdicts refute."""

from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from ...api.knowledge_base import KnowledgeBase
from ...inference.compiled import Compiled
from ...inference.people import People
from ...metrics.comparison import PairedComparison, compare_paired
from ..feedback import Feedback
from ..observations import BeliefCells
from ..verdicts import VerdictMatrix
from .estimating import estimate_ratings
from .report import Accuracy, RefutedRating
from .settings import SETTINGS


class BeliefErrors:
    """Sums over each person's verdicts, from which the accuracy of any group follows."""

    def __init__(self, compiled: Compiled, people: People, verdicts: VerdictMatrix) -> None:
        users, values, said = verdicts.users, verdicts.values, verdicts.verdicts.astype(float)
        cells, cell = BeliefCells.of(compiled.knowledge, people, users, values)
        beliefs = cells.beliefs(compiled)[cell]
        # Each person is left out of the average that they are judged by, as they are left out of the beliefs.
        average = (np.bincount(values, said)[values] - said) / np.maximum(np.bincount(values)[values] - 1, 1)

        def by_person(figures: NDArray[np.float64] | None = None) -> NDArray[np.float64]:
            return np.bincount(users, figures, len(people)).astype(float)

        self.answers, self.excess = by_person(), by_person(beliefs - said)
        self.errors, self.baseline = by_person((beliefs - said) ** 2), by_person((average - said) ** 2)
        self.agreed, self.opposed = (
            by_person(1.0 * (beliefs * said > 0)),
            by_person(1.0 * (beliefs * said < 0)),
        )

    def accuracy(self, members: NDArray[np.bool_]) -> Accuracy | None:
        if not (answers := int(self.answers @ members)):
            return None
        means = [float(each @ members) / answers for each in (self.errors, self.baseline, self.excess)]
        agreed, opposed = float(self.agreed @ members), float(self.opposed @ members)
        return Accuracy(
            answers, means[0], means[1], means[2], agreed / (agreed + opposed) if agreed + opposed else None
        )

    def comparison(self, owners: NDArray[np.int64]) -> PairedComparison:
        """`owners` tells which people are occasions of one user, who then counts once."""
        sums = np.array([np.bincount(owners, each) for each in (self.errors, self.baseline, self.answers)])
        errors, baseline, answers = sums[:, sums[2] > 0]
        return compare_paired("squared error", errors, baseline, counts=answers, lower_is_better=True)


def refuted_ratings(kb: KnowledgeBase, feedback: Feedback) -> list[RefutedRating]:
    """The contested ratings, locked or not, of which the estimate keeps little; the furthest off first."""
    knowledge, refuted = kb.knowledge, []
    for each in estimate_ratings(kb, feedback):
        if each.contested and each.estimate / each.rating < SETTINGS.refuted_share:
            ratings = knowledge.stereotypes[each.stereotype].ratings
            place = knowledge.source.place(
                next(own.path for own in ratings if own[:2] == (each.facet, each.value))
            )
            how = "opposite" if round(each.estimate, 1) * each.rating < 0 else "overstated"
            refuted.append(RefutedRating(**asdict(each), how=how, file=place.file, line=place.line))
    return sorted(refuted, key=lambda each: -abs(each.rating - each.estimate))
