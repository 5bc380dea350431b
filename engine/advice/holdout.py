"""Examples to fit the weights on: people who were held out tell a part of their ratings."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..inference.population import PopulationRun
from ..numeric.arrays import Floats, Ints, Mask
from ..numeric.csr import CSR
from ..numeric.topn import top_n
from ..ragged import starts_of
from ..threads import lazy
from .queries import Queries
from .settings import SETTINGS
from .sources.base import KnowledgeSource
from .training import TrainingSet

INTERVIEW = len(SETTINGS.segment_starts)  # the segment after those by length of history
SEGMENTS = range(INTERVIEW + 1)
TOLD_SHARE = 0.8  # of their ratings, which people tell in the last segment by length
MIN_FITTING = 200  # people with a history of a segment's length; with fewer, shorter histories count too
QUESTIONS, QUESTION_POOL = 5, 20  # a simulated interview asks about five of the twenty most rated items
ITEM_PARTS = 3  # a fold takes one for unrated: enough to rank among, and most are left to learn from
MAX_OCCASIONS = 1000  # of one fold, where people have several
SHARED_RUN = 8000  # occasions; on up to so many, one run of the rules costs little more than on a few
NOISE = (0.0, 1.5)  # of a random list, in standard deviations of the scores: from none to mostly noise
TIE_BREAK = 1e-6  # less than any difference of scores that matters
HEAD_SHARE, HEAD_SIZES = 0.9, (512, 2048)  # the rest of the items seldom make a list, and cost the most time
RATINGS_PER_ITEM = 250  # beyond that size, the head may grow with the data, as the time to fit does anyway
BLOCK_CELLS = 2**18  # of one term's scores, computed at a time


@dataclass
class Fold:
    """What is held out, and what is left to learn from."""

    users: Ints
    items: Mask | None  # those that stand in for unrated items, in the folds that fit the weights for such
    training: TrainingSet

    @lazy
    def _rows(self) -> Ints:
        return np.flatnonzero(np.isin(self.training.raters.owners, self.users))

    @lazy
    def _run(self) -> PopulationRun:
        return self.training.raters.run(self._rows)

    def beliefs(self, rows: Ints) -> Floats:
        """[row, facet value]: what the stereotypes give on some of the held-out people's occasions."""
        if len(self._rows) > SHARED_RUN:
            return self.training.raters.run(rows).beliefs_of(np.arange(len(rows)))
        return self._run.beliefs_of(self._rows.searchsorted(rows))


class HiddenRatings(NamedTuple):
    """Some occasions of held-out people."""

    rows: Ints  # among the raters' occasions
    told: CSR  # [row, item]: the history that the sources are given
    hidden: CSR  # [row, item]: the occasion's other ratings


class Examples(NamedTuple):
    """For each occasion some items; under goal: liked, one item a row."""

    terms: Floats  # [row, item, term]
    liked: Mask  # [row, item]
    usable: Mask  # [row, item]; false where a short list is padded
    likes: Ints  # for each row, all its hidden likes
    people: Ints  # for each row, its user

    @classmethod
    def stack(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def deal_folds(training: TrainingSet, unrated: bool) -> list[Fold]:
    """As few folds as hold out enough people. With `unrated`, each holds out a part of the items too."""
    users = np.random.default_rng(0).permutation(training.users)
    if len(users) < SETTINGS.min_users:
        return []
    # Where most people have few ratings, it takes many of them to find enough with a longer history.
    wanted = int(
        SETTINGS.held_out / max((training.histories.lengths > SETTINGS.segment_starts[2]).mean(), 0.1)
    )
    size = min(-(-len(users) // SETTINGS.folds), wanted)
    folds, dealt = [], np.random.default_rng(0).permutation(len(training.items)) % ITEM_PARTS
    for number, start in enumerate(range(0, min(len(users), wanted * 3 // 4), size)):
        held, items = np.sort(users[start : start + size]), dealt == number % ITEM_PARTS if unrated else None
        folds.append(Fold(held, items, training.without(held, items)))
    return [fold for fold in folds if len(fold.training.likes.columns)]


def draw_trials(training: TrainingSet, folds: Sequence[Fold], segment: int) -> list[HiddenRatings]:
    """For each fold, histories such as the people of a segment bring."""
    rng, raters, users = (
        np.random.default_rng(segment),
        training.raters,
        np.concatenate([each.users for each in folds]),
    )
    parts = ((raters.histories.take(fold.users), fold.items) for fold in folds)
    known = CSR.stack([own if items is None else own.where(~items[own.columns]) for own, items in parts])
    if segment == INTERVIEW:
        told, fits = _interviewed(known, min(QUESTION_POOL, training.items.rated), rng), users >= 0
    else:
        counted = known.values >= (training.scale.like if training.goal == "picked" else -np.inf)
        told, fits = _sampled(known, counted, segment, rng, spare=folds[0].items is None)
    trials, places = [], np.full(raters.histories.height, -1)
    chosen = rng.permutation(np.flatnonzero(fits))[: SETTINGS.held_out]
    places[users[chosen]] = chosen
    for fold in folds:
        rows = np.flatnonzero(np.isin(raters.owners, fold.users[places[fold.users] >= 0]))
        rows = np.sort(rng.permutation(rows)[:MAX_OCCASIONS])
        histories, ratings = told.take(places[raters.owners[rows]]), raters.occasions.take(rows)
        hidden = histories.find(ratings.row_indices(), ratings.columns) < 0
        hidden &= True if fold.items is None else fold.items[ratings.columns]
        trials.append(HiddenRatings(rows, histories, ratings.where(hidden)))
    return trials


def _sampled(
    known: CSR, counted: Mask, segment: int, rng: np.random.Generator, spare: bool
) -> tuple[CSR, Mask]:
    """Each tells ratings in random order, until enough are of those that count. Also, whom to use.

    With `spare`, they keep back at least one.
    """
    starts, rows, totals = SETTINGS.segment_starts, known.row_indices(), known.row_sums(counted)
    if segment + 1 < len(starts):
        wanted = rng.integers(starts[segment], starts[segment + 1], known.height)
    else:
        wanted = np.round(totals * TOLD_SHARE).astype(np.int64)
    wanted = np.minimum(wanted, totals - spare)
    order = np.argsort(rows + rng.random(len(rows)))
    before = counted[order].cumsum() - counted[order] - (totals.cumsum() - totals)[rows]
    told = np.empty(len(rows), bool)
    told[order] = before < wanted[rows]
    # Where few have a history of the segment's length, the longest of the others count too.
    least = min(starts[segment], np.sort(wanted)[-MIN_FITTING:][0])
    return known.where(told), wanted >= max(least, segment > 0)


def _interviewed(known: CSR, pool: int, rng: np.random.Generator) -> CSR:
    """Each answers from their ratings, and does not know what they did not rate."""
    asked = np.sort(rng.random((known.height, pool)).argsort(1)[:, :QUESTIONS])
    places = known.find(np.arange(known.height)[:, None], asked)
    ratings = np.append(known.values, np.nan)[places]
    return CSR.of(starts_of(np.full(known.height, asked.shape[1])), asked.ravel(), ratings.ravel())


def examples_of(
    fold: Fold, trial: HiddenRatings, sources: Sequence[tuple[KnowledgeSource, Floats]]
) -> Iterator[Examples]:
    """Given sources with their default weights: those terms whose default is not 0, on the items that matter.

    These are the hidden ratings under goal: liked, and else some candidates (see `_candidates`).
    """
    defaults = np.concatenate([own[own > 0] for _, own in sources])
    rng, training = np.random.default_rng(0), fold.training
    raters, rated, like = training.raters, training.items.rated, training.scale.like
    width = _head_size(training)
    # Item codes are in order of all the ratings, so neither they nor an item's mere presence may choose.
    open_ = training.rating_counts > 0 if fold.items is None else fold.items
    handicaps = np.where(open_[:width], TIE_BREAK * rng.random(width), -np.inf).astype(np.float32)
    likes = trial.hidden.row_sums(trial.hidden.values >= like).astype(np.int64)
    useful = np.flatnonzero(likes if training.goal == "picked" else trial.hidden.lengths)
    if not len(rows := trial.rows[useful]):
        return
    beliefs, stated, features = fold.beliefs(rows), raters.stated(rows), raters.features(rows)
    for start in range(0, len(useful), step := max(16, BLOCK_CELLS // width)):
        block = slice(start, start + step)
        told, hidden = trial.told.take(useful[block]), trial.hidden.take(useful[block])
        said = None if stated is None else stated[block]
        queries = Queries(beliefs[block], said, features[block], told, training.scale, rated)
        scores, people = _term_scores(queries, sources, width), raters.owners[rows[block]]
        hidden, told = hidden.where(hidden.columns < width), told.where(told.columns < width)
        if training.goal == "liked":
            places, items = hidden.row_indices(), hidden.columns[:, None]
            liked = hidden.values[:, None] >= like
        else:
            usual = np.tensordot(defaults, scores, 1) + handicaps
            places, items = np.arange(queries.count), _candidates(usual, told, rng)
            truth, hidden = np.zeros(scores.shape[1:], bool), hidden.where(hidden.values >= like)
            truth[hidden.row_indices(), hidden.columns] = True
            liked = np.take_along_axis(truth, items, 1) & (items >= 0)
        terms = np.moveaxis(scores.reshape(len(scores), -1).take(places[:, None] * width + items, 1), 0, 2)
        yield Examples(terms, liked, items >= 0, likes[useful[block]][places], people[places])


def _head_size(training: TrainingSet) -> int:
    """Among how many of the most rated items to make lists: those with most of the ratings, time allowing."""
    counts = training.rating_counts[: training.items.rated].cumsum(dtype=float)
    most = max(HEAD_SIZES[1], int(counts[-1]) // RATINGS_PER_ITEM)
    return min(len(counts), int(np.clip(counts.searchsorted(HEAD_SHARE * counts[-1]), HEAD_SIZES[0], most)))


def _candidates(scores: Floats, told: CSR, rng: np.random.Generator) -> Ints:
    """[person, place]: a list drawn at random with a lean to high scores, and then the best other items.

    Without the random list, a source that fills the whole top of the list could never be found wrong.
    """
    spreads = scores[:, np.isfinite(scores[0])].std(1, keepdims=True) * rng.uniform(*NOISE, (len(scores), 1))
    scores[told.row_indices(), told.columns] = -np.inf
    noise = rng.standard_exponential(scores.shape, np.float32)
    drawn = top_n(scores + noise * spreads.astype(np.float32), SETTINGS.depth)[0]
    scores[(drawn >= 0).nonzero()[0], drawn[drawn >= 0]] = -np.inf
    return np.hstack([drawn, top_n(scores, SETTINGS.candidates - SETTINGS.depth)[0]])


def _term_scores(queries: Queries, sources: Sequence[tuple[KnowledgeSource, Floats]], width: int) -> Floats:
    """[term, person, item]"""
    scores = [
        np.broadcast_to(source.score(queries, unit, slice(0, width)), (queries.count, width))
        for source, defaults in sources
        for unit in np.eye(len(defaults), dtype=np.float32)[defaults > 0]
    ]
    return np.array(scores, np.float32)
