"""The advisor's speed on ml-1m, beside LensKit and `ib`."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import grundy
from grundy.authoring.learn.learning import learn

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
                _verdict(times["own"] / times["peer"], 0.5),
            ]
        )
    return table(["history", "`recommend`, with reasons", "LensKit", "ratio, target at most 0.5"], rows)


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
