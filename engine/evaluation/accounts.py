"""Verstrepen and Goethals' experiment: merge users into accounts, and see whom the account's list serves."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
from pydantic import Field

from ..cf.accounts.damib import AccountMethod
from ..cf.accounts.subsets import Similarities, explain
from ..cf.base import AnyRecommender
from ..cf.config import Count, TableOption
from ..cf.methods import fit
from ..cf.neighbours.ib import ItemBased
from ..errors import InputError
from ..metrics.accounts import identifiability, member_recall, served
from ..metrics.errors import mean
from ..numeric.arrays import Ints
from ..numeric.csr import CSR
from ..tables.interactions import Interactions
from ..tables.scale import Scale
from ..text import counted, listing, quote
from .comparisons import PersonScores
from .contenders import Contender, lists_for
from .experiment import Experiment, ProtocolSettings, described
from .holdout import HoldoutRun
from .members import MOST_MEMBERS, Grouping, at_random, by_similarity, from_table, merged, with_hidden_likes
from .report import Measure, Report
from .splits import is_like, leave_one_out, restricted

EACH = 5  # items for each member
METHODS = ["popular", "ib", "ib-cover", "damib-cover:p=0.5", "damib-cover:p=0.75", "household"]
MEASURES = [
    Measure("recall", "recall"),
    Measure("rec0", "rec0", "lower"),
    Measure("ident", "ident"),
    Measure("ident1", "ident = 1"),
    Measure("length", "likes named", None, 1),
    Measure("hit_rate", f"HR@{EACH}"),
    Measure("served", "served"),
]


Size = Annotated[int, Field(ge=1, le=MOST_MEMBERS)]


class AccountsSettings(ProtocolSettings):
    sizes: Annotated[tuple[Size, ...], Field(min_length=1)] = (1, 2, 3, 4)
    similar: bool = False  # merge similar users, and not random ones
    members: TableOption = None  # real accounts, in place of the sizes
    min_fans: Count = 1  # leave out the items that fewer users like


SETTINGS = AccountsSettings


def usual_methods(interactions: Interactions) -> list[str]:
    return METHODS


def run(experiment: Experiment, settings: AccountsSettings) -> Report:
    if settings.half_life is not None:
        raise InputError("the experiment on accounts has likes without times, so no half-life", "half_life")
    likes, report = likes_of(experiment.interactions, settings.min_fans), _empty_report(settings)
    report.notes.append(described(likes))
    groupings = _groupings(likes, settings, report.notes.append)
    own_lists = _own_lists(likes, experiment.common, report.notes.append)
    unshared = 1 in settings.sizes and np.diff(likes.histories.starts).max() > 1
    rounds = 2 * len(groupings) + settings.runs * int(unshared)
    scores = PersonScores("the share served is", len(likes.users))
    largest = max(size for _, grouping in groupings for size in grouping)
    for seed, grouping in groupings:
        accounts, account_of = merged(likes, grouping)
        for label, model in experiment.models(accounts, rounds):
            for size, members in grouping.items():
                report.add(label, _judged(model, account_of[members[:, 0]], members, likes, own_lists), size)
        accounts, account_of, hidden = with_hidden_likes(likes, grouping, seed)
        for label, model in experiment.models(accounts, rounds):
            for size, members in grouping.items():
                lists = lists_for(model, account_of[members[:, 0]], EACH * size, likes.items)
                report.add(label, {"served": mean(found := served(lists, members, hidden))}, size)
                if size == largest:
                    scores.add(label, members[hidden.lengths[members] > 0], found)
    report.conclusions = scores.best_against_popular(f"serves accounts of {largest}")
    for split in leave_one_out(likes, settings.runs, settings.seed) if unshared else ():
        trial = HoldoutRun(likes, split)
        for label, model in experiment.models(trial.training, rounds):
            report.add(label, {"hit_rate": trial.ranking(model, EACH)["hit_rate"]}, 1)
    return report


def _empty_report(settings: AccountsSettings) -> Report:
    real, seeds = settings.members is not None, counted(settings.runs, "seed")
    whose = " of similar users" if settings.similar and not real else ""
    title = (
        f"{'Real' if real else 'Synthetic'} shared accounts{whose}: mean ± standard deviation over {seeds}"
    )
    return Report(
        "accounts",
        title,
        settings.model_dump(exclude={"sizes", "similar"} if real else None),
        MEASURES,
        "members",
    )


def _own_lists(likes: Interactions, common: Mapping[str, object], note: Callable[[str], None]) -> Ints:
    """top5(u): what `ib` gives each user before any are merged."""
    alone = fit("ib", likes, **Contender.parse("ib", common).options)
    lists = lists_for(alone, np.arange(len(likes.users)), EACH, likes.items)
    if unserved := int((lists[:, 0] < 0).sum()):
        note(f"Even alone, ib has nothing for {counted(unserved, 'user')}: they count in every rec0.")
    return lists


def likes_of(interactions: Interactions, min_fans: int = 1) -> Interactions:
    """Only the likes, and only of the items that have so many."""
    liked, items = is_like(interactions), interactions.histories.items
    kept = liked & (np.bincount(items[liked], minlength=len(interactions.items)) >= min_fans)[items]
    if not kept.any():
        raise InputError(f"no item is liked by {counted(min_fans, 'user')}", "min_fans")
    likes = restricted(interactions, kept)
    plain = likes.histories._replace(ratings=np.ones_like(likes.histories.ratings))
    return replace(likes, histories=plain, scale=Scale(), rated=False, days=None)


def _groupings(
    likes: Interactions, settings: AccountsSettings, note: Callable[[str], None]
) -> list[tuple[int, Grouping]]:
    """Each with its seed. Real accounts and accounts of one are the same under all, so they are run once."""
    if settings.members is None:
        group = partial(by_similarity, likes) if settings.similar else partial(at_random, len(likes.users))
        return [
            (seed, group(size, seed))
            for size in sorted(set(settings.sizes))
            for seed in range(settings.seed, settings.seed + (settings.runs if size > 1 else 1))
        ]
    grouping, unknown = from_table(settings.members, likes.users)
    if unknown:
        names = listing(map(quote, unknown), most=6)
        note(f"Left out for lack of likes: {counted(len(unknown), 'member')} ({names}).")
    return [(settings.seed, grouping)]


def _judged(
    model: AnyRecommender, accounts: Ints, members: Ints, likes: Interactions, own_lists: Ints
) -> dict[str, float]:
    lists, subsets = _explained(model, accounts, EACH * members.shape[1], likes)
    recalls = member_recall(lists, members, own_lists)
    found = {"recall": mean(recalls), "rec0": mean(recalls == 0)}
    if subsets is None:
        return found
    pooled, lengths = model.known.take(accounts).rated(), subsets.lengths[subsets.lengths > 0]
    idents = identifiability(subsets, members, pooled, likes.histories.rated())
    return found | {"ident": mean(idents), "ident1": mean(idents[lengths > 1] == 1), "length": mean(lengths)}


def _explained(model: AnyRecommender, accounts: Ints, n: int, likes: Interactions) -> tuple[Ints, CSR | None]:
    """The lists and, from a method on `ib`'s neighbours, the likes that explain each place."""
    histories = model.known.take(accounts)
    if isinstance(model, AccountMethod):
        picks = model.explained_lists(histories, n, model.allowed())
        return picks.codes, picks.subsets
    lists = lists_for(model, accounts, n, likes.items)
    if isinstance(model, ItemBased):
        return lists, explain(
            Similarities.of(model.neighbours), histories.liked(model.like), lists, 0
        ).subsets
    return lists, None
