"""Experta, the kernel, the Boolean formulas and the semantics as written give one answer."""

import json
import pickle
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grundy
from grundy.inference import batch
from grundy.inference.population import PopulationRun
from grundy.inference.undecided import FormulaRun
from grundy.rules import Rule, Rules
from tests import random_knowledge
from tests.inference.by_the_book import conclude

seeds = st.integers(0, 2**32).map(random.Random)


def flat(model):
    beliefs = {(facet, value): each for facet, held in model.beliefs.items() for value, each in held.items()}
    return (
        model.stereotypes,
        beliefs,
        {(facet, value) for facet, values in model.forbidden.items() for value in values},
    )


def same(one, other):
    return (
        one[0] == pytest.approx(other[0], abs=1e-12)
        and one[1] == pytest.approx(other[1], abs=1e-12)
        and one[2] == other[2]
    )


def made(rng, folder, size=8):
    document = random_knowledge.knowledge(rng, size)
    return document, grundy.load(random_knowledge.written(document, folder / "random.yaml"))


def disagreement(kb, session, profile):
    """What Experta's run on all the knowledge says differently from its equivalents; None if nothing."""
    session.restart(profile)
    quick = kb.session(profile)
    if not same(flat(session.model), flat(kb.infer(profile))):
        return "kernel"
    if json.dumps(session.model.to_dict()) != json.dumps(quick.model.to_dict()):
        return "slice"
    if list(session.questions()) != list(quick.questions()):
        return "questions"
    if json.dumps(session.model.to_dict()) != json.dumps(
        FormulaRun(kb.knowledge, quick.person, quick.stated).model().to_dict()
    ):
        return "formulas"
    return None


@settings(max_examples=60)
@given(seeds, st.sampled_from([8, 8, 20]))
def test_experta_equals_the_kernel_and_the_formulas(tmp_path_factory, rng, size):
    document, kb = made(rng, tmp_path_factory.getbasetemp(), size)
    session = kb.session(rules=Rules)
    for _ in range(5):
        profile = random_knowledge.profile(rng, document["stereotypes"])
        assert disagreement(kb, session, profile) is None, profile
        assert json.dumps(session.report(), allow_nan=False)
        asked = list(session.questions())
        skipped = [each.key for each in asked[: rng.randint(0, len(asked))]]
        assert kb.next_question(profile, skipped) == next(iter(asked[len(skipped) :]), None)


def cases(folder):
    for seed in range(40):
        document, kb = made(rng := random.Random(seed), folder)
        yield kb, [random_knowledge.profile(rng, document["stereotypes"]) for _ in range(5)]


@pytest.fixture(scope="module")
def fixed_cases(tmp_path_factory):
    return list(cases(tmp_path_factory.mktemp("cases")))


def agree(rules, cases):
    for kb, profiles in cases:
        session = kb.session(rules=rules)
        if any(disagreement(kb, session, profile) for profile in profiles):
            return False
    return True


RULES = [name for kind in Rules.__mro__ for name, each in vars(kind).items() if isinstance(each, Rule)]


def test_all_the_rules_together_agree(fixed_cases):
    assert len(RULES) > 25
    assert agree(Rules, fixed_cases)


@pytest.mark.parametrize("rule", RULES)
def test_agreement_fails_without_any_one_rule(fixed_cases, rule):
    """So no rule can be changed or added without the equivalents following."""
    assert not agree(type("Lacking", (Rules,), {rule: None}), fixed_cases)


@settings(max_examples=30)
@given(seeds, st.sampled_from([8, 20]))
def test_a_slice_explains_as_the_whole_does(tmp_path_factory, rng, size):
    document, kb = made(rng, tmp_path_factory.getbasetemp(), size)
    subjects = [*kb.knowledge.stereotypes, *kb.knowledge.facets, *map(".".join, kb.knowledge.values)]
    for _ in range(2):
        profile = random_knowledge.profile(rng, document["stereotypes"])
        whole, sliced = kb.session(profile, rules=Rules), kb.session(profile)
        assert sliced.why() == whole.why(), profile
        for subject in subjects:
            assert sliced.why(subject) == whole.why(subject), profile


@settings(max_examples=30)
@given(seeds, st.sampled_from([5, 12, 40]), st.sampled_from([0, 1, 70]))
def test_the_formulas_equal_the_kernel_for_many(tmp_path_factory, rng, size, count):
    document, kb = made(rng, tmp_path_factory.getbasetemp(), size)
    profiles = [random_knowledge.profile(rng, document["stereotypes"]) for _ in range(count)]
    run = PopulationRun(kb.knowledge, kb.people(profiles))
    for name, probabilities in zip(run.stereotypes, run.probabilities, strict=True):
        assert np.array_equal(run.members(name), probabilities > 0)
        assert run.size(name) == np.count_nonzero(probabilities)
    for profile, probabilities, beliefs in zip(profiles, run.probabilities.T, run.beliefs.T, strict=True):
        active, held, _ = flat(kb.infer(profile))
        assert probabilities == pytest.approx([active.get(name, 0) for name in run.stereotypes], abs=1e-6)
        if not kb.reader.stated(kb.profile(profile)):
            expected = [held.pop(kb.knowledge.values[value], 0) for value in run.values]
            assert beliefs == pytest.approx(expected, abs=1e-6) and not held


@settings(max_examples=30)
@given(seeds, st.sampled_from([5, 12, 40]))
def test_compiled_equals_the_book_for_one_and_many(tmp_path_factory, rng, size):
    folder = tmp_path_factory.getbasetemp()
    document, kb = made(rng, folder, size)
    profiles = [random_knowledge.profile(rng, document["stereotypes"]) for _ in range(70)]
    (folder / "profiles.jsonl").write_text("".join(json.dumps(each) + "\n" for each in profiles))
    frame = kb.infer_many(profiles, details=True)
    assert frame.equals(kb.infer_many(folder / "profiles.jsonl", details=True))
    for at, (profile, row) in enumerate(zip(profiles, frame.iter_rows(named=True), strict=True)):
        active, beliefs, bans = one = flat(kb.infer(profile))
        assert at % (size // 4) or same(one, conclude(kb, profile)), profile
        assert set(row.pop("stereotypes")) == set(active)
        assert set(row.pop("forbidden")) == set(map(".".join, bans))
        assert {tuple(key.split(".")): belief for key, belief in row.items() if belief} == beliefs


def shuffled(value, rng):
    if isinstance(value, dict):
        return {key: shuffled(value[key], rng) for key in rng.sample(list(value), len(value))}
    return (
        [shuffled(each, rng) for each in rng.sample(value, len(value))] if isinstance(value, list) else value
    )


@settings(max_examples=15)
@given(seeds)
def test_no_result_depends_on_order(tmp_path_factory, rng):
    folder = tmp_path_factory.getbasetemp()
    document, kb = made(rng, folder)
    other = grundy.load(random_knowledge.written(shuffled(document, rng), folder / "shuffled.yaml"))
    for _ in range(20):
        profile = random_knowledge.profile(rng, document["stereotypes"])
        assert kb.infer(profile) == other.infer(shuffled(profile, rng))
    assert kb.session(profile).run.model() == other.session(shuffled(profile, rng)).run.model()


def test_threads_stretches_and_other_processes_change_nothing(tmp_path, monkeypatch):
    rng = random.Random(1)
    document, kb = made(rng, tmp_path, 20)
    profiles = [random_knowledge.profile(rng, document["stereotypes"]) for _ in range(500)]
    alone, whole = [kb.infer(each).to_dict() for each in profiles], kb.infer_many(profiles)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda each: kb.infer(each).to_dict(), profiles)) == alone
        assert list(pool.map(lambda each: kb.session(each).run.model(), profiles[:12])) == list(
            map(kb.infer, profiles[:12])
        )
    monkeypatch.setattr(batch, "PEOPLE_PER_TASK", 128)
    assert kb.infer_many(profiles).equals(whole)
    sent = pickle.loads(pickle.dumps(kb.compiled))
    assert [sent.infer(sent.reader.read(each)).to_dict() for each in profiles] == alone


def test_frames_of_any_kind_serve(travel):
    profiles = [{"age": 15, "hobbies": ["opera"]}, {"job": "Lawyer", "has_children": True, "age": 40}, {}]
    expected, frame = travel.infer_many(profiles), pl.DataFrame(profiles)
    assert expected.shape == (3, len(travel.knowledge.values))
    assert travel.infer_many(frame).equals(expected)
    assert travel.infer_many(frame.to_pandas()).equals(expected)
    assert travel.infer_many(iter(profiles)).equals(expected)
    assert travel.infer_many([]).equals(expected.clear())
    assert travel.infer_many(frame.clear()).equals(expected.clear())
    assert travel.infer_many([{}, {}]).equals(expected[[2, 2]])


@settings(max_examples=15)
@given(seeds)
def test_a_wide_facet_has_columns_only_for_rated_values(tmp_path_factory, rng):
    document, kb = made(rng, tmp_path_factory.getbasetemp(), 3)
    profiles = [random_knowledge.profile(rng, document["stereotypes"]) for _ in range(70)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batch, "WIDE_FACET", 2)
        frame = kb.infer_many(profiles)
    rated = {rating[:2] for each in kb.knowledge.stereotypes.values() for rating in each.ratings}
    assert set(frame.columns) == set(map(".".join, rated))
    for at, profile in enumerate(profiles):
        beliefs = flat(kb.infer(profile))[1]
        assert all(frame[at, ".".join(value)] == beliefs.get(value, 0) for value in rated), profile


def test_a_model_too_large_for_experta_comes_from_the_formulas(monkeypatch):
    kb, profile = grundy.load("travel"), {"age": 15, "hobbies": ["opera"]}
    expected = kb.session(profile).model
    monkeypatch.setattr("grundy.api.session.MOST_IN_PLAY", 1)
    monkeypatch.setattr("grundy.api.session.pooled_run", None)
    assert expected.stereotypes and kb.session(profile).model == expected and "compiled" not in vars(kb)
