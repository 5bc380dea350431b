"""The advisor's speed on ml-1m, beside LensKit and `ib`."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import grundy
from grundy.authoring.learn.learning import learn

from .advisor_data import FILES, DataSet
from .calling import peak_kilobytes
from .timing import duration, side_by_side, table

ASKED = 200  # people


def measure(data: Path) -> Iterator[tuple[str, str]]:
    users, ratings, items = (
        data.resolve() / "ml-1m" / f"{name}.dat" for name in ("users", "ratings", "movies")
    )
    with tempfile.TemporaryDirectory() as folder:
        knowledge = Path(folder) / "films.yaml"
        knowledge.write_text(learn(users, ratings, items).text(knowledge), "utf-8")
        frame = grundy.read_ratings(ratings)
        yield "one", _one(grundy.load(knowledge), frame)
        yield "all", _all(knowledge, users, ratings, frame)
    yield "fit", table(["", "advisor", "`ease`", "target"], [_fit(DataSet(data, name)) for name in FILES])
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
        yield "large", fresh.submit(large).result()


def _fit(found: DataSet) -> list[str]:
    kb, best = found.knowledge(np.ones(len(found.rows), bool)), float("inf")
    for _ in range(3):
        advisor = type(kb)(kb.data).advisor  # which reads the tables
        best = min(best, side_by_side({"own": advisor.fit}, rounds=1)["own"])
    ease = side_by_side({"ease": lambda: grundy.fit("ease", found.interactions)}, rounds=3)["ease"]
    most = 5 * ease + 1
    return [
        found.name,
        duration(best),
        duration(ease),
        f"{duration(most)} ({'met' if best <= most else 'missed'})",
    ]


def large() -> str:
    """Synthetic: a long tail of 110,000 items, of which about 100,000 have some of the million ratings."""
    rng, size = np.random.default_rng(0), 110_000
    facets = {"genre": rng.integers(30, size=size), "author": rng.integers(20_000, size=size)}
    items = pl.DataFrame({"item": range(size), **facets}).cast(pl.String)
    users = pl.DataFrame(
        {"user": range(50_000), "age": rng.integers(18, 80, 50_000), "job": rng.integers(100, size=50_000)}
    )
    ratings = pl.DataFrame(
        {
            "user": rng.integers(50_000, size=10**6),
            "item": (size * rng.random(10**6) ** 3).astype(int),
            "rating": rng.integers(1, 6, 10**6),
        }
    ).unique(["user", "item"], maintain_order=True)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "large.yaml").write_text(
            "attributes: {age: {type: number}, job: {type: text}}\n"
            "facets: {genre: {values: from_data}, author: {values: from_data}}\n"
            "stereotypes: {young: {triggers: [{when: age < 30}], ratings: {genre: {'1': 0.5}}}}\n"
        )
        advisor = grundy.load(path, items=items, users=users, ratings=ratings).advisor
        took = side_by_side({"fit": advisor.fit}, rounds=1)["fit"]
        advisor.recommend_many([{"user": user} for user in range(200)])
    peak = peak_kilobytes(os.getpid()) / 1e6
    return (
        f"With {advisor.advice.items.rated:,} rated items, the fit takes {duration(took)}. "
        f"The process peaks at {peak:.2f} GB (target 2: {'met' if peak <= 2 else 'missed'})."
    )


def _one(kb: grundy.KnowledgeBase, ratings: pl.DataFrame) -> str:
    import lenskit
    from lenskit.data import ItemList, RecQuery, from_interactions_df
    from lenskit.knn import ItemKNNScorer

    likes = ratings.filter(pl.col("rating") >= 4).select("user", "item")
    pipeline = lenskit.topn_pipeline(ItemKNNScorer(feedback="implicit", save_nbrs=200), n=10)
    pipeline.train(from_interactions_df(likes.cast(pl.Int64).to_pandas()))
    whole = likes.group_by("user").agg("item").sort("user").sample(ASKED, seed=0).rows()
    advisor, rows = kb.advisor, []
    for label, most in (("5 likes", 5), ("whole histories", None)):
        told = [(kb.users.find(user), liked[:most]) for user, liked in whole]
        profiles = [known | {"user": None, "history": liked} for known, liked in told]
        queries = [RecQuery(user_items=ItemList(item_ids=np.array(liked, int))) for _, liked in told]
        times = side_by_side(
            {
                "own": lambda profiles=profiles: [advisor.recommend(each) for each in profiles],
                "peer": lambda queries=queries: [lenskit.recommend(pipeline, each, 10) for each in queries],
            }
        )
        rows.append(
            [
                label,
                *(duration(each / ASKED) for each in times.values()),
                _verdict(times["own"] / times["peer"], 0.2),
            ]
        )
    return table(["history", "`recommend`, with reasons", "LensKit", "ratio, target at most 0.2"], rows)


def _all(knowledge: Path, users: Path, ratings: Path, frame: pl.DataFrame) -> str:
    def command(*words: object) -> None:
        output = ["-o", str(knowledge.with_name("out.parquet")), "--force"]
        subprocess.run(
            [sys.executable, "-m", "grundy", *map(str, words), *output], check=True, capture_output=True
        )

    kb = grundy.load(knowledge)
    jobs = {
        "commands, from the files": (
            lambda: command("batch", knowledge, users, "--top", 10),
            lambda: command("recommend", ratings, "-m", "ib", "--top", 10),
        ),
        "Python, fitting included": (
            lambda: grundy.Advisor(kb, ratings=frame).recommend_many(users),
            lambda: grundy.fit("ib", frame).recommend_many(),
        ),
        "Python, fitted already": (
            lambda: kb.advisor.recommend_many(users),
            grundy.fit("ib", frame).recommend_many,
        ),
    }
    rows = []
    for label, (own, peer) in jobs.items():
        times = side_by_side({"own": own, "peer": peer}, rounds=4)
        rows.append([label, *map(duration, times.values()), _verdict(times["own"] / times["peer"], 3)])
    return table(["", "advisor", "`ib`", "ratio, target at most 3"], rows)


def _verdict(ratio: float, most: float) -> str:
    return f"{ratio:.2f} ({'met' if ratio <= most else 'missed'})"
