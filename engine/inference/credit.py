"""Which ratings counted for whom. Ratings are numbered as in the compiled tables, which omit those of 0."""

from copy import copy
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..jit import kernel
from ..numeric.arrays import Array, Floats, Ints
from ..threads import CORES, in_parallel
from .batch import wiring
from .compiled import Compiled
from .kernel import BLOCK, apply
from .people import People

CELLS_PER_PART = 2_500_000  # of the kernel's output that a thread has in memory at once


class Credit(NamedTuple):
    """For some beliefs, each of one person in one value: the ratings that count in them."""

    beliefs: Floats
    probabilities: sparse.csr_array  # [belief, rating]: that of the rating's stereotype
    sources: Ints  # by entry: 1 + the stereotype whose triggers alone gave that probability, or 0


def rated_values(compiled: Compiled) -> NDArray[np.int64]:
    """For each rating, the number of its facet value."""
    return compiled.tables.ratings[:, 1].astype(np.int64) // 2


def written_ratings(compiled: Compiled) -> NDArray[np.float64]:
    return np.where(compiled.tables.ratings[:, 1] % 2, -1.0, 1.0) * compiled.tables.strengths


def with_ratings(compiled: Compiled, numbers: Floats) -> Compiled:
    """A copy that weighs these numbers, while the same ratings override and outrank each other."""
    other, ratings = copy(compiled), compiled.tables.ratings.copy()
    ratings[:, 1] = 2 * rated_values(compiled) + (numbers < 0)
    other.tables = compiled.tables._replace(ratings=ratings, strengths=np.abs(numbers))
    return other


def credit_of(compiled: Compiled, people: People, persons: Ints, values: Ints) -> Credit:
    """For the belief of each of `persons`, which ascend, in the value at the same place."""
    ratings, first_probability = compiled.tables.ratings, compiled.values + len(compiled.bans)
    first_credit, wired = first_probability + len(compiled.stereotypes), wiring(compiled, people)
    height, small = first_credit + 2 * len(ratings) + 1, np.min_scalar_type(len(compiled.stereotypes))

    def work(inputs: Array, stated: Array, first: int, start: int, stop: int) -> tuple[Array, ...]:
        out, own = np.zeros((height, stop - start)), slice(firsts[first + start], firsts[first + stop])
        wires = inputs[start // BLOCK :], stated[start:stop]
        apply(compiled.tables, *wires, compiled.values, out, 0, stop - start)
        wanted = values[own], persons[own] - first - start
        places = np.full((compiled.values, stop - start), -1)
        places[wanted] = np.arange(len(wanted[0]))
        rows = out[first_credit:], out[first_probability:first_credit]
        ends, probabilities, counted, sources = _by_belief(*rows, ratings, places, len(wanted[0]))
        return out[wanted], np.diff(ends, prepend=0), probabilities, counted, sources.astype(small)

    firsts = np.searchsorted(persons, np.arange(len(people) + 1))
    step = BLOCK * min(max(CELLS_PER_PART // (BLOCK * height), 1), 64)
    buffers = [bytearray() for _ in range(5)]  # filled as the parts come, so as not to hold all twice
    at_once = step * min(max(CELLS_PER_PART // (step * max(compiled.values, 1)), CORES), 32)  # are wired
    for first in range(0, max(len(people), 1), at_once):
        count = min(at_once, len(people) - first)
        for part in in_parallel(partial(work, *wired(first, first + count), first), count, step):
            for buffer, each in zip(buffers, part, strict=True):
                buffer += each.data
    beliefs, lengths, probabilities, counted, sources = (
        np.frombuffer(buffer, each.dtype) for buffer, each in zip(buffers, part, strict=True)
    )
    starts = np.append(0, np.cumsum(lengths)).astype(sparse.get_index_dtype(maxval=len(counted)))
    return Credit(
        beliefs, sparse.csr_array((probabilities, counted, starts), (len(beliefs), len(ratings))), sources
    )


@kernel
def _by_belief(listed: Array, chances: Array, ratings: Array, places: Array, size: int) -> tuple[Array, ...]:
    """A counting sort of the kernel's rows of credit: where each belief's entries end, and the entries."""
    longest, counts = 0, np.zeros(size + 1, np.int64)
    for row in range(0, len(listed), 2):
        if not np.any(listed[row]):
            break
        longest = row + 2
        for person in range(listed.shape[1]):
            rating = np.int64(listed[row, person]) - 1
            place = places[ratings[rating, 1] >> 1, person] if rating >= 0 else -1
            if place >= 0:
                counts[place + 1] += 1
    starts = np.cumsum(counts)
    probabilities = np.empty(starts[-1], np.float32)
    counted, sources = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    for row in range(0, longest, 2):
        for person in range(listed.shape[1]):
            rating = np.int64(listed[row, person]) - 1
            place = places[ratings[rating, 1] >> 1, person] if rating >= 0 else -1
            if place >= 0:
                at, starts[place] = starts[place], starts[place] + 1
                probabilities[at] = chances[ratings[rating, 0], person]
                counted[at], sources[at] = rating, listed[row + 1, person]
    return starts[:-1], probabilities, counted, sources
