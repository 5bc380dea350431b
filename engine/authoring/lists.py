"""The lists of items that people are offered, and how good they are for people the advisor has not seen."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..advice.batches import lists_for
from ..api.knowledge_base import KnowledgeBase
from ..frames.hierarchy import reachable
from ..inference.people import People
from ..metrics.ranking import Hits
from ..numeric.arrays import Floats
from .cohorts import sample_rows
from .feedback import Feedback


@dataclass(frozen=True)
class ListSettings:
    #: The length of a list, as in `evaluate`.
    top: int = 10
    #: Each fold of people is judged by an advisor fitted on the others, and costs one fit.
    folds: int = 5
    #: So many people tell a gain of a few percent from chance. Where a fold holds as many, one fit is enough.
    max_people: int = 2_000
    #: Of the others, the advisor is fitted on so many: enough to know what is popular, in about a second.
    max_raters: int = 10_000


def top_items(kb: KnowledgeBase, people: People, top: int) -> list[list[str]]:
    """For each person, the ids of the items that they are offered, the best first."""
    lists = lists_for(kb.advice, people, kb.compiled, top, reasons=False).frame
    found = dict(lists.group_by("row").agg("item").rows())
    return [found.get(row, []) for row in range(len(people))]


def without_tastes(kb: KnowledgeBase) -> KnowledgeBase:
    """The rival called "no knowledge": the same tables, bans and requirements, and no other stereotype."""
    knowledge = kb.data.knowledge
    stereotypes = knowledge.stereotypes

    def guards(name: str) -> bool:
        lineage = reachable([name], lambda each: stereotypes[each].parents)
        return name in knowledge.fitted or any(stereotypes[each].forbids for each in lineage)

    bare = {
        name: replace(each, ratings=(), triggers=each.triggers if guards(name) else ())
        for name, each in stereotypes.items()
    }
    return KnowledgeBase(replace(kb.data, knowledge=replace(knowledge, stereotypes=bare)))


class NewcomerLists:
    """What versions of one knowledge base offer to people of whom they know only the attributes."""

    def __init__(self, kb: KnowledgeBase) -> None:
        read = None if "fitted" in kb.data.given else kb.data.ratings()
        self.ratings: pl.DataFrame | None = None
        if read:
            self.ratings, self.scale = read.latest(), read.scale
            raters = self.ratings["user"].unique(maintain_order=True)
            raters = raters.gather(sample_rows(len(raters), ListSettings.max_raters))
            self.ratings = self.ratings.filter(pl.col("user").is_in(raters.implode()))

    def top_items(self, version: KnowledgeBase, people: People, top: int) -> list[list[str]]:
        """By an advisor that is fitted without these people's ratings."""
        if self.ratings is not None and people.ids is not None:
            others = self.ratings.filter(~pl.col("user").is_in(people.ids.implode()))
            version = KnowledgeBase(version.data.replacing(ratings=others, scale=self.scale))
        return top_items(version, replace(people, ids=None, histories={}), top)


def ndcgs(lists: list[list[str]], liked: list[set[str]], top: int) -> Floats:
    found = np.zeros((len(lists), top), bool)
    for hits, own, items in zip(found, liked, lists, strict=True):
        hits[: len(items)] = [item in own for item in items]
    return Hits(found, np.array(list(map(len, liked)))).ndcgs()


def held_out_ndcg(
    versions: Sequence[KnowledgeBase], feedback: Feedback, settings: ListSettings | None = None
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """How high each version puts the items that people liked, when it knows only their attributes.

    The versions share their tables. Returns the judged rows of `feedback.people`, and nDCG [version, person].
    """
    settings, liked = settings or ListSettings(), feedback.liked_items()
    judged = np.array(sorted(liked), np.int64)
    judged = judged[sample_rows(len(judged), settings.max_people)]
    newcomers = NewcomerLists(versions[0])
    folds = 1 if newcomers.ratings is None else -(-settings.folds * len(judged) // max(len(liked), 1))
    scores = np.zeros((len(versions), len(judged)))
    for fold in range(min(folds, len(judged))):
        rows = judged[fold::folds]
        for own, kb in zip(scores, versions, strict=True):
            lists = newcomers.top_items(kb, feedback.people.take(rows), settings.top)
            own[fold::folds] = ndcgs(lists, [liked[row] for row in rows.tolist()], settings.top)
    return judged, scores
