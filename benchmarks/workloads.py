"""A synthetic shop of a given size: knowledge with tests, users, items and ratings, as files."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import yaml

from . import generated

RATINGS_EACH, TESTS = 20, 2


class Size(NamedTuple):
    stereotypes: int
    users: int
    items: int


SIZES = {"small": Size(20, 100, 50), "usual": Size(200, 5_000, 2_000), "tenfold": Size(2_000, 50_000, 20_000)}


def write_shop(folder: Path, size: Size, one_ban: bool = False) -> None:
    """At ten times the size, the bans leave most people no item. With `one_ban`, all are of one value."""
    rng, people = np.random.default_rng(0), generated.profiles(size.users)
    document = generated.knowledge(size.stereotypes, tangled=True)
    for stereotype in document["stereotypes"].values():
        if one_ban and "forbids" in stereotype:
            stereotype["forbids"] = {"f7": [generated.VALUES[0]]}
    document["data"] = {role: f"{role}.csv" for role in ("items", "users", "ratings")}
    document["tests"] = [{"name": f"t{at}", "profile": people[at], "expect": {}} for at in range(TESTS)]
    (folder / "shop.yaml").write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None))
    document["stereotypes"]["s1"]["triggers"][0]["when"] = "n0 < 50"
    (folder / "edited.yaml").write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None))
    (folder / "person.yaml").write_text(yaml.safe_dump(people[0] | {"history": ["i1", "i2", "i3"]}))
    users = pl.DataFrame(people).with_columns(pl.col("hobbies").list.join("|"))
    users.insert_column(0, pl.Series("user", [f"u{at}" for at in range(size.users)])).write_csv(
        folder / "users.csv"
    )
    values = rng.integers(len(generated.VALUES), size=(len(document["facets"]), size.items))
    facets = {
        facet: np.array(generated.VALUES)[row] for facet, row in zip(document["facets"], values, strict=True)
    }
    pl.DataFrame({"item": [f"i{at}" for at in range(size.items)], **facets}).write_csv(folder / "items.csv")
    who = np.arange(size.users).repeat(RATINGS_EACH)
    what = (size.items * rng.random(len(who)) ** 3).astype(int)  # a long tail
    fond = users["b0"].to_numpy()[who] == (values[0, what] < 3)
    marks = np.clip(rng.integers(1, 5, len(who)) + fond, 1, 5)
    ratings = pl.DataFrame({"user": who, "item": what, "rating": marks}).unique(
        ["user", "item"], maintain_order=True
    )
    ratings.with_columns(user=pl.format("u{}", "user"), item=pl.format("i{}", "item")).write_csv(
        folder / "ratings.csv"
    )
