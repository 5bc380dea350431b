"""What users did, and the clusters of taste that they form."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from ...numeric.arrays import Floats, Ints
from ...numeric.svd import truncated_svd
from .settings import SETTINGS


@dataclass(frozen=True)
class Behaviour:
    """A row for each case: a user, or a user in one situation."""

    users: Ints  # the number of each case's user
    verdicts: Floats  # on each value; 0 where unknown
    known: Floats  # 1 where the user has a verdict
    likes: sparse.csr_array  # a sparse row over the items
    clusters: Ints
    tastes: Floats  # where the user stands among the clusters, on uncorrelated axes of variance 1
    leniency: Floats  # how far the user's verdicts lie above everybody's; one column, of variance 1

    @property
    def with_unknowns(self) -> Floats:
        """The verdicts, with NaN for unknown."""
        return np.where(self.known > 0, self.verdicts, np.float32("nan"))


def observe(answers: Floats, likes: sparse.csr_array, users: Ints) -> Behaviour:
    """Clusters the cases with k-means, on the truncated SVDs of their likes and of their centred verdicts."""
    known, verdicts = (~np.isnan(answers)).astype(np.float32), np.nan_to_num(answers)
    residuals = (verdicts - verdicts.sum(0) / known.sum(0).clip(1)) * known
    shares = sparse.diags_array(np.diff(likes.indptr).clip(1).astype(np.float32) ** -0.5) @ likes
    sample = np.random.default_rng(0).permutation(len(known))[: SETTINGS.cluster_sample]
    # On matrices this thin, threads cost more than they bring.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # fewer kinds of user than clusters
        points = np.hstack([_main_axes(shares, sample), _main_axes(residuals, sample)])
        count = min(SETTINGS.max_clusters, max(2, len(points) // SETTINGS.cluster_size))
        means = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(points[sample])
        tastes = _whitened(points @ means.cluster_centers_.T)
        if np.bincount(users).max() > 1:  # which items a situation has liked tells mostly what was on offer
            tastes = tastes[:, :0]
        leniency = (residuals.sum(1) / known.sum(1).clip(1))[:, None]
        return Behaviour(
            users, verdicts, known, likes, means.predict(points), tastes, leniency / (leniency.std() + 1e-4)
        )


def _main_axes(rows: Floats | sparse.csr_array, sample: Ints) -> Floats:
    """The rows along their main axes, centred, with a total variance of 1."""
    axes = truncated_svd(rows[sample], SETTINGS.factors, iterations=2)[0]
    points: Floats = rows @ axes if axes.size else np.zeros((rows.shape[0], 1), np.float32)
    points -= points.mean(0)
    return points / np.float32(np.sqrt(points.var(0).sum()) + 1e-4)


def _whitened(points: Floats) -> Floats:
    centred = (points - points.mean(0)).astype(np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(points))
    real = variances > 1e-4 * max(variances[-1], 1e-3)
    whitened: Floats = (centred @ (axes[:, real] / np.sqrt(variances[real]))).astype(np.float32)
    return whitened
