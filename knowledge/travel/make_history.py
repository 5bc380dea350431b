"""Writes the synthetic travellers.csv and ratings.csv: `python make_history.py FOLDER`.

A traveller's opinion of a trip is part stereotype, part a passion of their own that no attribute tells, and
part the trip's quality. So the stereotypes help at first, and the history helps more.
"""

import csv
import random
import sys
from pathlib import Path
from typing import Any

import polars as pl

import grundy

TRAVELLERS, TRIPS_EACH = 300, (4, 12)
JOBS = ["IT consultant", "lawyer", "engineer", "banker", "artist", "teacher", "nurse", "driver", "cook"]
PASSIONS = ["beach", "culture", "food", "hiking", "snow", "water sports", "wellness", "wildlife"]


def traveller(rng: random.Random, hobbies: list[str]) -> dict[str, Any]:
    age = rng.randint(18, 78)
    has_children = 26 < age < 55 and rng.random() < 0.5
    return {
        "age": age,
        "gender": rng.choice(["female", "male"]),
        "job": "student" if age < 24 else "retired" if age > 65 else rng.choice(JOBS),
        "company": "family" if has_children else rng.choice(["alone", "partner", "friends"]),
        "has_children": has_children,
        "hobbies": sorted(rng.sample(hobbies, rng.randint(1, 2))),
        "fitness": rng.choices(["limited", "average", "athletic"], [1, 6, 3])[0],
    }


def make_history(folder: Path) -> None:
    rng, travel = random.Random(1), grundy.load("travel")
    with (Path(__file__).parent / "trips.csv").open(encoding="utf-8") as file:
        activities = {trip["id"]: trip["activity"].split("|") for trip in csv.DictReader(file)}
    by_beliefs = grundy.Advisor(travel, ratings=pl.DataFrame(schema={"user": pl.String, "item": pl.String}))
    quality = {trip: rng.gauss(0, 0.15) for trip in activities}
    travellers, ratings = [], []
    for number in range(1, TRAVELLERS + 1):
        user, profile = (
            f"traveller-{number:03}",
            traveller(rng, list(travel.knowledge.attributes["hobbies"].values)),
        )
        passion = rng.choice(PASSIONS)
        appeal = {
            trip: 3 * score + (passion in activities[trip]) + quality[trip] + rng.gauss(0, 0.25)
            for trip, score, _, _ in sorted(
                by_beliefs.recommend(profile, len(activities)), key=lambda each: (-each.score, each.item)
            )
        }
        # People mostly go where they expect to like it, and sometimes where they are taken.
        taken = sorted(appeal, key=lambda trip: -appeal[trip] - rng.gauss(0, 0.4))[: rng.randint(*TRIPS_EACH)]
        ratings += [[user, trip, max(1, min(5, round(1.5 + 1.6 * appeal[trip])))] for trip in sorted(taken)]
        travellers.append(
            [user, *("|".join(each) if isinstance(each, list) else each for each in profile.values())]
        )
    _write(folder / "travellers.csv", [["user", *profile], *travellers])
    _write(folder / "ratings.csv", [["user", "item", "rating"], *ratings])


def _write(path: Path, rows: list[list[Any]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    make_history(Path(sys.argv[1]))
