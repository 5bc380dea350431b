"""Advice for many people at once."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from ..frames.sources import SOURCES
from ..inference.batch import infer_all
from ..inference.compiled import Compiled
from ..inference.people import People
from ..numeric.blas import one_blas_thread
from ..recommendation import in_short
from ..threads import in_parallel
from .blend import Blend
from .clients import many_clients
from .counsel import Counsel
from .lists import best_lists
from .reasons import Reasons
from .withheld import Withheld

T = TypeVar("T")
CELLS_PER_BLOCK, MOST_CELLS = 2**20, 2**22
LEAST_PEOPLE = 256  # in a block, if memory allows: each block reads all that was fitted


class BatchLists(NamedTuple):
    frame: pl.DataFrame  # the columns row, item, score, source and perhaps why
    strangers: list[str]  # what the histories name, though it is no item
    withheld: list[Withheld]  # by person


def in_blocks(
    counsel: Counsel, compiled: Compiled, people: People, use: Callable[[Blend, int], T]
) -> list[T]:
    """Calls `use` with the blend of each block of people, and the block's first row."""
    width = len(counsel.stock) + compiled.values + len(compiled.stereotypes) + 1

    def work(start: int, stop: int) -> T:
        some = people.slice(start, stop)
        return use(
            Blend(counsel, many_clients(counsel, some, infer_all(compiled, some, details=True))), start
        )

    step = max(1, CELLS_PER_BLOCK // width, min(LEAST_PEOPLE, MOST_CELLS // width))
    with one_blas_thread():
        return in_parallel(work, len(people), step) if len(people) else []


def lists_for(counsel: Counsel, compiled: Compiled, people: People, n: int, reasons: bool) -> BatchLists:
    ids, names = pl.Series(counsel.stock.ids, dtype=pl.String), pl.Series(SOURCES)
    schema = {"row": pl.Int64, "item": pl.String, "score": pl.Float64, "source": pl.String, "why": pl.String}

    def listed(blend: Blend, start: int) -> BatchLists:
        lists, title = best_lists(blend, n), counsel.stock.titles.__getitem__
        filled = lists.items >= 0
        columns = [
            np.nonzero(filled)[0] + start,
            ids.gather(lists.items[filled]),
            lists.scores[filled],
            names.gather(lists.sources[filled]),
        ]
        if reasons:
            offers = (
                offer for person in range(blend.count) for offer in Reasons(blend, person).offers(lists)
            )
            columns.append(pl.Series([in_short(offer, title) for offer in offers], dtype=pl.String))
        withheld = [each.summary() for each in blend.clients.screenings]
        return BatchLists(
            pl.DataFrame(dict(zip(schema, columns, strict=False))), blend.clients.strangers, withheld
        )

    blocks = in_blocks(counsel, compiled, people, listed)
    empty = pl.DataFrame(schema=dict(list(schema.items())[: 4 + reasons]))
    return BatchLists(
        pl.concat([empty, *(block.frame for block in blocks)]),
        [name for block in blocks for name in block.strangers],
        [each for block in blocks for each in block.withheld],
    )
