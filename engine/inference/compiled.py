"""The compiled path for one person: a profile becomes input wires, and the kernel's output a model."""

from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable
from itertools import compress
from operator import call, itemgetter
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from ..frames.profile import Profile, ProfileReader
from ..frames.vocabulary import Attribute
from ..threads import lazy
from .circuit import Inputs
from .compiler import Compilation
from .kernel import apply_to_one
from .model import Model, by_facet

NOTHING_STATED = np.empty((0, 0))
MOST_REMEMBERED = 4096  # answers to one attribute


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
        attributes = self.knowledge.attributes
        plain = {
            name: _shortcut(each, self.inputs[name]) for name, each in attributes.items() if not each.likes
        }
        self._shortcut = plain.__getitem__
        self._whole, self._reals = self.tables.packed()
        # Calling the machine code directly spares Numba's look at the arguments' types.
        sample = (self._whole, self._reals, b"", 0, NOTHING_STATED, 0)
        self._apply = apply_to_one.compile(tuple(map(numba.typeof, sample)))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def infer(self, raw: Any, read: Callable[[Any], Profile]) -> "CompiledModel":
        """Plain attributes take a shortcut; anything else, and any fault, goes through `read`."""
        try:
            wires, stated = b"".join(map(call, map(self._shortcut, raw), raw.values())), NOTHING_STATED
        except (KeyError, ValueError, TypeError, AttributeError):
            wires, stated = self._encode(read(raw))
        return CompiledModel(
            self, self._apply(self._whole, self._reals, wires, self.width, stated, self.values)
        )

    def _encode(self, profile: Profile) -> tuple[bytes, NDArray[np.float64]]:
        wires = [
            *map(self.claims.__getitem__, profile.claims),
            *map(self.rejects.__getitem__, profile.rejects),
        ]
        for name, value in profile.attributes.items():
            wires += self.inputs[name].wires_of(value)
        if not (preferences := self.reader.stated(profile)):
            return _packed(wires), NOTHING_STATED
        stated = np.full((1, self.values), np.nan)
        stated[0, [self.knowledge.value_index[value] for value in preferences]] = list(preferences.values())
        return _packed(wires), stated


def _packed(wires: Iterable[int]) -> bytes:
    return array("I", wires).tobytes()


class _Remembered(dict[Any, bytes]):
    """The wires of the answers seen so far: people repeat each other, and a lookup beats any check."""

    def __init__(self, attribute: Attribute, inputs: Inputs) -> None:
        self.attribute, self.inputs = attribute, inputs
        # To a dict, True is 1; so only the types for which that does no harm are kept.
        self.kept = (
            ()
            if inputs.varies
            else (int,)
            if attribute.numeric
            else (str, bool)
            if attribute.type == "boolean"
            else (str,)
        )

    def __missing__(self, raw: Any) -> bytes:
        wires = _packed(self.inputs.wires_of(self.attribute.read(raw)))
        parts = raw if type(raw) is tuple else (raw,)
        if len(self) < MOST_REMEMBERED and len(parts) < 20 and all(type(part) in self.kept for part in parts):
            self[raw] = wires
        return wires


def _shortcut(attribute: Attribute, inputs: Inputs) -> Callable[[Any], bytes]:
    """From a raw value to its wires."""
    remembered = _Remembered(attribute, inputs)
    low, cuts = attribute.min, inputs.cuts
    high = attribute.max if attribute.type == "number" else low  # a count must be checked for being whole
    stretches = [_packed([wire]) for wire in range(inputs.first, inputs.stop)]

    def of_number(raw: Any) -> bytes:
        if type(raw) is float and low < raw < high:
            return stretches[bisect_right(cuts, raw)]
        return remembered[raw] if type(raw) is int else remembered.__missing__(raw)

    def of_set(raw: Any) -> bytes:
        return remembered[tuple(raw)] if type(raw) is list else remembered.__missing__(raw)

    return of_number if attribute.numeric else of_set if attribute.type == "set" else remembered.__getitem__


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
