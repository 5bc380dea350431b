"""The people whom a trigger picks out: for some traits, the bins that they may be in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ...frames.scalars import show_number
from ...text import fold
from ..writing import in_backticks, in_quotes
from .traits import Trait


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
            inside &= as_flags(bins, trait.size + 1).take(trait.bins)
        return inside

    @property
    def trigger(self) -> str:
        return " and ".join(condition for condition, _ in self._worded()) or "always"

    @cached_property
    def length(self) -> float:
        """How much there is to read: 1 for each condition, and a little for each further value listed."""
        listed = (
            len(_listed(trait, bins)[0]) - 1 for trait, bins in self.bins.items() if trait.kind == "choice"
        )
        return len(self.bins) + 0.3 * sum(listed)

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


def _listed(trait: Trait, bins: int) -> tuple[list[str], bool]:
    """The values that a condition names, and whether they are those that it rules out."""
    inside = [value for at, value in enumerate(trait.values) if bins >> at & 1]
    outside = [value for at, value in enumerate(trait.values) if not bins >> at & 1]
    takes_unlisted, has_unlisted = bins >> len(trait.values), trait.size > len(trait.values)
    if takes_unlisted or (not has_unlisted and len(inside) > len(outside)):
        return outside, True
    return inside, False


def _choices(trait: Trait, bins: int) -> tuple[str, str]:
    (values, negated), asked = _listed(trait, bins), in_backticks(trait.attribute)
    if len(values) == 1:
        condition = f"{asked} {'!=' if negated else '=='} {in_quotes(values[0])}"
    else:
        condition = f"{asked} {'not in' if negated else 'in'} [{', '.join(map(in_quotes, values))}]"
    short = len(values) <= 3 and len("".join(values)) < 22
    named = " or ".join(values) if short or len(values) == 1 else f"{values[0]} etc"
    if negated:
        return condition, f"{trait.attribute} not {named}" if short else f"other {trait.attribute}"
    return condition, named if all(map(_speaks_for_itself, values)) else f"{trait.attribute} {named}"


def _speaks_for_itself(value: str) -> bool:
    """As "student" does, but not "F", "12" or "most of the day"."""
    return len(value) > 3 and value[0].isalpha() and value.count(" ") < 2 and fold(value) not in _VAGUE


def _truth(trait: Trait, bins: int) -> tuple[str, str]:
    sign = "" if bins == 0b10 else "not "
    return sign + in_backticks(trait.attribute), sign + trait.attribute


def _membership(trait: Trait, bins: int) -> tuple[str, str]:
    sign, (member,) = "" if bins == 0b10 else "not ", trait.values
    return (
        f"{in_quotes(member)} {sign}in {in_backticks(trait.attribute)}",
        f"{trait.attribute} {sign}{member}",
    )


_VAGUE = {"small", "large", "high", "medium", "other", "never", "always", "often", "sometimes", "true"}
_WORDINGS = {"number": _stretch, "choice": _choices, "boolean": _truth, "member": _membership}
