"""One fold of users who are new to an advisor that has learned from all the others."""

from collections.abc import Iterator
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..advice.batches import in_blocks, in_order
from ..advice.blend import Blend
from ..advice.ranking import rank
from ..advice.requests import Requests
from ..api.knowledge_base import KnowledgeBase, load
from ..authoring.learn.learning import learn
from ..errors import InputError
from ..numeric.arrays import Ints
from ..numeric.csr import CSR
from ..numeric.topn import top_n
from ..tables.ids import codes_in
from ..tables.interactions import Interactions
from ..text import counted
from .splits import restricted

#: The sources to compare the advisor with, each with a weight of 1. Two are corrections to popularity.
PANELS = {
    "popular": ("popular",),
    "stereotypes": ("stereotypes", "person"),
    "peers": ("peers", "popular"),
    "cf": ("cf", "popular"),
    "content": ("content",),
}


class Told(NamedTuple):
    people: Ints  # codes of the interactions' users
    answers: CSR  # their ratings of the interactions' items; NaN for "don't know it"


def folds_of_users(
    interactions: Interactions, users: Any, items: Any, knowledge: Any, runs: int, seed: int
) -> Iterator["Newcomers"]:
    if not 2 <= runs <= len(interactions.users):
        sizes = f"{counted(len(interactions.users), 'user')} cannot be split into {counted(runs, 'fold')}"
        raise InputError(sizes, "runs")
    rng = np.random.default_rng(seed)
    dealt, known = rng.permutation(len(interactions.users)) % runs, interactions.histories.rated()
    ratings = pl.DataFrame(
        {
            "user": interactions.users.series.gather(known.row_indices()),
            "item": interactions.items.series.gather(known.columns),
            "rating": known.values.astype(float),
        }
    )
    written = knowledge if isinstance(knowledge, KnowledgeBase | None) else load(knowledge)
    for fold in range(runs):
        taught = dealt[known.row_indices()] != fold
        tables: dict[str, Any] = {"users": users, "ratings": ratings.filter(taught), "items": items}
        tables["scale"] = interactions.scale
        kb = written.with_tables(**tables) if written else learn(**tables).load()
        yield Newcomers(
            interactions, restricted(interactions, taught), kb, np.flatnonzero(dealt == fold), rng
        )


class Newcomers:
    def __init__(
        self,
        interactions: Interactions,
        training: Interactions,
        kb: KnowledgeBase,
        people: Ints,
        rng: np.random.Generator,
    ) -> None:
        self.interactions, self.training, self.kb = interactions, training, kb
        known = interactions.histories.rated()
        liked = known.where(known.values >= np.float32(interactions.like))
        self.people = people[liked.lengths[people] > 0]
        self.known, self.liked = known, liked
        #: For each like, its turn to be told, within its user's.
        order = np.lexsort((rng.random(len(liked.columns)), liked.row_indices()))
        self.turns = np.argsort(order) - liked.starts[liked.row_indices()]

    def with_knowledge(self, kb: KnowledgeBase) -> "Newcomers":
        """The same people, who tell the same likes, before another advisor."""
        other = copy(self)
        other.kb = kb
        return other

    def telling(self, likes: int) -> Told:
        """Those who have more likes than that tell so many, drawn at random."""
        people = self.people[self.liked.lengths[self.people] > likes]
        return Told(people, self.liked.where(self.turns < likes).take(people))

    def interviewed(self, questions: int) -> Told:
        """Each answers from their ratings, and does not know what they did not rate."""
        names, codes, advisor = self.interactions.items.names, self.interactions.items.codes, self.kb.advisor
        rows = []
        for person in self.people.tolist():
            items, ratings = self.known.row(person)
            own = dict(zip(map(names.__getitem__, items.tolist()), ratings.tolist(), strict=True))
            history: dict[str, float | None] = {}
            for _ in range(questions):
                if (item := advisor.next_item(self._profiles[person] | {"history": history})) is not None:
                    history[item] = own.get(item)
            rows.append(
                sorted(
                    (codes[item], np.nan if rating is None else rating)
                    for item, rating in history.items()
                    if item in codes
                )
            )
        starts, pairs = (
            np.cumsum([0, *map(len, rows)]),
            np.array([pair for row in rows for pair in row]).reshape(-1, 2),
        )
        return Told(self.people, CSR(starts, pairs[:, 0].astype(np.uint32), pairs[:, 1].astype(np.float32)))

    @cached_property
    def _profiles(self) -> dict[int, dict[str, Any]]:
        names, users = self.interactions.users.names, self.kb.users
        found = {person: users.find(names[person]) or {} for person in self.people.tolist()}
        return {
            person: {key: each for key, each in told.items() if key not in ("user", "history")}
            for person, told in found.items()
        }

    def truth(self, told: Told) -> CSR:
        """Their likes, less those that were told."""
        liked = self.liked.take(told.people)
        return liked.where(told.answers.find(liked.row_indices(), liked.columns) < 0)

    def lists(self, told: Told, n: int, sources_too: bool = True) -> Iterator[tuple[str, Ints]]:
        """The lists of the advisor, and of each of its sources that speaks, in the interactions' codes."""
        kb, names = self.kb, self.interactions.items.names
        histories = {
            row: {
                names[item]: None if np.isnan(rating) else rating
                for item, rating in zip(*(each.tolist() for each in told.answers.row(row)), strict=True)
            }
            for row in range(len(told.people))
        }
        people = replace(
            kb.people([self._profiles[person] for person in told.people.tolist()]), histories=histories
        )

        def listed(requests: Requests) -> dict[str, Ints]:
            blend = Blend(kb.advice, requests)
            return {"advisor": rank(blend, n).items} | {
                label: _list_of(sources, blend, n) for label, sources in PANELS.items() if sources_too
            }

        blocks = in_blocks(kb.advice, people, kb.compiled, listed)
        codes = np.append(codes_in(self.interactions.items.series, pl.Series(kb.advice.items.ids)), -1)
        for label in blocks[0][1]:
            yield label, codes[in_order([(rows, block[label]) for rows, block in blocks])]


def _list_of(sources: tuple[str, ...], blend: Blend, n: int) -> Ints:
    """Empty if the first of the sources has nothing to say."""
    ensemble, scores = blend.model.ensemble, np.where(blend.open, np.float32(0), -np.inf)
    if not blend.decision.choices[sources[0]].basis:
        scores[:] = -np.inf
        sources = ()
    for source in map(ensemble.sources.__getitem__, sources):
        for unrated, items in enumerate(blend.ranges):
            weights = [term.plain * (not unrated or term.unrated > 0) for term in source.terms]
            if any(weights) and items.start < items.stop:
                scores[:, items] += source.score(blend.queries, np.array(weights), items)
    return top_n(scores, min(n, scores.shape[1]))[0]
