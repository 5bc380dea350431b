"""The compiled path for many people: columns become input wires, and the kernel's output a frame."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ..frames.knowledge import Knowledge
from ..frames.operators import members
from ..threads import in_parallel
from .circuit import Inputs
from .compiled import NOTHING_STATED, Compiled, CompiledModel
from .kernel import BLOCK, apply, switch_on, switch_on_intervals
from .people import UNRATED, People, categories_of, coded_entries, stated_preferences

PEOPLE_PER_TASK = 512 * BLOCK  # enough for handing one to a thread to cost next to nothing
WIDE_FACET = 1000  # values; beyond this, nearly all of a facet's columns would hold nothing but zeros


@dataclass(frozen=True)
class Models:
    """The conclusions about many people, one column each. Bans and probabilities are there if asked for."""

    compiled: Compiled
    matrix: NDArray[np.float64]

    @property
    def beliefs(self) -> NDArray[np.float64]:
        """[knowledge.values, person]"""
        return self.matrix[: self.compiled.values]

    @property
    def banned(self) -> NDArray[np.bool_]:
        """[compiled.bans, person]"""
        return self.matrix[self.compiled.values : self.compiled.values + len(self.compiled.bans)] > 0

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """[compiled.stereotypes, person]; 0 where it is not active."""
        return self.matrix[self.compiled.values + len(self.compiled.bans) :]

    def __getitem__(self, person: int) -> CompiledModel:
        return CompiledModel(self.compiled, self.matrix[:, person])

    def frame(self, ids: pl.Series | None, details: bool) -> pl.DataFrame:
        """Row for row: the ids if there are any, with `details` the stereotypes and bans, and the beliefs.

        The names in those two lists are an Enum's, which takes an eighth of the memory of text.
        """
        columns = [*(self.detail_columns() if details else ()), *self.belief_columns()]
        return pl.DataFrame(
            (columns or None) if ids is None else [ids, *columns], height=self.matrix.shape[1]
        )

    def belief_columns(self) -> list[pl.Series]:
        values = self.compiled.knowledge.values
        return [
            pl.Series(f"{facet}.{value}", row)
            for (facet, value), row in zip(values, self.beliefs, strict=True)
            if value != UNRATED
        ]

    def detail_columns(self) -> list[pl.Series]:
        bans = [f"{facet}.{value}" for facet, value in self.compiled.bans]
        return [
            _named("stereotypes", self.compiled.stereotypes, self.probabilities > 0),
            _named("forbidden", bans, self.banned),
        ]


def _named(title: str, names: list[str], holds: NDArray[np.bool_]) -> pl.Series:
    """For each person, the names that hold."""
    from arro3.core import Array, list_array  # Polars cannot make lists from offsets

    cells, firsts = np.flatnonzero(np.ascontiguousarray(holds.T)), np.arange(holds.shape[1] + 1) * len(names)
    offsets = cells.searchsorted(firsts)
    cells -= firsts[:-1].repeat(np.diff(offsets))
    flat = pl.Series(names, dtype=pl.Enum(list(dict.fromkeys(names)))).gather(cells)
    return pl.Series(list_array(Array.from_numpy(offsets), Array.from_arrow(flat))).alias(title)


def without_unrated_values(knowledge: Knowledge) -> Knowledge:
    """With each wide facet cut down to the values that stereotypes rate; the same object if none is wide."""
    if not (wide := [facet for facet in knowledge.facets.values() if len(facet.values) > WIDE_FACET]):
        return knowledge
    rated = {rating[:2] for stereotype in knowledge.stereotypes.values() for rating in stereotype.ratings}
    facets = dict(knowledge.facets)
    for facet in wide:
        values = [value for value in facet.values if (facet.name, value) in rated]
        facets[facet.name] = replace(facet, values=(*values, UNRATED))
    return replace(knowledge, facets=facets)


def infer_all(compiled: Compiled, people: People, details: bool = False) -> Models:
    rows = compiled.values + details * (len(compiled.bans) + len(compiled.stereotypes))
    out = np.zeros((rows, len(people)))
    wired = wiring(compiled, people)

    def work(start: int, stop: int) -> None:
        apply(compiled.tables, *wired(start, stop), compiled.values, out, start, stop - start)

    in_parallel(work, len(people), PEOPLE_PER_TASK)
    return Models(compiled, out)


def wiring(
    compiled: Compiled, people: People
) -> Callable[[int, int], tuple[NDArray[np.uint64], NDArray[np.float64]]]:
    """Gives the kernel's `inputs` and `stated` for a range of the people."""
    lookups = {
        name: _lookup(compiled, name, column) for name, column in people.columns.items() if name != "shared"
    }

    def wired(start: int, stop: int) -> tuple[NDArray[np.uint64], NDArray[np.float64]]:
        some = people.slice(start, stop)
        inputs = np.zeros((-(-len(some) // BLOCK), compiled.width), np.uint64)
        for name, lookup in lookups.items():
            _wire(inputs, some.columns[name], compiled.inputs.get(name), lookup)
        stated = stated_preferences(compiled.reader, some, compiled.knowledge.value_index)
        return inputs, NOTHING_STATED if stated is None else stated

    return wired


def _lookup(compiled: Compiled, name: str, column: pl.Series) -> NDArray[np.uint32]:
    """[layer, code]: the wires that each of a column's codes switches on. The last code is unknown."""
    values = categories_of(column)
    if name in ("is", "is_not"):
        layers = [[(compiled.claims if name == "is" else compiled.rejects)[each] for each in values]]
    else:
        own = compiled.inputs[name]
        layers = [[own.wires.get(member, own.first) for each in values for member in members(each)]]
        layers += ([wire * atom.holds(each) for each in values] for atom, wire in own.tests.items())
    return np.array([[*layer, 0] for layer in layers], np.uint32)


def _wire(
    inputs: NDArray[np.uint64], column: pl.Series, own: Inputs | None, lookup: NDArray[np.uint32]
) -> None:
    if own and column.dtype == pl.Float64:
        switch_on_intervals(inputs, column.to_numpy(writable=True), np.array(own.cuts), own.first)
        return
    people, codes = coded_entries(column)
    for layer in lookup:
        switch_on(inputs, people, layer[codes])
    if own and column.dtype == pl.List:
        switch_on(inputs, np.arange(len(column)), column.is_not_null().to_numpy() * np.uint32(own.first))
