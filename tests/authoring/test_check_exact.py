"""The findings equal what live Experta shows when it is run on everybody."""

import random
from collections import Counter, defaultdict
from itertools import permutations

import grundy
from grundy.authoring.check import check
from grundy.authoring.logic.search import WitnessSearch
from grundy.frames.conditions import Fits
from grundy.inference.facts import Banned, Candidate, Counts, Dropped, Kept, Tie, Verdict
from grundy.rules import Rules
from tests import random_knowledge
from tests.authoring.brute_force import everybody, fully_known, small_knowledge

EXACT = {
    "never-true",
    "never-active",
    "always-excluded",
    "never-counts",
    "same-triggers",
    "ban-until-known",
    "tie",
    "tied-ratings",
    "inherited-loses",
    "weaker-override",
    "nobody-fits",
}
SEEDS = [0, 1, 2, 4, 5, 11, 12, 15, 290]  # between them, they give every kind of finding


class Oracle:
    def __init__(self, kb):
        self.kb, self.knowledge, self.session = kb, kb.knowledge, kb.session(rules=Rules)
        self.stereotypes = kb.knowledge.stereotypes
        self.ratings = {
            (name, *each[:2]): each for name, own in self.stereotypes.items() for each in own.ratings
        }

    def lineage(self, name):
        return {name}.union(*map(self.lineage, self.stereotypes[name].parents))

    def line(self, *path):
        return self.knowledge.source.place(path, key=True).line

    def conflict(self, one, other):
        first, second = self.ratings[one], self.ratings[other]
        if first[:2] == second[:2] and first.rating * second.rating < 0:
            return True
        tops = [self.stereotypes[each[0]].favourites(first.facet) for each in (one, other)]
        liked = first.facet == second.facet and min(first.rating, second.rating) > 0
        return liked and self.knowledge.facets[first.facet].exclusive and tops[0].isdisjoint(tops[1])

    def observe(self, profile):
        """What one person shows, as (kind, subject…)."""
        self.session.restart(profile)
        find, active, rank = self.session.run.find, self.session.model.stereotypes, self.knowledge.rank
        key = lambda fact: (fact["stereotype"], fact["facet"], fact["value"])  # noqa: E731
        counts, overriders = set(map(key, find(Counts))), defaultdict(set)
        for fact in find(Dropped, how="overridden"):
            overriders[key(fact)].add(fact["by"])
        seen = {("true", fact["stereotype"], fact["index"]) for fact in find(Verdict, truth="true")}
        for kind, fact in (("candidate", Candidate), ("kept", Kept), ("bans", Banned)):
            seen |= {(kind, each["stereotype"]) for each in find(fact)}
        seen |= {("active", name) for name in active} | {("counts", *each) for each in counts}
        seen |= {("nobody-fits",)} if fully_known(profile) and not active else set()
        if self.knowledge.policy == "priority":
            pairs = (
                frozenset([name, other]) for name in active for other in self.stereotypes[name].contradicts
            )
            tied = {("tie", pair) for pair in pairs if pair <= active.keys()}
            assert bool(tied) == bool(find(Tie, facet=None))
            seen |= tied | {
                ("tied-ratings", t["facet"], rank(t["stereotypes"][0])) for t in find(Tie) if t["facet"]
            }
        for stated, rating in self.ratings.items():
            name = stated[0]
            rivals = [
                rank(each[0]) for each in counts if self.conflict(stated, each) and rank(each[0]) > rank(name)
            ]
            heirs = [heir for heir in active if name in self.lineage(heir)]
            if heirs and rivals and not overriders[stated] and min(rivals) < max(map(rank, heirs)):
                seen.add(("inherited-loses", *stated))
            if len(overriders[stated]) == 1 and not rivals and rating.rating > 0:
                (heir,) = overriders[stated]
                if (own := (heir, *stated[1:])) in counts and (
                    higher := self.ratings[own].rating
                ) > rating.rating:
                    weaker = active[heir] * higher < active[name] * rating.rating - 1e-9
                    seen |= {("weaker-override", name, *own)} if weaker else set()
        return seen

    def expected(self):
        people = [self.observe(profile) for profile in everybody(self.kb)]
        newcomers = [self.observe(profile) for profile in everybody(self.kb, e=[0])]
        seen, stranger = set().union(*people), self.observe({})
        expected = {each for each in seen if each[0] in EXACT}
        fans = defaultdict(list)
        for name, stereotype in self.stereotypes.items():
            for index, trigger in enumerate(stereotype.triggers):
                if not isinstance(trigger.when, Fits):
                    fans[tuple(("true", name, index) in person for person in people)].append(name)
                expected |= set() if ("true", name, index) in seen else {("never-true", name, index)}
            if ("candidate", name) in seen and ("kept", name) not in seen:
                expected.add(("always-excluded", name))
            elif ("active", name) not in seen:
                expected.add(("never-active", name))
            if ("bans", name) in stranger and any(("bans", name) not in person for person in newcomers):
                expected.add(("ban-until-known", name))
        for stated, rating in self.ratings.items():
            if rating.rating and ("active", stated[0]) in seen and ("counts", *stated) not in seen:
                expected.add(("never-counts", *stated))
        return expected | {
            ("same-triggers", frozenset(names)) for who, names in fans.items() if any(who) and len(names) > 1
        }

    def subject(self, finding):
        code, names = finding.code, finding.stereotypes
        rated = next((key for key, each in self.ratings.items() if self.line(*each.path) == finding.line), ())
        if code == "never-true":
            whens = [self.line(*each.path, "when") for each in self.stereotypes[names[0]].triggers]
            return code, names[0], whens.index(finding.line)
        return code, *{
            "tie": lambda: [frozenset(names[:2])],
            "same-triggers": lambda: [frozenset(names)],
            "tied-ratings": lambda: [rated[1], self.knowledge.rank(names[0])],
            "weaker-override": lambda: [names[1], *rated],
        }.get(code, lambda: rated or names[:1])()

    def shows(self, finding, profile):
        code, *about = subject = self.subject(finding)
        seen = self.observe(profile)
        precondition = {"always-excluded": "candidate", "never-counts": "active", "ban-until-known": "bans"}
        return ((precondition[code], about[0]) if code in precondition else subject) in seen


def tangled(seed, folder):
    """Random knowledge, with some ratings raised in heirs, since chance seldom does that."""
    rng = random.Random(seed)
    document = small_knowledge(rng)
    for heir, parent in permutations(document["stereotypes"], 2):
        if parent in document["stereotypes"][heir]["is_a"] and rng.random() < 0.3:
            document["stereotypes"][parent]["ratings"].setdefault("f2", {}).setdefault("a", 0.5)
            document["stereotypes"][heir]["ratings"].setdefault("f2", {})["a"] = 0.8
    return grundy.load(random_knowledge.written(document, folder / f"{seed}.yaml"))


def compare(kb, monkeypatch):
    oracle = Oracle(kb)
    expected = oracle.expected()
    sampled = check(kb).findings
    with monkeypatch.context() as patch:
        patch.setattr(
            WitnessSearch, "simulations", lambda *_: iter(())
        )  # leaves every question to the solver
        solved = check(kb).findings
    for found in (sampled, solved):
        assert {oracle.subject(each) for each in found if each.code in EXACT} == expected
        for finding in (each for each in found if each.example is not None):
            example = finding.example
            assert oracle.shows(finding, example), finding
            for name in example.keys() - {"e"}:
                assert not oracle.shows(finding, {key: example[key] for key in example.keys() - {name}}), (
                    finding
                )
    return {each.code for each in sampled}


def test_findings_equal_brute_force(tmp_path, monkeypatch):
    met = Counter(code for seed in SEEDS for code in compare(tangled(seed, tmp_path), monkeypatch))
    assert met.keys() >= EXACT
