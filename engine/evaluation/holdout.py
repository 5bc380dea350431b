"""The usual experiment: hide some ratings, and see how well each method finds them again."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..cf.base import AnyRecommender
from ..cf.config import Count
from ..cf.methods import fit
from ..errors import InputError, UnknownIdWarning
from ..metrics.errors import coverage, mae, rmse
from ..metrics.ranking import Hits, catalogue_coverage
from ..numeric.arrays import Floats, Ints
from ..tables.interactions import Interactions
from ..text import counted
from .comparisons import POPULAR, PersonScores
from .contenders import lists_for
from .experiment import Experiment, ProtocolSettings, described
from .report import Measure, Report
from .splits import SPLITS, Split, is_like, restricted

_TITLES = {"folds": "random fold", "leave-one-out": "leave-one-out run", "time": "period"}


class HoldoutSettings(ProtocolSettings):
    split: Literal["folds", "leave-one-out", "time"] = "folds"
    n: Annotated[int, Field(ge=1, le=1000)] = 10
    test_users: Count | None = None  # judge only so many users a run, drawn at random


SETTINGS = HoldoutSettings


def usual_methods(interactions: Interactions) -> list[str]:
    return (
        ["popular", "baseline", "item-knn", "ib", "lsa"]
        if interactions.scale.graded
        else ["popular", "ib", "lsa"]
    )


def run(experiment: Experiment, settings: HoldoutSettings) -> Report:
    interactions = experiment.interactions
    title = (
        f"Hidden ratings: mean ± standard deviation over {counted(settings.runs, _TITLES[settings.split])}"
    )
    report = Report(
        "holdout", title, settings.model_dump(), _measures(settings.n), notes=[described(interactions)]
    )
    rng = np.random.default_rng(settings.seed)
    scores = PersonScores(f"nDCG@{settings.n}", len(interactions.users))
    for split in SPLITS[settings.split](interactions, settings.runs, settings.seed):
        trial = HoldoutRun(interactions, _sampled(interactions, split, settings.test_users, rng))
        for label, model in experiment.models(trial.training, settings.runs):
            report.add(
                label, trial.errors(model) | trial.ranking(model, settings.n, partial(scores.add, label))
            )
        if POPULAR not in report.methods:
            trial.ranking(fit(POPULAR, trial.training), settings.n, partial(scores.add, POPULAR))
    report.conclusions = scores.best_against_popular("recommends")
    if not report.measures:
        raise InputError("nothing can be measured: no user has both a hidden like and a rating to learn from")
    return report


def _measures(n: int) -> list[Measure]:
    return [
        Measure("rmse", "RMSE", "lower"),
        Measure("mae", "MAE", "lower"),
        Measure("coverage", "coverage"),
        Measure("ndcg", f"nDCG@{n}"),
        Measure("recall", f"recall@{n}"),
        Measure("hit_rate", f"HR@{n}"),
        Measure("catalogue", "catalogue", None),
    ]


def _sampled(interactions: Interactions, split: Split, most: int | None, rng: np.random.Generator) -> Split:
    if most is None:
        return split
    owners = interactions.histories.rated().row_indices()
    chosen = rng.permutation(np.unique(owners[split.test]))[:most]
    return split._replace(test=split.test & np.isin(owners, chosen))


class HoldoutRun:
    """One split: what the methods learn from, and how they are judged on the rest."""

    def __init__(self, interactions: Interactions, split: Split) -> None:
        self.interactions, self.training = interactions, restricted(interactions, split.train)
        self.opinions = interactions.opinions(interactions.histories.where(split.test)).rated()
        likes = interactions.histories.rated().where(split.test & is_like(interactions))
        learned = self.training.users.find(interactions.users.series)
        judged = np.flatnonzero((likes.lengths > 0) & (learned >= 0))
        self.users, self.people, self.truth = judged, learned[judged], likes.take(judged)

    def errors(self, model: AnyRecommender) -> dict[str, float]:
        if not (model.predicts_ratings and self.interactions.scale.graded):
            return {}
        users = self.interactions.users.series.gather(self.opinions.row_indices())
        with warnings.catch_warnings(action="ignore", category=UnknownIdWarning):  # they lower the coverage
            predicted = model.predict(users, self.interactions.items.series.gather(self.opinions.columns))
        actual = self.opinions.values
        return {
            "rmse": rmse(predicted, actual),
            "mae": mae(predicted, actual),
            "coverage": coverage(predicted),
        }

    def ranking(
        self, model: AnyRecommender, n: int, record: Callable[[Ints, Floats], None] | None = None
    ) -> dict[str, float]:
        """`record` is given the judged users, and the nDCG of each."""
        if not len(self.people):
            return {}
        lists = lists_for(model, self.people, n, self.interactions.items)
        hits, offered = Hits.of(lists, self.truth), catalogue_coverage(lists, len(self.interactions.items))
        if record:
            record(self.users, hits.ndcgs())
        return {
            "ndcg": hits.ndcg(),
            "recall": hits.recall(),
            "hit_rate": hits.hit_rate(),
            "catalogue": offered,
        }
