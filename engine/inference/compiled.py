"""The compiled path for one person: a profile becomes input wires, and the kernel's output a model."""

from array import array
from collections.abc import Callable
from functools import lru_cache
from itertools import compress
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..frames.operators import Value
from ..frames.profile import CACHED_ANSWERS, Profile, ProfileReader
from ..threads import lazy
from .circuit import Inputs
from .compiler import Compilation
from .kernel import apply_to_one
from .model import Model, by_facet

NOTHING_STATED = np.empty((0, 0))


class Compiled:
    """Thread-safe, and can be sent to another process."""

    def __init__(self, reader: ProfileReader, compilation: Compilation | None = None) -> None:
        compilation = compilation or Compilation(reader.knowledge)
        circuit = compilation.circuit
        self.reader, self.knowledge, self.tables = reader, reader.knowledge, compilation.tables()
        self.inputs, self.width = circuit.inputs, circuit.width
        self.claims, self.rejects = circuit.claims, circuit.rejects
        #: What the rows of the kernel's output stand for: knowledge.values, then these two.
        self.bans, self.stereotypes = list(compilation.bans), compilation.order
        self.values = len(self.knowledge.values)
        self.labels = [(*value, row) for row, value in enumerate(self.knowledge.values)]
        self._prepare()

    def _prepare(self) -> None:
        self._encoders = {name: _encoder(inputs) for name, inputs in self.inputs.items()}
        self._whole, self._reals = self.tables.packed()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def infer(self, profile: Profile) -> "CompiledModel":
        encoders = self._encoders
        wires = b"".join([encoders[name](value) for name, value in profile.attributes.items()])
        if profile.claims or profile.rejects:
            named = [
                *map(self.claims.__getitem__, profile.claims),
                *map(self.rejects.__getitem__, profile.rejects),
            ]
            wires += array("I", named).tobytes()
        stated = NOTHING_STATED
        if preferences := self.reader.stated(profile):
            stated = np.full((1, self.values), np.nan)
            stated[0, [self.knowledge.value_index[value] for value in preferences]] = list(
                preferences.values()
            )
        return CompiledModel(
            self, apply_to_one(self._whole, self._reals, wires, self.width, stated, self.values)
        )


def _encoder(inputs: Inputs) -> Callable[[Value], bytes]:
    """From a checked value to the numbers of its wires, as the bytes that the kernel takes."""

    def encode(value: Value) -> bytes:
        return array("I", inputs.wires_of(value)).tobytes()

    return encode if inputs.varies else lru_cache(CACHED_ANSWERS)(encode)


_lazy: Any = lazy  # to a type checker, a property cannot stand in for an attribute


class CompiledModel(Model):
    """Builds each of its three mappings when it is first read."""

    def __init__(self, compiled: Compiled, column: NDArray[np.float64]) -> None:
        self._compiled, self.column = compiled, column

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.stereotypes, self.beliefs, self.forbidden)

    @_lazy
    def beliefs(self) -> dict[str, dict[str, float]]:
        beliefs: dict[str, dict[str, float]] = {}
        column: Any = self.column.data
        last = None
        for facet, value, row in compress(self._compiled.labels, column):
            if facet is not last:
                held = beliefs[last := facet] = {}
            held[value] = column[row]
        return beliefs

    @_lazy
    def forbidden(self) -> dict[str, list[str]]:
        first, bans = self._compiled.values, self._compiled.bans
        return by_facet(compress(bans, self.column[first : first + len(bans)].tolist()))

    @_lazy
    def stereotypes(self) -> dict[str, float]:
        compiled = self._compiled
        chances = self.column[compiled.values + len(compiled.bans) :]
        active = chances.nonzero()[0]
        named = sorted(
            zip(map(compiled.stereotypes.__getitem__, active.tolist()), chances[active].tolist(), strict=True)
        )
        return dict(sorted(named, key=itemgetter(1), reverse=True))
