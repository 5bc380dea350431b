"""What a programmer needs to query the engine's facts and add Experta rules to it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

from .inference.facts import (
    Active,
    Banned,
    Belief,
    Candidate,
    Claims,
    Counts,
    Dropped,
    Excluded,
    IsA,
    Known,
    Prefers,
    Rated,
    Rejects,
    Tie,
    Undecided,
    Verdict,
)  # fmt: skip
from .inference.shell import AS, MATCH, NOT, TEST, L, P, W
from .inference.steps import Rules

if TYPE_CHECKING:  # Experta has no types, and a strict checker lets nobody subclass or decorate with Any
    from .inference import shell

    _Method = TypeVar("_Method", bound=Callable[..., Any])

    class Fact(shell.Fact): ...

    def Rule(*patterns: Any, salience: int = 0) -> Callable[[_Method], _Method]: ...

    def DefFacts(order: int = 0) -> Callable[[_Method], _Method]: ...
else:
    from .inference.shell import DefFacts, Fact, Rule

__all__ = [
    "AS", "MATCH", "NOT", "TEST", "Active", "Banned", "Belief", "Candidate", "Claims", "Counts", "DefFacts",
    "Dropped", "Excluded", "Fact", "IsA", "Known", "L", "P", "Prefers", "Rated", "Rejects", "Rule", "Rules",
    "Tie", "Undecided", "Verdict", "W",
]  # fmt: skip
