"""`cf`: collaborative filtering on the person's history."""

import numpy as np

from ...cf.latent.factors import LatentFactors
from ...numeric.archive import State, StateReader, nested
from ...numeric.arrays import Floats, Ints
from ...numeric.blas import one_blas_thread
from ...numeric.csr import CSR
from ...recommendation import Reason
from ...threads import lazy
from ..queries import Queries
from ..settings import SETTINGS
from .answers import MAX_ITEMS, AnswerModel
from .base import ItemReasons, KnowledgeSource, Term, largest_causes
from .links import EASE_ITEMS, cooccurrence, ease_weights

RANK = 128
BANDS = (8, 32)  # where the second and third band of factors begin; their weights stand in for a tuned rank
FACTOR_DAMPING, COSINE_DAMPING, CONDITIONAL_DAMPING = 30, 3, 10  # in users, against chance among rare items
FACTORS, LINKS, ANSWERS, BIAS, EASE = slice(0, 3), slice(3, 5), 5, 6, 7  # places among the terms


class CollaborativeSource(KnowledgeSource):
    """The sum of four models of the history.

    factors   latent factors of the likes (see `LatentFactors`), in three bands
    links     the mean over the likes j of C(j, i) / √(nⱼ nᵢ), the cosine, and of C(j, i) / nⱼ, the
              conditional probability. C is the `cooccurrence`, and n an item's number of likes
    ease      the mean over the likes of their `ease_weights`, which matter for long histories
    answers   other answers than likes (see `AnswerModel`)

    Under goal: liked, the links are between the residuals of the ratings, and `bias` is how much higher
    than others the person rates.
    """

    name = "cf"
    needs_history = True
    terms = (
        Term("factors 1 to 8", picked=0.7, liked=0.1, plain=1),
        Term("factors 9 to 32", picked=0.4, liked=0.05, plain=1),
        Term("further factors", picked=0.2, plain=1),
        Term("cosine links", picked=1.5, liked=100, plain=1),
        Term("conditional links", picked=0.5),
        Term("answers", picked=0.3, plain=1),
        Term("bias", liked=1.5),
        Term("ease", picked=3, from_segment=3),
    )

    def fit(self) -> None:
        training, rated = self.training, self.training.items.rated
        rank = max(1, min(RANK, SETTINGS.max_cells // max(rated, len(training.users))))
        self.factors = LatentFactors.fit(training.likes, rated, rank, FACTOR_DAMPING, iterations=2)
        liked = training.goal == "liked"
        self.links = cooccurrence(
            training.residuals(training.histories)[0] if liked else training.likes, rated
        )
        self._prepare()

    def _prepare(self) -> None:
        training = self.training
        known = training.histories if training.goal == "liked" else training.likes
        counts = np.bincount(known.columns, minlength=training.items.rated).astype(np.float32)
        #: [2, item]: what C(j, i) is multiplied by for j, and for i, in the cosine and in the conditional.
        self._from = np.array([(counts + COSINE_DAMPING) ** -0.5, 1 / (counts + CONDITIONAL_DAMPING)])
        self._to = np.array([self._from[0], np.ones_like(counts)])
        self._bands = np.searchsorted(BANDS, np.arange(len(self.factors.variances)), "right")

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

    def _linked(self, queries: Queries) -> tuple[CSR, CSR]:
        """The history's signals, which sum to their mean; and the links of each, times that signal."""
        signals = queries.likes
        if self.training.goal == "liked":
            signals = queries.once(self._residuals)[0]
            signals = signals.where(signals.columns < self.links.height)
        links = self.links.take(signals.columns)
        means = signals.values / signals.per_entry(signals.lengths)
        return signals, links.with_values(links.values * links.per_entry(means))

    def _link_parts(self, queries: Queries, weights: Floats) -> Floats:
        """What each of the links of `_linked` adds, given the weights [person, 2]."""
        signals, links = queries.once(self._linked)
        by_signal = weights.repeat(signals.lengths, 0).T * self._from[:, signals.columns]
        cosine, conditional = by_signal.repeat(links.lengths, 1)
        parts: Floats = links.values * (cosine * self._to[0].take(links.columns) + conditional)
        return parts

    def score(self, queries: Queries, weights: Floats, items: slice) -> Floats:
        used, width = weights.any(0).tolist(), items.stop
        if any(used[FACTORS]):
            scores = (queries.once(self._positions) * weights[:, self._bands]) @ self.factors.loadings[
                :, items
            ]
        else:
            scores = np.zeros((queries.count, width), np.float32)
        if any(used[LINKS]):
            signals, links = queries.once(self._linked)
            people = signals.row_indices().repeat(links.lengths)
            parts, inside = self._link_parts(queries, weights[:, LINKS]), links.columns < width
            np.add.at(scores.reshape(-1), (people * np.int64(width) + links.columns)[inside], parts[inside])
        if used[ANSWERS] and queries.answers.any():
            pulls = queries.once(self._pulls) * weights[:, ANSWERS, None]
            variables = pulls.any(0).nonzero()[0]
            scores[:, :MAX_ITEMS] += pulls[:, variables] @ self.answers.effects[variables, items]
        if used[EASE]:
            likes = queries.likes
            means = likes.with_values(likes.per_entry(weights[:, EASE] / np.maximum(likes.lengths, 1)))
            size = len(self.ease)
            scores[:, :size] += (means.where(means.columns < size).dense(size) @ self.ease)[:, items]
        if used[BIAS]:
            scores += (weights[:, BIAS] * queries.once(self._residuals)[1])[:, None]
        return scores

    def explain(self, queries: Queries, person: int, weights: Floats, items: Ints) -> ItemReasons:
        known, ratings = queries.histories.row(person)
        parts = np.zeros((len(items), len(known)), np.float32)
        likes, factors = queries.likes.row(person)[0], self.factors
        scales = factors.shrinkage(np.array([len(likes)])) * weights[self._bands]
        parts[:, known.searchsorted(likes)] = (factors.loadings[:, items].T * scales) @ factors.coordinates[
            likes
        ].T
        signals, links = queries.once(self._linked)
        own = signals.row(person)[0]
        links = links.between(*signals.starts[person : person + 2])
        places = np.full(self.links.height, -1)
        places[items] = np.arange(len(items))
        places = places.take(links.columns)
        hits = (places >= 0).nonzero()[0]
        sources = own[links.starts.searchsorted(hits, "right") - 1]
        strengths = weights[LINKS] @ (self._from[:, sources] * self._to[:, links.columns[hits]])
        parts[places[hits], known.searchsorted(sources)] += links.values[hits] * strengths
        if weights[ANSWERS] and queries.answers.any():
            size, reached = len(self.answers.means) // 2, items < MAX_ITEMS
            pulls, asked = queries.once(self._pulls)[person] * weights[ANSWERS], known[known < size]
            for variables in (asked, asked + size):
                effects = self.answers.effects[variables[:, None], items * reached].T * reached[:, None]
                parts[:, : len(asked)] += effects * pulls[variables]
        if weights[EASE] and len(head := likes[likes < len(self.ease)]):
            reached = items < len(self.ease)
            links_to = self.ease[head[:, None], items * reached].T * reached[:, None]
            parts[:, known.searchsorted(head)] += links_to * (weights[EASE] / len(likes))
        ids, like = self.training.items.ids, queries.scale.like
        causes = [
            ("item" if rating >= like else "passed" if rating < like else "unfamiliar", ids[item])
            for item, rating in zip(known.tolist(), ratings.tolist(), strict=True)
        ]
        reasons = largest_causes(causes, parts)
        if weights[BIAS] and (bias := float(weights[BIAS] * queries.once(self._residuals)[1][person])):
            reasons = [[*each, Reason("leniency", "this person", bias)] for each in reasons]
        return reasons

    def get_state(self) -> State:
        answers = nested("answers", dict(self.answers._asdict()))
        return (
            nested("factors", self.factors.get_state()) | answers | {"links": self.links, "ease": self.ease}
        )

    def set_state(self, state: StateReader) -> None:
        rated, answers = self.training.items.rated, state.within("answers")
        self.factors = LatentFactors.from_state(state.within("factors"), rated)
        self.links, size = state.csr("links", rated, rated), 2 * min(SETTINGS.well_known, rated)
        self.ease = state.numbers("ease", *[min(rated, EASE_ITEMS)] * 2)
        self.answers = AnswerModel(
            answers.numbers("means", size, within=(0, 1)),
            answers.numbers("among", size, size),
            answers.numbers("effects", size, min(rated, MAX_ITEMS)),
        )
        self._prepare()
