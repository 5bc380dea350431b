"""The people whom a trigger picks out: for some traits, the bins that they may be in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ...frames.scalars import show_number
from ...text import fold
from .traits import Trait, in_backticks, in_quotes


@dataclass(frozen=True)
class Region:
    bins: Mapping[Trait, int] = field(default_factory=dict)  # a bit each; other traits may even be unknown

    def __hash__(self) -> int:
        return hash(frozenset(self.bins.items()))

    def narrowed(self, trait: Trait, bins: int) -> "Region":
        return Region({**self.bins, trait: bins})

    def within(self, other: "Region") -> bool:
        return all(self.bins.get(trait, -1) & ~bins == 0 for trait, bins in other.bins.items())

    def apart_from(self, other: "Region") -> bool:
        return any(self.bins.get(trait, -1) & bins == 0 for trait, bins in other.bins.items())

    def covered_by(self, others: Sequence["Region"]) -> bool:
        """Whether all who meet this trigger meet one of the others, however little else is known of them."""
        known = {trait.attribute for trait in self.bins}
        others = [
            other
            for other in others
            if not other.apart_from(self) and all(trait.attribute in known for trait in other.bins)
        ]
        return bool(others) and all(part.covered_by(others[1:]) for part in self._without(others[0]))

    def _without(self, other: "Region") -> Iterator["Region"]:
        rest = self
        for trait, bins in other.bins.items():
            own = rest.bins.get(trait, trait.whole)
            if own & ~bins:
                yield rest.narrowed(trait, own & ~bins)
            rest = rest.narrowed(trait, own & bins)

    def holds(self, users: int) -> NDArray[np.bool_]:
        inside = np.ones(users, bool)
        for trait, bins in self.bins.items():
            inside &= as_flags(bins, trait.size + 1)[trait.bins]
        return inside

    @property
    def trigger(self) -> str:
        return " and ".join(condition for condition, _ in self._worded()) or "always"

    @property
    def name(self) -> str:
        words = " ".join(name for _, name in self._worded())
        return re.sub(r"[\W_]+", "_", fold(words)).strip("_") or ("group" if self.bins else "everyone")

    def _worded(self) -> list[tuple[str, str]]:
        return [_WORDINGS[trait.kind](trait, bins) for trait, bins in self.bins.items()]


def as_flags(bins: int, size: int) -> NDArray[np.bool_]:
    return np.array([bins >> at & 1 for at in range(size)], bool)


def as_bits(flags: NDArray[np.bool_]) -> int:
    return sum(1 << at for at in np.flatnonzero(flags).tolist())


def _stretch(trait: Trait, bins: int) -> tuple[str, str]:
    bounds = ["", *map(show_number, trait.cuts), ""]
    low, high = bounds[(bins & -bins).bit_length() - 1], bounds[bins.bit_length()]
    asked, name = in_backticks(trait.attribute), trait.attribute
    if low and high:
        return f"{low} <= {asked} < {high}", f"{name} {low} to {high}"
    return (
        (f"{asked} >= {low}", f"{name} from {low}") if low else (f"{asked} < {high}", f"{name} under {high}")
    )


def _choices(trait: Trait, bins: int) -> tuple[str, str]:
    inside = [value for at, value in enumerate(trait.values) if bins >> at & 1]
    outside = [value for value in trait.values if value not in inside]
    negated = bool(bins >> len(trait.values)) or (
        trait.size == len(trait.values) and len(inside) > 2 * len(outside) + 1
    )
    values, asked = outside if negated else inside, in_backticks(trait.attribute)
    if len(values) == 1:
        condition = f"{asked} {'!=' if negated else '=='} {in_quotes(values[0])}"
    else:
        condition = f"{asked} {'not in' if negated else 'in'} [{', '.join(map(in_quotes, values))}]"
    named = " or ".join(values[:3]) + " etc" * (len(values) > 3)
    if negated:
        return condition, f"{trait.attribute} not {named}" if len(values) < 3 else f"other {trait.attribute}"
    speaks_for_itself = all(
        len(value) > 3 and not value[0].isdigit() and fold(value) not in _VAGUE for value in values
    )
    return condition, named if speaks_for_itself else f"{trait.attribute} {named}"


def _truth(trait: Trait, bins: int) -> tuple[str, str]:
    sign = "" if bins == 0b10 else "not "
    return sign + in_backticks(trait.attribute), sign + trait.attribute


def _membership(trait: Trait, bins: int) -> tuple[str, str]:
    sign, (member,) = "" if bins == 0b10 else "not ", trait.values
    return (
        f"{in_quotes(member)} {sign}in {in_backticks(trait.attribute)}",
        f"{trait.attribute} {sign}{member}",
    )


_VAGUE = {
    "other",
    "never",
    "always",
    "often",
    "sometimes",
    "high",
    "medium",
    "large",
    "small",
    "true",
    "false",
}
_WORDINGS = {"number": _stretch, "choice": _choices, "boolean": _truth, "member": _membership}
