"""What to do about the evidence, as Experta rules. Facts are sums over many answers, never one person's.

`answers` is how many a decision rests on, and `z` by how many standard errors they differ from the knowledge.
"""

from collections.abc import Mapping
from typing import Any, TypeVar

from ...inference.shell import AS, MATCH, NOT, TEST, Engine, Fact, Rule
from .settings import SETTINGS

GUARD, SPECIAL, USUAL, OTHERWISE = 4, 3, 2, 1  # saliences

Facts = dict[str, Any]  # the fields of one TuningEvidence, and a `detail` that is not for the rules
K = TypeVar("K")


class TuningEvidence(Fact):
    """kind, and by kind:

    "rating": fitted, shift (of the belief), overrides (an ancestor's rating), fixed (why it stays)
    "gap": a value that a stereotype does not rate; shift
    "probability": shift, overstates (z for lowering it, not each rating), heard (answers by rating)
    "move": of a threshold or a list member
    "result": of one change; harm (z of the rise in held-out error), helps (everybody), moves (a trigger)
    "lists": of several changes; lists and beliefs, each a comparison on held-out people; chosen (by whom);
        blind (the present lists are no better than chance)
    """


class TuningDecision(Fact):
    """id, action: keep, wait, fixed, amend, drop, add, reweigh, lower, move or withdraw."""


class RivalChosen(Fact):
    """rivals: one of the changes that would explain the same errors is chosen."""


id_, rivals = MATCH.id, MATCH.rivals
UNDECIDED, UNRIVALLED = NOT(TuningDecision(id=id_)), NOT(RivalChosen(rivals=rivals))


def about(kind: str) -> Any:
    return AS.it << TuningEvidence(id=id_, kind=kind)


def best_of_rivals(kind: str) -> Any:
    """Facts of higher rank fire first. Triggers change only if the answers at hand outweigh earlier ones."""
    return AS.it << TuningEvidence(id=id_, kind=kind, rivals=rivals, outweighs=True)


def contested(
    it: Mapping[str, Any], answers: int, z: float = SETTINGS.min_z, shift: float = SETTINGS.min_shift
) -> bool:
    return bool(it["answers"] >= answers and it["z"] >= z and it.get("shift", shift) >= shift)


def _lists_fall(it: TuningEvidence) -> bool:
    may_fall = it["lists"].gain - SETTINGS.loss_z * it["lists"].standard_error < -SETTINGS.max_loss
    if may_fall and not (it["blind"] and it["beliefs"].outcome == "better"):
        return True
    slight = -it["lists"].gain <= min(SETTINGS.negligible_loss, it["lists"].standard_error)
    return bool(it["lists"].gain < 0 and not (slight and it["beliefs"].outcome == "better"))


class TuningRules(Engine):
    def decide(self, it: TuningEvidence, action: str) -> None:
        if "rivals" in it:
            self.declare(RivalChosen(rivals=it["rivals"]))
        self.declare(TuningDecision(id=it["id"], action=action))

    @Rule(AS.it << TuningEvidence(id=id_, fixed=MATCH.fixed), TEST(lambda fixed: bool(fixed)), salience=GUARD)
    def locks_and_bans_stay(self, it: TuningEvidence) -> None:
        self.decide(it, "fixed")

    @Rule(
        about("rating"),
        TEST(lambda it: contested(it, SETTINGS.dropping_answers)),
        TEST(lambda it: abs(it["fitted"]) < SETTINGS.negligible_rating and not it["overrides"]),
        UNDECIDED,
        salience=SPECIAL,
    )
    def a_rating_that_says_nothing_is_dropped(self, it: TuningEvidence) -> None:
        self.decide(it, "drop")

    @Rule(about("rating"), TEST(lambda it: contested(it, SETTINGS.min_answers)), UNDECIDED, salience=USUAL)
    def a_contested_rating_is_amended(self, it: TuningEvidence) -> None:
        self.decide(it, "amend")

    @Rule(about("rating"), UNDECIDED, salience=OTHERWISE)
    def a_rating_is_confirmed_or_awaits_more_answers(self, it: TuningEvidence) -> None:
        self.decide(it, "keep" if it["answers"] >= SETTINGS.solid_answers else "wait")

    @Rule(
        best_of_rivals("gap"),
        TEST(lambda it: contested(it, SETTINGS.solid_answers, SETTINGS.striking_z, SETTINGS.min_gap)),
        UNRIVALLED,
    )
    def a_clear_taste_that_nothing_explains_is_added(self, it: TuningEvidence) -> None:
        self.decide(it, "add")

    @Rule(best_of_rivals("probability"), TEST(lambda it: contested(it, SETTINGS.solid_answers)), UNRIVALLED)
    def a_probability_changes_where_no_rating_can_hint_the_error(self, it: TuningEvidence) -> None:
        self.decide(it, "reweigh")

    @Rule(
        best_of_rivals("probability"),
        TEST(lambda it: it["overstates"] >= SETTINGS.min_z),
        TEST(lambda it: len(it["heard"]) > 1 and min(it["heard"]) >= SETTINGS.solid_answers),
        UNRIVALLED,
    )
    def a_probability_falls_where_all_ratings_are_too_strong_alike(self, it: TuningEvidence) -> None:
        self.decide(it, "lower")

    @Rule(
        best_of_rivals("move"),
        TEST(lambda it: contested(it, SETTINGS.solid_answers, SETTINGS.striking_z)),
        UNRIVALLED,
    )
    def a_move_that_sorts_people_better_is_made(self, it: TuningEvidence) -> None:
        self.decide(it, "move")

    @Rule(
        about("result"),
        TEST(lambda it: it["harm"] > 1 or not it["helps"] or (it["moves"] and it["harm"] >= 0)),
    )
    def what_does_harm_is_withdrawn_and_a_move_must_gain(self, it: TuningEvidence) -> None:
        self.decide(it, "withdraw")

    @Rule(about("lists"), TEST(lambda it: it["chosen"] == "search" and _lists_fall(it)))
    def what_may_make_the_lists_worse_is_withdrawn(self, it: TuningEvidence) -> None:
        self.decide(it, "withdraw")

    @Rule(about("lists"), TEST(lambda it: it["chosen"] == "lists" and it["lists"].outcome != "better"))
    def a_part_that_was_picked_for_its_lists_must_clearly_help_them(self, it: TuningEvidence) -> None:
        self.decide(it, "withdraw")

    @Rule(about("lists"), TEST(lambda it: it["chosen"] == "expert" and it["lists"].outcome == "worse"))
    def a_part_that_the_expert_picked_must_not_clearly_harm_them(self, it: TuningEvidence) -> None:
        self.decide(it, "withdraw")

    def actions(self, kind: str, evidence: Mapping[K, Facts]) -> dict[K, str]:
        """What to do, for each piece of evidence to which a rule applies."""
        facts = (each | {"detail": None} for each in evidence.values())
        self.conclude(TuningEvidence(id=at, kind=kind, **each) for at, each in enumerate(facts))
        decided = {fact["id"]: fact["action"] for fact in self.find(TuningDecision)}
        return {key: decided[at] for at, key in enumerate(evidence) if at in decided}
