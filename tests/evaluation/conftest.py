import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def ratings():
    """Synthetic ratings from 1 to 5, by 61 users of three tastes, with a few items that one user rated."""
    rng = np.random.default_rng(2)
    rows = [
        (
            f"u{user:02}",
            f"i{item:02}",
            float(np.clip(round(taste + rng.normal(0, 0.8)), 1, 5)),
            int(rng.integers(10**9, 2 * 10**9)),
        )
        for user in range(61)
        for item in [*rng.choice(45, rng.integers(1, 25), replace=False), *[50 + user] * (user < 5)]
        for taste in [4.5 if item % 3 == user % 3 else 2.2]
    ]
    return pl.DataFrame(rows, ["user", "item", "rating", "time"], orient="row").sort("user", "item")


@pytest.fixture
def file(ratings, tmp_path):
    ratings.write_csv(tmp_path / "ratings.csv")
    return tmp_path / "ratings.csv"
