"""How fast tuning is beside implicit's ALS, and how much it helps people whom it has not seen."""

import random
import shutil
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import yaml

import grundy
from grundy.authoring.audit.auditing import audit
from grundy.authoring.tune.tuning import Tuning

from .million import als, movielens_1m, tenfold
from .timing import duration, side_by_side, table

AGES = [18, 25, 35, 45, 50, 56]


def film_knowledge(genres: list[str], stereotypes: int) -> str:
    """Synthetic: triggers on age, gender and job, and ratings that are guessed at random."""
    rng = random.Random(0)

    def test() -> str:
        jobs = ", ".join(f'"{job}"' for job in rng.sample(range(21), 4))
        return rng.choice([f"age >= {rng.choice(AGES)}", f"age < {rng.choice(AGES)}", f"job in [{jobs}]"])

    def guesses(count: int) -> dict:
        return {"genre": {genre: round(rng.uniform(-0.5, 0.9), 1) for genre in rng.sample(genres, count)}}

    frames = {"viewer": {"triggers": [{"when": "always"}], "ratings": guesses(8)}}
    for number in range(1, stereotypes):
        when = test() + rng.choice(["", ' and gender == "F"', ' and gender == "M"'])
        trigger = {"when": when, "probability": rng.choice([0.6, 0.8, 1])}
        frames[f"group_{number}"] = {"is_a": ["viewer"], "triggers": [trigger], "ratings": guesses(4)}
    attributes = {"age": {"type": "number"}, "gender": {"type": "text"}, "job": {"type": "text"}}
    document = {"attributes": attributes, "facets": {"genre": {"values": genres}}, "stereotypes": frames}
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None)


def genres_of(items: pl.DataFrame) -> list[str]:
    return sorted({genre for cell in items["genre"] for genre in cell.split("|")})


def speed(folder: Path, users: pl.DataFrame, items: pl.DataFrame, ratings: pl.DataFrame) -> str:
    many_users, many_ratings, _ = tenfold(users, ratings, items)
    jobs = {"als": als(ratings)}
    for size in (10, 40):
        (path := folder / f"films{size}.yaml").write_text(film_knowledge(genres_of(items), size))
        jobs[f"{size}"] = lambda path=path: Tuning(path, ratings, users=users, items=items)
        jobs[f"{size} tenfold"] = lambda path=path: Tuning(path, many_ratings, users=many_users, items=items)
    jobs["10"]()  # compiles the kernel
    times = side_by_side(jobs, rounds=3)
    rows = []
    for size in (10, 40):
        once, lead, growth = (
            times[f"{size}"],
            times["als"] / times[f"{size}"],
            times[f"{size} tenfold"] / times[f"{size}"],
        )
        rows.append([
            size, duration(once), duration(times["als"]), f"{lead:.1f}× ({'met' if lead >= 1 else 'missed'})",
            duration(times[f"{size} tenfold"]), f"{growth:.1f}× ({'met' if growth <= 10 else 'missed'})",
        ])  # fmt: skip
    headers = [
        "stereotypes",
        "tune",
        "ALS",
        "as fast (target: 1×)",
        "tune, tenfold",
        "as long (target: 10× at most)",
    ]
    return table(headers, rows)


def unseen(path: Path, ratings: pl.DataFrame, folds: int = 5, **tables) -> list[str]:
    """Some of five folds of users. Each is scored by knowledge that was tuned on the other four."""
    fold, errors, changes = ratings["user"].rank("dense") % 5, np.zeros(4), 0
    for each in range(folds):
        with TemporaryDirectory() as folder:
            copy, test = Path(shutil.copy(path, folder)), ratings.filter(fold == each)
            changes += len(Tuning(copy, ratings.filter(fold != each), **tables).write())
            before, after = (audit(grundy.load(kb, **tables), test).accuracy for kb in (path, copy))
        errors += before.answers * np.array([1, before.error, after.error, after.baseline])
    return [f"{changes / folds:.0f}", *(f"{error / errors[0]:.3f}" for error in errors[1:])]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    users, ratings, items = movielens_1m(data)
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield "speed", speed(folder, users, items, ratings)
        dining = grundy.load("dining", data=data / "restaurants")
        visits = grundy.read_ratings(data / "restaurants" / "rating_final.csv")
        rows = [
            [
                "restaurants, `dining`",
                *unseen(dining.knowledge.source.files[0], visits, data=data / "restaurants"),
            ],
            *(
                [
                    f"ml-1m, {size} guessed stereotypes",
                    *unseen(folder / f"films{size}.yaml", ratings, 1, users=users, items=items),
                ]
                for size in (10, 40)
            ),
        ]
    yield "error", table(["data and knowledge", "changes", "before", "after", "each value's average"], rows)
