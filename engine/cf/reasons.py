"""From contributions in codes to reasons by name."""

from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np

from ..recommendation import Reason
from .sparse import Array

Reasons = list[tuple[Reason, ...]]


def largest(kind: str, names: Sequence[str], codes: Array, weights: Array, most: int) -> tuple[Reason, ...]:
    """The `most` largest of the contributions that are not 0."""
    order = np.argsort(-weights, kind="stable")
    order = order[weights[order] != 0][:most]
    pairs = zip(codes[order].tolist(), weights[order].tolist(), strict=True)
    return tuple(Reason(kind, names[code], weight) for code, weight in pairs)


def split(kind: str, names: Iterable[str], weights: Iterable[float], ends: list[int]) -> Reasons:
    """Reasons laid end to end, cut into each item's. `tuple.__new__` is thrice as fast as `Reason`."""
    reasons = tuple(map(tuple.__new__, repeat(Reason), zip(repeat(kind), names, weights)))
    return [reasons[start:end] for start, end in zip([0, *ends], ends, strict=False)]
