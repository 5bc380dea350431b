"""Which item to ask about next.

People in the ratings who would have given the same answers count most. Among them, the best question is the
one whose answer (like, dislike or "don't know it") would explain most of how they differ on the items that
now head the list, beyond what the earlier answers explain.
"""

from functools import lru_cache

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from ..tables.scale import Scale
from .sources.answers import RIDGE
from .training import TrainingSet

DISAGREEMENT = 0.3  # what is left of a person's weight for each answer that they would not have given
CONTENDERS = 20  # the head of the list
MAX_HEEDED = 12  # answers; with more, nobody would be left who agrees
MAX_PANELLISTS = 10_000  # more change no question


class Interview:
    def __init__(self, panel: Floats) -> None:
        """`panel` has some rows of the training set's. Its items are the first of the item index."""
        self.panel, self.size = panel, panel.shape[1] // 2
        self._choose = lru_cache(4096)(self._choice)

    @classmethod
    def fit(cls, training: TrainingSet) -> "Interview":
        users = np.arange(0, size := training.panel.height, -(-size // MAX_PANELLISTS))
        return cls(training.panel.take(users).dense(2 * training.well_known))

    def __reduce__(self) -> tuple[type["Interview"], tuple[Floats]]:
        return Interview, (self.panel,)

    def next_item(self, items: Ints, ratings: Floats, scale: Scale, open_: Mask) -> int | None:
        """Given one person's history, the best of the well-known items that are `open_` to them."""
        askable, heeded = open_[: self.size], np.flatnonzero(items < self.size)[:MAX_HEEDED]
        if not askable.any():
            return None
        answers = (each[heeded].tolist() for each in (items, ratings >= scale.like, ratings < scale.like))
        return self._choose(tuple(zip(*answers, strict=True)), askable.tobytes())

    def _choice(self, answers: tuple[tuple[int, bool, bool], ...], open_: bytes) -> int:
        """An answer is an item, whether they like it, and whether they know it without liking it."""
        panel, size, askable = self.panel, self.size, np.frombuffer(open_, bool)
        weights = np.ones(len(panel), np.float32)
        for item, likes, passes in answers:
            agrees = (panel[:, item] == likes) & (panel[:, size + item] == passes)
            weights[~agrees] *= DISAGREEMENT
        weights /= weights.sum()
        means, ridge = weights @ panel, RIDGE * float(weights @ weights)
        head = np.argsort(np.where(askable, -means[:size], 1), kind="stable")[
            : min(CONTENDERS, askable.sum())
        ]
        asked = [answer[0] + half for half in (0, size) for answer in answers]
        centred = panel[:, [*head, *asked]] - means[[*head, *asked]]
        links, known = np.split((centred * weights[:, None]).T @ panel, [len(head)])
        links = links - links.mean(0)  # liking more of everything changes no order
        explained = np.linalg.solve(known[:, asked] + ridge * np.eye(len(asked)), known)
        links = links - links[:, asked] @ explained
        links[np.arange(len(head)), head] = links[np.arange(len(head)), size + head] = 0
        # Each question is two columns, so its gain takes the inverse of a 2 × 2 covariance.
        liked, passed = np.split(means * (1 - means) + ridge - (known * explained).sum(0), 2)
        both = -means[:size] * means[size:] - (known[:, :size] * explained[:, size:]).sum(0)
        by_like, by_pass = np.split(links, 2, axis=1)
        gains = (passed * by_like**2 + liked * by_pass**2 - 2 * both * by_like * by_pass).sum(0)
        return int(np.where(askable, gains / (liked * passed - both**2), -np.inf).argmax())
