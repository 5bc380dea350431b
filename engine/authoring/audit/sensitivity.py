"""Counterfactuals: who is treated differently because of one attribute.

Everybody is inferred again with the attribute set to a reference value, and all else the same. The reference
is the value that changes the fewest people, so a rule for one person in a hundred counts 1 and not 99.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from ...frames.conditions import Condition, attributes_in, fitted_in
from ...frames.hierarchy import reachable
from ...frames.knowledge import Knowledge
from ...frames.vocabulary import Attribute
from ...inference.batch import infer_all
from ...inference.compiled import Compiled
from ...inference.people import People
from ..cohorts import Cohorts, deciding_keys, in_parts
from .groups import UNKNOWN, column_of, shown
from .report import Sensitivity, ValueEffect
from .settings import SETTINGS


def with_value(people: People, attribute: Attribute, value: pl.Series) -> People:
    """The people, all with the one value in this column."""
    if attribute.name not in people.columns:
        return people
    return replace(people, columns=people.columns | {attribute.name: value.new_from_index(0, len(people))})


def sensitivity_to(
    compiled: Compiled, attribute: Attribute, cohorts: Cohorts
) -> tuple[Sensitivity, pl.Series]:
    """The effects of an attribute, and the reference value, as a column of one cell."""
    references = _references(attribute, cohorts)
    values, bans = compiled.values, len(compiled.bans)
    rows = values + bans + len(compiled.stereotypes)
    counts, largest = np.zeros((len(references), rows), np.int64), np.zeros((len(references), rows))
    changed = np.zeros(len(references), np.int64)
    for part, people in (
        in_parts(cohorts.people, rows) if attribute.name in deciding_keys(compiled.knowledge) else ()
    ):
        actual = infer_all(compiled, people, details=True).matrix
        for at, value in enumerate(references):
            gaps = np.abs(
                infer_all(compiled, with_value(people, attribute, value), details=True).matrix - actual
            )
            noticed = gaps >= SETTINGS.min_change
            counts[at] += noticed @ cohorts.sizes[part]
            changed[at] += noticed.any(axis=0) @ cohorts.sizes[part]
            largest[at] = np.maximum(largest[at], gaps.max(axis=1))
    best = int(changed.argmin())

    def effects(named: Iterable[tuple[str, str]], first: int) -> list[ValueEffect]:
        found = (
            ValueEffect(*each, int(counts[best, at]), float(largest[best, at]))
            for at, each in enumerate(named, first)
        )
        return sorted((each for each in found if each.people), key=lambda each: (-each.people, -each.largest))

    stereotypes = zip(compiled.stereotypes, counts[best, values + bans :].tolist(), strict=True)
    conditions = (each.condition for each in compiled.knowledge.requirements)
    (cell,) = references[best].to_list()
    return Sensitivity(
        attribute.name,
        UNKNOWN if cell is None else shown(attribute, cell),
        int(changed[best]),
        {name: count for name, count in sorted(stereotypes, key=lambda each: -each[1]) if count},
        effects(compiled.knowledge.values, 0),
        effects(compiled.bans, values),
        [each.text for each in conditions if attribute.name in _attributes(compiled.knowledge, each)],
    ), references[best]


def _references(attribute: Attribute, cohorts: Cohorts) -> list[pl.Series]:
    """Values that people really have, the commonest first: quantiles of the column, unknown included."""
    held = pl.DataFrame({"cell": column_of(cohorts.people, attribute), "size": cohorts.sizes})
    held = held.group_by("cell").agg(pl.sum("size")).sort("cell", nulls_last=True)
    shares = (np.arange(SETTINGS.references) + 0.5) / SETTINGS.references
    rows = np.unique(np.searchsorted(held["size"].cum_sum(), shares * cohorts.sizes.sum()))
    chosen = held[rows].sort("size", descending=True, maintain_order=True)["cell"]
    return [chosen.slice(at, 1) for at in range(len(chosen))]


def _attributes(knowledge: Knowledge, condition: Condition) -> set[str]:
    """Those that a condition tests, itself or through fits(…)."""
    fitted = reachable(fitted_in(condition), lambda name: fitted_in(knowledge.fitted[name]))
    return {
        name
        for each in (condition, *map(knowledge.fitted.__getitem__, fitted))
        for name in attributes_in(each)
    }
