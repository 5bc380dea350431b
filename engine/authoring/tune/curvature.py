"""The linear system of one step of a fit.

Ratings of different values share no cell, so it is one dense block for each value, with a border of triggers.
"""

from typing import Any, NamedTuple

import numpy as np

from ...numeric.blas import one_blas_thread
from .answers import Flags, Floats, Indices


class Blocks:
    """Where the ratings stand. Blocks of one size lie together, and are solved together."""

    def __init__(self, values: Indices) -> None:
        """`values` holds each rating's value."""
        sizes = np.bincount(values)[values]
        order = np.lexsort((values, sizes))
        #: For each size, the ratings by [block, place].
        self.groups = [order[sizes[order] == size].reshape(-1, size) for size in np.unique(sizes)]
        #: By rating: where its row starts, and its column.
        self.layout, self.size = np.zeros((len(values), 2), np.int64), int(sizes.sum())
        self.layout[order, 0] = np.cumsum(sizes[order]) - sizes[order]
        for rows in self.groups:
            self.layout[rows, 1] = np.arange(rows.shape[1])

    def filled(self, products: Floats) -> list[tuple[Indices, Floats]]:
        """Each group with its symmetric blocks, from products that hold each pair once."""
        filled = []
        for rows in self.groups:
            start, size = self.layout[rows[0, 0], 0], rows.shape[1]
            half = products[start : start + rows.size * size].reshape(-1, size, size)
            filled.append((rows, half + half.transpose(0, 2, 1) * ~np.eye(size, dtype=bool)))
        return filled


class Curvature(NamedTuple):
    """A symmetric matrix over the ratings and then the triggers."""

    blocks: list[tuple[Indices, Floats]]
    border: Floats  # [trigger, rating or trigger]
    restraint: Floats  # added to the diagonal

    @property
    def _ratings(self) -> int:
        return len(self.restraint) - len(self.border)

    def information(self) -> Floats:
        """The diagonal, without the restraint."""
        diagonal = np.append(np.zeros(self._ratings), self.border.diagonal(self._ratings))
        for rows, blocks in self.blocks:
            diagonal[rows] = blocks.diagonal(0, 1, 2)
        return diagonal

    def times(self, step: Floats) -> Floats:
        first = self._ratings
        product = np.append(
            np.einsum("t,tr", step[first:], self.border[:, :first]), np.einsum("tr,r", self.border, step)
        )
        for rows, blocks in self.blocks:
            product[rows] += np.einsum("bij,bj->bi", blocks, step[rows])
        return np.asarray(product + self.restraint * step)

    def solve(self, loose: Flags, goals: Floats) -> Floats:
        """For each column of `goals`, the step that meets it in the loose rows, and is 0 in the others."""
        triggers = np.flatnonzero(loose[self._ratings :])
        links, rows, count = self.border[triggers], self._ratings + triggers, goals.shape[1]
        with one_blas_thread():
            solved = self._solve_ratings(loose, np.hstack([goals, links.T]))
            steps, following = solved[:, :count], solved[:, count:]
            schur = links[:, rows] + np.diag(self.restraint[rows]) - links @ following
            own = np.linalg.solve(schur, goals[rows] - links @ steps)
            steps -= following @ own
        steps[rows] = own
        return steps

    def _solve_ratings(self, loose: Flags, goals: Floats) -> Floats:
        steps = np.zeros_like(goals)
        for rows, blocks in self.blocks:
            needed = np.flatnonzero((loose[rows] & goals[rows].any(axis=2)).any(axis=1))
            own, matrices = rows[needed], blocks[needed]
            free: Any = loose[own][..., None]
            matrices *= free & free.transpose(0, 2, 1)
            np.einsum("bii->bi", matrices)[:] += np.where(loose[own], self.restraint[own], 1)
            steps[own] = np.linalg.solve(matrices, goals[own] * free)
        return steps
