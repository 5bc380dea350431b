"""`ease`: the closed-form linear model from items to items (Steck, 2019)."""

import numpy as np
from scipy.linalg import lapack

from ...errors import InputError
from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ...tables.interactions import Histories
from ..base import Reasons, Recommender, largest_reasons
from ..config import MethodConfig, Positive


class EaseConfig(MethodConfig):
    regularization: Positive = 300  # λ; the best grows with the number of users, and the optimum is broad
    max_memory: Positive = 2  # in GB, for the dense array


class Ease(Recommender[EaseConfig]):
    """score = x · B, with B = I − P / diag(P) and P = (XᵀX + λI)⁻¹, for the likes X and a history x.

    With far fewer users than items it inverts on their side. A user with a single like only adds 1 to
    the diagonal, so let X hold the others, and R be the diagonal of λ / (λ + an item's lone fans). Then
    λP = R − RXᵀKXR, with the smaller K = (XRXᵀ + λI)⁻¹.
    Either way B(j, i) = links(j, i) · scales(i) off the diagonal, where the links are P or RXᵀKXR.
    """

    name = "ease"
    config_type = EaseConfig

    def _prepare(self) -> int:
        """Returns the side of the matrix to invert."""
        likes, width = self.training.liked(self.like).binary(), len(self.items)
        lone, penalty = likes.lengths == 1, self.config.regularization
        self.penalties = penalty + np.bincount(likes.columns[likes.starts[:-1][lone]], minlength=width)
        self.likes = likes.take(np.flatnonzero(likes.lengths > 1))
        self.fans = self.likes.transposed(width)
        self.by_users = 0 < self.likes.height < 0.7 * width
        if self.by_users:
            self.fans = self.fans.with_values(self.fans.per_entry(penalty / self.penalties))
        return self.likes.height if self.by_users else width

    def fit(self) -> None:
        side = self._prepare()
        if (needed := 4 * side**2 / 1e9) > self.config.max_memory:
            raise InputError(
                f"ease needs a dense {side:,} × {side:,} array of {needed:.3g} GB, above max_memory = "
                f"{self.config.max_memory:g}; raise that, learn from a sample of the users, or use ib",
                "max_memory",
            )
        if self.by_users:
            self.inverse = _inverted(self.likes.times_sparse(self.fans, side), self.config.regularization)
        else:
            self.inverse = _inverted(self.fans.times_sparse(self.likes, side), self.penalties)
        self.diagonal = self._links_diagonal() if self.by_users else self.inverse.diagonal().copy()
        self._scale()

    def _links_diagonal(self) -> Floats:
        """The diagonal of RXᵀKXR."""
        step, found = max(1, 2**21 // len(self.inverse)), []
        for start in range(0, self.fans.height, step):
            fans = self.fans.between(start, min(start + step, self.fans.height))
            found.append(
                fans.row_sums(fans.values * fans.times_dense(self.inverse)[fans.row_indices(), fans.columns])
            )
        return np.concatenate(found).astype(np.float32)

    def _scale(self) -> None:
        if self.by_users:
            scales = 1 / np.maximum(self.config.regularization / self.penalties - self.diagonal, 1e-12)
        else:
            scales = -1 / np.maximum(self.diagonal, 1e-12)
        self.scales = np.where(self.fans.lengths > 0, scales, np.nan).astype(np.float32)

    def _times_links(self, likes: CSR) -> Floats:
        if not self.by_users:
            return likes.times_dense(self.inverse)
        overlaps = likes.times_sparse(self.fans, self.likes.height)
        rows, users = np.nonzero(overlaps)
        if 16 * len(users) > overlaps.size:
            weighted: Floats = overlaps @ self.inverse
        else:
            starts = np.searchsorted(rows, np.arange(likes.height + 1))
            weighted = CSR.of(starts, users, overlaps[rows, users]).times_dense(self.inverse)
        return self.fans.times_dense(weighted.T).T.copy()

    @property
    def block_size(self) -> int:
        return max(1, min(512, 2**22 // len(self.items)))

    def scores(self, histories: Histories) -> Floats:
        likes = histories.liked(self.like)
        likes = likes.where(np.isfinite(self.scales).take(likes.columns))
        scores = self._times_links(likes)
        scores[likes.row_indices(), likes.columns] -= likes.values * self.diagonal[likes.columns]
        scores *= self.scales
        np.copyto(scores, np.nan, where=scores == 0)  # no chain of likes leads there
        return scores

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        _, items, weights = history.liked(self.like)
        if self.by_users:
            links = self.fans.take(items).times_dense(self.fans.take(codes).times_dense(self.inverse).T).T
        else:
            links = self.inverse[np.ix_(codes, items)]
        terms = links * self.scales[codes, None] * weights
        return [largest_reasons("item", self.items.names, items, row, most) for row in terms]

    def get_state(self) -> State:
        return {"inverse": self.inverse, "own": self.diagonal}

    def set_state(self, state: StateReader) -> None:
        side = self._prepare()
        self.inverse = state.numbers("inverse", side, side)
        self.diagonal = state.numbers("own", len(self.items))
        self._scale()


def _inverted(gram: Floats, penalties: Floats | float) -> Floats:
    """(gram + a diagonal)⁻¹, in place, by Cholesky: a third of the work of a general inverse."""
    gram.flat[:: len(gram) + 1] += penalties
    factor, failed = lapack.spotrf(gram.T, lower=True, overwrite_a=True, clean=True)
    if failed:
        raise InputError("ease cannot be fitted with so little regularization; raise it", "regularization")
    upper: Floats = lapack.spotri(factor, lower=True, overwrite_c=True)[0].T
    for start in range(0, len(upper), 128):  # mirror it, a strip at a time to need no second array
        stop = start + 128
        upper[stop:, start:stop] = upper[start:stop, stop:].T
        upper[start:stop, start:stop] += np.triu(upper[start:stop, start:stop], 1).T
    return upper
