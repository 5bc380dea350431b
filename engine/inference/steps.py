"""The eight steps of docs/semantics.md, as Experta rules.

Salience keeps the steps in order. Within one salience, higher rank goes first (see shell.TotalOrder).
"""

from ..frames.conditions import TRUTH_WORDS, Case
from .facts import (
    CLAIMED,
    Active,
    Applies,
    Attributes,
    Banned,
    Belief,
    Candidate,
    Claims,
    ConflictSide,
    Counts,
    Displaced,
    Dropped,
    Excluded,
    HasTrigger,
    InUse,
    IsA,
    Kept,
    Opposes,
    OverrideGroup,
    Prefers,
    Ranked,
    Rated,
    Rejects,
    Removed,
    SideLeader,
    Tie,
    Undecided,
    Upheld,
    Verdict,
)  # fmt: skip
from .model import NEGLIGIBLE, belief_from, tidy, union_of
from .relations import Relations
from .shell import AS, MATCH, NOT, TEST, Rule

TRIGGER, RANK, EXCLUDE, INHERIT, OVERRIDE, RESOLVE, COMBINE, FORBID = range(900, 100, -100)

name, other, ancestor, heir = MATCH.name, MATCH.other, MATCH.ancestor, MATCH.heir
facet, value, kind, rank = MATCH.facet, MATCH.value, MATCH.kind, MATCH.rank
NOT_DROPPED = NOT(Dropped(stereotype=name, facet=facet, value=value))


class Rules(Relations):
    """The inference engine. Subclass it to add rules; at the default salience they fire after step 8."""

    # 1. Trigger

    @Rule(Attributes(case=MATCH.case), HasTrigger(stereotype=name, index=MATCH.index), salience=TRIGGER + 3)
    def judge_a_trigger(self, case: Case, name: str, index: int) -> None:
        when, probability, _ = self.knowledge.stereotypes[name].triggers[index]
        truth = TRUTH_WORDS[case.truth(when)]
        self.declare(Verdict(stereotype=name, index=index, probability=probability, truth=truth))

    @Rule(Verdict(stereotype=name, truth="true"), salience=TRIGGER + 2)
    def a_true_trigger_applies(self, name: str) -> None:
        self.declare(Applies(stereotype=name), IsA(stereotype=name, ancestor=name))

    @Rule(Claims(stereotype=name), salience=TRIGGER + 2)
    def a_claim_applies(self, name: str) -> None:
        self.declare(Applies(stereotype=name), IsA(stereotype=name, ancestor=name))

    @Rule(Rejects(stereotype=ancestor), IsA(stereotype=name, ancestor=ancestor), salience=TRIGGER + 1)
    def a_rejection_removes_descendants(self, name: str, ancestor: str) -> None:
        self.declare(Removed(stereotype=name, by=ancestor))

    @Rule(Applies(stereotype=name), NOT(Removed(stereotype=name)), salience=TRIGGER)
    def what_applies_is_a_candidate(self, name: str) -> None:
        claimed = bool(self.find(Claims, stereotype=name))
        own = union_of(each["probability"] for each in self.find(Verdict, stereotype=name, truth="true"))
        self.declare(Candidate(stereotype=name, probability=1.0 if claimed else own, claimed=claimed))

    # 2. Rank

    def standing(self, name: str, claimed: bool) -> float:
        return CLAIMED if claimed else self.knowledge.rank(name)

    @Rule(Candidate(stereotype=name, probability=MATCH.own, claimed=MATCH.claimed), salience=RANK)
    def claims_outrank_priorities(self, name: str, own: float, claimed: bool) -> None:
        self.declare(Ranked(stereotype=name, probability=own, rank=self.standing(name, claimed)))

    # 3. Exclude

    @Rule(
        Ranked(stereotype=name, rank=rank),
        Opposes(stereotype=name, other=other),
        Upheld(stereotype=other, by=MATCH.winner, rank=MATCH.higher),
        TEST(lambda rank, higher: higher > rank),
        NOT(Excluded(stereotype=name)),
        salience=EXCLUDE + 1,
    )
    def a_kept_candidate_excludes_lower_opponents(self, name: str, winner: str) -> None:
        self.declare(Excluded(stereotype=name, by=winner))

    @Rule(
        Ranked(stereotype=name, probability=MATCH.own, rank=rank),
        NOT(Excluded(stereotype=name)),
        salience=EXCLUDE,
    )
    def the_highest_candidate_left_is_kept(self, name: str, own: float, rank: float) -> None:
        self.declare(Kept(stereotype=name, probability=own, rank=rank))

    @Rule(AS.kept << Kept(stereotype=name), IsA(stereotype=name, ancestor=ancestor), salience=EXCLUDE + 2)
    def a_kept_candidate_upholds_its_ancestors(self, kept: Kept, name: str, ancestor: str) -> None:
        self.declare(Upheld(stereotype=ancestor, by=name, probability=kept["probability"], rank=kept["rank"]))

    @Rule(Kept(stereotype=name), Opposes(stereotype=name, other=other), salience=EXCLUDE - 1)
    def kept_opponents_tie(self, name: str, other: str) -> None:
        if upheld := self.find(Upheld, stereotype=other):
            self.leave_open(name, min(each["by"] for each in upheld))

    def leave_open(self, one: str, other: str, facet: str | None = None, value: str | None = None) -> None:
        if self.knowledge.policy != "union":
            self.declare(Tie(stereotypes=tuple(sorted([one, other])), facet=facet, value=value))

    # 4. Inherit

    @Rule(Upheld(stereotype=name), NOT(Active(stereotype=name)), salience=INHERIT)
    def what_is_upheld_is_active(self, name: str) -> None:
        probability = max(each["probability"] for each in self.find(Upheld, stereotype=name))
        self.declare(
            Active(stereotype=name, probability=tidy(probability)), IsA(stereotype=name, ancestor=name)
        )

    @Rule(Active(stereotype=name, probability=MATCH.probability), salience=INHERIT - 1)
    def an_active_stereotype_rates(self, name: str, probability: float) -> None:
        stereotype = self.knowledge.stereotypes[name]
        shared = {
            "stereotype": name,
            "probability": probability,
            "claimed": bool(self.find(Kept, stereotype=name, rank=CLAIMED)),
            "rank": self.standing(name, claimed=bool(self.find(Upheld, stereotype=name, rank=CLAIMED))),
        }
        for rating in sorted(stereotype.ratings):
            kind = self.kind(stereotype, rating)
            rated = Rated(facet=rating.facet, value=rating.value, rating=rating.rating, kind=kind, **shared)
            self.declare(InUse(kind=kind), rated)

    # 5. Override

    @Rule(
        IsA(stereotype=heir, ancestor=name),
        TEST(lambda heir, name: heir != name),
        AS.specific << Rated(stereotype=heir, facet=facet, kind=kind),
        AS.generic << Rated(stereotype=name, facet=facet, kind=MATCH.generic_kind),
        OverrideGroup(kind=kind, group=MATCH.group),
        OverrideGroup(kind=MATCH.generic_kind, group=MATCH.group),
        TEST(lambda specific, generic: specific["claimed"] or not generic["claimed"]),
        salience=OVERRIDE,
    )
    def the_specific_overrides_the_generic(self, specific: Rated, generic: Rated) -> None:
        self.drop(generic, "overridden", specific)

    def drop(self, rated: Rated, how: str, by: Rated | SideLeader) -> None:
        loser = {field: rated[field] for field in ("stereotype", "facet", "value")}
        self.declare(Dropped(**loser, how=how, by=by["stereotype"], by_value=by["value"]))

    # 6. Resolve

    @Rule(
        AS.rated << Rated(stereotype=name, facet=facet, value=value, kind=kind, rank=rank),
        NOT_DROPPED,
        ConflictSide(kind=kind, against=MATCH.against),
        AS.held << SideLeader(facet=facet, side=MATCH.side, rank=MATCH.higher),
        TEST(lambda side, against, higher, rank: side in against and higher > rank),
        salience=RESOLVE + 1,
    )
    def a_kept_rating_outranks_lower_rivals(self, rated: Rated, held: SideLeader) -> None:
        self.drop(rated, "outranked", held)

    @Rule(
        AS.rated << Rated(stereotype=name, facet=facet, value=value, rating=MATCH.rating),
        TEST(lambda rating: rating != 0),
        NOT_DROPPED,
        salience=RESOLVE,
    )
    def the_highest_rating_left_counts(self, rated: Rated) -> None:
        self.declare(Counts(**rated.as_dict()))

    @Rule(
        AS.counts << Counts(facet=facet, kind=kind),
        ConflictSide(kind=kind, against=MATCH.against),
        AS.held << SideLeader(facet=facet, side=MATCH.side),
        TEST(lambda side, against: side in against),
        salience=RESOLVE - 1,
    )
    def kept_rivals_tie(self, counts: Counts, held: SideLeader, facet: str) -> None:
        opposite = held["value"] == counts["value"] and held["rating"] * counts["rating"] < 0
        kinds = [each["kind"] for each in self.find(ConflictSide, side=held["side"])]
        rival = min(each["stereotype"] for kind in kinds for each in self.find(Counts, kind=kind))
        self.leave_open(counts["stereotype"], rival, facet, counts["value"] if opposite else None)

    @Rule(
        AS.counts << Counts(kind=kind),
        ConflictSide(kind=kind, side=MATCH.side),
        NOT(SideLeader(side=MATCH.side)),
        salience=RESOLVE + 2,
    )
    def a_kept_rating_holds_its_side(self, counts: Counts, side: object) -> None:
        self.declare(SideLeader(side=side, **counts.as_dict()))

    # 7. Combine

    @Rule(Prefers(facet=facet, value=value, rating=MATCH.rating), salience=COMBINE + 1)
    def the_person_knows_best(self, facet: str, value: str, rating: float) -> None:
        self.believe(facet, value, rating)

    @Rule(Counts(facet=facet, value=value), NOT(Prefers(facet=facet, value=value)), salience=COMBINE)
    def likes_less_dislikes(self, facet: str, value: str) -> None:
        weights = [
            each["probability"] * each["rating"] for each in self.find(Counts, facet=facet, value=value)
        ]
        belief = belief_from(weights)
        chosen = [each["value"] for each in self.find(Prefers, facet=facet) if each["rating"] > 0]
        if belief > 0 and chosen and self.knowledge.facets[facet].exclusive:
            self.declare(Displaced(facet=facet, value=value, by=chosen[0]))
        else:
            self.believe(facet, value, belief)

    def believe(self, facet: str, value: str, belief: float) -> None:
        if abs(belief) > NEGLIGIBLE:
            self.declare(Belief(facet=facet, value=value, belief=belief))

    # 8. Forbid

    @Rule(Applies(stereotype=name), IsA(stereotype=name, ancestor=ancestor), salience=FORBID)
    def bans_hold_even_if_excluded_or_rejected(self, name: str, ancestor: str) -> None:
        self.ban(ancestor, through=name, certain=True)

    @Rule(Verdict(stereotype=name, truth="unknown"), salience=TRIGGER + 2)
    def an_unknown_trigger_may_apply(self, name: str) -> None:
        self.declare(IsA(stereotype=name, ancestor=name))

    @Rule(Verdict(stereotype=name, truth="unknown"), NOT(Removed(stereotype=name)), salience=FORBID)
    def unless_rejected_it_is_undecided(self, name: str) -> None:
        self.declare(Undecided(stereotype=name))

    @Rule(Undecided(stereotype=name), IsA(stereotype=name, ancestor=ancestor), salience=FORBID)
    def bans_fail_safe(self, name: str, ancestor: str) -> None:
        if {each["truth"] for each in self.find(Verdict, stereotype=ancestor)} != {"false"}:
            self.ban(ancestor, through=name, certain=False)

    def ban(self, name: str, through: str, certain: bool) -> None:
        for facet, value, _ in self.knowledge.stereotypes[name].forbids:
            self.declare(Banned(facet=facet, value=value, stereotype=name, through=through, certain=certain))
