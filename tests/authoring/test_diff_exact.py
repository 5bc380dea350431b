"""The changes in behaviour equal what inference on everybody shows."""

import copy
import random

import pytest

import grundy
from grundy.authoring.diff import diff
from grundy.authoring.diff.changes import Versions
from tests.authoring.brute_force import SETS, everybody, small_knowledge
from tests.random_knowledge import ABC, FACETS, written


def edited(document, rng):
    new = copy.deepcopy(document)
    stereotypes = new["stereotypes"]
    whens = [trigger["when"] for each in stereotypes.values() for trigger in each["triggers"]]
    for one in rng.sample(list(stereotypes.values()), 2):
        match rng.randrange(7):
            case 0:
                one["priority"] = rng.randrange(-1, 4)
            case 1:
                one["triggers"] = one["triggers"][1:]
            case 2:
                when = rng.choice([each for each in whens if "fits" not in each] or ["b"])
                one["triggers"].append({"when": f"not ({when})", "probability": 0.6})
            case 3:
                one["ratings"].setdefault(rng.choice(list(FACETS)), {})[rng.choice(ABC)] = rng.choice(
                    [-1, 0, 1]
                )
            case 4:
                one["forbids"] = {"f0": [rng.choice(ABC)]}
            case 5:
                one["is_a"] = []
            case 6:
                one["triggers"] = [each | {"probability": 0.7} for each in one["triggers"]]
    return new


def compare(seed, folder):
    rng = random.Random(seed)
    document = small_knowledge(rng)
    old = grundy.load(written(document, folder / "old.yaml"))
    new = grundy.load(written(edited(document, rng), folder / "new.yaml"))
    versions, difference = Versions(old, new, {}), diff(old, new)
    # A stated liking can hide a change, so everybody is tried with each.
    people = [profile for fond in [None, *SETS] for profile in everybody(old, new, fond=[fond])]
    expected = {subject for profile in people for subject in versions.changes(profile)}
    assert not difference.undecided
    assert {each.subject for each in difference.changes if "is" not in each.example} == expected
    for change in difference.changes:
        kind, name = change.subject
        facet, _, value = name.partition(".")
        models = [kb.session(change.example).run.model() for kb in (old, new)]
        if kind == "belief":
            figures = [model.beliefs.get(facet, {}).get(value, 0) for model in models]
        elif kind in ("banned", "allowed"):
            figures = [value in model.forbidden.get(facet, ()) for model in models]
        else:
            figures = [model.stereotypes.get(name, 0) for model in models]
        assert figures == pytest.approx([change.old, change.new])
    return {subject.kind for subject in expected}


def test_changes_equal_brute_force(tmp_path):
    met = {kind for seed in [*range(6), 14, 19] for kind in compare(seed, tmp_path)}
    assert met == {"active", "inactive", "probability", "belief", "banned", "allowed"}
