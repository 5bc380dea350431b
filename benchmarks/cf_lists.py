"""Top-N lists beside similaripy, implicit and irspack: speed, and nDCG in the same run."""

import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

import grundy
from grundy.cf.methods import config_for

from . import cf_peers as peers
from .cf_data import FILES, folds, ndcg, ratings, verdict
from .timing import duration, side_by_side, table

Split = tuple[pl.DataFrame, pl.DataFrame]
EASE_ITEMS = 4000  # irspack inverts items × items, which takes minutes or all memory in a wide catalogue


def race(method: str, rivals: dict[str, Callable], split: Split, target: float, rounds: int) -> list[str]:
    """A row of the table: fit and list for everybody, from the frame to a frame."""
    train, test = split
    encoded, results = peers.Encoded.of(train), {}

    def ours() -> None:
        results[method] = grundy.fit(method, train).recommend_many()

    def theirs(name: str) -> None:
        results[name] = encoded.frame(rivals[name](encoded.matrix))

    ours()  # compiles
    jobs = {method: ours, "ids": partial(peers.Encoded.of, train)}
    times = side_by_side(jobs | {name: partial(theirs, name) for name in rivals}, rounds)
    best = min(times[name] for name in rivals)
    return [
        duration(times[method]),
        *(duration(times["ids"] + times[name]) for name in rivals),
        verdict((times["ids"] + best) / times[method], target),
        f"{best / times[method]:.1f}×",
        " / ".join(f"{ndcg(results[name], test):.3f}" for name in (method, *rivals)),
    ]


def races(
    method: str, rivals: dict[str, Callable], splits: dict[str, Split], target: float, rounds: int
) -> str:
    headers = ["data", f"`{method}`", *rivals, f"target {target:g}×", "peer given its matrix", "nDCG@10"]
    return table(headers, [[name, *race(method, rivals, splits[name], target, rounds)] for name in splits])


def one_user(train: pl.DataFrame) -> list[str]:
    encoded, ours = peers.Encoded.of(train), grundy.fit("ib", train)
    theirs, matrix = peers.implicit_model(encoded.matrix), encoded.matrix.astype(np.float64)
    names = encoded.items.to_list()
    codes = {name: code for code, name in enumerate(names)}
    users = np.random.default_rng(0).choice(matrix.shape[0], 500, replace=False)
    rows = [matrix[user] for user in users]
    histories = [[names[code] for code in row.indices] for row in rows]

    def by_ids(history: list[str]) -> list[tuple[str, float]]:
        liked = np.array([codes[item] for item in history], np.int32)
        row = csr_matrix((np.ones(len(liked)), liked, np.array([0, len(liked)], np.int32)), (1, len(names)))
        found, scores = theirs.recommend(0, row, N=10)
        return list(zip([names[code] for code in found.tolist()], scores.tolist(), strict=True))

    def each(ask: Callable, questions: list) -> None:
        for question in questions:
            ask(question)

    jobs = {
        "reasons": partial(each, ours.recommend, histories),
        "ids": partial(each, by_ids, histories),
        "known": partial(each, partial(ours.recommend_to, reasons=0), encoded.users.gather(users).to_list()),
        "plain": partial(each, partial(ours.recommend, reasons=0), histories),
        "bare": partial(each, partial(theirs.recommend, 0, N=10), rows),
    }
    times = {name: seconds / len(rows) for name, seconds in side_by_side(jobs, 9).items()}

    def compared(own: str, other: str) -> str:
        ratio = verdict(times[other] / times[own], 1)
        return f"{duration(times[own])} against {duration(times[other])}: {ratio}"

    return [compared("reasons", "ids"), compared("known", "bare"), compared("plain", "bare")]


def narrowed(split: Split) -> Split:
    counts = split[0].group_by("item").len().sort("len", "item", descending=True)
    train, test = (part.join(counts.head(EASE_ITEMS), on="item", how="semi") for part in split)
    return train, test


def ease_alone(train: pl.DataFrame) -> list[str]:
    start = time.perf_counter()
    model = grundy.fit("ease", train)
    fitted = time.perf_counter()
    model.recommend_many()
    return [
        f"{len(model.users):,} × {len(model.items):,}",
        duration(fitted - start),
        duration(time.perf_counter() - fitted),
    ]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    warnings.simplefilter("ignore")  # the peers' advice on BLAS and on sparse formats
    splits = {name: folds(ratings(data, name).drop("rating"), name)[0] for name in FILES}
    yield (
        "ib",
        races("ib", {"similaripy": peers.similaripy_lists, "implicit": peers.implicit_lists}, splits, 2, 3),
    )
    headers = ["data", "new history", "known user", "new history, implicit given its row"]
    yield "one", table(headers, [[name, *one_user(train)] for name, (train, _) in splits.items()])
    svd = partial(peers.irspack_svd_lists, factors=config_for("lsa", {}).factors)
    yield "lsa", races("lsa", {"irspack": svd}, splits, 1, 3)
    ease = partial(peers.irspack_ease_lists, regularization=config_for("ease", {}).regularization)
    yield (
        "ease",
        races("ease", {"irspack": ease}, {name: narrowed(each) for name, each in splits.items()}, 2, 2),
    )
    wide = [[name, *ease_alone(splits[name][0])] for name in ("lastfm", "book-crossing")]
    yield "wide", table(["data", "users × items", "fit", "top 10 for all"], wide)
