"""Collaborative filtering that knows how little a short history proves.

Items get coordinates from a truncated SVD of the likes, and a person stands at the mean of what they like.
A history of k likes is taken as a random sample of all that the person would like, so its mean is their
true place plus noise of covariance N / k. With A for the covariance of people's true places, the best
linear estimate of their other likes is

    Cov(likes, place) · (A + N / k)⁻¹ · (the history's mean − the mean expected of their stereotypes)

A and N are measured on the ratings. In the basis where N = I and A is diagonal, the inverse is one
division per taste, so one fit serves every length of history.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array
from .record import Histories

FAN_PRIOR = 30  # keeps the coordinates of rarely liked items from being mostly noise
_SPARE, _ROUNDS = 16, 3  # of the randomised SVD


class Tastes(NamedTuple):
    places: Array  # [item, taste], less the mean of all people's
    leanings: Array  # [group, taste]
    spreads: Array  # the diagonal of A
    loadings: Array  # [taste, column]

    def trust(self, likes: Array) -> Array:
        """(A + N / k)⁻¹ for each person; 0 without likes."""
        counts = likes[:, None].astype(np.float32)
        return counts / (counts * self.spreads + 1)

    def of(self, likes: Histories, groups: Array) -> Array:
        """[person, taste], to be multiplied by the loadings."""
        counts = likes.lengths
        if len(counts) == 1:
            sums = self.places[likes.items].sum(0)
        else:
            sums = likes.matrix(len(self.places)) @ self.places
        means = sums / np.maximum(counts, 1)[:, None].astype(np.float32)
        return (means - groups @ self.leanings) * self.trust(counts)  # type: ignore[no-any-return]

    def pulls(self, likes: Array, groups: Array, items: Array) -> Array:
        """[item, like]: what each of one person's likes adds to each of some items."""
        weighted = self.loadings[:, items].T * (self.trust(np.array([len(likes)])) / len(likes))
        return weighted @ self.places[likes].T - (weighted @ (groups @ self.leanings))[:, None]  # type: ignore[no-any-return]


def learn_tastes(
    likes: Histories,
    width: int,
    most: int,
    beyond_groups: Callable[[Array], tuple[Array, Array, Array]],
    covariances: Callable[[Array], Array],
) -> Tastes:
    counts, liking = np.maximum(likes.lengths, 1), likes.lengths > 0
    parts = (1 / counts).repeat(likes.lengths)
    damping = (np.bincount(likes.items, minlength=width) + FAN_PRIOR) ** -0.5
    axes = _leading(likes.matrix(width, np.sqrt(parts) * damping[likes.items]), most)
    places = axes * damping[:, None].astype(np.float32)
    people = likes.matrix(width, parts) @ places
    draws = np.bincount(likes.items, parts, width)[:, None].astype(np.float32)
    spread = (places.T @ (places * draws)).astype(float)
    # A little more than is measured, which is nothing where each person has one like.
    noise = 1.001 * spread - people.T @ people
    people[~liking] = people.sum(0) / max(liking.sum(), 1)
    mean, leanings, rest = beyond_groups(people)
    white = _whitening(noise)
    spreads, turn = np.linalg.eigh(white.T @ (rest.T @ (people - mean)) @ white)
    basis = (white @ turn).astype(np.float32)
    return Tastes(
        (places - mean) @ basis,
        leanings @ basis,
        spreads.clip(0).astype(np.float32),
        covariances(rest @ basis),
    )


def _whitening(gram: Array) -> Array:
    """W with Wᵀ · gram · W = I, without the directions in which there is only rounding."""
    sizes, directions = np.linalg.eigh(gram.astype(float))
    kept = sizes > 1e-6 * sizes.max(initial=0)
    return directions[:, kept] / np.sqrt(sizes[kept])  # type: ignore[no-any-return]


def _leading(rows: Any, most: int) -> Array:
    """The leading right singular vectors, by subspace iteration."""
    axes = np.random.default_rng(0).standard_normal(
        (rows.shape[1], min(most + _SPARE, *rows.shape)), np.float32
    )
    for _ in range(_ROUNDS):
        axes = rows.T @ (rows @ axes)
        axes = axes @ _whitening(axes.T.astype(float) @ axes).astype(np.float32)
    images = rows @ axes
    return axes @ np.linalg.eigh(images.T @ images)[1][:, ::-1][:, :most]  # type: ignore[no-any-return]
