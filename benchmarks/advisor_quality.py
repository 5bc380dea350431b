"""The advisor's lists on nine data sets, beside the best plain method on each."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from grundy.advice.batches import in_blocks, in_order
from grundy.advice.blend import Blend
from grundy.advice.requests import Requests
from grundy.metrics.comparison import PairedComparison, compare_paired
from grundy.numeric.topn import top_n
from grundy.tables.ids import codes_in

from .advisor_data import FILES, DataSet
from .timing import table

FOLDS, TOP = 5, 10
MOST_JUDGED = 600  # people of one fold, drawn at random
FEWEST_JUDGED = 30  # over all folds, for a figure to be shown
LIKES = (0, 1, 3, 5, 10)
_DISCOUNTS = 1 / np.log2(np.arange(TOP) + 2)

Results = dict[str, list[np.ndarray]]  # by method: for each fold, each person's nDCG


def measure(data: Path) -> Iterator[tuple[str, str]]:
    warnings.simplefilter("ignore")
    sets = [*(DataSet(data, name) for name in FILES), DataSet(data, "restaurants", "dining")]
    new = {each.name: new_users(each) for each in sets}
    rows = [[name, *(_cell(found.get(likes)) for likes in LIKES)] for name, found in new.items()]
    learned = [each for name in FILES for each in new[name].values()]
    yield "new users", f"{table(['likes told', *map(str, LIKES)], rows)}\n\n{_summary(learned, 1.05)}"
    known = {each.name: known_users(each) for each in sets}
    yield "known users", _by_set(known) + _summary([known[name] for name in FILES], 1)
    items = {each.name: new_items(each) for each in sets[:-1] if each.items and len(each.item_ids) > 50}
    yield "new items", _by_set(items) + _summary(list(items.values()), 1)


def new_users(found: DataSet) -> dict[int, tuple[str, PairedComparison]]:
    """Users are dealt into folds. A newcomer tells some likes at random, and the others are to be found."""
    rng, results = np.random.default_rng(0), defaultdict(lambda: defaultdict(list))
    dealt = rng.permutation(len(found.user_ids)) % FOLDS
    order = np.lexsort((rng.random(len(found.rows)), ~found.liked, found.rows))
    turns = np.argsort(order) - np.searchsorted(found.rows, found.rows)
    for fold in range(FOLDS):
        kept = dealt[found.rows] != fold
        cases = [
            _case(found, found.liked & ~kept & (turns < likes), found.liked & ~kept & (turns >= likes), likes)
            for likes in LIKES
        ]
        for likes, own in zip(LIKES, _judged(found, kept, cases, known=False), strict=True):
            for method, each in own.items():
                results[likes][method].append(each)
    sizes = {likes: sum(map(len, own["advisor"])) for likes, own in results.items()}
    return {likes: against_the_best(own) for likes, own in results.items() if sizes[likes] >= FEWEST_JUDGED}


def known_users(found: DataSet) -> tuple[str, PairedComparison]:
    """Ratings are dealt into folds. People are asked for by id, and their hidden likes are to be found."""
    dealt, results = np.random.default_rng(0).permutation(len(found.rows)) % FOLDS, defaultdict(list)
    for kept in (dealt != fold for fold in range(FOLDS)):
        case = _case(found, found.liked & kept, found.liked & ~kept, least=1)
        for method, each in _judged(found, kept, [case], known=True)[0].items():
            results[method].append(each)
    return against_the_best(results)


def new_items(found: DataSet) -> tuple[str, PairedComparison]:
    """Items are dealt into folds, and lose their ratings. They alone are ranked, for known users."""
    dealt, results = np.random.default_rng(0).permutation(len(found.item_ids)) % FOLDS, defaultdict(list)
    for old in (dealt != fold for fold in range(FOLDS)):
        kept = old[found.columns]
        users, told, hidden = _case(found, found.liked & kept, found.liked & ~kept, least=1)
        own = advisor_scores(found, found.knowledge(kept), users, None)
        # Many items have the same facets, and their order in the file must not decide among them.
        shuffled = np.random.default_rng(0).permutation(np.flatnonzero(~old))
        for method, scores in [("advisor", own), *found.content_scores(told, old)]:
            results[method].append(_ndcg(scores[:, shuffled].astype(np.float32), hidden[:, shuffled]))
    return against_the_best(results)


def _case(found: DataSet, told: np.ndarray, hidden: np.ndarray, least: int) -> tuple:
    """A sample of the users with at least so many likes told and one hidden; and those two matrices."""
    given, wanted = found.matrix(told), found.matrix(hidden)
    users = np.flatnonzero((given.sum(1) >= least) & (wanted.sum(1) > 0))
    users = np.sort(np.random.default_rng(0).permutation(users)[:MOST_JUDGED])
    return users, given[users], wanted[users]


def _judged(found: DataSet, kept: np.ndarray, cases: list[tuple], known: bool) -> list[dict[str, np.ndarray]]:
    """For each case, each method's nDCG. All methods choose among the items that the advisor may offer."""
    kb = found.knowledge(kept)
    own = [advisor_scores(found, kb, users, None if known else told) for users, told, _ in cases]
    results = [{} for _ in cases]
    for method, scores in chain([("advisor", own)], found.plain_scores(kept, [case[:2] for case in cases])):
        for result, each, offered, (_, _, hidden) in zip(results, scores, own, cases, strict=True):
            result[method] = _ndcg(np.where(offered > -np.inf, each, -np.inf), hidden)
    return results


def advisor_scores(found: DataSet, kb, users: np.ndarray, told: sparse.csr_array | None) -> np.ndarray:
    """[user, item], and −∞ for what is not offered. With `told` they are new, and else known by id."""
    scores, ids = (
        np.full((len(users), len(found.item_ids)), -np.inf, np.float32),
        found.user_ids.gather(users),
    )
    if not len(users):
        return scores
    people = kb.people([{**(kb.users.find(user) or {}), "user": None} for user in ids])
    if told is None:
        people = replace(people, ids=ids)
    else:
        rows = np.split(told.indices, told.indptr[1:-1])
        people = replace(
            people, histories={at: tuple(found.item_ids.gather(row)) for at, row in enumerate(rows)}
        )

    def scored(requests: Requests) -> np.ndarray:
        blend = Blend(kb.advice, requests)
        return np.where(blend.open, blend.scores, -np.inf)

    offered = in_order(in_blocks(kb.advice, people, kb.compiled, scored))
    codes = codes_in(pl.Series(kb.advice.items.ids), found.item_ids)
    scores[:, codes >= 0] = offered[:, codes[codes >= 0]]
    return scores


def _ndcg(scores: np.ndarray, hidden: sparse.csr_array) -> np.ndarray:
    best = top_n(scores, TOP)[0]
    hits = np.take_along_axis(hidden.toarray(), best, 1) * (best >= 0)
    return hits @ _DISCOUNTS / _DISCOUNTS.cumsum()[np.minimum(np.diff(hidden.indptr), TOP) - 1]


def against_the_best(results: Results) -> tuple[str, PairedComparison]:
    """For each fold, the plain method and setting that did best on the other folds."""
    own, rivals = results["advisor"], {name: each for name, each in results.items() if name != "advisor"}
    chosen = [
        max(rivals, key=lambda name: sum(each.sum() for each in rivals[name]) - rivals[name][fold].sum())
        for fold in range(len(own))
    ]
    best = np.concatenate([rivals[name][fold] for fold, name in enumerate(chosen)])
    kinds = [name.split()[0] for name in chosen]
    return max(kinds, key=kinds.count), compare_paired(f"nDCG@{TOP}", np.concatenate(own), best)


def _cell(found: tuple[str, PairedComparison] | None) -> str:
    if found is None:
        return "–"
    rival, comparison = found
    ratio = f"{1 + comparison.gain:.3f} ±{comparison.standard_error:.3f}"
    return f"**{ratio}** {rival}" if _behind(comparison) else f"{ratio} {rival}"


def _behind(comparison: PairedComparison) -> bool:
    return comparison.gain < -2 * comparison.standard_error


def _by_set(found: dict[str, tuple[str, PairedComparison]]) -> str:
    rows = [
        [name, f"{each[1].score:.3f}", f"{each[1].baseline:.3f}", _cell(each)] for name, each in found.items()
    ]
    return table(["", "advisor", "best plain method", "ratio"], rows) + "\n\n"


def _summary(found: list[tuple[str, PairedComparison]], target: float) -> str:
    ratios = [1 + each.gain for _, each in found]
    mean, behind = float(np.exp(np.mean(np.log(ratios)))), sum(_behind(each) for _, each in found)
    return (
        f"Geometric mean {mean:.3f} (target {target:.2f}: {'met' if mean >= target else 'missed'}); lowest "
        f"{min(ratios):.3f}. Two standard errors behind in {behind} of {len(found)}."
    )
