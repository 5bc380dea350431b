"""Advice for many people at once."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from ..inference.batch import Models, infer_all
from ..inference.compiled import Compiled
from ..inference.people import People
from ..numeric.blas import one_blas_thread
from ..recommendation import in_short
from ..threads import in_parallel
from .blend import Blend
from .model import AdviceModel
from .ranking import rank
from .reasons import Explainer
from .requests import Requests, many_requests
from .withheld import Withheld

T = TypeVar("T")
CELLS_PER_BLOCK, MAX_CELLS = 2**19, 2**22  # of one source's scores: what stays in the cache, and in memory
MIN_PEOPLE = 128  # in a block, if memory allows: each block reads all that was fitted
_SCHEMA = {"row": pl.Int64, "item": pl.String, "score": pl.Float64, "source": pl.String, "why": pl.String}


class BatchLists(NamedTuple):
    frame: pl.DataFrame  # the columns row, item, score, source and perhaps why
    unknown_items: list[str]  # what the histories name, though it is no item
    withheld: list[Withheld]  # by person


def in_blocks(
    model: AdviceModel, people: People, inferred: Models | Compiled, use: Callable[[Requests, int], T]
) -> list[T]:
    """Calls `use` with each block of people, and the block's first row.

    `inferred` is the engine's result for them, with details; or the compiled rules to get it from.
    """
    if not len(people):
        return []
    attributes = model.raters.encoder.of_attributes(people)
    width = len(model.items) + len(model.knowledge.values) + len(model.knowledge.stereotypes) + 1

    def work(start: int, stop: int) -> T:
        some = people.slice(start, stop)
        if isinstance(inferred, Models):
            models = Models(inferred.compiled, inferred.matrix[:, start:stop])
        else:
            models = infer_all(inferred, some, details=True)
        return use(many_requests(model, some, models, attributes[start:stop]), start)

    step = max(1, CELLS_PER_BLOCK // width, min(MIN_PEOPLE, MAX_CELLS // width))
    with one_blas_thread():
        return in_parallel(work, len(people), step)


def lists_for(
    model: AdviceModel, people: People, inferred: Models | Compiled, n: int, reasons: bool = False
) -> BatchLists:
    ids = pl.Series(model.items.ids, dtype=pl.String)

    def listed(requests: Requests, start: int) -> BatchLists:
        lists = rank(blend := Blend(model, requests), n)
        explainer, filled = Explainer(blend, lists), lists.items >= 0
        columns = [
            np.nonzero(filled)[0] + start,
            ids.gather(lists.items[filled]),
            lists.scores[filled].astype(float),
            pl.Series(explainer.names).gather(explainer.sources[filled]),
        ]
        if reasons:
            offers = (each for person in range(len(filled)) for each in explainer.recommendations(person))
            columns.append(
                pl.Series(
                    [in_short(each, model.items.titles.__getitem__) for each in offers], dtype=pl.String
                )
            )
        frame = pl.DataFrame(dict(zip(_SCHEMA, columns, strict=False)))
        return BatchLists(frame, requests.unknown_items, [each.summary() for each in requests.eligibilities])

    blocks = in_blocks(model, people, inferred, listed)
    empty = pl.DataFrame(schema=dict(list(_SCHEMA.items())[: 4 + reasons]))
    return BatchLists(
        pl.concat([empty, *(block.frame for block in blocks)]),
        [name for block in blocks for name in block.unknown_items],
        [each for block in blocks for each in block.withheld],
    )
