"""The compiled path for one person: a profile becomes input wires, and the kernel's output a model."""

from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

from ..frames.profile import Profile, ProfileReader
from ..frames.vocabulary import Attribute
from ..text import fold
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
        self._prepare()

    def _prepare(self) -> None:
        attributes = self.knowledge.attributes
        self._shortcuts = {
            name: _shortcut(each, self.inputs[name]) for name, each in attributes.items() if not each.likes
        }
        # Calling the machine code directly spares Numba's look at the types of a dozen tables.
        sample = (self.tables, np.zeros(1, np.uint32), 0, NOTHING_STATED, 0)
        self._apply = apply_to_one.compile(tuple(map(numba.typeof, sample)))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    def infer(self, raw: Any, read: Callable[[Any], Profile]) -> "CompiledModel":
        """Plain attributes take a shortcut; anything else, and any fault, goes through `read`."""
        wires: list[int] = []
        stated, shortcuts = NOTHING_STATED, self._shortcuts
        try:
            for key, value in raw.items():
                wires += shortcuts[key](value)
        except (KeyError, ValueError, TypeError, AttributeError):
            wires, stated = self._encode(read(raw))
        return CompiledModel(
            self, self._apply(self.tables, np.array(wires, np.uint32), self.width, stated, self.values)
        )

    def _encode(self, profile: Profile) -> tuple[list[int], NDArray[np.float64]]:
        wires = [
            *map(self.claims.__getitem__, profile.claims),
            *map(self.rejects.__getitem__, profile.rejects),
        ]
        for name, value in profile.attributes.items():
            wires += wires_of(value, self.inputs[name])
        if not (preferences := self.reader.stated(profile)):
            return wires, NOTHING_STATED
        stated = np.full((1, self.values), np.nan)
        stated[0, [self.knowledge.value_index[value] for value in preferences]] = list(preferences.values())
        return wires, stated


def wires_of(value: Any, inputs: Inputs) -> tuple[int, ...]:
    if value is None:
        return ()
    if isinstance(value, float):
        return (inputs.first + bisect_right(inputs.cuts, value),)
    if isinstance(value, frozenset):
        return (inputs.first, *(inputs.wires.get(fold(member), inputs.first) for member in value))
    return (inputs.wires.get(fold(value) if isinstance(value, str) else value, inputs.first),)


def _shortcut(attribute: Attribute, inputs: Inputs) -> Callable[[Any], tuple[int, ...]]:
    """From a raw value to its wires. People repeat each other's answers, so these are remembered."""

    @lru_cache(maxsize=4096, typed=True)
    def remembered(*raw: Any) -> tuple[int, ...]:
        return wires_of(attribute.read(raw if attribute.type == "set" else raw[0]), inputs)

    def of_set(raw: Any) -> tuple[int, ...]:
        return (
            remembered(*raw) if type(raw) is list and len(raw) < 20 else wires_of(attribute.read(raw), inputs)
        )

    low, high, cuts = attribute.min, attribute.max, inputs.cuts
    stretches = [(wire,) for wire in range(inputs.first, inputs.stop)]

    def of_number(raw: Any) -> tuple[int, ...]:
        return (
            stretches[bisect_right(cuts, raw)] if type(raw) is float and low < raw < high else remembered(raw)
        )

    return {"set": of_set, "number": of_number}.get(attribute.type, remembered)


class CompiledModel(Model):
    """Builds each of its three mappings when it is first read."""

    def __init__(self, compiled: Compiled, column: NDArray[np.float64]) -> None:
        self._compiled, self.column = compiled, column

    def __getattr__(self, name: str) -> Any:
        if name not in _PARTS:
            raise AttributeError(name)
        part = self.__dict__[name] = _PARTS[name](self._compiled, self.column)
        return part

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.stereotypes, self.beliefs, self.forbidden)


def _beliefs(compiled: Compiled, column: NDArray[np.float64]) -> dict[str, dict[str, float]]:
    beliefs: dict[str, dict[str, float]] = {}
    last = None
    for (facet, value), belief in zip(compiled.knowledge.values, column[: compiled.values].tolist()):  # noqa: B905
        if belief:
            if facet is not last:
                held = beliefs[last := facet] = {}
            held[value] = belief
    return beliefs


def _forbidden(compiled: Compiled, column: NDArray[np.float64]) -> dict[str, list[str]]:
    in_force = column[compiled.values : compiled.values + len(compiled.bans)].tolist()
    return by_facet(ban for ban, holds in zip(compiled.bans, in_force, strict=True) if holds)


def _stereotypes(compiled: Compiled, column: NDArray[np.float64]) -> dict[str, float]:
    chances = column[compiled.values + len(compiled.bans) :]
    active = chances.nonzero()[0]
    ranked = sorted(
        zip((-chances[active]).tolist(), map(compiled.stereotypes.__getitem__, active.tolist()), strict=True)
    )
    return {name: -chance for chance, name in ranked}


_PARTS = {"beliefs": _beliefs, "forbidden": _forbidden, "stereotypes": _stereotypes}
