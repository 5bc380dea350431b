"""The contract of every method.

Users call `recommend`, `recommend_to`, `recommend_many`, `predict` and `save`, with ids.
The layers above work in item codes, which are the positions in `model.items`:

    model.scores(histories)              a row of scores for each history, also of users never seen
    model.top(histories, n, allowed)     the best unseen items for each history
    model.reasons(history, codes, most)  why one user gets those items

A method defines `fit`, `scores`, `reasons`, `get_state` and `set_state`. It may override `top_block` (with
`block_size`), `pair_scores` and `recommendations` where it has a faster or a different way.
"""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
import polars as pl

from ..errors import InputError
from ..files import refuse_input
from ..numeric.archive import State, StateReader, to_arrays, write_arrays
from ..numeric.arrays import Array, Floats, Ints, Mask
from ..numeric.blas import one_blas_thread
from ..numeric.csr import CSR, group_by
from ..numeric.topn import top_n
from ..recommendation import Reason, Recommendation, refuse_ambiguous
from ..tables.interactions import MAX_RATING, Histories, Interactions
from ..tables.scale import Scale
from ..text import quote
from ..threads import CORES, in_parallel
from .accounts.sharing import SHARING, share_out
from .config import MethodConfig

C = TypeVar("C", bound=MethodConfig, covariant=True)
History = Mapping[Any, float | str | None] | Iterable[object]  # {item: rating}, or the liked items
Selection = Iterable[object] | None  # some ids
Reasons = list[tuple[Reason, ...]]  # for each of some items

FORMAT = 1  # of saved models


class Recommender(ABC, Generic[C]):
    """A method with its ratings and its options. `grundy.fit` returns one that is fitted."""

    name: ClassVar[str]
    config_type: ClassVar[type[MethodConfig]] = MethodConfig
    predicts_ratings = False  # whether `predict` is on the scale of the ratings

    def __init__(self, interactions: Interactions, config: C) -> None:
        self.interactions, self.config = interactions, config
        self.input_paths: list[Path] = []  # what `save` must not replace
        self.users, self.items, self.known = interactions.users, interactions.items, interactions.histories
        self.like = interactions.like

    @abstractmethod
    def fit(self) -> None:
        """Learn the method's parameters from `self.training`."""

    @abstractmethod
    def scores(self, histories: Histories) -> Floats:
        """A new float32 array with a row for each history and a column for each item.

        NaN means that the method abstains. The items of the history are scored like any other.
        """

    @abstractmethod
    def reasons(self, history: Histories, codes: Ints, most: int) -> Reasons:
        """For one history and each of some items, the `most` largest terms of the score, largest first."""

    @abstractmethod
    def get_state(self) -> State:
        """The parameters that `fit` learned."""

    @abstractmethod
    def set_state(self, state: StateReader) -> None:
        """Take back what `get_state` gave, in place of a `fit`."""

    def recommend(
        self,
        history: History,
        n: int = 10,
        among: Selection = None,
        exclude: Selection = None,
        reasons: int = 3,
    ) -> list[Recommendation]:
        """The best `n` items for a list of liked ids, or for {item: rating}, where None means "not known"."""
        return self._recommend(self.history(history), n, self.allowed(among, exclude), reasons)

    def recommend_to(
        self, user: object, n: int = 10, among: Selection = None, exclude: Selection = None, reasons: int = 3
    ) -> list[Recommendation]:
        """The same for a user of the ratings."""
        return self._recommend(self.history_of(user), n, self.allowed(among, exclude), reasons)

    def _recommend(self, history: Histories, n: int, allowed: Mask, most: int) -> list[Recommendation]:
        n, most = min(whole_number("n", n), len(allowed)), whole_number("reasons", most)
        return self.recommendations(history, n, allowed, most) if n else []

    def recommend_many(
        self, users: Selection = None, n: int = 10, among: Selection = None, exclude: Selection = None
    ) -> pl.DataFrame:
        """The columns user, item and score, best first, for some users of the ratings or for all."""
        asked = np.arange(len(self.users)) if users is None else self.users.lookup(users, needed=True)
        asked, n = asked[asked >= 0], min(whole_number("n", n), len(self.items))
        codes, scores = self.top(self.known.take(asked), max(n, 1), self.allowed(among, exclude))
        rows, ranks = np.nonzero(codes[:, :n] >= 0)
        users, items = self.users.series.gather(asked[rows]), self.items.series.gather(codes[rows, ranks])
        return pl.DataFrame([users, items, pl.Series("score", scores[rows, ranks], pl.Float64)])

    def predict(self, users: Iterable[object], items: Iterable[object]) -> Floats:
        """A rating or score for each pair, or NaN. A single user or item goes with all of the others."""
        rows, columns = self.users.lookup(users), self.items.lookup(items)
        if len(rows) != len(columns) and 1 not in (len(rows), len(columns)):
            raise InputError(f"predict takes pairs, but got {len(rows):,} users and {len(columns):,} items")
        rows, columns = np.broadcast_arrays(rows, columns)
        predictions = np.full(len(rows), np.nan)
        if len(known := np.flatnonzero((rows >= 0) & (columns >= 0))):
            starts, order = group_by(rows[known], len(self.users))
            asked, positions = np.flatnonzero(np.diff(starts)), known[order]
            pairs = CSR.of(np.unique(starts), columns[positions])
            predictions[positions] = self.pair_scores(self.known.take(asked), pairs)
        return predictions.clip(*self.rating_range) if self.predicts_ratings else predictions

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model, with its ratings, for `grundy.load_model`."""
        refuse_input(path, self.input_paths)
        write_arrays(path, self.to_arrays())

    def to_arrays(self) -> dict[str, Array]:
        """All that `methods.restore` needs to make the model again."""
        header = {"format": FORMAT, "method": self.name, "options": self.config.model_dump(mode="json")}
        state = self.interactions.get_state() | self.get_state()
        return to_arrays(header | self.interactions.header(), state)

    def summary(self) -> dict[str, Any]:
        """The method, its options, and what it was fitted to."""
        sizes = {"users": len(self.users), "items": len(self.items), "ratings": len(self.known.items)}
        likes = {"like": self.interactions.scale.like, "likes": int((self.known.ratings >= self.like).sum())}
        return {"method": self.name, "options": self.config.model_dump(mode="json"), **sizes, **likes}

    def history(self, history: History) -> Histories:
        """One user's history, from ids to codes."""
        if isinstance(history, Mapping):
            given = {item: rating for item, rating in history.items() if rating is not None}
            ids, ratings = list(given), _read_ratings(given, self.interactions.scale)
        elif isinstance(history, Iterable) and not isinstance(history, str | bytes):
            try:
                refuse_ambiguous(history)
            except ValueError as error:
                raise InputError(f"history: {error}", "history") from None
            ids = list(history)
            ratings = np.full(len(ids), self.liked_rating, np.float32)
        else:
            raise InputError(f"a history is a list of liked items or {{item: rating}}, not {quote(history)}")
        try:
            codes: Ints = np.fromiter(map(self.items.codes.__getitem__, ids), np.int64, len(ids))
        except (KeyError, TypeError):
            codes = self.items.lookup(ids, needed=True)
        return Histories.single(codes, ratings)

    def history_of(self, user: object) -> Histories:
        """The history of a user of the ratings."""
        code = self.users.code(user)
        return self.known.between(code, code + 1)

    def allowed(self, among: Selection = None, exclude: Selection = None) -> Mask:
        """For each item, whether it may be offered."""
        allowed = np.full(len(self.items) + 1, among is None)  # the last place takes unknown ids
        if among is not None:
            allowed[self.items.lookup(among)] = True
        if exclude is not None:
            allowed[self.items.lookup(exclude)] = False
        return allowed[:-1]

    def recommendations(self, history: Histories, n: int, allowed: Mask, most: int) -> list[Recommendation]:
        """One history's top `n`, each with its `most` largest reasons."""
        codes, scores = self._lists(history, n, allowed)
        found = codes[codes >= 0]
        because = self.reasons(history, found, most) if most and len(found) else repeat(())
        items = map(self.items.names.__getitem__, found.tolist())
        return list(map(Recommendation, items, scores[0].tolist(), repeat(self.name), because))

    @one_blas_thread()
    def top(self, histories: Histories, n: int, allowed: Mask) -> tuple[Ints, Floats]:
        """The codes and scores of each history's `n` best allowed, unseen items. −1 pads a short list."""

        def work(start: int, stop: int) -> tuple[Ints, Floats]:
            return self._lists(histories.between(start, stop), n, allowed)

        codes, scores = zip(*in_parallel(work, histories.height, self.block_size), strict=True)
        return np.concatenate(codes), np.concatenate(scores)

    def _lists(self, histories: Histories, n: int, allowed: Mask) -> tuple[Ints, Floats]:
        if not self.config.shared:
            return self.top_block(histories, n, allowed)
        codes, scores = self.top_block(histories, max(n, SHARING.candidates), allowed)
        likes = histories.liked(self.like)
        for row, size in enumerate((codes >= 0).sum(axis=1)):
            order = share_out(codes[row, :size], scores[row, :size], likes.row(row)[0], self._fans, n)
            codes[row, : len(order)], scores[row, : len(order)] = codes[row, order], scores[row, order]
        return codes[:, :n], scores[:, :n]

    @cached_property
    def _fans(self) -> CSR:
        return self.training.liked(self.like).binary().transposed(len(self.items))

    def top_block(self, histories: Histories, n: int, allowed: Mask) -> tuple[Ints, Floats]:
        """One thread's part of `top`, in the plain order of the scores."""
        scores = self.scores(histories)
        scores[histories.rated().row_indices(), histories.items] = np.nan
        scores[:, ~allowed] = np.nan
        return top_n(scores, n)

    @one_blas_thread()
    def pair_scores(self, histories: Histories, pairs: CSR) -> Floats:
        """For each entry of `pairs`, the score of its item for the history of the same row."""

        def work(start: int, stop: int) -> Floats:
            asked = pairs.between(start, stop)
            return self.scores(histories.between(start, stop))[asked.row_indices(), asked.columns]

        return np.concatenate(in_parallel(work, histories.height, self.block_size))

    def need_ratings(self, what: str) -> None:
        if not self.interactions.rated:
            raise InputError(
                f'{what} needs ratings, but the data has no "rating" column; try ib, lsa or ease'
            )

    @property
    def block_size(self) -> int:
        """How many histories a thread scores at a time: few enough for their scores to stay in the cache."""
        return max(1, min(2**20 // len(self.items), max(64, len(self.users) // (4 * CORES))))

    @cached_property
    def training_users(self) -> Ints:
        """The codes of the users whom `min_support` and `sample` leave to learn from."""
        users = np.flatnonzero(np.diff(self.known.starts) >= self.config.min_support)
        if not len(users):
            raise InputError(f"no user has {self.config.min_support:,} ratings; lower min_support")
        if self.config.sample == 1:
            return users
        size = max(1, round(self.config.sample * len(users)))
        return np.sort(np.random.default_rng(self.config.seed).choice(users, size, replace=False))

    @cached_property
    def training(self) -> Histories:
        return self.known.take(self.training_users)

    @cached_property
    def rating_range(self) -> tuple[float, float]:
        """The lowest and the highest opinion in the data."""
        ratings = self.interactions.opinions(self.known).ratings
        return float(ratings.min()), float(ratings.max())

    @cached_property
    def liked_rating(self) -> float:
        """The rating that an item in a plain list of likes stands for: that of the average like."""
        likes = self.known.ratings[self.known.ratings >= self.like]
        scale = self.interactions.scale
        return (
            max(scale.like, min(float(likes.mean(dtype=np.float64)), scale.high))
            if len(likes)
            else scale.like
        )


AnyRecommender = Recommender[MethodConfig]


def largest_reasons(
    kind: str, names: Sequence[str], codes: Ints, terms: Floats, most: int
) -> tuple[Reason, ...]:
    """The `most` largest of a score's terms that are not 0. Each is named by its code."""
    order = np.argsort(-terms, kind="stable")
    order = order[terms[order] != 0][:most]
    pairs = zip(codes[order].tolist(), terms[order].tolist(), strict=True)
    return tuple(Reason(kind, names[code], term) for code, term in pairs)


def whole_number(name: str, count: object) -> int:
    if not isinstance(count, (int, np.integer)) or count < 0:
        raise InputError(f"{name} must be a whole number, 0 or more, not {quote(count)}", name)
    return int(count)


def _read_ratings(history: Mapping[Any, float | str], scale: Scale) -> Floats:
    """A history's ratings as numbers. One that is off the scale is refused."""
    ratings = np.array([scale.rating(rating, str(item)) for item, rating in history.items()])
    return ratings.clip(max=MAX_RATING).astype(np.float32)  # counts have no top
