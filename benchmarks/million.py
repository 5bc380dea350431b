"""MovieLens 1M, ten times it, and the fit of implicit's ALS that learning and tuning are timed against."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

import grundy
from grundy.tables import read_table

Tables = tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]  # users, ratings, items


def movielens_1m(data: Path) -> Tables:
    folder = data / "ml-1m"
    return (
        read_table(folder / "users.dat", columns=["user", "gender", "age", "job", "zip"]).frame,
        grundy.read_ratings(folder / "ratings.dat"),
        read_table(folder / "movies.dat", columns=["item", "name", "genre"]).frame,
    )


def tenfold(users: pl.DataFrame, ratings: pl.DataFrame, items: pl.DataFrame) -> Tables:
    def copied(frame: pl.DataFrame) -> pl.DataFrame:
        copies = [frame.with_columns(pl.col("user") + f"-{copy}") for copy in range(10)]
        return pl.concat(copies, rechunk=True)

    return copied(users), grundy.read_ratings(copied(ratings)), items


def als(ratings: pl.DataFrame) -> Callable[[], None]:
    from implicit.als import AlternatingLeastSquares

    users, items = (ratings[name].rank("dense").to_numpy() - 1 for name in ("user", "item"))
    matrix = csr_matrix((ratings["rating"].to_numpy().astype(np.float32), (users, items)))

    def fit() -> None:
        with threadpool_limits(1, "blas"):  # as implicit asks; its own threads use every core
            AlternatingLeastSquares(factors=50, iterations=15).fit(matrix, show_progress=False)

    return fit
