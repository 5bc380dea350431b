import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def genres():
    """Synthetic likes: 300 users, each of 8 among the 24 items of one genre, and now and then of another."""
    rng, names = np.random.default_rng(0), ["jazz", "metal", "pop"]
    rows = [
        (f"u{user}", f"{names[user % 3] if rng.random() < 0.97 else rng.choice(names)}{item:02}")
        for user in range(300)
        for item in rng.choice(24, 8, replace=False)
    ]
    return pl.DataFrame(rows, ["user", "item"], orient="row")
