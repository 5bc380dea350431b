"""The expectation step of pLSA, for likes and for ratings."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Array
from ...numeric.csr import CSR
from ...threads import in_parallel
from ..kernels import f32, kernel

TRAINING_ROUNDS, FOLD_IN_ROUNDS = 2, 20  # updates of each person's mix for one set of tastes


class Tastes(NamedTuple):
    """How likely an entry is under each taste: vectors[item], or with a variance, a Gaussian about that.

    An entry's posterior is q(z) ∝ mix(z) · likelihood(z), and a person's mix ∝ prior + Σ weight · q.
    """

    vectors: Array
    variance: float
    prior: float

    def expect(self, rows: CSR, weights: Array, mixes: Array) -> Array:
        """Update the mixes. Returns Σ q and Σ q · value, for each item and taste."""

        def work(start: int, stop: int) -> Array:
            totals = np.zeros((2, *self.vectors.shape), np.float32)
            self._update(rows, weights, mixes, TRAINING_ROUNDS, start, stop, totals)
            return totals

        # The stretches do not depend on the number of cores, so neither do the sums.
        return np.asarray(sum(in_parallel(work, rows.height, max(512, -(-rows.height // 8)))))

    def fold_in(self, rows: CSR, weights: Array) -> Array:
        """Each person's mix; zeros if no taste explains any of their entries."""
        mixes = np.ones((rows.height, self.vectors.shape[1]), np.float32)
        in_parallel(
            lambda *span: self._update(rows, weights, mixes, FOLD_IN_ROUNDS, *span), rows.height, 1024
        )
        return mixes

    def shares(self, row: CSR, weights: Array) -> Array:
        """What each of one person's entries adds to their mix."""
        mix = np.ones((1, self.vectors.shape[1]), np.float32)
        posteriors = self._update(row, weights, mix, FOLD_IN_ROUNDS, 0, 1)
        return posteriors / float(posteriors.sum() + self.prior * mix.size or 1)

    def _update(
        self,
        rows: CSR,
        weights: Array,
        mixes: Array,
        rounds: int,
        start: int,
        stop: int,
        totals: Array | None = None,
    ) -> Array:
        """Returns the weighted posteriors of the last person's entries."""
        size = self.vectors.shape[1]
        entries = np.empty((np.diff(rows.starts[start : stop + 1]).max(initial=0), size), np.float32)
        totals = np.empty((0, 0, 0), np.float32) if totals is None else totals
        sharpness, prior = f32(self.variance and 0.5 / self.variance), f32(self.prior)
        room = entries, np.empty(size, np.float32)
        _update(rows, weights, self.vectors, sharpness, prior, rounds, start, stop, mixes, totals, *room)
        return entries


@kernel
def _update(
    rows: CSR, weights: Array, vectors: Array, sharpness: float, prior: float, rounds: int,
    start: int, stop: int, mixes: Array, totals: Array, entries: Array, pull: Array,
) -> None:  # fmt: skip
    tastes, tiny = range(vectors.shape[1]), f32(1e-25)
    for person in range(start, stop):
        first, mix = rows.starts[person], mixes[person]
        own = range(rows.starts[person + 1] - first)
        for at in own:
            vector, value, likelihood = (
                vectors[rows.columns[first + at]],
                rows.values[first + at],
                entries[at],
            )
            for z in tastes:
                gap = value - vector[z]
                likelihood[z] = np.exp(max(-sharpness * gap * gap, f32(-25))) if sharpness else vector[z]
        for left in range(rounds - 1, -1, -1):
            pull[:] = 0
            for at in own:
                likelihood, evidence = entries[at], tiny
                for z in tastes:
                    evidence += mix[z] * likelihood[z]
                share = weights[first + at] / evidence
                for z in tastes:
                    pull[z] += share * likelihood[z]
                if not left:
                    for z in tastes:
                        likelihood[z] *= share * mix[z]
            total = tiny
            for z in tastes:
                mix[z] = prior + mix[z] * pull[z]
                total += mix[z]
            for z in tastes:
                mix[z] = max(mix[z] / total, f32(1e-9)) if total > tiny else 0
        for at in own if len(totals) else range(0):
            item, value, posterior = rows.columns[first + at], rows.values[first + at], entries[at]
            for z in tastes:
                totals[0, item, z] += posterior[z]
                totals[1, item, z] += posterior[z] * value
