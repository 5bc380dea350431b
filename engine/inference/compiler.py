"""A knowledge base as flat tables for the kernel."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..frames.knowledge import Knowledge
from .circuit import NEVER, Circuit, GateLogic, Gates
from .derived import StaticRelations, static_relations
from .formulas import Booleans, Formulas

Indices = NDArray[np.uint32]


class Tables(NamedTuple):
    """Stereotypes are numbered from the highest rank down. A ragged table starts with its rows' offsets."""

    gates: Indices  # [gate, 2] literals
    entries: Indices  # [entry, 3]: literal, stereotype, rank; claims, then triggers
    chances: NDArray[np.float64]  # by entry
    ranks: Indices  # by stereotype, from 1; the last entry is the rank of a claim
    lineage: Indices  # ragged, by stereotype
    opposes: Indices  # ragged, by stereotype
    overrides: Indices  # ragged, by stereotype: ratings
    first_rating: Indices  # by stereotype
    ratings: Indices  # [rating, 4]: stereotype, 2 × value + (1 if a dislike), and two sides
    strengths: NDArray[np.float64]  # by rating
    against: Indices  # ragged, by side; side 0 conflicts with nothing
    exclusive: Indices  # [exclusive facet, 2]: its first value, and one past its last
    bans: Indices  # by ban: the literal that puts it in force

    def packed(self) -> tuple[Indices, NDArray[np.float64]]:
        """The tables of whole numbers as one ragged table, and the other two end to end."""
        whole = (table.ravel().tolist() for table in map(np.asarray, self) if table.dtype == np.uint32)
        return _ragged(whole), np.concatenate([self.chances, self.strengths])

    def narrowed(self, width: int, kept: int) -> "Tables":
        """Constant propagation: the tables for when only the first `kept` of `width` inputs can be on.

        Gates are put in order of depth, so that the processor need not wait for one to start the next.
        """
        circuit, literals = Gates(), [*range(2 * kept), *[NEVER, NEVER ^ 1] * (width - kept)]
        circuit.width, circuit.gates = kept, {}
        gates, depths = self.gates.tolist(), [0] * width
        for one, other in gates:
            depths.append(1 + max(depths[one >> 1], depths[other >> 1]))
        literals += [NEVER] * (2 * len(gates))
        for wire in sorted(range(width, len(depths)), key=depths.__getitem__):
            literal = circuit.both(*(literals[each] for each in gates[wire - width]))
            literals[2 * wire : 2 * wire + 2] = literal, literal ^ 1
        renamed, entries = _indices(literals), self.entries.copy()
        entries[:, 0] = renamed[entries[:, 0]]
        possible = entries[:, 0] != NEVER
        return self._replace(
            gates=_indices(list(circuit.gates), 2),
            entries=entries[possible],
            chances=self.chances[possible],
            bans=renamed[self.bans],
        )


def _indices(values: Sequence[Any], width: int = 0) -> Indices:
    array = np.array(values, np.uint32)
    return array.reshape(-1, width) if width else array


def _ragged(rows: Iterable[Sequence[int]]) -> Indices:
    rows = list(rows)
    offsets = np.cumsum([len(rows) + 1, *map(len, rows)]).tolist()
    return _indices([*offsets, *(entry for row in rows for entry in row)])


class GateFormulas(Formulas):
    """The Boolean formulas as gates of a circuit: each Boolean is a literal."""

    def __init__(self, knowledge: Knowledge, circuit: GateLogic) -> None:
        self.circuit = circuit
        self.order = sorted(knowledge.stereotypes, key=lambda name: (-knowledge.rank(name), name))
        triggers = {name: [each.when for each in knowledge.stereotypes[name].triggers] for name in self.order}
        #: The literal of each of a stereotype's triggers.
        self.fired = {name: list(map(circuit.surely, own)) for name, own in triggers.items()}
        super().__init__(
            knowledge,
            {name: self.any(own) for name, own in self.fired.items()},
            {name: 2 * circuit.claims[name] for name in self.order},
            {name: 2 * wire for name, wire in circuit.rejects.items()},
        )
        forbidding = self.derived.forbidding
        possible = {
            name: self.any(circuit.surely(when, False) ^ 1 for when in own)
            for name, own in triggers.items()
            if forbidding[name]
        }
        #: The literal that puts a stereotype's `forbids` in force.
        self.in_force = Booleans[str]()
        for _, name, certain, undecided in self.forbidding(possible):
            self.in_force[name] = self.any([self.in_force[name], certain, undecided])
        bans = defaultdict(list)
        for name, literal in self.in_force.items():
            for facet, value, _ in knowledge.stereotypes[name].forbids:
                bans[facet, value].append(literal)
        #: The literal that puts each (facet, value) under a ban.
        self.bans = {ban: self.any(bans[ban]) for ban in sorted(bans)}

    def any(self, booleans: Iterable[int]) -> int:
        return self.circuit.any(booleans)

    def both(self, one: int, other: int) -> int:
        return self.circuit.both(one, other)

    def unless(self, one: int, other: int) -> int:
        return self.circuit.both(one, other ^ 1)


class Compilation(GateFormulas):
    """Steps 1 and 8 become wires of the kernel's circuit, and steps 2 to 7 its tables."""

    circuit: Circuit

    def __init__(self, knowledge: Knowledge, like: StaticRelations | None = None) -> None:
        static_relations(knowledge, like)  # now, while `like` is at hand to save work
        super().__init__(knowledge, Circuit(knowledge))
        #: Each stereotype's triggers by index, in the order of their entries: the least probable first.
        self.triggers = {
            name: sorted(range(len(each.triggers)), key=lambda at: each.triggers[at].probability)
            for name, each in knowledge.stereotypes.items()
        }
        #: Each stereotype's ratings, in the order of the tables. A rating of 0 has no place there.
        self.rated = list(map(self.stated, self.order))

    def _entries(self, ranks: list[int]) -> list[tuple[int, int, int, float]]:
        entries = [(self.claimed[name], at, ranks[-1], 1.0) for at, name in enumerate(self.order)]
        for at, name in enumerate(self.order):
            free = self.any([self.removed(name), self.claims[name]]) ^ 1
            for index in self.triggers[name]:
                chance = self.knowledge.stereotypes[name].triggers[index].probability
                entries.append((self.circuit.both(self.fired[name][index], free), at, ranks[at], chance))
        return entries

    def tables(self) -> Tables:
        knowledge, derived, order = self.knowledge, self.derived, self.order
        number = {name: at for at, name in enumerate(order)}
        levels = {level: at + 1 for at, level in enumerate(sorted(set(map(knowledge.rank, order))))}
        ranks = [*(levels[knowledge.rank(name)] for name in order), len(levels) + 1]
        entries, rated = self._entries(ranks), self.rated
        rating_number = {stated: at for at, stated in enumerate(stated for own in rated for stated in own)}
        contested = [side for side, against in derived.against.items() if against]
        side_number = {side: at + 1 for at, side in enumerate(contested)}
        ratings = [
            (
                number[name],
                2 * knowledge.value_index[rating.facet, rating.value] + (rating.rating < 0),
                *[*(side_number.get(side, 0) for side in derived.sides[name, rating]), 0][:2],
            )
            for name, rating in rating_number
        ]
        exclusive = [facet for facet in knowledge.facets.values() if facet.exclusive and facet.values]
        firsts = [knowledge.value_index[facet.name, facet.values[0]] for facet in exclusive]
        return Tables(
            gates=_indices(list(self.circuit.gates), 2),
            entries=_indices([entry[:3] for entry in entries], 3),
            chances=np.array([entry[3] for entry in entries], np.float64),
            ranks=_indices(ranks),
            lineage=_ragged([number[each] for each in derived.lineage[name]] for name in order),
            opposes=_ragged([number[each] for each in derived.opposes[name]] for name in order),
            overrides=_ragged(
                [rating_number[each] for each in derived.overrides[name] if each in rating_number]
                for name in order
            ),
            first_rating=_indices(np.cumsum([0, *map(len, rated)]).tolist()),
            ratings=_indices(ratings, 4),
            strengths=np.array([abs(rating.rating) for _, rating in rating_number], np.float64),
            against=_ragged(
                [[], *([side_number[other] for other in derived.against[side]] for side in contested)]
            ),
            exclusive=_indices(
                [(at, at + len(facet.values)) for at, facet in zip(firsts, exclusive, strict=True)], 2
            ),
            bans=_indices(list(self.bans.values())),
        )
