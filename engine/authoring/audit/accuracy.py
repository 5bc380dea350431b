"""Beliefs against verdicts: how far off they are, and which ratings the verdicts refute."""

from typing import Any

import numpy as np

from ..tune.answers import EVERY
from ..tune.evidence import rating_findings
from ..tune.fitting import Prior, Slopes, fit, polish
from ..tune.numbers import Key, path_of
from ..tune.rules import TuningRules
from ..tune.trial import Trial
from .findings import Accuracy, Refuted


class Scorer:
    def __init__(self, trial: Trial) -> None:
        self.beliefs, self.tally, values = trial.beliefs, trial.answers.everybody, trial.answers.values
        self.averages = (
            np.bincount(values, self.tally.total) / np.maximum(np.bincount(values, self.tally.answers), 1)
        )[values]

    def accuracy(self, cells: Any = EVERY) -> Accuracy | None:
        tally, beliefs = self.tally, self.beliefs
        error, baseline = tally.error(beliefs, cells), tally.error(self.averages, cells)
        if error is None or baseline is None:
            return None
        answers, signs = int(tally.answers[cells].sum()), np.sign(beliefs[cells])
        met, lead = float(tally.squares[cells] @ np.abs(signs)), float(tally.total[cells] @ signs)
        bias = -float(tally.residuals(beliefs)[cells].sum()) / answers
        return Accuracy(answers, error, baseline, bias, (met + lead) / (2 * met) if met else None)


def refuted_ratings(trial: Trial) -> list[Refuted]:
    """Those that tuning would contest, locked or not, and of which the data bear out less than half."""
    tally, written, free = trial.answers.everybody, trial.numbers, set[Key](trial.ratings)

    def prior(key: Key) -> Prior:
        return Prior(written[key])

    sample = trial.answers.sample(len(trial.order))
    fitted = fit(trial.on(sample), sample.everybody, prior, free)
    if sample is not trial.answers:
        fitted = polish(fitted.on(trial.answers), tally, prior, free).exactly()
    slopes = Slopes(fitted, tally, prior)
    findings = list(rating_findings(slopes, written, free))
    refuted = []
    for (key, cells, _, _), action in zip(
        findings, TuningRules().actions("rating", (each.facts for each in findings)), strict=True
    ):
        row = slopes.trial.rating_index[key]
        supported = float(np.clip(slopes.numbers[row] + slopes.pull[row] / slopes.information[row], -1, 1))
        if action in ("amend", "drop") and supported / written[key] < 0.5:
            place = trial.knowledge.source.place(path_of(trial.knowledge, key))
            rating = slopes.trial.ratings[row]
            refuted.append(
                Refuted(*rating, written[key], supported, *tally.verdicts(cells), place.file, place.line)
            )
    return sorted(refuted, key=lambda each: -abs(each.rating - each.supported))
