"""What users did, and the clusters that they form by it."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits

MOST_CLUSTERS = 16
USERS_PER_CLUSTER = 20  # at least, on average
MOST_SAMPLED = 10_000  # users from whom the clusters are found; everybody is then placed in one
AXES = 16

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Behaviour:
    """A row for each user."""

    verdicts: Floats  # on each value; 0 where unknown
    known: Floats  # 1 where the user has a verdict
    likes: Any  # a sparse row over the items
    clusters: NDArray[np.int32]
    tastes: Floats  # where the user stands among the clusters, on uncorrelated axes of variance 1
    leniency: Floats  # how far the user's verdicts lie above everybody's; one column, of variance 1

    @property
    def answers(self) -> Floats:
        """The verdicts, with NaN for unknown."""
        return np.where(self.known > 0, self.verdicts, np.float32("nan"))


def observe(answers: Floats, likes: Any) -> Behaviour:
    known, verdicts = (~np.isnan(answers)).astype(np.float32), np.nan_to_num(answers)
    leanings = (verdicts - verdicts.sum(0) / known.sum(0).clip(1)) * known
    shares = sparse.diags_array(np.diff(likes.indptr).clip(1).astype(np.float32) ** -0.5) @ likes
    sample = np.random.default_rng(0).permutation(len(known))[:MOST_SAMPLED]
    # On matrices this thin, threads cost more than they bring.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer kinds of user than clusters
        points = np.hstack([_main_axes(shares, sample), _main_axes(leanings, sample)])
        count = min(MOST_CLUSTERS, max(2, len(points) // USERS_PER_CLUSTER))
        means = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(points[sample])
        tastes = _whitened(points @ means.cluster_centers_.T)
        leniency = (leanings.sum(1) / known.sum(1).clip(1))[:, None]
        return Behaviour(
            verdicts, known, likes, means.predict(points), tastes, leniency / (leniency.std() + 1e-4)
        )


def _main_axes(rows: Any, sample: NDArray[np.int64]) -> Floats:
    """The rows along their main axes, centred, with a total variance of 1."""
    axes = randomized_svd(rows[sample], min(AXES, *rows.shape), n_iter=2, random_state=0)[2]
    points: Floats = rows @ axes.T
    points -= points.mean(0)
    return points / np.float32(np.sqrt(points.var(0).sum()) + 1e-4)


def _whitened(points: Floats) -> Floats:
    centred = (points - points.mean(0)).astype(np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    real = variances > 1e-4 * max(variances[-1], 1e-3)
    whitened: Floats = (centred @ (axes[:, real] / np.sqrt(variances[real]))).astype(np.float32)
    return whitened
