"""The rules for the static relations: who descends from, contradicts, overrides and conflicts with whom.

A session fires them for the stereotypes in play. Fired once for all, they fill the compiled tables.
None has a join, so that they take linear time.
"""

from ..frames.knowledge import Knowledge, Rating, Stereotype
from .facts import ConflictSide, InUse, IsA, Opposes, OverrideGroup, RatingKind
from .shell import MATCH, TEST, Engine, Rule

FIRST = 1000  # salience: before any step


class Relations(Engine):
    def __init__(self, knowledge: Knowledge) -> None:
        super().__init__()
        self.knowledge = knowledge

    def kind(self, stereotype: Stereotype, rating: Rating) -> RatingKind:
        leans = rating.rating > 0 and self.knowledge.facets[rating.facet].exclusive
        favourites = stereotype.favourites(rating.facet) if leans else frozenset()
        return RatingKind(rating.facet, rating.value, (rating.rating > 0) - (rating.rating < 0), favourites)

    @Rule(IsA(stereotype=MATCH.heir, ancestor=MATCH.ancestor), salience=FIRST)
    def an_ancestors_parents_are_ancestors(self, heir: str, ancestor: str) -> None:
        for parent in sorted(self.knowledge.stereotypes[ancestor].parents):
            self.declare(IsA(stereotype=heir, ancestor=parent))

    @Rule(IsA(stereotype=MATCH.heir, ancestor=MATCH.ancestor), salience=FIRST)
    def contradictions_are_inherited(self, heir: str, ancestor: str) -> None:
        for other in sorted(self.knowledge.opponents.get(ancestor, ())):
            self.declare(Opposes(stereotype=heir, other=other))

    @Rule(InUse(kind=MATCH.kind), salience=FIRST)
    def ratings_of_one_value_override(self, kind: RatingKind) -> None:
        self.declare(OverrideGroup(kind=kind, group=(kind.facet, kind.value)))

    @Rule(InUse(kind=MATCH.kind), TEST(lambda kind: kind.favourites), salience=FIRST)
    def likes_on_an_exclusive_facet_override(self, kind: RatingKind) -> None:
        self.declare(OverrideGroup(kind=kind, group=(kind.facet,)))

    @Rule(InUse(kind=MATCH.kind), TEST(lambda kind: kind.sign), salience=FIRST)
    def opposite_signs_conflict(self, kind: RatingKind) -> None:
        facet, value, sign, _ = kind
        self.declare(
            ConflictSide(kind=kind, side=(facet, value, sign), against=frozenset([(facet, value, -sign)]))
        )

    @Rule(InUse(kind=MATCH.kind), TEST(lambda kind: kind.favourites), salience=FIRST)
    def likes_conflict_if_no_favourite_is_shared(self, kind: RatingKind) -> None:
        facet, _, _, favourites = kind
        rivals = frozenset(
            (facet, other) for other in self.knowledge.favourites[facet] if other.isdisjoint(favourites)
        )
        self.declare(ConflictSide(kind=kind, side=(facet, favourites), against=rivals))
