"""Learning while serving, on real people's answers, beside Vowpal Wabbit's contextual bandit."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import polars as pl
import yaml

import grundy

from .timing import duration, side_by_side, table

EVERY = 20  # visits, after which both sides learn
LEFT_OUT = ("Music", "Movies", "Slow songs or fast songs", "Comedy", "Internet", "Fun with friends")
#: Whether every rating's sign is reversed, the visits, and the seeds that are reported.
CASES = {"1,000 visits": (False, 1000, 24), "10,000 visits": (False, 10_000, 4), "reversed": (True, 1000, 10)}
EXPLORATIONS = [
    *("--epsilon 0.02", "--epsilon 0.1", "--epsilon 0.02 --cb_type dr"),
    *(f"--squarecb --gamma_scale {scale}" for scale in (100, 300, 1000)),
]
PEER_SETTINGS = [f"{each} -l {rate}" for each in EXPLORATIONS for rate in (0.02, 0.1, 0.5)]
TUNING_VISITS = 5000  # for each of the peer's settings, on seeds that are not reported

SHOP = """
attributes: {allergies: {type: set, values: [nuts]}}
facets: {genre: {values: from_data}, allergens: {values: [nuts], taste: false}}
require: [item.stock > 0, not (item.allergens overlaps allergies)]
stereotypes: {anyone: {triggers: [{when: always}], ratings: {genre: {a: 0.5}}}}
"""
CHANGES = {
    "stock": lambda live, turn: live.patch_item(turn, {"stock": 10}),
    "allergens": lambda live, turn: live.patch_item(turn, {"allergens": ["nuts"]}),
    "a new item": lambda live, turn: live.put_item(
        f"new {turn}", {"genre": "a", "allergens": [], "stock": 1}
    ),
}


@contextmanager
def serving(kb: grundy.KnowledgeBase, seed: int) -> Iterator[grundy.LiveAdvisor]:
    with (
        tempfile.TemporaryDirectory() as folder,
        grundy.LiveAdvisor(kb, Path(folder, "shop.db"), seed=seed) as live,
    ):
        yield live


def mean_and_error(runs: list[float]) -> str:
    return f"{np.mean(runs):.3f} ± {np.std(runs, ddof=1) / len(runs) ** 0.5:.3f}"


class Survey:
    """The people of young-people. Each is shown one topic, and clicks it if they gave it a 5."""

    def __init__(self, data: Path, knowledge: Path, reverse: bool) -> None:
        answers = pl.read_csv(data / "young-people" / "responses.csv")
        self.topics = [name for name in answers.columns[:63] if name not in LEFT_OUT]
        self.clicks = answers.select(self.topics).fill_null(0).to_numpy() == 5
        self.profiles = answers.select(gender="Gender", age="Age", home="Village - town").to_dicts()
        written = yaml.safe_load(knowledge.read_text("utf-8"))
        for stereotype in written["stereotypes"].values() if reverse else ():
            stereotype["ratings"]["topic"] = {
                key: -each for key, each in stereotype["ratings"]["topic"].items()
            }
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "knowledge.yaml")).write_text(yaml.safe_dump(written), "utf-8")
            items = pl.DataFrame({"item": self.topics, "topic": [[each] for each in self.topics]})
            self.kb = grundy.load(path, items=items)
        self.models = list(map(self.kb.infer, self.profiles))
        # A choice is scored by its rate among all who have that profile: the same mean, with less noise.
        self.chances = self._rates_by([str(each) for each in self.profiles])

    def _rates_by(self, groups: list[str]) -> np.ndarray:
        _, codes = np.unique(groups, return_inverse=True)
        return np.array([self.clicks[codes == code].mean(0) for code in range(codes.max() + 1)])[codes]

    def hindsight(self) -> float:
        """The best topic by gender, for teenagers and for the others. Finer groups would mostly fit noise."""
        groups = [f"{each['gender']} {(each['age'] or 19) < 19}" for each in self.profiles]
        return self._rates_by(groups).max(1).mean()

    def fixed(self) -> tuple[float, float]:
        """The knowledge without learning: with ties broken at random, and by the order of the columns."""
        beliefs = np.array(
            [[each.beliefs.get("topic", {}).get(name, 0) for name in self.topics] for each in self.models]
        )
        best = beliefs == beliefs.max(1, keepdims=True)
        return ((self.clicks * best).sum(1) / best.sum(1)).mean(), self.clicks[
            range(len(best)), best.argmax(1)
        ].mean()

    def arrivals(self, visits: int, seed: int) -> list[list[int]]:
        return np.random.default_rng(seed).integers(len(self.clicks), size=(visits // EVERY, EVERY)).tolist()

    def grundy(self, visits: int, seed: int) -> float:
        total = 0.0
        with serving(self.kb, seed) as live:
            for people in self.arrivals(visits, seed):
                events = []
                for person in people:
                    answer = live.recommend(self.profiles[person], n=1)
                    topic = self.topics.index(item := answer.recommendations[0].item)
                    total += self.chances[person, topic]
                    events += [{"answer": answer.id, "item": item, "event": "click"}] * int(
                        self.clicks[person, topic]
                    )
                live.record(events)
                live.refresh()
        return total / visits

    def peer(self, setting: str, visits: int, seed: int) -> float:
        """Its features are the topic, the belief in it, and the topic crossed with each stereotype."""
        from vowpalwabbit import Workspace

        def lines(person: int) -> tuple[str, ...]:
            model = self.models[person]
            beliefs = model.beliefs.get("topic", {})
            shared = " ".join(f"{name}:{chance}" for name, chance in model.stereotypes.items())
            return f"shared |U {shared}", *(
                f"|A t{at} |B belief:{beliefs.get(name, 0)}" for at, name in enumerate(self.topics)
            )

        learner = Workspace(f"--cb_explore_adf -q UA --quiet {setting}")
        examples, rng, total = (
            list(map(lines, range(len(self.models)))),
            np.random.default_rng([seed, 1]),
            0.0,
        )
        for people in self.arrivals(visits, seed):
            policies = {
                each: np.array(learner.predict(list(each)))
                for each in {examples[person] for person in people}
            }
            for person in people:
                policy, labelled = policies[examples[person]], list(examples[person])
                topic = rng.choice(len(policy), p=policy / policy.sum())
                total += self.chances[person, topic]
                labelled[topic + 1] = (
                    f"0:{-int(self.clicks[person, topic])}:{policy[topic]} {labelled[topic + 1]}"
                )
                learner.learn(labelled)
        learner.finish()
        return total / visits

    def best_peer(self, visits: int) -> str:
        seeds = range(1000, 1000 + max(1, TUNING_VISITS // visits))
        return max(PEER_SETTINGS, key=lambda each: sum(self.peer(each, visits, seed) for seed in seeds))


def young_people(data: Path, knowledge: Path, case: str) -> str:
    reverse, visits, seeds = CASES[case]
    survey = Survey(data, knowledge, reverse)
    setting, best, (fixed, by_column) = survey.best_peer(visits), survey.hindsight(), survey.fixed()
    own, peer = (
        [run(visits, seed) for seed in range(seeds)] for run in (survey.grundy, partial(survey.peer, setting))
    )
    rows = [
        ("hindsight", f"{best:.3f}", best),
        ("Grundy", mean_and_error(own), np.mean(own)),
        ("the knowledge left fixed", f"{fixed:.3f}", fixed),
        ("the same, with ties going to the first column", f"{by_column:.3f}", by_column),
        (f"Vowpal Wabbit, `{setting}`", mean_and_error(peer), np.mean(peer)),
    ]
    cells = [(name, text, f"{(best - rate) / (best - np.mean(peer)):.2f}×") for name, text, rate in rows]
    return table([f"{seeds} seeds", "click rate", "regret, of the peer's"], cells)


def movielens(data: Path, visits: int = 1500, n: int = 5, seeds: int = 3) -> str:
    """Half of the users teach the knowledge, and the others come back again and again under their ids."""
    folder, rows = data / "ml-100k", []
    ratings = grundy.read_ratings(folder / "u.data")
    is_old = pl.col("user").cast(pl.Int64) % 2 == 0
    old = ratings.filter(is_old)
    rated = grundy.learn(folder / "u.user", old, folder / "u.item", scale=[1, 5]).load()
    likes = dict(
        ratings.filter(~is_old, pl.col("rating") >= 4).group_by("user").agg("item").sort("user").rows()
    )
    users = list(likes)

    def run(kb: grundy.KnowledgeBase, learns: bool, seed: int) -> float:
        rng, clicks = np.random.default_rng(seed), 0
        with serving(kb, seed) as live:
            for _ in range(visits // EVERY):
                for user in rng.choice(users, EVERY).tolist():
                    answer, seen = (
                        live.recommend({"user": user}, n),
                        rng.random(n) < 1 / np.log2(np.arange(n) + 2),
                    )
                    listed = (
                        each.item for each, looks in zip(answer.recommendations, seen, strict=False) if looks
                    )
                    events = [
                        {"answer": answer.id, "item": item, "event": "click"}
                        for item in listed
                        if item in likes[user]
                    ]
                    clicks += live.record(events).recorded
                if learns:
                    live.refresh()
        return clicks / visits

    for name, kb in (
        ("stereotypes only", rated.with_tables(ratings=old.clear())),
        ("and the other half's ratings", rated),
    ):
        runs = ([run(kb, learns, seed) for seed in range(seeds)] for learns in (False, True))
        rows.append((name, *map(mean_and_error, runs)))
    return table(
        ["clicks a list, starting with", "each person's own events", "and what everybody teaches"], rows
    )


def changes() -> str:
    """How long a change takes to bind in the process that makes it. Others look five times a second."""
    rows, rng = [], np.random.default_rng(0)
    for size in (1000, 10_000, 100_000):
        columns = {"genre": rng.choice(list("abcdefgh"), size), "stock": rng.integers(0, 9, size)}
        items = pl.DataFrame(
            {"item": np.arange(size), "allergens": rng.choice(["nuts", "none"], size), **columns}
        )
        ratings = pl.DataFrame({"user": rng.integers(0, 2000, 40_000), "item": rng.zipf(1.3, 40_000) % size})
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "shop.yaml")).write_text(SHOP, "utf-8")
            kb = grundy.load(path, items=items, ratings=ratings)
            with serving(kb, 0) as live:
                times = side_by_side(
                    {name: partial(_change, live, name, count()) for name in CHANGES}, rounds=3
                )
        rows.append((f"{size:,}", *map(duration, times.values())))
    return table(["items", *CHANGES], rows)


def _change(live: grundy.LiveAdvisor, name: str, turns: Iterator[int]) -> None:
    CHANGES[name](live, next(turns))
    live.recommend({"allergies": ["nuts"]})


def measure(data: Path) -> Iterator[tuple[str, str]]:
    """The variable KNOWLEDGE names the knowledge for young-people, and PARTS some of the tables."""
    knowledge, parts = os.environ.get("KNOWLEDGE"), os.environ.get("PARTS")
    jobs = {case: partial(young_people, data, Path(knowledge), case) for case in CASES} if knowledge else {}
    for label, job in (jobs | {"movielens": partial(movielens, data), "changes": changes}).items():
        if not parts or label in parts.split(";"):
            yield label, job()
