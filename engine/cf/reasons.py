"""From contributions in codes to reasons by name."""

from collections.abc import Sequence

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
