"""The neighbourhood methods and `similar`, under each option, against plain versions."""

import numpy as np
import polars as pl
import pytest

import grundy


def similarity(a, b, centred_a, centred_b, emphasis, options):
    shared, kind = np.isfinite(a) & np.isfinite(b), options.get("similarity", "centered")
    if not shared.any():
        return 0
    if "default_rating" in options:
        over = np.isfinite(a) | np.isfinite(b)
        x, y = (np.nan_to_num(each, nan=options["default_rating"])[over] for each in (a, b))
        if kind != "cosine":
            x, y = (each - np.average(each, weights=emphasis[over]) for each in (x, y))
    else:
        over = shared if kind == "pearson" else slice(None)
        x, y = (
            np.nan_to_num(each)[over] for each in ((a, b) if kind == "cosine" else (centred_a, centred_b))
        )
    f, count, full = emphasis[over], shared.sum(), options.get("overlap") or 1
    value = f @ (x * y) / max(np.sqrt((f @ x**2) * (f @ y**2)), 1e-9)
    return value * min(count, full) / full * count / (count + options.get("shrinkage", 0))


def predicted(rows, usual, row, options, own_too):
    """One row of predictions from the similar rows: users as they are, or items if transposed."""
    gaps, known = rows - usual, np.isfinite(rows)
    emphasis = np.log(len(rows) / known.sum(axis=0)) if options.get("iuf") else np.ones(rows.shape[1])
    weights = np.array(
        [similarity(rows[row], b, gaps[row], y, emphasis, options) for b, y in zip(rows, gaps, strict=True)]
    )
    weights[row] *= own_too
    weights[np.argsort(-weights, kind="stable")[options.get("keep", 99) :]] = 0
    power, found = options["amplification"], []
    for column in range(rows.shape[1]):
        voters = np.flatnonzero(known[:, column] & (weights > 1e-6))
        voters = voters[np.argsort(-weights[voters], kind="stable")[: options["k"]]]
        w = weights[voters] ** power
        found.append(w @ gaps[voters, column] / (w.sum() + options["damping"] ** power) if len(w) else np.nan)
    return (usual[row] + found).clip(1, 5)


OPTIONS = [
    {},
    {"similarity": "cosine"},
    {"similarity": "pearson", "shrinkage": 10},
    {"similarity": "pearson", "center": "mean", "damping": 0, "k": 99},
    {"overlap": 8, "amplification": 2.5},
    {"iuf": True},
    {"iuf": True, "similarity": "pearson", "overlap": 50},
    {"default_rating": 3},
    {"default_rating": 2, "similarity": "cosine", "iuf": True},
    {"keep": 3},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
@pytest.mark.parametrize("kind", ["user", "item"])
def test_predictions(ratings, matrix, kind, options):
    options = {"k": 5, "amplification": 1, "damping": 0.1} | options
    model = grundy.fit(f"{kind}-knn", ratings, form="ratings", **options)
    if options.get("center") == "mean":
        usual = np.broadcast_to(np.nanmean(matrix, axis=int(kind == "user"), keepdims=True), matrix.shape)
    else:
        baseline = grundy.fit("baseline", ratings)
        usual = baseline.scores(baseline.known)
    if kind == "user":
        expected = predicted(matrix, usual, 4, options, own_too=True)
        found, dense = model.predict("u04", model.items.names), model.scores(model.known)[4]
    else:
        expected = predicted(matrix.T, usual.T, 4, options, own_too=False)
        found, dense = model.predict(model.users.names, "i04"), model.scores(model.known)[:, 4]
    np.testing.assert_allclose(found, expected, atol=2e-4)
    np.testing.assert_allclose(dense.clip(1, 5), expected, atol=2e-4)


@pytest.mark.parametrize("kind", ["user", "item"])
def test_likes_score_the_sum_of_the_nearest_cosines(ratings, matrix, kind):
    likes = 1.0 * (matrix >= 4 if kind == "user" else matrix.T >= 4)
    cosines = likes @ likes[4] / np.sqrt(np.maximum(likes.sum(axis=1) * likes[4].sum(), 1))
    cosines[4] *= kind == "user"
    expected = np.sort(cosines[:, None] * likes, axis=0)[-3:].sum(axis=0)
    model = grundy.fit(f"{kind}-knn", ratings, form="likes", k=3, amplification=1)
    found = (
        model.predict("u04", model.items.names) if kind == "user" else model.predict(model.users.names, "i04")
    )
    np.testing.assert_allclose(found, np.where(expected > 0, expected, np.nan), atol=1e-5)


def frame(text):
    return pl.DataFrame([row.split() for row in text.split(",")], ["user", "item", "rating"], orient="row")


@pytest.mark.parametrize("method", ["user-knn", "item-knn"])
def test_content_fills_the_gap_between_people_with_nothing_in_common(method, tmp_path):
    ratings = frame("ann alien 5, ann annie 1, bob dune 5, bob grease 1, bob tron 5")
    genres = {"alien": "sf", "dune": "sf", "tron": "sf", "annie": "musical", "grease": "musical"}
    items = pl.DataFrame({"item": list(genres), "genre": list(genres.values())})
    assert np.isnan(grundy.fit(method, ratings).predict("ann", ["tron", "grease"])).all()
    grundy.fit(method, ratings, items=items).save(tmp_path / "model")
    tron, grease = grundy.load_model(tmp_path / "model").predict("ann", ["tron", "grease"])
    assert tron > 4 and grease < 2


def test_only_users_with_support_or_in_the_sample_are_learned_from(ratings, matrix):
    keen = np.isfinite(matrix).sum(axis=1) >= 15
    assert (
        grundy.fit("popular", ratings, min_support=15).likes.tolist()
        == (matrix[keen] >= 4).sum(axis=0).tolist()
    )
    samples = [grundy.fit("user-knn", ratings, sample=0.25, seed=seed) for seed in (1, 1, 2)]
    cited = [
        {r.name for each in model.recommend_to("u01", 30, reasons=99) for r in each.because}
        for model in samples
    ]
    assert cited[0] == cited[1] != cited[2] and len(cited[0]) <= 15


@pytest.mark.parametrize("kind", ["user", "item"])
def test_similar_lists_the_nearest_and_compares_two(ratings, matrix, kind):
    rows = np.nan_to_num(matrix if kind == "user" else matrix.T)
    cosines = rows @ rows[4] / np.linalg.norm(rows, axis=1) / np.linalg.norm(rows[4])
    nearest, asked = np.argsort(-cosines)[1:4], {kind: f"{kind[0]}04", "similarity": "cosine"}
    found = grundy.similar(ratings, n=3, **asked)
    assert found[kind].to_list() == [f"{kind[0]}{other:02}" for other in nearest]
    assert found["similarity"].to_list() == pytest.approx(cosines[nearest], abs=1e-5)
    assert found["shared"].to_list() == (rows[nearest] * rows[4] > 0).sum(axis=1).tolist()
    assert grundy.similar(grundy.fit("popular", ratings), to=found[kind][2], **asked).equals(found[2:])


def test_opposites_are_negative_and_strangers_unknown():
    ratings = frame("ann a 5, ann b 1, bob a 1, bob b 5, cat c 4")
    assert grundy.similar(ratings, user="ann", to="bob").row(0) == ("bob", pytest.approx(-1), 2)
    assert grundy.similar(ratings, user="ann", to="cat").row(0) == ("cat", None, 0)
    assert grundy.similar(ratings, user="ann").is_empty()


def test_a_half_life_separates_recent_from_lasting_interest():
    rows = [("ann", item, "2020-01-01") for item in "abc"] + [("ann", "x", "2020-12-26")]
    rows += [("old", item, "2020-01-01") for item in "abcd"] + [("new", item, "2020-01-01") for item in "xy"]
    ratings = pl.DataFrame(rows, ["user", "item", "time"], orient="row")
    found = grundy.similar(ratings, user="ann", half_life=90)
    assert found["user"].to_list() == ["new", "old"]
    assert found["similarity"].to_list() == pytest.approx([1 / 8**0.5, 3 / 4])
    assert found["recent"][0] == pytest.approx(1 / (2 * (1 + 3 / 16**2)) ** 0.5)
    assert grundy.fit("ib", ratings).recommend_to("ann")[0].item == "d"
    assert grundy.fit("ib", ratings, half_life=90).recommend_to("ann")[0].item == "y"
    with pytest.raises(grundy.InputError, match="time column"):
        grundy.fit("ib", ratings.drop("time"), half_life=90)
