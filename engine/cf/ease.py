"""`ease`: Steck's linear model from items to items."""

import numpy as np
from scipy.linalg import lapack

from ..errors import InputError
from .feedback import Histories
from .model import Model
from .options import Options, Positive
from .products import times_dense, times_sparse
from .reasons import Reasons, largest
from .sparse import Array, Rows
from .stored import Parts, Stored


class EaseOptions(Options):
    regularization: Positive = 300
    max_memory: Positive = 2  # in GB, for the dense array


class Ease(Model[EaseOptions]):
    """score = x · B, with B = I − P / diag(P) and P = (XᵀX + λI)⁻¹, for the likes X and a history x.

    With far fewer users than items it inverts the smaller K = (XXᵀ + λI)⁻¹, as λP = I − XᵀKX.
    Either way B(j, i) = links(j, i) · scales(i) off the diagonal, where the links are P or XᵀKX.
    """

    name = "ease"
    options_type = EaseOptions

    def _prepare(self) -> int:
        """Returns the side of the matrix to invert."""
        self.likes = self.training.liked(self.like).ones()
        self.fans = self.likes.transposed(len(self.items))
        self.by_users = self.likes.height < 0.7 * len(self.items)
        return self.likes.height if self.by_users else len(self.items)

    def learn(self) -> None:
        side = self._prepare()
        if (needed := 4 * side**2 / 1e9) > self.options.max_memory:
            raise InputError(
                f"ease needs a dense {side:,} × {side:,} array of {needed:.3g} GB, above max_memory = "
                f"{self.options.max_memory:g}; raise that, learn from a sample of the users, or use ib",
                "max_memory",
            )
        factors = (self.likes, self.fans) if self.by_users else (self.fans, self.likes)
        self.inverse = _inverted(times_sparse(*factors, side), self.options.regularization)
        self.own = self._leverages() if self.by_users else self.inverse.diagonal().copy()
        self._scale()

    def _leverages(self) -> Array:
        """The diagonal of XᵀKX."""
        step, found = max(1, 2**21 // len(self.inverse)), []
        for start in range(0, self.fans.height, step):
            fans = self.fans.between(start, min(start + step, self.fans.height))
            found.append(fans.totals(times_dense(fans, self.inverse)[fans.owners(), fans.columns]))
        return np.concatenate(found).astype(np.float32)

    def _scale(self) -> None:
        scales = 1 / np.maximum(1 - self.own, 1e-7) if self.by_users else -1 / np.maximum(self.own, 1e-30)
        self.scales = np.where(self.fans.lengths > 0, scales, np.nan).astype(np.float32)

    def _links(self, likes: Rows) -> Array:
        if not self.by_users:
            return times_dense(likes, self.inverse)
        overlaps = times_sparse(likes, self.fans, self.likes.height)
        people, users = np.nonzero(overlaps)
        if 16 * len(users) > overlaps.size:
            blends = overlaps @ self.inverse
        else:
            starts = np.searchsorted(people, np.arange(likes.height + 1))
            blends = times_dense(Rows(starts, users.astype(np.uint32), overlaps[people, users]), self.inverse)
        return times_dense(self.fans, blends.T).T.copy()

    @property
    def block(self) -> int:
        return max(1, min(512, 2**22 // len(self.items)))

    def scores(self, histories: Histories) -> Array:
        likes = histories.liked(self.like)
        likes = likes.where(np.isfinite(self.scales).take(likes.columns))
        scores = self._links(likes)
        scores[likes.owners(), likes.columns] -= likes.values * self.own[likes.columns]
        scores *= self.scales
        scores[likes.lengths == 0] = np.nan
        return scores

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        _, items, weights = history.liked(self.like)
        if self.by_users:
            links = times_dense(self.fans.take(items), times_dense(self.fans.take(codes), self.inverse).T).T
        else:
            links = self.inverse[np.ix_(codes, items)]
        shares = links * self.scales[codes, None] * weights
        return [largest("item", self.items.names, items, row, most) for row in shares]

    def parts(self) -> Parts:
        return {"inverse": self.inverse, "own": self.own}

    def adopt(self, stored: Stored) -> None:
        side = self._prepare()
        self.inverse, self.own = stored.array("inverse", side, side), stored.array("own", len(self.items))
        self._scale()


def _inverted(gram: Array, regularization: float) -> Array:
    """(gram + λI)⁻¹, in place, by Cholesky: a third of the work of a general inverse."""
    gram.flat[:: len(gram) + 1] += regularization
    factor, failed = lapack.spotrf(gram.T, lower=True, overwrite_a=True, clean=True)
    if failed:
        raise InputError("ease cannot be fitted with so little regularization; raise it", "regularization")
    upper: Array = lapack.spotri(factor, lower=True, overwrite_c=True)[0].T
    for start in range(0, len(upper), 128):  # mirror it, a strip at a time to need no second array
        stop = start + 128
        upper[stop:, start:stop] = upper[start:stop, stop:].T
        upper[start:stop, start:stop] += np.triu(upper[start:stop, start:stop], 1).T
    return upper
