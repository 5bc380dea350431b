"""People grouped into cohorts that the knowledge cannot tell apart, so that each is inferred once."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..frames.conditions import attributes_in
from ..frames.knowledge import Knowledge
from ..inference.people import People

CELLS_PER_PART = 4_000_000  # of the kernel's output in memory at once: 32 MB


@dataclass(frozen=True)
class Cohorts:
    people: People  # the first person of each cohort
    of_person: NDArray[np.int64]
    sizes: NDArray[np.int64]


def deciding_keys(knowledge: Knowledge) -> set[str]:
    """The keys of a profile on which beliefs can depend."""
    triggers = (trigger.when for each in knowledge.stereotypes.values() for trigger in each.triggers)
    liking = (name for name, attribute in knowledge.attributes.items() if attribute.likes)
    return {"is", "is_not", "prefers", *liking, *(name for when in triggers for name in attributes_in(when))}


def find_cohorts(knowledge: Knowledge, people: People, apart: Iterable[str] = ()) -> Cohorts:
    """A cohort agrees in every key that beliefs depend on, and in the attributes in `apart`."""
    used = {*deciding_keys(knowledge), *apart}
    alone = np.full(len(people), -1)  # whoever states preferences is a cohort of one
    alone[list(people.prefers)] = list(people.prefers)
    columns = [alone, *(cells.to_physical() for name, cells in people.columns.items() if name in used)]
    keys = pl.DataFrame({str(at): cells for at, cells in enumerate(columns)})
    first = keys.with_row_index().select(pl.col("index").min().over(keys.columns)).to_series().to_numpy()
    firsts, of_person, sizes = np.unique(first, return_inverse=True, return_counts=True)
    return Cohorts(people.take(firsts), of_person, sizes)


def in_parts(people: People, cells_each: int) -> Iterator[tuple[slice, People]]:
    """The people in parts of bounded memory, where each takes so many cells, with each part's rows."""
    step = max(64, CELLS_PER_PART // max(cells_each, 1))
    for start in range(0, len(people), step):
        stop = min(start + step, len(people))
        yield slice(start, stop), people.slice(start, stop)


def sample_rows(count: int, most: int) -> NDArray[np.int64]:
    """At most so many of `count` rows, in order: at random, but the same on every run."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
