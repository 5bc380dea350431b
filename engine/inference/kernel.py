"""The eight steps as a Numba kernel, which applies the compiled tables to one person or a million.

People go through the circuit of triggers in blocks of 64, a bit each, and through the other steps one by
one. The kernel defines no relation of its own: who contradicts or overrides whom is in the tables.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..jit import kernel, trailing_zeros
from ..numeric.arrays import Array
from .compiler import Tables
from .model import GRAIN, NEGLIGIBLE

BLOCK = 64  # people who share one pass through the circuit
ONE = np.uint64(1)

step = partial(kernel, inline="always")  # a call would count a reference to each array of its tuples


class Candidates(NamedTuple):
    """For each person of a block, the stereotypes that are claimed or triggered, the highest rank first."""

    counts: Array  # by person
    entries: Array  # [person, 1 + candidate]: its first row in Tables.entries
    probabilities: Array  # [person, 1 + candidate]


class Scratch(NamedTuple):
    """One person's intermediate results. They are cleared as they are used, or stamped with the person."""

    active: Array  # the active stereotypes, as a list
    ordered: Array  # the same as bits, in order of rank: first those that rank as claimed, then the others
    top: Array  # by stereotype: the highest rank of a kept candidate at or below it
    claimed: Array  # by stereotype
    probability: Array  # by stereotype
    source: Array  # by stereotype: see the credit in `apply`
    overridden: Array  # by rating: a stamp
    held: Array  # by side: a stamp
    barrier: Array  # by side: the highest rank of a kept rating that conflicts with it
    weight: Array  # by value, two each: the union of the likes, and of the dislikes


@kernel
def apply(
    tables: Tables, inputs: Array, stated: Array, values: int, out: Array, start: int, count: int
) -> None:
    """Fill columns `start` to `start + count` of `out`, which must hold zeros, from `inputs[block, wire]`.

    Its rows are the beliefs and then, if it has more, the bans and the stereotypes' probabilities.
    Any after those are the credit, two rows for each rating that step 6 kept: 1 + its number, and 1 + the
    stereotype whose triggers alone give its own that probability (0 if it is claimed, or several tie).
    `stated[person, value]` holds what people prefer, NaN elsewhere; it has no rows if nobody does.
    """
    wires = np.empty(inputs.shape[1] + len(tables.gates), np.uint64)
    candidates, scratch = _allocate(tables, values, min(count, BLOCK))
    first_probability = values + len(tables.bans)
    credited = len(out) > first_probability + len(scratch.top)
    for block in range((count + BLOCK - 1) // BLOCK):
        present = min(BLOCK, count - block * BLOCK)
        _evaluate_circuit(tables.gates, inputs, block, wires)
        _trigger_and_rank(tables, wires, present, candidates)
        for member in range(present):
            person = block * BLOCK + member
            actives = _exclude_and_inherit(tables, candidates, member, credited, scratch)
            _override(tables, actives, person + 1, scratch)
            _resolve(tables, person + 1, scratch, out, first_probability, start + person)
            _combine(scratch.weight, out, start + person)
            if len(stated):
                _prefer(stated[person], tables.exclusive, out[:, start + person])
            for ban in range(len(tables.bans) if len(out) > values else 0):  # step 8
                out[values + ban, start + person] = _read(wires, tables.bans[ban]) >> np.uint64(member) & ONE


@step
def _allocate(tables: Tables, values: int, people: int) -> tuple[Candidates, Scratch]:
    """Cut from few arrays: for a single person, allocation is much of the cost."""
    total, sides, ratings = len(tables.ranks) - 1, tables.against[0] - 1, len(tables.ratings)
    whole, real = np.zeros(4 * total + 2 * sides + ratings + people, np.uint32), np.zeros(total + 2 * values)
    rest, shape = whole[4 * total :], (people, total + 1)
    return Candidates(rest[2 * sides + ratings :], np.empty(shape, np.uint32), np.empty(shape)), Scratch(
        active=whole[:total],
        ordered=np.zeros(2 * total // 64 + 1, np.uint64),
        top=whole[total : 2 * total],
        claimed=whole[2 * total : 3 * total],
        probability=real[:total],
        source=whole[3 * total : 4 * total],
        overridden=rest[2 * sides : 2 * sides + ratings],
        held=rest[:sides],
        barrier=rest[sides : 2 * sides],
        weight=real[total:],
    )


@kernel
def union(p: float, q: float) -> float:
    return p + q - p * q


@kernel
def _read(wires: Array, literal: int) -> Any:
    return wires[literal >> 1] ^ (np.uint64(0) - np.uint64(literal & 1))


@step
def _evaluate_circuit(gates: Array, inputs: Array, block: int, wires: Array) -> None:
    width = inputs.shape[1]
    for wire in range(width):
        wires[wire] = inputs[block, wire]
    for gate in range(len(gates)):
        wires[width + gate] = _read(wires, gates[gate, 0]) & _read(wires, gates[gate, 1])


@step
def _trigger_and_rank(tables: Tables, wires: Array, present: int, candidates: Candidates) -> None:
    """Steps 1 and 2, for a block. The entries are in order of rank, and a stereotype's are adjacent."""
    entries, chances = tables.entries, tables.chances
    counts, found, probabilities = candidates
    for entry in range(len(entries)):
        people = _read(wires, entries[entry, 0]) & (~np.uint64(0) >> np.uint64(BLOCK - present))
        while people:
            person = trailing_zeros(people)
            people &= people - ONE
            last = counts[person]
            if last and entries[found[person, last], 1] == entries[entry, 1]:
                probabilities[person, last] = union(probabilities[person, last], chances[entry])
            else:
                counts[person] = last + 1
                found[person, last + 1], probabilities[person, last + 1] = entry, chances[entry]


@step
def _exclude_and_inherit(
    tables: Tables, candidates: Candidates, person: int, credited: bool, scratch: Scratch
) -> int:
    """Steps 3 and 4. Returns the number of active stereotypes."""
    lineage, opposes, claim = tables.lineage, tables.opposes, tables.ranks[-1]
    top, probability, actives = scratch.top, scratch.probability, 0
    for at in range(1, candidates.counts[person] + 1):
        entry = candidates.entries[person, at]
        candidate, rank = tables.entries[entry, 1], tables.entries[entry, 2]
        excluded = False
        for link in range(opposes[candidate], opposes[candidate + 1]):
            excluded |= top[opposes[link]] > rank
        if excluded:
            continue
        scratch.claimed[candidate] = rank == claim
        own = np.rint(candidates.probabilities[person, at] * GRAIN) / GRAIN
        for link in range(lineage[candidate], lineage[candidate + 1]):
            ancestor = lineage[link]
            if credited and own >= probability[ancestor]:
                scratch.source[ancestor] = (candidate + 1) * (own > probability[ancestor] and rank != claim)
            probability[ancestor] = max(probability[ancestor], own)
            if not top[ancestor]:
                top[ancestor], scratch.active[actives] = rank, ancestor
                actives += 1
                bit = ancestor + (0 if rank == claim else len(top))
                scratch.ordered[bit >> 6] |= ONE << np.uint64(bit & 63)
    candidates.counts[person] = 0
    return actives


@step
def _override(tables: Tables, actives: int, stamp: int, scratch: Scratch) -> None:
    """Step 5."""
    overrides, claimed = tables.overrides, scratch.claimed
    for at in range(actives):
        heir = scratch.active[at]
        for link in range(overrides[heir], overrides[heir + 1]):
            if claimed[heir] or not claimed[tables.ratings[overrides[link], 0]]:
                scratch.overridden[overrides[link]] = stamp


@step
def _resolve(tables: Tables, stamp: int, scratch: Scratch, out: Array, first_row: int, column: int) -> None:
    """Step 6, going down the ranks. If `out` has rows for them, it also gets probabilities and credit."""
    ratings, against = tables.ratings, tables.against
    ordered, barrier, weight, total = scratch.ordered, scratch.barrier, scratch.weight, len(scratch.top)
    credit = first_row + total
    credited = len(out) > credit
    for word in range(len(ordered)):
        while ordered[word]:
            bit = word * 64 + np.int64(trailing_zeros(ordered[word]))
            ordered[word] &= ordered[word] - ONE
            owner = np.uint32(bit if bit < total else bit - total)
            rank, probability = tables.ranks[-1 if bit < total else owner], scratch.probability[owner]
            for rating in range(tables.first_rating[owner], tables.first_rating[owner + 1]):
                slot, one, other = ratings[rating, 1], ratings[rating, 2], ratings[rating, 3]
                if scratch.overridden[rating] == stamp or max(barrier[one], barrier[other]) > rank:
                    continue
                weight[slot] = union(weight[slot], probability * tables.strengths[rating])
                if credited:
                    out[credit, column], out[credit + 1, column] = rating + 1, scratch.source[owner]
                    credit += 2
                for side in (one, other):
                    if rank > 1 and side and scratch.held[side] != stamp:
                        scratch.held[side] = stamp
                        for link in range(against[side], against[side + 1]):
                            barrier[against[link]] = max(barrier[against[link]], rank)
            if len(out) > first_row:
                out[first_row + owner, column] = probability
            scratch.probability[owner], scratch.top[owner], scratch.claimed[owner] = 0.0, 0, 0
    for side in range(len(barrier)):
        barrier[side] = 0


@step
def _combine(weight: Array, out: Array, column: int) -> None:
    """Step 7: the likes less the dislikes."""
    for value in range(len(weight) // 2):
        belief = np.rint((weight[2 * value] - weight[2 * value + 1]) * GRAIN) / GRAIN
        out[value, column] = belief if abs(belief) > NEGLIGIBLE else 0.0
        weight[2 * value] = weight[2 * value + 1] = 0.0


@kernel
def _prefer(stated: Array, exclusive: Array, beliefs: Array) -> None:
    """The rest of step 7: what the person says replaces what was inferred."""
    for facet in range(len(exclusive)):
        chosen = False
        for value in range(exclusive[facet, 0], exclusive[facet, 1]):
            chosen |= stated[value] > 0
        for value in range(exclusive[facet, 0], exclusive[facet, 1]):
            if chosen and beliefs[value] > 0:
                beliefs[value] = 0.0
    for value in range(len(stated)):
        if not np.isnan(stated[value]):
            beliefs[value] = stated[value] if abs(stated[value]) > NEGLIGIBLE else 0.0


@partial(kernel, nogil=False)  # too short to be worth giving up the GIL
def apply_to_one(packed: Array, reals: Array, wires: bytes, width: int, stated: Array, values: int) -> Array:
    """One person's column of `apply`, from the numbers of the input wires that are on, as bytes.

    It takes the tables as `Tables.packed` gives them: handing over an array costs more than a person does.
    """
    entries, ratings = _row(packed, 1).reshape(-1, 3), _row(packed, 7).reshape(-1, 4)
    tables = Tables(
        _row(packed, 0).reshape(-1, 2), entries, reals[: len(entries)], _row(packed, 2), _row(packed, 3),
        _row(packed, 4), _row(packed, 5), _row(packed, 6), ratings, reals[len(entries) :], _row(packed, 8),
        _row(packed, 9).reshape(-1, 2), _row(packed, 10),
    )  # fmt: skip
    inputs = np.zeros((1, width), np.uint64)
    for wire in np.frombuffer(wires, np.uint32):
        inputs[0, wire] = ONE
    out = np.zeros(values + len(tables.bans) + len(tables.ranks) - 1)
    apply(tables, inputs, stated, values, out.reshape(-1, 1), 0, len(inputs))
    return out


@step
def _row(ragged: Array, row: int) -> Array:
    return ragged[ragged[row] : ragged[row + 1]]


@kernel
def switch_on(inputs: Array, people: Array, wires: Array) -> None:
    """Set input wires, in `inputs[block, wire]`, for people numbered from the first block on."""
    for at in range(len(wires)):
        if wires[at]:
            inputs[people[at] // BLOCK, wires[at]] |= ONE << np.uint64(people[at] % BLOCK)


@kernel
def switch_on_intervals(inputs: Array, numbers: Array, cuts: Array, first: int) -> None:
    """Set the wire of the interval in which each number lies, by a binary search without branches."""
    for person in range(len(numbers)):
        number, below, span = numbers[person], 0, len(cuts) + 1
        while span > 1:
            half = span >> 1
            below += half * (cuts[below + half - 1] <= number)
            span -= half
        inputs[person // BLOCK, first + below] |= np.uint64(number == number) << np.uint64(person % BLOCK)
