"""What answers on well-known items add to the source `cf`, be they "dislike" or "don't know it"."""

from typing import NamedTuple

import numpy as np

from ...numeric.arrays import Floats, Ints
from ...numeric.csr import CSR
from ..queries import Queries
from ..settings import SETTINGS
from ..training import TrainingSet

RIDGE = 20.0  # in people who show no effect
MAX_ANSWERS = 16  # of one person, on the best-known items; the work grows with the cube
MAX_ITEMS = 5000  # the most rated; answers on famous items tell nothing about the rest


class AnswerModel(NamedTuple):
    """Gaussian conditioning on two variables for each well-known item: "likes it" and "knows it, but not".

    effect(i) = Cov(likes i, answers) · (Cov(answers) + λI)⁻¹ · (answers − their means)
    """

    means: Floats  # [variable]
    among: Floats  # [variable, variable]: the sums of squares and products about the means
    effects: Floats  # [variable, item]: the same with the likes of the most rated items

    @classmethod
    def fit(cls, training: TrainingSet) -> "AnswerModel":
        panel, size, width = training.panel, 2 * training.well_known, min(training.items.rated, MAX_ITEMS)
        likes = training.likes.where(training.likes.columns < width)
        means = np.bincount(panel.columns, minlength=size) / panel.height

        def about_means(rows: CSR, width: int) -> Floats:
            sums = np.bincount(rows.columns, minlength=width)
            return (rows.cross_products(width, panel, size).T - np.outer(means, sums)).astype(
                np.float32, order="C"
            )

        return cls(means.astype(np.float32), about_means(panel, size), about_means(likes, width))

    def pulls(self, queries: Queries) -> Floats:
        """[person, variable], to be multiplied by the effects. Likes count only if they were asked for."""
        size, known = len(self.means) // 2, queries.histories
        heeded = queries.answers | (queries.liked & (known.per_entry(queries.interviewed) > 0))
        short = known.per_entry(queries.likes.lengths) < SETTINGS.max_interview_likes
        known = known.where(heeded & short & (known.columns < size))
        places = np.arange(len(known.columns)) - known.starts[known.row_indices()]
        known, places = known.where(places < MAX_ANSWERS), places[places < MAX_ANSWERS]
        people, pulls = np.flatnonzero(known.lengths), np.zeros((queries.count, 2 * size), np.float32)
        if len(people):
            pulls[people] = self._solved(known.take(people), places, queries.scale.like)
        return pulls

    def _solved(self, known: CSR, places: Ints, like: float) -> Floats:
        """One linear system for each person, all padded to one size with variables that tell nothing."""
        size, rows, most = len(self.means) // 2, known.row_indices(), int(known.lengths.max())
        variables, surprises = np.full((known.height, 2 * most), -1), np.zeros((known.height, 2 * most))
        for half, answers in enumerate((known.values >= like, known.values < like)):
            variables[rows, half * most + places] = own = half * size + known.columns
            surprises[rows, half * most + places] = answers - self.means[own]
        real = variables >= 0
        systems = self.among[variables[:, :, None], variables[:, None]] * (real[:, :, None] & real[:, None])
        solved = np.linalg.solve(systems + RIDGE * np.eye(2 * most), surprises[..., None])[..., 0]
        pulls = np.zeros((known.height, 2 * size), np.float32)
        pulls[real.nonzero()[0], variables[real]] = solved[real]
        return pulls
