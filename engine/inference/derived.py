"""The static relations of a whole knowledge base, as the relation rules derive them."""

from collections import defaultdict
from collections.abc import Hashable
from weakref import WeakKeyDictionary

from ..frames.knowledge import Knowledge, Rating
from .facts import ConflictSide, InUse, IsA, Opposes, OverrideGroup
from .relations import Relations

Stated = tuple[str, Rating]  # a rating, and the stereotype that states it


class StaticRelations:
    """Ancestors, contradictions, overrides and conflicts, read from the facts of one run of `Relations`."""

    def __init__(self, knowledge: Knowledge, like: "StaticRelations | None" = None) -> None:
        """`like` is of knowledge with the same stereotypes, parents and contradictions."""
        engine = Relations(knowledge)
        kinds = {
            (name, rating): engine.kind(stereotype, rating)
            for name, stereotype in knowledge.stereotypes.items()
            for rating in stereotype.ratings
        }
        selves = [IsA(stereotype=name, ancestor=name) for name in (() if like else knowledge.stereotypes)]
        engine.conclude([*selves, *(InUse(kind=kind) for kind in dict.fromkeys(kinds.values()))])
        names = knowledge.stereotypes

        #: Each stereotype, then its ancestors.
        self.lineage: dict[str, list[str]] = (
            like.lineage
            if like
            else {name: [fact["ancestor"] for fact in engine.find(IsA, stereotype=name)] for name in names}
        )
        #: It contradicts whoever has one of these in their lineage.
        self.opposes: dict[str, list[str]] = (
            like.opposes
            if like
            else {name: [fact["other"] for fact in engine.find(Opposes, stereotype=name)] for name in names}
        )
        #: Those of its lineage that forbid something.
        self.forbidding = {
            name: [each for each in lineage if names[each].forbids] for name, lineage in self.lineage.items()
        }
        sides = {
            kind: [fact["side"] for fact in engine.find(ConflictSide, kind=kind)]
            for kind in set(kinds.values())
        }
        #: The sides that a rating takes; a rating of 0 takes none.
        self.sides: dict[Stated, list[Hashable]] = {stated: sides[kind] for stated, kind in kinds.items()}
        taken = {fact["side"]: fact["against"] for fact in engine.find(ConflictSide)}
        #: Ratings on a side conflict with the ratings on these.
        self.against = {
            side: [other for other in against if other in taken] for side, against in taken.items()
        }

        groups = {kind: [fact["group"] for fact in engine.find(OverrideGroup, kind=kind)] for kind in sides}
        grouped: dict[str, dict[Hashable, list[Stated]]] = {name: defaultdict(list) for name in names}
        for stated, kind in kinds.items():
            for group in groups[kind]:
                grouped[stated[0]][group].append(stated)
        #: The ancestors' ratings that a stereotype overrides while it is active.
        self.overrides = {
            name: sorted(
                {
                    stated
                    for ancestor in self.lineage[name][1:]
                    for group in grouped[name].keys() & grouped[ancestor].keys()
                    for stated in grouped[ancestor][group]
                }
            )
            for name in names
        }


_DERIVED: WeakKeyDictionary[Knowledge, StaticRelations] = WeakKeyDictionary()


def static_relations(knowledge: Knowledge, like: StaticRelations | None = None) -> StaticRelations:
    """Derived once for each knowledge base, for the kernel and the Boolean formulas."""
    if knowledge not in _DERIVED:
        _DERIVED[knowledge] = StaticRelations(knowledge, like)
    return _DERIVED[knowledge]
