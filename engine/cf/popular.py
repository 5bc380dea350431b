"""`popular`: the same list for everybody."""

import numpy as np

from ..recommendation import Reason
from .feedback import Histories
from .model import Model, Reasons
from .options import Options
from .sparse import Array
from .stored import COUNTS, Parts, Stored


class Popular(Model[Options]):
    """score(i) = the number of users who like i."""

    name = "popular"

    def learn(self) -> None:
        likes = self.training.liked(self.like)
        self.likes = np.bincount(likes.columns, likes.values, len(self.items)).astype(np.float32)

    def scores(self, histories: Histories) -> Array:
        return np.tile(np.where(self.likes > 0, self.likes, np.nan), (histories.height, 1))

    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        return [(Reason("popularity", "likes", likes),) for likes in self.likes[codes].tolist()]

    def parts(self) -> Parts:
        return {"likes": self.likes}

    def adopt(self, stored: Stored) -> None:
        self.likes = stored.numbers("likes", len(self.items), within=COUNTS)
