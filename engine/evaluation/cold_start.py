"""The experiment on newcomers: how good is the advice at each length of history?

Users are dealt into folds. For each fold, stereotypes and methods are learned from the other users alone.
A newcomer tells some of their likes, or answers the interview, and the list is judged by their other likes.
"""

import os
from collections.abc import Iterator, Sequence
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..api.knowledge_base import KnowledgeBase
from ..authoring.lists import without_tastes
from ..authoring.sources import KnowledgeSource, as_knowledge_base, home_of
from ..cf.base import AnyRecommender
from ..cf.config import TableOption
from ..cf.methods import METHODS
from ..errors import InputError
from ..metrics.ranking import Hits
from ..numeric.arrays import Ints
from ..numeric.csr import CSR
from ..tables.interactions import Histories, Interactions
from ..text import counted
from .comparisons import POPULAR, Conclusion, PersonScores
from .contenders import lists_from
from .experiment import Experiment, ProtocolSettings, described
from .newcomers import PANELS, Newcomers, Told, folds_of_users
from .report import Measure, Report

ADVISOR, NO_KNOWLEDGE = "advisor", "no knowledge"


class ColdStartSettings(ProtocolSettings):
    users: TableOption = None
    knowledge: TableOption = None  # one knowledge base or a list; without any, each fold learns its own
    likes: tuple[Annotated[int, Field(ge=0, le=10_000)], ...] = (0, 1, 3, 5, 10, 50)
    questions: Annotated[int, Field(ge=0, le=50)] = 5
    n: Annotated[int, Field(ge=1, le=1000)] = 10


SETTINGS = ColdStartSettings


def usual_methods(interactions: Interactions) -> list[str]:
    return ["ib", "lsa"]


def run(experiment: Experiment, settings: ColdStartSettings) -> Report:
    interactions, n = experiment.interactions, settings.n
    if settings.users is None and not settings.knowledge:
        raise InputError("the cold start needs --users to learn stereotypes from, or --knowledge", "users")
    if settings.like is not None or settings.half_life is not None:
        raise InputError("the advisor takes its likes from the scale, and has no half-life", "like")
    asked = counted(settings.questions, "question")
    measures = [
        Measure("ndcg", f"nDCG@{n}"),
        Measure("gain", "× popular"),
        Measure("interview", f"nDCG@{n}, {asked}", None),
        Measure("interview_gain", f"× popular, {asked}", None),
    ]
    title = f"Newcomers: mean ± standard deviation over {counted(settings.runs, 'fold')} of users"
    report = Report(
        "cold-start", title, settings.model_dump(), measures, "known likes", [described(interactions)]
    )
    bases, fewest = _named(settings.knowledge), min(settings.likes, default=0)
    scores = PersonScores(f"nDCG@{n}", len(interactions.users))
    labels = list(bases) if len(bases) > 1 else [ADVISOR]
    dealt = (
        folds_of_users(interactions, settings.users, experiment.items, kb, settings.runs, settings.seed)
        for kb in bases.values()
    )
    for folds in zip(*dealt, strict=True):  # one seed gives each the same people, who tell the same likes
        for name, label, fold in zip(bases, labels, folds, strict=True):
            is_first, trials = fold is folds[0], list(_trials(fold, settings))
            results = [dict(fold.lists(told, n)) for _, _, told in trials]
            for method, model in experiment.models(fold.training, settings.runs) if is_first else ():
                for result, (_, _, told) in zip(results, trials, strict=True):
                    result[method if method not in PANELS else f"{method} (method)"] = _lists(
                        model, interactions, told, n
                    )
            for result, (key, likes, told) in zip(results, trials, strict=True):
                result, truth = {label: result.pop(ADVISOR), **result}, fold.truth(told)
                if (key, likes) == ("ndcg", fewest):
                    bare = fold.with_knowledge(without_tastes(fold.kb))
                    result[NO_KNOWLEDGE] = dict(bare.lists(told, n, sources_too=False))[ADVISOR]
                    for whose, own in ((name, label), (f"{name}: {NO_KNOWLEDGE}", NO_KNOWLEDGE)):
                        scores.add(whose, told.people, Hits.of(result[own], truth).ndcgs())
                _record(report, key, likes, result, truth, list(result) if is_first else [label])
    if not report.measures:
        raise InputError("nothing can be measured: no newcomer has a like that is left to find")
    report.conclusions = _conclusions(scores, list(bases), fewest)
    return report


def _named(knowledge: KnowledgeSource | Sequence[KnowledgeSource] | None) -> dict[str, KnowledgeBase | None]:
    """Each knowledge base under its name; where names repeat, under its path or its number."""
    sources = [knowledge] if isinstance(knowledge, str | os.PathLike | KnowledgeBase) else knowledge or []
    bases = list(map(as_knowledge_base, sources))
    namings = [kb.name for kb in bases], [str(home_of(kb)) for kb in bases]
    numbered = [f"{kb.name} {number}" for number, kb in enumerate(bases, 1)]
    names = next((each for each in namings if len(set(each) - {*PANELS, *METHODS}) == len(bases)), numbered)
    return dict(zip(names, bases, strict=True)) or {"learned knowledge": None}


def _conclusions(scores: PersonScores, names: list[str], likes: int) -> list[Conclusion]:
    """The best against having none, and against the next best; then each of the others against none."""
    ranked = scores.ranked(names)
    whom = "newcomers" + f" who tell {counted(likes, 'like')}" * bool(likes)
    against_none = [
        scores.compare(
            name, f"{name}: {NO_KNOWLEDGE}", f"For {whom}, {name} recommends", "having no knowledge"
        )
        for name in ranked
    ]
    if len(ranked) > 1:
        against_none.insert(
            1, scores.compare(ranked[0], ranked[1], "It recommends", f"{ranked[1]}, the next best")
        )
    return against_none


def _trials(fold: Newcomers, settings: ColdStartSettings) -> Iterator[tuple[str, int, Told]]:
    for likes in sorted(set(settings.likes)):
        if len((told := fold.telling(likes)).people):
            yield "ndcg", likes, told
    if settings.questions and len((told := fold.interviewed(settings.questions)).people):
        yield "interview", 0, told


def _lists(model: AnyRecommender, interactions: Interactions, told: Told, n: int) -> Ints:
    """A method is given the ratings among what was told. What was asked about in vain leaves its list."""
    answers, longest = told.answers, int(np.diff(told.answers.starts).max(initial=0))
    codes = model.items.find(interactions.items.series)[answers.columns]
    known = answers._replace(columns=codes).where((codes >= 0) & ~np.isnan(answers.values))
    histories = Histories.of(*known)
    lists = lists_from(model, histories, n + longest, interactions.items)
    stale = answers.find(np.arange(len(lists))[:, None], lists) >= 0
    return np.take_along_axis(np.where(stale, -1, lists), np.argsort(stale, axis=1, kind="stable"), 1)[:, :n]


def _record(
    report: Report, key: str, likes: int, lists: dict[str, Any], truth: CSR, shown: list[str]
) -> None:
    scores = {label: Hits.of(each, truth).ndcg() for label, each in lists.items() if (each >= 0).any()}
    gain = "gain" if key == "ndcg" else "interview_gain"
    baseline = scores.get(POPULAR)
    for label in filter(scores.__contains__, shown):
        report.add(label, {key: scores[label], gain: scores[label] / baseline if baseline else np.nan}, likes)
