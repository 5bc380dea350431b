"""`cf`: collaborative filtering on the person's history."""

import numpy as np

from ...cf.latent.factors import LatentFactors
from ...numeric.archive import State, StateReader, nested, require
from ...numeric.arrays import Floats, Ints
from ...numeric.blas import one_blas_thread
from ...numeric.csr import CSR
from ...recommendation import Reason
from ...threads import lazy
from ..queries import Queries
from ..settings import SETTINGS
from .answers import MAX_ITEMS, AnswerModel
from .base import ItemReasons, KnowledgeSource, ScoreTerm
from .causes import largest_causes, without_trifles
from .ease import EASE_ITEMS, ease_weights
from .links import NEIGHBOURS, ItemLinks, cooccurrence

RANK = 128
BANDS = (8, 32)  # where the second and third band of factors begin; their weights stand in for a tuned rank
FACTOR_DAMPING = 30  # in likes; see `LatentFactors`
FACTORS, LINKS, ANSWERS, BIAS, EASE = slice(0, 3), slice(3, 5), 5, 6, 7  # places among the terms


class CollaborativeSource(KnowledgeSource):
    """The sum of four models of the history.

    factors   latent factors of the likes (see `LatentFactors`), in three bands
    links     between items that the same people like (see `ItemLinks`)
    ease      the mean over the likes of their `ease_weights`, which matter for long histories
    answers   other answers than likes (see `AnswerModel`)

    Under goal: liked, the links are between the residuals of the ratings, and `bias` is how much higher
    than others the person rates.
    """

    name = "cf"
    needs_history = True
    terms = (
        ScoreTerm("factors 1 to 8", picked=0.7, liked=0.1, plain=1),
        ScoreTerm("factors 9 to 32", picked=0.4, liked=0.05, plain=1),
        ScoreTerm("further factors", picked=0.2, plain=1),
        ScoreTerm("cosine links", picked=1.5, liked=100, plain=1),
        ScoreTerm("conditional links", picked=0.5),
        ScoreTerm("answers", picked=0.3, plain=1),
        ScoreTerm("bias", liked=1.5),
        ScoreTerm("ease", picked=3, from_segment=3),
    )

    def fit(self) -> None:
        training, rated = self.training, self.training.items.rated
        rank = max(1, min(RANK, SETTINGS.max_cells // max(rated, len(training.users))))
        self.factors = LatentFactors.fit(training.likes, rated, rank, FACTOR_DAMPING, iterations=2)
        liked = training.goal == "liked"
        self._link(
            cooccurrence(training.residuals(training.histories)[0] if liked else training.likes, rated)
        )

    def _link(self, sums: CSR) -> None:
        known = self.training.histories if self.training.goal == "liked" else self.training.likes
        self.links = ItemLinks(sums, np.bincount(known.columns, minlength=sums.height))

    @lazy
    def _bands(self) -> Ints:
        """For each factor, its term."""
        return np.searchsorted(BANDS, np.arange(len(self.factors.variances)), "right")

    @lazy
    def answers(self) -> AnswerModel:
        with one_blas_thread():
            return AnswerModel.fit(self.training)

    @lazy
    def ease(self) -> Floats:
        with one_blas_thread():
            return ease_weights(self.training.likes, self.training.items.rated)

    def _positions(self, queries: Queries) -> Floats:
        return self.factors.positions(queries.likes)

    def _pulls(self, queries: Queries) -> Floats:
        return self.answers.pulls(queries)

    def _residuals(self, queries: Queries) -> tuple[CSR, Floats]:
        return self.training.residuals(queries.histories)

    def _signals(self, queries: Queries) -> CSR:
        """What the links lead from."""
        if self.training.goal == "picked":
            return queries.likes
        residuals = queries.once(self._residuals)[0]
        return residuals.where(residuals.columns < self.training.items.rated)

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        used = weights.tolist()
        if any(used[FACTORS]):
            positions = queries.once(self._positions) * weights.take(self._bands)
            scores = positions @ self.factors.loadings[:, items]
        else:
            scores = np.zeros((queries.count, items.stop), np.float32)
        if any(used[LINKS]):
            self.links.add_to(scores, self._signals(queries), weights[LINKS])
        if used[EASE]:
            likes, size = queries.likes, len(self.ease)
            sums = likes.where(likes.columns < size).times_dense(self.ease)[:, items]
            scores[:, :size] += sums * (used[EASE] / np.maximum(likes.lengths, 1, dtype=np.float32))[:, None]
        if used[ANSWERS] and queries.has_answers:
            pulls = queries.once(self._pulls) * used[ANSWERS]
            variables = np.flatnonzero(pulls.any(0))
            scores[:, :MAX_ITEMS] += pulls[:, variables] @ self.answers.effects[variables, items]
        if used[BIAS]:
            scores += (used[BIAS] * queries.once(self._residuals)[1])[:, None]
        return scores

    def explain(
        self, queries: Queries, person: int, weights: Floats, items: Ints, bars: list[float]
    ) -> ItemReasons:
        (known, ratings), likes = queries.histories.row(person), queries.likes.row(person)[0]
        linked, signals = self._signals(queries).row(person)
        parts = _spread(self._by_likes(likes, weights, items), likes, known)
        parts += _spread(self.links.parts(linked, signals, weights[LINKS], items), linked, known)
        if weights[ANSWERS] and queries.has_answers:
            size, reached = len(self.answers.means) // 2, items < MAX_ITEMS
            pulls, asked = queries.once(self._pulls)[person] * weights[ANSWERS], known[known < size]
            for variables in (asked, asked + size):
                effects = self.answers.effects[variables[:, None], items * reached].T * reached[:, None]
                parts[:, : len(asked)] += effects * pulls[variables]
        like, ids = queries.scale.like, self.training.items.ids
        causes = [
            ("item" if rating >= like else "passed" if rating < like else "unfamiliar", ids[item])
            for item, rating in zip(known.tolist(), ratings.tolist(), strict=True)
        ]
        reasons = largest_causes(causes, np.arange(len(known)), parts, [0.0] * len(items))
        if weights[BIAS] and (bias := float(weights[BIAS] * queries.once(self._residuals)[1][person])):
            reasons = [[*each, Reason("leniency", "this person", bias)] for each in reasons]
        return reasons if queries.all_liked and not weights[BIAS] else without_trifles(reasons, bars)

    def _by_likes(self, likes: Ints, weights: Floats, items: Ints) -> Floats:
        """[item, like]: the parts of the factors and of EASE."""
        factors = self.factors
        scales = weights.take(self._bands) / (len(likes) * factors.variances + 1)
        parts: Floats = (factors.loadings.take(items, 1).T * scales) @ factors.coordinates.take(likes, 0).T
        if weights[EASE] and len(head := likes[likes < len(self.ease)]):
            reached = items < len(self.ease)
            links = self.ease[head[:, None], items * reached].T * reached[:, None]
            parts[:, : len(head)] += links * (weights[EASE] / len(likes))
        return parts

    def get_state(self) -> State:
        answers = nested("answers", dict(self.answers._asdict()))
        return (
            nested("factors", self.factors.get_state())
            | answers
            | {"links": self.links.sums, "ease": self.ease}
        )

    def set_state(self, state: StateReader) -> None:
        rated, answers = self.training.items.rated, state.within("answers")
        self.factors = LatentFactors.from_state(state.within("factors"), rated)
        sums, size = state.csr("links", rated, rated), 2 * self.training.well_known
        require(sums.lengths.max() <= NEIGHBOURS, "links")
        self._link(sums)
        self.ease = state.numbers("ease", *[min(rated, EASE_ITEMS)] * 2)
        self.answers = AnswerModel(
            answers.numbers("means", size, within=(0, 1)),
            answers.numbers("among", size, size),
            answers.numbers("effects", size, min(rated, MAX_ITEMS)),
        )


def _spread(parts: Floats, some: Ints, known: Ints) -> Floats:
    """From a column for each of some items of a history to one for each of all."""
    if len(some) == len(known):
        return parts
    spread = np.zeros((len(parts), len(known)), np.float32)
    spread[:, known.searchsorted(some)] = parts
    return spread
