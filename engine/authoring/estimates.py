"""The rating that feedback supports, for each rating of a knowledge base. `audit` and `tune` both show it.

The estimates minimise  the feedback's loss  +  Σ weight × (rating − written rating)².
They are fitted together, because overlapping stereotypes share the credit for one belief. Which ratings
count for whom, and with what probability, is taken from inference with the knowledge as it is written.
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
class EstimateSettings:
    #: The written rating weighs as much as so many answers, so that a handful of people cannot overturn it.
    expert_answers: float = 25
    #: Of a rating with fewer answers nothing is said.
    min_answers: int = 10
    #: Standard errors from which a change is more than chance: about one sound rating in a hundred passes.
    min_z: float = 2.5
    #: A smaller change of a belief is not worth an expert's attention, however sure it is.
    min_shift: float = 0.03
    #: Evaluations of the loss in one fit. Most fits end far sooner.
    max_steps: int = 80
    #: Ratings that count, summed over all beliefs, for which a fit takes seconds. Past that it uses a sample,
    max_entries: int = 10_000_000
    #: of at least so many cohorts, which leaves a stereotype of 1% its 50 answers.
    min_sample: int = 5_000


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
    """The counts and means are over the people for whom the rating counts, and who gave feedback."""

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
        beliefs, slopes = _unions(credit.indptr, credit.indices, chances, ratings)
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
def _unions(starts: Array, credited: Array, probabilities: Array, ratings: Array) -> tuple[Array, Array]:
    """By cell, the union of the likings less that of the dislikes; and by entry, its slope in the rating."""
    beliefs, slopes = np.empty(len(starts) - 1), np.empty(len(credited), np.float32)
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
    return beliefs, slopes


def observe(kb: KnowledgeBase, feedback: Feedback) -> Observations:
    return Picks.of(kb, feedback) if feedback.picks else Opinions.of(kb.knowledge, feedback)


def estimate_ratings(
    kb: KnowledgeBase, feedback: Feedback, settings: EstimateSettings | None = None
) -> list[RatingEstimate]:
    """An estimate for each rating that counts for somebody who gave feedback on its value."""
    settings, compiled = settings or EstimateSettings(), kb.compiled
    everybody, observations = np.ones(len(feedback.people), bool), observe(kb, feedback)
    pilot = BeliefModel(compiled, observations.cells.head(settings.min_sample))
    most = settings.min_sample * max(settings.max_entries / max(pilot.credit.nnz, 1), 1)
    observations = observations.only(everybody, int(most))
    model = BeliefModel(compiled, observations.cells)
    written, weights = model.written, model.expert_weights(settings.expert_answers)
    bounds = -np.ones(len(written)), np.ones(len(written))
    fitted = observations.fit(model.beliefs, written, (written, weights), bounds, settings.max_steps)
    sums, counts = model.sums(observations, fitted), summed(observations.counts, model.credit, 0)
    z, shift = sums.change(fitted - written, weights)
    contested = (sums.answers >= settings.min_answers) & (z >= settings.min_z) & (shift >= settings.min_shift)
    believed, values = (
        summed(observations.counts[0] * model.inferred, model.credit, 0),
        rated_values(compiled),
    )
    return [
        RatingEstimate(
            **vars(Heard.of(counts[:, at])),
            stereotype=compiled.stereotypes[compiled.tables.ratings[at, 0]],
            facet=compiled.knowledge.values[values[at]][0],
            value=compiled.knowledge.values[values[at]][1],
            rating=float(written[at]),
            estimate=float(fitted[at]),
            belief=float(believed[at] / sums.answers[at]),
            contested=bool(contested[at]),
        )
        for at in np.flatnonzero(sums.answers)
    ]
