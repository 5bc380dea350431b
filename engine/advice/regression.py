"""The weights that best explain held-out examples: logistic regression with a prior and lower bounds."""

import numpy as np

from ..numeric.arrays import Floats, Ints, Mask
from .holdout import Examples
from .settings import SETTINGS

TOP = 10  # the length of the lists that are judged
SLOPE = 4  # of the log-odds in the sum of the terms, at which a term near a chance of ½ adds just itself
LIKED_SPREAD = 0.1  # of the terms' sum under goal: liked, which puts the prior on their scale
MIN_REACH = 0.7  # in log-odds; where the defaults foretell less, the prior must not pin the weights to them
RANDOM_SHARE = 0.25  # what the random lists still count for: it is the real lists that matter
CALIBRATION_PRIOR = 100  # offers that bear the default scale out


def logistic(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def fit_ranking(examples: Examples, defaults: Floats, spread: float) -> Floats:
    """Weights for goal: picked, scaled so that a score at the top of a list is about the chance of a like.

    The loss is LambdaRank's: logistic, on pairs of a liked and another item, each weighted by what
    swapping the two would change in nDCG. The pairs come from the random lists, and then also from
    the lists under the weights that were fitted on those.
    """
    differences, gains, head = _pairs(examples, np.tile(np.arange(SETTINGS.depth), (len(examples.terms), 1)))
    margins = differences @ defaults
    if not margins.any():
        return defaults
    # The prior is centred on the best multiple of the defaults, since the loss has a scale of its own.
    unit = np.array([1 / margins.std()]) if margins.std() else 1 / np.abs(margins[:1])
    (scale,) = _newton(margins[:, None], 1, gains, unit / 2, unit, unit / 10, steps=3)
    centred = head - head.mean(1, keepdims=True)
    reach = max(scale * (centred @ defaults).std(), MIN_REACH)
    spreads = _narrowed(spread, examples) * reach / _term_spreads(centred)
    prior, bounds = scale * defaults, np.zeros(len(defaults))
    weights = _newton(differences, 1, gains, prior, spreads, bounds, steps=2)
    own, own_gains, _ = _pairs(examples, _ranked(examples, weights, SETTINGS.depth))
    differences, gains = np.vstack([differences, own]), np.append(RANDOM_SHARE * gains, own_gains)
    weights = _newton(differences, 1, gains, prior, spreads, bounds, steps=2, start=weights)
    return _calibrated(examples, weights / scale, defaults)


def _calibrated(examples: Examples, weights: Floats, defaults: Floats) -> Floats:
    """The multiple of the weights that fits the likes at the top of the lists by least squares."""
    top = np.arange(len(examples.terms))[:, None], _ranked(examples, weights, TOP)
    terms, hits = (each[top][examples.usable[top]] for each in examples[:2])
    scores = terms @ weights
    if not (squares := scores @ scores):
        return weights
    usual = np.linalg.norm(terms @ defaults) / np.sqrt(squares)
    trust = len(scores) / (len(scores) + CALIBRATION_PRIOR)
    return weights * float(trust * max(float(scores @ hits / squares), 0) + (1 - trust) * usual)


def fit_chance(examples: Examples, defaults: Floats, spread: float, rate: float) -> tuple[Floats, float]:
    """Weights and an intercept for goal: liked, where the log-odds are intercept + SLOPE × the sum."""
    terms = examples.terms[:, 0]
    design = np.hstack([SLOPE * terms, np.ones((len(terms), 1), np.float32)])
    spreads = np.append(_narrowed(spread, examples) * LIKED_SPREAD / _term_spreads(examples.terms), 1)
    prior, bounds = (
        np.append(defaults, np.log(rate / (1 - rate))),
        np.append(np.zeros(len(defaults)), -np.inf),
    )
    found = _newton(design, examples.liked[:, 0], np.ones(len(terms)), prior, spreads, bounds, steps=5)
    return found[:-1], float(found[-1])


def ndcg(examples: Examples, weights: Floats) -> float:
    hits = np.take_along_axis(examples.liked, _ranked(examples, weights, TOP), 1)
    return float((hits @ _discounts(hits.shape[1]) / _ideals(examples.likes)).mean())


def brier_score(examples: Examples, weights: Floats, intercept: float) -> float:
    """The mean squared difference between the chance and what happened."""
    return float(((logistic(intercept + SLOPE * examples.terms @ weights) - examples.liked) ** 2).mean())


def _discounts(length: int) -> Floats:
    return 1 / np.log2(np.arange(length) + 2)


def _ideals(likes: Ints) -> Floats:
    return _discounts(TOP).cumsum().take(np.minimum(likes, TOP) - 1)


def _ranked(examples: Examples, weights: Floats, depth: int) -> Ints:
    """[row, place]: each row's best candidates."""
    scores = np.where(examples.usable, examples.terms @ weights.astype(np.float32), -np.inf)
    return np.argsort(-scores, 1)[:, :depth]


def _narrowed(spread: float, examples: Examples) -> float:
    people = len(np.unique(examples.people))
    return spread * people / (people + SETTINGS.prior_people)


def _term_spreads(terms: Floats) -> Floats:
    """Each term's root mean square, over the rows where it says anything."""
    squares = np.einsum("rit,rit->rt", terms, terms) / terms.shape[1]
    spreads: Floats = np.sqrt(squares.sum(0) / np.maximum((squares > 1e-14).sum(0), 1))
    return np.maximum(spreads, 1e-6)


def _pairs(examples: Examples, order: Ints) -> tuple[Floats, Floats, Floats]:
    """[pair, term]: the liked item's terms less the other's; each pair's weight; and the lists' heads."""
    rows, places = np.arange(len(order))[:, None], np.arange(order.shape[1])
    head, liked, usable = (
        examples.terms[rows, order],
        examples.liked[rows, order],
        examples.usable[rows, order],
    )
    people, better = liked.nonzero()
    which, worse = (usable & ~liked)[people].nonzero()
    drawn = np.random.default_rng(0).random(len(which)) * len(which) < SETTINGS.max_pairs
    people, better, worse = people[which[drawn]], better[which[drawn]], worse[drawn]
    # Beyond the top the discount falls faster than nDCG's own, in place of dropping to 0.
    discounts = _discounts(len(places)) * np.minimum(1, TOP / np.maximum(places, 1))
    gains = np.abs(discounts[better] - discounts[worse]) / _ideals(examples.likes)[people]
    # Together they weigh as much as two observations for each like.
    gains *= 2 * liked.sum() / max(gains.sum(), 1e-9)
    return head[people, better] - head[people, worse], gains, head


def _newton(
    design: Floats, outcomes: Mask | int, counts: Floats, prior: Floats, spreads: Floats, bounds: Floats,
    steps: int, start: Floats | None = None,
) -> Floats:  # fmt: skip
    """The most probable weights, at or above `bounds`, under independent normal priors."""
    design = design * spreads.astype(np.float32)
    weights: Floats = (prior if start is None else start) / spreads
    for _ in range(steps):
        chances = logistic(design @ weights.astype(np.float32))
        # A floor under the curvature keeps a step from overshooting where the fit is badly wrong.
        curvature = (counts * np.maximum(chances * (1 - chances), 0.02)).astype(np.float32)
        hessian = ((design.T * curvature) @ design).astype(float)
        gradient = (counts * (outcomes - chances)).astype(np.float32) @ design
        target = gradient + hessian @ weights + prior / spreads
        weights = _solve_above(hessian + np.eye(len(weights)), target, bounds / spreads)
    return weights * spreads


def _solve_above(matrix: Floats, target: Floats, bounds: Floats) -> Floats:
    """Minimises ½ xᵀ · matrix · x − target · x for x ≥ bounds, by the active-set method."""
    held, solution = np.zeros(len(target), bool), bounds
    for _ in range(4 * len(target)):
        solution, free = np.where(held, bounds, 0), ~held
        solution[free] = np.linalg.solve(matrix[free][:, free], (target - matrix @ solution)[free])
        wrong = np.where(held, target > matrix @ solution, solution < bounds)
        if not wrong.any():
            break
        held[wrong.argmax()] ^= True
    return np.maximum(solution, bounds)
