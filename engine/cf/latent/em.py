"""The expectation step of pLSA, for likes and for ratings."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array, Floats
from ...numeric.csr import CSR
from ...threads import in_parallel
from ..kernels import f32, kernel

# Updates of a user's mixture: in training it starts from the last one, and in folding in from nothing.
TRAINING_ROUNDS, FOLD_IN_ROUNDS = 2, 20


class LatentClasses(NamedTuple):
    """How likely an entry is under each class: vectors[item], or with a variance, a Gaussian about that.

    An entry's posterior is q(z) ∝ mixture(z) · likelihood(z), and a user's mixture ∝ prior + Σ weight · q.
    """

    vectors: Floats
    variance: float
    prior: float

    def e_step(self, rows: CSR, weights: Floats, mixtures: Floats) -> Floats:
        """Update the mixtures. Returns Σ q and Σ q · value, for each item and class."""

        def work(start: int, stop: int) -> Floats:
            totals = np.zeros((2, *self.vectors.shape), np.float32)
            self._update(rows, weights, mixtures, TRAINING_ROUNDS, start, stop, totals)
            return totals

        # The blocks do not depend on the number of cores, so neither do the sums.
        return np.asarray(sum(in_parallel(work, rows.height, max(512, -(-rows.height // 8)))))

    def fold_in(self, rows: CSR, weights: Floats) -> Floats:
        """Each user's mixture; zeros if no class explains any of their entries."""
        mixtures = np.ones((rows.height, self.vectors.shape[1]), np.float32)
        in_parallel(
            lambda *span: self._update(rows, weights, mixtures, FOLD_IN_ROUNDS, *span), rows.height, 1024
        )
        return mixtures

    def posteriors(self, row: CSR, weights: Floats) -> Floats:
        """What each of one user's entries adds to their mixture."""
        mixture = np.ones((1, self.vectors.shape[1]), np.float32)
        posteriors = self._update(row, weights, mixture, FOLD_IN_ROUNDS, 0, 1)
        return posteriors / float(posteriors.sum() + self.prior * mixture.size or 1)

    def _update(
        self,
        rows: CSR,
        weights: Floats,
        mixtures: Floats,
        iterations: int,
        start: int,
        stop: int,
        totals: Floats | None = None,
    ) -> Floats:
        """Returns the weighted posteriors of the last user's entries."""
        size = self.vectors.shape[1]
        entries = np.empty((np.diff(rows.starts[start : stop + 1]).max(initial=0), size), np.float32)
        totals = np.empty((0, 0, 0), np.float32) if totals is None else totals
        half_precision, prior = f32(self.variance and 0.5 / self.variance), f32(self.prior)
        buffers = entries, np.empty(size, np.float32)
        _update(
            rows,
            weights,
            self.vectors,
            half_precision,
            prior,
            iterations,
            start,
            stop,
            mixtures,
            totals,
            *buffers,
        )
        return entries


@kernel
def _update(
    rows: CSR, weights: Array, vectors: Array, half_precision: float, prior: float, iterations: int,
    start: int, stop: int, mixtures: Array, totals: Array, entries: Array, gradient: Array,
) -> None:  # fmt: skip
    """For each user: write the likelihoods in `entries`, iterate the mixture, and leave the posteriors."""
    classes, tiny = range(vectors.shape[1]), f32(1e-25)
    for user in range(start, stop):
        first, mixture = rows.starts[user], mixtures[user]
        positions = range(rows.starts[user + 1] - first)
        for at in positions:
            vector = vectors[rows.columns[first + at]]
            value = rows.values[first + at]
            likelihood = entries[at]
            for z in classes:
                gap = value - vector[z]
                likelihood[z] = (
                    np.exp(max(-half_precision * gap * gap, f32(-25))) if half_precision else vector[z]
                )
        for left in range(iterations - 1, -1, -1):
            gradient[:] = 0
            for at in positions:
                likelihood, evidence = entries[at], tiny
                for z in classes:
                    evidence += mixture[z] * likelihood[z]
                share = weights[first + at] / evidence
                for z in classes:
                    gradient[z] += share * likelihood[z]
                if not left:
                    for z in classes:
                        likelihood[z] *= share * mixture[z]
            total = tiny
            for z in classes:
                mixture[z] = prior + mixture[z] * gradient[z]
                total += mixture[z]
            for z in classes:
                mixture[z] = max(mixture[z] / total, f32(1e-9)) if total > tiny else 0
        for at in positions if len(totals) else range(0):
            item, value, posterior = rows.columns[first + at], rows.values[first + at], entries[at]
            for z in classes:
                totals[0, item, z] += posterior[z]
                totals[1, item, z] += posterior[z] * value
