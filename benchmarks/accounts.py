"""Shared accounts on public data: who gets a hidden like, and the experiment of the paper."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import grundy
from grundy.cf.accounts.household import Household
from grundy.evaluation.accounts import EACH, METHODS, likes_of
from grundy.evaluation.contenders import contenders, fitted, lists_for
from grundy.evaluation.members import Grouping, at_random, by_similarity, merged, with_hidden_likes
from grundy.evaluation.plots import save_plot
from grundy.evaluation.splits import restricted
from grundy.metrics.accounts import served
from grundy.tables.interactions import Interactions

from .timing import table

PAGES = Path(__file__).parent.parent / "docs" / "benchmarks"
SETS = {  # the file, and the fewest fans an item must have
    "lastfm": ("lastfm/user_artists.dat", 5),
    "lastfm-whole": ("lastfm/user_artists.dat", 1),
    "ml-100k": ("ml-100k/u.data", 1),
    "filmtrust": ("filmtrust/ratings.csv", 1),
    "books": ("books/ratings.csv", 1),
    "ml-1m": ("ml-1m/ratings.dat", 1),
    "coat": ("coat/ratings.csv", 1),
    "south-tyrol": ("south-tyrol/ratings.csv", 1),
    "book-crossing": ("book-crossing/BX-Book-Ratings.csv", 1),
}
SERVED_SETS = "lastfm", "ml-100k", "filmtrust", "books", "ml-1m", "coat", "south-tyrol"
TASTE_SETS = "lastfm", "ml-100k", "filmtrust", "books", "ml-1m"
PAPER_SETS = "lastfm", "lastfm-whole", "ml-1m", "book-crossing"
# Each way to share a list, and the list that it starts from.
PLAIN = {"household": "ib", "ease:shared=true": "ease", "advisor, shared": "advisor"}
MEMBERS = 3500  # seeds are added until about so many are judged
NEW_USERS = 300
EMPTY_KNOWLEDGE = "version: 1\nname: empty\nstereotypes: {anyone: {}}\n"


def measure(data: Path) -> Iterator[tuple[str, str]]:
    likes = {name: likes_of(Interactions.read(data / SETS[name][0]), SETS[name][1]) for name in SERVED_SETS}
    yield "served", served_table(likes)
    yield "tastes", tastes_table(likes)
    for name in PAPER_SETS:
        methods = [*METHODS, *["household:p=0.75"] * (name == "lastfm")]
        report = grundy.evaluate(data / SETS[name][0], methods, "accounts", min_fans=SETS[name][1])
        report.title = f"{name}. {report.title}"
        report.known_measures = [each for each in report.known_measures if each.key != "served"]
        save_plot(report, PAGES / f"accounts-{name}.png")
        yield name, f"{' '.join(report.notes)}\n\n{table(*report.table())}"


def grouped(likes: Interactions, similar: bool, size: int, seed: int) -> Grouping:
    return by_similarity(likes, size, seed) if similar else at_random(len(likes.users), size, seed)


def served_table(likes: dict[str, Interactions]) -> str:
    labels = [label for shared, plain in PLAIN.items() for label in (plain, shared)]
    rows = [
        [
            name,
            f"{size} {'similar' if similar else 'random'}",
            *served_row(likes[name], similar, size, labels),
        ]
        for name in likes
        for similar, size in ((False, 2), (False, 3), (True, 2))
    ]
    return table(
        ["data", "members", *(label if "advisor" in label else f"`{label}`" for label in labels)], rows
    )


def served_row(likes: Interactions, similar: bool, size: int, labels: list[str]) -> Iterator[str]:
    """Percentages. A shared list also has its gain, with the standard error of the paired difference."""
    found: dict[str, list[bool]] = {label: [] for label in labels}
    for seed in range(ceil(MEMBERS / len(likes.users))):
        grouping = grouped(likes, similar, size, seed)
        accounts, account_of, hidden = with_hidden_likes(likes, grouping, seed)
        members = grouping[size][hidden.lengths[grouping[size]].any(axis=1)]
        for label, model in fitted(contenders(labels[:-2], {}), accounts):
            lists = lists_for(model, account_of[members[:, 0]], EACH * size, likes.items)
            found[label].extend(served(lists, members, hidden))
        for label, lists in zip(
            labels[-2:], advisor_lists(accounts, account_of[members[:, 0]], size), strict=True
        ):
            found[label].extend(served(lists, members, hidden))
    for label in labels:
        gains = 100 * np.subtract(found[label], found[PLAIN.get(label, label)], dtype=float)
        gain = f" ({gains.mean():+.1f} ±{gains.std() / len(gains) ** 0.5:.1f})" if label in PLAIN else ""
        yield f"{100 * np.mean(found[label]):.1f}{gain}"


def advisor_lists(accounts: Interactions, asked: np.ndarray, size: int) -> Iterator[np.ndarray]:
    """Without and with `shared: true`. The advisor has the accounts' likes, and no stereotypes."""
    likes = accounts.histories.rated()
    users, items = accounts.users.series, accounts.items.series
    ratings = pl.DataFrame([users.gather(likes.row_indices()), items.gather(likes.columns)])
    with TemporaryDirectory() as folder:
        (path := Path(folder, "empty.yaml")).write_text(EMPTY_KNOWLEDGE)
        advisor = grundy.Advisor(grundy.load(path), ratings=ratings)
    for shared in False, True:
        people = [{"user": user, "shared": shared} for user in users.gather(asked)]
        found = advisor.recommend_many(people, EACH * size).with_columns(
            rank=pl.int_range(pl.len()).over("row")
        )
        lists = np.full((len(asked), EACH * size), -1)
        lists[found["row"], found["rank"]] = accounts.items.find(found["item"])
        yield lists


def tastes_table(likes: dict[str, Interactions]) -> str:
    rows = []
    for name in TASTE_SETS:
        rated = likes[name].histories.rated()
        new = np.random.default_rng(0).permutation(np.flatnonzero(rated.lengths >= 5))[:NEW_USERS]
        is_new = np.isin(rated.row_indices(), new)
        model, others = (
            grundy.fit("household", restricted(likes[name], ~is_new)),
            restricted(likes[name], is_new),
        )
        groupings = (grouped(others, *each, 0) for each in ((False, 1), (False, 2), (True, 2)))
        rows.append([name, *(f"{split_share(model, others, grouping):.0%}" for grouping in groupings)])
    return table(["data", "one person", "two at random", "two similar"], rows)


def split_share(model: Household, likes: Interactions, grouping: Grouping) -> float:
    """Of the accounts, the share with more than one taste."""
    (accounts, account_of), [members] = merged(likes, grouping), grouping.values()
    histories = (accounts.histories.rated().row(account)[0] for account in account_of[members[:, 0]])
    known = (
        [item for item in likes.items.series.gather(codes) if item in model.items.codes]
        for codes in histories
    )
    return float(np.mean([len(model.tastes(history)) > 1 for history in known]))
