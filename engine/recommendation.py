"""What every knowledge source returns."""

from typing import NamedTuple


class Reason(NamedTuple):
    """One contribution to a score: its kind ("item", "belief", …), whose it is, and how much it adds."""

    kind: str
    name: str
    weight: float


class Recommendation(NamedTuple):
    item: str
    score: float
    source: str
    because: tuple[Reason, ...]
