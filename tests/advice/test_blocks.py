"""How the work is cut into blocks, and spread over threads, changes no advice."""

from dataclasses import replace

import numpy as np
import pytest

import grundy
from grundy.advice import batches, ensemble, facet_matrix, holdout
from grundy.advice.sources import cf, peers

BAN_ALL = "  baby:\n    triggers: [{when: known(age) and age < 3}]\n    forbids: {mood: [calm, explicit]}\n"
HISTORIES = [[], ["jazz1"], {"folk1": "like", "metal2": "dislike"}, [f"metal{at}" for at in range(9)]]
PEOPLE = [{"age": 1 + at * 7 % 70, "budget": 30, "history": HISTORIES[at % 4]} for at in range(60)]


def listed(advisor, people=PEOPLE):
    return [
        (row, each.item, each.source, each.score)
        for row, own in enumerate(people)
        for each in advisor.recommend(own)
    ]


def assert_same(found, expected):
    assert [each[:3] for each in found] == [each[:3] for each in expected]
    np.testing.assert_allclose(
        [each[3] for each in found], [each[3] for each in expected], rtol=1e-3, atol=1e-5
    )


@pytest.fixture
def banning(shop):
    (path := shop / "banning.yaml").write_text((shop / "shop.yaml").read_text() + BAN_ALL)
    return grundy.load(path).advisor


def test_a_batch_in_many_blocks_keeps_the_order_of_its_people(banning, monkeypatch):
    monkeypatch.setattr(batches, "CELLS_PER_BLOCK", 1)
    monkeypatch.setattr(batches, "MIN_PEOPLE", 4)
    expected = listed(banning)
    assert (
        {row for row, *_ in expected}
        == {row for row, each in enumerate(PEOPLE) if each["age"] >= 3}
        != set(range(60))
    )
    assert_same(banning.recommend_many(PEOPLE).select("row", "item", "source", "score").rows(), expected)


def test_nothing_is_scored_for_somebody_who_may_be_offered_nothing(banning, monkeypatch):
    banning.fit()
    monkeypatch.setattr(peers.PeerSource, "score", None)
    offers = banning.recommend(baby := {"age": 1, "budget": 30})
    assert not offers and offers.withheld.count == 63
    assert banning.recommend_many([baby] * 3).is_empty()


@pytest.mark.parametrize("goal", ["picked", "liked"])
@pytest.mark.parametrize(
    ("module", "changes"),
    [
        (peers, {"BLOCK_OCCASIONS": 7}),
        (holdout, {"SHARED_RUN": 0}),
        (ensemble, {"SETTINGS": replace(ensemble.SETTINGS, min_parallel_ratings=0)}),
        (facet_matrix, {"MAX_DENSE_CELLS": 0, "DENSE_GAIN": 0}),
    ],
)
def test_the_ways_for_large_data_give_the_same_lists(shop, monkeypatch, goal, module, changes):
    expected = listed(grundy.Advisor(grundy.load(shop / "shop.yaml"), goal=goal), PEOPLE[:8])
    for name, value in changes.items():
        monkeypatch.setattr(module, name, value)
    assert_same(listed(grundy.Advisor(grundy.load(shop / "shop.yaml"), goal=goal), PEOPLE[:8]), expected)


def test_peers_explain_their_whole_score_on_either_side_of_the_most_rated(shop, monkeypatch):
    monkeypatch.setattr(peers, "MAX_ITEMS", 20)
    advisor = grundy.load(shop / "shop.yaml").advisor
    source, queries = advisor.advice.ensemble.sources["peers"], advisor.offers({"age": 20}).queries
    weights = np.array([0.2, 0.5, 0.3, 0], np.float32)
    scores = source.score(queries, weights, slice(0, 60))[0]
    reasons = source.explain(queries, 0, weights, np.arange(60), [0.0] * 60)
    assert np.count_nonzero(scores) == 60
    np.testing.assert_allclose([sum(each.weight for each in own) for own in reasons], scores, atol=1e-6)


def test_a_fit_that_was_started_early_is_not_repeated(shop, monkeypatch):
    expected, fits, fit = (
        listed(grundy.load(shop / "shop.yaml").advisor, PEOPLE[:4]),
        [],
        cf.CollaborativeSource.fit,
    )
    monkeypatch.setattr(ensemble, "SETTINGS", replace(ensemble.SETTINGS, min_parallel_ratings=0))
    monkeypatch.setattr(cf.CollaborativeSource, "fit", lambda source: fits.append(source) or fit(source))
    advisor = grundy.load(shop / "shop.yaml").advisor
    advisor.advice.ensemble.start_fitting_cf()
    assert_same(listed(advisor, PEOPLE[:4]), expected)
    assert len(fits) == len(set(fits)) > 1
