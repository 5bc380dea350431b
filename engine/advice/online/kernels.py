"""The click model's arithmetic for one person, in Numba.

The model sees a score as asinh(its standard deviations from the person's mean), since scores have a long
tail and log-odds do not. Its corrections are mapped back, so that without evidence no score moves.
"""

import math
from functools import partial

import numpy as np

from ...jit import kernel
from ...numeric.arrays import Floats, Ints, Mask
from ...numeric.csr import CSR

# Each takes microseconds, and a thread that gives up the interpreter waits milliseconds to get it back.
brief_kernel = partial(kernel, nogil=False)


@brief_kernel
def _mean_and_sd(scores: Floats) -> tuple[float, float]:
    """Where all scores are equal, a tenth of a full belief stands in for their spread."""
    total = squares = 0.0
    for score in scores:
        total += score
    mean = total / max(len(scores), 1)
    for score in scores:
        squares += (score - mean) ** 2
    sd = math.sqrt(squares / max(len(scores), 1))
    return mean, sd if sd > 1e-7 else 0.1


@brief_kernel
def as_seen(scores: Floats, items: Ints) -> Floats:
    """Some of a person's scores, as the model sees them."""
    mean, sd = _mean_and_sd(scores)
    return np.array([math.asinh((scores[item] - mean) / sd) for item in items], np.float64)


@brief_kernel
def corrections(
    scores: Floats,
    personal: Floats,
    effects: tuple[Floats, Floats, Floats],
    doubt: tuple[Floats, Floats, float],
    information: Floats,
    precision: float,
    optimism: float,
    trust: float,
    unit: float,
    open_: Mask,
    on_trial: Ints,
) -> Floats:
    """[part, item], on the scale of `scores`: the distrust, the three `effects`, and the bonus for doubt.

    The variance of an item's log-odds is a polynomial in its score, with the coefficients `doubt`, plus
    1 / (`precision` + its `information`). The bonus is `optimism` standard deviations. Log-odds count in
    `unit`s, and what `trust` lacks of one is taken from the scores, except for their `personal` part.
    The best item that is `on_trial` and `open_` is lifted above all that are open.
    """
    count, (mean, sd), (constant, linear, square) = len(scores), _mean_and_sd(scores), doubt
    parts, seen, totals = np.zeros((5, count)), np.empty(count), np.empty(count)
    general = mean - _mean_and_sd(personal)[0]
    for item in range(count):
        own = math.asinh((scores[item] - mean) / sd)
        seen[item] = own
        variance = 1 / (precision + information[item]) + constant[item] + own * (linear[item] + own * square)
        parts[4, item] = optimism * math.sqrt(max(variance, 0)) / unit
        for at in range(3):
            parts[1 + at, item] = effects[at][item] / unit
        if trust < unit:
            parts[0, item] = (trust / unit - 1) * math.asinh((scores[item] - personal[item] - general) / sd)
    least_bonus, low, high = parts[4].min(), seen.min(), seen.max()
    for item in range(count):
        parts[4, item] -= least_bonus
        totals[item] = seen[item]
        for at in range(5):
            totals[item] += parts[at, item]
    untried = on_trial[open_[on_trial]]
    if len(untried):
        best = untried[totals[untried].argmax()]
        lift = totals[open_].max() - totals[best] + 0.01
        parts[4, best] += lift
        totals[best] += lift
    # Each part takes its share of the change on the advisor's scale.
    for item in range(count):
        change = totals[item] - seen[item]
        if abs(change) > 1e-3:
            slope = (mean + sd * _sinh_within(totals[item], low, high) - scores[item]) / change
        else:
            slope = math.hypot(sd, scores[item] - mean)
        for at in range(5):
            parts[at, item] *= slope
    return parts


@brief_kernel
def _sinh_within(value: float, low: float, high: float) -> float:
    """Beyond the bounds it goes on straight, to keep scores in proportion."""
    inside = min(max(value, low), high)
    rise = math.sinh(inside)
    return rise if value == inside else rise + (value - inside) * math.cosh(inside)


@brief_kernel
def keenest_groups(
    features: CSR, weights: CSR, item: int, chances: Floats, first_own: int
) -> tuple[list[int], bool]:
    """The two groups in which an item's effect × `chances` is highest, as far as that is above 0.

    `weights` is [feature, group]. Also tells whether the item's own feature, which is one from `first_own`
    on, points the same way in both.
    """
    whole, own = np.zeros(len(chances)), np.zeros(len(chances))
    for entry in range(features.starts[item], features.starts[item + 1]):
        feature = features.columns[entry]
        for at in range(weights.starts[feature], weights.starts[feature + 1]):
            group = weights.columns[at]
            part = features.values[entry] * weights.values[at] * chances[group]
            whole[group] += part
            own[group] += part * (feature >= first_own)
    groups, is_own = [], True
    for _ in range(min(2, (whole > 0).sum())):
        best = int(whole.argmax())
        groups.append(best)
        whole[best], is_own = 0, is_own and own[best] > 0
    return groups, is_own
