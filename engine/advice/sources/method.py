"""Any method of the numeric companion as a source, as in `sources: [{ease: 1}]`."""

from dataclasses import replace

import numpy as np

from ...cf.methods import config_for, fit, method_named
from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...tables.index import IdIndex
from ...tables.interactions import Histories, Interactions
from ..queries import Queries
from ..settings import SETTINGS
from ..training import TrainingSet
from .base import ItemReasons, KnowledgeSource, ScoreTerm
from .causes import without_trifles


class MethodSource(KnowledgeSource):
    """The method's own score, with its default options, and 0 where it abstains.

    A predicted rating counts by how far it lies above the mean, as a share of the scale.
    """

    terms = (ScoreTerm("score", plain=1),)  # so it speaks only where the expert gives it a weight

    def __init__(self, training: TrainingSet, name: str) -> None:
        super().__init__(training)
        self.name = name

    def _interactions(self) -> Interactions:
        training = self.training
        assert training.raters.ratings
        everybody = training.raters.ratings.interactions
        users = IdIndex("user", everybody.users.series.gather(training.users))
        return replace(everybody, users=users, histories=Histories.of(*training.histories))

    def fit(self) -> None:
        self.model = fit(self.name, self._interactions())

    def _histories(self, queries: Queries) -> Histories:
        known = queries.histories
        return Histories.of(*known.where(~np.isnan(known.values) & (known.columns < len(self.model.items))))

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        scores = self.model.scores(queries.once(self._histories))[:, items]
        if self.model.predicts_ratings:
            scale = self.training.scale
            scores = (scores - scale.worst) / (scale.best - scale.worst) - self.training.mean_grade
        return np.nan_to_num(scores) * weights

    def explain(
        self, queries: Queries, person: int, weights: Floats, items: Ints, bars: list[float]
    ) -> ItemReasons:
        history, scale = queries.once(self._histories).between(person, person + 1), self.training.scale
        factor = float(weights[0]) / (scale.best - scale.worst if self.model.predicts_ratings else 1)
        # The weight of a mean or a bias is the figure that its words quote, and no part of the score.
        reasons = [
            [
                each if each.kind in ("mean", "bias") else each._replace(weight=each.weight * factor)
                for each in own
            ]
            for own in self.model.reasons(history, items, SETTINGS.max_causes)
        ]
        return without_trifles(reasons, bars)

    def get_state(self) -> State:
        return self.model.get_state()

    def set_state(self, state: StateReader) -> None:
        self.model = method_named(self.name)(self._interactions(), config_for(self.name, {}))
        self.model.set_state(state)
