"""The Experta rules that decide which knowledge sources may speak for a person, and by which weights."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..frames.conditions import TRUE, Case
from ..frames.sources import Weighing
from ..inference.shell import MATCH, NOT, TEST, Engine, Fact, Rule
from ..numeric.arrays import Floats
from .ensemble import BUILT_IN, Ensemble
from .settings import SETTINGS

ACCOUNT_SOURCES = ("household", "damib-cover")  # they share a list out, and add nothing to a score


class Situation(NamedTuple):
    """What is known about one person. The expert's conditions may use the first five."""

    likes: int
    history: int  # likes and other answers
    stereotypes: int
    peers: int  # the people with ratings in the smallest of those stereotypes
    shared: bool
    segment: int  # see Ensemble
    rated_likes: int  # of items that others have rated
    informing: int  # the answers of the history that tell `cf` anything
    believed: bool  # whether the stereotypes give any belief
    stated: bool  # whether the person says what they like
    grouped: bool  # whether they share a stereotype or an attribute's value with people who have ratings


class Choice(NamedTuple):
    weight: float  # 0 for a silent source
    why: str
    basis: str = ""  # see Chosen


class Weighting(NamedTuple):
    segment: int
    choices: dict[str, Choice]  # for every source
    weights: Floats  # [rated or unrated items, term]
    intercepts: tuple[float, float]  # likewise, under goal: liked
    speaking: tuple[dict[str, Floats], dict[str, Floats]]  # likewise: by source, its weights if it has any
    account_source: str  # the one that shares the list out, or ""


class AvailableData(Fact):
    """catalogue, ratings: whether there are any; top_share: of people, who like the best-liked item."""


class Asker(Fact):
    """judged, informed, believed, stated, backed, grouped, shared: see Situation and Policy.decide."""


class Added(Fact):
    """source: a method that the expert names, or a program's own; needs_history."""


class Measured(Fact):
    """source: it spoke for enough of the people who were held out."""


class Wanted(Fact):
    """source, weight, when: an entry of the expert's that holds; `when` is "" if it has no condition."""


class Able(Fact):
    """source: it has something to say."""


class Chosen(Fact):
    """source, why, basis: "set" to `weight`; "fitted"; or "floor", which is whichever weighs more."""


_SILENT = {
    "stereotypes": "it needs beliefs about the person, and a catalogue to apply them to",
    "person": "it needs likes that the person states, and a catalogue",
    "peers": "the ratings tell nothing about a stereotype or an attribute of this person",
    "cf": "the person has told nothing about items that others rated",
    **dict.fromkeys(ACCOUNT_SOURCES, "this is not a shared account with two likes of rated items"),
    "content": "it needs a history, and a catalogue",
    "popular": "there are no ratings",
}
ABLE, EXPERT, UNMEASURED, USUAL = 40, 30, 20, 10
source, weight = MATCH.source, MATCH.weight


class SourceRules(Engine):
    def choose(self, source: str, basis: str, weight: float, why: str) -> None:
        self.declare(Chosen(source=source, basis=basis, weight=weight, why=why))

    # Which sources have something to say

    @Rule(AvailableData(catalogue=True), Asker(believed=True), salience=ABLE)
    def beliefs_apply_to_a_catalogue(self) -> None:
        self.declare(Able(source="stereotypes"))

    @Rule(AvailableData(catalogue=True), Asker(stated=True), salience=ABLE)
    def so_do_stated_likes(self) -> None:
        self.declare(Able(source="person"))

    @Rule(AvailableData(catalogue=True), Asker(judged=True), salience=ABLE)
    def content_likens_items_to_the_history(self) -> None:
        self.declare(Able(source="content"))

    @Rule(AvailableData(ratings=True), Asker(grouped=True), salience=ABLE)
    def peers_speak_for_a_group(self) -> None:
        self.declare(Able(source="peers"))

    @Rule(AvailableData(ratings=True), Asker(informed=True), salience=ABLE)
    def cf_learns_from_any_answer(self) -> None:
        self.declare(Able(source="cf"))

    @Rule(AvailableData(ratings=True), salience=ABLE)
    def popularity_needs_only_ratings(self) -> None:
        self.declare(Able(source="popular"))

    @Rule(AvailableData(ratings=True), Asker(shared=True), salience=ABLE)
    def a_shared_account_can_be_split(self) -> None:
        for each in ACCOUNT_SOURCES:
            self.declare(Able(source=each))

    @Rule(Added(source=source, needs_history=False), salience=ABLE)
    def an_added_source_speaks(self, source: str) -> None:
        self.declare(Able(source=source))

    @Rule(Added(source=source, needs_history=True), Asker(judged=True), salience=ABLE)
    def or_waits_for_a_history(self, source: str) -> None:
        self.declare(Able(source=source))

    # The expert's word holds over the usual weight

    @Rule(
        Wanted(source=source, weight=weight, when=MATCH.when),
        Able(source=source),
        NOT(Chosen(source=source)),
        TEST(lambda when: when != ""),
        salience=EXPERT + 1,
    )
    def an_entry_with_a_condition_holds(self, source: str, weight: float, when: str) -> None:
        self.choose(source, "set", weight, f"the policy says so when [{when}]")

    @Rule(
        Wanted(source=source, weight=weight, when=""),
        Able(source=source),
        NOT(Chosen(source=source)),
        salience=EXPERT,
    )
    def an_entry_without_one_holds(self, source: str, weight: float) -> None:
        self.choose(source, "set", weight, "the policy says so")

    # What the ratings cannot measure is taken on trust

    @Rule(
        AvailableData(ratings=False), Able(source=source), NOT(Chosen(source=source)), salience=UNMEASURED + 1
    )
    def without_ratings_all_count_in_full(self, source: str) -> None:
        self.choose(source, "set", 1.0, "there are no ratings to measure it on, so it counts in full")

    @Rule(
        Able(source="person"),
        NOT(Measured(source="person")),
        AvailableData(top_share=MATCH.top_share),
        NOT(Chosen(source="person")),
        salience=UNMEASURED,
    )
    def stated_likes_outweigh_the_ratings_until_measured(self, top_share: float) -> None:
        why = "too few people with ratings state likes to measure these, so they are taken on trust"
        self.choose("person", "set", 1 + top_share, why)

    @Rule(
        Able(source="stereotypes"),
        Asker(backed=False),
        AvailableData(top_share=MATCH.top_share),
        NOT(Chosen(source="stereotypes")),
        salience=UNMEASURED,
    )
    def beliefs_stand_in_for_missing_peers(self, top_share: float) -> None:
        why = f"fewer than {SETTINGS.min_peers} people with ratings share one of the stereotypes"
        self.choose("stereotypes", "floor", top_share / 2, why)

    @Rule(Able(source="household"), NOT(Chosen(source="household")), salience=UNMEASURED)
    def household_serves_a_shared_account(self) -> None:
        self.choose("household", "set", 1.0, "several people share the account, so its tastes share the list")

    @Rule(Able(source="damib-cover"), NOT(Chosen(source="damib-cover")), salience=UNMEASURED)
    def damib_cover_waits_to_be_asked(self) -> None:
        self.choose(
            "damib-cover", "set", 0.0, "household serves shared accounts, unless the policy says otherwise"
        )

    # All else gets the trust that it earns

    @Rule(Able(source=source), NOT(Chosen(source=source)), salience=USUAL)
    def the_fitted_weight_holds(self, source: str) -> None:
        self.choose(source, "fitted", 0.0, "")


class Policy:
    """Thread-safe. The rules run once for each distinct set of facts."""

    def __init__(self, entries: Sequence[Weighing], ensemble: Ensemble) -> None:
        self.entries, self.ensemble = entries, ensemble
        self._engine, self._lock = SourceRules(), threading.Lock()
        self._decision = lru_cache(None)(self._run)

    def __reduce__(self) -> tuple[type["Policy"], tuple[Sequence[Weighing], Ensemble]]:
        return Policy, (self.entries, self.ensemble)

    def decide(self, now: Situation) -> Weighting:
        return self._decision(
            self._holding(now) if self.entries else (),
            now.segment,
            judged=now.history > 0,
            informed=now.informing > 0,
            believed=now.believed,
            stated=now.stated,
            backed=not now.stereotypes or now.peers >= SETTINGS.min_peers,
            grouped=now.grouped,
            shared=now.shared and now.rated_likes > 1,
        )

    def _holding(self, now: Situation) -> tuple[int, ...]:
        case = Case(now._asdict(), {})
        return tuple(
            at for at, (when, _) in enumerate(self.entries) if when is None or case.truth(when) == TRUE
        )

    def _run(self, holding: tuple[int, ...], segment: int, **flags: bool) -> Weighting:
        ensemble, training = self.ensemble, self.ensemble.training
        rated, added = bool(training.items.rated), list(ensemble.sources.unfitted.values())[len(BUILT_IN) :]
        # Older facts fire first, so of two entries for one source the lower weight holds.
        wanted = sorted(
            (weight, source, when.text if when else "")
            for when, weights in map(self.entries.__getitem__, holding)
            for source, weight in weights.items()
        )
        top_share = float(training.shares.max()) if training.goal == "picked" and rated else 0.5
        facts = [
            AvailableData(catalogue=training.items.catalogue is not None, ratings=rated, top_share=top_share),
            Asker(**flags),
            *(Added(source=each.name, needs_history=each.needs_history) for each in added),
            *(Measured(source=name) for name in (ensemble.weights(segment).measured if rated else ())),
            *(Wanted(source=source, weight=weight, when=when) for weight, source, when in wanted),
        ]
        with self._lock:
            self._engine.conclude(facts)
            chosen = {
                fact["source"]: Choice(fact["weight"], fact["why"], fact["basis"])
                for fact in self._engine.find(Chosen)
            }
        silent = {
            name: Choice(0.0, _SILENT.get(name, "it needs a history"))
            for name in (*ensemble.spans, *ACCOUNT_SOURCES)
        }
        return self._weighed(segment, silent | chosen)

    def _weighed(self, segment: int, choices: dict[str, Choice]) -> Weighting:
        """The terms' weights that the choices come to."""
        ensemble, rated = self.ensemble, self.ensemble.training.items.rated
        fits = [ensemble.weights(segment, each) for each in (False, ensemble.has_unrated)] if rated else []
        weights = np.zeros((2, len(ensemble.terms)), np.float32 if rated else np.float64)
        for name, span in ensemble.spans.items():
            choice, terms = choices[name], ensemble.terms[span]
            plain = np.array([[term.plain, term.plain * (term.unrated > 0)] for term in terms]).T
            weights[:, span] = choice.weight * plain
            if choice.basis not in ("fitted", "floor"):
                continue
            own = np.array([each.weights[span] for each in fits])
            measured = fits[0].measured.get(name)
            weight = measured.weight if measured else float(own[0].sum() / (plain[0].sum() or 1))
            weight = weight or float(own[1].sum()) * ensemble.has_unrated
            if weight >= choice.weight:
                weights[:, span], choices[name] = own, Choice(weight, "", "fitted")
        first, second = (
            {name: own[span] for name, span in ensemble.spans.items() if own[span].any() and has_items}
            for own, has_items in zip(weights, (rated, ensemble.has_unrated), strict=True)
        )
        intercepts = (fits[0].intercept, fits[1].intercept) if fits else (0.0, 0.0)
        account = max(ACCOUNT_SOURCES, key=lambda each: choices[each].weight)
        return Weighting(
            segment, choices, weights, intercepts, (first, second), account * (choices[account].weight > 0)
        )
