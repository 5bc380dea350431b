"""The rating that feedback supports, for each rating of a knowledge base. `audit` and `tune` both show it.

The estimates minimise  the feedback's loss  +  Σ weight × (rating − written rating)².
They are fitted together, because overlapping stereotypes share the credit for one belief. Which ratings
count for whom, and with what probability, is taken from one inference, and holds for a fit.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..api.knowledge_base import KnowledgeBase
from ..inference.compiled import Compiled
from ..inference.credit import credit_of, rated_values, written_ratings
from ..jit import kernel
from ..numeric.arrays import Array, Floats
from .feedback import Feedback
from .observations import BeliefCells, Observations, Opinions, summed
from .picks import Picks


@dataclass(frozen=True)
class Heard:
    """The answers that bear on a number. Of purchases and clicks, a like is a pick and a neutral is none."""

    like: int
    neutral: int
    dislike: int
    expected: float | None  # the picks that would be made without any taste; None for opinions

    @classmethod
    def of(cls, counts: Floats) -> "Heard":
        """From a column of `Observations.counts`."""
        _, like, neutral, dislike, expected = counts.tolist()
        return Heard(round(like), round(neutral), round(dislike), round(expected, 1) if expected else None)

    @property
    def answers(self) -> int:
        return self.like + self.neutral + self.dislike

    @property
    def balance(self) -> float:
        """The share who like the value, less the share who dislike it: for opinions, the right belief."""
        return (self.like - self.dislike) / max(self.answers, 1)


@dataclass(frozen=True)
class RatingEstimate(Heard):
    """The counts and means are over those who gave feedback, and for whom it counts in the last fit."""

    stereotype: str
    facet: str
    value: str
    rating: float  # as written
    estimate: float
    belief: float  # their mean belief now, to which other stereotypes may add
    contested: bool  # whether the estimate differs from the rating clearly, and by enough to matter


class RatingSums(NamedTuple):
    """The loss near some ratings, by rating."""

    answers: Floats
    information: Floats  # ½ of the second derivative
    pull: Floats  # −½ of the first
    slope: Floats  # by how much a belief typically moves with the rating
    variance: Floats  # of an answer

    def change(self, step: Floats, prior: Floats) -> tuple[Floats, Floats]:
        """A step in standard errors, given the weights of the priors; and by how much it moves a belief."""
        return np.abs(step) * np.sqrt((self.information + prior) / self.variance), np.abs(step) * self.slope


class BeliefModel:
    """The beliefs in some cells as a function of the ratings, while the same ratings count for whom."""

    def __init__(self, compiled: Compiled, cells: BeliefCells) -> None:
        self.compiled, self.written = compiled, written_ratings(compiled)
        self.inferred, self.credit, self.sources = credit_of(
            compiled, cells.people, cells.cohorts, cells.values
        )
        #: False where a stated preference decides the belief, so that no rating has credit or blame.
        self.open = np.ones(len(cells), bool)
        self.open = np.abs(self.beliefs(self.written)[0] - self.inferred) < 1e-3
        if not self.open.all():
            kept = self.open.repeat(np.diff(self.credit.indptr))
            self.sources, self.credit.data = self.sources[kept], self.credit.data * kept
            self.credit.eliminate_zeros()

    def beliefs(
        self, ratings: Floats, probabilities: Floats | None = None
    ) -> tuple[Floats, sparse.csr_array]:
        """Each cell's belief, and the Jacobian [cell, rating]. `probabilities` replace the credit's."""
        credit = self.credit
        chances = credit.data if probabilities is None else probabilities
        beliefs, slopes = np.empty(credit.shape[0]), np.empty(credit.nnz, np.float32)  # faster than Numba's
        _unions(credit.indptr, credit.indices, chances, ratings, beliefs, slopes)
        jacobian = sparse.csr_array((slopes, credit.indices, credit.indptr), credit.shape)
        return np.where(self.open, beliefs, self.inferred), jacobian

    def expert_weights(self, answers: float) -> Floats:
        """By the mean square of a rating's probability, so that they are worth as many answers at any."""
        cells, squares = (summed(np.ones(len(self.open)), self.credit, power) for power in (0, 2))
        return answers * np.where(cells, squares / np.maximum(cells, 1), 1)

    def sums(self, observations: Observations, ratings: Floats) -> RatingSums:
        beliefs, slopes = self.beliefs(ratings)
        weights, variances = (
            observations.weights(beliefs),
            observations.variances(beliefs, self.compiled.values),
        )
        information = summed(weights, slopes, 2)
        return RatingSums(
            summed(observations.counts[0], slopes, 0),
            information,
            summed(observations.residuals(beliefs)[1], slopes),
            np.sqrt(information / np.maximum(summed(weights, slopes, 0), 1e-9)),
            variances[rated_values(self.compiled)],
        )


@kernel
def _unions(
    starts: Array, credited: Array, probabilities: Array, ratings: Array, beliefs: Array, slopes: Array
) -> None:
    """Fills in the union of the likings less that of the dislikes, and each entry's slope in its rating."""
    sizes, signs = np.abs(ratings), (ratings < 0).astype(np.uint8)
    for cell in range(len(beliefs)):
        first, stop = np.uint64(starts[cell]), np.uint64(starts[cell + 1])
        unliked = unloathed = 1.0
        for at in range(first, stop):
            rating = np.uint32(credited[at])
            # Without a floor, two certain ratings would each hide the slope of the other.
            slopes[at] = doubt = max(1 - probabilities[at] * sizes[rating], 1e-4)
            unliked *= 1.0 if signs[rating] else doubt
            unloathed *= doubt if signs[rating] else 1.0
        for at in range(first, stop):
            slopes[at] = (
                probabilities[at] * (unloathed if signs[np.uint32(credited[at])] else unliked) / slopes[at]
            )
        beliefs[cell] = unloathed - unliked


def observe(kb: KnowledgeBase, feedback: Feedback) -> Observations:
    return Picks.of(kb, feedback) if feedback.picks else Opinions.of(kb.knowledge, feedback)
