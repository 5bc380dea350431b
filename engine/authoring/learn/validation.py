"""Cross-validation: how well learned beliefs predict the verdicts of users who were not learned from."""

from dataclasses import dataclass

import numpy as np

from ...errors import InputError
from ...metrics.comparison import PairedComparison, compare_paired
from ...text import counted
from .dataset import FEWEST_USERS, TrainingData
from .regions import Region
from .settings import SETTINGS
from .stereotypes import draft_stereotypes
from .subgroups import choose_groups


@dataclass(frozen=True)
class Validation:
    folds: int
    comparison: PairedComparison  # of squared errors, with those of the stereotype "everyone" alone

    def to_dict(self) -> dict[str, object]:
        found = self.comparison
        errors = {"error": found.score, "average_error": found.baseline}
        bounds = {"gain_standard_error": found.standard_error, "low": found.low, "high": found.high}
        return {"folds": self.folds, "outcome": found.outcome, **errors, "gain": found.gain, **bounds}


def validate(data: TrainingData, most: int, min_support: int | None, folds: int | None = None) -> Validation:
    """Learns afresh without each fold of users. Unless `folds` is given, it stops once enough are judged."""
    answers, users = data.behaviour.with_unknowns, np.unique(data.behaviour.users, return_inverse=True)[1]
    if folds and data.user_count < FEWEST_USERS * folds:
        raise InputError(f"{counted(data.user_count, 'user')} are too few for {folds} folds")
    count = folds or SETTINGS.folds
    fold_of = np.random.default_rng(0).permutation(data.user_count) % count
    run = count if folds else min(count, -(-SETTINGS.enough_held_out * count // data.user_count))
    beliefs, averages = np.zeros((2, *answers.shape), np.float32)
    for held in (fold_of[users] == fold for fold in range(run)):
        rest = data.of(~held)
        groups = choose_groups(rest.attributes.features, rest.behaviour, most, min_support)
        whole = dict(zip(rest.attributes.features, data.attributes.features, strict=True))
        averages[np.ix_(held, list(groups[0].beliefs))] = list(groups[0].beliefs.values())
        beliefs[held] = averages[held]
        for each in draft_stereotypes(groups, rest.behaviour.clusters)[1:]:  # heirs override their ancestors
            region = Region({whole[feature]: bins for feature, bins in each.group.region.bins.items()})
            beliefs[np.ix_(held & region.holds(len(held)), list(each.beliefs))] = list(each.beliefs.values())
    by_case = [np.nansum((each - answers) ** 2, axis=1) for each in (beliefs, averages)]
    own, plain, counts = (
        np.bincount(users, each)[fold_of < run] for each in (*by_case, np.isfinite(answers).sum(1))
    )
    spoke = counts > 0
    return Validation(
        count,
        compare_paired("squared error", own[spoke], plain[spoke], counts=counts[spoke], lower_is_better=True),
    )
