"""Why, in plain sentences and as data, read from the facts that the rules left behind."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..frames.conditions import TRUTH_WORDS, Condition, attributes_in
from ..frames.vocabulary import show_value
from ..text import listing
from .experta_run import Run
from .facts import (
    CLAIMED,
    Active,
    Banned,
    Belief,
    Candidate,
    Counts,
    Displaced,
    Dropped,
    Excluded,
    Rated,
    Removed,
    Tie,
    Upheld,
    Verdict,
)  # fmt: skip
from .model import tidy, union_of
from .shell import Fact

NOBODY_FITS = "No stereotype fits what is known so far."


@dataclass(frozen=True)
class Explanation:
    """Print it for the sentences; `to_dict` adds the data behind them."""

    kind: str  # stereotype, belief, item, or one that groups `parts`
    subject: str
    summary: str
    details: tuple[str, ...] = ()
    data: Mapping[str, Any] = field(default_factory=dict)
    parts: tuple["Explanation", ...] = ()

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each sentence, with its depth."""
        yield 0, self.summary
        yield from ((1, detail) for detail in self.details)
        yield from ((depth + 1, line) for part in self.parts for depth, line in part.lines())

    def __str__(self) -> str:
        return "\n".join("  " * depth + line for depth, line in self.lines())

    def to_dict(self) -> dict[str, Any]:
        told = {
            "kind": self.kind,
            "subject": self.subject,
            "summary": self.summary,
            "details": list(self.details),
        }
        return (
            told
            | dict(self.data)
            | ({"parts": [part.to_dict() for part in self.parts]} if self.parts else {})
        )


def figure(number: float) -> str:
    return f"{number + 0.0:.3g}"


def why_everything(run: Run) -> Explanation:
    model = run.model()
    stereotypes = [*model.stereotypes, *(fact["stereotype"] for fact in run.find(Excluded))]
    values = [
        (facet, value)
        for facet, value in run.knowledge.values
        if value in model.beliefs.get(facet, ()) or value in model.forbidden.get(facet, ())
    ]
    parts = [
        *(why_stereotype(run, name) for name in dict.fromkeys(stereotypes)),
        *(why_value(run, *each) for each in values),
    ]
    summary = f"Active: {listing(model.stereotypes)}." if model.stereotypes else NOBODY_FITS
    return Explanation("person", "", summary, parts=tuple(parts))


def why_facet(run: Run, facet: str) -> Explanation:
    facts: list[Fact] = [fact for kind in (Rated, Belief, Banned) for fact in run.find(kind, facet=facet)]
    parts = tuple(why_value(run, facet, value) for value in sorted({fact["value"] for fact in facts}))
    return Explanation(
        "facet", facet, f"{facet}:" if parts else f"No active stereotype rates {facet}.", parts=parts
    )


def why_stereotype(run: Run, name: str) -> Explanation:
    triggers = [_trigger(run, verdict) for verdict in run.find(Verdict, stereotype=name)]
    upheld = sorted(run.find(Upheld, stereotype=name), key=lambda each: -each["probability"])
    heirs = [each for each in upheld if each["by"] != name]
    removed = [fact["by"] for fact in run.find(Removed, stereotype=name)]
    removed += [name] if name in run.profile.rejects and not removed else []
    excluded = [fact["by"] for fact in run.find(Excluded, stereotype=name)]
    unknown = sorted({attribute for trigger in triggers for attribute in trigger["unknown"]})
    true = [trigger["probability"] for trigger in triggers if trigger["truth"] == "true"]
    probability = next((fact["probability"] for fact in run.find(Active, stereotype=name)), 0.0)

    details = ["The person says it fits them."] if name in run.profile.claims else []
    details += [trigger["text"] for trigger in triggers if trigger["truth"] == "true" or not probability]
    if len(true) > 1:
        details.append(f"Together: {_union(true)} = {figure(union_of(true))}.")
    details += [
        f"It is excluded by {winner}: they contradict, and {_outranks(run, winner, name)}."
        for winner in excluded
    ]
    if heirs:
        kinds = listing((f"{each['by']} ({figure(each['probability'])})" for each in heirs), most=6)
        details.append(
            f"It is inherited from {kinds}"
            + ("; the largest probability counts." if len(upheld) > 1 else ".")
        )
    rivals = [
        each for tie in run.find(Tie, facet=None) if name in tie["stereotypes"] for each in tie["stereotypes"]
    ]
    details += [f"It contradicts {rival}, but they tie, so both stay." for rival in rivals if rival != name]

    if probability:
        status, summary = "active", f"is active, with probability {figure(probability)}"
    elif removed:
        whom = "it" if name in removed else f"{listing(removed)}, from which it descends"
        status, summary = "rejected", f"is not active: the person rejects {whom}"
    elif excluded:
        status, summary = "excluded", f"is not active: {excluded[0]} excluded it"
    elif unknown:
        status, summary = "undecided", f"is not active: it is undecided while {_are(unknown)} unknown"
    elif triggers:
        status, summary = "inactive", "is not active: no trigger is true"
    else:
        status, summary = "inactive", "is not active: it has no triggers, and no descendant is active"
    data = {
        "status": status,
        "probability": probability,
        "claimed": bool(run.find(Candidate, stereotype=name, claimed=True)),
        "triggers": triggers,
        "inherited_from": [each["by"] for each in heirs],
        "excluded_by": next(iter(excluded), None),
        "unknown": unknown,
    }
    return Explanation("stereotype", name, f"{name} {summary}.", tuple(details), data)


def _trigger(run: Run, verdict: Verdict) -> dict[str, Any]:
    when, probability, _ = run.knowledge.stereotypes[verdict["stereotype"]].triggers[verdict["index"]]
    truth, unknown = verdict["truth"], run.case.wants(when)
    grounds = run.case.grounds(when)
    if unknown:
        text = f"[{when.text}] is undecided: {_are(unknown)} unknown."
    elif truth == "true":
        since = _since(run, [ground for ground, _ in grounds])
        text = f"[{when.text}] is true{since}, which gives {figure(probability)}."
    elif [ground for ground, _ in grounds] == [when]:
        text = f"[{when.text}] is false{_since(run, [when])}."
    else:
        failed = (f"[{ground.text}] is {TRUTH_WORDS[own]}{_since(run, [ground])}" for ground, own in grounds)
        text = f"[{when.text}] is false: {listing(failed, most=5)}."
    return {"when": when.text, "probability": probability, "truth": truth, "unknown": unknown, "text": text}


def _since(run: Run, grounds: list[Condition]) -> str:
    known = run.profile.attributes
    names = dict.fromkeys(name for ground in grounds for name in attributes_in(ground))
    facts = [f"{name} is {show_value(known[name]) if name in known else 'unknown'}" for name in names]
    return f" ({listing(facts)})" if facts else ""


def _are(names: list[str]) -> str:
    return f"{listing(names)} {'is' if len(names) == 1 else 'are'}"


def _outranks(run: Run, winner: str, loser: str) -> str:
    if claimed := run.find(Upheld, stereotype=winner, rank=CLAIMED):
        return f"the person claims to be {claimed[0]['by']}"
    high, low = (figure(run.knowledge.rank(name)) for name in (winner, loser))
    return f"{winner} has the higher priority ({high} against {low})"


def _union(weights: list[float]) -> str:
    if len(weights) == 1:
        return figure(weights[0])
    if len(weights) == 2:
        one, other = map(figure, weights)
        return f"{one} + {other} − {one} × {other}"
    return "1 − " + " × ".join(f"(1 − {figure(weight)})" for weight in weights)


def why_value(run: Run, facet: str, value: str) -> Explanation:
    about = {"facet": facet, "value": value}
    belief = next((fact["belief"] for fact in run.find(Belief, **about)), 0.0)
    ratings = [_rating(run, rated) for rated in run.find(Rated, **about)]
    weights = [rating["weight"] for rating in ratings if rating["fate"] == "counts"]
    details = [*(rating["text"] for rating in ratings), *_arithmetic(weights)]
    if (stated := run.stated.get((facet, value))) is not None:
        details.append(f"The person says {figure(stated)}" + (", which replaces that." if weights else "."))
    for displaced in run.find(Displaced, **about):
        details.append(
            f"The person prefers {displaced['by']}, and leans to one {facet} only, so this liking is removed."
        )
    bans = why_banned(run, facet, value)
    summary = f"{facet}: {value} has " + (f"a belief of {figure(belief)}" if belief else "no belief")
    summary += ", and is banned." if bans else "."
    data = about | {"belief": belief, "stated": stated, "ratings": ratings, "banned": bool(bans)}
    return Explanation(
        "belief", f"{facet}.{value}", summary, (*(details or ["No active stereotype rates it."]), *bans), data
    )


def _rating(run: Run, rated: Rated) -> dict[str, Any]:
    name, rating, probability = rated["stereotype"], rated["rating"], rated["probability"]
    about = {"stereotype": name, "facet": rated["facet"], "value": rated["value"]}
    fate, by, weight = "counts", None, tidy(probability * rating)
    text = f"{name} rates it {figure(rating)}"
    if run.find(Counts, **about):
        product = f"{figure(probability)} × {figure(abs(rating))} = {figure(abs(weight))}"
        text += f", so it weighs {product} {'against' if rating < 0 else 'in favour'}."
    elif dropped := run.find(Dropped, **about):
        fate, by, weight = dropped[0]["how"], dropped[0]["by"], 0.0
        (rival,) = run.find(Rated, stereotype=by, facet=rated["facet"], value=dropped[0]["by_value"])
        why = "it is more specific" if fate == "overridden" else _outranks(run, by, name)
        text += (
            f", but that is {fate} by {by}, which rates {rival['value']} {figure(rival['rating'])}: {why}."
        )
    else:
        fate, text = "cancels", text + ", which only cancels what it inherits."
    return {
        "stereotype": name,
        "rating": rating,
        "probability": probability,
        "weight": weight,
        "fate": fate,
        "by": by,
        "text": text,
    }


def _arithmetic(weights: list[float]) -> Iterator[str]:
    likes, dislikes = [each for each in weights if each > 0], [-each for each in weights if each < 0]
    for side, own in (("likes", likes), ("dislikes", dislikes)):
        if len(own) > 1:
            yield f"The {side} together: {_union(own)} = {figure(union_of(own))}."
    if likes and dislikes:
        like, dislike = union_of(likes), union_of(dislikes)
        left = tidy(like - dislike)
        yield f"Likes less dislikes: {figure(like)} − {figure(dislike)} = {figure(left)}."


def why_banned(run: Run, facet: str, value: str) -> list[str]:
    """One sentence for each stereotype that bans the value; none if it is allowed."""
    bans = run.find(Banned, facet=facet, value=value)
    sentences: dict[str | None, str] = {}
    for ban in [ban for ban in bans if ban.get("certain", True)] or bans:
        name, through = ban.get("stereotype"), ban.get("through")
        if through is None:
            sentences.setdefault(name, f"{name or 'An added rule'} forbids it.")
            continue
        who = "it" if through == name else f"its descendant {through}"
        triggers = [_trigger(run, verdict) for verdict in run.find(Verdict, stereotype=through)]
        if ban["certain"]:
            true = [f"[{each['when']}] is true" for each in triggers if each["truth"] == "true"]
            cause = f"{who} applies: {[*true, 'the person says so'][0]}."
            cause += (
                ""
                if run.find(Active, stereotype=through)
                else " A ban holds even if the stereotype is set aside."
            )
        else:
            unknown = sorted({attribute for each in triggers for attribute in each["unknown"]})
            cause = f"{who} cannot be ruled out while {_are(unknown)} unknown."
        sentences.setdefault(name, f"{name} forbids it, and {cause}")
    return list(sentences.values())
