"""What every registered method must do."""

import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import grundy
from grundy.cf.methods import METHODS, restore
from grundy.errors import UnknownIdWarning

HISTORY = {"i00": 5, "i03": 4, "i06": 5, "i01": 1, "i02": 2}


@pytest.fixture(scope="module", params=METHODS)
def fit(request, catalogue):
    needed = {"items": catalogue} if request.param == "content" else {}
    return lambda ratings, **options: grundy.fit(request.param, ratings, **needed, **options)


@pytest.fixture(scope="module")
def model(fit, ratings):
    return fit(ratings)


def items_of(recommendations):
    return [each.item for each in recommendations]


def history_of(ratings, user):
    return dict(ratings.filter(user=user).select("item", "rating").rows())


def test_a_new_history_gets_distinct_unseen_items_with_reasons(model):
    found = model.recommend(HISTORY, n=5)
    assert len(set(items_of(found)) - set(HISTORY)) == 5
    for item, score, source, because in found:
        assert item in model.items.names and np.isfinite(score) and source == model.name
        assert because and all(
            isinstance(reason.name, str) and np.isfinite(reason.weight) for reason in because
        )
        assert {reason.name for reason in because if reason.kind == "item"} <= set(HISTORY)
        assert {reason.name for reason in because if reason.kind == "user"} <= set(model.users.names)


def test_a_plain_list_of_likes_serves(model):
    found = items_of(model.recommend(["i00", "i03", "i00"], n=3))
    assert len(set(found) - {"i00", "i03"}) == 3


def test_an_item_that_the_person_does_not_know_is_no_rating(model):
    assert model.recommend(HISTORY | {"i09": None}) == model.recommend(HISTORY)


def test_a_known_user_gets_what_their_history_gets(model, ratings):
    many = model.recommend_many(["u07", "u01"], n=4)
    assert many.schema == {"user": pl.String, "item": pl.String, "score": pl.Float64}
    assert many["user"].to_list() == ["u07"] * 4 + ["u01"] * 4
    one = model.recommend(history_of(ratings, "u07"), n=4)
    assert many["item"][:4].to_list() == items_of(one)
    assert many["score"][:4].to_list() == pytest.approx([each.score for each in one], rel=1e-4)


def test_items_are_filtered_before_the_list_is_cut(model):
    everything = items_of(model.recommend(HISTORY, n=1000))
    assert set(items_of(model.recommend(HISTORY, n=3, among=[*everything[-3:], "i00"]))) == set(
        everything[-3:]
    )
    rest = items_of(model.recommend(HISTORY, n=3, exclude=everything[:3]))
    assert len(set(rest) - set(everything[:3])) == 3
    assert model.recommend(HISTORY, among=[]) == model.recommend(HISTORY, n=0) == []
    assert set(
        model.recommend_many(["u01", "u02", "u03", "u04"], among=["i04", "i05"], exclude=["i05"])["item"]
    ) == {"i04"}


def test_no_result_depends_on_the_order_of_rows(fit, model, ratings):
    other = fit(ratings.sample(fraction=1, shuffle=True, seed=3))
    assert other.recommend(dict(reversed(HISTORY.items()))) == model.recommend(HISTORY)


def test_an_unknown_id_is_reported_and_never_scored(model):
    with pytest.warns(UnknownIdWarning, match='no item "nothing"'):
        assert model.recommend(HISTORY | {"nothing": 5}) == model.recommend(HISTORY)
    with pytest.warns(UnknownIdWarning):
        assert np.isnan(model.predict(["nobody", "u01"], ["i01", "nothing"])).all()
    with pytest.raises(grundy.InputError, match='no item "nothing"'):
        model.recommend(["nothing"])
    with pytest.raises(grundy.InputError, match='no user "nobody"'):
        model.recommend_many(["nobody"])


def test_a_personal_method_abstains_on_an_empty_history(model):
    assert bool(model.recommend([])) == (model.name in ("popular", "item-mean", "baseline"))


def test_predictions_come_pair_for_pair(model):
    users, items = ["u05", "u01", "u05", "u01"], ["i02", "i09", "i04", "i09"]
    alone = [model.predict([user], [item])[0] for user, item in zip(users, items, strict=True)]
    np.testing.assert_allclose(model.predict(users, items), alone, rtol=1e-4, atol=1e-6)
    assert len(model.predict([], [])) == 0 and model.recommend_many([]).is_empty()


def test_bad_options_are_refused(fit, ratings):
    with pytest.raises(grundy.InputError, match='no option "min_suport"; did you mean "min_support"'):
        fit(ratings, min_suport=2)
    with pytest.raises(grundy.InputError, match=r'sample of .* cannot be "most"'):
        fit(ratings, sample="most")


@pytest.mark.parametrize("history", ["i00", 7, {"i00": "good"}, {"i00": float("nan")}])
def test_a_bad_history_is_refused(model, history):
    with pytest.raises(grundy.InputError, match=r"history|rating"):
        model.recommend(history)


def test_users_who_are_not_learned_from_are_still_served(fit, ratings):
    model = fit(ratings, min_support=10, sample=0.8, half_life=5)
    assert len(model.recommend_many([ratings["user"].value_counts(sort=True)["user"][-1]], n=1)) == 1


def test_a_single_rating_is_enough_to_fit(fit):
    model = fit(pl.DataFrame({"user": ["ann"], "item": ["i00"], "rating": [5]}))
    assert "i00" not in items_of(model.recommend(["i00"]))


def test_a_saved_model_gives_identical_results(model, ratings, tmp_path):
    model.save(tmp_path / "model")
    loaded = grundy.load_model(tmp_path / "model")
    assert loaded.config.model_dump() == model.config.model_dump()
    assert loaded.recommend(HISTORY) == model.recommend(HISTORY)
    assert loaded.recommend_many(["u01", "u02"]).equals(model.recommend_many(["u01", "u02"]))
    pairs = ratings["user"][:30], ratings["item"][30:60]
    np.testing.assert_array_equal(loaded.predict(*pairs), model.predict(*pairs))


def test_a_part_of_the_wrong_size_or_type_is_refused(model):
    state = model.to_arrays()
    for name, array in state.items():
        forgeries = [array[:-1], array.astype(np.complex64)] if len(array) else []
        if name.endswith((".columns", ".starts")) and len(array):
            forgeries.append(array + 10_000)
        for forged in forgeries:
            with pytest.raises(grundy.InputError, match="damaged"):
                restore(state | {name: forged})


def test_a_method_imports_only_what_it_needs():
    code = (
        "import sys; from grundy.cf.methods import *; method_named('ib'); assert 'sklearn' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_shared_parts_and_the_plain_methods_need_no_numba(ratings, tmp_path):
    ratings.write_csv(tmp_path / "ratings.csv")
    code = (
        "import sys, grundy\n"
        "for method in 'popular', 'baseline', 'lsa', 'ease':\n"
        "    assert grundy.fit(method, sys.argv[1], shared=True).recommend_to('u00')\n"
        "assert 'numba' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "ratings.csv"], check=True)
