"""The knowledge sources, fitted to the ratings, with their weights, fitted on held-out people."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib import import_module
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from ..numeric.arrays import Floats, Ints
from ..numeric.blas import one_blas_thread
from ..threads import in_parallel, lock_on
from . import regression
from .holdout import INTERVIEW, SEGMENTS, Examples, Fold, deal_folds, draw_trials, examples_of
from .queries import Queries
from .settings import SETTINGS
from .sources.base import KnowledgeSource
from .sources.cf import CollaborativeSource
from .sources.content import ContentSource
from .sources.peers import PeerSource
from .sources.person import PersonSource
from .sources.popular import PopularSource
from .sources.stereotypes import StereotypeSource
from .training import TrainingSet

SourceType = Callable[[TrainingSet], KnowledgeSource]
BUILT_IN = (StereotypeSource, PersonSource, PeerSource, CollaborativeSource, ContentSource, PopularSource)


class SourceSet:
    """Sources on one training set, each fitted when it is first needed. Thread-safe."""

    def __init__(self, types: Sequence[SourceType], training: TrainingSet) -> None:
        self.training = training
        self.unfitted = {(source := each(training)).name: source for each in types}
        self.fitted: dict[str, KnowledgeSource] = {}

    def __getitem__(self, name: str) -> KnowledgeSource:
        if name not in self.fitted:
            with lock_on(self, name), one_blas_thread():  # a second thread waits for a fit, and repeats none
                if name not in self.fitted:
                    self.unfitted[name].fit()
                    self.fitted[name] = self.unfitted[name]
        return self.fitted[name]


class Measurement(NamedTuple):
    """Of one source, on the held-out people."""

    weight: float  # at which its plain formula would vary as much as its fitted terms do
    without: float  # the quality of the advice without it


class FittedWeights(NamedTuple):
    """For one segment, and for either the rated items or the others."""

    weights: Floats  # of all the terms
    intercept: float = 0.0  # of the log-odds, under goal: liked
    people: int = 0  # who were held out; 0 where the weights are the defaults
    quality: float = 0.0  # on them: nDCG@10, or under goal: liked the Brier score
    measured: Mapping[str, Measurement] = {}  # the sources that spoke for enough of them


class Ensemble:
    """People fall into segments by their history, and each segment has weights of its own."""

    def __init__(self, training: TrainingSet, added: Sequence[SourceType], silenced: frozenset[str]) -> None:
        """`silenced` names the sources that the expert has turned off for everybody."""
        self.training, self._types = training, [*BUILT_IN, *added]
        self.sources = SourceSet(self._types, training)
        each = self.sources.unfitted
        ends = list(accumulate(len(source.terms) for source in each.values()))
        #: Where each source's terms stand among all.
        self.spans = {
            name: slice(end - len(each[name].terms), end) for name, end in zip(each, ends, strict=True)
        }
        self.terms = [term for source in each.values() for term in source.terms]
        self._silenced, self._starts = silenced, np.array(SETTINGS.segment_starts[1:])
        self.fits: dict[tuple[int, bool], FittedWeights] = {}
        self._folds: dict[bool, list[tuple[Fold, SourceSet]]] = {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_folds": {}}

    @property
    def has_unrated(self) -> bool:
        return self.training.items.rated < len(self.training.items)

    @property
    def _suits_threads(self) -> bool:
        return len(self.training.histories.columns) >= SETTINGS.min_parallel_ratings

    def segments(self, queries: Queries) -> Ints:
        """Each person's, by their number of likes; under goal: liked, of ratings."""
        known, starts = queries.histories, self._starts
        if self.training.goal == "liked":
            return starts.searchsorted(known.where(~np.isnan(known.values)).lengths, "right")
        if queries.all_liked:
            return starts.searchsorted(known.lengths, "right")
        # Somebody who has only told what they dislike has a history too.
        segments = np.maximum(
            starts.searchsorted(known.where(queries.liked).lengths, "right"), known.lengths > 0
        )
        segments[queries.interviewed] = INTERVIEW
        return segments

    def weights(self, segment: int, unrated: bool = False) -> FittedWeights:
        if (segment, unrated) not in self.fits:
            with lock_on(self, "weights"), one_blas_thread():
                if (segment, unrated) not in self.fits:
                    self.fits[segment, unrated] = self._fit(segment, unrated)
        return self.fits[segment, unrated]

    def fit(self, unrated: bool) -> None:
        """Fit now all that would be fitted when first needed; with `unrated`, for such items too."""
        for segment in SEGMENTS[: INTERVIEW + (self.training.goal == "picked")]:
            for kind in {False, unrated}:
                self.weights(segment, kind)
        for name in self.spans.keys() - self._silenced:
            self.sources[name].get_state()  # which fits even the parts that a source leaves until needed
        self._folds = {}

    def start_fitting_cf(self) -> None:
        """On a thread. It is the slowest source and needs no rules, so those can be compiled meanwhile."""

        def work() -> None:
            with suppress(Exception):  # whoever needs the source meets the same error
                for sources in (*(each for _, each in self._dealt(False)), self.sources):
                    sources[CollaborativeSource.name]

        if self._suits_threads and not self.fits and CollaborativeSource.name not in self._silenced:
            import_module("scipy.sparse")  # here, since two threads that import SciPy may see it half done
            threading.Thread(target=work).start()

    def _defaults(self, segment: int, unrated: bool) -> Floats:
        field = "unrated" if unrated else self.training.goal
        defaults = np.array(
            [getattr(term, field) * (term.from_segment <= segment % INTERVIEW) for term in self.terms],
            np.float32,
        )
        has_values = bool(len(self.training.values.matrix.columns))
        for name, source in self.sources.unfitted.items():
            idle = (source.needs_history and not segment) or (source.needs_catalogue and not has_values)
            defaults[self.spans[name]] *= not (idle or name in self._silenced)
        return defaults

    def _dealt(self, unrated: bool) -> list[tuple[Fold, SourceSet]]:
        with lock_on(self, "folds"):
            if (folds := self._folds.get(unrated)) is None:
                dealt = deal_folds(self.training, unrated)
                folds = self._folds[unrated] = [
                    (fold, SourceSet(self._types, fold.training)) for fold in dealt
                ]
        return folds

    def _examples(self, segment: int, unrated: bool, defaults: Floats) -> Examples | None:
        """On large data, another thread meanwhile fits the same sources on all of it."""
        if not defaults.any():
            return None
        folds, parts = self._dealt(unrated), list[Examples]()
        names = [name for name, span in self.spans.items() if defaults[span].any()]

        def collect() -> None:
            trials = draw_trials(self.training, [fold for fold, _ in folds], segment) if folds else []
            for (fold, sources), trial in zip(folds, trials, strict=True):
                parts.extend(
                    examples_of(fold, trial, [(sources[name], defaults[self.spans[name]]) for name in names])
                )

        def fit_on_all() -> None:
            for each in BUILT_IN:  # a program's own source may not bear threads
                if each.name in names:
                    self.sources[each.name]

        jobs = [collect, fit_on_all] if self._suits_threads else [collect]
        in_parallel(lambda at, _: jobs[at](), len(jobs), 1)
        return Examples.stack(parts) if sum(len(part.terms) for part in parts) else None

    def _fit(self, segment: int, unrated: bool) -> FittedWeights:
        defaults, rate = self._defaults(segment, unrated), self.training.like_rate
        liked, used, weights = self.training.goal == "liked", defaults > 0, defaults.copy()
        intercept = float(np.log(rate / (1 - rate))) if liked else 0.0
        spread = SETTINGS.unrated_spread if unrated else SETTINGS.prior_spread
        if (examples := self._examples(segment, unrated, defaults)) is not None:
            if liked:
                weights[used], intercept = regression.fit_chance(examples, defaults[used], spread, rate)
            else:
                weights[used] = regression.fit_ranking(examples, defaults[used], spread)
        if not unrated:
            weights = np.maximum(weights, used * np.array([term.least for term in self.terms], np.float32))
        elif not liked:
            weights *= SETTINGS.unrated_discount
        if examples is None:
            return FittedWeights(weights, intercept)
        judge = partial(regression.brier_score, intercept=intercept) if liked else regression.ndcg
        measured, speaks = {}, np.abs(examples.terms).max(1) > 0
        plain = np.array([term.plain for term in self.terms], np.float32)
        for name, span in self.spans.items():
            own = np.zeros(len(weights), bool)
            own[span] = True
            if len(np.unique(examples.people[speaks[:, own[used]].any(1)])) >= SETTINGS.min_measured:
                fitted, unit = (examples.terms @ (each * own)[used] for each in (weights, plain))
                weight = float(fitted.std() / unit.std() if unit.std() else weights[span].sum())
                measured[name] = Measurement(weight, judge(examples, (weights * ~own)[used]))
        people = len(np.unique(examples.people))
        return FittedWeights(weights, intercept, people, judge(examples, weights[used]), measured)
