import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit

import grundy
from grundy.advice.online.counts import ClickCounts
from grundy.advice.online.model import Correction
from grundy.advice.online.posterior import ItemFeatures, Posterior
from grundy.advice.online.settings import ClickSettings
from tests.service.grocer import write_grocer


def serve(live, likes, visits, n=1, person=lambda visit: {"age": 20 + visit % 97 / 10}):
    """Everybody clicks what `likes` says of them and an item. Returns the answers."""
    answers = []
    for visit in range(visits):
        answers.append(answer := live.recommend(profile := person(visit), n=n))
        liked = [each.item for each in answer.recommendations if likes(profile, each.item)]
        live.record([{"answer": answer.id, "item": item, "event": "click"} for item in liked])
        if visit % 20 == 19:
            live.refresh()
    return answers


def counts_of(live):
    return live._log.progress.counts.table.sort("stereotype", "item", "stratum")


def test_without_events_it_advises_as_the_advisor_does(live, bakery):
    serve(live, lambda *_: False, 40)
    assert live.recommend({"age": 20}).recommendations == grundy.load(bakery).advisor.recommend({"age": 20})


def test_evidence_corrects_a_wrong_belief_within_bans(live):
    def likes(_, item):
        return item in ("pecan", "rye") or rng.random() < 0.1

    rng = np.random.default_rng(0)
    answers = serve(live, likes, 300)
    assert sum(each.recommendations[0].item in ("pecan", "rye") for each in answers[-40:]) > 30
    assert any("tried out" in each.to_dict()["recommendations"][0]["why"] for each in answers)
    for age in range(20, 29):
        first, *rest = live.recommend({"age": age, "allergies": ["nuts"]}).recommendations
        assert not {"pecan", "brownie"} & {each.item for each in (first, *rest)}
    assert (
        live.recommend({"age": 20, "prefers": {"kind": {"pie": -1}}}, among=["pecan"]).recommendations == []
    )


def test_stereotypes_learn_apart(live):
    def person(visit):
        return {"age": (20, 60)[visit % 2] + visit % 97 / 10}

    answers = serve(
        live, lambda who, item: item == ("sponge" if who["age"] < 30 else "bagel"), 200, person=person
    )
    firsts = [each.recommendations[0].item for each in answers[-40:]]
    assert min(firsts[::2].count("sponge"), firsts[1::2].count("bagel")) > 15


def test_one_wrong_stereotype_is_found_out_though_the_other_is_right(tmp_path):
    def likes(who, item):
        return rng.random() < (0.4 if item.startswith("snack" if who["age"] < 35 else "wine") else 0.03)

    def person(visit):
        return {"age": (20, 50)[visit % 2] + visit % 97 / 10, "allergies": []}

    rng = np.random.default_rng(0)
    with grundy.LiveAdvisor(grundy.load(write_grocer(tmp_path, each=6)), tmp_path / "shop.db") as live:
        answers = serve(live, likes, 400, n=3, person=person)
    assert sum(each.recommendations[0].item.startswith("wine") for each in answers[-39::2]) > 15


def test_why_and_a_batch_tell_the_same_as_recommend(live):
    serve(live, lambda _, item: item == "apple", 100, n=4)
    view, offers = live.view({"age": 21}), live.recommend({"age": 21}).recommendations
    batch = view.kb.advisor.recommend_many([{"age": each, "allergies": []} for each in (21, 70)]).filter(
        row=0
    )
    assert batch["score"].to_list() == pytest.approx([each.score for each in offers])
    for place, offer in enumerate(offers, 1):
        why = view.kb.advisor.why(view.profile, offer.item).data
        assert (why["place"], why["score"], why["source"]) == (place, offer.score, offer.source)
        assert sum(each["weight"] for each in why["because"]) == pytest.approx(offer.score, abs=1e-4)
    shown, chosen = (
        counts_of(live)
        .filter(pl.col("stereotype").is_null(), item="apple")
        .select("shown", "chosen")
        .sum()
        .row(0)
    )
    assert f"({chosen:.0f} of {shown:.0f} times)" in str(view.kb.advisor.why(view.profile, "apple"))


def test_late_and_repeated_events_count_as_timely_ones(live, bakery):
    answers = serve(live, lambda *_: False, 20, n=3)
    events = [
        {"answer": answer.id, "item": answer.recommendations[at % 3].item, "event": kind}
        for kind in ("click", "buy", "returned")
        for at, answer in enumerate(answers[: {"click": 9, "buy": 5, "returned": 2}[kind]])
    ]
    for event in [*events, *(each | {"id": f"again{at}"} for at, each in enumerate(events[:3]))]:
        live.record([event])
        live.refresh()
    with grundy.LiveAdvisor(grundy.load(bakery), store=live.store) as at_once:
        assert_frame_equal(counts_of(live), counts_of(at_once), abs_tol=1e-9)
    everybody = (
        counts_of(live).filter(pl.col("stereotype").is_null()).select("shown", "chosen", "reward").sum()
    )
    assert everybody.row(0) == pytest.approx((60, 9, 9 * 0.3 + 5 - 2))


def test_a_checkpoint_outlasts_the_answers_and_other_weights_start_again(bakery, location):
    with grundy.LiveAdvisor(grundy.load(bakery), store=location) as live:
        serve(live, lambda _, item: item == "sponge", 20, n=2)
        advice = live.recommend({"age": 20}).recommendations
        live.refresh()
        before = counts_of(live)
    with grundy.LiveAdvisor(grundy.load(bakery), store=location, keep_days=1e-9) as live:
        bakery.write_text(bakery.read_text().replace("click: 0.3", "click: 0.6"))
        with grundy.LiveAdvisor(grundy.load(bakery), store=live.store) as other:
            assert counts_of(other)["reward"].sum() == pytest.approx(2 * before["reward"].sum())
            other._log._saved = other._log.progress
        assert live.store.expire() == 21
        assert_frame_equal(counts_of(live), before)
        assert live.recommend({"age": 20}).recommendations[0].item == advice[0].item == "sponge"


def test_a_new_item_gets_its_chance_and_keeps_it_if_it_is_chosen(live):
    serve(live, lambda who, item: item == "sponge" and who["age"] < 24, 60)
    live.put_item("scone", {"kind": "tea", "allergens": "nuts", "stock": 1})
    answers = serve(live, lambda who, item: item == "scone" or (item == "sponge" and who["age"] < 24), 160)
    tried = [
        each.to_dict()["recommendations"][0] for each in answers if each.recommendations[0].item == "scone"
    ]
    assert (tried[0]["source"], tried[0]["why"].split(";")[0]) == ("exploration", "tried out, as it is new")
    assert sum(each.recommendations[0].item == "scone" for each in answers[-20:]) > 15
    assert "scone" not in str(live.recommend({"age": 20, "allergies": ["nuts"]}).recommendations)


def test_events_that_name_no_answer_teach_everybody(live):
    live.record([{"user": f"u{at}", "item": "pecan", "event": "buy"} for at in range(20)])
    live.refresh()
    first = live.recommend({"allergies": []}).to_dict()["recommendations"][0]
    assert (first["item"], first["why"]) == ("pecan", "liked by people who found it themselves")


def test_the_evidence_on_each_written_rating(live):
    serve(live, lambda _, item: item in ("apple", "rye"), 40, n=6)
    young, old = live.evidence()
    assert (young["shown"], young["chosen"], young["finding"]) == (80, 0, "against")
    assert (young["other_rate"], old["finding"]) == (pytest.approx(1 / 2), "unclear")


def simulated_counts(rng, odds, position, item):
    size = len(item)
    score = rng.integers(0, 5, size) / 2
    reward = 1.0 * (rng.random(size) < expit(odds + 0.8 * score - np.log1p(position)))
    rows = {"answer": np.arange(size), "item": item.astype(str), "position": position, "score": score}
    frame = pl.DataFrame(rows | {"shown": np.ones(size), "before": np.zeros(size), "after": reward})
    return ClickCounts().plus(frame.with_columns(person=0), [{}]), score, reward


def features_of(having, settings):
    codes = {str(code): code for code in range(len(having))}
    values = [("facet", str(at)) for at in range(having.shape[1])]
    return ItemFeatures.of(codes, values, sparse.csr_array(having), np.zeros(len(having), bool), settings)


def test_the_posterior_is_the_mode_of_its_formula_on_the_raw_impressions():
    rng, settings = np.random.default_rng(1), ClickSettings()
    having, item, position = np.eye(2)[[0, 0, 0, 1, 1, 1]], rng.integers(0, 6, 3000), rng.integers(0, 2, 3000)
    counts, score, reward = simulated_counts(rng, rng.normal(-1, 0.5, 6)[item], position, item)
    posterior = Posterior(counts, features_of(having, settings), settings)
    design = np.column_stack(
        [np.ones(3000), score, -np.log1p(position), np.hstack([having, np.eye(6)])[item] / 2**0.5]
    )
    mean = np.array([0, settings.trust, settings.position, *[0] * 8])
    mean[0] = logit(reward.mean()) - (design @ mean).mean()
    sd = np.array([settings.base_sd, settings.trust_sd, settings.position_sd, *[posterior.everybody.sd] * 8])

    def loss(weights):
        odds = design @ weights
        return (np.logaddexp(0, odds) - reward * odds).sum() + (((weights - mean) / sd) ** 2).sum() / 2

    fitted = [*posterior.coefficients[:3], *posterior.everybody.weights.toarray()[0]]
    assert fitted == pytest.approx(minimize(loss, mean).x, abs=0.02)


def test_an_item_is_not_blamed_for_its_position():
    rng, settings = np.random.default_rng(2), ClickSettings()
    item = rng.integers(0, 10, 40_000)
    position = np.where(rng.random(len(item)) < 0.7, item, rng.integers(0, 10, len(item)))
    counts, _, _ = simulated_counts(rng, -1, position, item)
    posterior = Posterior(counts, features_of(np.zeros((10, 0)), settings), settings)
    assert posterior.chosen[0] > 2.5 * posterior.chosen[9]
    assert np.abs(posterior.everybody.weights.data).max() < 0.1
    assert posterior.coefficients[1:3] == pytest.approx([0.8, 1], abs=0.07)


@pytest.mark.parametrize("goal", ["picked", "liked"])
def test_beside_ratings_a_score_is_still_the_sum_of_its_parts(tmp_path, goal):
    with grundy.LiveAdvisor(
        grundy.Advisor(grundy.load("travel"), goal=goal).kb, tmp_path / "shop.db"
    ) as live:
        favourite = live.recommend({"age": 25}).recommendations[4].item
        serve(live, lambda _, item: item == favourite, 60, n=6)
        view, first = live.view({"age": 25}), live.recommend({"age": 25}).recommendations[0]
        why = view.kb.advisor.why(view.profile, first.item)
    assert (first.item, first.source) == (favourite, "evidence")
    learned = sum(
        each["weight"] for each in why.data["because"] if each["kind"] in (*Correction._fields, "doubt")
    )
    plain = grundy.Advisor(grundy.load("travel"), goal=goal).why({"age": 25}, favourite).data["score"]
    assert plain + learned == pytest.approx(first.score, abs=1e-4)


def test_a_click_on_an_answer_that_has_expired_since_teaches_nothing(bakery):
    with grundy.LiveAdvisor(grundy.load(bakery), bakery.with_name("brief.db"), keep_days=1e-9) as live:
        answer = live.recommend({"age": 20})
        live.record([{"answer": answer.id, "item": "rye", "event": "click"}])
        assert live.store.expire() == 1
        live.refresh()
        assert [each["chosen"] for each in live.evidence()] == [0, 0]
