import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def ratings():
    """Synthetic ratings from 1 to 5, by 60 users of three tastes, of 30 items."""
    rng = np.random.default_rng(1)
    rows = [
        (f"u{user:02}", f"i{item:02}", float(np.clip(round(taste + rng.normal(0, 0.8)), 1, 5)), day * 86_400)
        for user in range(60)
        for day, item in enumerate(rng.choice(30, rng.integers(6, 20), replace=False))
        for taste in [4.4 if item % 3 == user % 3 else 2.6]
    ]
    return pl.DataFrame(rows, ["user", "item", "rating", "time"], orient="row")


@pytest.fixture(scope="session")
def matrix(ratings):
    """The same as a users × items array, NaN where there is no rating."""
    matrix = np.full((60, 30), np.nan)
    for user, item, rating, _ in ratings.rows():
        matrix[int(user[1:]), int(item[1:])] = rating
    return matrix


@pytest.fixture(scope="session")
def catalogue():
    """Features of the rated items, and of two that nobody rated."""
    items = range(32)
    genres = [["drama", "comedy", "crime"][item % 3] + ("|short" if item % 4 == 0 else "") for item in items]
    return pl.DataFrame(
        {
            "item": [f"i{item:02}" for item in items],
            "title": [f"Film {item}" for item in items],
            "genres": genres,
        }
    )
