"""`popular`: the same list for everybody, by the number of likes."""

import numpy as np

from ...numeric.archive import COUNTS, State, StateReader
from ...numeric.arrays import Floats, Ints
from ...recommendation import Reason
from ...tables.interactions import Histories
from ..base import Reasons, Recommender
from ..config import MethodConfig


class Popular(Recommender[MethodConfig]):
    """score(i) = the number of users who like i."""

    name = "popular"

    def fit(self) -> None:
        likes = self.training.liked(self.like)
        self.likes = np.bincount(likes.columns, likes.values, len(self.items)).astype(np.float32)

    def scores(self, histories: Histories) -> Floats:
        return np.tile(np.where(self.likes > 0, self.likes, np.nan), (histories.height, 1))

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        return [(Reason("popularity", "likes", likes),) for likes in self.likes[codes].tolist()]

    def get_state(self) -> State:
        return {"likes": self.likes}

    def set_state(self, state: StateReader) -> None:
        self.likes = state.numbers("likes", len(self.items), within=COUNTS)
