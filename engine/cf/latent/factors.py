"""Latent factors that allow for how little a short history proves.

Items get coordinates from a truncated SVD of the likes, and a user stands at the mean of what they like.
A history of k likes is taken as a random sample of all that the user would like, so its mean is their true
position plus noise of covariance N / k. With A for the covariance of the users' true positions, the best
linear estimate of how their other likes differ from the average user's is

    Cov(likes, position) · (A + N / k)⁻¹ · (the history's mean − the mean of all users)

A and N are measured on the likes. In the basis where N = I and A is diagonal, the inverse is one division
for each factor, so one fit serves every length of history.
"""

from typing import NamedTuple

import numpy as np

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...numeric.svd import truncated_svd, whitening


class LatentFactors(NamedTuple):
    """The factors are in order of their variance, the largest first."""

    coordinates: Floats  # [item, factor], less the mean of all users
    variances: Floats  # the diagonal of A
    loadings: Floats  # [factor, item]: Cov(likes, position)

    @classmethod
    def fit(
        cls, likes: CSR, width: int, rank: int, damping: float, iterations: int, seed: int = 0
    ) -> "LatentFactors":
        """`damping`, in likes, keeps the coordinates of rarely liked items from being mostly noise."""
        active = likes.lengths > 0
        means = likes.with_values(likes.per_entry(1 / np.maximum(likes.lengths, 1)))
        scales = ((np.bincount(likes.columns, minlength=width) + damping) ** -0.5).astype(np.float32)
        scaled = means.with_values(np.sqrt(means.values) * scales[likes.columns])
        coordinates = truncated_svd(scaled.operand(width), rank, iterations, seed)[0] * scales[:, None]
        positions = means.operand(width) @ coordinates
        draws = np.bincount(likes.columns, means.values, width).astype(np.float32)[:, None]
        # A little more than is measured, which is nothing where each user has one like.
        noise = 1.001 * (coordinates.T @ (coordinates * draws)) - positions.T @ positions
        mean = positions.sum(0) / np.float32(max(active.sum(), 1))
        positions = (positions - mean) * active[:, None]
        white = whitening(noise, 1e-6)
        variances, rotation = np.linalg.eigh(white.T @ (positions.T @ positions) @ white)
        basis = (white @ rotation[:, ::-1]).astype(np.float32)
        loadings = (likes.binary().operand(width).T @ (positions @ basis)).T.copy()
        return cls((coordinates - mean) @ basis, variances[::-1].clip(0).astype(np.float32), loadings)

    def shrinkage(self, counts: Ints | Floats) -> Floats:
        """[user, factor]: (A + N / k)⁻¹ / k for each count k of likes."""
        return 1 / (counts[:, None].astype(np.float32) * self.variances + 1)

    def positions(self, likes: CSR) -> Floats:
        """[user, factor], to be multiplied by the loadings. A like of weight below 1 counts for less."""
        counts = likes.values.sum(keepdims=True) if likes.height == 1 else likes.row_sums(likes.values)
        return likes.times_dense(self.coordinates) * self.shrinkage(counts)

    def get_state(self) -> State:
        return dict(self._asdict())

    @classmethod
    def from_state(cls, state: StateReader, width: int) -> "LatentFactors":
        variances = state.numbers("variances", None, within=(0, 1e15))
        rank = len(variances)
        return cls(
            state.numbers("coordinates", width, rank), variances, state.numbers("loadings", rank, width)
        )
