"""What a programmer needs to query the engine's facts and add Experta rules to it."""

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
from .inference.shell import AS, MATCH, NOT, TEST, DefFacts, Fact, L, P, Rule, W
from .inference.steps import Rules

__all__ = [
    "AS", "MATCH", "NOT", "TEST", "Active", "Banned", "Belief", "Candidate", "Claims", "Counts", "DefFacts",
    "Dropped", "Excluded", "Fact", "IsA", "Known", "L", "P", "Prefers", "Rated", "Rejects", "Rule", "Rules",
    "Tie", "Undecided", "Verdict", "W",
]  # fmt: skip
