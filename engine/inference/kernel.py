"""Applies the compiled tables to one person or a million. It defines no relation of its own."""

from typing import Any

import numpy as np

from ..jit import kernel, trailing_zeros
from .compiler import Tables
from .model import GRAIN, NEGLIGIBLE

BLOCK = 64  # people who share one pass through the circuit
ONE = np.uint64(1)


@kernel
def union(p: float, q: float) -> float:
    return p + q - p * q


@kernel
def switch_on(inputs: Any, people: Any, wires: Any) -> None:
    """Set input wires, in `inputs[block, wire]`, for people numbered from the first block on."""
    for at in range(len(wires)):
        if wires[at]:
            inputs[people[at] // BLOCK, wires[at]] |= ONE << np.uint64(people[at] % BLOCK)


@kernel
def switch_on_stretches(inputs: Any, numbers: Any, cuts: Any, first: int) -> None:
    """Set the wire of the stretch in which each number lies. The search has no branch to mispredict."""
    for person in range(len(numbers)):
        number, below, span = numbers[person], 0, len(cuts) + 1
        while span > 1:
            half = span >> 1
            below += half * (cuts[below + half - 1] <= number)
            span -= half
        inputs[person // BLOCK, first + below] |= np.uint64(number == number) << np.uint64(person % BLOCK)


@kernel
def _read(wires: Any, literal: int) -> Any:
    return wires[literal >> 1] ^ (np.uint64(0) - np.uint64(literal & 1))


@kernel
def apply(tables: Tables, inputs: Any, stated: Any, values: int, out: Any, start: int, count: int) -> None:
    """Fill columns `start` to `start + count` of `out`, which must hold zeros.

    Its rows are the beliefs and then, if it has more, the bans and the stereotypes' probabilities.
    Any after those are the credit, two rows for each rating that step 6 kept: 1 + its number, and 1 + the
    stereotype whose triggers alone give its own that probability (0 if it is claimed, or several tie).
    `stated[person, value]` holds what people prefer, NaN elsewhere; it has no rows if nobody does.
    """
    gates, entries, chances, ranks, lineage, opposes, overrides = tables[:7]
    first_rating, ratings, strengths, against, exclusive, bans = tables[7:]
    width, total, sides, claim = inputs.shape[1], len(ranks) - 1, against[0] - 1, ranks[-1]
    detailed, room = len(out) > values, min(count, BLOCK)
    first_credit = values + len(bans) + total
    credited = len(out) > first_credit
    wires = np.empty(width + len(gates), np.uint64)
    found, owns = np.empty((room, total + 1), np.uint32), np.empty((room, total + 1))
    # Scratch space is cut from one array per type: for a single person, allocation is most of the cost.
    whole = np.zeros(room + 4 * total + len(ratings) + 2 * sides, np.uint32)
    counts, whole = whole[:room], whole[room:]
    active, top, claimed = whole[:total], whole[total : 2 * total], whole[2 * total : 3 * total]
    source, whole = whole[3 * total : 4 * total], whole[4 * total :]
    dropped, barrier, held = (
        whole[: len(ratings)],
        whole[len(ratings) : len(ratings) + sides],
        whole[len(ratings) + sides :],
    )
    real = np.zeros(total + 2 * values)
    probability, weight = real[:total], real[total:]
    turns = np.zeros(2 * total // 64 + 1, np.uint64)  # the active ones as bits, in order of rank

    for block in range((count + BLOCK - 1) // BLOCK):
        present = min(BLOCK, count - block * BLOCK)
        for wire in range(width):
            wires[wire] = inputs[block, wire]
        for gate in range(len(gates)):
            wires[width + gate] = _read(wires, gates[gate, 0]) & _read(wires, gates[gate, 1])

        # Steps 1 and 2: each person's candidates, from the highest rank down.
        for entry in range(len(entries)):
            people = _read(wires, entries[entry, 0]) & (~np.uint64(0) >> np.uint64(BLOCK - present))
            while people:
                person = trailing_zeros(people)
                people &= people - ONE
                last = counts[person]
                if last and entries[found[person, last], 1] == entries[entry, 1]:
                    owns[person, last] = union(owns[person, last], chances[entry])
                else:
                    counts[person] = last + 1
                    found[person, last + 1], owns[person, last + 1] = entry, chances[entry]

        for member in range(present):
            row = block * BLOCK + member
            stamp, column, actives, credit = row + 1, start + row, 0, first_credit

            # Steps 3 and 4. `top` is the highest rank of a kept candidate at or below a stereotype.
            for at in range(1, counts[member] + 1):
                candidate, rank = entries[found[member, at], 1], entries[found[member, at], 2]
                excluded = False
                for link in range(opposes[candidate], opposes[candidate + 1]):
                    excluded |= top[opposes[link]] > rank
                if excluded:
                    continue
                claimed[candidate] = rank == claim
                own = np.rint(owns[member, at] * GRAIN) / GRAIN
                for link in range(lineage[candidate], lineage[candidate + 1]):
                    ancestor = lineage[link]
                    if credited and own >= probability[ancestor]:
                        source[ancestor] = (candidate + 1) * (own > probability[ancestor] and rank != claim)
                    probability[ancestor] = max(probability[ancestor], own)
                    if not top[ancestor]:
                        top[ancestor], active[actives] = rank, ancestor
                        actives += 1
                        turn = ancestor + (0 if rank == claim else total)
                        turns[turn >> 6] |= ONE << np.uint64(turn & 63)
            counts[member] = 0

            # Step 5.
            for at in range(actives):
                heir = active[at]
                for link in range(overrides[heir], overrides[heir + 1]):
                    if claimed[heir] or not claimed[ratings[overrides[link], 0]]:
                        dropped[overrides[link]] = stamp

            # Step 6. `barrier` is the highest rank of a kept rating that conflicts with a side.
            for word in range(len(turns)):
                while turns[word]:
                    turn = word * 64 + np.int64(trailing_zeros(turns[word]))
                    turns[word] &= turns[word] - ONE
                    owner = np.uint32(turn if turn < total else turn - total)
                    rank = claim if turn < total else ranks[owner]
                    for rating in range(first_rating[owner], first_rating[owner + 1]):
                        slot, one, other = ratings[rating, 1], ratings[rating, 2], ratings[rating, 3]
                        if dropped[rating] == stamp or max(barrier[one], barrier[other]) > rank:
                            continue
                        weight[slot] = union(weight[slot], probability[owner] * strengths[rating])
                        if credited:
                            out[credit, column], out[credit + 1, column] = rating + 1, source[owner]
                            credit += 2
                        for side in (one, other):
                            if rank > 1 and side and held[side] != stamp:
                                held[side] = stamp
                                for link in range(against[side], against[side + 1]):
                                    barrier[against[link]] = max(barrier[against[link]], rank)
                    if detailed:
                        out[values + len(bans) + owner, column] = probability[owner]
                    probability[owner], top[owner], claimed[owner] = 0.0, 0, 0
            for side in range(sides):
                barrier[side] = 0

            # Step 7.
            for value in range(values):
                belief = np.rint((weight[2 * value] - weight[2 * value + 1]) * GRAIN) / GRAIN
                out[value, column] = belief if abs(belief) > NEGLIGIBLE else 0.0
                weight[2 * value] = weight[2 * value + 1] = 0.0
            if len(stated):
                _prefer(stated[row], exclusive, out[:, column])

            # Step 8.
            for ban in range(len(bans) if detailed else 0):
                out[values + ban, column] = _read(wires, bans[ban]) >> np.uint64(member) & ONE


@kernel
def _prefer(stated: Any, exclusive: Any, beliefs: Any) -> None:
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


@kernel
def apply_to_one(packed: Any, reals: Any, wires: Any, width: int, stated: Any, values: int) -> Any:
    """Takes the tables as `Tables.packed` gives them: handing over an array costs more than a person does."""
    entries, ratings = _row(packed, 1).reshape(-1, 3), _row(packed, 7).reshape(-1, 4)
    tables: Any = Tables(
        _row(packed, 0).reshape(-1, 2), entries, reals[: len(entries)], _row(packed, 2), _row(packed, 3),
        _row(packed, 4), _row(packed, 5), _row(packed, 6), ratings, reals[len(entries) :], _row(packed, 8),
        _row(packed, 9).reshape(-1, 2), _row(packed, 10),
    )  # fmt: skip
    inputs = np.zeros((1, width), np.uint64)
    for wire in np.frombuffer(wires, np.uint32):
        inputs[0, wire] = ONE
    out = np.zeros(values + len(tables.bans) + len(tables.ranks) - 1)
    apply(tables, inputs, stated, values, out.reshape(-1, 1), np.int64(0), np.int64(1))
    return out


@kernel
def _row(ragged: Any, row: int) -> Any:
    return ragged[ragged[row] : ragged[row + 1]]
