"""grundy learn: held-out error on public and synthetic data, and its time beside implicit's ALS."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from grundy.authoring.check import check
from grundy.authoring.learn.learning import learn
from grundy.authoring.learn.proposal import LearnedKnowledge

from .million import als, movielens_1m, tenfold
from .planted import GENRES, PLANTED, expected_beliefs, planted
from .timing import duration, side_by_side, table


def ridge_gain(proposal: LearnedKnowledge) -> float:
    """What a ridge regression on every attribute gains, at the penalty that suits the held-out users best."""
    marks = [
        (trait.bins[:, None] == np.arange(trait.size))
        if trait.kind != "number"
        else (trait.bins[:, None] >= np.arange(trait.size)) * 2 / trait.size**0.5
        for trait in proposal.data.attributes.features
    ]
    design, answers = np.hstack(marks, dtype=float), proposal.data.behaviour.with_unknowns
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
        held = proposal.validate(5).comparison
        warnings = sum(each.severity != "note" for each in check(proposal.load()).findings)
        verdict = ("met" if held.gain > 0 else "missed") if proposal.has_signal else "no signal found"
        sizes = (
            f"{proposal.data.user_count:,}",
            len(proposal.stereotypes),
            proposal.text().count("\n"),
            warnings,
        )
        gain = f"{held.gain:.2%} ± {held.standard_error:.2%} ({verdict})"
        with threadpool_limits(1):
            ridge = f"{ridge_gain(proposal):.2%}"
        rows.append((name, *sizes, f"{held.baseline:.4f}", f"{held.score:.4f}", gain, ridge))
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


def speed(data: Path) -> str:
    tables = movielens_1m(data)
    larger = tenfold(*tables)
    jobs = {
        "als": als(tables[1]),
        "learn": lambda: learn(*tables).text(),
        "tenfold": lambda: learn(*larger).text(),
    }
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
