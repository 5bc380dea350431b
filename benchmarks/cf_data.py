"""The data sets of the benchmarks of collaborative filtering, their splits, and how results are judged."""

from pathlib import Path

import numpy as np
import polars as pl

import grundy

FILES = {
    "ml-100k": "ml-100k/u.data",
    "ml-1m": "ml-1m/ratings.dat",
    "lastfm": "lastfm/user_artists.dat",
    "book-crossing": "book-crossing/BX-Book-Ratings.csv",
}


def ratings(data: Path, name: str) -> pl.DataFrame:
    return grundy.read_ratings(data / FILES[name]).select("user", "item", "rating")


def folds(table: pl.DataFrame, name: str) -> list[tuple[pl.DataFrame, pl.DataFrame]]:
    """Five pairs of training and test ratings: the official ones for ml-100k, and else at random."""
    rows = np.arange(len(table)) if name == "ml-100k" else np.random.default_rng(0).permutation(len(table))
    fold = rows * 5 // len(table)
    return [(table.filter(fold != each), table.filter(fold == each)) for each in range(5)]


def rmse(predictions: np.ndarray, train: pl.DataFrame, test: pl.DataFrame) -> float:
    """Over every test rating: where a method abstains, the mean of the training ratings stands in."""
    ends = train["rating"].min(), train["rating"].max()
    filled = np.nan_to_num(predictions, nan=train["rating"].mean()).clip(*ends)
    return float(np.sqrt(np.mean((filled - test["rating"].to_numpy()) ** 2)))


def ndcg(lists: pl.DataFrame, test: pl.DataFrame) -> float:
    """nDCG@10 of lists (user, item; best first), averaged over all the users of the test set."""
    gains = lists.with_columns(gain=1 / (pl.int_range(pl.len()).over("user") + 2).log(2))
    found = gains.join(test, on=["user", "item"]).group_by("user").agg(pl.col("gain").sum())
    found = found.join(test.group_by("user").len(), on="user")
    ideals = np.cumsum(1 / np.log2(np.arange(10) + 2))[found["len"].clip(1, 10) - 1]
    return float((found["gain"].to_numpy() / ideals).sum() / test["user"].n_unique())


def verdict(ratio: float, target: float) -> str:
    return f"{ratio:.1f}× ({'met' if ratio >= target else 'missed'})"
