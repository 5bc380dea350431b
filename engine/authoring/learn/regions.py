"""The people whom a trigger picks out: for some attributes, the bins that they may be in."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ...frames.scalars import show_number
from ...text import fold
from ..writing import in_backticks, in_quotes
from .attributes import BinnedAttribute
from .settings import SETTINGS


@dataclass(frozen=True)
class Region:
    bins: Mapping[BinnedAttribute, int] = field(
        default_factory=dict
    )  # a bit each; other features may even be unknown

    def __hash__(self) -> int:
        return hash(frozenset(self.bins.items()))

    def narrowed(self, feature: BinnedAttribute, bins: int) -> "Region":
        return Region({**self.bins, feature: bins})

    def within(self, other: "Region") -> bool:
        return all(self.bins.get(feature, -1) & ~bins == 0 for feature, bins in other.bins.items())

    def apart_from(self, other: "Region") -> bool:
        return any(self.bins.get(feature, -1) & bins == 0 for feature, bins in other.bins.items())

    def covered_by(self, others: Sequence["Region"]) -> bool:
        """Whether all who meet this trigger meet one of the others, however little else is known of them."""
        known = {feature.attribute for feature in self.bins}
        others = [
            other
            for other in others
            if not other.apart_from(self) and all(feature.attribute in known for feature in other.bins)
        ]
        return bool(others) and all(part.covered_by(others[1:]) for part in self._without(others[0]))

    def _without(self, other: "Region") -> Iterator["Region"]:
        rest = self
        for feature, bins in other.bins.items():
            own = rest.bins.get(feature, feature.whole)
            if own & ~bins:
                yield rest.narrowed(feature, own & ~bins)
            rest = rest.narrowed(feature, own & bins)

    def holds(self, users: int) -> NDArray[np.bool_]:
        inside = np.ones(users, bool)
        for feature, bins in self.bins.items():
            inside &= as_flags(bins, feature.size + 1).take(feature.bins)
        return inside

    @property
    def trigger(self) -> str:
        return " and ".join(condition for condition, _ in self._worded()) or "always"

    @cached_property
    def length(self) -> float:
        """How much there is to read: 1 for each condition, and a little for each further value listed."""
        listed = (
            len(_listed(feature, bins)[0]) - 1
            for feature, bins in self.bins.items()
            if feature.kind == "choice"
        )
        return len(self.bins) + 0.3 * sum(listed)

    @property
    def name(self) -> str:
        """A provisional name. Where it would be long, its words are cut, and then its first conditions."""
        names = [name for _, name in self._worded()]
        short = [_WORDINGS[feature.kind](_abridged(feature), bins)[1] for feature, bins in self.bins.items()]
        options = [
            _identifier(each)
            for each in (names, short, *([*short[at:], "etc"] for at in range(1, len(short))))
        ]
        fitting = next((each for each in options if len(each) <= SETTINGS.max_name), options[-1])
        return fitting[: SETTINGS.max_name].rstrip("_") or ("group" if self.bins else "everyone")

    def _worded(self) -> list[tuple[str, str]]:
        return [_WORDINGS[feature.kind](feature, bins) for feature, bins in self.bins.items()]


def _identifier(names: Sequence[str]) -> str:
    return re.sub(r"[\W_]+", "_", fold(" ".join(names))).strip("_")


def _abridged(feature: BinnedAttribute) -> BinnedAttribute:
    """With its name and its values cut to the first words that fit in a third of a name."""

    def cut(text: str) -> str:
        first, *rest = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text)) or [""]
        starts: Iterator[str] = accumulate(rest, lambda start, word: f"{start} {word}", initial=first)
        return max(
            (each for each in starts if len(each) <= SETTINGS.max_name // 3 + 3),
            key=len,
            default=str(first[:9]),
        )

    return replace(feature, attribute=cut(feature.attribute), values=tuple(map(cut, feature.values)))


def as_flags(bins: int, size: int) -> NDArray[np.bool_]:
    return np.array([bins >> at & 1 for at in range(size)], bool)


def as_bits(flags: NDArray[np.bool_]) -> int:
    return sum(1 << at for at in np.flatnonzero(flags).tolist())


def _stretch(feature: BinnedAttribute, bins: int) -> tuple[str, str]:
    bounds = ["", *map(show_number, feature.cuts), ""]
    low, high = bounds[(bins & -bins).bit_length() - 1], bounds[bins.bit_length()]
    asked, name = in_backticks(feature.attribute), feature.attribute
    if low and high:
        return f"{low} <= {asked} < {high}", f"{name} {low} to {high}"
    return (
        (f"{asked} >= {low}", f"{name} from {low}") if low else (f"{asked} < {high}", f"{name} under {high}")
    )


def _listed(feature: BinnedAttribute, bins: int) -> tuple[list[str], bool]:
    """The values that a condition names, and whether they are those that it rules out."""
    inside = [value for at, value in enumerate(feature.values) if bins >> at & 1]
    outside = [value for at, value in enumerate(feature.values) if not bins >> at & 1]
    takes_unlisted, has_unlisted = bins >> len(feature.values), feature.size > len(feature.values)
    if takes_unlisted or (not has_unlisted and len(inside) > len(outside)):
        return outside, True
    return inside, False


def _choices(feature: BinnedAttribute, bins: int) -> tuple[str, str]:
    (values, negated), asked = _listed(feature, bins), in_backticks(feature.attribute)
    if len(values) == 1:
        condition = f"{asked} {'!=' if negated else '=='} {in_quotes(values[0])}"
    else:
        condition = f"{asked} {'not in' if negated else 'in'} [{', '.join(map(in_quotes, values))}]"
    short = len(values) <= 3 and len("".join(values)) < 22
    named = " or ".join(values) if short or len(values) == 1 else f"{values[0]} etc"
    if negated:
        return condition, f"{feature.attribute} not {named}" if short else f"other {feature.attribute}"
    return condition, named if all(map(_speaks_for_itself, values)) else f"{feature.attribute} {named}"


def _speaks_for_itself(value: str) -> bool:
    """As "student" does, but not "F", "12" or "most of the day"."""
    return len(value) > 3 and value[0].isalpha() and value.count(" ") < 2 and fold(value) not in _VAGUE


def _truth(feature: BinnedAttribute, bins: int) -> tuple[str, str]:
    sign = "" if bins == 0b10 else "not "
    return sign + in_backticks(feature.attribute), sign + feature.attribute


def _membership(feature: BinnedAttribute, bins: int) -> tuple[str, str]:
    sign, (member,) = "" if bins == 0b10 else "not ", feature.values
    return (
        f"{in_quotes(member)} {sign}in {in_backticks(feature.attribute)}",
        f"{feature.attribute} {sign}{member}",
    )


_VAGUE = {"small", "large", "high", "medium", "other", "never", "always", "often", "sometimes", "true"}
_WORDINGS = {"number": _stretch, "choice": _choices, "boolean": _truth, "member": _membership}
