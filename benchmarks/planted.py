"""Synthetic users whose tastes follow known stereotypes, for learning to recover."""

import numpy as np
import polars as pl

GENRES = ["cartoon", "documentary", "horror", "romance", "sport", "western", "comedy", "drama"]
JOBS = ["student", "nurse", "clerk", "farmer", "driver", "teacher"]

#: A trigger, whom it picks out, and the genres that they like (1) or dislike (-1). The groups overlap.
PLANTED = {
    "age < 18": (pl.col("age") < 18, {"cartoon": 1}),
    "age >= 60": (pl.col("age") >= 60, {"documentary": 1, "horror": -1}),
    'job == "student"': (pl.col("job") == "student", {"comedy": 1, "western": -1}),
    "has_children": (pl.col("has_children"), {"romance": -1}),
    '"football" in hobbies and gender == "male"': (
        pl.col("hobbies").str.contains("football") & (pl.col("gender") == "male"),
        {"sport": 1},
    ),
}


def planted(count: int, seed: int = 0, followers: float = 0.8) -> tuple[pl.DataFrame, ...]:
    """Users, ratings and items. A share of each group follows it; all other opinions are random."""
    rng = np.random.default_rng(seed)
    users = pl.DataFrame(
        {
            "user": [f"u{at}" for at in range(count)],
            "age": rng.integers(8, 80, count),
            "gender": rng.choice(["female", "male"], count),
            "job": rng.choice(JOBS, count),
            "has_children": rng.random(count) < 0.3,
            "hobbies": [
                "|".join(rng.choice(["football", "chess", "choir", "baking"], 2, False)) for _ in range(count)
            ],
            "colour": rng.choice(["red", "green", "blue"], count),
            "shoe": rng.integers(35, 47, count),
        }
    )
    opinions = rng.integers(-1, 2, (count, len(GENRES)))
    for picks, tastes in PLANTED.values():
        follows = users.select(picks).to_series().to_numpy() & (rng.random(count) < followers)
        for genre, opinion in tastes.items():
            opinions[follows, GENRES.index(genre)] = opinion
    genres = np.arange(80) % len(GENRES)
    items = pl.DataFrame({"item": [f"i{at}" for at in range(80)], "genre": np.array(GENRES)[genres]})
    raters, rated = np.nonzero(rng.random((count, len(items))) < 0.3)
    stars = (3 + 2 * opinions[raters, genres[rated]] + rng.normal(0, 0.6, len(raters))).round().clip(1, 5)
    ratings = pl.DataFrame({"user": users["user"][raters], "item": items["item"][rated], "rating": stars})
    return users, ratings, items


def expected_beliefs(users: pl.DataFrame, followers: float = 0.8) -> np.ndarray:
    """A row per user and a column per genre."""
    beliefs = np.zeros((len(users), len(GENRES)))
    for picks, tastes in PLANTED.values():
        for genre, opinion in tastes.items():
            beliefs[users.select(picks).to_series().to_numpy(), GENRES.index(genre)] = followers * opinion
    return beliefs
