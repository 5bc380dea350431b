"""A synthetic outdoor shop whose customers' true tastes are known, with the logs that it might keep."""

from pathlib import Path

import numpy as np
import polars as pl
import yaml

import grundy

FACETS = {
    "sport": ["hiking", "cycling", "skiing", "swimming", "climbing", "running"],
    "tier": ["basic", "standard", "premium"],
    "colour": ["black", "red", "green", "blue"],
}
# The expert is right about some things, wrong about others, and silent on the rest.
STEREOTYPES = {
    "customer": ("always", {"sport": {"running": 0.4}}),
    "young": ("age < 40", {"sport": {"climbing": 0.7}, "tier": {"basic": 0.5}}),
    "senior": ("age >= 60", {"sport": {"hiking": 0.6, "swimming": -0.5}}),
    "alpine": ("region in [alps]", {"sport": {"skiing": 0.8}, "colour": {"red": 0.6}}),
    "member": ("club", {"tier": {"basic": 0.5}}),
    "on_the_move": ("device == phone", {"sport": {"running": 0.5}}),
    "regular": ("orders >= 5", {"tier": {"premium": 0.6}}),
}
TOP, LOOKED_AT = 5, 1 / np.arange(1, 6)  # the chance that each position is looked at


class OutdoorShop:
    """`tastes` scales the true tastes, so that at 0 only the items' own popularity is left."""

    def __init__(self, folder: Path, seed: int = 0, items: int = 150, tastes: float = 1) -> None:
        self.rng, self.tastes, self.path = np.random.default_rng(seed), tastes, folder / "outdoor.yaml"
        facets = {
            name: self.rng.choice(own, items, p=self.rng.dirichlet([6] * len(own)))
            for name, own in FACETS.items()
        }
        material = self.rng.choice(["wool", "nylon"], items, p=[0.3, 0.7])
        self.items = pl.DataFrame({"item": [f"i{at}" for at in range(items)], **facets, "material": material})
        self.items.write_csv(folder / "items.csv")
        self.popularity = self.rng.normal(0, 0.5, items)
        stereotypes = {
            name: {"triggers": [{"when": when}], "ratings": own} for name, (when, own) in STEREOTYPES.items()
        }
        stereotypes["vegan"] = {"triggers": [{"when": "vegan"}], "forbids": {"material": ["wool"]}}
        document = {
            "data": {"items": "items.csv"},
            "attributes": {
                "age": {"type": "number"},
                "region": {"type": "choice", "values": ["alps", "coast", "plain"]},
                "club": {"type": "boolean"},
                "vegan": {"type": "boolean"},
                "device": {"type": "choice", "values": ["phone", "desk"], "context": True},
                "orders": {"type": "event"},
            },
            "facets": {
                name: {"values": own} for name, own in (FACETS | {"material": ["wool", "nylon"]}).items()
            },
            "stereotypes": stereotypes,
        }
        self.path.write_text(yaml.safe_dump(document, sort_keys=False, default_flow_style=None))

    def visitors(self, count: int) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "user": [f"u{at}" for at in range(count)],
                "age": self.rng.integers(18, 80, count),
                "region": self.rng.choice(["alps", "coast", "plain"], count),
                "club": self.rng.random(count) < 0.3,
                "vegan": self.rng.random(count) < 0.2,
                "device": self.rng.choice(["phone", "desk"], count),
            }
        )

    def chances(self, people: pl.DataFrame) -> np.ndarray:
        """[person, item]: that they click it, if they look at it."""
        truth = [
            (people["age"] < 30, "sport", "climbing", 1.5),
            (people["age"] >= 60, "sport", "hiking", 1.2),
            (people["region"] == "alps", "sport", "skiing", 1.2),
            (people["region"] == "coast", "colour", "blue", 0.4),
            (people["club"], "tier", "premium", 1.2),
            (people["device"] == "phone", "sport", "cycling", 1.4),
        ]
        tastes = sum(np.outer(who, self.items[facet] == value) * size for who, facet, value, size in truth)
        allowed = ~np.outer(people["vegan"], self.items["material"] == "wool")
        return allowed / (1 + np.exp(2.5 - self.tastes * tastes - self.popularity))

    def lists(self, people: pl.DataFrame) -> np.ndarray:
        """[person, position]: the items that the knowledge, as it is written now, offers."""
        offers = grundy.Advisor(grundy.load(self.path)).recommend_many(people, n=TOP)
        return offers["item"].str.slice(1).cast(int).to_numpy().reshape(-1, TOP)

    def click_rate(self, people: pl.DataFrame) -> float:
        return float(np.take_along_axis(self.chances(people), self.lists(people), 1).mean())

    def purchases(self, people: pl.DataFrame, each: int = 3) -> pl.DataFrame:
        """Each row carries all that is known of its visitor."""
        with np.errstate(divide="ignore"):
            drawn = np.log(chances := self.chances(people)) + self.rng.gumbel(size=chances.shape)
        bought = np.argsort(-drawn)[:, :each].ravel()
        return people[np.arange(len(people)).repeat(each)].with_columns(self.items["item"].gather(bought))

    def log(self, people: pl.DataFrame, explored: float) -> pl.DataFrame:
        """A row for each item shown. The share `explored` are random, and the rest the knowledge's."""
        chances = self.chances(people)
        at_random = np.argsort(self.rng.random(chances.shape) + (chances == 0))[:, :TOP]
        shown = np.where(self.rng.random(at_random.shape) < explored, at_random, self.lists(people))
        clicked = self.rng.random(shown.shape) < np.take_along_axis(chances, shown, 1) * LOOKED_AT
        return people[np.arange(len(people)).repeat(TOP)].with_columns(
            self.items["item"].gather(shown.ravel()),
            event=np.where(clicked, "click", "shown").ravel(),
            position=np.tile(np.arange(TOP) + 1, len(people)),
        )
