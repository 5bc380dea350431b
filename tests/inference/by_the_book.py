"""docs/semantics.md, word for word and as slowly as that takes: the oracle for both paths."""

import math

from tests.inference.truth import FALSE, TRUE, UNKNOWN, truth


def union(weights):
    return 1 - math.prod(1 - weight for weight in weights)


def from_the_top(contenders, rank, clash):
    kept = []
    for one in sorted(contenders, key=rank, reverse=True):
        if not any(rank(other) > rank(one) and clash(one, other) for other in kept):
            kept.append(one)
    return kept


def conclude(kb, raw):
    knowledge, profile = kb.knowledge, kb.profile(raw)
    known = knowledge.stereotypes

    def lineage(name):
        return {name}.union(*map(lineage, known[name].parents))

    def rank(name, claimed):
        return math.inf if name in claimed else known[name].priority * (knowledge.policy == "priority")

    def contradict(one, other):
        pairs = [(a, b) for a in lineage(one) for b in lineage(other)]
        return any(a in known[b].contradicts or b in known[a].contradicts for a, b in pairs)

    def both_lean(one, other):
        return (
            one.facet == other.facet
            and knowledge.facets[one.facet].exclusive
            and min(one.rating, other.rating) > 0
        )

    def top(name, facet):
        own = [rating for rating in known[name].ratings if rating.facet == facet]
        return {rating.value for rating in own if rating.rating == max(each.rating for each in own)}

    def conflict(one, other):
        (a, x), (b, y) = one, other
        opposite = x[:2] == y[:2] and x.rating * y.rating < 0
        return a != b and (opposite or (both_lean(x, y) and not top(a, x.facet) & top(b, x.facet)))

    truths = {
        name: [truth(trigger.when.text, knowledge, profile.attributes) for trigger in known[name].triggers]
        for name in known
    }
    applying = {name for name in known if TRUE in truths[name] or name in profile.claims}
    removed = {name for name in known if lineage(name) & profile.rejects}
    claimed = profile.claims - removed
    own = {
        name: 1
        if name in claimed
        else union(
            t.probability for t, own in zip(known[name].triggers, truths[name], strict=True) if own == TRUE
        )
        for name in applying - removed
    }
    kept = from_the_top(own, lambda name: rank(name, claimed), contradict)
    active = {a: max(own[name] for name in kept if a in lineage(name)) for k in kept for a in lineage(k)}

    written = [(name, rating) for name in active for rating in known[name].ratings]
    remaining = [
        (name, x)
        for name, x in written
        if not any(
            name in lineage(heir) - {heir}
            and (x[:2] == y[:2] or both_lean(x, y))
            and (heir in claimed or name not in claimed)
            for heir, y in written
        )
    ]
    as_claimed = set().union(*map(lineage, claimed))
    counted = from_the_top(remaining, lambda stated: rank(stated[0], as_claimed), conflict)

    stated, beliefs = kb.reader.stated(profile), {}
    for value in knowledge.values:
        weights = [active[name] * x.rating for name, x in counted if x[:2] == value]
        belief = union(w for w in weights if w > 0) - union(-w for w in weights if w < 0)
        chosen = any(facet == value[0] and rating > 0 for (facet, _), rating in stated.items())
        belief = stated.get(
            value, min(belief, 0) if chosen and knowledge.facets[value[0]].exclusive else belief
        )
        if abs(belief) > 1e-12:
            beliefs[value] = belief

    undecided = {name for name in known if UNKNOWN in truths[name]} - removed
    banning = {a for name in applying for a in lineage(name)}
    banning |= {a for name in undecided for a in lineage(name) if set(truths[a]) != {FALSE}}
    return active, beliefs, {ban[:2] for name in banning for ban in known[name].forbids}
