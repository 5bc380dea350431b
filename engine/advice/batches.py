"""Advice for many people at once."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import polars as pl

from ..inference.batch import Models, infer_all
from ..inference.compiled import Compiled
from ..inference.people import People
from ..numeric.arrays import Array, Ints
from ..numeric.blas import one_blas_thread
from ..recommendation import in_short
from ..threads import free_cores, in_parallel
from .blend import Blend
from .model import AdviceModel
from .ranking import rank
from .reasons import Explainer
from .requests import Requests, many_requests
from .withheld import Withheld

T = TypeVar("T")
CELLS_PER_BLOCK, MAX_CELLS = 2**19, 2**22  # of one source's scores: what stays in the cache, and in memory
MIN_PEOPLE = 64  # in a block, if memory allows: each block reads all that was fitted
_SCHEMA = {"row": pl.Int64, "item": pl.String, "score": pl.Float64, "source": pl.String, "why": pl.String}


class BatchLists(NamedTuple):
    frame: pl.DataFrame  # the columns row, item, score, source and perhaps why
    unknown_items: list[str]  # what the histories name, though it is no item
    withheld: list[Withheld]  # by person


def in_blocks(
    model: AdviceModel,
    people: People,
    inferred: Models | Compiled,
    use: Callable[[Requests], T],
    unknown: list[str] | None = None,
) -> list[tuple[Ints, T]]:
    """Calls `use` with each block of people. Gives each block's rows, which are in no order, and its result.

    `inferred` is the engine's result for them, with details; or the compiled rules to get it from.
    `unknown` gains what the histories name, though it is no item.
    """
    if not len(people):
        return []
    attributes, knowledge = model.raters.encoder.of_attributes(people), model.knowledge
    items = len(model.items) + 1
    most = max(1, CELLS_PER_BLOCK // items, min(MIN_PEOPLE, MAX_CELLS // items))

    def work(start: int, stop: int) -> tuple[list[tuple[Ints, T]], list[str]]:
        some, strange = people.slice(start, stop), list[str]()
        if isinstance(inferred, Models):
            models = Models(inferred.compiled, inferred.matrix[:, start:stop])
        else:
            models = infer_all(inferred, some, details=True)
        blocks = many_requests(model, some, models, attributes[start:stop], most, strange)
        return [(rows + start, use(requests)) for rows, requests in blocks], strange

    # A task is as large as memory allows, so that those who share their weights fill its blocks.
    width = 2 * len(knowledge.values) + len(knowledge.stereotypes) + 1  # beliefs are held more than once
    step = max(1, min(MAX_CELLS // width, max(most, -(-len(people) // free_cores()))))
    with one_blas_thread():
        done = in_parallel(work, len(people), step)
    if unknown is not None:
        unknown += (name for _, strange in done for name in strange)
    return [block for blocks, _ in done for block in blocks]


def in_order(blocks: Sequence[tuple[Ints, Array]]) -> Array:
    """The results of `in_blocks`, if each has a row for each person, in the order of the people."""
    rows, results = map(np.concatenate, zip(*blocks, strict=True))
    ordered: Array = results[rows.argsort()]
    return ordered


def lists_for(
    model: AdviceModel, people: People, inferred: Models | Compiled, n: int, reasons: bool = False
) -> BatchLists:
    ids, schema = pl.Series(model.items.ids, dtype=pl.String), dict(list(_SCHEMA.items())[: 4 + reasons])

    def listed(requests: Requests) -> tuple[pl.DataFrame | None, list[Withheld]]:
        """Its rows count from the block's first."""
        lists = rank(blend := Blend(model, requests), n)
        withheld = [each.summary() for each in requests.eligibilities]
        if lists.are_empty:
            return None, withheld
        explainer, filled = Explainer(blend, lists), lists.items >= 0
        columns = [
            np.nonzero(filled)[0],
            ids.gather(lists.items[filled]),
            lists.scores[filled].astype(float),
            pl.Series(explainer.names).gather(explainer.sources[filled]),
        ]
        if reasons:
            offers = (each for person in range(len(filled)) for each in explainer.recommendations(person))
            words = [in_short(each, model.items.titles.__getitem__) for each in offers]
            columns.append(pl.Series(words, dtype=pl.String))
        return pl.DataFrame(dict(zip(schema, columns, strict=True))), withheld

    frames, withheld, unknown = [pl.DataFrame(schema=schema)], [Withheld()] * len(people), list[str]()
    for rows, (frame, own) in in_blocks(model, people, inferred, listed, unknown):
        if frame is not None:
            frames.append(frame.replace_column(0, pl.Series("row", rows[frame["row"].to_numpy()])))
        for row, each in zip(rows.tolist(), own, strict=True):
            withheld[row] = each
    return BatchLists(pl.concat(frames).sort("row", maintain_order=True), unknown, withheld)
