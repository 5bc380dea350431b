"""Whether tuning finds planted numbers, and whether it makes lists better for people whom it never saw."""

import random
import shutil
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import yaml

import grundy
from grundy.authoring.tune.tuning import Tuning

from . import generated
from .shops import OutdoorShop
from .timing import table

SEEDS = 4


def misremembered(document: dict, rng: random.Random) -> dict:
    """A third of the numbers and a tenth of the thresholds are off, and some ratings are lost."""
    for stereotype in (document := deepcopy(document))["stereotypes"].values():
        for own in stereotype["ratings"].values():
            for value in [value for value in own if rng.random() < 1 / 3]:
                own[value] = round(min(max(own[value] + rng.choice([-0.5, 0.5]), -1), 1), 1) or 0.1
            if rng.random() < 0.2:
                own.popitem()
        for trigger in stereotype["triggers"]:
            words = trigger["when"].split()
            moved = (
                str(int(each) + 15) if each.isdigit() and int(each) > 9 and rng.random() < 0.1 else each
                for each in words
            )
            trigger["when"] = " ".join(moved)
            if rng.random() < 1 / 3:
                trigger["probability"] = rng.randrange(3, 11) / 10
    return document


def planted(folder: Path, stereotypes: int, people: int, tangled: bool, seed: int) -> list[float]:
    """The root mean squared error of new people's beliefs, before tuning and after."""
    truth, path, rng = (
        generated.write(folder, stereotypes, tangled, seed),
        folder / f"{seed}.yaml",
        np.random.default_rng(seed),
    )
    path.write_text(yaml.safe_dump(misremembered(yaml.safe_load(truth.read_text()), random.Random(seed))))
    users, strangers = (
        pl.DataFrame(generated.profiles(people, seed)),
        pl.DataFrame(generated.profiles(2000, 99)),
    )
    beliefs = (
        grundy.load(truth).infer_many(users).with_row_index("user").unpivot(index="user", value_name="belief")
    )
    beliefs = beliefs.filter(rng.random(len(beliefs)) < 0.5)
    mean = beliefs["belief"].to_numpy()
    verdicts = np.where(rng.random(len(mean)) < np.abs(mean), np.sign(mean), rng.integers(-1, 2, len(mean)))
    names = beliefs["variable"].str.split(".").list
    feedback = beliefs.select("user", facet=names.first(), value=names.last(), verdict=verdicts.astype(int))

    def error() -> float:
        own, true = (grundy.load(each).infer_many(strangers).to_numpy() for each in (path, truth))
        return float(np.sqrt(np.mean((own - true) ** 2)))

    before = error()
    Tuning(path, feedback, users=users.with_row_index("user")).write()
    return [before, error()]


def shop(folder: Path, visitors: int, explored: float | None, seed: int) -> list[float]:
    """The true click rate of new visitors, before tuning and after."""
    shop = OutdoorShop(folder, seed)
    people, strangers = shop.visitors(visitors), shop.visitors(2000)
    before = shop.click_rate(strangers)
    Tuning(shop.path, shop.purchases(people) if explored is None else shop.log(people, explored)).write()
    return [before, shop.click_rate(strangers)]


def restaurants(folder: Path, data: Path, seed: int) -> np.ndarray:
    """nDCG@10 [before and after, diner]. Each fifth of the diners is advised after tuning on the others."""
    bundled = grundy.load("dining").knowledge.source.files[0]
    visits, users = (
        grundy.read_ratings(data / "rating_final.csv"),
        pl.read_csv(data / "userprofile.csv")["userID"],
    )
    discounts, scores = 1 / np.log2(np.arange(10) + 2), []
    for held in np.array_split(np.random.default_rng(seed).permutation(users.to_numpy()), 5):
        others, own = visits.filter(~pl.col("user").is_in(list(held))), folder / held[0]
        own.mkdir()
        Tuning(tuned := shutil.copy(bundled, own), others, data=data, ratings=others).write()
        advisors = [grundy.Advisor(grundy.load(each, data=data, ratings=others)) for each in (bundled, tuned)]
        likes = visits.filter(pl.col("user").is_in(list(held)), rating=2).group_by("user").agg("item")
        for user, liked in likes.sort("user").rows():
            lists = (
                [each.item in liked for each in advisor.recommend({"user": user}, n=10)]
                for advisor in advisors
            )
            scores.append([discounts[: len(hits)] @ hits / discounts[: len(liked)].sum() for hits in lists])
    return np.array(scores).T


def _means(run, *arguments, seeds: int = SEEDS) -> list[str]:
    results = []
    for seed in range(seeds):
        with TemporaryDirectory() as folder:
            results.append(np.reshape(run(Path(folder), *arguments, seed), (2, -1)).mean(1))
    return [f"{each:.3f}" for each in np.mean(results, axis=0)]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    sizes = [(10, 1000, False), (10, 5000, True), (30, 5000, False), (30, 5000, True)]
    rows = [[f"{each[0]}{', tangled' * each[2]}", f"{each[1]:,}", *_means(planted, *each)] for each in sizes]
    yield "planted", table(["stereotypes", "people", "before", "after"], rows)
    logs = {
        "3 purchases each of 800 people": (800, None),
        "4,000 lists, a fifth of the items at random": (4000, 0.2),
        "4,000 lists, none at random": (4000, 0.0),
    }
    rows = [[f"outdoor shop, {name}", "true click rate", *_means(shop, *each)] for name, each in logs.items()]
    rows.append(["restaurants, `dining`", "nDCG@10", *_means(restaurants, data / "restaurants", seeds=1)])
    yield "lists", table(["feedback", "measure", "before", "after"], rows)
