"""Which ratings counted for whom. Ratings are numbered as in the compiled tables, which omit those of 0."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .batch import wiring
from .compiled import Compiled
from .kernel import apply
from .people import People


def rated_values(compiled: Compiled) -> NDArray[np.int64]:
    """For each rating, the number of its facet value."""
    return compiled.tables.ratings[:, 1].astype(np.int64) // 2


def written_ratings(compiled: Compiled) -> NDArray[np.float64]:
    return np.where(compiled.tables.ratings[:, 1] % 2, -1.0, 1.0) * compiled.tables.strengths


def credit_of(compiled: Compiled, people: People) -> tuple[NDArray[np.float64], sparse.coo_array]:
    """The beliefs [value, person], and [person, rating] the probability with which a rating counts."""
    ratings, first_probability = compiled.tables.ratings, compiled.values + len(compiled.bans)
    first_credit = first_probability + len(compiled.stereotypes)
    out = np.zeros((first_credit + 2 * len(ratings) + 1, len(people)))
    apply(compiled.tables, *wiring(compiled, people)(0, len(people)), compiled.values, out, 0, len(people))
    listed = out[first_credit::2]
    longest = next(at for at, row in enumerate(listed) if not row.any())
    places, persons = np.nonzero(listed[:longest])
    counted = listed[places, persons].astype(np.int64) - 1
    probabilities = out[first_probability + ratings[counted, 0], persons]
    credit = sparse.coo_array((probabilities, (persons, counted)), (len(people), len(ratings)))
    return out[: compiled.values], credit
