"""What to do about the evidence, as Experta rules. Facts are sums over many answers, never one person's.

Every piece of evidence has `id`, `answers` (on which the decision rests), `z` (how many standard errors
the feedback lies from the present knowledge) and `fixed` (why tuning must keep away, or "").
"""

from collections.abc import Iterable, Mapping
from typing import Any

from ...inference.shell import AS, MATCH, NOT, TEST, Engine, Fact, Rule

LEAST_ANSWERS = 10  # below this, nothing is said of a rating
SOLID_ANSWERS = 30  # to confirm a rating, add one, or touch a trigger
DROPPING_ANSWERS = 100
SIGNIFICANT = 2.5  # standard errors
STRIKING = 4.0  # for a change that was picked as the best of many
LEAST_SHIFT = 0.03  # of a belief
LEAST_GAP = 0.1
NOTHING = 0.05  # a rating this close to 0 says nothing

GUARD, SPECIAL, USUAL, OTHERWISE = 4, 3, 2, 1


class Evidence(Fact):
    """kind, and by kind:

    "rating": fitted, shift (of the belief), overrides (an ancestor's rating)
    "gap": a value that a stereotype does not rate; shift
    "probability": shift, outweighs (the earlier feedback that is not at hand), rivals, rank
    "move": of a threshold or a list member; holds_up (on held-out people), outweighs, rivals, rank
    "result": of a proposal; harm (standard errors by which the held-out error rose), helps (everybody)
    """


class Decision(Fact):
    """id, action: keep, wait, fixed, amend, drop, add, reweigh, move or withdraw."""


class Taken(Fact):
    """rivals: one of the changes that would explain the same errors is chosen."""


id_, rivals = MATCH.id, MATCH.rivals
UNDECIDED = NOT(Decision(id=id_))


def about(kind: str) -> Any:
    return AS.it << Evidence(id=id_, kind=kind)


def _contested(it: Evidence) -> bool:
    return bool(it["answers"] >= LEAST_ANSWERS and it["z"] >= SIGNIFICANT and it["shift"] >= LEAST_SHIFT)


def _solid(it: Evidence, z: float) -> bool:
    return bool(it["answers"] >= SOLID_ANSWERS and it["z"] >= z)


class TuningRules(Engine):
    def decide(self, it: Evidence, action: str) -> None:
        self.declare(Decision(id=it["id"], action=action))

    @Rule(AS.it << Evidence(id=id_, fixed=MATCH.fixed), TEST(lambda fixed: bool(fixed)), salience=GUARD)
    def locks_and_bans_stay(self, it: Evidence) -> None:
        self.decide(it, "fixed")

    @Rule(
        about("rating"),
        TEST(lambda it: _contested(it) and it["answers"] >= DROPPING_ANSWERS),
        TEST(lambda it: abs(it["fitted"]) < NOTHING and not it["overrides"]),
        UNDECIDED,
        salience=SPECIAL,
    )
    def a_rating_that_says_nothing_is_dropped(self, it: Evidence) -> None:
        self.decide(it, "drop")

    @Rule(about("rating"), TEST(lambda it: _contested(it)), UNDECIDED, salience=USUAL)
    def a_contested_rating_is_amended(self, it: Evidence) -> None:
        self.decide(it, "amend")

    @Rule(about("rating"), UNDECIDED, salience=OTHERWISE)
    def a_rating_is_confirmed_or_awaits_more_answers(self, it: Evidence) -> None:
        self.decide(it, "keep" if it["answers"] >= SOLID_ANSWERS else "wait")

    @Rule(about("gap"), TEST(lambda it: _solid(it, STRIKING) and it["shift"] >= LEAST_GAP), UNDECIDED)
    def a_clear_taste_that_nothing_explains_is_added(self, it: Evidence) -> None:
        self.decide(it, "add")

    @Rule(
        AS.it << Evidence(id=id_, kind="probability", rivals=rivals, outweighs=True),
        TEST(lambda it: _solid(it, SIGNIFICANT) and it["shift"] >= LEAST_SHIFT),
        NOT(Taken(rivals=rivals)),
        UNDECIDED,
    )
    def a_probability_changes_where_ratings_cannot_do_as_well(self, it: Evidence) -> None:
        self.declare(Taken(rivals=it["rivals"]))
        self.decide(it, "reweigh")

    @Rule(
        AS.it << Evidence(id=id_, kind="move", rivals=rivals, outweighs=True, holds_up=True),
        TEST(lambda it: _solid(it, STRIKING)),
        NOT(Taken(rivals=rivals)),
        UNDECIDED,
    )
    def the_best_move_that_sorts_people_better_is_made(self, it: Evidence) -> None:
        self.declare(Taken(rivals=it["rivals"]))
        self.decide(it, "move")

    @Rule(about("result"), TEST(lambda it: it["harm"] > 1 or not it["helps"]))
    def what_does_harm_is_withdrawn(self, it: Evidence) -> None:
        self.decide(it, "withdraw")

    def actions(self, kind: str, evidence: Iterable[Mapping[str, Any]]) -> list[str]:
        """For each piece of evidence, what to do; "" where no rule applies."""
        facts = [Evidence(id=at, kind=kind, **each) for at, each in enumerate(evidence)]
        self.conclude(facts)
        decided = {fact["id"]: fact["action"] for fact in self.find(Decision)}
        return [decided.get(at, "") for at in range(len(facts))]
