"""The expert's rules for lists: the `offers:` section."""

from typing import NamedTuple

from .conditions import Condition
from .nodes import Path


class Variety(NamedTuple):
    column: str  # a facet, or any column of the catalogue
    at_most: int  # items of a list that share one of its values
    path: Path


class Boost(NamedTuple):
    condition: Condition
    factor: float
    path: Path


class ListRules(NamedTuple):
    repeat: bool = False  # whether what the person has had may be offered again
    variety: tuple[Variety, ...] = ()
    boosts: tuple[Boost, ...] = ()
