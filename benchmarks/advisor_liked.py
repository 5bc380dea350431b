"""`goal: liked` on coats that were put before people at random, and on coupons offered in situations."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import grundy

from .timing import table

FOLDS, TOLD = 5, 10
DAMPINGS = (1, 3, 5, 10, 20)


def measure(data: Path) -> Iterator[tuple[str, str]]:
    warnings.simplefilter("ignore")
    yield "coat", coat(data / "coat")
    yield "coupons", coupons(data / "coupons")


def _folds(ratings: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, list[int]]]:
    """The ratings to learn from, and the users who are left out."""
    users = np.random.default_rng(0).permutation(ratings["user"].unique().sort().to_numpy())
    for fold in range(FOLDS):
        new = users[fold::FOLDS].tolist()
        yield ratings.filter(~pl.col("user").is_in(new)), new


def _newcomer(kb: grundy.KnowledgeBase, user: int) -> dict:
    return kb.users.find(str(user)) | {"user": None}


def coat(folder: Path) -> str:
    ratings, drawn = pl.read_csv(folder / "ratings.csv"), pl.read_csv(folder / "random.csv")
    aucs = {}
    for training, new in _folds(ratings):
        kb = grundy.learn(folder / "users.csv", training, folder / "items.csv").load()
        advisors = {f"`goal: {goal}`": grundy.Advisor(kb, goal=goal) for goal in ("liked", "picked")}
        mean, totals = training["rating"].mean(), np.zeros((2, 300))
        np.add.at(
            totals, (slice(None), training["item"]), [training["rating"] - mean, np.ones(len(training))]
        )
        for user in new:
            told = ratings.filter(user=user).sample(TOLD, seed=user)
            judged = drawn.filter(pl.col("user") == user, ~pl.col("item").is_in(told["item"].implode()))
            if (liked := judged["rating"] >= 4).all() or not liked.any():
                continue
            profile = _newcomer(kb, user) | {"history": dict(told.select("item", "rating").rows())}
            sums, counts = totals[:, judged["item"]]
            scores = {f"item mean, damped by {each}": sums / (counts + each) for each in DAMPINGS}
            for label, advisor in advisors.items():
                offers = {
                    each.item: each.score for each in advisor.recommend(profile, 16, among=judged["item"])
                }
                scores[label] = [offers[str(item)] for item in judged["item"]]
            for label, own in scores.items():
                aucs.setdefault(label, []).append(roc_auc_score(liked, own))
    best = max((label for label in aucs if label.startswith("item")), key=lambda label: np.mean(aucs[label]))
    gains = np.subtract(aucs["`goal: liked`"], aucs[best])
    verdict = f"{gains.mean():+.3f} ±{gains.std() / len(gains) ** 0.5:.3f}"
    rows = [[label, f"{np.mean(aucs[label]):.3f}"] for label in (*advisors, best)]
    return (
        f"{table(['', 'AUC per user'], rows)}\n\nOver {len(gains)} users, `goal: liked` leads by {verdict} "
        f"(target 0.015: {'met' if gains.mean() >= 0.015 else 'missed'})."
    )


def coupons(folder: Path) -> str:
    ratings, users = pl.read_csv(folder / "ratings.csv"), pl.read_csv(folder / "users.csv")
    context, chances, accepted = ratings.columns[3:], {}, []
    joined = ratings.join(users, "user", maintain_order="left")
    kinds = joined.select("item").to_dummies().to_numpy()
    designs = {
        "logistic, item × situation": context,
        "logistic, item × situation and attributes": [*context, *users.columns[1:]],
    }
    for label, columns in designs.items():
        values = np.hstack([joined.select(columns).to_dummies().to_numpy(), np.ones((len(joined), 1))])
        designs[label] = np.hstack([values, *(values * kind[:, None] for kind in kinds.T)])
    for training, new in _folds(ratings):
        kb = grundy.learn(folder / "users.csv", training, folder / "items.csv", context=context).load()
        advisor, judged = grundy.Advisor(kb, goal="liked"), ratings["user"].is_in(new).to_numpy()
        accepted += ratings["rating"].filter(judged).to_list()
        for row in ratings.filter(judged).iter_rows(named=True):
            profile = _newcomer(kb, row["user"]) | {
                name: row[name] for name in context if name in kb.knowledge.attributes
            }
            chances.setdefault("advisor", []).append(
                advisor.recommend(profile, 1, among=[row["item"]])[0].score
            )
        for label, design in designs.items():
            model = LogisticRegression(C=0.1, max_iter=300).fit(design[~judged], training["rating"])
            chances.setdefault(label, []).extend(model.predict_proba(design[judged])[:, 1])
    aucs = {label: roc_auc_score(accepted, own) for label, own in chances.items()}
    rows = [
        [label, f"{aucs[label]:.3f}", f"{_calibration(np.array(own), np.array(accepted)):.3f}"]
        for label, own in chances.items()
    ]
    gap = aucs.pop("advisor") - max(aucs.values())
    return (
        f"{table(['', 'AUC', 'calibration error'], rows)}\n\nThe advisor is {gap:+.3f} from the better one "
        f"(target −0.01: {'met' if gap >= -0.01 else 'missed'})."
    )


def _calibration(chances: np.ndarray, outcomes: np.ndarray) -> float:
    """The mean gap between chance and outcome, over ten equal groups by chance."""
    groups = np.array_split(np.argsort(chances), 10)
    return float(np.mean([abs(chances[each].mean() - outcomes[each].mean()) for each in groups]))
