"""What hinges on an attribute: everybody is inferred again with it changed, and all else the same."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from ...frames.conditions import Condition, Known, attributes_in, fitted_in
from ...frames.vocabulary import Attribute
from ...inference.batch import infer_all
from ...inference.compiled import Compiled
from ...inference.people import People
from ...text import fold
from ..tune.answers import Indices
from ..tune.collecting import deciding_keys
from ..tune.limits import relied_on
from ..tune.trial import CELLS_PER_PART
from .findings import Hinge, Swing

NOTICEABLE = 0.005  # a smaller change of a belief does not show in two decimals
ANY_OTHER = "\0"  # a value that no trigger names


def hinge_of(compiled: Compiled, attribute: Attribute, people: People, sizes: Indices) -> Hinge:
    """`sizes` says how many each of the people stands for."""
    values, bans = compiled.values, len(compiled.bans)
    rows = values + bans + len(compiled.stereotypes)
    affected, largest, anybody = np.zeros(rows, np.int64), np.zeros(rows), 0
    step = max(CELLS_PER_PART // max(rows, 1), 64)
    others = list(_alternatives(compiled, attribute))
    for start in range(0, len(people) if others else 0, step):
        some = people.slice(start, min(start + step, len(people)))
        actual = infer_all(compiled, some, details=True).matrix
        swings = np.zeros_like(actual)
        for other in others:
            column = other.gather(np.zeros(len(some), np.uint32))
            supposed = replace(some, columns=some.columns | {attribute.name: column})
            np.maximum(
                swings, np.abs(infer_all(compiled, supposed, details=True).matrix - actual), out=swings
            )
        noticed, weights = swings >= NOTICEABLE, sizes[start : start + step]
        affected += noticed @ weights
        anybody += int(noticed.any(axis=0) @ weights)
        largest = np.maximum(largest, swings.max(axis=1))

    def swung(named: Any, first: int) -> list[Swing]:
        found = (
            Swing(each[0], each[1], int(affected[at]), float(largest[at]))
            for at, each in enumerate(named, first)
        )
        return sorted((each for each in found if each.people), key=lambda each: (-each.people, -each.largest))

    stereotypes = zip(compiled.stereotypes, affected[values + bans :].tolist(), strict=True)
    conditions = (each.condition for each in compiled.knowledge.requirements)
    return Hinge(
        attribute.name,
        anybody,
        {name: count for name, count in sorted(stereotypes, key=lambda each: -each[1]) if count},
        swung(compiled.knowledge.values, 0),
        swung(compiled.bans, values),
        [condition.text for condition in conditions if attribute.name in _attributes(compiled, condition)],
        proxies=[],
    )


def _attributes(compiled: Compiled, condition: Condition) -> set[str]:
    fitted = relied_on(compiled.knowledge, fitted_in(condition))
    return {
        name
        for each in (condition, *map(compiled.knowledge.fitted.__getitem__, fitted))
        for name in attributes_in(each)
    }


def _alternatives(compiled: Compiled, attribute: Attribute) -> Iterator[pl.Series]:
    """One value for each case that the triggers tell apart. Unknown is a case only if one asks for it."""
    knowledge, inputs = compiled.knowledge, compiled.inputs[attribute.name]
    if attribute.name not in deciding_keys(knowledge):
        return
    dtype: Any
    cases: list[Any]
    if attribute.numeric:
        lowest = [math.nextafter(cut, -math.inf) for cut in inputs.cuts[:1]] or [
            max(attribute.min, min(attribute.max, 0))
        ]
        dtype, cases = (
            pl.Float64,
            [cut for cut in (*lowest, *inputs.cuts) if attribute.min <= cut <= attribute.max],
        )
    elif attribute.type == "boolean":
        dtype, cases = pl.Boolean, [False, True]
    else:
        unnamed = [each for each in attribute.values if fold(each) not in inputs.wires][:1]
        cases = [*inputs.wires, *(unnamed or [ANY_OTHER] * attribute.open)]
        dtype = pl.Enum(cases)
        if attribute.type == "set":
            dtype, cases = pl.List(dtype), [[], cases, *([each] for each in cases)]
    triggers = (each.when for stereotype in knowledge.stereotypes.values() for each in stereotype.triggers)
    asked = any(part == Known(attribute.name) for when in triggers for part in when.walk())
    yield from (pl.Series([case], dtype=dtype) for case in (*cases, *[None] * asked))
