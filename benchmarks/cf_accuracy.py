"""Five-fold RMSE and nDCG of Grundy's methods, with their default options."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import grundy

from .cf_data import FILES, folds, ndcg, ratings, rmse
from .cf_peers import surprise_job
from .timing import table

TARGETS = {
    "item-mean": (None, None),
    "baseline": (None, None),
    "item-knn": (0.913, 0.855),
    "user-knn": (0.930, 0.889),
    "lsa": (0.940, 0.880),
    "plsa": (0.940, 0.880),
}
RANKERS = "popular", "ib", "item-knn", "user-knn", "lsa", "plsa", "ease"


def errors(method: str, splits: list, target: float | None) -> list[str]:
    found, covered = [], []
    for train, test in splits:
        predictions = grundy.fit(method, train).predict(test["user"], test["item"])
        found.append(rmse(predictions, train, test))
        covered.append(np.isfinite(predictions).mean())
    judged = "" if target is None else f"{target:.3f} ({'met' if np.mean(found) <= target else 'missed'})"
    return [f"{np.mean(found):.4f} ± {np.std(found):.4f}", judged, f"{np.mean(covered):.2%}"]


def beside_surprise(kind: str, train: pl.DataFrame, test: pl.DataFrame) -> list[str]:
    ours = grundy.fit(f"{kind}-knn", train).predict(test["user"], test["item"])
    both = ours, surprise_job(kind, train, test)()
    return [f"`{kind}-knn`", *(f"{rmse(each, train, test):.4f}" for each in both)]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    warnings.simplefilter("ignore")  # a few test items are not in the training ratings
    films = {name: folds(ratings(data, name), name) for name in ("ml-100k", "ml-1m")}
    rows = [
        [f"`{method}`", name, *errors(method, splits, target)]
        for method, targets in TARGETS.items()
        for (name, splits), target in zip(films.items(), targets, strict=True)
    ]
    yield "rmse", table(["method", "data", "RMSE", "target", "coverage"], rows)
    likes = [folds(ratings(data, name).drop("rating"), name)[0] for name in list(FILES)[:3]]
    rows = [
        [
            f"`{method}`",
            *(f"{ndcg(grundy.fit(method, train).recommend_many(), test):.3f}" for train, test in likes),
        ]
        for method in RANKERS
    ]
    yield "ndcg", table(["method", *list(FILES)[:3]], rows)
    rows = [beside_surprise(kind, *films["ml-1m"][0]) for kind in ("item", "user")]
    yield "surprise", table(["method", "Grundy", "Surprise"], rows)
