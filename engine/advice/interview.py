"""Which item to ask about next.

People in the ratings who would have given the same answers count most. Among them, the best question is the
one whose answer (like, dislike or "don't know it") would explain most of how they differ on the items that
now head the list, beyond what the earlier answers explain.
"""

from functools import lru_cache

import numpy as np

from .arrays import Array
from .experience import ANSWER_RIDGE, Experience
from .record import LIKE, UNKNOWN

DISAGREEMENT = 0.3  # what is left of a person's weight for each answer that they would not have given
CONTENDERS = 20  # the head of the list
MOST_HEEDED = 12  # answers; with more, nobody would be left who agrees
MOST_PANELLISTS = 10_000


class Interview:
    def __init__(self, experience: Experience) -> None:
        self.items, self.places = experience.well_known, experience.places
        panel = experience.panel
        self.panel = panel[:: -(-len(panel) // MOST_PANELLISTS)].astype(np.float32)
        self._choose = lru_cache(4096)(self._choice)

    def next_item(self, items: Array, opinions: Array, open_: Array) -> int | None:
        """Given one person's history, the best of the well-known items that are `open_` to them."""
        askable = open_[self.items]
        if not askable.any():
            return None
        pairs = zip(items.tolist(), opinions.tolist(), strict=True)
        answers = sorted(
            (int(self.places[item]), opinion) for item, opinion in pairs if item < len(self.places)
        )
        heeded = tuple(answer for answer in answers if answer[0] >= 0)[:MOST_HEEDED]
        return int(self.items[self._choose(heeded, askable.tobytes())])

    def _choice(self, answers: tuple[tuple[int, int], ...], open_: bytes) -> int:
        panel, size, askable = self.panel, len(self.items), np.frombuffer(open_, bool)
        weights = np.ones(len(panel), np.float32)
        for place, opinion in answers:
            agrees = (panel[:, place] == (opinion == LIKE)) & (
                panel[:, size + place] == (UNKNOWN < opinion < LIKE)
            )
            weights[~agrees] *= DISAGREEMENT
        weights /= weights.sum()
        means, ridge = weights @ panel, ANSWER_RIDGE * float(weights @ weights)
        head = np.argsort(np.where(askable, -means[:size], 1), kind="stable")[
            : min(CONTENDERS, askable.sum())
        ]
        asked = [place + half for half in (0, size) for place, _ in answers]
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
