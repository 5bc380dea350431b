"""Which ratings counted in which cells, and the sums over them that a fit needs at each of its steps."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...jit import kernel
from .answers import Indices

LEAST_LEFT = 0.01  # with no floor, two certain ratings would each hide the other's fault


class Credit(NamedTuple):
    """Cell c has the entries from `starts[c]` to `starts[c + 1]`."""

    starts: Indices
    ratings: Indices
    probabilities: NDArray[np.float32]  # of the rating's stereotype
    sources: Indices  # 1 + the stereotype whose triggers alone gave it that probability, or 0

    def cells(self, entries: Indices) -> Indices:
        return np.searchsorted(self.starts, entries, "right") - 1


@kernel
def gathered(
    listed: Any, chances: Any, ratings: Any, bounds: Any, values: Any, wanted: Any, width: int
) -> Any:
    """The credit of the wanted cells, from the kernel's rows of credit and of probabilities.

    `bounds` says where each cohort's cells begin. Gives each cell's number of entries, and the entries.
    """
    cell_of = np.full(width, -1)
    lengths = np.zeros(listed.shape[1], np.int64)
    for cohort in range(len(lengths)):
        while listed[2 * lengths[cohort], cohort]:
            lengths[cohort] += 1
    counts, ends = np.zeros(len(values), np.int64), np.zeros(len(values), np.int64)
    found, sources = np.empty(lengths.sum(), np.int32), np.empty(lengths.sum(), np.int32)
    probabilities = np.empty(len(found), np.float32)
    size = 0
    for cohort in range(len(lengths)):
        first, stop = bounds[cohort], bounds[cohort + 1]
        for own in range(first, stop):
            cell_of[values[own]] = own if wanted[own] else -1
        for at in range(lengths[cohort]):
            cell = cell_of[ratings[np.int64(listed[2 * at, cohort]) - 1, 1] >> 1]
            if cell >= first:
                counts[cell] += 1
        for own in range(first, stop):
            ends[own] = size
            size += counts[own]
        for at in range(lengths[cohort]):
            rating = np.int64(listed[2 * at, cohort]) - 1
            cell = cell_of[ratings[rating, 1] >> 1]
            if cell >= first:
                found[ends[cell]], sources[ends[cell]] = rating, listed[2 * at + 1, cohort]
                probabilities[ends[cell]] = chances[ratings[rating, 0], cohort]
                ends[cell] += 1
    return counts, found[:size], probabilities[:size], sources[:size]


@kernel
def recombine(credit: Credit, signed: Any, beliefs: Any) -> None:
    """Set the beliefs of the cells that have credit to what these ratings would give."""
    starts, ratings, probabilities, _ = credit
    for cell in range(len(beliefs)):
        unliked = unloathed = 1.0
        for at in range(starts[cell], starts[cell + 1]):
            weight = probabilities[at] * signed[ratings[at]]
            unliked *= 1 - max(weight, 0.0)
            unloathed *= 1 + min(weight, 0.0)
        if starts[cell] < starts[cell + 1]:
            beliefs[cell] = unloathed - unliked


@kernel
def accumulate(
    credit: Credit,
    signed: Any,
    answers: Any,
    residuals: Any,
    layout: Any,
    sums: Any,
    products: Any,
    kept: Any,
) -> None:
    """Sum the slopes of beliefs: in a union, a weight adds its share of what the others on its side leave.

    `sums[rating]` gets its answers, their pull, its cells, and the squares of its probabilities there.
    Each pair of slopes goes once into `products`, whose `layout` gives each rating's row and column.
    The slopes themselves go into `kept`, unless that is empty.
    """
    starts, ratings, probabilities, _ = credit
    slopes, columns = np.empty(len(signed)), np.empty(len(signed), np.uint32)
    for cell in range(len(answers)):
        first, count = np.uint64(starts[cell]), np.uint64(starts[cell + 1] - starts[cell])
        unliked = unloathed = 1.0
        for at in range(count):
            weight = probabilities[first + at] * signed[ratings[first + at]]
            unliked *= max(1 - max(weight, 0.0), LEAST_LEFT)
            unloathed *= max(1 + min(weight, 0.0), LEAST_LEFT)
        for at in range(count):
            rating, probability = ratings[first + at], probabilities[first + at]
            left = max(1 - probability * abs(signed[rating]), LEAST_LEFT)
            slopes[at] = slope = probability * (unloathed if signed[rating] < 0 else unliked) / left
            columns[at] = layout[rating, 1]
            sums[rating, 0] += answers[cell]
            sums[rating, 1] += slope * residuals[cell]
            sums[rating, 2] += 1
            sums[rating, 3] += probability * probability
            if len(kept):
                kept[first + at] = slope
            row, weighted = np.uint64(layout[rating, 0]), slope * answers[cell]
            for other in range(at + np.uint64(1)):
                products[row + columns[other]] += weighted * slopes[other]
