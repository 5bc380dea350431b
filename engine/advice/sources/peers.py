"""`peers`: what people with the same stereotypes and attributes liked, in the same situations."""

import numpy as np

from ...numeric.archive import State, StateReader, require
from ...numeric.arrays import Floats, Ints
from ...threads import lazy
from ..facet_matrix import label
from ..queries import Queries
from .base import ItemReasons, KnowledgeSource, ScoreTerm
from .causes import largest_causes

#: In occasions that show no effect. The fit weighs the two, which stands in for tuning one.
RIDGES = {"picked": (100.0, 2000.0), "liked": (20.0, 300.0)}
FACET_RIDGE = 30.0  # likewise; an effect on a facet value draws on many items, so it needs less
VALUE_RIDGE = 0.02  # of all the items' weight: keeps a rare value from taking the credit for one item
MAX_ITEMS = 2048  # the most rated; on the others there is too little evidence to go beyond their facets
BLOCK_OCCASIONS = 4096  # whose features are in memory at a time


class PeerSource(KnowledgeSource):
    """Ridge regression from a person's features to each item, and to each facet value.

        effects(i) = (eᵢ ZᵀZ + λI)⁻¹ Zᵀrᵢ

    Z is [occasion, feature], and rᵢ is 1 for a like of item i, less the item's mean. Under goal: picked
    every occasion counts, so eᵢ = 1. Under goal: liked only those count on which i was rated, and eᵢ is
    their share: they are taken to be like the others, so that one eigendecomposition serves all items.

    The effects on facet values are a second ridge regression, of those sums on the items' values. They pool
    the evidence of similar items, and reach items that nobody rated.
    """

    name = "peers"
    terms = (
        ScoreTerm("items", picked=0.25, liked=0.3, plain=1),
        ScoreTerm("items, more shrunk", picked=0.7, liked=0.5),
        ScoreTerm("facets", picked=0.3, liked=0.4),
        ScoreTerm("facets of unrated items", unrated=0.7),
    )

    def fit(self) -> None:
        training, rated = self.training, self.training.items.rated
        self._choose(training.values.commonest)
        having, counts = self._having[:rated], training.rating_counts[:rated]
        liked = training.goal == "liked"
        exposure = counts / training.occasions.height if liked else np.ones(rated, np.float32)
        mass = exposure if liked else training.shares[:rated] * (counts > 0)
        squares, by_item, by_value = self._products(having)
        spectrum, basis = np.linalg.eigh(squares)
        rotated, spread = basis.T @ by_item, np.outer(spectrum, exposure[:MAX_ITEMS])
        #: [ridge, feature, item], for the most rated items.
        self.effects = np.array([basis @ (rotated / (spread + each)) for each in RIDGES[training.goal]])
        gram = having.T @ (having * mass[:, None]) + VALUE_RIDGE * mass.sum() * np.eye(having.shape[1])
        solved = np.linalg.solve(gram, (basis.T @ by_value).T).T
        #: [feature, chosen value]
        self.value_effects = (basis @ (solved / (spectrum[:, None] + FACET_RIDGE))).astype(np.float32)

    def _products(self, having: Floats) -> tuple[Floats, Floats, Floats]:
        """ZᵀZ, Zᵀr for the most rated items, and Zᵀr summed over all the items that have each value."""
        training, occasions, (rated, width) = self.training, self.training.occasions, having.shape
        if training.goal == "liked":
            targets = occasions.with_values(training.liked - training.like_rates[occasions.columns])
            means: Floats = np.zeros(rated, np.float32)
        else:
            targets, means = (
                occasions.where(training.liked).binary(),
                training.like_counts[:rated] / occasions.height,
            )
        size, head = len(training.raters.encoder), min(rated, MAX_ITEMS)
        squares, by_item, by_value = (np.zeros((size, each), np.float32) for each in (size, head, width))
        for start in range(0, targets.height, BLOCK_OCCASIONS):
            rows = training.rows[start : start + BLOCK_OCCASIONS]
            features, block = training.raters.features(rows), targets.between(start, start + len(rows))
            squares += features.T @ features
            by_item += (block.where(block.columns < head).operand(head).T @ features).T
            by_value += features.T @ (block.operand(rated) @ having)
        members = squares.diagonal()  # since features are 0 or 1
        return (
            squares,
            by_item - np.outer(members, means[:head]),
            by_value - np.outer(members, means @ having),
        )

    def _choose(self, values: Ints) -> None:
        """The facet values to have effects on. Under goal: liked, a last one stands for every item."""
        training, shares = self.training, self.training.shares
        self.chosen, liked = values, training.goal == "liked"
        self._having = np.hstack(
            [training.values.dense(values), np.ones((len(shares), int(liked)), np.float32)]
        )
        # Under goal: picked an effect multiplies the item's popularity, or else that of the average item.
        scales = np.array([shares, np.full_like(shares, shares[training.rating_counts > 0].mean())])
        self._scales = np.ones_like(scales) if liked else scales

    def _weighed(self, weights: Floats) -> tuple[Floats, Floats]:
        """The summed effects [feature, item] on the most rated items, and each item's factor for facets."""
        scales, head = weights[2:] @ self._scales, self.effects.shape[2]
        effects = np.tensordot(weights[:2], self.effects, 1)
        if scales.any():
            effects += self.value_effects @ (self._having[:head].T * scales[:head])
        return effects.astype(np.float32, copy=False), scales

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        (effects, scales), features = self.once(self._weighed, weights), queries.features
        scores, head = np.empty((queries.count, items.stop - items.start), np.float32), effects[:, items]
        size = head.shape[1]
        if items.start + size < items.stop:
            rest = slice(items.start + size, items.stop)
            np.matmul(features @ self.value_effects, self._having[rest].T, out=scores[:, size:])
            scores[:, size:] *= scales[rest]
        if queries.count == 1:  # one person has few of the features, so only those rows are read
            own = queries.features_of(0)
            features, head = features.take(own, 1), head.take(own, 0)
        np.matmul(features, head, out=scores[:, :size])
        return scores

    def explain(
        self, queries: Queries, person: int, weights: Floats, items: Ints, bars: list[float]
    ) -> ItemReasons:
        (effects, scales), own = self.once(self._weighed, weights), queries.features_of(person)
        parts = effects.take(own * effects.shape[1] + items[:, None], mode="clip")
        if max(items.tolist()) >= effects.shape[1]:
            rest = items >= effects.shape[1]
            having = self._having.take(items[rest], 0) * scales.take(items[rest])[:, None]
            parts[rest] = having @ self.value_effects.take(own, 0).T
        return largest_causes(self._causes, own, parts, bars)

    @lazy
    def _causes(self) -> list[tuple[str, str]]:
        encoder = self.training.raters.encoder
        return [
            ("context" if encoder.knowledge.attributes[name].context else "attribute", label(name, value))
            if name
            else ("peers", value)
            for name, value in encoder.groups
        ]

    def get_state(self) -> State:
        labels = [self.training.values.labels[value] for value in self.chosen]
        return {"effects": self.effects, "values": labels, "value_effects": self.value_effects}

    def set_state(self, state: StateReader) -> None:
        """A value that the catalogue has lost since is one that no item has."""
        training, count = self.training, len(self.training.raters.encoder)
        codes = {label: code for code, label in enumerate(training.values.labels)}
        self._choose(np.array([codes.get(each, -1) for each in state.names("values")], np.int64))
        self.value_effects = state.numbers("value_effects", count, self._having.shape[1])
        self.effects = state.numbers("effects", 2, count, None)
        require(0 < self.effects.shape[2] <= training.items.rated, "effects")
