"""`classifier`: a classifier for each user, whose classes are the ratings that the user gave."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB

from ...numeric.archive import State, StateReader
from ...numeric.arrays import Floats, Ints
from ...numeric.blas import one_blas_thread
from ...tables.interactions import Histories, Interactions
from ..base import Reasons, Recommender, largest_reasons
from ..baselines.biases import Biases
from ..config import Factors, MethodConfig, Positive
from ..latent.factorisation import item_vectors

MAX_CLASSES = 11  # enough for ratings from 0 to 10
DAMPING = 10  # instances that say nothing, so that one enthusiast cannot put an item first


class ClassifierConfig(MethodConfig):
    form: Literal["items", "sparse"] = "items"
    factors: Factors = 16  # of the form "items": few, since one user has few examples
    regularization: Positive = 1.5  # 1 / C of the regression, or α of naive Bayes


class LabelledItems(NamedTuple):
    """One user's rated items."""

    items: Ints
    classes: Ints
    weights: Floats
    class_ratings: Floats  # the rating that each class stands for


class Expectation(NamedTuple):
    expected: Floats  # each item's expected rating
    terms: Callable[[int], tuple[Ints, Floats]]  # for an item, who or what moved it, and by how much


class Classifier(Recommender[ClassifierConfig]):
    """r(u, i) = Σ over classes c of c · P(c | i), by a classifier trained on u's history when asked.

    items:  an example is a rated item, described by the SVD of other users' ratings; logistic regression.
    sparse: an example is one other user's rating of a rated item, described by that rating and by whether
            that user likes the item; naive Bayes. An item gets the damped mean of its ratings' votes.
    """

    name = "classifier"
    config_type = ClassifierConfig

    def __init__(self, interactions: Interactions, config: ClassifierConfig) -> None:
        super().__init__(interactions, config)
        self.predicts_ratings = interactions.scale.graded
        self.observed = self._observed(self.training).rated()
        self.raters = self.observed.transposed(len(self.items))
        self.features = np.zeros((len(self.items), 0), np.float32)
        if config.form == "sparse":
            self.instances, self.kinds = self._instances()

    def _observed(self, histories: Histories) -> Histories:
        return (
            self.interactions.opinions(histories)
            if self.predicts_ratings
            else histories.only_likes(self.like)
        )

    def fit(self) -> None:
        if self.config.form == "sparse":
            return
        rows, width = self.observed, len(self.items)
        levels = np.zeros(width, np.float32)
        if self.predicts_ratings and rows.values.size:
            biases = Biases.fit(rows, width)
            levels = (biases.item_means - rows.values.mean()) / (rows.values.std() or 1)
            rows = biases.deviations(Histories.of(*rows))[0]
        vectors = item_vectors(rows, width, self.config.factors, 3, self.config.seed)
        self.features = np.column_stack([vectors, 3 * levels]).astype(np.float32)

    def _instances(self) -> tuple[csr_array, Ints]:
        """The distinct instances (who rated, whether as a like, and the class), and each known rating's."""
        _, users, ratings = self.raters
        votes = 2 * users.astype(np.int64) + (ratings >= self.like)
        distinct, kinds = np.unique(votes * MAX_CLASSES + _classes(ratings)[0], return_inverse=True)
        columns = np.column_stack([distinct % MAX_CLASSES, MAX_CLASSES + distinct // MAX_CLASSES]).ravel()
        shape = len(distinct), MAX_CLASSES + 2 * self.observed.height
        return csr_array((np.ones(len(columns)), columns, np.arange(len(distinct) + 1) * 2), shape), kinds

    def _examples(self, history: Histories) -> LabelledItems | None:
        own = self._observed(history)
        _, items, ratings, weights = own.where(self.raters.lengths[own.items] > 0)
        if len(set(ratings)) == 1 and (not self.predicts_ratings or ratings[0] >= self.like):
            # Likes alone teach nothing, so unseen items, drawn by popularity, stand for the other side.
            unseen = np.setdiff1d(np.flatnonzero(self.raters.lengths), history.items)
            draws = np.random.default_rng(self.config.seed).exponential(size=len(unseen))
            others = unseen[np.argsort(draws / np.sqrt(self.raters.lengths[unseen]))[: max(len(items), 10)]]
            lowest = self.rating_range[0] if self.predicts_ratings else 0
            items, ratings = np.append(items, others), np.append(ratings, np.full(len(others), lowest))
            weights = np.append(weights, np.full(len(others), weights.sum() / max(1, len(others))))
        classes, class_ratings = _classes(ratings)
        return LabelledItems(items, classes, weights, class_ratings) if len(class_ratings) > 1 else None

    @one_blas_thread()
    def _expectation(self, history: Histories) -> Expectation | None:
        if (examples := self._examples(history)) is None:
            return None
        return self._by_ratings(examples) if self.config.form == "sparse" else self._by_items(examples)

    def _by_items(self, examples: LabelledItems) -> Expectation:
        items, classes, weights, class_ratings = examples
        inverse_penalty, features = 1 / self.config.regularization, self.features.astype(np.float64)
        trained = LogisticRegression(C=inverse_penalty, max_iter=500).fit(features[items], classes, weights)
        probabilities = trained.predict_proba(features)
        expected = probabilities @ class_ratings

        def terms(item: int) -> tuple[Ints, Floats]:
            # The coefficients are a sum over the examples, so to first order the expected rating is one too.
            errors = (np.eye(len(class_ratings))[classes] - probabilities[items]) * (
                inverse_penalty * weights[:, None]
            )
            slopes = probabilities[item] * (class_ratings - expected[item])
            return items, (errors @ slopes) * (features[items] @ features[item]) / (
                2 if len(class_ratings) == 2 else 1
            )

        return Expectation(np.where(self.raters.lengths > 0, expected, np.nan), terms)

    def _by_ratings(self, examples: LabelledItems) -> Expectation:
        items, classes, weights, class_ratings = examples
        places, counts = self.raters.positions(items)[1], self.raters.lengths[items]
        # An item weighs as its many ratings do on average, so that famous items do not set the classes' odds.
        weights = np.repeat(weights * counts.mean() / counts, counts)
        trained = MultinomialNB(alpha=self.config.regularization)
        trained.fit(self.instances[self.kinds[places]], np.repeat(classes, counts), weights)
        usual = np.exp(trained.class_log_prior_) @ class_ratings
        moves = self.raters._replace(
            values=(trained.predict_proba(self.instances) @ class_ratings - usual)[self.kinds]
        )
        divisors = np.where(moves.lengths > 0, moves.lengths + DAMPING, np.nan)

        def terms(item: int) -> tuple[Ints, Floats]:
            users, moved = moves.row(item)
            return self.training_users[users], moved / divisors[item]

        return Expectation(usual + moves.row_sums(moves.values) / divisors, terms)

    def scores(self, histories: Histories) -> Floats:
        scores = np.full((histories.height, len(self.items)), np.nan, np.float32)
        for user in range(histories.height):
            if expectation := self._expectation(histories.between(user, user + 1)):
                scores[user] = expectation.expected
        return scores

    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        if (expectation := self._expectation(history)) is None:
            return [()] * len(codes)
        kind, names = (
            ("user", self.users.names) if self.config.form == "sparse" else ("item", self.items.names)
        )
        reasons = []
        for causes, terms in map(expectation.terms, codes):
            real = np.isin(causes, history.items) if kind == "item" else slice(None)
            reasons.append(largest_reasons(kind, names, causes[real], terms[real], most))
        return reasons

    def get_state(self) -> State:
        return {"features": self.features}

    def set_state(self, state: StateReader) -> None:
        self.features = state.numbers("features", len(self.items), None)


def _classes(ratings: Floats) -> tuple[Ints, Floats]:
    """Each rating's class, and each class's mean rating. A fine scale is cut into bands of equal width."""
    values, classes = np.unique(ratings, return_inverse=True)
    if len(values) > MAX_CLASSES:
        bands = np.rint((ratings - values[0]) / (values[-1] - values[0]) * (MAX_CLASSES - 1))
        classes = np.unique(bands, return_inverse=True)[1]
    return classes, np.bincount(classes, ratings) / np.bincount(classes)
