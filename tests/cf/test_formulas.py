"""Each method against a plain version of its formula."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import grundy
from grundy.cf.latent.em import FOLD_IN_ROUNDS


def predictions(model, shape=(60, 30)):
    users, items = np.indices(shape).reshape(2, -1)
    return model.predict([f"u{user:02}" for user in users], [f"i{item:02}" for item in items]).reshape(shape)


def close(found, expected, tolerance=2e-4):
    np.testing.assert_allclose(found, expected, atol=tolerance)


def as_frame(likes):
    users, items = np.nonzero(likes)
    return pl.DataFrame(
        {"user": [f"u{user:03}" for user in users], "item": [f"i{item:03}" for item in items]}
    )


def similarities(likes, k, normalize=True):
    together = likes.T @ likes
    cosines = together / np.sqrt(np.outer(*[np.maximum(together.diagonal(), 1)] * 2))
    np.fill_diagonal(cosines, 0)
    np.put_along_axis(cosines, np.argsort(-cosines.round(9), kind="stable")[:, k:], 0, axis=1)
    return cosines / np.maximum(cosines.sum(axis=1, keepdims=True), 1e-9) if normalize else cosines


def test_popular_counts_likes(ratings, matrix):
    close(predictions(grundy.fit("popular", ratings))[0], (matrix >= 4).sum(axis=0))
    close(predictions(grundy.fit("popular", ratings, like=2))[0], (matrix >= 2).sum(axis=0))


def test_item_mean(ratings, matrix):
    close(predictions(grundy.fit("item-mean", ratings))[7], np.nanmean(matrix, axis=0))


def test_baseline_is_ridge_regression(ratings, matrix):
    users, items = np.nonzero(~np.isnan(matrix))
    design, mean = np.hstack([np.eye(60)[users], np.eye(30)[items]]), np.nanmean(matrix)
    penalty = np.diag([7] * 60 + [4] * 30)
    biases = np.linalg.solve(design.T @ design + penalty, design.T @ (matrix[users, items] - mean))
    model = grundy.fit("baseline", ratings, user_damping=7, item_damping=4)
    close(predictions(model), mean + biases[:60, None] + biases[60:], 2e-3)


@pytest.mark.parametrize("normalize", [True, False])
def test_ib(ratings, matrix, normalize):
    likes = 1.0 * (matrix >= 4)
    scores = likes @ similarities(likes, 30, normalize)
    close(predictions(grundy.fit("ib", ratings, normalize=normalize)), np.where(scores > 0, scores, np.nan))


@settings(max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from([(300, 12, 0.95), (40, 60, 0.1), (30, 900, 0.004)]),
    st.integers(1, 9),
)
def test_ib_keeps_the_k_nearest_and_lists_the_best(seed, shape, k):
    rng = np.random.default_rng(seed)
    likes = rng.random(shape[:2]) < shape[2]
    likes[0] |= rng.random(shape[1]) < 0.3  # one avid user, many of whose items nobody else likes
    likes = 1.0 * likes[likes.any(axis=1)][:, likes.any(axis=0)]
    model = grundy.fit("ib", as_frame(likes), k=k, normalize=False)
    found = model.neighbours.to_scipy(likes.shape[1]).toarray()
    close(np.sort(found), np.sort(similarities(likes, k, normalize=False)))
    close(found, similarities(likes, len(found), normalize=False) * (found > 0))
    scores = np.where(likes, 0, likes @ found)
    best = -np.sort(-scores)[:, :3]
    close(model.recommend_many(n=3)["score"], best[best > 0])


@pytest.mark.parametrize("method", ["popular", "ib", "item-knn", "user-knn"])
def test_ties_go_to_the_first_id(method):
    ratings = pl.DataFrame({"user": "ann", "item": list("zedcba")})
    assert [each.item for each in grundy.fit(method, ratings).recommend(["z"], n=3)] == ["a", "b", "c"]


def test_tied_neighbours_go_to_the_first_id():
    ratings = pl.DataFrame({"user": "ann", "item": list("zedcba")})
    assert [each.item for each in grundy.fit("ib", ratings, k=2).recommend(["z"])] == ["a", "b"]


@pytest.mark.parametrize("users", [60, 15], ids=["by items", "by users"])
def test_ease(ratings, matrix, users):
    likes = 1.0 * (matrix[:users] >= 4)
    inverse = np.linalg.inv(likes.T @ likes + 5 * np.eye(30))
    scores = likes @ (np.eye(30) - inverse / inverse.diagonal())
    model = grundy.fit("ease", ratings.filter(pl.col("user") < f"u{users}"), regularization=5)
    found = predictions(model, (users, 30))
    close(np.nan_to_num(found), scores)
    assert np.isnan(found[:, ~likes.any(axis=0)]).all() and np.isnan(found[~likes.any(axis=1)]).all()
    best = model.recommend(["i00", "i03", "i04"], n=1)[0]
    assert sum(reason.weight for reason in best.because) == pytest.approx(best.score, abs=1e-5)


def test_ease_on_many_sparse_likes():
    likes = np.random.default_rng(0).random((200, 3000)) < 0.002
    likes = 1.0 * likes[likes.any(axis=1)][:, likes.any(axis=0)]
    inverse = np.linalg.inv(likes.T @ likes + 2 * np.eye(likes.shape[1]))
    model = grundy.fit("ease", as_frame(likes), regularization=2)
    expected, found = likes - likes @ inverse / inverse.diagonal(), model.scores(model.known)
    close(np.nan_to_num(found), expected)
    assert np.isnan(found[(expected == 0) & (likes == 0)]).all()


@pytest.mark.parametrize("items", [10, 200], ids=["by items", "by users"])
def test_ease_counts_users_with_a_single_like(items):
    rng = np.random.default_rng(0)
    likes = np.vstack([rng.random((40, items)) < 0.4, np.eye(items)[rng.integers(10, size=100)]])
    likes = likes[likes.any(axis=1)]
    inverse = np.linalg.inv(likes.T @ likes + 3 * np.eye(items))
    model = grundy.fit("ease", as_frame(likes), regularization=3)
    close(np.nan_to_num(model.scores(model.known)), likes - likes @ inverse / inverse.diagonal())
    best = model.recommend(["i000", "i003"], n=1)[0]
    assert sum(reason.weight for reason in best.because) == pytest.approx(best.score, abs=1e-5)


def test_ease_refuses_an_array_beyond_its_limit():
    ids = np.arange(40_000)
    with pytest.raises(grundy.InputError, match=r"dense 40,000 × 40,000 array of 6\.4 GB"):
        grundy.fit("ease", pl.DataFrame({"user": ids, "item": ids}))


def test_lsa_of_likes_projects_on_the_singular_vectors(ratings, matrix):
    likes = 1.0 * (matrix >= 4)
    axes = np.linalg.svd(likes)[2][:3]
    scores = np.where(likes.any(axis=1)[:, None], likes @ axes.T @ axes, np.nan)
    close(predictions(grundy.fit("lsa", ratings, form="likes", factors=3, iterations=20)), scores)


def baselines(model, matrix):
    levels = model.ranker.biases.item_means
    return levels + (np.nansum(matrix - levels, axis=1) / (np.isfinite(matrix).sum(axis=1) + 5))[:, None]


def test_lsa_of_ratings_folds_in_by_ridge_regression(ratings, matrix):
    model = grundy.fit("lsa", ratings, form="ratings", factors=3, iterations=20, regularization=2)
    expected, known = baselines(model, matrix), np.isfinite(matrix)
    gaps = np.nan_to_num(matrix - expected)
    _, values, axes = np.linalg.svd(gaps)
    vectors = axes[:3].T * values[:3]
    vectors /= np.sqrt(np.average((vectors**2).sum(axis=1), weights=known.sum(axis=0)))
    for user, rated in enumerate(known):
        own = vectors[rated]
        expected[user] += vectors @ np.linalg.solve(own.T @ own + 2 * np.eye(3), own.T @ gaps[user, rated])
    close(predictions(model), expected.clip(1, 5))


def mix_of(likelihoods, prior, rounds=FOLD_IN_ROUNDS):
    mix = np.ones(likelihoods.shape[1])
    for _ in range(rounds):
        posteriors = mix * likelihoods / (likelihoods @ mix)[:, None]
        mix = (prior + posteriors.sum(axis=0)) / (prior * len(mix) + len(posteriors))
    return mix, posteriors


def test_plsa_of_likes(ratings, matrix):
    model = grundy.fit("plsa", ratings, form="likes", factors=3, tempering=0.8)
    tastes = model.ranker.vectors
    close(tastes.sum(axis=0), 1)
    close(predictions(model)[1], tastes @ mix_of(tastes[matrix[1] >= 4] ** 0.8, 0)[0])
    assert len(set(tastes.argmax(axis=1)[:3])) == 3  # it finds the three tastes that made the data


def test_a_round_of_em_shares_each_like_among_the_tastes(ratings, matrix):
    tastes = grundy.fit("plsa", ratings, form="likes", factors=3).ranker.classes
    likes, expected = grundy.fit("popular", ratings).known.liked(4), np.zeros((30, 3))
    for liked in (matrix >= 4)[(matrix >= 4).any(axis=1)]:
        expected[liked] += mix_of(tastes.vectors[liked], 0, rounds=2)[1]
    close(tastes.e_step(likes, likes.values, np.ones((60, 3), np.float32))[0], expected)


def test_plsa_of_ratings(ratings, matrix):
    model = grundy.fit("plsa", ratings, form="ratings", factors=4)
    means, usual, rated = model.ranker.vectors, baselines(model, matrix), np.isfinite(matrix[1])
    gaps = (matrix - usual)[1, rated]
    spread = np.sqrt((gaps @ gaps + 10 * np.nanmean((matrix - usual) ** 2)) / (len(gaps) + 10))
    mix = mix_of(np.exp(-((gaps[:, None] / spread - means[rated]) ** 2)), 8 / 4)[0]
    close(predictions(model)[1], (usual[1] + spread * means @ mix).clip(1, 5))
    best = model.recommend_to("u01", reasons=99)[0]
    from_ratings = mix - 2 / (8 + len(gaps))
    close(sum(reason.weight for reason in best.because), spread * means[int(best.item[1:])] @ from_ratings)


def test_classifier_on_items(ratings, matrix):
    from sklearn.linear_model import LogisticRegression

    model, rated = grundy.fit("classifier", ratings, regularization=2), np.isfinite(matrix[1])
    trained = LogisticRegression(C=0.5).fit(model.features[rated], matrix[1, rated])
    close(predictions(model, (2, 30))[1], trained.predict_proba(model.features) @ trained.classes_, 2e-3)


def test_classifier_on_sparse_instances(ratings, matrix):
    own, known = matrix[1], np.isfinite(matrix)
    classes, raters = np.unique(own[known[1]]), known.sum(axis=0)

    def features(user, item):
        return [int(matrix[user, item]), 11 + 2 * user + int(matrix[user, item] >= 4)]

    counts = np.zeros((len(classes), 11 + 120))
    for user, item in zip(*np.nonzero(known & known[1]), strict=True):
        counts[np.searchsorted(classes, own[item]), features(user, item)] += (
            raters[known[1]].mean() / raters[item]
        )
    priors, chances = (
        counts.sum(axis=1) / counts.sum(),
        (counts + 2) / (counts + 2).sum(axis=1, keepdims=True),
    )
    verdicts = [
        np.average(classes, weights=priors * chances[:, features(user, 5)].prod(axis=1))
        for user in np.flatnonzero(known[:, 5])
    ]
    model = grundy.fit("classifier", ratings, form="sparse", regularization=2)
    close(model.predict("u01", "i05"), (sum(verdicts) + 10 * priors @ classes) / (len(verdicts) + 10))
    assert model.recommend_to("u01")[0].because[0].kind == "user"


@pytest.mark.parametrize("method", ["user-knn", "item-knn", "lsa", "plsa", "classifier"])
def test_held_out_ratings_are_predicted_better_than_by_the_baseline(ratings, method):
    test = ratings.filter(pl.col("user") < "u20", time=0)
    train = ratings.join(test, on=["user", "item"], how="anti")
    options = {method: {"factors": 4}} if method in ("lsa", "plsa") else {}
    errors = [
        np.nanmean(
            (
                grundy.fit(name, train, **options.get(name, {})).predict(test["user"], test["item"])
                - test["rating"].to_numpy()
            )
            ** 2
        )
        for name in (method, "baseline")
    ]
    assert errors[0] < 0.95 * errors[1]


@pytest.mark.parametrize(
    "method", ["popular", "baseline", "ib", "item-knn", "user-knn", "lsa", "plsa", "ease"]
)
def test_all_the_reasons_add_up_to_the_score(ratings, method):
    model = grundy.fit(method, ratings, half_life=9)
    for few, every in zip(model.recommend_to("u02"), model.recommend_to("u02", reasons=99), strict=True):
        weights = [reason.weight for reason in every.because]
        assert sum(weights) == pytest.approx(every.score, abs=1e-5)
        assert weights == sorted(weights, reverse=True) and few.because == every.because[:3]


@pytest.mark.parametrize("method", ["item-knn", "user-knn", "lsa"])
def test_reasons_for_a_rating_add_up_to_its_deviation_from_the_baseline(ratings, matrix, method):
    model = grundy.fit(method, ratings, form="ratings")
    for item, score, _, because in model.recommend_to("u02", reasons=99):
        usual = baselines(model, matrix)[2, int(item[1:])]
        assert usual + sum(reason.weight for reason in because) == pytest.approx(score, abs=1e-4)
