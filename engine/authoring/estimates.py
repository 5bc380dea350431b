"""The rating that feedback supports, for each rating of a knowledge base. `audit` and `tune` both show it.

The estimates minimise  Σ (verdict − belief)²  +  Σ weight × (rating − written rating)²  by L-BFGS-B.
They are fitted together, because overlapping stereotypes share the credit for one belief. Which ratings
count for whom, and with what probability, is taken from inference with the knowledge as it is written.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse

from ..inference.compiled import Compiled
from ..inference.credit import credit_of, rated_values, written_ratings
from ..inference.people import People
from ..numeric.arrays import Floats
from .cohorts import find_cohorts, in_parts, sample_rows
from .verdicts import VerdictMatrix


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
    #: Stereotypes × people for which the fit takes a few seconds. Beyond that it uses a sample,
    max_pairs: int = 10_000_000
    #: of at least so many people, which leaves a stereotype of 1% its 50 answers.
    min_sample: int = 5_000


@dataclass(frozen=True)
class RatingEstimate:
    """The counts and means are over the people for whom the rating counts, and who gave a verdict."""

    stereotype: str
    facet: str
    value: str
    rating: float  # as written
    estimate: float
    like: int
    neutral: int
    dislike: int
    belief: float  # their mean belief now, to which other stereotypes may add
    contested: bool  # whether the estimate differs from the rating clearly, and by enough to matter

    @property
    def balance(self) -> float:
        """The share who like the value, less the share who dislike it: what `belief` should be."""
        return (self.like - self.dislike) / (self.like + self.neutral + self.dislike)


@dataclass(frozen=True)
class BeliefModel:
    """Beliefs as a function of the ratings. A cell is one cohort's verdicts on one value."""

    credit: sparse.coo_array  # [cell, rating]: its stereotype's probability, where the rating counts
    counts: Floats  # [dislike, neutral, like; cell]

    def beliefs(self, ratings: Floats) -> tuple[Floats, sparse.coo_array]:
        """Each cell's belief, the union of its likings less that of its dislikes; and their Jacobian."""
        cells, own = self.credit.coords
        size, disliking = self.credit.shape[0], (ratings < 0)[own]
        # Without a floor, two certain ratings would each hide the slope of the other.
        doubt = np.maximum(1 - self.credit.data * np.abs(ratings)[own], 1e-4)
        side = cells + size * disliking
        doubts = np.exp(np.bincount(side, np.log(doubt), 2 * size))
        slopes = self.credit.data * doubts[side] / doubt
        return doubts[size:] - doubts[:size], sparse.coo_array((slopes, (cells, own)), self.credit.shape)

    def fit(self, written: Floats, weights: Floats) -> Floats:
        """The ratings of least squared error, each drawn towards the written one by its weight."""
        answers, totals = self.counts.sum(0), self.counts[2] - self.counts[0]
        # In units of each rating's curvature, the optimiser needs far fewer steps.
        unit = (answers @ self.credit.power(2) + weights) ** -0.5

        def loss(scaled: Floats) -> tuple[float, Floats]:
            beliefs, slopes = self.beliefs(scaled * unit)
            moved = scaled * unit - written
            gradient = (answers * beliefs - totals) @ slopes + weights * moved
            return beliefs @ (answers * beliefs - 2 * totals) + weights @ moved**2, 2 * gradient * unit

        bounds = optimize.Bounds(-1 / unit, 1 / unit)
        options = {"maxfun": 80, "ftol": 1e-7}
        best = optimize.minimize(
            loss, written / unit, method="L-BFGS-B", jac=True, bounds=bounds, options=options
        )
        return np.asarray(best.x * unit)


def belief_model(
    compiled: Compiled, people: People, verdicts: VerdictMatrix
) -> tuple[BeliefModel, NDArray[np.int64]]:
    """The model, and each cell's value. Cells that a stated preference decides are left out."""
    cohorts, width = find_cohorts(compiled.knowledge, people), max(compiled.values, 1)
    keys, cell = np.unique(cohorts.of_person[verdicts.users] * width + verdicts.values, return_inverse=True)
    counts = (
        np.bincount(3 * cell + verdicts.verdicts + 1, minlength=3 * len(keys)).reshape(-1, 3).T.astype(float)
    )
    values, written = rated_values(compiled), written_ratings(compiled)
    blocks, beliefs = [], []
    for rows, part in in_parts(cohorts.people, compiled.values + 2 * len(written)):
        own = (
            keys[slice(*np.searchsorted(keys, [rows.start * width, rows.stop * width]))] - rows.start * width
        )
        inferred, credit = credit_of(compiled, part)
        cell_of = np.full(len(part) * width, -1)
        cell_of[own] = np.arange(len(own))
        cells = cell_of[credit.row * width + values[credit.col]]
        entries = credit.data[cells >= 0], (cells[cells >= 0], credit.col[cells >= 0])
        blocks.append(sparse.csr_array(entries, (len(own), len(written))))
        beliefs.append(inferred[own % width, own // width])
    credit = sparse.vstack(blocks, "csr")
    explained = BeliefModel(credit.tocoo(), counts).beliefs(written)[0]
    kept = np.abs(explained - np.concatenate(beliefs)) < 1e-3
    return BeliefModel(credit[kept].tocoo(), counts[:, kept]), keys[kept] % width


def estimate_ratings(
    compiled: Compiled, people: People, verdicts: VerdictMatrix, settings: EstimateSettings | None = None
) -> list[RatingEstimate]:
    """An estimate for each rating that counts for somebody with a verdict. `verdicts` are by these people."""
    settings, written = settings or EstimateSettings(), written_ratings(compiled)
    if not len(written) or not len(verdicts.users):
        return []
    most = max(settings.max_pairs // len(compiled.stereotypes), settings.min_sample)
    speakers = np.unique(verdicts.users)
    speakers = speakers[sample_rows(len(speakers), most)]
    model, values = belief_model(compiled, people.take(speakers), verdicts.of_users(speakers))
    answers, totals = model.counts.sum(0), model.counts[2] - model.counts[0]
    counting = model.credit.sign().tocsr().T
    heard, believed = counting @ model.counts.T, counting @ (answers * model.beliefs(written)[0])
    sizes = np.maximum(heard.sum(1), 1)
    # By the mean square of the probability, so that the expert's weight is in answers at any probability.
    weights = settings.expert_answers * np.maximum(answers @ model.credit.power(2) / sizes, 1e-6)
    fitted = model.fit(written, weights)
    beliefs, slopes = model.beliefs(fitted)
    errors = answers - model.counts[1] + beliefs * (answers * beliefs - 2 * totals)
    # A few answers may agree by chance, so their variance is drawn towards a usual one, 0.6.
    variances = (np.bincount(values, errors, compiled.values) + 0.6 * settings.expert_answers) / (
        np.bincount(values, answers, compiled.values) + settings.expert_answers
    )
    information, change = answers @ slopes.power(2), np.abs(fitted - written)
    contested = (
        (sizes >= settings.min_answers)
        & (change * np.sqrt((information + weights) / variances[rated_values(compiled)]) >= settings.min_z)
        & (change * np.sqrt(information / sizes) >= settings.min_shift)
    )
    named = [compiled.knowledge.values[value] for value in rated_values(compiled)]
    return [
        RatingEstimate(
            compiled.stereotypes[compiled.tables.ratings[at, 0]],
            named[at][0],
            named[at][1],
            float(written[at]),
            float(fitted[at]),
            like=int(heard[at, 2]),
            neutral=int(heard[at, 1]),
            dislike=int(heard[at, 0]),
            belief=float(believed[at] / sizes[at]),
            contested=bool(contested[at]),
        )
        for at in np.flatnonzero(heard.any(1))
    ]
