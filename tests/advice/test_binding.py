"""On random knowledge, items and ratings: what binds every source, and that a batch equals single calls."""

import random

import polars as pl
import pytest

import grundy
from tests import random_knowledge as made

ITEMS = [f"i{at}" for at in range(24)]


def world(rng, path):
    document = made.knowledge(rng) | {"require": ["item.size <= n"]}
    items = {
        item: {facet: rng.choice([None, *[made.some(rng, made.ABC, 2)] * 6]) for facet in made.FACETS}
        | {"size": rng.choice([None, 0, 1, 4])}
        for item in ITEMS[2:]
    }
    users = rng.choice([1, 3, 40])
    ratings = [
        (f"u{user}", item, rng.randint(1, 5)) for user in range(users) for item in rng.sample(ITEMS[:-3], 6)
    ]
    lists = dict.fromkeys(made.FACETS, pl.List(pl.String))
    tables = {
        "items": pl.DataFrame([{"item": item, **row} for item, row in items.items()], schema_overrides=lists),
        "ratings": pl.DataFrame(ratings, ["user", "item", "rating"], orient="row"),
        "users": pl.DataFrame(
            [{"user": f"u{user}", "n": user % 6, "c": rng.choice(made.ABC)} for user in range(users)]
        ),
    }
    tables = {role: table for role, table in tables.items() if role == "items" or rng.random() < 0.85}
    goal = rng.choice(["picked", "liked"]) if users > 1 else None
    return grundy.Advisor(grundy.load(made.written(document, path), scale=(1, 5)), **tables, goal=goal), items


def person(rng, advisor):
    history = {
        item: rng.choice([None, 1, 3, 5, 5, 5]) for item in made.some(rng, ITEMS[2:], rng.choice([0, 3, 18]))
    }
    return made.profile(rng, list(advisor.kb.knowledge.stereotypes)) | {
        "history": history,
        "shared": rng.random() < 0.3,
    }


def allowed(items, profile, model):
    disliked = {
        facet: [value for value, rating in held.items() if rating < 0]
        for facet, held in profile.get("prefers", {}).items()
    }
    return {
        item
        for item, row in items.items()
        if item not in profile["history"]
        and all(
            row[facet] is not None and not set(row[facet]) & set(bans)
            for facet, bans in model.forbidden.items()
        )
        and not any(
            set(values if row[facet] is None else row[facet]) & set(values)
            for facet, values in disliked.items()
        )
        and ("n" not in profile or (row["size"] is not None and row["size"] <= profile["n"]))
    }


@pytest.mark.parametrize("seed", range(25))
def test_nothing_withheld_is_offered_and_lists_are_filled(seed, tmp_path):
    rng = random.Random(seed)
    advisor, items = world(rng, tmp_path / "k.yaml")
    profiles = [person(rng, advisor) for _ in range(12)]
    batch = advisor.recommend_many(profiles, 6, reasons=True)
    for row, profile in enumerate(profiles):
        fit, offers = allowed(items, profile, advisor.kb.infer(profile)), advisor.recommend(profile, 6)
        assert {offer.item for offer in advisor.recommend(profile, 99)} == fit
        assert len({offer.item for offer in offers} & fit) == len(offers) == min(6, len(fit))
        assert all(offer.source and offer.because for offer in offers)
        assert advisor.next_item(profile) in (fit or {None})
        assert batch.filter(row=row)["score"].to_list() == pytest.approx(
            [each.score for each in offers], abs=1e-4
        )
        assert set(batch.filter(row=row)["item"]) <= fit
    assert advisor.kb.session(profiles[0]).recommend(6) == advisor.recommend(profiles[0], 6)
