"""The time of `damib-cover` and `household`, beside plain NumPy and implicit."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

import grundy
from grundy.evaluation.accounts import likes_of
from grundy.evaluation.members import at_random, merged
from grundy.tables.interactions import Interactions

from .accounts_numpy import damib_cover
from .cf_peers import implicit_model
from .timing import duration, side_by_side, table

OURS = "damib-cover", "household"


def pairs(path: Path) -> Interactions:
    likes = likes_of(Interactions.read(path))
    return merged(likes, at_random(len(likes.users), 2, seed=0))[0]


def by_numpy(model, similarities: np.ndarray, lists: list[list[int]]) -> None:
    """Fill `lists` for all accounts."""
    likes = model.known.rated()
    found = (damib_cover(similarities, likes.row(row)[0], 10, model.p) for row in range(likes.height))
    lists[:] = [[item for item, _ in each] for each in found]


def verdict(met: bool) -> str:
    return "met" if met else "**missed**"


def all_accounts(accounts: Interactions) -> str:
    models = {name: grundy.fit(name, accounts) for name in OURS}
    matrix = csr_matrix(accounts.histories.rated().to_scipy(len(accounts.items)), dtype=np.float64)
    jobs = {
        name: partial(each.explained_lists, each.known, 10, each.allowed()) for name, each in models.items()
    }
    theirs = partial(implicit_model(matrix).recommend, np.arange(matrix.shape[0]), matrix, N=10)
    for job in jobs.values():
        job()  # compiles
    model, lists = models["damib-cover"], []
    plain = partial(by_numpy, model, model.neighbours.to_scipy(len(model.items)).toarray(), lists)
    times = side_by_side(jobs | {"implicit": theirs, "NumPy": plain}, 2)
    ours = model.top(model.known, 10, model.allowed())[0].tolist()
    agreement = np.mean([own == other for own, other in zip(ours, lists, strict=True)])
    rows = []
    for slower, faster, sign, bar in [
        ("NumPy", "damib-cover", "≥", 20),
        ("damib-cover", "implicit", "≤", 2),
        ("household", "damib-cover", "≤", 5),
    ]:
        ratio = times[slower] / times[faster]
        sides = [f"{name}: {duration(times[name])}" for name in (slower, faster)]
        rows.append(
            [*sides, f"{ratio:.2f}", f"{sign} {bar}", verdict(ratio >= bar if sign == "≥" else ratio <= bar)]
        )
    same = (
        f"NumPy and `damib-cover` give the same list for {agreement:.2%} of the {matrix.shape[0]:,} accounts."
    )
    return f"{table(['time of', 'over time of', 'ratio', 'target', ''], rows)}\n\n{same}"


def one_account(accounts: Interactions) -> str:
    models, rng, rows = {name: grundy.fit(name, accounts) for name in OURS}, np.random.default_rng(0), []
    for size in (5, 100, 5000):
        history = rng.choice(accounts.items.names, size, replace=False).tolist()
        times = side_by_side({name: partial(each.recommend, history) for name, each in models.items()}, 20)
        rows.append([f"{size:,}", *map(duration, times.values())])
    return table(["likes", *(f"`{name}`" for name in OURS)], rows)


def measure(data: Path) -> Iterator[tuple[str, str]]:
    warnings.simplefilter("ignore")  # implicit's advice on sparse formats
    yield "all", all_accounts(pairs(data / "ml-1m" / "ratings.dat"))
    yield "one", one_account(pairs(data / "lastfm" / "user_artists.dat"))
