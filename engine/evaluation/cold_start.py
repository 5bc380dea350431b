"""The experiment on newcomers: how good is the advice at each length of history?

Users are dealt into folds. For each fold, stereotypes and methods are learned from the other users alone.
A newcomer tells some of their likes, or answers the interview, and the list is judged by their other likes.
"""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from ..cf.base import AnyRecommender
from ..cf.config import TableOption
from ..errors import InputError
from ..metrics.ranking import Hits
from ..numeric.csr import CSR
from ..tables.interactions import Histories, Interactions
from ..text import counted
from .contenders import lists_from
from .experiment import Experiment, ProtocolSettings, described
from .newcomers import PANELS, Newcomers, Told, folds_of_users
from .report import Measure, Report

BASELINE = "popular"


class ColdStartSettings(ProtocolSettings):
    users: TableOption = None
    knowledge: TableOption = None  # a knowledge base; without one, stereotypes are learned in each fold
    likes: tuple[Annotated[int, Field(ge=0, le=10_000)], ...] = (0, 1, 3, 5, 10, 50)
    questions: Annotated[int, Field(ge=0, le=50)] = 5
    n: Annotated[int, Field(ge=1, le=1000)] = 10


SETTINGS = ColdStartSettings


def usual_methods(interactions: Interactions) -> list[str]:
    return ["ib", "lsa"]


def run(experiment: Experiment, settings: ColdStartSettings) -> Report:
    interactions, n = experiment.interactions, settings.n
    if settings.users is None and settings.knowledge is None:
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
    folds = folds_of_users(
        interactions, settings.users, experiment.items, settings.knowledge, settings.runs, settings.seed
    )
    for fold in folds:
        trials = list(_trials(fold, settings))
        results = [dict(fold.lists(told, n)) for _, _, told in trials]
        for label, model in experiment.models(fold.training, settings.runs):
            for result, (_, _, told) in zip(results, trials, strict=True):
                result[label if label not in PANELS else f"{label} (method)"] = _lists(
                    model, interactions, told, n
                )
        for result, (key, likes, told) in zip(results, trials, strict=True):
            _record(report, key, likes, result, fold.truth(told))
    if not report.measures:
        raise InputError("nothing can be measured: no newcomer has a like that is left to find")
    return report


def _trials(fold: Newcomers, settings: ColdStartSettings) -> Iterator[tuple[str, int, Told]]:
    for likes in sorted(set(settings.likes)):
        if len((told := fold.telling(likes)).people):
            yield "ndcg", likes, told
    if settings.questions and len((told := fold.interviewed(settings.questions)).people):
        yield "interview", 0, told


def _lists(model: AnyRecommender, interactions: Interactions, told: Told, n: int) -> Any:
    """A method is given the ratings among what was told. What was asked about in vain leaves its list."""
    answers, longest = told.answers, int(np.diff(told.answers.starts).max(initial=0))
    codes = model.items.find(interactions.items.series)[answers.columns]
    known = answers._replace(columns=codes).where((codes >= 0) & ~np.isnan(answers.values))
    histories = Histories.of(*known)
    lists = lists_from(model, histories, n + longest, interactions.items)
    stale = answers.find(np.arange(len(lists))[:, None], lists) >= 0
    return np.take_along_axis(np.where(stale, -1, lists), np.argsort(stale, axis=1, kind="stable"), 1)[:, :n]


def _record(report: Report, key: str, likes: int, lists: dict[str, Any], truth: CSR) -> None:
    scores = {label: Hits.of(each, truth).ndcg() for label, each in lists.items() if (each >= 0).any()}
    gain = "gain" if key == "ndcg" else "interview_gain"
    for label, score in scores.items():
        baseline = scores.get(BASELINE)
        report.add(label, {key: score, gain: score / baseline if baseline else np.nan}, likes)
