"""The same knowledge in CLIPS, in its fastest form: CLIPS only matches the triggers, and Python combines.

A person costs one call into CLIPS, which asserts one fact, runs, retracts it and returns the numbers of
the triggers that fired; `eval` and `assert_string` took six to twelve times as long.
Nothing is validated, every attribute must be known, and bans are left out.
"""

from collections import defaultdict
from operator import itemgetter
from typing import Any

import clips

from grundy.frames.conditions import And, Atom, Condition, Not
from grundy.frames.knowledge import Knowledge
from grundy.inference.derived import StaticRelations


def _atoms(condition: Condition) -> list[Condition]:
    return (
        [atom for part in condition.parts for atom in _atoms(part)]
        if isinstance(condition, And)
        else [condition]
    )


def _pattern(condition: Condition) -> str:
    slots: dict[str, list[Any]] = defaultdict(list)
    for atom in _atoms(condition):
        slots[(atom.operand if isinstance(atom, Not) else atom).attribute].append(atom)
    return " ".join(f"({name} {_constraint(name, atoms)})" for name, atoms in sorted(slots.items()))


def _constraint(name: str, atoms: list[Any]) -> str:
    match atoms[0]:
        case Atom(constant=float()):
            return f"?{name}" + "".join(f"&:({atom.op} ?{name} {atom.constant})" for atom in atoms)
        case Atom(op="overlaps", constant=members):
            return f'$? "{min(members)}" $?'
        case Atom(op="in", constant=values):
            return "|".join("TRUE" if value is True else f'"{value}"' for value in sorted(values))
    return "FALSE"


class Clips:
    def __init__(self, knowledge: Knowledge, tangled: bool) -> None:
        self.singles = [name for name, each in knowledge.attributes.items() if each.type != "set"]
        self.triggers = [
            (name, trigger) for name, each in knowledge.stereotypes.items() for trigger in each.triggers
        ]
        self.environment = clips.Environment()
        slots = " ".join(f"(slot {name})" for name in self.singles)
        self.environment.build(f"(deftemplate person {slots} (multislot hobbies))")
        self.environment.build("(defglobal ?*fired* = (create$))")
        for at, (_, trigger) in enumerate(self.triggers):
            action = f"(bind ?*fired* (create$ ?*fired* {at}))"
            self.environment.build(f"(defrule t{at} (person {_pattern(trigger.when)}) => {action})")
        arguments = " ".join(f"?{name}" for name in self.singles)
        fields = " ".join(f"({name} ?{name})" for name in [*self.singles, "hobbies"])
        self.environment.build(
            f"(deffunction go ({arguments} $?hobbies) (bind ?*fired* (create$))"
            f" (bind ?person (assert (person {fields}))) (run) (retract ?person) (implode$ ?*fired*))"
        )
        self.arguments = itemgetter(*self.singles)
        self.owners = {
            str(at): (name, 1 - trigger.probability) for at, (name, trigger) in enumerate(self.triggers)
        }
        self.rank = {name: knowledge.rank(name) for name in knowledge.stereotypes}
        derived = self.derived = StaticRelations(knowledge)
        sides = {side: at for at, side in enumerate(derived.against)}
        self.against = [[sides[other] for other in derived.against[side]] for side in sides]
        numbers = {stated: at for at, stated in enumerate(derived.sides)}
        self.overrides = {name: [numbers[each] for each in own] for name, own in derived.overrides.items()}
        self.values = knowledge.values
        self.ratings = {
            name: [
                (
                    numbers[name, rating],
                    2 * knowledge.value_index[rating[:2]] + (rating.rating < 0),
                    abs(rating.rating),
                    [sides[side] for side in derived.sides[name, rating]],
                )
                for rating in each.ratings
            ]
            for name, each in knowledge.stereotypes.items()
        }
        self.weigh = self._weigh_tangled if tangled else self._weigh_flat

    def beliefs(self, profile: dict[str, Any]) -> dict[str, dict[str, float]]:
        doubts: dict[str, float] = {}
        for fired in self.environment.call("go", *self.arguments(profile), *profile["hobbies"]).split():
            name, doubt = self.owners[fired]
            doubts[name] = doubts.get(name, 1.0) * doubt
        left = [1.0] * (2 * len(self.values))
        self.weigh(doubts, left)
        beliefs: dict[str, dict[str, float]] = {}
        for (facet, value), like, dislike in zip(self.values, left[::2], left[1::2], strict=False):
            if like != dislike:
                beliefs.setdefault(facet, {})[value] = dislike - like
        return beliefs

    def _weigh_flat(self, doubts: dict[str, float], left: list[float]) -> None:
        for name, doubt in doubts.items():
            for _, slot, strength, _ in self.ratings[name]:
                left[slot] *= 1 - (1 - doubt) * strength

    def _weigh_tangled(self, doubts: dict[str, float], left: list[float]) -> None:
        ranks, top, active = self.rank, {}, {}
        for name in sorted(doubts, key=ranks.__getitem__, reverse=True):
            rank, own = ranks[name], 1 - doubts[name]
            for other in self.derived.opposes[name]:
                if top.get(other, rank) > rank:
                    break
            else:
                for ancestor in self.derived.lineage[name]:
                    top.setdefault(ancestor, rank)
                    if own > active.get(ancestor, 0.0):
                        active[ancestor] = own
        dropped = {rating for name in active for rating in self.overrides[name]}
        barrier, held = [-1.0] * len(self.against), set()
        for name in sorted(active, key=ranks.__getitem__, reverse=True):
            rank, probability = ranks[name], active[name]
            for rating, slot, strength, sides in self.ratings[name]:
                if rating in dropped or barrier[sides[0]] > rank or barrier[sides[-1]] > rank:
                    continue
                left[slot] *= 1 - probability * strength
                for side in sides:
                    if side not in held:
                        held.add(side)
                        for other in self.against[side]:
                            if rank > barrier[other]:
                                barrier[other] = rank
