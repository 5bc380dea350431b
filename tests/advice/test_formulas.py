"""Each source's terms against its formula, written out on dense matrices."""

import numpy as np
import polars as pl
import pytest

import grundy
from grundy.advice import facet_matrix
from grundy.advice.sources import answers, cf, content, links, peers
from grundy.cf.latent.factors import LatentFactors
from grundy.numeric.csr import CSR

HISTORY = {"folk1": 5, "folk4": 4, "jazz2": 1, "metal3": 5}
PERSON = {"age": 20, "history": HISTORY, "prefers": {"genre": {"jazz": 0.5}}}


def close(found, expected):
    np.testing.assert_allclose(found, expected, rtol=2e-3, atol=2e-5)


class Dense:
    """The shop as plain arrays, in the advisor's order of items."""

    def __init__(self, advisor, shop):
        self.advisor, self.ids = advisor, advisor.advice.items.ids
        self.rated, self.ratings = 60, np.zeros((300, 63))
        for user, item, rating in pl.read_csv(shop / "ratings.csv").rows():
            self.ratings[int(user[1:]), self.ids.index(item)] = rating
        self.likes, self.known = (self.ratings >= 4) * 1.0, (self.ratings > 0) * 1.0
        self.rate = self.likes.sum() / self.known.sum()
        self.rates = (self.likes.sum(0) + 3 * self.rate) / (self.known.sum(0) + 3)
        self.shares = (self.known.sum(0) * self.rates + 0.3) / 300
        items = {row["item"]: row for row in pl.read_csv(shop / "items.csv").iter_rows(named=True)}
        self.values = [("genre", each) for each in ("jazz", "metal", "folk")]  # mood is for bans only
        self.having = (
            np.array([[items[each][facet] == value for facet, value in self.values] for each in self.ids])
            * 1.0
        )
        self.ages = pl.read_csv(shop / "users.csv")["age"].to_list()
        self.told = [self.ids.index(item) for item, rating in HISTORY.items() if rating >= 4]

    def terms(self, name, profile=PERSON, items=slice(0, 60)):
        source, queries = self.advisor.advice.ensemble.sources[name], self.advisor.offers(profile).queries
        units = np.eye(len(source.terms), dtype=np.float32)
        return np.vstack([source.score(queries, unit, items) for unit in units])


@pytest.fixture(scope="module")
def dense(advisor, shop):
    return Dense(advisor, shop)


@pytest.fixture(scope="module")
def liked(advisor, shop):
    return Dense(grundy.Advisor(advisor.kb, goal="liked"), shop)


@pytest.mark.parametrize(
    ("source", "value", "belief"), [("stereotypes", "metal", 0.6), ("person", "jazz", 0.5)]
)
def test_beliefs_and_stated_likes_match_the_catalogue(dense, source, value, belief):
    match = dense.having[:60, [each for _, each in dense.values].index(value)] * belief
    close(dense.terms(source), [match, match * np.sqrt(dense.shares[:60])])


def test_content_is_rocchio_on_tf_idf(dense):
    vectors = dense.having * (1 + np.log(64 / (1 + dense.having.sum(0))))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    profile = vectors[dense.told].mean(0) - content.DISLIKE_WEIGHT * vectors[dense.ids.index("jazz2")]
    close(dense.terms("content")[0], vectors[:60] @ profile)
    close(dense.terms("content", items=slice(60, 63))[0], vectors[60:] @ profile)
    sums = dense.having[dense.told].mean(0) * dense.likes.sum(1).mean()
    ridge = np.linalg.solve(dense.having.T @ dense.having + facet_matrix.RIDGE * np.eye(3), sums)
    close(dense.terms("content")[2], dense.having[:60] @ ridge)


def test_popularity(dense):
    likes, ratings, *_, facets, damped = dense.terms("popular", items=slice(0, 63))
    close(likes, dense.likes.mean(0))
    close(ratings, dense.known.mean(0) * dense.rate)
    close(damped, dense.known.mean(0) * (dense.likes.sum(0) + 50 * dense.rate) / (dense.known.sum(0) + 50))
    mean = likes[:60].mean()
    for item in (0, 61):
        kept = np.arange(63) != item
        others, deviations = dense.having[kept], np.append(likes[:60] - mean, np.zeros(3))[kept]
        lifts = np.linalg.solve(others.T @ others + facet_matrix.RIDGE * np.eye(3), deviations @ others)
        close(facets[item], mean + lifts @ dense.having[item])


def features(dense):
    encoder = dense.advisor.advice.raters.encoder
    infer = dense.advisor.kb.infer
    return np.vstack(
        [encoder.encode_one({"age": age}, infer({"age": age}).stereotypes) for age in [*dense.ages, 20]]
    )


def test_peers_are_a_ridge_regression(dense):
    *rows, own = features(dense).astype(float)
    design, found = np.array(rows), dense.terms("peers")
    assert own.sum() == 2  # young, and a band of age

    def fitted(ridge):
        sums = design.T @ (dense.likes - dense.likes.mean(0))[:, :60]
        return own @ np.linalg.solve(design.T @ design + ridge * np.eye(len(own)), sums)

    close(found[:2], list(map(fitted, peers.RIDGES["picked"])))
    having, mass = dense.having[:60], dense.shares[:60]
    gram = having.T @ (having * mass[:, None]) + peers.VALUE_RIDGE * mass.sum() * np.eye(3)
    close(found[2], mass * (having @ np.linalg.solve(gram, fitted(peers.FACET_RIDGE) @ having)))


def test_peers_under_goal_liked_learn_from_the_rated_only(liked):
    *rows, own = features(liked).astype(float)
    design, residuals = np.array(rows), (liked.likes - liked.rates) * liked.known
    gram, ridge = design.T @ design, peers.RIDGES["liked"][0] * np.eye(len(own))
    expected = [
        own @ np.linalg.solve(liked.known[:, item].mean() * gram + ridge, design.T @ residuals[:, item])
        for item in range(60)
    ]
    close(liked.terms("peers")[0], expected)


def test_links_are_damped_cosines_and_conditional_probabilities(dense):
    likes = dense.likes[:, :60]
    counts, sums = likes.sum(0), likes.T @ (likes / np.sqrt(likes.sum(1, keepdims=True)))
    np.fill_diagonal(sums, 0)
    cosines = sums / np.sqrt(np.outer(counts + links.COSINE_DAMPING, counts + links.COSINE_DAMPING))
    conditional = sums / (counts + links.CONDITIONAL_DAMPING)[:, None]
    close(dense.terms("cf")[cf.LINKS], [cosines[dense.told].mean(0), conditional[dense.told].mean(0)])


def test_ease_agrees_with_the_method(dense, shop):
    model = grundy.fit("ease", shop / "ratings.csv", regularization=300)
    scores = model.scores(model.history(HISTORY))[0, [model.items.codes[each] for each in dense.ids[:60]]]
    close(dense.terms("cf")[cf.EASE], np.nan_to_num(scores) / 3)


@pytest.mark.parametrize("users", [300, 2000])  # dense, and through SciPy
def test_each_item_keeps_its_strongest_links(users):
    likes = np.random.default_rng(0).random((users, 400)) < np.linspace(0.2, 0.02, 400)
    found = links.cooccurrence(CSR.of(np.append(0, likes.sum(1).cumsum()), likes.nonzero()[1]), 400)
    sums = likes.T @ (likes / np.sqrt(likes.sum(1, keepdims=True)))
    for item in (0, 399):
        strengths = np.where(np.arange(400) == item, 0, sums[item]) / (likes.sum(0) + 3) ** 0.25
        kept, values = found.row(item)
        close(np.sort(strengths[kept]), np.sort(strengths)[-100:])
        close(values, sums[item, kept])


def test_factors_are_the_best_linear_estimate_from_a_sample_of_likes():
    rng = np.random.default_rng(0)
    likes = (rng.random((200, 12)) < rng.random((200, 1)) * rng.random(12)) | (
        np.arange(12) == rng.integers(12, size=(200, 1))
    )
    rows = CSR.of(np.append(0, likes.sum(1).cumsum()), likes.nonzero()[1])
    factors, told = LatentFactors.fit(rows, 12, rank=12, damping=30, iterations=3), [2, 7, 8]
    # At full rank any coordinates give the same estimate, so take each item for a direction of its own.
    positions = likes / likes.sum(1, keepdims=True)
    noise, centred = (
        1.001 * np.diag(positions.sum(0)) - positions.T @ positions,
        positions - positions.mean(0),
    )
    surprise = np.eye(12)[told].mean(0) - positions.mean(0)
    expected = likes.T @ centred @ np.linalg.solve(centred.T @ centred + noise / 3, surprise)
    found = factors.positions(CSR.of([0, 3], told)) @ factors.loadings
    np.testing.assert_allclose(found[0], expected, atol=2e-3)


def test_answers_are_gaussian_conditioning(dense):
    history = {"folk1": 5, "jazz2": 1, "metal3": None}
    asked = list(map(dense.ids.index, history))
    panel = np.hstack([dense.likes[:, asked], (dense.known - dense.likes)[:, asked]])
    centred, surprise = panel - panel.mean(0), np.array([1, 0, 0, 0, 1, 0]) - panel.mean(0)
    pulls = np.linalg.solve(centred.T @ centred + answers.RIDGE * np.eye(6), surprise)
    close(dense.terms("cf", {"history": history})[cf.ANSWERS], dense.likes[:, :60].T @ centred @ pulls)


@pytest.mark.parametrize("method", ["ease", "baseline"])
def test_a_method_adds_its_own_score(with_policy, shop, method):
    silent = dict.fromkeys(["stereotypes", "peers", "cf", "content", "popular"], 0)
    (offer,) = with_policy([silent | {method: 2}]).recommend({"history": HISTORY}, 1)
    model = grundy.fit(method, shop / "ratings.csv")
    score = model.scores(model.history(HISTORY))[0, model.items.codes[offer.item]]
    if model.predicts_ratings:
        score = (score - pl.read_csv(shop / "ratings.csv")["rating"].mean()) / 4
    assert (offer.source, offer.score) == (method, pytest.approx(2 * score, rel=1e-3))


@pytest.mark.parametrize("goal", ["picked", "liked"])
@pytest.mark.parametrize("history", [{"folk1": 5, "jazz2": 1, "metal3": None}, {"folk1": 5, "jazz2": 1}])
def test_the_reasons_add_up_to_the_score(dense, liked, goal, history):
    advisor = (liked if goal == "liked" else dense).advisor
    for item in ("folk5", "jazz20"):
        told = advisor.why(PERSON | {"history": history}, item).data
        assert sum(each["weight"] for each in told["because"]) == pytest.approx(told["score"], abs=1e-4)
