"""The usual experiment: hide some ratings, and see how well each method finds them again."""

import warnings
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from ..cf.feedback import Feedback
from ..cf.ids import UnknownIdWarning
from ..cf.model import Model
from ..cf.options import Count
from ..errors import InputError
from ..metrics.errors import coverage, mae, rmse
from ..metrics.ranking import Hits, catalogue_coverage
from ..metrics.sets import Sets
from ..text import counted
from .contenders import lists_for
from .experiment import Experiment, Settings, described
from .report import Measure, Report
from .splits import SPLITS, Split, is_like, restricted

_TITLES = {"folds": "random fold", "leave-one-out": "leave-one-out run", "time": "period"}


class HoldoutSettings(Settings):
    split: Literal["folds", "leave-one-out", "time"] = "folds"
    n: Annotated[int, Field(ge=1, le=1000)] = 10
    test_users: Count | None = None  # judge only so many users a run, drawn at random


SETTINGS = HoldoutSettings


def usual_methods(feedback: Feedback) -> list[str]:
    return ["popular", "baseline", "item-knn", "ib", "lsa"] if feedback.graded else ["popular", "ib", "lsa"]


def run(experiment: Experiment, settings: HoldoutSettings) -> Report:
    feedback = experiment.feedback
    title = (
        f"Hidden ratings: mean ± standard deviation over {counted(settings.runs, _TITLES[settings.split])}"
    )
    report = Report(
        "holdout", title, settings.model_dump(), _measures(settings.n), notes=[described(feedback)]
    )
    rng = np.random.default_rng(settings.seed)
    for split in SPLITS[settings.split](feedback, settings.runs, settings.seed):
        trial = Trial(feedback, _sampled(feedback, split, settings.test_users, rng))
        for label, model in experiment.models(trial.training, settings.runs):
            report.add(label, trial.errors(model) | trial.ranking(model, settings.n))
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


def _sampled(feedback: Feedback, split: Split, most: int | None, rng: np.random.Generator) -> Split:
    if most is None:
        return split
    owners = feedback.histories.rated().owners()
    chosen = rng.permutation(np.unique(owners[split.test]))[:most]
    return split._replace(test=split.test & np.isin(owners, chosen))


class Trial:
    """One split: what the methods learn from, and how they are judged on the rest."""

    def __init__(self, feedback: Feedback, split: Split) -> None:
        self.feedback, self.training = feedback, restricted(feedback, split.train)
        self.opinions = feedback.opinions(feedback.histories.where(split.test)).rated()
        likes = feedback.histories.rated().where(split.test & is_like(feedback))
        learned = self.training.users.find(feedback.users.series)
        judged = np.flatnonzero((likes.lengths > 0) & (learned >= 0))
        self.people, self.truth = learned[judged], Sets(*likes.take(judged)[:2])

    def errors(self, model: Model[Any]) -> dict[str, float]:
        if not (model.predicts_ratings and self.feedback.graded):
            return {}
        users = self.feedback.users.series.gather(self.opinions.owners())
        with warnings.catch_warnings(action="ignore", category=UnknownIdWarning):  # they lower the coverage
            predicted = model.predict(users, self.feedback.items.series.gather(self.opinions.columns))
        actual = self.opinions.values
        return {
            "rmse": rmse(predicted, actual),
            "mae": mae(predicted, actual),
            "coverage": coverage(predicted),
        }

    def ranking(self, model: Model[Any], n: int) -> dict[str, float]:
        if not len(self.people):
            return {}
        lists = lists_for(model, self.people, n, self.feedback.items)
        hits, offered = Hits.of(lists, self.truth), catalogue_coverage(lists, len(self.feedback.items))
        return {
            "ndcg": hits.ndcg(),
            "recall": hits.recall(),
            "hit_rate": hits.hit_rate(),
            "catalogue": offered,
        }
