"""The advisor on newcomers, beside tuned single methods and LightFM."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

import grundy
from grundy.evaluation.newcomers import Newcomers, Told, folds_of_users
from grundy.evaluation.plots import save_plot
from grundy.metrics.ranking import Hits
from grundy.tables.interactions import Interactions

from .__main__ import PAGES
from .timing import table

FILES = {
    "ml-100k": ("u.data", "u.user", "u.item"),
    "ml-1m": ("ratings.dat", "users.dat", "movies.dat"),
}
TARGETS = {"ml-100k": (1.04, 1.12, 1.33, 1.30), "ml-1m": (1.05, 1.12, 1.32, 1.27)}
LIKES = (0, 1, 3, 5, 10, 50)
RIVALS = [
    *(f"ib:k={k},normalize={form}" for k in (50, 200, 1000) for form in ("true", "false")),
    *(f"lsa:factors={factors}" for factors in (2, 4, 8, 12, 24, 48)),
    *(f"ease:regularization={ridge}" for ridge in (200, 500, 1500, 5000, 30000)),
]
SHOWN = ["advisor", "popular", "stereotypes", "peers", "cf", "content"]


def measure(data: Path) -> Iterator[tuple[str, str]]:
    goals = []
    for name, files in FILES.items():
        ratings, users, items = (data / name / file for file in files)
        report = grundy.evaluate(ratings, RIVALS, "cold-start", users=users, items=items)
        yield name, _against_rivals(report, _lightfm(ratings, users, items))
        cases = [("gain", 0), ("gain", 1), ("gain", 5), ("interview_gain", 0)]
        gains = [report.figure("advisor", *case) for case in cases]
        goals.append([_verdict(*pair) for pair in zip(gains, TARGETS[name], strict=True)])
        if name == "ml-1m":
            report.title = f"{name}. {report.title}"
            best = [
                _best(report, [each for each in RIVALS if each.startswith(kind)], 5)
                for kind in ("ib", "lsa", "ease")
            ]
            save_plot(report.of(SHOWN + best), PAGES / "cold_start.png")
    known = ["demographics only", "1 like", "5 likes", "5 interview questions"]
    yield "targets", table(["known", *TARGETS], zip(known, *goals, strict=True))


def _verdict(gain, target: float) -> str:
    return f"{gain.written(3)} (target {target:.2f}: {'met' if gain.mean >= target else 'missed'})"


def _ndcg(report, method: str, likes: int) -> float:
    figure = report.figure(method, "ndcg", likes)
    return figure.mean if figure else 0.0


def _best(report, methods: list[str], likes: int) -> str:
    return max(methods, key=lambda method: _ndcg(report, method, likes))


def _against_rivals(report, lightfm: dict[int, float]) -> str:
    rows = []
    for likes in report.conditions("ndcg"):
        own, rival = _ndcg(report, "advisor", likes), _best(report, ["popular", *RIVALS], likes)
        lead = own / _ndcg(report, rival, likes) - 1
        sources = [
            f"{_ndcg(report, method, likes):.3f}" if report.figure(method, "ndcg", likes) else "–"
            for method in SHOWN
        ]
        rivals = [
            f"{_ndcg(report, rival, likes):.3f} `{rival}`",
            f"{lead:+.1%} ({'met' if lead >= -0.01 else 'missed'})",
        ]
        rows.append([likes, *sources, *rivals, f"{lightfm[likes]:.3f}"])
    return table(["likes", *SHOWN, "best single method", "lead, target −1%", "LightFM"], rows)


def _lightfm(ratings: Path, users: Path, items: Path) -> dict[int, float]:
    """On the same folds and the same told likes."""
    interactions = Interactions.read(ratings)
    traits = _demographics(users, interactions)
    scores: dict[int, list[float]] = {likes: [] for likes in LIKES}
    for fold in folds_of_users(interactions, users, items, None, runs=5, seed=0):
        model = _fitted(fold, traits)
        for likes in LIKES:
            told = fold.telling(likes)
            scores[likes].append(Hits.of(_lists(model, traits, told), fold.truth(told)).ndcg())
    return {likes: float(np.mean(runs)) for likes, runs in scores.items()}


def _demographics(users: Path, interactions: Interactions) -> sparse.csr_matrix:
    """A 0/1 column for each gender, job and band of age. The two MovieLens files order them differently."""
    rows = [line.replace("::", "|").split("|") for line in users.read_text("latin-1").splitlines()]
    rows = {user: [*sorted([one, other], key=str.isalpha), job] for user, one, other, job, _ in rows}
    age, gender, job = np.array([rows[user] for user in interactions.users.names]).T
    bands = np.digitize(age.astype(int), [18, 25, 35, 45, 50, 56])
    return sparse.csr_matrix(
        np.hstack([each[:, None] == np.unique(each) for each in (bands, gender, job)]), dtype=np.float32
    )


def _features(traits: sparse.csr_matrix, likes: sparse.csr_matrix) -> sparse.csr_matrix:
    """A newcomer has no embedding of their own, so their likes are features too."""
    shares = sparse.diags(1 / np.sqrt(np.maximum(likes.getnnz(1), 1))) @ likes
    return sparse.hstack([traits / 3, shares], format="csr", dtype=np.float32)


def _fitted(fold: Newcomers, traits: sparse.csr_matrix):
    """Each teacher shows a random number of likes as features, and is trained on the others."""
    from lightfm import LightFM

    width, rng = len(fold.interactions.items), np.random.default_rng(0)
    teachers = fold.interactions.users.find(fold.training.users.series)
    liked, model = fold.liked.take(teachers).binary(), LightFM(64, loss="warp", random_state=0)
    for _ in range(15):
        counts = np.minimum(rng.choice([0, 1, 3, 5, 10, 20], len(teachers)), liked.lengths / 2)
        shown = rng.random(len(liked.columns)) < (counts / np.maximum(liked.lengths, 1))[liked.row_indices()]
        told, hidden = (sparse.csr_matrix(liked.where(each).to_scipy(width)) for each in (shown, ~shown))
        model.fit_partial(hidden, user_features=_features(traits[teachers], told), num_threads=2)
    return model


def _lists(model, traits: sparse.csr_matrix, told: Told) -> np.ndarray:
    likes = sparse.csr_matrix(told.answers.binary().to_scipy(len(model.item_biases)))
    people = model.get_user_representations(_features(traits[told.people], likes))[1]
    scores = people @ model.item_embeddings.T + model.item_biases
    scores[likes.nonzero()] = -np.inf
    return np.argsort(-scores, axis=1)[:, :10]
