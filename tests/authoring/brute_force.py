"""Everybody whom the random knowledge can tell apart, by enumeration."""

import re
from itertools import combinations, product

from grundy.frames.conditions import Atom, IsKnown
from tests.random_knowledge import ABC, DAYS, TEXTS, condition, knowledge

SETS = [list(some) for size in range(4) for some in combinations(ABC, size)]
ANSWERS = {
    "n": [at / 4 for at in range(25)],
    "c": ABC,
    "t": TEXTS,
    "h": SETS,
    "b": [False, True],
    "e": list(range(6)),
    "d": DAYS,
    "fond": SETS,
}


def small_knowledge(rng):
    """Its triggers test three attributes only, so that they overlap, and enumeration is quick."""
    document, tested = knowledge(rng, size=6), rng.sample(list(ANSWERS), 3)
    names = list(document["stereotypes"])
    for at, stereotype in enumerate(document["stereotypes"].values()):
        for trigger in stereotype["triggers"]:
            while (ANSWERS.keys() - tested) & set(re.findall(r'(?<!")\b\w+', trigger["when"])):
                trigger["when"] = condition(rng, names[:at])
    return document


def conditions(*kbs):
    return [
        (kb, trigger.when)
        for kb in kbs
        for each in kb.knowledge.stereotypes.values()
        for trigger in each.triggers
    ]


def truths(kb, profile, tests):
    case = kb.knowledge.case(kb.reader.read(profile).attributes)
    return tuple(map(case.truth, tests))


def everybody(*kbs, **only):
    """One profile for each way in which the triggers can turn out, and for fully known people or not."""
    tests = {part for _, when in conditions(*kbs) for part in when.walk() if isinstance(part, Atom | IsKnown)}
    answers = []
    for name, own in (ANSWERS | only).items():
        mine = [IsKnown(name), *(test for test in tests if test.attribute == name)]
        answers.append(
            {truths(kbs[0], {name: answer}, mine): answer for answer in [None, *own][::-1]}.values()
        )
    whens = [[when for _, when in conditions(kb)] for kb in kbs]
    people = {}
    for row in product(*answers):
        profile = {name: answer for name, answer in zip(ANSWERS, row, strict=True) if answer is not None}
        outcome = tuple(truths(kb, profile, own) for kb, own in zip(kbs, whens, strict=True))
        people.setdefault((outcome, fully_known(profile)), profile)
    return list(people.values())


def fully_known(profile):
    return profile.keys() | {"e"} == ANSWERS.keys()
