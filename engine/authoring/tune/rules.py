"""What to do about the evidence, as Experta rules. Facts are sums over many answers, never one person's.

`answers` is how many a decision rests on, and `z` by how many standard errors they differ from the knowledge.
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

    "rating": fitted, shift (of the belief), overrides (an ancestor's rating), fixed (why it stays)
    "gap": a value that a stereotype does not rate; shift
    "probability": shift, overstates (z for lowering it, not each rating), heard (answers by rating)
    "move": of a threshold or a list member; holds_up (on held-out people)
    "result": of a proposal; harm (standard errors by which the held-out error rose), helps (everybody)
    """


class Decision(Fact):
    """id, action: keep, wait, fixed, amend, drop, add, reweigh, lower, move or withdraw."""


class Taken(Fact):
    """rivals: one of the changes that would explain the same errors is chosen."""


id_, rivals = MATCH.id, MATCH.rivals
UNDECIDED, UNRIVALLED = NOT(Decision(id=id_)), NOT(Taken(rivals=rivals))


def about(kind: str) -> Any:
    return AS.it << Evidence(id=id_, kind=kind)


def best_of_rivals(kind: str) -> Any:
    """Facts of higher rank fire first. Triggers change only if the answers at hand outweigh earlier ones."""
    return AS.it << Evidence(id=id_, kind=kind, rivals=rivals, outweighs=True)


def _contested(it: Evidence) -> bool:
    return bool(it["answers"] >= LEAST_ANSWERS and it["z"] >= SIGNIFICANT and it["shift"] >= LEAST_SHIFT)


def _solid(it: Evidence, z: float) -> bool:
    return bool(it["answers"] >= SOLID_ANSWERS and it["z"] >= z)


class TuningRules(Engine):
    def decide(self, it: Evidence, action: str) -> None:
        self.declare(Decision(id=it["id"], action=action))

    def choose(self, it: Evidence, action: str) -> None:
        self.declare(Taken(rivals=it["rivals"]))
        self.decide(it, action)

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
        best_of_rivals("probability"),
        TEST(lambda it: _solid(it, SIGNIFICANT) and it["shift"] >= LEAST_SHIFT),
        UNRIVALLED,
        UNDECIDED,
    )
    def a_probability_changes_where_no_rating_can_mend_the_error(self, it: Evidence) -> None:
        self.choose(it, "reweigh")

    @Rule(
        best_of_rivals("probability"),
        TEST(lambda it: it["overstates"] >= SIGNIFICANT),
        TEST(lambda it: len(it["heard"]) > 1 and min(it["heard"]) >= SOLID_ANSWERS),
        UNRIVALLED,
        UNDECIDED,
    )
    def a_probability_falls_where_all_ratings_are_too_strong_alike(self, it: Evidence) -> None:
        self.choose(it, "lower")

    @Rule(
        best_of_rivals("move"),
        TEST(lambda it: _solid(it, STRIKING) and it["holds_up"]),
        UNRIVALLED,
        UNDECIDED,
    )
    def a_move_that_sorts_people_better_is_made(self, it: Evidence) -> None:
        self.choose(it, "move")

    @Rule(about("result"), TEST(lambda it: it["harm"] > 1 or not it["helps"]))
    def what_does_harm_is_withdrawn(self, it: Evidence) -> None:
        self.decide(it, "withdraw")

    def actions(self, kind: str, evidence: Iterable[Mapping[str, Any]]) -> list[str]:
        """For each piece of evidence, what to do; "" where no rule applies."""
        facts = [Evidence(id=at, kind=kind, **each) for at, each in enumerate(evidence)]
        self.conclude(facts)
        decided = {fact["id"]: fact["action"] for fact in self.find(Decision)}
        return [decided.get(at, "") for at in range(len(facts))]
