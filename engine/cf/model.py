"""The contract of every method.

Users call `recommend`, `recommend_to`, `recommend_many`, `predict` and `save`.
The layers above work in codes:

    model.items.names                    the item ids, in the order of score columns
    model.history({...})                 one person's `Histories`; `Histories.of` takes a CSR matrix
    model.scores(histories)              float32 rows, NaN where the method abstains; seen items not masked
    model.top(histories, n, allowed)     the codes (-1 where a list ends) and scores of the best unseen items
    model.reasons(history, codes, most)  why one person gets those items
    model.state(), methods.restore(...)  to and from a dict of arrays

A method defines `learn`, `scores`, `reasons`, `parts` and `adopt`. It may override `top_block` (with
`block`), `pair_scores` and `explained` where it has a faster or a different way.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import repeat
from numbers import Real
from types import NoneType
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
import polars as pl

from ..errors import InputError
from ..recommendation import Recommendation, refuse_ambiguous
from ..text import quote
from ..threads import CORES, in_parallel
from .blas import one_blas_thread
from .feedback import MOST_RATING, Feedback, Histories
from .options import Options
from .ranking import best
from .reasons import Reasons as Reasons
from .sparse import Array, Rows, group
from .stored import Parts, Stored, flattened, packed

O = TypeVar("O", bound=Options)  # noqa: E741
History = Mapping[Any, float | None] | Iterable[Any]

FORMAT = 1  # of `state`
MEANINGS: dict[str, Any] = {
    "like": (int, float),
    "rated": bool,
    "graded": bool,
    "unrated": (int, float, NoneType),
}


class Model(ABC, Generic[O]):
    name: ClassVar[str]
    options_type: ClassVar[type[Options]] = Options
    predicts_ratings = False  # whether `predict` is on the scale of the ratings

    def __init__(self, feedback: Feedback, options: O) -> None:
        self.feedback, self.options = feedback, options
        self.users, self.items, self.known = feedback.users, feedback.items, feedback.histories
        self.like = float(np.float32(feedback.like))

    @abstractmethod
    def learn(self) -> None:
        """Fit the method's parts to `self.training`."""

    @abstractmethod
    def scores(self, histories: Histories) -> Array:
        """A new float32 array with a row per history and a column per item."""

    @abstractmethod
    def reasons(self, history: Histories, codes: Array, most: int) -> Reasons:
        """For each item, the `most` largest contributions to its score, largest first."""

    @abstractmethod
    def parts(self) -> Parts:
        """What `learn` learned."""

    @abstractmethod
    def adopt(self, stored: Stored) -> None:
        """Take back the `parts`."""

    def recommend(
        self,
        history: History,
        n: int = 10,
        among: Iterable[object] | None = None,
        exclude: Iterable[object] | None = None,
        reasons: int = 3,
    ) -> list[Recommendation]:
        """The best `n` items for a list of liked ids, or for {item: rating}, where None means "not known"."""
        return self._recommend(self.history(history), n, self.allowed(among, exclude), reasons)

    def recommend_to(
        self,
        user: object,
        n: int = 10,
        among: Iterable[object] | None = None,
        exclude: Iterable[object] | None = None,
        reasons: int = 3,
    ) -> list[Recommendation]:
        """The same for a user of the ratings."""
        code = self.users.code(user)
        return self._recommend(self.known.between(code, code + 1), n, self.allowed(among, exclude), reasons)

    def _recommend(self, history: Histories, n: int, allowed: Array, most: int) -> list[Recommendation]:
        n, most = min(whole_number("n", n), len(allowed)), whole_number("reasons", most)
        return self.explained(history, n, allowed, most) if n else []

    def recommend_many(
        self,
        users: Iterable[object] | None = None,
        n: int = 10,
        among: Iterable[object] | None = None,
        exclude: Iterable[object] | None = None,
    ) -> pl.DataFrame:
        """The columns user, item and score, best first, for some users of the ratings or for all."""
        people = np.arange(len(self.users)) if users is None else self.users.lookup(users, needed=True)
        people, n = people[people >= 0], min(whole_number("n", n), len(self.items))
        codes, scores = self.top(self.known.take(people), max(n, 1), self.allowed(among, exclude))
        rows, ranks = np.nonzero(codes[:, :n] >= 0)
        users, items = self.users.series.gather(people[rows]), self.items.series.gather(codes[rows, ranks])
        return pl.DataFrame([users, items, pl.Series("score", scores[rows, ranks], pl.Float64)])

    def predict(self, users: Iterable[object], items: Iterable[object]) -> Array:
        """A rating or score for each pair, or NaN. A single user or item goes with all of the others."""
        people, codes = self.users.lookup(users), self.items.lookup(items)
        if len(people) != len(codes) and 1 not in (len(people), len(codes)):
            raise InputError(f"predict takes pairs, but got {len(people):,} users and {len(codes):,} items")
        people, codes = np.broadcast_arrays(people, codes)
        predictions = np.full(len(people), np.nan)
        if len(known := np.flatnonzero((people >= 0) & (codes >= 0))):
            starts, order = group(people[known].astype(np.uint32), len(self.users))
            asked, places = np.flatnonzero(np.diff(starts)), known[order]
            pairs = Rows(
                np.unique(starts), codes[places].astype(np.uint32), np.empty(len(places), np.float32)
            )
            predictions[places] = self.pair_scores(self.known.take(asked), pairs)
        return predictions.clip(*self.ends) if self.predicts_ratings else predictions

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its ratings, for `grundy.load_model`."""
        from .archive import write_arrays

        write_arrays(path, self.state())

    def summary(self) -> dict[str, Any]:
        """The method, its options, and what it was fitted to."""
        sizes = {"users": len(self.users), "items": len(self.items), "ratings": len(self.known.items)}
        likes = {"like": self.feedback.like, "likes": int((self.known.ratings >= self.like).sum())}
        return {"method": self.name, "options": self.options.model_dump(mode="json"), **sizes, **likes}

    def history(self, history: History) -> Histories:
        """A person's history in codes."""
        if isinstance(history, Mapping):
            given = {item: rating for item, rating in history.items() if rating is not None}
            ids, ratings = list(given), _ratings(given)
        elif isinstance(history, Iterable) and not isinstance(history, str | bytes):
            try:
                refuse_ambiguous(history)
            except ValueError as error:
                raise InputError(f"history: {error}", "history") from None
            ids = list(history)
            ratings = np.empty(len(ids), np.float32)
            ratings.fill(self.liked_rating)
        else:
            raise InputError(f"a history is a list of liked items or {{item: rating}}, not {quote(history)}")
        try:
            codes = np.fromiter(map(self.items.codes.__getitem__, ids), np.int64, len(ids))
        except (KeyError, TypeError):
            codes = self.items.lookup(ids, needed=True)
        return Histories.single(codes, ratings)

    def allowed(self, among: Iterable[object] | None, exclude: Iterable[object] | None) -> Array:
        """A mask of the items that may be offered. It may be shared, so do not change it."""
        if among is None and exclude is None:
            return self._everything
        allowed = np.full(len(self.items) + 1, among is None)  # the last place takes unknown ids
        if among is not None:
            allowed[self.items.lookup(among)] = True
        if exclude is not None:
            allowed[self.items.lookup(exclude)] = False
        return allowed[:-1]

    def explained(self, history: Histories, n: int, allowed: Array, most: int) -> list[Recommendation]:
        codes, scores = self.top_block(history, n, allowed)
        found = [code for code in codes.tolist()[0] if code >= 0]
        because = self.reasons(history, codes[0, : len(found)], most) if most and found else repeat(())
        fields = zip(map(self.items.names.__getitem__, found), scores.tolist()[0], repeat(self.name), because)
        return list(map(tuple.__new__, repeat(Recommendation), fields))  # spares a Python call for each

    @one_blas_thread()
    def top(self, histories: Histories, n: int, allowed: Array) -> tuple[Array, Array]:
        def work(start: int, stop: int) -> tuple[Array, Array]:
            return self.top_block(histories.between(start, stop), n, allowed)

        codes, scores = zip(*in_parallel(work, histories.height, self.block), strict=True)
        return np.concatenate(codes), np.concatenate(scores)

    def top_block(self, histories: Histories, n: int, allowed: Array) -> tuple[Array, Array]:
        scores = self.scores(histories)
        scores[histories.rated().owners(), histories.items] = np.nan
        return best(scores, n, allowed)

    @one_blas_thread()
    def pair_scores(self, histories: Histories, pairs: Rows) -> Array:
        """Scores of the items in each row of `pairs`, for the history of the same row."""
        people = pairs.owners()

        def work(start: int, stop: int) -> Array:
            span = slice(pairs.starts[start], pairs.starts[stop])
            scores = self.scores(histories.between(start, stop))
            return np.asarray(scores[people[span] - start, pairs.columns[span]])

        return np.concatenate(in_parallel(work, histories.height, self.block))

    @property
    def block(self) -> int:
        """How many histories a thread scores at a time."""
        return max(1, min(2**20 // len(self.items), max(64, len(self.users) // (4 * CORES))))

    @cached_property
    def _everything(self) -> Array:
        return np.ones(len(self.items), bool)

    @cached_property
    def teachers(self) -> Array:
        """The users who are learned from. The others can still be served."""
        teachers = np.flatnonzero(np.diff(self.known.starts) >= self.options.min_support)
        if not len(teachers):
            raise InputError(f"no user has {self.options.min_support:,} ratings; lower min_support")
        if self.options.sample == 1:
            return teachers
        size = max(1, round(self.options.sample * len(teachers)))
        return np.sort(np.random.default_rng(self.options.seed).choice(teachers, size, replace=False))

    @cached_property
    def training(self) -> Histories:
        return self.known.take(self.teachers)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The lowest and the highest opinion in the data."""
        ratings = self.feedback.opinions(self.known).ratings
        return float(ratings.min()), float(ratings.max())

    @cached_property
    def liked_rating(self) -> float:
        """The rating that an item in a plain list of likes stands for: that of the average like."""
        likes = self.known.ratings[self.known.ratings >= self.like]
        return max(self.like, float(likes.mean(dtype=np.float64))) if len(likes) else self.like

    def state(self) -> dict[str, Array]:
        header = {"format": FORMAT, "method": self.name, "options": self.options.model_dump(mode="json")}
        header |= {field: getattr(self.feedback, field) for field in MEANINGS}
        ids: Parts = {"users": self.users, "items": self.feedback.items}
        known: Parts = {"known": self.known.rated(), "weights": self.known.weights}
        return flattened({"header": packed(header), **ids, **known, **self.parts()})


def whole_number(name: str, count: object) -> int:
    if not isinstance(count, (int, np.integer)) or count < 0:
        raise InputError(f"{name} must be a whole number, 0 or more, not {quote(count)}", name)
    return int(count)


def _ratings(history: Mapping[Any, Any]) -> Array:
    ratings = list(history.values())
    if set(map(type, ratings)) <= {int, float} and sum(map(abs, ratings)) <= MOST_RATING:
        return np.array(ratings, np.float32)
    for item, rating in history.items():
        if (
            not isinstance(rating, (float, int, Real))
            or not -MOST_RATING <= cast(float, rating) <= MOST_RATING
        ):
            cause = f"the rating of {quote(item)} must be a number or null, not {quote(rating)}"
            raise InputError(cause, "history")
    return np.fromiter(ratings, np.float32)
