"""Tuning on purchases and clicks, in a synthetic shop whose true tastes are known."""

import numpy as np
import polars as pl
import pytest
from scipy import optimize

import grundy
from benchmarks.shops import OutdoorShop
from grundy.authoring.audit.estimating import estimate_ratings
from grundy.authoring.estimates import observe
from grundy.authoring.feedback import read_feedback
from grundy.authoring.picks import displays


def estimates(shop, log):
    kb = grundy.load(shop.path)
    return {
        (each.stereotype, each.value): each.estimate for each in estimate_ratings(kb, read_feedback(kb, log))
    }


@pytest.mark.parametrize("shown", [False, True], ids=["purchases", "clicks"])
def test_the_true_click_rate_rises(tmp_path, shown):
    shop = OutdoorShop(tmp_path)
    log = shop.log(shop.visitors(4000), 0.2) if shown else shop.purchases(shop.visitors(600))
    before = shop.click_rate(strangers := shop.visitors(500))
    audited, tuning = estimates(shop, log), grundy.tune(shop.path, log)
    changes = {each.change.key[::2]: each.change.number for each in tuning.write()}
    assert shop.click_rate(strangers) > 1.4 * before and not grundy.check(shop.path).fails(strict=True)
    assert tuning.comparisons["with_present_knowledge"].outcome == "better"
    assert changes["on_the_move", "cycling"] > 0.3  # the device is known from the rows only
    assert (changes["alpine", "red"] or 0) == pytest.approx(audited["alpine", "red"], abs=0.1)
    assert "orders >= 5" in (text := shop.path.read_text()) and "nylon:" not in text
    assert grundy.tune(shop.path, log).settled


def test_neither_a_bestseller_nor_a_common_value_is_a_taste(tmp_path):
    shop = OutdoorShop(tmp_path, tastes=0)
    shop.popularity[:3] = 4
    tuning = grundy.tune(shop.path, shop.purchases(shop.visitors(1500)))
    assert {each.action for each in tuning.proposals + tuning.withheld} <= {"amend", "drop"}
    assert max(map(abs, estimates(shop, shop.purchases(shop.visitors(3000))).values())) < 0.2


def test_what_could_not_be_offered_is_not_disliked(tmp_path):
    shop = OutdoorShop(tmp_path, tastes=0)
    shop.items = shop.items.with_columns(
        material=pl.when(colour="red").then(pl.lit("wool")).otherwise(pl.lit("nylon"))
    )
    shop.items.write_csv(tmp_path / "items.csv")
    people = shop.visitors(3000).with_columns(vegan=(pl.col("region") == "alps") & (pl.col("age") > 25))
    assert estimates(shop, shop.purchases(people))["alpine", "red"] > -0.1


def test_the_top_of_a_list_is_not_taken_for_a_taste(tmp_path):
    shop = OutdoorShop(tmp_path, tastes=0)
    shop.popularity[:] = 1.5
    log = shop.log(shop.visitors(6000), 1).join(shop.items.select("item", "sport"), "item")
    # Running goes first for everybody, and the clicks stay with the positions.
    ordered = log.sort("user", pl.col("sport") != "running")["item"]
    log = log.sort("user", "position").with_columns(ordered).drop("sport")
    assert abs(estimates(shop, log)["customer", "running"]) < 0.07
    assert estimates(shop, log.drop("position"))["customer", "running"] > 0.2


def test_a_value_that_was_all_that_a_group_was_shown_keeps_its_rating(tmp_path):
    shop = OutdoorShop(tmp_path, tastes=0)
    log = shop.log(shop.visitors(2000), 1).join(shop.items.select("item", "sport"), "item")
    log = log.filter((pl.col("region") != "alps") | (pl.col("sport") == "skiing")).drop("sport")
    assert estimates(shop, log)["alpine", "skiing"] == pytest.approx(0.8, abs=0.01)


def test_a_click_may_replace_its_display_or_follow_it(tmp_path):
    kb = grundy.load((shop := OutdoorShop(tmp_path)).path)
    log = shop.log(shop.visitors(200), 0).with_columns(answer="user")
    clicks = log.filter(event="click").with_columns(position=pl.lit(None, pl.Int64))
    apart = pl.concat(
        [log.with_columns(event=pl.lit("shown")), clicks, clicks.with_columns(event=pl.lit("buy"))]
    )
    assert displays(read_feedback(kb, log)).equals(displays(read_feedback(kb, apart)))


@pytest.mark.parametrize("shown", [False, True], ids=["purchases", "clicks"])
def test_the_residuals_are_the_gradient_of_the_loss(tmp_path, shown):
    kb = grundy.load((shop := OutdoorShop(tmp_path, items=20)).path)
    people = shop.visitors(30)
    picks = observe(kb, read_feedback(kb, shop.log(people, 1) if shown else shop.purchases(people)))
    beliefs = np.random.default_rng(0).uniform(-0.5, 0.5, len(picks.cells))
    slopes = optimize.approx_fprime(beliefs, lambda each: picks.residuals(each)[0])
    assert slopes.any() and -2 * picks.residuals(beliefs)[1] == pytest.approx(slopes, abs=1e-4)
