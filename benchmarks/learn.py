"""grundy learn: held-out error on public and synthetic data, and its time beside implicit's ALS."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse
from threadpoolctl import threadpool_limits

import grundy
from grundy.authoring.check import findings
from grundy.authoring.learn.learning import learn
from grundy.authoring.learn.proposal import Proposal
from grundy.authoring.learn.validation import validate
from grundy.tables import read_table

from .planted import GENRES, PLANTED, expected_beliefs, planted
from .timing import duration, side_by_side, table


def movielens_1m(data: Path) -> tuple[pl.DataFrame, ...]:
    folder = data / "ml-1m"
    return (
        read_table(folder / "users.dat", columns=["user", "gender", "age", "occupation", "zip"]).frame,
        grundy.read_ratings(folder / "ratings.dat"),
        read_table(folder / "movies.dat", columns=["item", "name", "genre"]).frame,
    )


def ridge_gain(proposal: Proposal) -> float:
    """What a ridge regression on every attribute gains, at the penalty that suits the held-out users best."""
    marks = [
        (trait.bins[:, None] == np.arange(trait.size))
        if trait.kind != "number"
        else (trait.bins[:, None] >= np.arange(trait.size)) * 2 / trait.size**0.5
        for trait in proposal.evidence.attributes.traits
    ]
    design, answers = np.hstack(marks, dtype=float), proposal.evidence.behaviour.answers
    fold_of = np.random.default_rng(0).permutation(len(answers)) % 5
    penalties, errors = np.array([10, 30, 100, 300, 1000, 3000, np.inf]), np.zeros(7)
    for verdicts, fold in product(answers.T, range(5)):
        seen, held = (np.isfinite(verdicts) & part for part in (fold_of != fold, fold_of == fold))
        if seen.any():
            average, centre = verdicts[seen].mean(), design[seen].mean(0)
            known = design[seen] - centre
            spreads, axes = np.linalg.eigh(known.T @ known)
            weights = axes.T @ known.T @ (verdicts[seen] - average) / (spreads + penalties[:, None])
            errors += ((average + weights @ ((design[held] - centre) @ axes).T - verdicts[held]) ** 2).sum(1)
    return 1 - errors.min() / errors[-1]


def accuracy(data: Path) -> str:
    small, dining, survey = data / "ml-100k", data / "restaurants", data / "young-people" / "responses.csv"
    genres = [line.split("|")[0] for line in (small / "u.genre").read_text().split()]
    proposals = {
        "ml-100k": learn(
            *(small / name for name in ("u.user", "u.data", "u.item")),
            user_columns=["user", "age", "gender", "job", "zip"],
            item_columns=["item", "name", "released", "video", "url", *genres],
        ),
        "ml-1m": learn(*movielens_1m(data)),
        "young-people": learn(survey, survey),
        "restaurants": learn(
            *(dining / name for name in ("userprofile.csv", "rating_final.csv", "geoplaces2.csv")),
            user_joins=[dining / "usercuisine.csv"],
            item_joins=[dining / "chefmozcuisine.csv"],
        ),
    }
    rows = []
    for name, proposal in proposals.items():
        held = validate(proposal)
        warnings = sum(each.severity != "note" for each in findings(proposal.load()))
        verdict = ("met" if held.gain > 0 else "missed") if proposal.has_signal else "no signal found"
        sizes = (
            f"{proposal.evidence.user_count:,}",
            len(proposal.drafts),
            proposal.text().count("\n"),
            warnings,
        )
        gain = f"{held.gain:.2%} ± {held.gain_standard_error:.2%} ({verdict})"
        with threadpool_limits(1):
            ridge = f"{ridge_gain(proposal):.2%}"
        rows.append((name, *sizes, f"{held.average_error:.4f}", f"{held.error:.4f}", gain, ridge))
    headers = ("data", "users", "stereotypes", "lines", "warnings", "average's error", "beliefs' error")
    return table((*headers, "gain, target above 0", "ridge's gain"), rows)


def recovery() -> str:
    strangers, rows = planted(2000, seed=1000)[0], []
    meant = {frozenset(trigger.split(" and ")) for trigger in PLANTED}
    for users in (300, 1000, 3000):
        exact, errors = 0, []
        for seed in range(10, 15):
            proposal = learn(*planted(users, seed))
            exact += len(meant & {frozenset(each.region.trigger.split(" and ")) for each in proposal.groups})
            beliefs = proposal.load().infer_many(strangers).select(f"genre.{genre}" for genre in GENRES)
            errors.append(np.abs(beliefs.to_numpy() - expected_beliefs(strangers)).mean())
        alarms = sum(learn(*planted(users, seed, followers=0)).has_signal for seed in range(100, 130))
        rows.append(
            (f"{users:,}", f"{exact} of {5 * len(meant)}", f"{np.mean(errors):.3f}", f"{alarms} of 30")
        )
    return table(("users", "triggers found exactly", "mean error of a belief", "false alarms"), rows)


def tenfold(users: pl.DataFrame, ratings: pl.DataFrame, items: pl.DataFrame) -> tuple[pl.DataFrame, ...]:
    def copied(frame: pl.DataFrame) -> pl.DataFrame:
        return pl.concat(
            [frame.with_columns(pl.col("user") + f"-{copy}") for copy in range(10)], rechunk=True
        )

    return copied(users), grundy.read_ratings(copied(ratings)), items


def speed(data: Path) -> str:
    from implicit.als import AlternatingLeastSquares

    tables = movielens_1m(data)
    codes = [tables[1][column].rank("dense").to_numpy() - 1 for column in ("user", "item")]
    matrix = sparse.csr_matrix((tables[1]["rating"].to_numpy().astype(np.float32), codes))

    def als() -> None:
        with threadpool_limits(1, "blas"):  # as implicit advises; it uses both cores itself
            AlternatingLeastSquares(factors=50, iterations=15).fit(matrix, show_progress=False)

    larger = tenfold(*tables)
    jobs = {"als": als, "learn": lambda: learn(*tables).text(), "tenfold": lambda: learn(*larger).text()}
    best = side_by_side(jobs, rounds=3)
    lead, growth = best["als"] / best["learn"], best["tenfold"] / best["learn"]
    row = (
        *(
            duration(best["als"]),
            duration(best["learn"]),
            f"{lead:.1f}× ({'met' if lead >= 1 else 'missed'})",
        ),
        *(duration(best["tenfold"]), f"{growth:.1f}× ({'met' if growth <= 10 else 'missed'})"),
    )
    return table(("ALS", "`learn`", "lead, target 1×", "ten times the data", "growth, target 10×"), [row])


def measure(data: Path) -> Iterator[tuple[str, str]]:
    yield "accuracy", accuracy(data)
    yield "recovery", recovery()
    yield "speed", speed(data)
