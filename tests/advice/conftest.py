import random

import polars as pl
import pytest

import grundy

KNOWLEDGE = """
attributes:
  age: {type: number}
  budget: {type: number}
facets:
  genre: {values: [jazz, metal, folk]}
  mood: {values: [calm, explicit]}
require: [item.cost <= budget]
stereotypes:
  young:
    triggers: [{when: age < 30}]
    ratings: {genre: {metal: 0.6}}
  old:
    triggers: [{when: age >= 60}]
    ratings: {genre: {jazz: 0.8}}
  child:
    triggers: [{when: known(age) and age < 12}]
    forbids: {mood: [explicit]}
"""
GENRES = ["jazz", "metal", "folk"]


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """A folder with synthetic records. Listeners keep to one genre, which their age only hints at."""
    folder, rng = tmp_path_factory.mktemp("shop"), random.Random(0)
    items = [
        {"item": f"{genre}{at}", "name": f"{genre.title()} No. {at}", "genre": genre, "cost": at}
        | {"mood": "explicit" if at % 3 == 0 else "calm"}
        for genre in GENRES
        for at in range(21)  # nobody rates the last of each
    ]
    users, ratings = [], []
    for number in range(300):
        age = rng.randrange(14, 80)
        genre = rng.choice([*GENRES, "metal" if age < 30 else "jazz" if age >= 60 else "folk"])
        users.append({"user": f"u{number}", "age": age})
        other = rng.choice([each for each in GENRES if each != genre])
        ratings += [(f"u{number}", f"{genre}{at}", rng.choice([4, 5])) for at in rng.sample(range(20), 12)]
        ratings += [(f"u{number}", f"{other}{at}", rng.choice([1, 2])) for at in rng.sample(range(20), 2)]
    pl.DataFrame(items).write_csv(folder / "items.csv")
    pl.DataFrame(users).write_csv(folder / "users.csv")
    pl.DataFrame(ratings, ["user", "item", "rating"], orient="row").write_csv(folder / "ratings.csv")
    data = "data: {items: items.csv, users: users.csv, ratings: ratings.csv}"
    (folder / "shop.yaml").write_text(data + KNOWLEDGE)
    (folder / "bare.yaml").write_text(KNOWLEDGE)
    return folder


@pytest.fixture(scope="session")
def advisor(shop):
    return grundy.Advisor(grundy.load(shop / "shop.yaml"))


@pytest.fixture
def with_policy(shop):
    def make(sources):
        (path := shop / "policy.yaml").write_text(f"{(shop / 'shop.yaml').read_text()}sources: {sources}\n")
        return grundy.load(path).advisor

    return make
