"""The compiled path for one person: a profile becomes input wires, and the kernel's output a model."""

import math
from array import array
from bisect import bisect_right
from itertools import compress
from operator import getitem, itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..frames.knowledge import Knowledge
from ..frames.operators import Value
from ..frames.profile import CACHED_ANSWERS, Profile, ProfileReader
from ..threads import lazy
from .circuit import Inputs
from .compiler import Compilation, Indices
from .kernel import apply_to_one
from .model import Model, by_facet

NOTHING_STATED = np.empty((0, 0))


class Compiled:
    """A knowledge base ready for the kernel: its tables, its input wires and the names of its output rows.

    It is thread-safe, and can be sent to another process.
    """

    def __init__(self, reader: ProfileReader, compilation: Compilation | None = None) -> None:
        compilation = compilation or Compilation(reader.knowledge)
        circuit = compilation.circuit
        self.reader, self.knowledge, self.tables = reader, compilation.knowledge, compilation.tables()
        self.inputs, self.width = circuit.inputs, circuit.width
        self.claims, self.rejects = circuit.claims, circuit.rejects
        #: What the rows of the kernel's output stand for: knowledge.values, then these two.
        self.bans, self.stereotypes = list(compilation.bans), compilation.order
        self.values = len(self.knowledge.values)
        self._prepare()

    def _prepare(self) -> None:
        self._wires: dict[str, dict[Any, bytes]] = {
            name: _IntervalWires(inputs) if self.knowledge.attributes[name].numeric else _WireCache(inputs)
            for name, inputs in self.inputs.items()
        }

    @lazy
    def _packed(self) -> tuple[Indices, NDArray[np.float64], int]:
        return *self.tables.packed(), self.width

    @lazy
    def _packed_without_claims(self) -> tuple[Indices, NDArray[np.float64], int]:
        """Nearly half of the circuit serves `is` and `is_not`, which few profiles have."""
        width = min(self.claims.values(), default=self.width)
        return *self.tables.narrowed(self.width, width).packed(), width

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def infer(self, profile: Profile) -> "CompiledModel":
        known = profile.attributes
        wires = b"".join(map(getitem, map(self._wires.__getitem__, known), known.values()))
        if profile.claims or profile.rejects:
            wires += array("I", [self.claims[name] for name in profile.claims]).tobytes()
            wires += array("I", [self.rejects[name] for name in profile.rejects]).tobytes()
            whole, reals, width = self._packed
        else:
            whole, reals, width = self._packed_without_claims
        stated = NOTHING_STATED
        if (profile.prefers or self.reader.liking) and (preferences := self.reader.stated(profile)):
            stated = np.full((1, self.values), np.nan)
            stated[0, [self.knowledge.value_index[value] for value in preferences]] = list(
                preferences.values()
            )
        return CompiledModel(self, apply_to_one(whole, reals, wires, width, stated, self.values))


class _WireCache(dict[Value, bytes]):
    """From an attribute's checked values to their wires' numbers, as the bytes that the kernel takes."""

    def __init__(self, inputs: Inputs) -> None:
        self.inputs, self.capacity = inputs, 0 if inputs.varies else CACHED_ANSWERS

    def __missing__(self, value: Value) -> bytes:
        wires = array("I", self.inputs.wires_of(value)).tobytes()
        if len(self) < self.capacity:
            self[value] = wires
        return wires


class _IntervalWires(dict[float, bytes]):
    """The same for a number. A fraction seldom comes again, so it is only looked up among the cuts."""

    def __init__(self, inputs: Inputs) -> None:
        self.cuts = inputs.cuts
        self.wires = [array("I", inputs.wires_of(cut)).tobytes() for cut in (-math.inf, *inputs.cuts)]

    def __missing__(self, number: float) -> bytes:
        wires = self.wires[bisect_right(self.cuts, number)]
        if number.is_integer() and len(self) < CACHED_ANSWERS:
            self[number] = wires
        return wires


_lazy: Any = lazy  # to a type checker, a property cannot stand in for an attribute


class CompiledModel(Model):
    """Builds each of its three mappings when it is first read."""

    def __init__(self, compiled: Compiled, column: NDArray[np.float64]) -> None:
        self._compiled, self.column = compiled, column

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.stereotypes, self.beliefs, self.forbidden)

    def active(self) -> list[str]:
        compiled = self._compiled
        rows = self.column[compiled.values + len(compiled.bans) :].nonzero()[0]
        return list(map(compiled.stereotypes.__getitem__, rows.tolist()))

    def belief_vector(self, knowledge: Knowledge) -> NDArray[np.float64]:
        if knowledge.values is self._compiled.knowledge.values:
            return self.column[: self._compiled.values]
        return super().belief_vector(knowledge)

    @_lazy
    def beliefs(self) -> dict[str, dict[str, float]]:
        beliefs: dict[str, dict[str, float]] = {}
        values, last = self._compiled.knowledge.values, None
        for (facet, value), belief in zip(values, self.column[: len(values)].tolist()):  # noqa: B905
            if belief:
                if facet is not last:
                    held = beliefs[last := facet] = {}
                held[value] = belief
        return beliefs

    @_lazy
    def forbidden(self) -> dict[str, list[str]]:
        first, bans = self._compiled.values, self._compiled.bans
        return by_facet(compress(bans, self.column[first : first + len(bans)].tolist()))

    @_lazy
    def stereotypes(self) -> dict[str, float]:
        chances = self.column[self._compiled.values + len(self._compiled.bans) :]
        named = sorted(zip(self.active(), chances[chances != 0].tolist(), strict=True))
        return dict(sorted(named, key=itemgetter(1), reverse=True))
