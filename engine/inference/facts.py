"""The facts in the engine's working memory. Experts' names are always values, never field names."""

import math
from typing import NamedTuple

from .shell import Fact

CLAIMED = math.inf  # the rank of what the person claims


class RatingKind(NamedTuple):
    """All that decides what a rating overrides and conflicts with."""

    facet: str
    value: str
    sign: int
    favourites: frozenset[str]  # of a like on an exclusive facet: its stereotype's top-rated values


# Given


class Attributes(Fact):
    """case: the attributes, against which triggers are judged."""


class Known(Fact):
    """attribute, value."""


class Claims(Fact):
    """stereotype: named in `is`."""


class Rejects(Fact):
    """stereotype: named in `is_not`."""


class Prefers(Fact):
    """facet, value, rating: what the person says."""


class HasTrigger(Fact):
    """stereotype, index, when, probability."""


# Static relations


class IsA(Fact):
    """stereotype, ancestor; each is its own ancestor."""


class Opposes(Fact):
    """stereotype, other: it contradicts the other and all the other's descendants."""


class InUse(Fact):
    """kind: some rating is of this kind."""


class OverrideGroup(Fact):
    """kind, group: a descendant's rating overrides an ancestor's in the same group."""


class ConflictSide(Fact):
    """kind, side, against: ratings on this side conflict with those on the sides it is against.

    A side is a value with a sign or, on an exclusive facet, a set of favourite values.
    """


# Concluded


class Verdict(Fact):
    """stereotype, index, probability, truth: "true", "false" or "unknown"."""


class Applies(Fact):
    """stereotype: it has a true trigger, or is named in `is`."""


class Removed(Fact):
    """stereotype, by: the person rejects it or an ancestor."""


class Candidate(Fact):
    """stereotype, probability, claimed."""


class Ranked(Fact):
    """stereotype, probability, rank: a candidate's place."""


class Excluded(Fact):
    """stereotype, by."""


class Kept(Fact):
    """stereotype, probability, rank: a candidate that nothing excluded."""


class Upheld(Fact):
    """stereotype, by, probability, rank: it is, or is an ancestor of, the kept candidate `by`."""


class Active(Fact):
    """stereotype, probability."""


class Rated(Fact):
    """stereotype, facet, value, rating, probability, rank, claimed, kind: an active stereotype's rating."""


class Dropped(Fact):
    """stereotype, facet, value, how ("overridden" or "outranked"), by, by_value."""


class Counts(Fact):
    """The fields of Rated: a rating that is kept."""


class SideLeader(Fact):
    """side, and the fields of Rated: the highest-ranked rating that is kept on a side."""


class Tie(Fact):
    """stereotypes; facet, if their ratings tie; value, if these have opposite signs. An open question."""


class Belief(Fact):
    """facet, value, belief."""


class Displaced(Fact):
    """facet, value, by: a liking inferred on an exclusive facet gives way to the stated value `by`."""


class Undecided(Fact):
    """stereotype: a trigger is unknown, and the person does not reject it."""


class Banned(Fact):
    """facet, value, stereotype (which forbids it), through (itself or a descendant), certain."""
