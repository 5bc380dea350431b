"""How well learned beliefs predict the verdicts of users who were not learned from."""

from typing import NamedTuple

import numpy as np

from ...errors import InputError
from ...inference.batch import infer_all
from ...text import counted
from .evidence import FEWEST_USERS
from .proposal import Proposal, propose


class Validation(NamedTuple):
    """Mean squared errors over the held-out verdicts."""

    folds: int
    error: float
    average_error: float  # of the population's average
    gain: float  # the share of that which the beliefs save
    gain_standard_error: float  # over users


def validate(proposal: Proposal, folds: int = 5, seed: int = 0) -> Validation:
    """Learns afresh without each fold of users, and infers their beliefs from the YAML."""
    evidence, answers = proposal.evidence, proposal.evidence.behaviour.answers
    if len(answers) < FEWEST_USERS * folds:
        raise InputError(f"{counted(len(answers), 'user')} are too few for {folds} folds")
    (users,) = (frame for source, frame in evidence.sources.items() if source.role == "users")
    fold_of = np.random.default_rng(seed).permutation(len(answers)) % folds
    beliefs, averages = np.zeros((2, *answers.shape))
    for held in (fold_of == fold for fold in range(folds)):
        rest = evidence.of(~held)
        kb = propose(rest, proposal.limits).load()
        beliefs[held] = infer_all(kb.compiled, kb.people(users[evidence.rows[held]])).beliefs.T
        averages[held] = rest.behaviour.verdicts.sum(0) / rest.behaviour.known.sum(0).clip(1)
    own, plain = (np.nansum((guesses - answers) ** 2, axis=1) for guesses in (beliefs, averages))
    verdicts, usual = max(1, np.isfinite(answers).sum()), max(plain.mean(), 1e-12)
    gains = (plain - own) / usual
    figures = own.sum() / verdicts, plain.sum() / verdicts, gains.mean(), gains.std() / len(gains) ** 0.5
    return Validation(folds, *map(float, figures))
